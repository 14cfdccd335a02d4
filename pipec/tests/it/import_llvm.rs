//! `pipec import-llvm`, and the way back through `print --format llvm`.

use crate::support::{Outcome, PIPEC, Sandbox, assert_has};

fn import(sandbox: &Sandbox, text: &str, flags: &[&str]) -> Outcome {
    sandbox.run(PIPEC, &[&["import-llvm", "-", "-o", "imported.pipeline"], flags].concat(), text)
}

#[track_caller]
fn round_trip(sandbox: &Sandbox, text: &str, flags: &[&str]) -> String {
    let outcome = import(sandbox, text, flags);
    // Only `default<O2>` and its kin get a warning.
    let warnings = outcome.stderr.matches("warning").count();
    let expected = usize::from(text.contains("<O") && !text.contains(','));
    assert_eq!((outcome.status, warnings), (Some(0), expected), "{text}: {}", outcome.stderr);
    sandbox.passes("imported.pipeline", "imported")
}

/// What is written, and what it means. `external::opt_nests_in_the_same_way` confirms each.
const NESTED: &[(&str, &str)] = &[
    ("dce,adce", "function(dce,adce)"),
    ("globaldce,dce,adce", "globaldce,function(dce),function(adce)"),
    ("inline,dce,indvars", "cgscc(inline,function(dce),function(loop(indvars)))"),
    ("indvars,loop-flatten", "function(loop(indvars,loop-flatten))"),
    ("loop(indvars),dce", "function(loop(indvars),dce)"),
    ("devirt<2>(inline)", "cgscc(devirt<2>(inline))"),
    ("require<aa>,dce", "function(require<aa>,dce)"),
    ("guard-widening", "function(guard-widening)"),
    ("machine-cse", "function(machine-function(machine-cse))"),
    ("module(function(function(dce),adce))", "function(dce,adce)"),
    ("devirt<010>(inline)", "cgscc(devirt<8>(inline))"),
    ("devirt<0x1F>(devirt<0b11>(inline))", "cgscc(devirt<31>(devirt<3>(inline)))"),
    ("machine-function(machine-function(machine-cse))", "function(machine-function(machine-cse))"),
    ("function<eager-inv;>(dce)", "function<eager-inv>(dce)"),
    ("coro-cond(dce)", "coro-cond(function(dce))"),
];

/// What LLVM refuses too, and what our message says.
const REFUSED: &[(&str, &[&str])] = &[
    ("dce,inline", &["<stdin>:1:5", "level `cgscc`", "`function` pipeline", "`function(…),cgscc(inline)`"]),
    ("function(globaldce)", &["level `module`", "`function` pipeline"]),
    ("globaldce,loop(indvars)", &["nest it: `function(loop(…))`"]),
    ("globaldce,require<aa>", &["nest it: `function(require<aa>)`"]),
    ("dce,machine-cse", &["nest it: `machine-function(machine-cse)`"]),
    ("function<no-rerun>(sroa)", &["level `cgscc`", "nest it: `cgscc(function<no-rerun>(…))`"]),
    ("function(function<>(dce))", &["it stands in a `function` pipeline"]),
    ("function<;eager-inv>(dce)", &["no option ``"]),
    ("devirt<08>(inline)", &["needs a count"]),
    ("devirt<+3>(inline)", &["needs a count"]),
    ("devirt<2147483648>(inline)", &["needs a count"]),
    ("function()", &["expected the name of a pass"]),
    ("function<eager>(dce)", &["no option `eager`"]),
    ("instcombin,srao", &["did you mean `instcombine`", "did you mean `sroa`"]),
    ("functon(dce)", &["did you mean `function`"]),
    ("require<domtre>", &["did you mean `domtree`"]),
    ("dce<fast>", &["takes no parameters"]),
    ("dce(adce)", &["takes no list"]),
    ("function", &["needs a list"]),
    ("cgscc(devirt<x>(inline))", &["needs a count"]),
    ("function(dce", &["never closed"]),
    ("dce)", &["closes nothing"]),
    ("dce,,adce", &["expected the name of a pass"]),
    ("gvn<pre,memdep>", &["joined by `;`"]),
];

