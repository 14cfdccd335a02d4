//! A binding's text as Rust tokens, and the generic parameters that it brings in.

use std::iter::once;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;

use crate::rust::is_rust_keyword;

/// What a library's binding may name without meaning the library's own item.
const EVERYWHERE: &[&str] = &[
    "std", "core", "alloc", "bool", "char", "str", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16",
    "i32", "i64", "i128", "isize", "f32", "f64", "true", "false", "Box", "String", "Vec",
];

/// The same in a bound. Elsewhere these may be the types of passes such as `copy`.
pub(super) const PRELUDE_TRAITS: &[&str] = &[
    "AsMut",
    "AsRef",
    "Clone",
    "Copy",
    "Default",
    "Eq",
    "From",
    "Into",
    "IntoIterator",
    "Iterator",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Send",
    "Sized",
    "Sync",
    "ToString",
    "TryFrom",
    "TryInto",
    "Unpin",
];

/// `Circuit<F: Field>` as `Circuit<F>`, and each type parameter with its bounds.
pub(super) fn split_bounds(path: &str) -> (String, Vec<(String, &str)>) {
    let (mut plain, mut params, mut rest) = (String::new(), Vec::new(), path);
    let lone_colon = |text: &str| {
        let mut colons = text.match_indices(':').map(|(at, _)| at);
        colons.find(|&at| !text[..at].ends_with(':') && !text[at..].starts_with("::"))
    };
    while let Some(colon) = lone_colon(rest) {
        let (before, after) = (rest[..colon].trim_end(), &rest[colon + 1..]);
        let mut depth = 0;
        let end = after.find(|c| {
            depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
            depth < 0 || (depth == 0 && c == ',')
        });
        let bounds;
        (bounds, rest) = after.split_at(end.unwrap_or(after.len()));
        params.extend(words(before).last().map(|name| (name.to_owned(), bounds)));
        plain += before;
    }
    (plain + rest, params)
}

/// The names and lifetimes in a path.
pub(super) fn words(path: &str) -> impl Iterator<Item = &str> {
    path.split(|c| !unicode_ident::is_xid_continue(c) && c != '\'').filter(|word| !word.is_empty())
}

/// Makes keywords raw, and starts a library's paths at that library's root, except for the names in `global`.
pub(super) fn rewrite(
    tokens: TokenStream,
    library: Option<&TokenStream>,
    global: &[&str],
    span: Span,
) -> TokenStream {
    let mut out = TokenStream::new();
    let mut continues = false;
    let mut tokens = tokens.into_iter().peekable();
    let is =
        |token: &TokenTree, symbol| matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol);
    while let Some(token) = tokens.next() {
        let (is_lifetime, is_colon) = (is(&token, '\''), is(&token, ':'));
        match token {
            TokenTree::Group(group) => {
                let inside = rewrite(group.stream(), library, global, span);
                out.extend([TokenTree::from(Group::new(group.delimiter(), inside))]);
            }
            TokenTree::Ident(ident) => {
                let word = ident.to_string();
                let has_operand = !matches!(tokens.peek(), None | Some(TokenTree::Punct(_)));
                let is_syntax = matches!(word.as_str(), "as" | "dyn" | "mut") && !continues && has_operand;
                let is_literal = matches!(word.as_str(), "true" | "false") && !out.is_empty() && !continues;
                let is_raw = is_rust_keyword(&word) && !is_syntax && !is_literal;
                let ident = if is_raw { Ident::new_raw(&word, span) } else { ident };
                let is_associated = continues || tokens.peek().is_some_and(|next| is(next, '='));
                let is_global = EVERYWHERE.iter().chain(global).any(|name| *name == word);
                out.extend(match library.filter(|_| !is_associated && !is_syntax && !is_global) {
                    Some(library) if word == "crate" || word == "self" => library.clone(),
                    Some(library) => quote!(#library::#ident),
                    None => quote!(#ident),
                });
            }
            other => out.extend(once(other).chain(is_lifetime.then(|| tokens.next()).flatten())),
        }
        continues = is_colon;
    }
    respan(out, span)
}

/// Makes `rustc` point at a place for these tokens.
pub(super) fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(moved).collect()
}

/// `f<T>` as an expression: `f::<T>`.
pub(super) fn turbofish(path: TokenStream) -> TokenStream {
    let mut out = TokenStream::new();
    let (mut depth, mut after_name) = (0, false);
    for token in path {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == '<' => {
                out.extend((depth == 0 && after_name).then(|| quote!(::)));
                depth += 1;
            }
            TokenTree::Punct(punct) if punct.as_char() == '>' => depth -= 1,
            _ => {}
        }
        after_name = matches!(token, TokenTree::Ident(_));
        out.extend([token]);
    }
    out
}
