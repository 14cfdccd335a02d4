//! Compiles `.pipeline` files into statically typed pass managers.

// The generated parser names `::alloc`.
extern crate alloc;

mod check;
mod compile;
mod diagnostic;
mod expand;
mod exprs;
mod hash;
mod limits;
mod load;
mod program;
mod resolve;
mod source;
mod syntax;

/// The front end, for this project's own crates. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use pipeline_outline as outline;

    pub use crate::compile::{Compilation, compile};
    pub use crate::diagnostic::{Code, Diagnostic, Label, nearest};
    pub use crate::load::{DiskLoader, Library, Loader, MemoryLoader, Request, Root};
    pub use crate::program::*;
    pub use crate::source::{FileId, SourceFile, SourceMap, Span};
    pub use crate::syntax::{Grammar, Rule, ast, is_plain_name, parse, quote_name, quote_string};
}
