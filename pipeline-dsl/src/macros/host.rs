//! What a macro learns from the compiler, and how it reports a mistake.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

/// What only the real `proc_macro` crate knows. Under rust-analyzer these may be wrong, so they serve only
/// messages.
#[derive(Clone, Copy)]
pub struct Host {
    /// The name of a span's file.
    pub file: fn(Span) -> String,
    /// A span's line, from 1.
    pub line: fn(Span) -> usize,
}

/// A mistake in a macro's own syntax.
pub(super) struct Error(Span, String);

impl Error {
    pub(super) fn new(span: Span, message: impl Into<String>) -> Self {
        Self(span, message.into())
    }

    pub(super) fn into_tokens(self) -> TokenStream {
        let Self(span, message) = self;
        quote_spanned!(span=> ::core::compile_error! { #message })
    }
}
