//! Where the cursor stands in a file that may be half written.

use std::collections::BTreeSet;
use std::ops::Range;

use pipeline_dsl::internal::{FileId, Node, Rule, parse};

pub struct Cursor<'a> {
    /// For each block around the cursor, outermost first, the tokens before its `{`.
    pub headings: Vec<Vec<&'a str>>,
    /// The tokens of the statement so far. Here and in `headings`, a name is one token with its prefix, and has no outer quotes.
    pub statement: Vec<&'a str>,
    /// The keywords that the grammar allows next.
    pub keywords: BTreeSet<&'static str>,
    /// What the innermost block holds: `item`, `step`, `edit` or `expr`.
    pub among: Rule,
    /// The word being typed, with its prefix.
    pub word: Range<usize>,
    /// Its prefix, such as `x86::`, or nothing.
    pub prefix: &'a str,
    /// The file without this statement and the rest of its item, and with that item closed. It is what an edit
    /// written here would see, so a target's later overrides are kept.
    pub mended: String,
}

/// `None` inside a comment or a string.
pub fn locate(text: &str, offset: usize) -> Option<Cursor<'_>> {
    let tree = parse(FileId::default(), text).0?;
    let word = match tree.written().find(|token| token.span.range().contains(&offset.wrapping_sub(1))) {
        Some(token) if token.text.ends_with("*/") && offset == token.span.range().end => offset..offset,
        Some(token) if token.is_comment() || token.text.starts_with('"') => return None,
        Some(token) if token.is_word() => token.span.range(),
        _ => offset..offset,
    };
    // Half a name is several tokens.
    let earlier: Vec<_> = tree.tokens().take_while(|token| token.span.range().start < word.end).collect();
    let name =
        names(&earlier).last().filter(|name| name.end == word.end && text[name.clone()].contains("::"));
    let word = name.unwrap_or(word);
    let prefix =
        text[word.start..offset].rfind("::").map_or("", |end| &text[word.start..word.start + end + 2]);
    let path: Vec<_> = tree.path_to(word.start).collect();
    let blocks: Vec<_> =
        path.iter().copied().filter(|node| node.rule == Rule::file || node.is_braced()).collect();
    let among = match blocks[blocks.len() - 1].rule {
        Rule::file => Rule::item,
        Rule::edits => Rule::edit,
        Rule::arm => Rule::expr,
        _ if path[1].tokens().next().is_some_and(|first| matches!(first.text, "option" | "let")) => {
            Rule::expr
        }
        _ => Rule::step,
    };
    let headings: Vec<_> =
        blocks.windows(2).map(|pair| statement_before(text, pair[0], pair[1].span.range().start).1).collect();
    let (start, statement) = statement_before(text, blocks[blocks.len() - 1], word.start);
    // No rule takes a `?`, so the grammar tells what it would take there.
    let expected = among.mismatch(&format!("{}?", &text[start..word.start])).map(|(_, rules)| rules);
    let keywords = expected.iter().flatten().flat_map(|rule| rule.keywords()).copied().collect();

    let item =
        path.get(1).copied().or_else(|| tree.parts().find(|item| item.span.range().start == word.start));
    let later = blocks.get(1).into_iter().flat_map(|edits| edits.all(Rule::override_hook));
    let overrides = later.filter(|edit| edit.span.range().start > word.start).map(|edit| edit.text);
    let mut mended = text[..start].to_owned() + &"}".repeat(headings.len().saturating_sub(1));
    mended.extend(overrides.chain(headings.first().map(|_| "}")));
    mended.extend(["\n", &text[item.map_or(0, |item| item.span.range().end).max(word.end)..]]);
    Some(Cursor { headings, statement, keywords, among, word, prefix, mended })
}

/// Where the statement that `offset` is in starts, and its tokens up to there. It starts anew after each block.
fn statement_before<'a>(text: &'a str, block: &Node<'_>, offset: usize) -> (usize, Vec<&'a str>) {
    let tokens: Vec<_> = block.tokens().take_while(|token| token.span.range().start < offset).collect();
    let own = tokens.rsplit(|token| matches!(token.text, ";" | "{" | "}")).next().unwrap_or_default();
    let start = own.first().map_or(offset, |first| first.span.range().start);
    (start, names(own).map(|name| text[name].trim_matches('"')).collect())
}

/// Where each token is, with `a`, `::` and `b` taken as one.
fn names(tokens: &[&Node<'_>]) -> impl Iterator<Item = Range<usize>> {
    let is_joined = |left: &&Node<'_>, right: &&Node<'_>| {
        let is_colons = |token: &Node<'_>| token.text == "::";
        right.gap.is_empty() && (left.is_word() && is_colons(right) || is_colons(left) && right.is_word())
    };
    tokens.chunk_by(is_joined).map(|parts| parts[0].span.to(parts[parts.len() - 1].span).range())
}
