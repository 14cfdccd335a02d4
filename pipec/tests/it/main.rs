//! Tests of the `pipec` program.
//!
//! Those in modules named `external` need what `install-deps` installs.

mod commands;
mod compilers;
mod crates;
mod diff;
mod editors;
mod examples;
mod explain;
mod fmt;
mod import_llvm;
mod llvm_text;
mod lsp;
mod manual;
mod optimizer;
mod random;
mod reduce;
mod reuse;
mod support;
mod tune;
mod view;
mod writing;
