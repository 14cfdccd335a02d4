//! Mutations of whole names and statements. Most changes of single bytes are syntax errors, and so never reach the
//! checker, the emitter or the formatter.

use std::ops::Range;

use fastrand::Rng;

/// Names that mean something to Rust, to the language or to LLVM's syntax.
const NAMES: &str = r#"type self Self super crate match Option Result _ __ a-b a_b AB é ª x² 中 if else in as fn dyn mut
    true false barrier enter repeat sealed parallel reject required requires provides raw opt size O0 Os bool int string
    when let enum with without for runs once any predicate extension left::tidy right::mode a::"b" hidden0::a
    "" "1" "a\u{20}b" "*/" "{}" "\"" "\n" "\u{202e}" "a,b" "if" 0 1 -1 4294967296 9223372036854775807"#;

/// What a statement is wrapped in, and what is put before its `;`. `NAME` is a word of the text.
const HEADS: &str = "sealed,repeat 2,repeat NAME,if opt > O1,if NAME,when NAME,when !NAME,NAME,NAME as phase,\
    barrier NAME,enter NAME,override NAME,insertAfter NAME,replacePass NAME";
const TAILS: &str = " as NAME, as phase, in NAME,[1],[*], with NAME,(NAME = NAME), requires !NAME, runs any";

const GAPS: [&str; 8] = ["\n", "\n\n", "/* c */", "// c\n", "/// d\n", "/* c\n c */", "\t", "\r\n"];

/// The text with one change, or nothing if a change of single bytes should be made instead.
pub fn mutated(text: &str, rng: &mut Rng) -> Option<String> {
    let (words, statements) = (words(text), statements(text));
    let (word, other_word) = (rng.choice(&words)?.clone(), rng.choice(&words)?.clone());
    let (statement, other) = (rng.choice(&statements)?.clone(), rng.choice(&statements)?.clone());
    let name = rng.choice(NAMES.split_whitespace().collect::<Vec<_>>())?;
    let (range, new) = match rng.u8(..13) {
        0 => (word, text[other_word].to_owned()),
        1 => (word, name.to_owned()),
        2 => {
            let same = words.iter().filter(|other| text[(*other).clone()] == text[word.clone()]);
            let mut renamed = text.to_owned();
            same.rev().for_each(|range| renamed.replace_range(range.clone(), name));
            return Some(renamed);
        }
        3 => (statement, String::new()),
        4 | 5 => (statement.end..statement.end, text[other].to_owned()),
        6 => (statement, text[other].to_owned()),
        7 => {
            let name = &text[word];
            (
                statement.clone(),
                format!(
                    "{} {{{}}}",
                    rng.choice(HEADS.split(',').collect::<Vec<_>>())?.replace("NAME", name),
                    &text[statement]
                ),
            )
        }
        8 => {
            let at = rng.choice([word.start, word.end, statement.end])?;
            (at..at, rng.choice(GAPS)?.to_owned())
        }
        9 => {
            let tail = rng.choice(TAILS.split(',').collect::<Vec<_>>())?;
            (statement.end - 1..statement.end - 1, tail.replace("NAME", &text[word]))
        }
        _ => return None,
    };
    Some([&text[..range.start], &new, &text[range.end..]].concat())
}

fn words(text: &str) -> Vec<Range<usize>> {
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    words.filter(|word| !word.is_empty()).map(|word| start(word)..start(word) + word.len()).collect()
}

/// What ends with `;` or with a block, at any depth.
fn statements(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut start) = (Vec::new(), Vec::new(), 0);
    for (at, mark) in text.match_indices([';', '{', '}']) {
        match mark {
            "{" => open.push(start),
            "}" => found.extend(open.pop().map(|start| start..at + 1)),
            _ => found.push(start..at + 1),
        }
        start = at + 1;
    }
    found
}
