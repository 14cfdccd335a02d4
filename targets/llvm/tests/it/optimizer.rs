//! The optimizer's steps under our runtime, alone and joined to a back end, against `opt` and `llc`.

use crate::library::compile_file;
use crate::support::*;
use pipeline_llvm::{Backend, Compiler, Config, Emit, OptLevel, Stages, registry};
use pipeline_runtime::Runner;
use pipeline_runtime::driver::{Bisect, Trace, VerifyEach};

const OPT: &str = "opt-22";
const UNOPTIMIZED: &str = "-Xclang -disable-llvm-passes";

fn alone(triple: &str) -> Config {
    Config::new(triple).stages(Stages::Optimizer).emit(Emit::Assembly)
}

fn raw(source: &str, triple: &str) -> String {
    bitcode(source, triple, UNOPTIMIZED)
}

/// A compiler for a pipeline that has just these steps.
fn with_steps(items: &str, steps: &str) -> Compiler {
    let text = format!("import \"optimize-passes.pipeline\"; {items} pipeline mine: module {{ {steps} }}");
    Compiler::new(alone(X86).pipeline(registry().load_text(&text, "mine").unwrap())).unwrap()
}

fn optimized(compiler: &Compiler, path: &str) -> String {
    text(&compile_file(compiler, path).unwrap_or_else(|error| panic!("{compiler:?} {path}: {error}")))
}

fn by_opt(flags: &str, path: &str) -> String {
    text(&compile(OPT, &format!("-S {flags}"), &[path]))
}

#[track_caller]
fn assert_same(ours: &str, theirs: &str, case: &str) {
    assert_eq!(difference(ours.as_bytes(), theirs.as_bytes()), None, "{case}");
}

/// The flag that makes `pipe-llc` run the optimizer too, with these edits.
fn joined(folder: &Folder, items: &str, edits: &str) -> String {
    folder.target("compile-x86", items, edits)
}

#[test]
fn the_library_optimizes_as_opt_does_again_and_on_threads() {
    let cases = [
        (X86, OptLevel::O0),
        (X86, OptLevel::O3),
        (X86, OptLevel::Oz),
        (AARCH64, OptLevel::O2),
        (NVPTX, OptLevel::Os),
        (RISCV, OptLevel::O1),
    ];
    for (triple, level) in cases {
        let (compiler, input) = (Compiler::new(alone(triple).level(level)).unwrap(), raw("plain.c", triple));
        let theirs = by_opt(&format!("-{level}"), &input);
        assert!(theirs != by_opt("", &input) || level == OptLevel::O0);
        let check = || (0..2).for_each(|_| assert_same(&optimized(&compiler, &input), &theirs, triple));
        std::thread::scope(|scope| [scope.spawn(check), scope.spawn(check)].len());
    }
    let (compiler, input) =
        (Compiler::new(alone(X86).emit(Emit::Object)).unwrap(), raw("exceptions.cpp", X86));
    assert_eq!(difference(&compile_file(&compiler, &input).unwrap(), &compile(OPT, "-O2", &[&input])), None);
}

#[test]
fn joined_it_gives_the_object_of_opt_and_then_llc() {
    let folder = Folder::new();
    for (source, triple) in
        [("exceptions.cpp", X86), ("plain.c", AARCH64), ("plain.c", RISCV), ("leaf.c", BPF)]
    {
        let (compiler, input) =
            (Compiler::new(Config::new(triple).stages(Stages::Both)).unwrap(), raw(source, triple));
        let between = folder.write("between.bc", compile(OPT, "-O2", &[&input]));
        let theirs = compile(LLC, "-filetype=obj", &[&between]);
        assert!(theirs != compile(LLC, "-filetype=obj", &[&input]));
        for _ in 0..2 {
            assert_eq!(difference(&compile_file(&compiler, &input).unwrap(), &theirs), None, "{triple}");
        }
    }
}

/// Most are compiled only when they are used, so the build does not check them.
#[test]
fn each_back_end_has_a_joined_target_with_its_own_two_halves() {
    let names = |definition: pipeline_runtime::Definition<_>| -> Vec<String> {
        let schedule = definition.schedule(pipeline_runtime::Settings::new()).unwrap();
        schedule.passes().iter().map(|pass| pass.name().to_owned()).collect()
    };
    for &backend in Backend::ALL {
        assert_eq!(
            names(backend.joined()),
            [names(backend.optimizer()), names(backend.definition())].concat()
        );
    }
}

