//! The syntax of `-passes=` text: names, joined by commas, each with an optional list in parentheses.

use std::ops::Range;

use pipeline_dsl::internal::{Code, Diagnostic, FileId, Span};

/// Leaves room, under the language's limit of 64, for the walks that the importer adds.
const MAX_DEPTH: usize = 56;
/// Likewise under its limit of 100,000 steps.
const MAX_NAMES: usize = 25_000;

/// One name, with its parameters and its list.
#[derive(Debug)]
pub struct Element<'a> {
    /// The name with its parameters: `sroa<modify-cfg>`.
    pub word: &'a str,
    /// Where `word` is.
    pub span: Range<usize>,
    /// What stands in parentheses after it.
    pub inner: Option<Vec<Element<'a>>>,
}

/// An error at these bytes of the text, which is the only file.
pub fn error_at(span: &Range<usize>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::ToolError, message).at(Span::new(FileId::default(), span.clone()), "")
}

/// Splits `sroa<modify-cfg>` into the name and what stands between the brackets.
pub fn split_params(word: &str) -> (&str, Option<&str>) {
    match word.split_once('<') {
        Some((name, rest)) if rest.ends_with('>') => (name, Some(&rest[..rest.len() - 1])),
        _ => (word, None),
    }
}

/// Parses the text. White space may surround any name, and the text may be a whole `-passes='…'` argument.
pub fn parse(text: &str) -> Result<Vec<Element<'_>>, Diagnostic> {
    let Range { start, end } = without_flag(text);
    let mut parser = Parser { text: &text[..end], at: start, names: 0 };
    let elements = parser.list(0)?;
    match parser.peek() {
        None => Ok(elements),
        Some(')') => Err(parser.problem("this `)` closes nothing")),
        Some(_) => Err(parser.problem("expected `,` between two passes")),
    }
}

/// The part of the text inside a pasted `-passes='…'`.
fn without_flag(text: &str) -> Range<usize> {
    let trimmed = text.trim_start_matches('\u{feff}').trim_start();
    let rest =
        ["--passes=", "-passes="].iter().find_map(|flag| trimmed.strip_prefix(flag)).unwrap_or(trimmed);
    let start = text.len() - rest.len();
    let rest = rest.trim_end();
    let quoted =
        ['\'', '"'].iter().any(|&quote| rest.len() > 1 && rest.starts_with(quote) && rest.ends_with(quote));
    if quoted { start + 1..start + rest.len() - 1 } else { start..start + rest.len() }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    names: usize,
}

impl<'a> Parser<'a> {
    /// The next character after white space.
    fn peek(&mut self) -> Option<char> {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest.chars().next()
    }

    fn eat(&mut self, expected: char) -> bool {
        let found = self.peek() == Some(expected);
        self.at += usize::from(found);
        found
    }

    fn problem(&mut self, message: &str) -> Diagnostic {
        let width = self.peek().map_or(0, char::len_utf8);
        error_at(&(self.at..self.at + width), message)
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Element<'a>>, Diagnostic> {
        if depth > MAX_DEPTH {
            return Err(self.problem(&format!("the text is nested more than {MAX_DEPTH} deep")));
        }
        if depth == 0 && self.peek().is_none() {
            return Ok(vec![]);
        }
        let mut elements = vec![self.element(depth)?];
        while self.eat(',') {
            elements.push(self.element(depth)?);
        }
        Ok(elements)
    }

    fn element(&mut self, depth: usize) -> Result<Element<'a>, Diagnostic> {
        let span = self.word()?;
        self.names += 1;
        if self.names > MAX_NAMES {
            return Err(error_at(&span, "the text has more than 25,000 names"));
        }
        let word = &self.text[span.clone()];
        if !self.eat('(') {
            return Ok(Element { word, span, inner: None });
        }
        let inner = self.list(depth + 1)?;
        match self.peek() {
            Some(')') => self.at += 1,
            None => return Err(error_at(&span, format!("the `(` after `{word}` is never closed"))),
            Some(_) => return Err(self.problem("expected `,` or `)`")),
        }
        Ok(Element { word, span, inner: Some(inner) })
    }

    fn word(&mut self) -> Result<Range<usize>, Diagnostic> {
        self.peek();
        let (start, rest) = (self.at, &self.text[self.at..]);
        let mut open = 0usize;
        let length = rest.find(|c: char| {
            match c {
                '<' => open += 1,
                '>' => open = open.saturating_sub(1),
                _ => {}
            }
            // LLVM ends a name at these even between angle brackets.
            matches!(c, ',' | '(' | ')') || c.is_control() || (open == 0 && c.is_whitespace())
        });
        let span = start..start + length.unwrap_or(rest.len());
        if span.is_empty() {
            return Err(self.problem("expected the name of a pass"));
        }
        if open > 0 {
            return Err(
                error_at(&span, "this `<` is never closed").help("parameters are joined by `;`, not by `,`")
            );
        }
        self.at = span.end;
        Ok(span)
    }
}
