//! `print --format llvm` gives text that `opt` runs as the pipeline is written, or an error.

use crate::support::{Sandbox, assert_has};

const LEVELS: &str =
    "level module; level cgscc in module; level function in module, cgscc; level loop in function;
    level machine-function in function; adaptor loop-mssa: loop in function;
    pass verify: module | function | machine-function; pass inline: cgscc; pass dce: function;
    pass guard-widening: function | loop; pass indvars, licm: loop; pass machine-cse: machine-function;
    pass require(raw: string): module | cgscc | function | loop;";

/// A root's level, its steps, our text, and what `opt` says that it runs.
const ROOTS: &[(&str, &str, &str, &str)] = &[
    ("module", "verify; function { dce; }", "verify,function(dce)", "verify,function(dce)"),
    ("cgscc", "inline; function { dce; }", "inline,function(dce)", "cgscc(inline,function(dce))"),
    ("cgscc", "function { dce; } inline;", "cgscc(function(dce),inline)", "cgscc(function(dce),inline)"),
    ("function", "dce; verify;", "dce,verify", "function(dce,verify)"),
    ("function", "require(\"aa\"); dce;", "require<aa>,dce", "function(require<aa>,dce)"),
    ("function", "guard-widening; dce;", "guard-widening,dce", "function(guard-widening,dce)"),
    ("function", "loop { indvars; } dce;", "loop(indvars),dce", "function(loop(indvars),dce)"),
    (
        "function",
        "verify; dce; require(\"aa\");",
        "function(verify,dce,require<aa>)",
        "function(verify,dce,require<aa>)",
    ),
    ("loop", "guard-widening;", "function(loop(guard-widening))", "function(loop(guard-widening))"),
    ("loop", "licm; indvars;", "licm,indvars", "function(loop-mssa(licm<allowspeculation>,indvars))"),
    (
        "loop",
        "indvars; licm;",
        "function(loop-mssa(indvars,licm))",
        "function(loop-mssa(indvars,licm<allowspeculation>))",
    ),
    ("machine-function", "machine-cse;", "machine-cse", "function(machine-function(machine-cse))"),
    (
        "machine-function",
        "verify;",
        "function(machine-function(verify))",
        "function(machine-function(verify))",
    ),
];

#[test]
fn a_root_gets_its_walk_only_where_opt_would_guess_another() {
    let sandbox = Sandbox::new();
    for (level, steps, text, _) in ROOTS {
        sandbox.write("p.pipeline", format!("{LEVELS} pipeline p: {level} {{ {steps} }}"));
        assert_eq!(sandbox.passes("p.pipeline", "p"), *text);
    }
}

#[test]
fn each_name_that_llvm_has_at_several_levels_gets_its_walk() {
    use pipec::llvm::{Level, REGISTRY};

    let passes =
        REGISTRY.passes.iter().map(|(name, levels)| (name.to_string(), levels.keys().copied().collect()));
    let analyses = REGISTRY.analyses.iter().flat_map(|(name, levels)| {
        ["require", "invalidate"].map(|verb| (format!("{verb}<{name}>"), levels.clone()))
    });
    let several: Vec<(String, Vec<Level>)> =
        passes.chain(analyses).filter(|(_, levels)| levels.len() > 1).collect();
    assert!(several.len() > 10);
    let sandbox = Sandbox::new();
    for (name, levels) in several {
        for (index, level) in levels.iter().enumerate() {
            sandbox.write(
                "p.pipeline",
                format!("level {level}; pass {name:?}: {level}; pipeline p: {level} {{ {name:?}; }}"),
            );
            let text = sandbox.passes("p.pipeline", "p");
            assert!(
                if index == 0 { text == name } else { text.contains(&format!("{level}({name})")) },
                "{text}"
            );
        }
    }
}

#[test]
fn text_that_would_mean_another_pipeline_is_refused() {
    let sandbox = Sandbox::new();
    let print = |step: &str| {
        sandbox.write(
            "p.pipeline",
            format!(
                r#"level m; pass "a,b", "c)": m; pass sroa(raw: string): m; pass z(s: string): m;
                pass y("on;off": bool): m; adaptor "f(x": m;
                pipeline p: m {{ repeat 1 {{ {step} }} }}"#
            ),
        );
        sandbox.pipec(&["print", "p.pipeline", "p", "--format", "llvm"])
    };
    for (step, name, culprit) in [
        (r#""a,b";"#, "a,b", ','),
        (r#""c)";"#, "c)", ')'),
        (r#"sroa("x>),globaldce,function(dce<");"#, "sroa", ')'),
        (r#"z(s = "a;b>");"#, "z", ';'),
        (r#"y("on;off" = true);"#, "y", ';'),
        (r#""f(x" { z(s = "a"); }"#, "f(x", '('),
    ] {
        let named = format!("cannot write `{name}` (p.pipeline:3)");
        assert_has(&print(step).fails(1), &[&named, &format!("holds `{culprit}`")]);
        sandbox.pipec(&["print", "p.pipeline", "p"]).ok();
    }
    assert_eq!(print(r#"sroa("a;b><c"); z(s = "x=<y>");"#).ok(), "repeat<1>(sroa<a;b><c>,z<s=x=<y>>)\n");
}

mod external {
    use super::*;

    #[test]
    #[ignore = "needs opt-22"]
    fn opt_runs_each_root_at_its_level() {
        let sandbox = Sandbox::new();
        for (_, _, text, runs) in ROOTS {
            assert_eq!(sandbox.spell_out(text).ok().trim_end(), *runs);
        }
        assert_eq!(
            sandbox.spell_out("verify,dce").ok(),
            "verify,function(dce)\n",
            "the guess that is avoided"
        );
    }
}
