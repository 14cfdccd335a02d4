//! Warnings about text that LLVM accepts, but that does not do what its writer expects.

use pipeline_dsl::internal::{Code, Diagnostic};

use super::text::{Element, error_at, split_params};

/// What LLVM's print of a pass leaves out, and the levels at which a stock pipeline depends on that.
const LOST: &[(&str, &[&str], &str)] = &[
    ("inline", &["O3", "Os", "Oz"], "the inliner's thresholds"),
    ("always-inline", &["O0"], "that `always-inline` adds no markers of lifetime"),
    ("loop-unroll-full", &["O1", "O3"], "the level of `loop-unroll-full`"),
    ("extra-simple-loop-unswitch-passes", ALL, "the steps of `extra-simple-loop-unswitch-passes`"),
    ("ipsccp", &["Os", "Oz"], "that `ipsccp` copies no function"),
    ("coro-split", &["O1", "O2", "O3", "Os", "Oz"], "that variables share room in a coroutine's frame"),
    ("vector-combine", &["O2", "O3", "Os", "Oz"], "which `vector-combine` is the early one"),
    ("drop-unnecessary-assumes", ALL, "which assumptions are dropped"),
    ("lowertypetests", ALL, "whether `lowertypetests` lowers or drops"),
    ("expand-variadics", ALL, "that `expand-variadics` is switched on"),
];
const ALL: &[&str] = &["O0", "O1", "O2", "O3", "Os", "Oz"];

fn warning_at(element: &Element<'_>, message: impl Into<String>) -> Diagnostic {
    Diagnostic { code: Code::ToolWarning, ..error_at(&element.span, message) }
}

/// In text, `instcombine` tests itself unless it is told not to.
pub fn unverified_fixpoint(element: &Element<'_>) -> Option<Diagnostic> {
    let (name, params) = split_params(element.word);
    let chosen = params.is_some_and(|params| params.contains("verify-fixpoint"));
    (name == "instcombine" && !chosen).then(|| {
        warning_at(element, "this `instcombine` aborts the program if one round does not reach a fixed point")
            .help("write `instcombine<no-verify-fixpoint>`, as LLVM's own pipelines do")
    })
}

/// For `default<O2>` or one of its kin, which `opt` has spelled out as `printed`.
pub fn lossy_alias(element: &Element<'_>, printed: &str) -> Diagnostic {
    let params = split_params(element.word).1.unwrap_or("");
    let has = |pass: &str| printed.split([',', '(', ')', '<']).any(|word| word == pass);
    let message = format!("LLVM's text for `{}` loses settings, so it can give other code", element.word);
    LOST.iter()
        .filter(|(pass, levels, _)| has(pass) && params.split(';').any(|level| levels.contains(&level)))
        .map(|(_, _, what)| *what)
        .chain(["the extension points, where plugins add their passes"])
        .fold(warning_at(element, message), |warning, what| warning.note(format!("it loses {what}")))
        .help("`optimize.pipeline` of the crate pipeline-llvm has all of that, and `pipe-opt` runs it")
}
