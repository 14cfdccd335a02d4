//! Users' text in generated comments and messages, where it must stay text.

use proc_macro2::TokenStream;
use quote::quote;

/// `#[doc]` attributes that `rustdoc` neither compiles as a test nor passes on as HTML.
pub(super) fn doc(text: &str) -> TokenStream {
    let mut in_fence = false;
    let lines = text.lines().map(|line| {
        let line = printable(line);
        let line = if line.trim_start().starts_with("```") {
            in_fence = !in_fence;
            if in_fence { "```text".to_owned() } else { "```".to_owned() }
        } else if in_fence {
            line
        } else {
            prose(&line)
        };
        format!(" {line}").trim_end().to_owned()
    });
    let mut lines: Vec<String> = lines.collect();
    lines.extend(in_fence.then(|| " ```".to_owned()));
    quote!(#(#[doc = #lines])*)
}

/// A comment for the end of the first line of the item or statement after it. Tokens can hold only doc comments,
/// so [`place_trailing`] moves it there once they are text.
pub(super) fn trailing(text: &str) -> TokenStream {
    let text = format!("@{}", printable(text));
    quote!(#[doc = #text])
}

/// No other doc comment starts like these, since [`doc`] puts a space first.
#[cfg(feature = "build")]
pub(crate) fn place_trailing(text: &str) -> String {
    let (mut placed, mut waiting) = (String::new(), None);
    for line in text.lines() {
        match (line.trim_start().strip_prefix("///@"), waiting.take()) {
            (Some(comment), _) => waiting = Some(comment),
            (None, Some(comment)) => placed.extend([line, " // ", comment, "\n"]),
            (None, None) => placed.extend([line, "\n"]),
        }
    }
    placed
}

/// Indentation and other fences would start a code block. Outside code spans, `<` would start a tag.
fn prose(line: &str) -> String {
    let line = line
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace("~~~", "\\~\\~\\~")
        .replace("```", "'''");
    let is_plain = line.matches('`').count() % 2 == 0 && !line.contains("``") && !line.contains("\\`");
    if !is_plain {
        return line.replace('<', "&lt;").replace('`', "&#96;");
    }
    let piece = |(index, piece): (usize, &str)| {
        if index % 2 == 0 { piece.replace('<', "&lt;") } else { piece.to_owned() }
    };
    line.split('`').enumerate().map(piece).collect::<Vec<_>>().join("`")
}

/// Without what `rustc` refuses in a comment: a bare CR, and the controls of text direction.
fn printable(text: &str) -> String {
    let refused = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(refused, " ")
}

/// Text for a `#[diagnostic]` attribute, which reads braces as placeholders.
pub(super) fn literal_braces(text: &str) -> String {
    printable(text).replace('{', "{{").replace('}', "}}")
}
