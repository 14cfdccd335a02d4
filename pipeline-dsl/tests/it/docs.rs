//! The language reference and the list of errors say what the compiler does.

use pipeline_dsl::internal::Code;
use test_support::Page;

use crate::support::{accept, assert_file, compile, try_schedule};

#[test]
fn the_references_examples_print_what_it_shows() {
    let page = Page::read("docs/language.md");
    let compilation = accept(&page.blocks("pipeline").concat());
    let commands = page.check(|command| {
        let line = command.strip_prefix("pipec print guide.pipeline ").expect(command);
        let line = line.strip_suffix(" --format llvm").expect(command).replace("--set ", "");
        let (name, settings) = line.split_once(' ').unwrap_or((&line, ""));
        Some(try_schedule(&compilation, name, settings).unwrap() + "\n")
    });
    assert!(commands > 10);
}

#[test]
fn the_list_of_errors_is_written_from_the_table() {
    let page = Page::read("docs/errors.md").text;
    let mut expected = page.split("\n## Codes\n").next().unwrap().to_owned() + "\n## Codes\n";
    for code in Code::ALL {
        expected += &format!("\n### {}: {}\n\n{}\n", code.id(), code.title(), code.explanation());
        if let Some(example) = code.example() {
            expected += &format!("\n```text\n{}\n```\n", example.trim_end());
            expected += &format!("\n```text\n{}\n```\n", compile(example).render(false).trim_end());
        }
    }
    assert_file("../docs/errors.md", &expected);
}
