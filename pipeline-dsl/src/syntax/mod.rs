//! Text to syntax tree. Knows one file at a time, and no meaning of any name.
//!
//! `grammar.pest` makes a lossless tree of [`Node`]s from any text. The formatter and the language server read
//! that, `mistakes` words what is wrong in it, and `lower` gives the compiler the rest as an [`ast`].

mod advice;
pub mod ast;
/// What pest makes of `grammar.pest`, and each rule's keywords and name in messages. It is checked in, so that
/// users need not build pest's generator.
#[rustfmt::skip]
#[allow(dead_code, missing_docs, clippy::all)]
mod grammar;
mod lower;
mod mistakes;
mod size;
mod text;
mod tree;

pub use self::grammar::{KEYWORDS, Rule};
pub use self::tree::Node;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::FileId;

/// The tree of a file's [`text`](crate::source::SourceFile::text), and its syntax errors. Past a limit there is
/// no tree.
pub fn parse(file: FileId, text: &str) -> (Option<Node<'_>>, Vec<Diagnostic>) {
    match size::read(file, text, limits::TOKENS) {
        Ok(tree) => {
            let errors = mistakes::find(&tree, text);
            (Some(tree), errors)
        }
        Err(error) => (None, vec![*error]),
    }
}

/// What the compiler reads of one of several files that share the limit on tokens: all that is not broken.
pub(crate) fn parse_within(
    file: FileId,
    text: &str,
    tokens_left: &mut usize,
) -> (ast::File, Vec<Diagnostic>) {
    match size::read(file, text, *tokens_left) {
        Ok(tree) => {
            *tokens_left -= tree.written().count();
            (lower::file(&tree), mistakes::find(&tree, text))
        }
        Err(error) => (ast::File { truncated: true, ..ast::File::default() }, vec![*error]),
    }
}
