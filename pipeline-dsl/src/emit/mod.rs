//! From checked outlines to Rust.
//!
//! Each pipeline gets a public type and an options struct. All else stands in one `const _` block, where it sees
//! what the caller sees and adds no name to the caller's scope: a table for each binding, a struct for each
//! manager, and each outline as a string, from which the runtime decides what to build.

mod bindings;
mod catalog;
mod docs;
mod enums;
mod errors;
mod export;
mod generics;
mod managers;
mod names;
mod paths;
mod public;
mod registry;

use std::collections::HashMap;

use pipeline_outline::{EnumId, LevelId, Outline};
use proc_macro2::{Ident, Span as RustSpan, TokenStream};
use quote::quote;

#[cfg(feature = "build")]
pub(crate) use self::docs::place_trailing;
pub(crate) use self::export::export;
pub use self::export::named_files;
use self::generics::Generics;
use self::names::Names;
use crate::compile::Compilation;
use crate::program::{Binding, Expansion, Pipeline};
use crate::source::Span;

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

impl Options<'_> {
    /// Part of a binding as the caller's scope must spell it. The names in `global` are not a library's own.
    fn spell(
        &self,
        compilation: &Compilation,
        binding: &Binding,
        text: &str,
        global: &[&str],
    ) -> Option<TokenStream> {
        let library = compilation.sources[binding.span.file].library.as_deref().and_then(self.library);
        Some(paths::rewrite(text.parse().ok()?, library.as_ref(), global, (self.span)(binding.span)))
    }

    fn is_rust(&self, compilation: &Compilation, binding: &Binding) -> bool {
        self.spell(compilation, binding, &binding.path, &[]).filter(self.is_type).is_some()
    }
}

/// The public items of the output.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Items {
    /// The types of each pipeline, and perhaps `registry()`. If `boxed`, the types run their steps as loaded ones.
    Types { registry: bool, boxed: bool },
    /// `registry()`, and `definition(name)` for pipelines that run as loaded ones do.
    #[cfg_attr(not(feature = "build"), allow(dead_code))]
    Definitions,
}

impl Items {
    fn are_boxed(self) -> bool {
        !matches!(self, Self::Types { boxed: false, .. })
    }

    fn have_registry(self) -> bool {
        !matches!(self, Self::Types { registry: false, .. })
    }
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
    generics: Generics,
    /// What starts the names of the aliases that public items use, which stand in the caller's scope.
    prefix: String,
    /// The parameters of a table's closure, which must not hide a function: `args`, `unit`, `cx` and `body`.
    locals: [Ident; 4],
    /// The type parameter of `Steps::each`.
    visitor: Ident,
    bindings: Bindings,
    public: Sink<'a>,
    private: Sink<'a>,
}

#[derive(Default)]
struct Bindings {
    levels: HashMap<LevelId, TokenStream>,
    /// By the type, and whether public items can use the alias.
    aliases: HashMap<(String, bool), TokenStream>,
    /// Declarations that differ only in their names share a table.
    tables: HashMap<String, Table>,
    /// The same for the expressions that box a type.
    boxings: HashMap<String, TokenStream>,
    /// The enums that are generated.
    enums: HashMap<EnumId, Ident>,
    choices: HashMap<EnumId, Choice>,
    /// By the parent, the child and whether the walk is parallel.
    routes: HashMap<(LevelId, LevelId, bool), Ident>,
    /// The traits that word errors, by their messages.
    checks: HashMap<String, Ident>,
}

/// An `enum` item.
#[derive(Clone)]
struct Choice {
    /// Its Rust type, which public items can name.
    ty: TokenStream,
    /// The type that lists its variants.
    variants: Ident,
}

/// A pass, adaptor or predicate at one level.
#[derive(Clone)]
struct Table {
    /// The type of an instance.
    ty: TokenStream,
    /// An expression for its table.
    table: TokenStream,
}

/// The Rust for a compilation that has no errors. The private items belong in one [`private_block`].
pub(crate) fn emit(compilation: &Compilation, options: &Options<'_>, public: Sink<'_>, private: Sink<'_>) {
    let mut names = Names::avoiding(compilation);
    let pipelines = chosen(compilation);
    let types: Vec<(Ident, Ident)> = pipelines
        .iter()
        .filter(|_| options.items != Items::Definitions)
        .map(|(pipeline, _)| names.pipeline(name_of(pipeline)))
        .collect();
    let mut bindings = names::bindings(compilation);
    bindings.retain(|binding| binding.path.contains('<') && options.is_rust(compilation, binding));
    let generics = Generics::of(&bindings, |binding, bounds, types| {
        let global: Vec<&str> =
            types.iter().map(String::as_str).chain(paths::PRELUDE_TRAITS.to_vec()).collect();
        options.spell(compilation, binding, bounds, &global).unwrap_or_default()
    });
    let prefix = format!("__{}", types.first().map_or("Catalog".to_owned(), |(name, _)| name.to_string()));
    let (locals, visitor) =
        (["args", "unit", "cx", "body"].map(|name| names.unique(name)), names.unique("V"));
    let (rt, runtime, bindings) = (names.unique("rt"), &options.runtime, Bindings::default());
    private(quote!(use #runtime::__private::{self as #rt, ByDefault as _, NoSplit as _};));
    let mut emitter = Emitter {
        compilation,
        options,
        names,
        rt,
        generics,
        prefix,
        locals,
        visitor,
        bindings,
        public,
        private,
    };
    emitter.enums();
    let catalogs =
        (options.items.are_boxed() || options.items.have_registry()).then(|| emitter.catalogs(&pipelines));
    for ((pipeline, expansion), (name, options_name)) in pipelines.iter().zip(&types) {
        let root = match catalogs.as_ref().filter(|_| options.items.are_boxed()) {
            Some(catalogs) => emitter.loaded(&catalogs.types, expansion.outline.root, &quote!('_)),
            None => emitter.managers(name, expansion),
        };
        emitter.public_items(name, options_name, pipeline, expansion, &root);
    }
    if let Some(catalogs) = catalogs.filter(|_| options.items.have_registry()) {
        emitter.registry(&pipelines, &catalogs);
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

/// What the roots call a pipeline. It differs from the declared name after `import … as`, and for one that is hidden.
fn name_of(pipeline: &Pipeline) -> &str {
    pipeline.spellings.first().unwrap_or(&pipeline.decl.name)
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
