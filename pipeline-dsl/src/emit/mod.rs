//! From checked outlines to Rust.
//!
//! Each pipeline gets a public type and an options struct. All else stands in one `const _` block, where it sees
//! what the caller sees and adds no name to the caller's scope: a table for each binding, a struct for each
//! manager, and each outline as a string, from which the runtime decides what to build.

mod bindings;
mod docs;
mod export;
mod managers;
mod names;
mod public;
mod registry;

use std::collections::HashMap;

use pipeline_outline::{LevelId, Outline};
use proc_macro2::{Ident, Span as RustSpan, TokenStream};
use quote::quote;

pub(crate) use self::export::export;
pub use self::export::named_files;
use self::names::Names;
use crate::compile::Compilation;
use crate::program::{Expansion, Pipeline};
use crate::source::{FileId, Span};

/// What differs between build scripts and macros.
pub(crate) struct Options<'a> {
    /// The path of `pipeline-runtime`.
    pub runtime: TokenStream,
    /// The path of each library's crate, by the library's label.
    pub library: &'a dyn Fn(&str) -> Option<TokenStream>,
    /// What to generate.
    pub items: Items,
    /// Where `rustc` should point for a place in a `.pipeline` file.
    pub span: &'a dyn Fn(Span) -> RustSpan,
    /// Whether tokens are a Rust type. What is not would make the output unparsable.
    pub is_type: fn(&TokenStream) -> bool,
    /// Whether people read the output. If not, its private items get no comments, which slow each `cargo check`.
    pub is_read: bool,
}

/// The public items of the output.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Items {
    /// The types of each pipeline, and perhaps `registry()`.
    Types { registry: bool },
    /// `registry()`, and `definition(name)` for pipelines that run as loaded ones do.
    #[cfg_attr(not(feature = "build"), allow(dead_code))]
    Definitions,
}

/// Takes items as they are made. As tokens, all of a large program's would need gigabytes.
type Sink<'a> = &'a mut dyn FnMut(TokenStream);

/// What every part of the emitter works with.
struct Emitter<'a> {
    compilation: &'a Compilation,
    options: &'a Options<'a>,
    names: Names,
    /// The local name of the runtime's hidden module.
    rt: Ident,
    /// `<'ir>` if any binding names the IR's lifetime, and else nothing.
    ir: TokenStream,
    bindings: Bindings,
    public: Sink<'a>,
    private: Sink<'a>,
}

#[derive(Default)]
struct Bindings {
    levels: HashMap<LevelId, TokenStream>,
    /// Declarations that differ only in their names share a table.
    tables: HashMap<(String, String, LevelId, Option<LevelId>), Table>,
    /// The trait for the types that a file binds at a level, or as adaptors between two.
    type_checks: HashMap<(FileId, LevelId, Option<LevelId>), Ident>,
}

/// A pass or adaptor at one level.
#[derive(Clone)]
struct Table {
    /// The type of an instance.
    ty: TokenStream,
    /// An expression for its table.
    table: TokenStream,
}

/// The Rust for a compilation that has no errors. The private items belong in one [`private_block`].
pub(crate) fn emit(compilation: &Compilation, options: &Options<'_>, public: Sink<'_>, private: Sink<'_>) {
    let mut names = Names::avoiding(&compilation.program);
    let pipelines = chosen(compilation);
    let types: Vec<(Ident, Ident)> = pipelines
        .iter()
        .filter(|_| options.items != Items::Definitions)
        .map(|(pipeline, _)| names.pipeline(&pipeline.decl.name))
        .collect();
    let ir = if names::mentions_ir(&compilation.program) { quote!(<'ir>) } else { quote!() };
    let (rt, runtime, bindings) = (names.unique("rt"), &options.runtime, Bindings::default());
    private(quote!(use #runtime::__private::{self as #rt, ByDefault as _, NoSplit as _};));
    let mut emitter = Emitter { compilation, options, names, rt, ir, bindings, public, private };
    for ((pipeline, expansion), (name, options)) in pipelines.iter().zip(&types) {
        let root = emitter.managers(name, expansion);
        emitter.public_items(name, options, pipeline, expansion, &root);
    }
    if options.items != (Items::Types { registry: false }) {
        emitter.registry(&pipelines);
    }
}

pub(crate) fn private_block(items: TokenStream) -> TokenStream {
    let allow = allow();
    quote!(#allow const _: () = { #items };)
}

/// The pipelines that the roots declare; for roots that only gather imports, all of this crate's.
fn chosen(compilation: &Compilation) -> Vec<(&Pipeline, &Expansion)> {
    let program = &compilation.program;
    let in_root = |pipeline: &Pipeline| program.roots.contains(&pipeline.decl.span.file);
    let only_imports = !program.pipelines.iter().any(in_root);
    let is_own = |pipeline: &Pipeline| compilation.sources[pipeline.decl.span.file].library.is_none();
    (program.pipelines.iter())
        .filter(|pipeline| in_root(pipeline) || (only_imports && is_own(pipeline)))
        .filter_map(|pipeline| {
            Some((pipeline, pipeline.expansion.as_ref().filter(|expansion| !expansion.is_abstract)?))
        })
        .collect()
}

/// Lints are about what the user wrote.
fn allow() -> TokenStream {
    quote! {
        #[allow(
            dead_code, unused, private_interfaces, nonstandard_style, unreachable_pub, missing_debug_implementations,
            unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery, rustdoc::all
        )]
    }
}

impl Emitter<'_> {
    /// The comment on a private item.
    fn comment(&self, text: impl FnOnce() -> String) -> Option<TokenStream> {
        self.options.is_read.then(|| docs::doc(&text()))
    }

    /// Declares an outline as a `static`, and gives its name.
    fn embed(&mut self, name: &str, outline: &Outline) -> Ident {
        let name = self.names.unique(&format!("{}_OUTLINE", names::snake(name).to_uppercase()));
        let (rt, encoded) = (&self.rt, outline.encode());
        (self.private)(quote! {
            /// The options, conditions and names, in the runtime's compact form. `pipec print` shows them.
            static #name: #rt::Embedded = #rt::Embedded::new(#encoded);
        });
        name
    }
}
