//! Compiles `.pipeline` files into statically typed pass managers.

#[cfg(feature = "build")]
mod build;
mod check;
mod compile;
mod diagnostic;
#[cfg(feature = "emit")]
mod emit;
mod expand;
mod hash;
mod limits;
mod load;
#[cfg(feature = "macros")]
mod macros;
mod place;
mod program;
mod resolve;
mod rust;
mod source;
mod survey;
mod syntax;

#[cfg(feature = "build")]
pub use build::{BuildError, Builder};

/// The front end, for this project's own crates. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use pipeline_outline as outline;

    #[cfg(feature = "build")]
    pub use crate::build::generate;
    pub use crate::compile::{Compilation, compile};
    pub use crate::diagnostic::{Code, Diagnostic, Label, did_you_mean, word_list};
    #[cfg(feature = "emit")]
    pub use crate::emit::named_files;
    pub use crate::limits::FILE_BYTES;
    pub use crate::load::{DiskLoader, Library, Loader, MemoryLoader, Request, Root};
    #[cfg(feature = "macros")]
    pub use crate::macros::{Host, expand_export, expand_expression, expand_file, expand_items};
    pub use crate::program::*;
    pub use crate::source::{FileId, SourceFile, SourceMap, Span};
    pub use crate::syntax::{KEYWORDS, Node, Rule, ast, parse};
    pub use pipeline_outline::{quote_name, quote_string};
}
