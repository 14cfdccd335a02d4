//! Making `rustc`'s errors about a binding name its line in the `.pipeline` file.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Emitter;
use super::docs::{literal_braces, trailing};
use super::names::{Names, snake};
use crate::source::Span;

/// The words of one error. They may name the parameters of the runtime's `__located!` trait, as in `{Self}`.
pub(super) struct Wording<'a> {
    pub(super) message: &'a str,
    pub(super) label: &'a str,
    pub(super) note: &'a str,
}

impl Emitter<'_> {
    /// A trait that stands for the runtime's trait `real`, with these generic arguments and this error.
    pub(super) fn located(
        &mut self,
        real: &str,
        args: TokenStream,
        at: Span,
        wording: Wording,
    ) -> TokenStream {
        let (name, line) = self.check(real, at, wording);
        quote_spanned!(name.span()=> #name::<#args, #line>)
    }

    /// The trait's name and its last generic argument. That is the line, so that a file's bindings can share the trait:
    /// one for each would be a quarter of the time that `rustc` takes to check a pipeline.
    pub(super) fn check(&mut self, real: &str, at: Span, wording: Wording) -> (Ident, Literal) {
        let Wording { message, label, note } = wording;
        let source = &self.compilation.sources[at.file];
        let message = format!("{}:{{LINE}}: {message}", literal_braces(&source.name));
        let name = self.bindings.checks.entry(message).or_insert_with_key(|message| {
            let (name, runtime) = (self.names.unique(&format!("{real}Check")), &self.options.runtime);
            let real = format_ident!("{real}");
            (self.private)(quote!(#runtime::__located!(#real #name #message #label #note);));
            name
        });
        (
            Ident::new(&name.to_string(), (self.options.span)(at)),
            Literal::usize_unsuffixed(source.line(at.start)),
        )
    }

    /// A path that may name nothing, and what must stand just before the item or statement that holds it.
    ///
    /// `rustc` words that error itself. It quotes the line of a generated file, which gets a comment. Where a macro
    /// has read another file there is no line to quote, but it names each macro that the path came from.
    pub(super) fn cited(&mut self, path: TokenStream, name: &str, at: Span) -> (TokenStream, TokenStream) {
        let sources = &self.compilation.sources;
        let source = &sources[at.file];
        if self.options.is_read {
            return (trailing(&format!("`{name}`, declared at {}", sources.location(at))), path);
        }
        if source.path.is_none() && source.library.is_none() {
            return (quote!(), path);
        }
        let file = source.name.rsplit(['/', '\\']).next().unwrap_or_default();
        let wanted = snake(&format!("{name} in {file} line {}", source.line(at.start)));
        let mut name = Names::default().unique(&wanted);
        name.set_span((self.options.span)(at));
        (quote!(macro_rules! #name { () => { #path }; }), quote_spanned!(name.span()=> #name!()))
    }
}
