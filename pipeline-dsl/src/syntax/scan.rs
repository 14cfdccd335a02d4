//! One quick pass over the text before the grammar sees it.
//!
//! It takes out comments, mends characters that word processors bring in, and enforces the limits, because pest
//! recurses and keeps every token. Its tokens serve only to recover from errors.

use std::ops::Range;

use super::text::is_name_char;
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::{FileId, Span};

/// Braces that are no nested block: those of a target and of one of its edits.
const OUTER_BRACES: usize = 2;

pub(super) struct Scanned {
    /// The text for the grammar. Every byte is at its place in the file.
    pub text: String,
    pub tokens: Vec<Span>,
    pub comments: Vec<Span>,
    /// How many `{` are open at the end.
    pub unclosed: usize,
}

/// Returns `None` past a limit.
pub(super) fn scan(
    file: FileId,
    source: &str,
    max_tokens: usize,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Scanned> {
    let out = Scanned { text: source.into(), tokens: Vec::new(), comments: Vec::new(), unclosed: 0 };
    let mut scanner = Scanner { file, source, out, diagnostics, comments_nest: true };
    let mut depth = Depth::default();
    let mut at = 0;
    while let Some(c) = source[at..].trim_ascii_start().chars().next() {
        at = source.len() - source[at..].trim_ascii_start().len();
        let (end, is_token) = scanner.read(at, c);
        if is_token {
            let span = Span::new(file, at..end);
            scanner.out.tokens.push(span);
            let too_long = (scanner.out.tokens.len() > max_tokens).then(|| too_many_tokens(span));
            if let Some(error) = depth.track(&source[at..end], span).or(too_long) {
                scanner.diagnostics.push(error);
                return None;
            }
        }
        at = end;
    }
    // White space to `trim_ascii`, but not to the grammar.
    if source.contains('\x0c') {
        scanner.out.text = scanner.out.text.replace('\x0c', " ");
    }
    Some(Scanned { unclosed: depth.braces, ..scanner.out })
}

fn too_many_tokens(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, "more than 2,000,000 tokens in all files together")
        .at(span, "this is past the limit")
        .help("move some pipelines to files that are compiled apart")
}

/// Upper bounds on how deep the grammar will recurse, and the size of the current item.
#[derive(Default)]
struct Depth {
    braces: usize,
    parens: usize,
    brackets: usize,
    angles: usize,
    statements: usize,
}

impl Depth {
    fn track(&mut self, token: &str, span: Span) -> Option<Diagnostic> {
        match token {
            "{" => self.braces += 1,
            "(" => self.parens += 1,
            "[" => self.brackets += 1,
            "<" => self.angles += 1,
            "}" => self.braces = self.braces.saturating_sub(1),
            ")" => self.parens = self.parens.saturating_sub(1),
            "]" => self.brackets = self.brackets.saturating_sub(1),
            ">" => self.angles = self.angles.saturating_sub(1),
            ";" if self.brackets == 0 => self.parens = 0,
            _ => return self.after_comparison(token),
        }
        if matches!(token, "{" | "}") || (token == ";" && self.brackets == 0) {
            self.angles = 0;
        }
        self.statements = if self.braces == 0 { 0 } else { self.statements + usize::from(token == ";") };
        if self.braces > limits::NESTING + OUTER_BRACES {
            Some(limits::too_deep("blocks", span))
        } else if self.parens > limits::NESTING {
            Some(limits::too_deep("parentheses", span))
        } else if self.brackets.max(self.angles) > limits::NESTING {
            Some(limits::too_deep("brackets", span))
        } else {
            (self.statements > limits::STEPS).then(|| limits::too_many_steps(span))
        }
    }

    /// No Rust type holds `&&` or `||`, so a `<` before one was a comparison and opened nothing.
    fn after_comparison(&mut self, token: &str) -> Option<Diagnostic> {
        if matches!(token, "&&" | "||") {
            self.angles = 0;
        }
        None
    }
}

struct Scanner<'a> {
    file: FileId,
    source: &'a str,
    out: Scanned,
    diagnostics: &'a mut Vec<Diagnostic>,
    comments_nest: bool,
}

