//! A mistake is one error, at the line that made it, by each way in.

use insta::assert_snapshot;

use crate::support::{Crate, Way, summary};

/// Loop passes of both kinds.
const PASSES: &str = "
    #![allow(dead_code, unused_imports)]
    use pipeline_runtime::{Context, Pass, PassResult, Unit};
    use toy::{Function, Loop, Module};
    #[derive(Default)]
    struct Licm;
    impl Pass<Loop> for Licm {
        fn run(&mut self, _: Unit<Loop>, _: &mut Context<Loop>) -> PassResult<Loop> { Ok(false.into()) }
    }
    fn licm(_: Unit<Loop>) {}";

/// The program uses what would have been generated, so that an error about that would show too.
const MAIN: &str = "
    fn main() {
        let log = toy::Log::default();
        let options: OptimizeOptions = OptimizeOptions::default();
        Optimize::new(&options, &log).unwrap().run(&mut Module::default()).unwrap();
    }";

const WRONG_DECLARATION: &str = "pass licm: loop;";
const WRONG_TYPE: &str = "pass licm: function;";
const WRONG_FUNCTION: &str = "pass licm: function = fn licm;";

/// The pass is used twice, and must be reported once.
fn items(declaration: &str) -> String {
    let again = if declaration == WRONG_DECLARATION { "" } else { " repeat 2 { licm; }" };
    format!(
        "level module;\nlevel function in module;\nlevel loop in function;\n{declaration}\n\
         pipeline optimize: module {{\n    function {{ licm;{again} }}\n}}\n"
    )
}

fn from_file(name: &str, way: Way, items: &str) -> Crate {
    let user = Crate::new(name);
    user.file("optimize.pipeline", items);
    user.file("src/main.rs", &format!("{PASSES}\n{}{MAIN}", user.include(way, "optimize")));
    user
}

fn inline(name: &str, items: &str) -> Crate {
    let user = Crate::new(name);
    user.file("src/main.rs", &format!("{PASSES}\npipeline_runtime::pipelines! {{\n{items}}}{MAIN}"));
    user
}

fn expression(name: &str, steps: &str) -> Crate {
    let user = Crate::new(name);
    let main = format!(
        "fn main() {{\nlet mut passes = pipeline_runtime::pipeline!(Module {{\n{steps}\n}});\n\
         passes.run(&mut Module::default(), &toy::Log::default()).unwrap();\n}}"
    );
    user.file("src/main.rs", &format!("{PASSES}\n{main}"));
    user
}

#[test]
fn a_wrong_declaration_in_a_build_script() {
    let build = from_file("script-declaration", Way::Script, &items(WRONG_DECLARATION)).cargo(&["build"]);
    assert!(!build.succeeded && build.messages().is_empty());
    assert_snapshot!(build.stderr.split_once("--- stderr\n").unwrap().1);
}

#[test]
fn a_wrong_type_or_function_in_a_build_script() {
    assert_snapshot!(from_file("script-type", Way::Script, &items(WRONG_TYPE)).error());
    assert_snapshot!(from_file("script-function", Way::Script, &items(WRONG_FUNCTION)).error());
}

#[test]
fn a_wrong_declaration_type_or_function_in_the_file_macro() {
    assert_snapshot!(from_file("file-declaration", Way::Macro, &items(WRONG_DECLARATION)).error());
    assert_snapshot!(from_file("file-type", Way::Macro, &items(WRONG_TYPE)).error());
    assert_snapshot!(from_file("file-function", Way::Macro, &items(WRONG_FUNCTION)).error());
}

#[test]
fn a_wrong_declaration_type_or_function_in_inline_items() {
    assert_snapshot!(inline("inline-declaration", &items(WRONG_DECLARATION)).error());
    assert_snapshot!(inline("inline-type", &items(WRONG_TYPE)).error());
    assert_snapshot!(inline("inline-function", &items(WRONG_FUNCTION)).error());
}

#[test]
fn a_wrong_type_or_function_in_an_expression() {
    assert_snapshot!(expression("expression-type", "Function { Licm; }").error());
    assert_snapshot!(expression("expression-function", "Function { licm; }").error());
}

#[test]
fn a_walk_that_skips_a_level_in_an_expression() {
    assert_snapshot!(expression("expression-walk", "Loop { Licm; }").error());
}

#[test]
fn the_same_programs_build_with_the_pass_at_its_level() {
    let items = items(WRONG_DECLARATION).replace("{ licm; }", "{ loop { licm; } }");
    from_file("script-right", Way::Script, &items).run();
    from_file("file-right", Way::Macro, &items).run();
    inline("inline-right", &items).run();
    expression("expression-right", "Function { Loop { Licm; licm; } }").run();
}

#[test]
fn an_inline_error_underlines_the_token_at_fault() {
    let with = |steps: &str| {
        let levels = "level module;\npass strip-debug(keep: int = 1): module = toy::Trace;";
        inline("inline-token", &format!("{levels}\npipeline optimize: module {{\n{steps}\n}}\n")).error()
    };
    assert_snapshot!(with("strip-debug; strip-debgu; strip-debug;"));
    assert_snapshot!(with("strip-debug(keep = \"all\");"));
    assert_snapshot!(with("strip-debug, strip-debug;"));
}

#[test]
fn a_missing_type_or_constructor_is_one_error() {
    let with = |declaration: &str| {
        let items = items(declaration).replace("{ licm; repeat 2 { licm; } }", "{ loop { licm; licm; } }");
        inline("inline-missing", &items).error()
    };
    assert_snapshot!(with("pass licm: loop = Hoist;"));
    assert_snapshot!(with("pass licm(depth: int = 1): loop;"));
}

#[test]
fn warnings_show_by_each_way_in() {
    let items = "level module;\npass dce: module = toy::Trace;\n\
                 pipeline optimize: module {\nif opt > O3 { dce; }\n}\n";
    let built = |user: Crate| {
        let build = user.cargo(&["build"]);
        assert!(build.succeeded, "{}", build.transcript());
        build
    };
    let script = built(from_file("script-warning", Way::Script, items)).stderr;
    assert_snapshot!(
        script.lines().filter(|line| line.starts_with("warning")).collect::<Vec<_>>().join("\n")
    );
    for user in [from_file("file-warning", Way::Macro, items), inline("inline-warning", items)] {
        assert_snapshot!(built(user).messages().into_iter().map(summary).collect::<String>());
    }
}
