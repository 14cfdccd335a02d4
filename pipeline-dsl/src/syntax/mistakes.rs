//! Finds the syntax errors in a tree: broken statements, missing tokens, and tokens that are spelled wrongly.

use std::cell::LazyCell;
use std::num::IntErrorKind;

use pipeline_outline::parse_int;

use super::advice::{Failure, unexpected};
use super::grammar::Rule;
use super::text::{QUOTES, unescape};
use super::tree::Node;
use crate::diagnostic::{Code, Diagnostic, MOST_REPORTS, shorten};
use crate::source::Span;

pub(super) fn find(tree: &Node<'_>, text: &str) -> Vec<Diagnostic> {
    let tokens = LazyCell::new(|| tree.tokens().collect::<Vec<_>>());
    let last_before =
        |node: &Node<'_>| tokens[tokens.partition_point(|token| token.span < node.span) - 1].span;
    let spellings = tree.written().filter_map(misspelled);
    let unclosed = tree.parts().filter(|item| item.rule != Rule::broken_item).filter_map(|item| {
        let missing = item.descendants().last().filter(|last| last.rule == Rule::missing_brace)?;
        Some(unclosed_brace(likely_unclosed(item, text)?.children[0].span, last_before(missing)))
    });
    // A mistake can be found past the end of its broken statement, and then the next one is no news.
    let mut reported_to = 0;
    let children =
        tree.descendants().flat_map(|parent| parent.children.iter().map(move |child| (parent, child)));
    let statements = children.filter_map(|(parent, node)| {
        let statement = match (parent.rule, node.rule) {
            (_, Rule::missing_semicolon) => return Some(missing_semicolon(last_before(node))),
            (_, Rule::broken_item) => Rule::item,
            (Rule::edits, Rule::broken) => Rule::edit,
            (_, Rule::broken) => Rule::step,
            _ => return None,
        };
        let first = tokens.partition_point(|token| token.span.start < node.span.start);
        let is_news = reported_to <= node.span.start || node.span.end <= reported_to;
        let error = why_broken(statement, &tokens[first..], text);
        reported_to = error.span()?.end;
        is_news.then_some(error)
    });
    let mut errors: Vec<_> = spellings.chain(unclosed).chain(statements).take(MOST_REPORTS + 1).collect();
    errors.sort_by_key(Diagnostic::span);
    errors
}