#[test]
fn one_extension_edits_both_halves_for_any_triple() {
    let folder = Folder::new();
    let file = folder.write(
        "mine.pipeline",
        r#"import "compile.pipeline";
        extension small for compile { disablePass loop-unroll; override addBlockPlacement { super; machine-cp as late; } }"#,
    );
    let refusal = Compiler::new(Config::new(X86).extension(&file, "small")).err().unwrap();
    assert_has(&refusal.to_string(), &["does not apply to `x86`", "`Stages::Both`"]);
    for triple in [X86, RISCV] {
        let config = Config::new(triple).stages(Stages::Both);
        let [stock, ours] =
            [config.clone(), config.extension(&file, "small")].map(|it| Compiler::new(it).unwrap());
        let count =
            |compiler: &Compiler, pass: &str| compiler.schedule().find_all(pass).map_or(0, |all| all.len());
        assert_eq!([count(&stock, "loop-unroll"), count(&ours, "loop-unroll")], [1, 0]);
        assert_eq!(count(&ours, "machine-cp"), count(&stock, "machine-cp") + 1);
        let [stock, ours] =
            [stock, ours].map(|compiler| compile_file(&compiler, &raw("plain.c", triple)).unwrap());
        assert!(triple != X86 || ours.len() < stock.len());
    }
}

#[test]
fn stages_take_a_half_of_a_joined_target() {
    let (joined, input) =
        (Config::new(X86).pipeline(Backend::X86.joined()).emit(Emit::Assembly), raw("leaf.c", X86));
    let half = |stages| optimized(&Compiler::new(joined.clone().stages(stages)).unwrap(), &input);
    assert_same(&half(Stages::Optimizer), &by_opt("-O2", &input), "optimizer");
    assert_same(&half(Stages::Backend), &text(&compile(LLC, "", &[&input])), "back end");
    let lacking = Config::new(X86).pipeline(Backend::X86.definition()).stages(Stages::Both);
    assert_has(
        &Compiler::new(lacking).unwrap_err().to_string(),
        &["`x86` has no optimizer", "extends compile"],
    );
}

#[test]
fn each_kind_of_block_is_llvms() {
    let input = raw("plain.c", X86);
    let prepare = "function { sroa; simplifycfg; loop { loop-rotate; } }";
    for (steps, passes) in [
        (
            "cgscc { devirt(2) { inline; function { gvn; } function-attrs; } }",
            "cgscc(devirt<2>(inline,function(gvn),function-attrs))",
        ),
        (
            "function { loop-mssa { licm; simple-loop-unswitch(nontrivial = true); } }",
            "function(loop-mssa(licm,simple-loop-unswitch<nontrivial>))",
        ),
        ("function { loop-mssa { lnicm; } }", "function(loop-mssa(lnicm))"),
        (
            "function { loop { indvars; loop-interchange; loop-flatten; loop-deletion; } }",
            "function(loop(indvars,loop-interchange,loop-flatten,loop-deletion))",
        ),
        (
            "function(eager-inv = true) { early-cse(memssa = false); gvn(pre = false); }",
            "function<eager-inv>(early-cse,gvn<no-pre>)",
        ),
    ] {
        let theirs =
            by_opt(&format!("-passes=function(sroa,simplifycfg,loop(loop-rotate)),{passes}"), &input);
        assert_same(&optimized(&with_steps("", &format!("{prepare} {steps}")), &input), &theirs, passes);
    }
}

/// LLVM's own report of each pass run is the measure.
#[test]
fn instruments_see_each_run_that_llvm_makes() {
    let input = [raw("leaf.c", X86), raw("exceptions.cpp", X86)];
    let compiler = Compiler::new(alone(X86).level(OptLevel::O3)).unwrap();
    for input in input {
        let (contents, mut report) = (std::fs::read(&input).unwrap(), Vec::new());
        let (trace, verify) = (Trace::new(), VerifyEach::new());
        compiler
            .compile_with(
                &contents[..],
                Runner::new().instrument(&trace).instrument(&verify).output(&mut report),
            )
            .unwrap();
        let theirs = text(&succeed(OPT, "-O3 -disable-output -debug-pass-manager=quiet", &[&input]).stderr);
        for (name, class) in [
            ("inline", "InlinerPass"),
            ("licm", "LICMPass"),
            ("loop-deletion", "LoopDeletionPass"),
            ("gvn", "GVNPass"),
        ] {
            let runs = |report: &str, start: String| {
                report.lines().filter(|line| line.trim_start().starts_with(&start)).count()
            };
            let count = runs(&theirs, format!("Running pass: {class} on"));
            assert_eq!(runs(&text(&report), format!("{name} on ")), count, "{name} in {input}");
        }
    }
}

#[test]
fn no_pass_runs_on_a_loop_that_is_gone() {
    let dead = "define void @f() {\nentry:\n  br label %spin\nspin:\n  %i = phi i32 [0, %entry], [%j, %spin]\n  %j = add i32 %i, 1
  %c = icmp ult i32 %j, 9\n  br i1 %c, label %spin, label %done\ndone:\n  ret void\n}";
    let (trace, mut report) = (Trace::new(), Vec::new());
    let compiler = with_steps("", "function { loop { loop-deletion; indvars; } dce; }");
    compiler.compile_with(dead, Runner::new().instrument(&trace).output(&mut report)).unwrap();
    assert_eq!(text(&report), "loop-deletion on loop %spin of f: changed\ndce on f: unchanged\n");
}

