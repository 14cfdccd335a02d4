//! Each ordinary mistake in a binding is one short error, which names its cause and its line.
//!
//! One crate holds all the mistakes, each in a module of its own, so that a way in costs one build.

use crate::support::{Crate, Way, summary};

const RUST: &str = "
#![allow(dead_code, unused_imports)]
use pipeline_runtime::*;
use toy::{Function, Loop, Module, Toy};
fn fine(_: &mut Function) {}
fn counts(_: &mut Function) -> u32 { 0 }
fn parses(_: &mut Function) -> Result<bool, std::num::ParseIntError> { Ok(true) }
fn unrolls(_: &mut Function, _: &mut Context<Function>, _: bool, _: usize) {}
fn names(_: &mut Function, _: String) {}
fn hoists(_: Unit<Loop>, _: &mut Context<Loop>, _: i64) {}
fn wraps(_: &mut Function, _: &mut Context<Function>, _: &mut dyn Pass<Loop>) -> PassResult<Function> { todo!() }
fn skips(_: &mut Function, _: &mut Context<Function>, _: &mut dyn Pass<Function>) -> u32 { 0 }
fn consumes(_: String) -> bool { true }
fn mutates(_: &mut Function) -> bool { true }
fn measures(_: &Function) -> usize { 0 }
fn texts(_: &mut Function, _: &str) {}
fn paces(_: &mut Function, _: Speed) {}
enum Speed { Fast }
level!(struct Text in Toy = &mut Option<String>);
struct Unroll;
impl Configure<Toy, (usize,)> for Unroll {
    fn configure(_: (usize,), _: &Site<Toy>) -> Result<Self, String> { Ok(Self) }
}
impl Pass<Function> for Unroll {
    fn run(&mut self, _: &mut Function, _: &mut Context<Function>) -> PassResult<Function> { todo!() }
}
fn main() {}
";

/// A name, a line of declarations, and steps of the `function` level. The steps are used twice, on the next line.
const MISTAKES: &[(&str, &str, &str)] = &[
    ("result", "pass p: function = fn counts;", "p;"),
    ("error", "pass p: function = fn parses;", "p;"),
    ("int", "pass p(full: bool = true, times: int = 2): function = fn unrolls;", "p;"),
    ("string", "pass p(name: string): function = fn names;", "p(name = \"x\");"),
    ("unit", "pass p(times: int = 2): function = fn hoists;", "p;"),
    ("count", "pass p(times: int = 2): function = fn fine;", "p;"),
    ("configure", "pass unroll(times: int = 2): function;", "unroll;"),
    ("body", "pass p: function = fn fine; adaptor a: function = fn wraps;", "a { p; }"),
    ("adaptor", "pass p: function = fn fine; adaptor a: function = fn skips;", "a { p; }"),
    ("value", "level text; pass c: text = fn consumes; pipeline q: text { c; }", ""),
    ("walk", "level inner in function = Module; pass p: inner = toy::Trace;", "inner { p; }"),
    ("parallel", "level loop in function; pass p: loop = toy::Trace;", "parallel loop { p; }"),
    ("mutable", "pass p: function = fn fine; predicate t: function = fn mutates;", "when t { p; }"),
    ("answer", "pass p: function = fn fine; predicate t: function = fn measures;", "when t { p; }"),
    ("predicate", "pass p: function = fn fine; predicate t: function = toy::Trace;", "when t { p; }"),
    ("choice", "enum mode: a | b; pass p(mode: mode = a): function = fn texts;", "p;"),
    ("variant", "enum pace: fast | slow = Speed; pass p(pace: pace = fast): function = fn paces;", "p;"),
    ("no_enum", "enum pace: fast | slow = Gait; pass p(pace: pace = fast): function = toy::Trace;", "p;"),
    ("no_type", "pass hoist: function;", "hoist;"),
    ("no_function", "pass p: function = fn toy::hoist;", "p;"),
    ("no_level", "level unit = Missing; pass p: unit = toy::Trace; pipeline q: unit { p; }", ""),
];

