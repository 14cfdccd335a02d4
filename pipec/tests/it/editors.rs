//! The files in `editors/`.

use crate::support::project;

#[test]
fn the_highlighters_know_every_keyword() {
    let read = |path: &str| std::fs::read_to_string(project().join(path)).unwrap();
    let grammar = read("pipeline-dsl/src/syntax/grammar.pest");
    let keywords =
        grammar.lines().filter(|line| line.starts_with("kw_")).map(|line| line.split('"').nth(1).unwrap());
    // These two occur only inside a Rust type, which is coloured as a whole.
    let keywords: Vec<_> = keywords.filter(|keyword| !matches!(*keyword, "dyn" | "mut")).collect();
    assert!(keywords.contains(&"insertAfter"));

    let textmate = read("editors/vscode/syntaxes/pipeline.tmLanguage.json");
    serde_json::from_str::<serde_json::Value>(&textmate).unwrap();
    for highlighter in [textmate.replace("\\\\b", " "), read("editors/neovim/syntax/pipeline.vim")] {
        for keyword in &keywords {
            assert!(
                highlighter.split(|c: char| !c.is_alphabetic()).any(|word| word == *keyword),
                "`{keyword}` is missing"
            );
        }
    }
}
