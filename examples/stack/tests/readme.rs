//! The README shows this crate's pipeline and its output.

use std::process::Command;

use test_support::Page;

#[test]
fn the_readme_shows_this_example() {
    let page = Page::read("README.md");
    assert_eq!(page.versions("stack.pipeline"), [include_str!("../stack.pipeline")]);
    page.check(|command| {
        let run = || Command::new(env!("CARGO_BIN_EXE_stack-machine")).output().unwrap().stdout;
        (command == "cargo run -q -p stack-machine").then(|| String::from_utf8(run()).unwrap())
    });
}
