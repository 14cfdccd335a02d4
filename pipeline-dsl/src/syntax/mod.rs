//! Text to syntax tree. Knows one file at a time, and no meaning of any name.

pub mod ast;
mod mistakes;
mod recover;
mod scan;
mod text;
mod tree;

use self::grammar::{Grammar, Rule};
pub use self::mistakes::ITEM_KEYWORDS;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::FileId;

/// What pest makes of `grammar.pest`. It is checked in, so that users need not build pest's generator.
#[allow(dead_code, clippy::all)]
mod grammar {
    pub struct Grammar;

    include!("grammar.rs");
}

/// Parses the [`text`](crate::source::SourceFile::text) of a file. What has a syntax error is left out of the
/// tree, and the rest is kept.
pub fn parse(file: FileId, text: &str) -> (ast::File, Vec<Diagnostic>) {
    let mut tokens_left = limits::TOKENS;
    parse_within(file, text, &mut tokens_left)
}

/// [`parse`], for one of several files that share the limit on tokens.
pub(crate) fn parse_within(
    file: FileId,
    text: &str,
    tokens_left: &mut usize,
) -> (ast::File, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let tree = match scan::scan(file, text, *tokens_left, &mut diagnostics) {
        Some(scanned) => {
            *tokens_left -= scanned.tokens.len();
            recover::parse_items(file, text, scanned, &mut diagnostics)
        }
        None => ast::File { truncated: true, ..ast::File::default() },
    };
    (tree, diagnostics)
}
