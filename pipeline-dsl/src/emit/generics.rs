//! The lifetimes and type parameters that bindings name. All generated items take all of them.

use proc_macro2::TokenStream;
use quote::quote;

use super::paths::{split_bounds, words};
use crate::program::Binding;
use crate::rust::is_rust_keyword;

#[derive(Default)]
pub(super) struct Generics {
    /// Both lists are in the order of first mention.
    lifetimes: Vec<String>,
    pub(super) types: Vec<String>,
    /// For each type parameter, its bounds in all bindings.
    bounds: Vec<Vec<TokenStream>>,
}

impl Generics {
    /// `spell` gives a binding's bounds as Rust, knowing the type parameters.
    pub(super) fn of(
        bindings: &[&Binding],
        spell: impl Fn(&Binding, &str, &[String]) -> TokenStream,
    ) -> Self {
        let (mut generics, mut written) = (Self::default(), Vec::new());
        for binding in bindings {
            for lifetime in words(&binding.path).filter(|word| word.starts_with('\'')) {
                if !["'static", "'_"].contains(&lifetime) {
                    place(&mut generics.lifetimes, lifetime);
                }
            }
            for (name, bounds) in split_bounds(&binding.path).1 {
                written.push((place(&mut generics.types, &name), binding, bounds));
            }
        }
        generics.bounds = vec![Vec::new(); generics.types.len()];
        for (index, binding, bounds) in written {
            generics.bounds[index].push(spell(binding, bounds, &generics.types));
        }
        generics
    }

    /// A lifetime that no binding names.
    pub(super) fn fresh(&self, wanted: &str) -> TokenStream {
        let mut name = wanted.to_owned();
        while self.lifetimes.contains(&name) {
            name.push('_');
        }
        token(&name)
    }

    /// `'ir` and `F: Field`
    pub(super) fn declarations(&self) -> impl Iterator<Item = TokenStream> {
        let types = tokens(&self.types).zip(&self.bounds).map(|(name, bounds)| quote!(#name: #(#bounds)+*));
        tokens(&self.lifetimes).chain(types)
    }

    /// `<'ir, F: Field>`, after a lifetime of the item's own if it has one.
    pub(super) fn declared(&self, own: Option<&TokenStream>) -> TokenStream {
        angled(own.cloned().into_iter().chain(self.declarations()))
    }

    /// `<'ir, F>`
    pub(super) fn named(&self, own: Option<&TokenStream>) -> TokenStream {
        angled(own.cloned().into_iter().chain(tokens(&self.lifetimes)).chain(tokens(&self.types)))
    }

    /// The same for an alias of `path`, which takes only those that it uses.
    pub(super) fn used_by(&self, path: &str) -> TokenStream {
        let path = split_bounds(path).0;
        let all = self.lifetimes.iter().chain(&self.types);
        angled(all.filter(|name| words(&path).any(|word| word == *name)).map(|name| token(name)))
    }

    /// `::<F>`, for a call from which that might not be inferred.
    pub(super) fn turbofish(&self) -> Option<TokenStream> {
        let types = angled(tokens(&self.types));
        (!types.is_empty()).then(|| quote!(::#types))
    }

    /// `where 'ir: 'x, F: 'x`
    pub(super) fn outliving(&self, life: &TokenStream) -> TokenStream {
        let names = tokens(&self.lifetimes).chain(tokens(&self.types));
        quote!(where #(#names: #life,)*)
    }

    /// A `PhantomData` that uses every parameter, and owns nothing.
    pub(super) fn marker(&self) -> TokenStream {
        let (lifetimes, types) = (tokens(&self.lifetimes), tokens(&self.types));
        quote!(::core::marker::PhantomData<fn(#(&#lifetimes (),)* #(&#types,)*)>)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lifetimes.is_empty() && self.types.is_empty()
    }
}

fn place(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

/// What is no token is reported with the binding that holds it.
fn token(name: &str) -> TokenStream {
    if is_rust_keyword(name) { format!("r#{name}").parse() } else { name.parse() }.unwrap_or_default()
}

fn tokens(names: &[String]) -> impl Iterator<Item = TokenStream> {
    names.iter().map(|name| token(name))
}

fn angled(list: impl Iterator<Item = TokenStream>) -> TokenStream {
    let list: Vec<TokenStream> = list.collect();
    if list.is_empty() { quote!() } else { quote!(<#(#list),*>) }
}
