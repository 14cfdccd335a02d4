//! Where the cursor stands in a file that may not parse, judged by its tokens alone.

use std::ops::Range;

use pipeline_dsl::internal::ITEM_KEYWORDS;

use crate::tokens::{Kind, Token, tokens};

pub struct Cursor<'a> {
    /// For each block around the cursor, outermost first, the tokens before its `{`.
    pub headings: Vec<Vec<&'a str>>,
    /// The tokens of the statement so far. Here and in `headings`, names have no quotes.
    pub statement: Vec<&'a str>,
    /// The word being typed.
    pub word: Range<usize>,
    /// The file without this statement and the rest of its item, and with that item closed. It is what an edit
    /// written here would see, so a target's later overrides are kept.
    pub mended: String,
}

/// `None` inside a comment or a string.
pub fn locate(text: &str, offset: usize) -> Option<Cursor<'_>> {
    let mut all = tokens(text);
    let touched = all.iter().find(|token| token.start < offset && offset <= token.span().end);
    let word = match touched.map(|token| (token.kind, token.span())) {
        Some((Kind::Word, span)) => span,
        Some((Kind::LineComment | Kind::String, _)) => return None,
        Some((Kind::BlockComment, span)) if offset < span.end => return None,
        _ => offset..offset,
    };
    all.retain(|token| !token.is_comment());
    let (before, after) = all.split_at(all.partition_point(|token| token.start < word.start));

    let (mut headings, mut first) = (vec![], 0);
    for (index, token) in before.iter().enumerate() {
        match token.text {
            "{" => headings.push(words(&before[first..index])),
            "}" => _ = headings.pop(),
            ";" => {}
            _ => continue,
        }
        first = index + 1;
    }
    let start = before.get(first).map_or(word.start, |token| token.start);
    let (overrides, end) = rest_of_item(text, after, headings.len());
    let closers = |count: usize| "}".repeat(count);
    let mended = [
        &text[..start],
        &closers(headings.len().saturating_sub(1)),
        &overrides,
        &closers(headings.len().min(1)),
        "\n",
        &text[end..],
    ];
    Some(Cursor { mended: mended.concat(), headings, statement: words(&before[first..]), word })
}

fn words<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    tokens.iter().map(|token| token.text.trim_matches('"')).collect()
}

/// The text of the overrides that are still to come in this item, and the offset at which the item ends.
fn rest_of_item(text: &str, tokens: &[Token<'_>], mut depth: usize) -> (String, usize) {
    let (mut overrides, mut override_start) = (String::new(), None);
    for token in tokens {
        match token.text {
            // The item was left open, and the next one starts in the first column.
            word if token.gap.ends_with('\n') && ITEM_KEYWORDS.contains(&word) => {
                return (overrides, token.start);
            }
            "override" if depth == 1 => override_start = Some(token.start),
            "{" => depth += 1,
            "}" if depth <= 1 => return (overrides, token.span().end),
            ";" if depth == 0 => return (overrides, token.span().end),
            "}" => {
                depth -= 1;
                overrides.extend(
                    override_start.take_if(|_| depth == 1).map(|start| &text[start..token.span().end]),
                );
            }
            _ => {}
        }
    }
    (overrides, text.len())
}
