//! The Rust types of choices: of `enum` items, and of options that list their alternatives.

use pipeline_outline::EnumId;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{quote, quote_spanned};

use super::docs::doc;
use super::names::{Names, camel, is_generated};
use super::paths::respan;
use super::{Choice, Emitter, allow};

impl Emitter<'_> {
    /// Declares the enums that have no binding. Passes name them, so they are there whether or not a step uses one.
    pub(super) fn enums(&mut self) {
        // From the root on, so that a file's own enum keeps its name when an import gains one like it.
        for (id, item) in self.compilation.program.enums.iter_enumerated().rev() {
            if is_generated(item, &self.compilation.sources) {
                let name = self.names.or_else(&camel(&item.decl.name), "Choice");
                let about = format!("{}\n\nThe enum `{}`.", item.decl.docs, item.decl.name);
                (self.public)(choice_enum(&name, about.trim_start(), &item.choices));
                self.bindings.enums.insert(id, name);
            }
        }
    }

    pub(super) fn choice(&mut self, id: EnumId) -> Choice {
        if let Some(choice) = self.bindings.choices.get(&id) {
            return choice.clone();
        }
        let item = &self.compilation.program.enums[id];
        let ty = match self.bindings.enums.get(&id) {
            Some(name) => quote!(#name),
            None => self.alias(&item.decl, &item.binding, "Enum", true),
        };
        let (at, names) = (item.binding.span, &item.choices);
        let (span, mut arms) = ((self.options.span)(at), quote!());
        for (index, (name, variant)) in names.iter().zip(variants(names)).enumerate() {
            let (before, variant) = self.cited(respan(quote!(<#ty>::#variant), span), name, at);
            let index = Literal::usize_unsuffixed(index);
            arms.extend(quote_spanned!(span=> #index => { #before let variant = #variant; variant }));
        }
        let (rt, variants) = (&self.rt, self.names.unique(&format!("{}Variants", camel(&item.decl.name))));
        (self.private)(quote! {
            struct #variants;
            impl #rt::Variants<#ty> for #variants {
                const NAMES: &'static [&'static str] = &[#(#names),*];
                #[inline(always)]
                fn variant(index: usize) -> #ty {
                    match index { #arms _ => ::core::unreachable!() }
                }
            }
        });
        self.bindings.choices.entry(id).or_insert(Choice { ty, variants }).clone()
    }
}

fn variants(choices: &[String]) -> Vec<Ident> {
    let mut scope = Names::default();
    choices.iter().map(|choice| scope.unique(&camel(choice))).collect()
}

pub(super) fn choice_enum(name: &Ident, about: &str, choices: &[String]) -> TokenStream {
    let (variants, about, allow) = (variants(choices), doc(about), allow());
    let docs = choices.iter().map(|choice| doc(&format!("`{choice}`")));
    quote! {
        #about
        #allow
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name { #(#docs #variants,)* }

        #allow
        impl ::core::fmt::Display for #name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.write_str(match self { #(Self::#variants => #choices,)* })
            }
        }
    }
}
