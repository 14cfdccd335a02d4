//! Splits source text into tokens without judging it, and keeps the comments that the grammar skips.
//!
//! The formatter needs the comments, and completion needs something to read in a file that does not parse yet.

use std::ops::Range;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword or a number.
    Word,
    String,
    LineComment,
    BlockComment,
    /// An operator, a bracket or any other character.
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The offset of `text`.
    pub start: usize,
    /// The white space before it.
    pub gap: &'a str,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::LineComment | Kind::BlockComment)
    }

    pub fn starts_line(&self) -> bool {
        self.gap.contains('\n')
    }
}

/// Every token of `text`. An unclosed string ends with its line, and an unclosed comment with the text.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = vec![];
    let (mut end, mut comments_nest) = (0, true);
    loop {
        let rest = text[end..].trim_ascii_start();
        let Some(first) = rest.chars().next() else { return tokens };
        let line = || rest.split('\n').next().unwrap_or(rest).trim_ascii_end();
        let (kind, length) = match first {
            '/' if rest.starts_with("//") => (Kind::LineComment, line().len()),
            '/' if rest.starts_with("/*") => (Kind::BlockComment, block_comment(rest, &mut comments_nest)),
            '"' => (Kind::String, string(rest)),
            _ if is_word(first) || (first == '-' && rest[1..].starts_with(is_word)) => {
                (Kind::Word, rest.find(|c| !is_word(c) && c != '-').unwrap_or(rest.len()))
            }
            _ if ["==", "!=", "<=", ">=", "&&", "||"].iter().any(|pair| rest.starts_with(pair)) => {
                (Kind::Symbol, 2)
            }
            _ => (Kind::Symbol, first.len_utf8()),
        };
        let start = text.len() - rest.len();
        tokens.push(Token { kind, text: &rest[..length], start, gap: &text[end..start] });
        end = start + length;
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn string(text: &str) -> usize {
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '"' => return at + 1,
            '\n' => return at,
            '\\' => _ = chars.next(),
            _ => {}
        }
    }
    text.len()
}

/// Comments nest. Once one would then never end, it and all later ones are read as in C, like the front end does.
fn block_comment(text: &str, nests: &mut bool) -> usize {
    let (mut at, mut depth) = (0, 0);
    while *nests {
        match text.as_bytes().get(at..at + 2) {
            Some(b"/*") => (at, depth) = (at + 2, depth + 1),
            Some(b"*/") if depth == 1 => return at + 2,
            Some(b"*/") => (at, depth) = (at + 2, depth - 1),
            Some(_) => at += 1,
            None => *nests = false,
        }
    }
    text[2..].find("*/").map_or(text.len(), |at| at + 4)
}
