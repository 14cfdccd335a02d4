//! Only a program that loads pipelines carries the parser.

use crate::support::Crate;

const PROGRAM: &str = r#"
    use toy::Module;
    pipeline_runtime::pipelines! {
        #![registry]
        level module;
        pass a: module = toy::Trace;
        pipeline all: module { a; }
    }
    fn main() {
        std::hint::black_box(registry());
        All::new(&AllOptions::default(), &toy::Log::default()).unwrap().run(&mut Module::default()).unwrap();
        #[cfg(feature = "load")]
        assert!(registry().load("no such file".as_ref() as &std::path::Path, "all").is_err());
    }"#;

#[test]
fn the_parser_is_linked_only_with_the_load_feature() {
    let user = Crate::new("linking");
    user.manifest("", "[features]\nload = ['pipeline-runtime/load']").file("src/main.rs", PROGRAM);
    let has_parser = |args: &[&str]| {
        let program = std::fs::read(user.cargo(args).clean().program()).unwrap();
        // The names of its crates, which are part of each of their symbols.
        ["pipeline_dsl", "4pest"].map(|name| program.windows(name.len()).any(|at| at == name.as_bytes()))
    };
    assert_eq!(has_parser(&["build"]), [false, false]);
    assert_eq!(has_parser(&["build", "--features", "load"]), [true, true]);
}
