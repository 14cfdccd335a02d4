//! The `#![…]` lines at the start of a macro's input, which say what a `Builder` would.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::quote;

use super::host::Error;
use crate::load::Library;

#[derive(Default)]
pub(super) struct Header {
    runtime: Option<TokenStream>,
    pub(super) registry: bool,
    pub(super) boxed: bool,
    pub(super) include_paths: Vec<String>,
    pub(super) libraries: Vec<Library>,
    pub(super) library_paths: Vec<TokenStream>,
    /// The crates whose files have not been fetched yet.
    wanted: Vec<TokenStream>,
    /// The other lines, to be passed on while fetching.
    kept: TokenStream,
}

impl Header {
    /// The header, and the tokens after it.
    pub(super) fn parse(input: TokenStream) -> Result<(Self, Vec<TokenTree>), Error> {
        let tokens: Vec<TokenTree> = input.into_iter().collect();
        let (mut header, mut rest) = (Self::default(), &tokens[..]);
        while let [TokenTree::Punct(hash), TokenTree::Punct(bang), TokenTree::Group(line), after @ ..] = rest
            && (hash.as_char(), bang.as_char(), line.delimiter()) == ('#', '!', Delimiter::Bracket)
        {
            let inside: Vec<TokenTree> = line.stream().into_iter().collect();
            let name = inside.first().map(ToString::to_string).unwrap_or_default();
            match (name.as_str(), inside.get(1..).unwrap_or_default()) {
                ("registry", []) => header.registry = true,
                ("boxed", []) => header.boxed = true,
                ("runtime", [TokenTree::Group(path)]) => header.runtime = Some(path.stream()),
                ("library", [TokenTree::Group(path)]) => header.wanted.push(path.stream()),
                ("include", [TokenTree::Group(folder)]) => {
                    header.include_paths.push(string(&folder.clone().into())?)
                }
                ("files", [TokenTree::Group(files)]) => header.add_library(files.stream())?,
                // An inner doc comment documents nothing here.
                ("doc", _) => {}
                _ => {
                    return Err(Error::new(
                        line.span(),
                        "expected `#![library(CRATE)]`, `#![include(\"FOLDER\")]`, `#![registry]` or `#![boxed]`",
                    ));
                }
            }
            if name != "library" {
                header.kept.extend(rest[..3].iter().cloned());
            }
            rest = after;
        }
        Ok((header, rest.to_vec()))
    }

    /// Reads what another crate's `__pipeline_files!` handed over: `[PATH] "name" "text" …`.
    fn add_library(&mut self, input: TokenStream) -> Result<(), Error> {
        let mut tokens = input.into_iter();
        let Some(TokenTree::Group(path)) = tokens.next() else {
            return Err(Error::new(Span::call_site(), "expected a crate's path"));
        };
        let strings = tokens.map(|token| string(&token)).collect::<Result<Vec<_>, _>>()?;
        let files = strings.chunks_exact(2).map(|file| (file[0].clone(), file[1].clone())).collect();
        let name = path.stream().into_iter().last().map(|name| name.to_string()).unwrap_or_default();
        self.libraries.push(Library { name, label: self.libraries.len().to_string(), files });
        self.library_paths.push(path.stream());
        Ok(())
    }

    pub(super) fn runtime(&self) -> TokenStream {
        self.runtime.clone().unwrap_or_else(|| quote!(::pipeline_runtime))
    }

    /// A macro cannot read another crate's constants, so that crate's macro is asked to call this one again with
    /// the files added.
    pub(super) fn fetch(&self, this_macro: &str, rest: &[TokenTree]) -> Option<TokenStream> {
        let (library, later) = self.wanted.split_first()?;
        let (this_macro, kept) = (Ident::new(this_macro, Span::call_site()), &self.kept);
        let home = self
            .runtime
            .as_ref()
            .map_or(quote!(::pipeline_macros), |runtime| quote!(#runtime::__private::macros));
        Some(
            quote!(#library::__pipeline_files! { [#home::#this_macro] [#library] #kept #(#![library(#later)])* #(#rest)* }),
        )
    }
}

/// The value of a string literal, which may be wrapped in a group.
pub(super) fn string(token: &TokenTree) -> Result<String, Error> {
    if let TokenTree::Group(group) = token
        && let [inner] = &group.stream().into_iter().collect::<Vec<_>>()[..]
    {
        return string(inner);
    }
    let literal = litrs::StringLit::parse(token.to_string());
    literal
        .map(|literal| literal.value().to_owned())
        .map_err(|_| Error::new(token.span(), "expected a string literal"))
}
