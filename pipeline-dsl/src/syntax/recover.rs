//! Runs the grammar on one item after another, and gets past errors.
//!
//! The grammar accepts only correct text. After an error the working copy is mended (a `;` or `}` is added, or
//! the statement is blanked) and the item is parsed again, so the rest of a half-written item is kept.

use std::ops::Range;

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::mistakes::{self, Failure, ITEM_KEYWORDS};
use super::scan::Scanned;
use super::text::is_name_char;
use super::tree::Builder;
use super::{Grammar, Rule, ast};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::{FileId, Span};

/// How many bytes may be parsed in vain, so that many errors in one huge item stay quick.
const REPARSE_BYTES: usize = 4 << 20;

pub(super) fn parse_items(
    file: FileId,
    source: &str,
    scanned: Scanned,
    diagnostics: &mut Vec<Diagnostic>,
) -> ast::File {
    let Scanned { mut text, tokens, comments, unclosed } = scanned;
    // Room for a missing last `;`.
    text.push(' ');
    let tree = ast::File { comments, ..ast::File::default() };
    let mut parser = ItemParser { file, source, text, tokens, unclosed, wasted: 0, tree, diagnostics };
    let mut next = 0;
    while next < parser.tokens.len() && !parser.tree.truncated {
        next = parser.item(next);
    }
    parser.tree.broken.sort_by_key(|broken| broken.span);
    parser.tree
}

