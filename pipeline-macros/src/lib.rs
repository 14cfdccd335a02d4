//! The macros of `pipeline-runtime`, which documents them and offers them under its `macros` feature.
//!
//! Used from this crate, they generate code that names `::pipeline_runtime`. Used from there, they also work when
//! the dependency is renamed.

use pipeline_dsl::internal::{Host, expand_export, expand_expression, expand_file, expand_items};
use proc_macro::TokenStream;

/// Compiles the items of the pipeline language that are written inside it.
#[proc_macro]
pub fn pipelines(input: TokenStream) -> TokenStream {
    let host = Host { file: |span| span.unwrap().file(), line: |span| span.unwrap().line() };
    expand_items(input.into(), host).into()
}

/// Compiles a `.pipeline` file, named from the package's folder.
#[proc_macro]
pub fn include_pipelines(input: TokenStream) -> TokenStream {
    expand_file(input.into()).into()
}

/// Lets other crates import these `.pipeline` files. It belongs at the crate's root.
#[proc_macro]
pub fn export_pipelines(input: TokenStream) -> TokenStream {
    expand_export(input.into()).into()
}

/// A pipeline of Rust paths, values and closures, with no declarations.
#[proc_macro]
pub fn pipeline(input: TokenStream) -> TokenStream {
    expand_expression(input.into()).into()
}
