//! The files in `editors/`.

use pipeline_dsl::internal::KEYWORDS;
use serde_json::Value;

use crate::support::project;

fn read(path: &str) -> String {
    std::fs::read_to_string(project().join("editors").join(path)).unwrap()
}

/// The keywords that are no word of these patterns.
fn missing(patterns: &[&str]) -> Vec<&'static str> {
    let patterns = patterns.join(" ").replace("\\b", " ");
    let words: Vec<_> = patterns.split(|c: char| !c.is_alphabetic()).collect();
    // These two occur only inside a Rust type, which is coloured as a whole.
    KEYWORDS
        .iter()
        .copied()
        .filter(|keyword| !matches!(*keyword, "dyn" | "mut") && !words.contains(keyword))
        .collect()
}

/// Only what the grammar matches counts: a scope's name, such as `keyword.control.import.pipeline`, colours nothing.
fn missing_in_textmate(grammar: &str) -> Vec<&'static str> {
    fn patterns(value: &Value) -> Vec<&str> {
        let own = ["match", "begin"].into_iter().filter_map(|key| value[key].as_str());
        let inner = value
            .as_array()
            .into_iter()
            .flatten()
            .chain(value.as_object().into_iter().flat_map(|it| it.values()));
        own.chain(inner.flat_map(patterns)).collect()
    }
    // `(?!as\s)` says where a pattern does not apply.
    missing(&patterns(&serde_json::from_str(&grammar.replace("(?!as", "(?!")).unwrap()))
}

fn missing_in_vim(syntax: &str) -> Vec<&'static str> {
    missing(&syntax.lines().filter_map(|line| line.strip_prefix("syntax keyword ")).collect::<Vec<_>>())
}

#[test]
fn the_highlighters_know_every_keyword() {
    let (textmate, vim) =
        (read("vscode/syntaxes/pipeline.tmLanguage.json"), read("neovim/syntax/pipeline.vim"));
    assert_eq!([missing_in_textmate(&textmate), missing_in_vim(&vim)], [[""; 0]; 2]);

    // Each of these stays in its file in another role.
    assert_eq!(missing_in_textmate(&textmate.replace("|pipeline", "")), ["pipeline"]);
    assert_eq!(missing_in_textmate(&textmate.replace("|as|", "|")), ["as"]);
    assert_eq!(missing_in_vim(&vim.replace(" pipeline ", " ")), ["pipeline"]);
    assert_eq!(missing_in_vim(&vim.replace(" set default", " set")), ["default"]);
}