/// Asks the grammar why these tokens, which run to the end of the file, do not start with a statement.
fn why_broken(statement: Rule, tokens: &[&Node<'_>], text: &str) -> Diagnostic {
    let start = tokens[0].span.start as usize;
    let rules = if statement == Rule::item { &[statement][..] } else { &[statement, Rule::else_head] };
    let mismatches: Vec<_> = rules.iter().filter_map(|rule| rule.mismatch(&text[start..])).collect();
    let offset = mismatches.iter().map(|(at, _)| *at).max().unwrap_or(0);
    let expected: Vec<_> =
        mismatches.into_iter().filter(|(at, _)| *at == offset).flat_map(|(_, rules)| rules).collect();
    let (before, rest) =
        tokens.split_at(tokens.partition_point(|token| token.span.end as usize <= start + offset));
    let last = tokens[tokens.len() - 1].span;
    let span = Span { start: last.end, ..last };
    let end_of_file = Node { rule: Rule::EOI, span, text: "", gap: "\n", children: Box::default() };
    let found = rest.first().copied().unwrap_or(&end_of_file);
    match before.last() {
        Some(last) if expected.contains(&Rule::semicolon) && (found.starts_line() || found.text == "}") => {
            missing_semicolon(last.span)
        }
        _ => unexpected(&Failure { statement, before, found, expected }),
    }
}

fn missing_semicolon(after: Span) -> Diagnostic {
    Diagnostic::new(Code::MissingSemicolon, "missing `;`").at(after, "add `;` after this")
}

fn unclosed_brace(brace: Span, last: Span) -> Diagnostic {
    let error = Diagnostic::new(Code::Unclosed, "this `{` is never closed").at(brace, "it opens here");
    if brace == last { error } else { error.label(last, "the item ends here") }.help("add the missing `}`")
}

/// The first braces to end that have no `}`, or one that is indented less and so was meant for outer ones.
fn likely_unclosed<'t, 'a>(node: &'t Node<'a>, text: &str) -> Option<&'t Node<'a>> {
    let indent = |offset: u32| {
        let line = text[..offset as usize].rsplit('\n').next().unwrap_or_default();
        line.len() - line.trim_ascii_start().len()
    };
    let is_outdented = || node.text.contains('\n') && indent(node.span.end) < indent(node.span.start);
    let is_suspect = || node.is_braced() && (node.child(Rule::missing_brace).is_some() || is_outdented());
    let mut sound = node.children.iter().filter(|child| child.rule != Rule::broken);
    sound.find_map(|child| likely_unclosed(child, text)).or_else(|| is_suspect().then_some(node))
}

/// What is wrong within one token or comment.
fn misspelled(token: &Node<'_>) -> Option<Diagnostic> {
    let Node { rule, text, span, .. } = *token;
    let part =
        |from: usize, to: usize| Span::new(span.file, span.start as usize + from..span.start as usize + to);
    let error =
        |code, message: &str, span, help: &str| Some(Diagnostic::new(code, message).at(span, "").help(help));
    // In `x86::"a b"` the prefix is a word, and the rest a string.
    if let Some(at) = text.find(QUOTES).filter(|&at| at > 0 && rule == Rule::name) {
        let piece = |(from, to)| Node {
            span: part(from, to),
            text: &text[from..to],
            children: Box::default(),
            ..*token
        };
        return [(0, at), (at, text.len())].map(piece).iter().find_map(misspelled);
    }
    match text.chars().next()? {
        '#' if text.starts_with("#![") => error(
            Code::StrayCharacter,
            "a macro's setting cannot stand here",
            part(0, 1),
            "put it first in the macro's call, as in `include_pipelines!(#![boxed] \"FILE\")`",
        ),
        '#' => error(
            Code::StrayCharacter,
            "`#` does not start a comment",
            part(0, 1),
            "write `//` for a comment",
        ),
        '/' if text.starts_with("/*") && !text[2..].ends_with("*/") => {
            let error = Diagnostic::new(Code::Unclosed, "this comment is never closed");
            Some(error.at(part(0, 2), "it starts here").help("end it with `*/`"))
        }
        '"' if rule != Rule::word => {
            let escape = unescape(&text[1..text.len() - 1]).err()?;
            let help =
                r#"write `\\` for a backslash; the other escapes are `\"`, `\n`, `\r`, `\t` and `\u{…}`"#;
            error(
                Code::BadLiteral,
                "unknown escape in a string",
                part(1 + escape.start, 1 + escape.end),
                help,
            )
        }
        '/' | '"' => None,
        first if QUOTES.contains(&first) => error(
            Code::StrayCharacter,
            "curly quotes do not make a string",
            span,
            "write straight quotes: `\"…\"`",
        ),
        _ if rule == Rule::int => {
            let (problem, help) = match parse_int(text).err()?.kind() {
                IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => {
                    ("is too large", "an `int` is a signed 64-bit number")
                }
                _ => ("is not a number", "a name that starts with a digit is written as a string"),
            };
            error(Code::BadLiteral, &format!("`{}` {problem}", shorten(text)), span, help)
        }
        _ => {
            let is_stray = |c: char| token.is_comment() || !c.is_ascii_graphic() && !c.is_alphanumeric();
            let (at, c) = text.char_indices().find(|&(_, c)| is_stray(c))?;
            let (what, help) = stray(c);
            let span = part(at, text.len() - text[at..].trim_start_matches(c).len());
            error(Code::StrayCharacter, &format!("found {what} (U+{:04X})", u32::from(c)), span, help)
        }
    }
}

/// What a character that cannot stand outside strings and comments is, and the way out.
fn stray(c: char) -> (&'static str, &'static str) {
    match c {
        '\u{a0}' | '\u{202f}' => ("a non-breaking space", "replace it with an ordinary space"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "write a plain hyphen, `-`"),
        '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{ad}' => ("an invisible character", "delete it"),
        '；' | '\u{37e}' => ("a character that only looks like `;`", "write a plain `;`"),
        _ if c.is_whitespace() => ("an unusual space", "replace it with an ordinary space"),
        _ if c.is_control() => ("a control character", "delete it"),
        _ => ("a character that no name can hold", "write the name as a string, or delete this"),
    }
}