#[test]
fn explicit_text_comes_back_unchanged() {
    let text = "require<globals-aa>,cgscc(devirt<4>(inline<only-mandatory>,function<eager-inv;no-rerun>(\
        sroa<modify-cfg>,gvn<>,loop-mssa(licm<no-allowspeculation>),loop(indvars),invalidate<aa>,invalidate<all>))),\
        function(print<domtree>,print<memoryssa><no-ensure-optimized-uses>,print<da><normalized-results>,\
        simplifycfg<bonus-inst-threshold=1;no-keep-loops>,verify),verify";
    let sandbox = Sandbox::new();
    assert_eq!(round_trip(&sandbox, text, &[]), text);
    sandbox.pipec(&["check", "--deny-warnings", "imported.pipeline"]).ok();
    sandbox.pipec(&["fmt", "--check", "imported.pipeline"]).ok();
}

#[test]
fn implicit_walks_are_written_out() {
    let sandbox = Sandbox::new();
    for (text, nested) in NESTED {
        assert_eq!(round_trip(&sandbox, text, &[]), *nested);
    }
}

#[test]
fn licm_always_gets_memory_ssa() {
    let sandbox = Sandbox::new();
    assert_eq!(round_trip(&sandbox, "indvars,licm", &[]), "function(loop-mssa(indvars,licm))");
    assert_eq!(round_trip(&sandbox, "dce,licm", &[]), "function(dce,loop-mssa(licm))");
    assert_has(&import(&sandbox, "loop(licm)", &[]).fails(1), &["needs MemorySSA", "`loop-mssa(…)`"]);
}

#[test]
fn a_pasted_argument_and_white_space_are_accepted() {
    let text = "\u{feff}-passes='function(\r\n\tdce,\r\n\tadce\r\n)'\r\n";
    assert_eq!(round_trip(&Sandbox::new(), text, &[]), "function(dce,adce)");
}

#[test]
fn mistakes_are_named_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    for (text, parts) in REFUSED {
        assert_has(&import(&sandbox, text, &[]).fails(1), parts);
    }
    assert_has(&import(&sandbox, " \n", &[]).fails(1), &["names no pass"]);
    assert_has(&import(&sandbox, &"function(".repeat(100_000), &[]).fails(1), &["nested more than"]);
    assert_has(&import(&sandbox, "dce", &["--name", "dce"]).fails(1), &["another `--name`"]);
    let without_opt = import(&sandbox, "default<O2>", &["--opt", "./no-such-opt"]);
    assert_has(&without_opt.fails(1), &["cannot expand `default<O2>`", "`./no-such-opt` was not found"]);
    assert!(!sandbox.path("imported.pipeline").exists());
}

#[test]
fn a_misspelt_parameter_is_a_warning() {
    let outcome = import(&Sandbox::new(), "sroa<modfy-cfg>", &[]);
    assert_has(&outcome.stderr, &["warning", "did you mean `modify-cfg`"]);
    outcome.ok();
}

#[test]
fn an_instcombine_that_would_abort_is_a_warning() {
    let sandbox = Sandbox::new();
    for text in ["instcombine", "function(dce,instcombine<max-iterations=2>)"] {
        let outcome = import(&sandbox, text, &[]);
        assert_has(&outcome.stderr, &["warning", "fixed point", "`instcombine<no-verify-fixpoint>`"]);
        outcome.ok();
    }
    round_trip(&sandbox, "instcombine<no-verify-fixpoint>,instcombine<verify-fixpoint>", &[]);
}

#[test]
fn a_plugins_pass_can_be_declared() {
    let text = "globaldce,2nd-\"try\"<a\\b>";
    let flags = ["--pass", "2nd-\"try\":loop"];
    assert_eq!(round_trip(&Sandbox::new(), text, &flags), "globaldce,function(loop(2nd-\"try\"<a\\b>))");
}

#[test]
fn printing_a_repeat_for_llvm_warns() {
    let sandbox = Sandbox::new();
    import(&sandbox, "repeat<3>(dce)", &["--name", "thrice"]).ok();
    let printed = sandbox.pipec(&["print", "imported.pipeline", "thrice", "--format", "llvm"]);
    assert_has(&printed.stderr, &["warning", "LLVM 22 has no `repeat<N>`", "imported.pipeline:"]);
    assert_eq!(printed.ok(), "function(repeat<3>(dce))\n");
    assert_eq!(sandbox.pipec(&["print", "imported.pipeline", "thrice"]).stderr, "");
}

