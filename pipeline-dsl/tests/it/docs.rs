//! The language reference and the list of errors say what the compiler does.

use std::fs;

use pipeline_dsl::internal::Code;

use crate::support::{accept, assert_file, compile, in_crate, try_schedule};

fn page(name: &str) -> String {
    fs::read_to_string(in_crate("../docs").join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_references_examples_print_what_it_shows() {
    let page = page("language.md");
    let compilation = accept(&blocks(&page, "pipeline").collect::<String>());
    let commands: Vec<&str> = blocks(&page, "console").flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(commands.len() > 10);
    for command in commands {
        let (line, shown) = command.split_once('\n').unwrap();
        let line = line
            .strip_prefix("pipec print guide.pipeline ")
            .and_then(|line| line.strip_suffix(" --format llvm"));
        let line = line.unwrap().replace("--set ", "");
        let (name, settings) = line.split_once(' ').unwrap_or((&line, ""));
        assert_eq!(try_schedule(&compilation, name, settings).unwrap(), shown.trim_end(), "{command}");
    }
}

#[test]
fn the_list_of_errors_is_written_from_the_table() {
    let page = page("errors.md");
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