/// The errors, each after its mistake's name. `None` is the way of `pipelines!`.
fn errors(name: &str, way: Option<Way>, script: &str) -> String {
    let user = Crate::new(name);
    let (mut main, mut calls) = (RUST.to_owned(), String::new());
    for (name, declarations, steps) in MISTAKES {
        let items = format!(
            "level module; level function in module;\n{}\n\
             pipeline optimize: module {{ function {{ {steps} }} function {{ {steps} }} }}\n",
            declarations,
        );
        user.file(&format!("{name}.pipeline"), &items);
        let include = match way {
            Some(way) => user.include(way, name),
            None => format!("pipelines! {{ {items} }}"),
        };
        user.file(&format!("src/{name}.rs"), &format!("use crate::*; {include}"));
        main += &format!("mod {name};\n");
        calls += &format!(".file(\"{name}.pipeline\").warnings(false)");
    }
    if let Some(Way::Script) = way {
        user.script(&(calls + script));
    }
    let build = user.file("src/main.rs", &main).cargo(&["build"]);
    let mut errors = build.messages();
    errors.retain(|message| message["level"] == "error");
    assert_eq!(errors.len(), MISTAKES.len(), "{}", build.transcript());

    let mut report = String::new();
    for (name, ..) in MISTAKES {
        let places = [2, 3].map(|line| match way {
            Some(_) => [format!("{name}.pipeline:{line}"), format!("_in_{name}_pipeline_line_{line}")],
            None => [format!("src/{name}.rs:{line}"), format!("src/{name}.rs:{line}")],
        });
        let error = errors.iter().find(|error| {
            let text = error["rendered"].as_str().unwrap();
            let starts_a_word = |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let names = |place: &String| {
                text.match_indices(place).any(|(at, _)| place.starts_with('_') || starts_a_word(at))
            };
            places.as_flattened().iter().any(names)
        });
        let error = error.unwrap_or_else(|| panic!("no error names {name}'s line\n{}", build.transcript()));
        assert_short(error["rendered"].as_str().unwrap());
        report += &summary(error);
    }
    report
}

#[track_caller]
fn assert_short(error: &str) {
    assert!(error.trim_end().lines().count() <= 16, "{error}");
}

#[test]
fn in_a_build_script() {
    let typed = errors("mistakes-script", Some(Way::Script), "");
    insta::assert_snapshot!(typed);
    assert_eq!(errors("mistakes-boxed", Some(Way::Script), ".boxed(true)"), typed);
}

#[test]
fn in_the_file_macro() {
    insta::assert_snapshot!(errors("mistakes-file", Some(Way::Macro), ""));
}

#[test]
fn in_inline_items() {
    insta::assert_snapshot!(errors("mistakes-inline", None, ""));
}

#[test]
fn in_an_expression() {
    let steps = [
        "Function { counts; }",
        "Function { parses; }",
        "Function { |function| function.code.len(); }",
        "Function { when mutates { fine; } }",
        "Function { when !measures { fine; } }",
        "Function { parallel Loop { |_| (); } }",
    ];
    let function = |(index, steps)| {
        format!(
            "fn f{index}(m: &mut Module, log: &toy::Log) {{ pipeline!(Module {{ {steps} }}).run(m, log).unwrap(); }}\n"
        )
    };
    let main = RUST.to_owned() + &steps.iter().enumerate().map(function).collect::<String>();
    let build = Crate::new("mistakes-expression").file("src/main.rs", &main).cargo(&["build"]);
    assert_eq!(build.messages().len(), steps.len(), "{}", build.transcript());
    build.messages().iter().for_each(|error| assert_short(error["rendered"].as_str().unwrap()));
    insta::assert_snapshot!(build.messages().into_iter().map(summary).collect::<String>());
}
