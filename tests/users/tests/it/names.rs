//! Names stay names, and text stays text.

use std::fs;

use crate::support::{Crate, WAYS, target};

const FILE: &str = include_str!("../inputs/names.pipeline");

const LIBRARY: &str = r#"
    //! A library with hostile names.
    //!
    //! ```
    //! assert!(true);
    //! ```
    #![deny(warnings, missing_docs)]
    use pipeline_runtime::Context;
    use toy::Function;

    fn r#fn(_: &mut toy::Module, cx: &mut Context<toy::Module>) { cx.env().push("fn") }
    fn unit(_: &mut toy::Module) {}
    fn cx(_: &mut toy::Module) {}
    fn node(_: &mut toy::Module) {}
"#;

const MAIN: &str = r#"
    fn main() {
        let log = toy::Log::default();
        let options = names::ModOptions::default().with_a_b2(true).with_type(names::ModType::AB).with_self(true);
        names::Mod::new(&options, &log).unwrap().run(&mut toy::Module::with_calls(&[&[]])).unwrap();
        log.take().iter().for_each(|line| println!("{}", line.trim_end_matches("@module").escape_debug()));
        let refused = names::Mod::definition().schedule(pipeline_runtime::Settings::new().with("type", "\"}{*/"));
        println!("{}", refused.unwrap_err());
    }"#;

#[test]
fn hostile_names_and_text_compile_run_and_document() {
    for (index, way) in WAYS.into_iter().enumerate() {
        let name = format!("names{index}");
        let user = Crate::new(&name);
        user.file("names.pipeline", FILE).file("src/main.rs", &MAIN.replace("names::", &format!("{name}::")));
        user.file("src/lib.rs", &format!("{LIBRARY}{}", user.include(way, "names")));
        insta::allow_duplicates!(insta::assert_snapshot!("what_runs", user.run()));

        let doctests = user.cargo(&["test", "--doc"]).clean().stdout;
        assert!(doctests.contains("1 passed; 0 failed; 0 ignored"), "{doctests}");

        user.cargo(&["doc", "--lib", "--no-deps"]).clean();
        let page = fs::read_to_string(target().join(format!("doc/{name}/struct.ModOptions.html"))).unwrap();
        assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<script>alert"));
        assert!(page.contains("braces {} {0} } and"));
    }
}
