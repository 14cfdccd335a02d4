//! What the checks know of LLVM's optimizer, from the files that `pipeline-llvm` ships.

use std::path::PathBuf;

use crate::support::{Sandbox, assert_has, project};

fn stock(file: &str) -> PathBuf {
    project().join("targets/llvm").join(file)
}

#[test]
fn mistakes_in_an_edit_are_found_by_the_checks() {
    const MISTAKES: &[(&str, &[&str])] = &[
        ("override Peephole { instcombin; }", &["did you mean `instcombine`"]),
        // The names that LLVM's legacy manager had for these.
        ("override Peephole { early-cse-memssa; }", &["did you mean `early-cse`"]),
        ("override CGSCCOptimizerLate { functionattrs; }", &["did you mean `function-attrs`"]),
        ("override LoopOptimizerEnd { loop-unswitch; }", &["`simple-loop-unswitch`"]),
        (
            "override Peephole { simplifycfg(hoist-common-inst = true); }",
            &["did you mean `hoist-common-insts`"],
        ),
        ("override Peephole { sroa(preserv-cfg); }", &["`preserve-cfg`"]),
        ("override Peephole { instcombine(max-iterations = true); }", &["`int`"]),
        ("override Peephole { \"require<domtre>\"; }", &["require<domtree>"]),
        ("override OptimizerLast { \"require<loops>\"; }", &["`function` pass"]),
        ("override LoopOptimizerEnd { licm; }", &["`licm` is a `loop-mssa` pass"]),
        ("insertAfter unswitch { loop-unroll-full; }", &["`loop-unroll-full` is a `loop` pass"]),
        ("disablePass coro-split;", &["required"]),
        ("disablePass always-inline;", &["required"]),
    ];
    let sandbox = Sandbox::new();
    let folder = stock("pipelines");
    for (edit, parts) in MISTAKES {
        sandbox.write(
            "mine.pipeline",
            format!("import \"optimize.pipeline\"; target t extends optimize {{ {edit} }}"),
        );
        assert_has(
            &sandbox.pipec(&["check", "mine.pipeline", "-I", folder.to_str().unwrap()]).fails(1),
            parts,
        );
    }
}

mod external {
    use std::collections::BTreeSet;
    use std::fs;

    use pipeline_dsl::internal::outline::Type;
    use pipeline_dsl::internal::{DiskLoader, Param, Request, Root, compile};

    use super::*;

    /// LLVM lists these as passes. Here they are settings of `optimize`, one of its hooks, or adaptors.
    const PIPELINES: &str = "default thinlto-pre-link thinlto lto-pre-link lto fatlto-pre-link \
        function-simplification extra-vector-passes extra-simple-loop-unswitch-passes";
    /// LLVM's text has no name for these.
    const UNNAMED: [&str; 2] = ["callbacks", "pgo-instr-gen-create-var"];

    /// Each pass's level, name and parameters.
    fn listed() -> Vec<(&'static str, String, Vec<String>)> {
        let (mut heading, mut passes) = (String::new(), vec![]);
        for line in Sandbox::new().run("opt-22", &["--print-passes"], "").ok().lines() {
            let Some(entry) = line.strip_prefix("  ") else {
                heading = line.to_lowercase();
                continue;
            };
            let levels = ["module", "cgscc", "function", "loop"];
            let Some(level) = levels.into_iter().find(|level| heading.starts_with(level)) else { continue };
            if heading.contains("analyses") {
                passes.extend(
                    ["require", "invalidate"].map(|verb| (level, format!("{verb}<{entry}>"), vec![])),
                );
            } else if heading.contains("params") {
                let start = entry.find("><").map_or_else(|| entry.find('<').unwrap(), |end| end + 1);
                let params = entry[start + 1..entry.len() - 1].split_terminator(';').map(str::to_owned);
                passes.push((level, entry[..start].to_owned(), params.collect()));
            } else {
                passes.push((level, entry.to_owned(), vec![]));
            }
        }
        passes.retain(|(_, name, _)| !PIPELINES.split(' ').any(|pipeline| pipeline == name));
        passes
    }

    /// Whether the parameter is how one writes what LLVM lists as `word`.
    fn spells(param: &Param, word: &str) -> bool {
        let name = param.decl.name.as_str();
        match (&param.ty, word.split_once('=')) {
            (Type::String, _) if name == "raw" => word.contains('['),
            (ty, Some((key, value))) => {
                key == name && (*ty == Type::Int) == (value == "N") && *ty != Type::Bool
            }
            (Type::Bool, None) => word == name || word.strip_prefix("no-") == Some(name),
            (Type::Opt, None) => word.starts_with('O'),
            (ty, None) => {
                name == "raw" && ty.choices().is_some_and(|choices| choices.iter().any(|it| it == word))
            }
        }
    }

    #[test]
    #[ignore = "needs opt-22"]
    fn the_declarations_are_what_opt_lists() {
        let request = Request::new(Root::File(stock("pipelines/optimize-passes.pipeline")));
        let compilation = compile(&request, &mut DiskLoader::default());
        assert_eq!(compilation.render(false), "");
        let (program, listed, mut wrong) = (&compilation.program, listed(), BTreeSet::new());
        assert!(listed.len() > 450, "{}", listed.len());

        let levels = |pass: &pipeline_dsl::internal::Pass| -> Vec<&str> {
            pass.levels
                .iter()
                .map(|&level| program.levels[level].decl.name.trim_end_matches("-mssa"))
                .collect()
        };
        for (level, name, words) in &listed {
            // The optimizer's `licm` comes after the back ends'.
            let Some(pass) = program.passes.iter().rfind(|pass| pass.decl.name == *name) else {
                wrong.insert(format!("`{name}` is not declared"));
                continue;
            };
            wrong
                .extend((!levels(pass).contains(level)).then(|| format!("`{name}` lacks the level {level}")));
            let lacking = words.iter().filter(|word| !pass.params.iter().any(|param| spells(param, word)));
            wrong.extend(lacking.map(|word| format!("`{name}` lacks `{word}`")));
        }

        // A parameter that LLVM does not list must be one that our own C++ reads.
        let sources = fs::read_dir(stock("cpp")).unwrap().map(|file| file.unwrap().path());
        let is_the_optimizers = |file: &PathBuf| file.to_string_lossy().contains("cpp/optimizer");
        let cpp: String =
            sources.filter(is_the_optimizers).map(|file| fs::read_to_string(file).unwrap()).collect();
        for pass in program.passes.iter().filter(|pass| !UNNAMED.contains(&pass.decl.name.as_str())) {
            let name = &pass.decl.name;
            let theirs: Vec<_> = listed.iter().filter(|(_, listed, _)| listed == name).collect();
            if compilation.sources[pass.decl.span.file].name.contains("optimize") {
                let extra = levels(pass).into_iter().filter(|level| !theirs.iter().any(|it| it.0 == *level));
                wrong.extend(extra.map(|level| format!("LLVM has no {level} pass `{name}`")));
            }
            for param in pass.params.iter().filter(|_| !theirs.is_empty()) {
                let (word, words) = (&param.decl.name, theirs.iter().flat_map(|it| &it.2));
                // LLVM's parser takes `runtime_check` without listing it.
                let is_known = word == "runtime_check" || cpp.contains(&format!("\"{word}\""));
                if !is_known && !words.clone().any(|word| spells(param, word)) {
                    wrong.insert(format!("nothing reads `{word}` of `{name}`"));
                }
            }
        }
        assert_eq!(wrong, BTreeSet::new());
    }
}