struct ItemParser<'a> {
    file: FileId,
    source: &'a str,
    text: String,
    /// The tokens that are left in `text`.
    tokens: Vec<Span>,
    unclosed: usize,
    wasted: usize,
    tree: ast::File,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl ItemParser<'_> {
    /// Parses the item that starts at a token, and returns the token after it.
    fn item(&mut self, first: usize) -> usize {
        let start = self.tokens[first].start as usize;
        let previous_end = first.checked_sub(1).map_or(0, |previous| self.tokens[previous].end);
        // For an item that lacks its last `}`: its text with them, and where the real text stops.
        let mut closed: Option<(String, usize)> = None;
        loop {
            let (input, limit) = match &closed {
                Some((text, limit)) => (text.as_str(), *limit),
                None => (&self.text[start..], self.source.len()),
            };
            let input_start = start + input.len() - input.trim_start_matches(' ').len();
            let error = match Grammar::parse(Rule::item, input.trim_start_matches(' ')) {
                Ok(mut pairs) => {
                    let mut builder = Builder {
                        file: self.file,
                        source: self.source,
                        comments: &self.tree.comments,
                        offset: input_start,
                        limit,
                        diagnostics: self.diagnostics,
                    };
                    let pair = pairs.next().expect("the rule matched");
                    let end = if closed.is_some() { limit } else { input_start + pair.as_span().end() };
                    let item = builder.item(pair, previous_end);
                    self.tree.items.push(item);
                    return self.token_at(end).max(first + 1);
                }
                Err(error) => error,
            };
            let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
            let expected = match error.variant {
                ErrorVariant::ParsingError { positives, .. } => positives,
                ErrorVariant::CustomError { .. } => Vec::new(),
            };
            self.wasted += offset;
            if closed.is_some() {
                return self.drop_item(first, self.token_at(limit).max(first + 1));
            }
            let found = self.tokens.partition_point(|token| token.end as usize <= input_start + offset);
            let mended = self.mend(first, found.max(first), &expected);
            self.tree.truncated = self.wasted > REPARSE_BYTES || self.diagnostics.len() > limits::DIAGNOSTICS;
            match mended {
                Mended::Dropped { next } => return next,
                _ if self.tree.truncated => return self.tokens.len(),
                Mended::InPlace => {}
                Mended::Closed { limit, braces } => {
                    closed = Some((self.text[start..limit].to_owned() + &"}".repeat(braces), limit));
                }
            }
        }
    }

    /// Reports the error at token `found` of the item at token `first`, and changes the text to get past it.
    fn mend(&mut self, first: usize, found: usize, expected: &[Rule]) -> Mended {
        let open = self.open_braces(first..found);
        let has_block = (first..first + 2).any(|at| matches!(self.token(at), "pipeline" | "target" | "hook"));
        let in_block = has_block && !open.is_empty();
        let is_boundary = |at: &usize| matches!(self.token(*at), ";" | "{" | "}");
        let boundary = (first..found).rev().find(is_boundary).filter(|_| in_block);
        let statement = boundary.map_or(first, |at| at + 1);

        let at_end = statement == self.tokens.len();
        if in_block && (at_end || (self.unclosed > 0 && self.starts_item(statement))) {
            self.unclosed = self.unclosed.saturating_sub(open.len());
            let limit = self.tokens[statement - 1].end as usize;
            let brace = self.span(self.likely_unclosed(first..statement).unwrap_or(open[open.len() - 1]));
            self.diagnostics.push(mistakes::unclosed_brace(brace, self.span(statement - 1)));
            return Mended::Closed { limit, braces: open.len() };
        }

        let ends_line = found == self.tokens.len() || self.token(found) == "}" || self.starts_line(found);
        if found > statement && ends_line && expected.contains(&Rule::semicolon) {
            let end = self.tokens[found - 1].end as usize;
            self.diagnostics.push(mistakes::missing_semicolon(self.span(found - 1)));
            if self.text.as_bytes()[end].is_ascii_whitespace() {
                self.text.replace_range(end..end + 1, ";");
                self.tokens.insert(found, Span::new(self.file, end..end + 1));
                return Mended::InPlace;
            }
        } else {
            let words: Vec<&str> = (statement..=found).map(|at| self.token(at)).collect();
            let (head, span) = (self.span(statement), self.span(found));
            let failure = Failure { words: &words, head, span, expected, in_block };
            self.diagnostics.push(mistakes::unexpected(&failure));
        }

        let end = self.statement_end(statement, found, in_block);
        if !in_block {
            return Mended::Dropped { next: self.drop_item(first, end) };
        }
        let span = self.record_broken(statement..end, false);
        self.text.replace_range(span.range(), &" ".repeat(span.range().len()));
        self.tokens.drain(statement..end);
        Mended::InPlace
    }

    /// The token after the broken statement that starts at `start`.
    fn statement_end(&self, start: usize, found: usize, in_block: bool) -> usize {
        let mut depth = 0;
        for at in start..self.tokens.len() {
            let is_next_item = if in_block || depth > 0 {
                self.unclosed > 0 && self.starts_item(at)
            } else {
                self.starts_line(at) && ITEM_KEYWORDS.contains(&self.token(at))
            };
            match self.token(at) {
                _ if at > start && at >= found && is_next_item => return at,
                "{" => depth += 1,
                "}" if depth == 0 => return if in_block { at.max(start + 1) } else { at + 1 },
                "}" if depth == 1 && at >= found && !matches!(self.token(at + 1), "else" | ";") => {
                    return at + 1;
                }
                "}" => depth -= 1,
                ";" if depth == 0 && at >= found => return at + 1,
                _ => {}
            }
        }
        self.tokens.len()
    }

    fn drop_item(&mut self, first: usize, end: usize) -> usize {
        self.record_broken(first..end, true);
        end
    }

    fn record_broken(&mut self, tokens: Range<usize>, is_item: bool) -> Span {
        let span = self.tokens[tokens.start].to(self.tokens[tokens.end - 1]);
        let words = tokens.clone().map(|at| self.token(at).trim().trim_matches('"'));
        let words = words.filter(|word| word.starts_with(is_name_char)).map(str::to_owned).collect();
        let in_source = self.span(tokens.start).to(self.span(tokens.end - 1));
        self.tree.broken.push(ast::Broken { span: in_source, is_item, words });
        span
    }

    fn open_braces(&self, tokens: Range<usize>) -> Vec<usize> {
        let mut open = Vec::new();
        for at in tokens {
            match self.token(at) {
                "{" => open.push(at),
                "}" => _ = open.pop(),
                _ => {}
            }
        }
        open
    }

    /// The first `{` whose `}` is indented less than its own line, and so was meant for an outer one.
    fn likely_unclosed(&self, tokens: Range<usize>) -> Option<usize> {
        let (mut open, mut indent) = (Vec::new(), 0);
        for at in tokens {
            if self.starts_line(at) {
                let before = &self.source[..self.tokens[at].start as usize];
                indent = before.len() - before.rfind('\n').map_or(0, |newline| newline + 1);
            }
            match self.token(at) {
                "{" => open.push((at, indent)),
                "}" => match open.pop() {
                    Some((brace, its_indent)) if indent < its_indent => return Some(brace),
                    _ => {}
                },
                _ => {}
            }
        }
        None
    }

    /// A token's place in the file, even if it was added or mended. Past the end, the point after the last.
    fn span(&self, at: usize) -> Span {
        let end = self.tokens[self.tokens.len() - 1].end as usize;
        let range = self.tokens.get(at).map_or(end..end, |token| token.range());
        let end = self.source.ceil_char_boundary(range.end.min(self.source.len()));
        Span::new(self.file, self.source.floor_char_boundary(range.start)..end)
    }

    /// Empty past the end.
    fn token(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &self.text[token.range()])
    }

    fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| (token.start as usize) < offset)
    }

    fn starts_line(&self, at: usize) -> bool {
        // From the start of the previous token, which may be a `;` that was written over the newline.
        let from = at.checked_sub(1).map(|previous| self.tokens[previous].start as usize);
        let to = (self.tokens[at].start as usize).min(self.source.len());
        from.is_none_or(|from| self.source[from..to].contains('\n'))
    }

    /// Whether a token looks like the start of an item even inside braces.
    fn starts_item(&self, at: usize) -> bool {
        ITEM_KEYWORDS.contains(&self.token(at))
            && self.starts_line(at)
            && self.token(at + 1).starts_with(|c| c == '"' || is_name_char(c))
    }
}

enum Mended {
    /// The item can be parsed again.
    InPlace,
    /// The item stops at this byte, and needs this many `}`.
    Closed { limit: usize, braces: usize },
    /// The item is left out.
    Dropped { next: usize },
}