impl Scanner<'_> {
    /// Reads what starts with `c`. Returns its end, and whether it is a token.
    fn read(&mut self, at: usize, c: char) -> (usize, bool) {
        let rest = &self.source[at..];
        match c {
            '/' if rest.starts_with("//") => (self.comment(at..self.line_end(at)), false),
            '/' if rest.starts_with("/*") => (self.block_comment(at), false),
            '#' => (self.hash_comment(at), false),
            '"' => (self.string(at), true),
            '“' | '”' | '„' | '‘' | '’' => (self.curly_string(at, c), true),
            _ if is_name_char(c) => (self.word(at), true),
            _ if c.is_ascii_graphic() => {
                let pairs = ["&&", "||", "==", "!=", "::"];
                (at + 1 + usize::from(pairs.iter().any(|pair| rest.starts_with(pair))), true)
            }
            _ => (self.stray(at, c), false),
        }
    }

    fn line_end(&self, at: usize) -> usize {
        let line = self.source[at..].split('\n').next().unwrap_or_default();
        at + line.trim_end_matches('\r').len()
    }

    fn word(&self, at: usize) -> usize {
        let start = if self.source[at..].starts_with("r#") { at + 2 } else { at };
        let rest = &self.source[start..];
        let length = rest.find(|c| c != '-' && !is_name_char(c)).unwrap_or(rest.len());
        start + rest[..length].trim_end_matches('-').len()
    }

    /// Puts `ascii` at the start of these bytes, and spaces after it.
    fn overwrite(&mut self, range: Range<usize>, ascii: &str) {
        let padded = ascii.to_owned() + &" ".repeat(range.len() - ascii.len());
        self.out.text.replace_range(range, &padded);
    }

    fn report(&mut self, diagnostic: impl FnOnce() -> Diagnostic) {
        if self.diagnostics.len() <= limits::DIAGNOSTICS {
            self.diagnostics.push(diagnostic());
        }
    }

    fn comment(&mut self, range: Range<usize>) -> usize {
        self.out.comments.push(Span::new(self.file, range.clone()));
        self.overwrite(range.clone(), "");
        range.end
    }

    /// Comments nest, as they do for the macros, where Rust reads them. One that would then never end was written
    /// in C's way (`/* see lib/*.cpp */`), and so is read in that way.
    fn block_comment(&mut self, at: usize) -> usize {
        let rest = &self.source[at..];
        let nested = self.comments_nest.then(|| nested_comment_length(rest.as_bytes())).flatten();
        self.comments_nest = nested.is_some();
        let length = nested.or_else(|| rest[2..].find("*/").map(|inside| inside + 4));
        if length.is_none() {
            let span = Span::new(self.file, at..at + 2);
            self.report(|| {
                Diagnostic::new(Code::Unclosed, "this comment is never closed")
                    .at(span, "it starts here")
                    .help("end it with `*/`")
            });
        }
        self.comment(at..at + length.unwrap_or(rest.len()))
    }

    fn hash_comment(&mut self, at: usize) -> usize {
        let span = Span::new(self.file, at..at + 1);
        self.report(|| {
            Diagnostic::new(Code::StrayCharacter, "`#` does not start a comment")
                .at(span, "")
                .help("write `//` for a comment")
        });
        self.comment(at..self.line_end(at))
    }

    fn string(&mut self, at: usize) -> usize {
        let mut escaped = false;
        for (offset, byte) in self.source.bytes().enumerate().skip(at + 1) {
            match byte {
                b'\n' => break,
                b'"' if !escaped => return offset + 1,
                _ => escaped = byte == b'\\' && !escaped,
            }
        }
        // The parser reports it. A `;` at the end of the line most likely ends the statement.
        at + self.source[at..self.line_end(at)].trim_end().trim_end_matches(';').len()
    }

    fn curly_string(&mut self, at: usize, open: char) -> usize {
        let inside = at + open.len_utf8();
        let mut rest = self.source[inside..].char_indices();
        let close = rest.find(|(_, c)| "\n\"“”‘’".contains(*c)).filter(|(_, c)| *c != '\n');
        let end = close.map_or(inside, |(offset, c)| inside + offset + c.len_utf8());
        if let Some((offset, _)) = close {
            self.overwrite(at..inside, "  \"");
            self.overwrite(inside + offset..end, "\"");
        } else {
            self.overwrite(at..inside, "");
        }
        let span = Span::new(self.file, at..end);
        self.report(|| {
            Diagnostic::new(Code::StrayCharacter, "curly quotes do not make a string")
                .at(span, "")
                .help("write straight quotes: `\"…\"`")
        });
        end
    }

    fn stray(&mut self, at: usize, c: char) -> usize {
        let rest = &self.source[at..];
        let end = at + rest.len() - rest.trim_start_matches(c).len();
        let (what, help, mended) = match c {
            '\u{a0}' | '\u{202f}' => ("a non-breaking space", "replace it with an ordinary space", ""),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "write a plain hyphen, `-`", "-"),
            '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{ad}' => ("an invisible character", "delete it", ""),
            '；' | '\u{37e}' => ("a character that only looks like `;`", "write a plain `;`", ";"),
            _ if c.is_whitespace() => ("an unusual space", "replace it with an ordinary space", ""),
            _ if c.is_control() => ("a control character", "delete it", ""),
            _ => ("a character that no name can hold", "write the name as a string, or delete this", ""),
        };
        // Hyphens join, so filling with them keeps the name in one piece.
        let mended = if mended == "-" { "-".repeat(end - at) } else { mended.to_owned() };
        self.overwrite(at..end, &mended);
        let span = Span::new(self.file, at..end);
        self.report(|| {
            Diagnostic::new(Code::StrayCharacter, format!("found {what} (U+{:04X})", u32::from(c)))
                .at(span, "")
                .help(help)
        });
        end
    }
}

fn nested_comment_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0);
    while at + 1 < text.len() {
        match (text[at], text[at + 1]) {
            (b'/', b'*') => (at, depth) = (at + 2, depth + 1),
            (b'*', b'/') if depth == 1 => return Some(at + 2),
            (b'*', b'/') => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    None
}