#[test]
fn each_limit_of_a_bisection_gives_valid_ir() {
    let (compiler, contents) =
        (Compiler::new(alone(X86)).unwrap(), std::fs::read(raw("plain.c", X86)).unwrap());
    let outputs = [0, 7, 50, 121, 222, 333, 100_000].map(|limit| {
        let (bisect, mut report) = (Bisect::new(limit), Vec::new());
        compiler
            .compile_with(&contents[..], Runner::new().instrument(&bisect).output(&mut report))
            .unwrap()
            .bytes
    });
    assert!(outputs[0] != outputs[3] && outputs[3] != outputs[6]);
    assert!(outputs[6] == compiler.compile(&contents[..]).unwrap().bytes);
}

#[test]
fn a_bare_instcombine_does_not_abort() {
    let input = raw("plain.c", X86);
    let folder = Folder::new();
    let slow = folder.write("slow.ll", NO_FIXED_POINT);
    assert_has(
        &text(&run(OPT, "-passes=instcombine -disable-output", &[&slow]).stderr),
        &["did not reach a fixpoint"],
    );
    let bare = with_steps("", "function { instcombine; }");
    assert_same(
        &optimized(&bare, &slow),
        &by_opt(&format!("-mtriple={X86} -passes=instcombine<no-verify-fixpoint>"), &slow),
        "bare",
    );

    // The fatal error concerns one module, from however deep in LLVM's walks.
    let strict = with_steps("", "cgscc { devirt(1) { function { instcombine(verify-fixpoint = true); } } }");
    for _ in 0..2 {
        assert_has(
            &compile_file(&strict, &slow).unwrap_err().to_string(),
            &["`instcombine` failed on f", "fixpoint"],
        );
        assert!(strict.compile("define void @g() { ret void }").is_ok());
    }
    assert!(compile_file(&bare, &input).is_ok());
}

/// That `%r` is 0 shows only once `%q`, which comes later, is simplified.
const NO_FIXED_POINT: &str = "define i32 @f(i1 %c, i32 %x) {\nentry:\n  br label %head\nhead:
  %p = phi i32 [ 0, %entry ], [ %q, %body ]\n  %r = lshr i32 %p, 8\n  %s = xor i32 %r, %x\n  br i1 %c, label %body, label %done\nbody:
  %t = add i32 %x, 5\n  %q = sub i32 %t, %x\n  br label %head\ndone:\n  ret i32 %s\n}";

