//! The limits on nesting and length.

use super::tree::Node;
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::FileId;

/// Braces that are no nested block: those of a target and of one of its edits.
const OUTER_BRACES: usize = 2;
/// pest keeps every token that it reads, so it is given only this many bytes more than are known to be in the limits.
const STRIDE: usize = 2 << 20;

/// The tree of a text that is within the limits.
pub(super) fn read(file: FileId, text: &str, max_tokens: usize) -> Result<Node<'_>, Box<Diagnostic>> {
    let mut end = 0;
    loop {
        end = text.floor_char_boundary(end + STRIDE);
        let tree = Node::read(file, &text[..end]);
        if let Some(error) = excess(&tree, max_tokens) {
            return Err(error.into());
        } else if end == text.len() {
            return Ok(tree);
        }
    }
}

/// It counts tokens, not nodes, because what nests too deep for the grammar is broken and flat.
fn excess(tree: &Node<'_>, max_tokens: usize) -> Option<Diagnostic> {
    let [mut braces, mut parens, mut brackets, mut angles, mut steps] = [0_usize; 5];
    for (count, &Node { text, span, .. }) in tree.written().enumerate() {
        let follow = |depth: usize, open, close| {
            (depth + usize::from(text == open)).saturating_sub((text == close).into())
        };
        let ends_statement = text == ";" && brackets == 0;
        braces = follow(braces, "{", "}");
        brackets = follow(brackets, "[", "]");
        parens = if ends_statement { 0 } else { follow(parens, "(", ")") };
        // No Rust type holds these, so a `<` before one was a comparison and opened nothing.
        angles = if ends_statement || matches!(text, "{" | "}" | "&&" | "||") {
            0
        } else {
            follow(angles, "<", ">")
        };
        steps = if braces == 0 { 0 } else { steps + usize::from(text == ";") };
        let depths = [
            ("blocks", braces.saturating_sub(OUTER_BRACES)),
            ("parentheses", parens),
            ("brackets", brackets.max(angles)),
        ];
        if let Some((what, _)) = depths.iter().find(|(_, depth)| *depth > limits::NESTING) {
            return Some(limits::too_deep(what, span));
        } else if steps > limits::STEPS {
            return Some(limits::too_many_steps(span));
        } else if count == max_tokens {
            let error = Diagnostic::new(Code::Limit, "more than 2,000,000 tokens in all files together");
            return Some(
                error
                    .at(span, "this is past the limit")
                    .help("move some pipelines to files that are compiled apart"),
            );
        }
    }
    None
}