#[track_caller]
fn optimize(sandbox: &Sandbox, passes: &str, input: &str) -> String {
    sandbox.run("opt-22", &["-S", &format!("-passes={passes}"), input], "").ok()
}

/// `O1` and `O2` must equal the originals. LLVM's text for `O3` and `Oz` loses settings, so they must equal that text.
fn assert_same_ir(sandbox: &Sandbox, inputs: &[String]) {
    for (level, text_is_exact) in [("O1", true), ("O2", true), ("O3", false), ("Oz", false)] {
        let alias = format!("default<{level}>");
        let ours = round_trip(sandbox, &alias, &[]);
        let theirs = if text_is_exact { alias } else { sandbox.spell_out(&alias).ok().trim_end().to_owned() };
        for input in inputs {
            assert!(
                optimize(sandbox, &ours, input) == optimize(sandbox, &theirs, input),
                "{input} differs at {level}"
            );
        }
    }
}

mod external {
    use std::collections::BTreeSet;

    use pipec::llvm::{Level, REGISTRY};

    use super::*;

    const LOOPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/loops.ll");

    #[test]
    #[ignore = "needs opt-22"]
    fn the_table_holds_what_opt_lists() {
        let sandbox = Sandbox::new();
        let mut theirs = BTreeSet::new();
        let mut heading = String::new();
        for line in sandbox.run("opt-22", &["--print-passes"], "").ok().lines() {
            let Some(entry) = line.strip_prefix("  ") else {
                heading = line
                    .to_lowercase()
                    .replace("machine function", "machine-function")
                    .replace("loopnest", "loop");
                continue;
            };
            let level = Level::from_name(heading.split(' ').next().unwrap()).unwrap();
            theirs.insert((level, heading.contains("analyses"), entry.replace(";>", ">")));
        }
        let mut ours = BTreeSet::new();
        for (name, levels) in &REGISTRY.analyses {
            ours.extend(levels.iter().map(|&level| (level, true, name.to_string())));
        }
        for (name, levels) in &REGISTRY.passes {
            for (&level, params) in levels {
                let Some(params) = params else {
                    ours.insert((level, false, name.to_string()));
                    continue;
                };
                // A pass with parameters may also be listed without them.
                theirs.remove(&(level, false, name.to_string()));
                if level == Level::MachineFunction {
                    // `--print-passes` leaves out the machine passes that take parameters.
                    assert_has(&sandbox.spell_out(name).ok(), &["function(machine-function("]);
                } else {
                    ours.insert((level, false, format!("{name}<{params}>")));
                }
            }
        }
        assert_eq!(
            ours.symmetric_difference(&theirs).collect::<Vec<_>>(),
            Vec::<&(Level, bool, String)>::new()
        );
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn opt_nests_in_the_same_way() {
        let sandbox = Sandbox::new();
        for (text, nested) in NESTED {
            assert_eq!(sandbox.spell_out(text).ok().trim_end(), *nested);
        }
        for (text, _) in REFUSED {
            sandbox.spell_out(text).fails(1);
        }
    }

    /// Names that `opt` prints as they are written. `licm` is left out, because its walk differs on purpose.
    fn random_text(rng: &mut fastrand::Rng, depth: usize) -> String {
        const PASSES: &str = "globaldce inline dce indvars loop-flatten machine-cse verify guard-widening \
            require<aa> require<globals-aa> invalidate<ddg> invalidate<all> require<pass-instrumentation>";
        const BLOCKS: &str = "module cgscc function function function<> function<eager-inv> function<no-rerun> loop \
            loop-mssa machine-function devirt<2> devirt<017> coro-cond";
        let elements = (0..rng.usize(1..3)).map(|_| {
            let is_block = depth > 0 && rng.bool();
            let words: Vec<_> = if is_block { BLOCKS } else { PASSES }.split(' ').collect();
            let word = rng.choice(words).unwrap();
            if is_block { format!("{word}({})", random_text(rng, depth - 1)) } else { word.to_owned() }
        });
        elements.collect::<Vec<_>>().join(",")
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn random_texts_are_read_as_opt_reads_them() {
        let (sandbox, mut rng, mut accepted) = (Sandbox::new(), fastrand::Rng::with_seed(1), 0);
        let count = std::env::var("PIPELINE_RANDOM_TEXTS").map_or(100, |count| count.parse().unwrap());
        for text in std::iter::repeat_with(|| random_text(&mut rng, 2)).take(count) {
            let theirs = sandbox.spell_out(&text);
            assert_eq!(import(&sandbox, &text, &[]).status, theirs.status, "{text}: {}", theirs.stderr);
            if theirs.status == Some(0) {
                assert_eq!(
                    sandbox.passes("imported.pipeline", "imported"),
                    theirs.stdout.trim_end(),
                    "{text}"
                );
                accepted += 1;
            }
        }
        assert!(accepted > count / 5 && accepted < count, "{accepted}");
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn every_stock_pipeline_comes_back_as_opt_prints_it() {
        let sandbox = Sandbox::new();
        let kinds = ["default", "thinlto-pre-link", "thinlto", "lto-pre-link", "lto", "fatlto-pre-link"];
        let aliases =
            kinds.iter().flat_map(|kind| ["O0", "O3", "Oz"].map(|level| format!("{kind}<{level}>")));
        for alias in aliases.chain(["function-simplification<O2>".to_owned()]) {
            let printed = sandbox.spell_out(&alias).ok();
            assert_eq!(round_trip(&sandbox, &alias, &[]), printed.trim_end());
            assert_eq!(round_trip(&sandbox, &printed, &[]), printed.trim_end());
        }
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn a_stock_pipeline_says_what_its_text_loses() {
        let warning = |text| import(&Sandbox::new(), text, &[]).stderr;
        let (small, unoptimized) = (warning("default<Oz>"), warning("default<O0>"));
        assert_has(&small, &["`default<Oz>` loses", "the inliner's thresholds", "`optimize.pipeline`"]);
        assert_has(&unoptimized, &["markers of lifetime", "extension points"]);
        assert!(!small.contains("lifetime") && !unoptimized.contains("thresholds"));
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn a_targets_own_passes_are_placed() {
        let sandbox = Sandbox::new();
        let text = "globaldce,amdgpu-promote-alloca";
        assert_has(&import(&sandbox, text, &[]).fails(1), &["`--triple`"]);
        let flags = ["--triple", "amdgcn-amd-amdhsa"];
        assert_eq!(round_trip(&sandbox, text, &flags), "globaldce,function(amdgpu-promote-alloca)");
        assert_has(&round_trip(&sandbox, "default<O2>", &flags), &["amdgpu-"]);
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn imported_pipelines_give_the_same_ir() {
        assert_same_ir(&Sandbox::new(), &[LOOPS.to_owned()]);
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn a_target_can_turn_the_vectorizer_off() {
        let sandbox = Sandbox::new();
        let vectorized = optimize(&sandbox, &round_trip(&sandbox, "default<O2>", &[]), LOOPS);
        assert_has(&vectorized, &["<4 x i32>"]);
        sandbox.write(
            "scalar.pipeline",
            "import \"imported.pipeline\"; target scalar extends imported { disablePass loop-vectorize; }",
        );
        let scalar = optimize(&sandbox, &sandbox.passes("scalar.pipeline", "scalar"), LOOPS);
        assert!(scalar.contains("mul i32") && !scalar.contains("x i32>"), "{scalar}");
    }
}

mod shared {
    use super::*;

    #[test]
    #[ignore = "needs the shared inputs"]
    fn imported_pipelines_give_the_same_ir_on_real_programs() {
        let corpus =
            std::env::var("PIPELINE_CORPUS").expect("PIPELINE_CORPUS names the folder of real LLVM IR");
        let mut files: Vec<_> = std::fs::read_dir(format!("{corpus}/x86_64"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        files.sort_by_key(|file| (file.metadata().unwrap().len(), file.clone()));
        // Every file would take minutes; `PIPELINE_CORPUS_FILES` asks for more.
        let count = std::env::var("PIPELINE_CORPUS_FILES").map_or(4, |count| count.parse().unwrap());
        let inputs: Vec<_> = files.iter().take(count).map(|file| file.display().to_string()).collect();
        assert!(inputs.len() >= 4, "{corpus} is incomplete");
        assert_same_ir(&Sandbox::new(), &inputs);
    }
}