#[test]
fn a_step_that_llvm_cannot_make_is_named() {
    for (items, steps, causes) in [
        ("", "function { lowerswitch; }", &["`lowerswitch`", "unknown function pass", "<text>:1"][..]),
        ("", "function { lower-switch; region { structurizecfg; } }", &["no level `region`"]),
        ("pass dce(raw: string): function;", r#"function { dce("a>,gvn<"); }"#, &["no way to quote `,`"]),
        (
            "pass finalize-isel: machine-function;",
            "function { machine-function { finalize-isel; } }",
            &["no level `machine-function`"],
        ),
    ] {
        assert_has(&with_steps(items, steps).compile("").unwrap_err().to_string(), causes);
    }
}

#[test]
fn a_back_end_takes_the_optimizers_passes_only_in_a_block() {
    let (folder, input) =
        (Folder::new(), "define internal void @unused() { ret void }\ndefine void @f() { ret void }");
    let (input, items) = (folder.write("in.ll", input), r#"import "optimize-passes.pipeline";"#);
    let with = |steps: &str| {
        folder.target("x86", items, &format!("override addCodeGenPrepare {{ super; {steps} }}"))
    };
    let output = text(&compile(
        PIPE_LLC,
        "-mtriple=x86_64",
        &[&with("barrier module { optimizer { globaldce; } }"), &input],
    ));
    assert!(output.contains("f:") && !output.contains("unused"));
    for (steps, cause) in [
        ("barrier module { globaldce; }", "[E0035]: `globaldce` must stand inside `optimizer { … }`"),
        ("extra-vector-passes { dce; }", "[E0035]: `extra-vector-passes` must stand inside"),
        ("loop-mssa { loop-reduce; }", "[E0035]: `loop-mssa` must stand inside"),
        ("barrier module { optimizer { function { basic-aa; } } }", "[E0035]: `basic-aa` must stand outside"),
        ("gvn(pre = false);", "`pre = false`"),
        ("loop-unroll(level = O3);", "must stand in an `optimizer` block"),
    ] {
        assert_has(&refusal("-mtriple=x86_64", &[&with(steps), &input]), &[cause]);
    }
    // The checks know only what a declaration says.
    let own = folder.target("x86", "pass adce: function;", "override addCodeGenPrepare { super; adce; }");
    assert_has(&refusal("-mtriple=x86_64", &[&own, &input]), &["only the optimizer has it"]);
}

#[test]
fn a_flag_that_no_option_describes_is_refused() {
    let (folder, input) = (Folder::new(), raw("leaf.c", X86));
    let pipeline = joined(&folder, "", "");
    let passes = |flags: &str| {
        text(&succeed(PIPE_LLC, &format!("{flags} --print-pipeline=llvm"), &[&pipeline, &input]).stdout)
    };
    assert!(passes("-enable-gvn-sink").contains("gvn-sink") && !passes("").contains("gvn-sink"));
    assert!(passes("--set enable-gvn-sink=true").contains("gvn-sink"));
    let message = refusal("-enable-scc-inline-advisor-printing", &[&pipeline, &input]);
    assert_has(
        &message,
        &["-enable-scc-inline-advisor-printing", "opt would run `print<inline-advisor>` where"],
    );
}

#[test]
fn a_plugins_callbacks_fire_where_they_do_in_opt() {
    let (folder, input) = (Folder::new(), raw("plain.c", X86));
    let flags = format!("-load-pass-plugin={} -mark-extension-points", pass_plugin());
    let (pipeline, mut points) = (joined(&folder, "", ""), std::collections::HashSet::new());
    for (level, lto, passes) in [
        ("O0", "none", "default"),
        ("O2", "none", "default"),
        ("O1", "thin-pre-link", "thinlto-pre-link"),
        ("O3", "full-post-link", "lto"),
    ] {
        let theirs = text(
            &succeed(OPT, &format!("{flags} -passes={passes}<{level}> -disable-output"), &[&input]).stderr,
        );
        let ours = succeed(
            PIPE_LLC,
            &format!("{flags} -{level} --set lto={lto} -filetype=null"),
            &[&pipeline, &input],
        );
        assert_same(&text(&ours.stderr), &theirs, passes);
        points
            .extend(theirs.lines().filter_map(|line| Some(line.split(char::is_numeric).next()?.to_owned())));
    }
    assert_eq!(points.len(), 13, "{points:?}");
}

#[test]
fn a_plugins_pass_is_a_step() {
    let (folder, input) = (Folder::new(), raw("exceptions.cpp", X86));
    let flags = format!("-load-pass-plugin={} -filetype=null --trace", pass_plugin());
    let pipeline =
        joined(&folder, "pass mark(times: int): function;", "override VectorizerEnd { mark(times = 2); }");
    assert_has(
        &text(&succeed(PIPE_LLC, &flags, &[&pipeline, &input]).stderr),
        &["mark<times=2> on ", "\nmark on "],
    );
    let pipeline = joined(&folder, "pass mrak: function;", "override VectorizerEnd { mrak; }");
    assert_has(&refusal(&flags, &[&pipeline, &input]), &["`mrak`", "mine.pipeline:3"]);
}

#[test]
fn a_plugin_is_checked_and_sees_the_optimized_module() {
    let folder = Folder::new();
    let input = folder.write("in.ll", "define i32 @f(i32 %x) { %y = add i32 %x, 0  ret i32 %y }");
    let flags = format!("-load-pass-plugin={} -mtriple=x86_64 -filetype=null --check-passes", pass_plugin());
    let honest = succeed(PIPE_LLC, &flags, &[&joined(&folder, "", ""), &input]);
    assert_eq!(text(&honest.stderr), "the back end gets 1 instructions\n");
    // LLVM's own passes misreport on this, and must not stop the check.
    succeed(PIPE_LLC, &flags, &[&joined(&folder, "", ""), &raw("leaf.c", X86)]);
    let lying = joined(&folder, "pass lie: function;", "override Peephole { lie; }");
    assert_has(&refusal(&flags, &[&lying, &input]), &["`lie`", "unchanged"]);
}

#[test]
fn a_reproducer_repeats_a_failure_in_the_optimizer() {
    let folder = Folder::new();
    let pipeline =
        joined(&folder, "", "override PipelineStart { function { instcombine(verify-fixpoint = true); } }");
    let input = folder.write("slow.ll", NO_FIXED_POINT);
    let first =
        run(PIPE_LLC, "-mtriple=x86_64 -o /dev/null --reproducer", &[&folder.path("out"), &pipeline, &input]);
    std::fs::remove_file(folder.path("mine.pipeline")).unwrap();
    let again = run("sh", "", &[&folder.path("out/reproducer.sh")]);
    for output in [first, again] {
        assert_eq!(output.status.code(), Some(1));
        assert_has(&text(&output.stderr), &["pass `instcombine` failed on f"]);
    }
}
