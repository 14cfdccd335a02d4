//! What callers see of a pipeline: its type, its options and their enums.

use pipeline_outline::{Outline, Type};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::docs::doc;
use super::enums::choice_enum;
use super::names::{Names, camel, snake};
use super::{Choice, Emitter, allow};
use crate::program::{Expansion, Pipeline};

impl Emitter<'_> {
    /// `root` is the type of the root's manager.
    pub(super) fn public_items(
        &mut self,
        name: &Ident,
        options: &Ident,
        pipeline: &Pipeline,
        expansion: &Expansion,
        root: &TokenStream,
    ) {
        let outline = &expansion.outline;
        let embedded = self.embed(&outline.name, outline);
        let level = self.level(outline.root);
        let (rt, runtime, allow) = (&self.rt, &self.options.runtime, allow());
        let env = self.generics.fresh("'env");
        let (declared, named) = (self.generics.declared(Some(&env)), self.generics.named(Some(&env)));
        let (fields, marker) = match self.generics.is_empty() {
            true => (quote!(#declared(#runtime::Pipeline<#env, #level>)), None),
            // `rustc` infers that an environment outlives its borrow only while the level is a type parameter.
            false => {
                let (any, marker) = (self.names.unique("RootLevel"), self.generics.marker());
                let list = self.generics.declarations();
                let declared = quote!(<#env, #(#list,)* #any: #runtime::Level = #level>);
                (
                    quote!(#declared(#runtime::Pipeline<#env, #any>, #marker)),
                    Some(quote!(::core::marker::PhantomData)),
                )
            }
        };
        (self.private)(quote! {
            impl #declared #name #named {
                /// This pipeline before its options are set: for drivers, and for settings given as text.
                pub fn definition() -> #runtime::Definition<#level> {
                    #embedded.definition::<#level>(#rt::run_fresh::<#level, #root>)
                }
            }
        });

        let kind = if pipeline.is_target { "target" } else { "pipeline" };
        let location = self.compilation.sources.location(pipeline.decl.span);
        let about =
            doc(format!("{}\n\nThe {kind} `{}`, from {location}.", pipeline.decl.docs, outline.name)
                .trim_start());
        let ran = quote!(::core::result::Result<bool, #runtime::RunError<#runtime::Error<#level>>>);
        (self.public)(quote! {
            #about
            #allow
            pub struct #name #fields;

            #allow
            impl #declared #name #named {
                /// Sets the options. Fails if they reach a `reject`.
                pub fn new(options: &#options, env: &#env #runtime::Env<#level>) -> ::core::result::Result<Self, #runtime::ScheduleError> {
                    Self::definition().build(options, env).map(|pipeline| Self(pipeline, #marker))
                }

                /// Runs on a unit with new passes, and tells whether it changed.
                pub fn run(&self, unit: #runtime::Unit<'_, #level>) -> #ran {
                    self.0.run(unit)
                }

                /// The same with a runner's instruments and threads.
                pub fn run_with(&self, unit: #runtime::Unit<'_, #level>, runner: &mut #runtime::Runner<'_>) -> #ran {
                    self.0.run_with(unit, runner)
                }

                /// What runs.
                pub fn schedule(&self) -> &#runtime::Schedule {
                    self.0.schedule()
                }

                /// This as the type that all pipelines of its level share.
                pub fn into_pipeline(self) -> #runtime::Pipeline<#env, #level> {
                    self.0
                }
            }
        });
        self.options_items(name, options, outline);
    }

    fn options_items(&mut self, pipeline: &Ident, name: &Ident, outline: &Outline) {
        let (runtime, allow) = (&self.options.runtime, allow());
        let (mut scope, mut setter_scope) = (Names::default(), Names::default());
        let (mut fields, mut setters, mut settings) = (quote!(), quote!(), quote!());
        for option in outline.options.values().filter(|option| option.fixed_at.is_none()) {
            let text = &option.name;
            let name = snake(&text.replace("::", "_"));
            let (field, setter) = (scope.unique(&name), setter_scope.unique(&format!("with_{name}")));
            let mut value = quote!(value);
            let ty = match &option.ty {
                Type::Bool => quote!(bool),
                Type::Int => quote!(i64),
                Type::String => quote!(::std::string::String),
                Type::Opt => quote!(#runtime::OptLevel),
                Type::Enum { id, .. } => {
                    let (Choice { ty, variants }, rt) = (self.choice(*id), &self.rt);
                    value = quote!(<#variants as #rt::Variants<#ty>>::name(value));
                    ty
                }
                Type::Choice(choices) => {
                    let ty = self.names.unique(&format!("{pipeline}{}", camel(text)));
                    (self.public)(choice_enum(&ty, &format!("The values of the option `{text}`."), choices));
                    quote!(#ty)
                }
            };
            let about = doc(format!("{}\n\nThe option `{text}`.", option.docs).trim_start());
            let param =
                if option.ty == Type::String { quote!(impl ::core::convert::Into<#ty>) } else { ty.clone() };
            fields.extend(quote!(#about pub #field: ::core::option::Option<#ty>,));
            setters.extend(quote! {
                #about
                #[must_use]
                pub fn #setter(mut self, value: #param) -> Self {
                    self.#field = ::core::option::Option::Some(value.into());
                    self
                }
            });
            settings.extend(quote! {
                if let ::core::option::Option::Some(value) = &options.#field {
                    settings.set(#text, #value);
                }
            });
        }
        let about = doc(&format!(
            "The options of [`{pipeline}`]. One that is `None` has its default, which may follow the others."
        ));
        (self.public)(quote! {
            #about
            #allow
            #[derive(Clone, Debug, Default, PartialEq, Eq)]
            #[non_exhaustive]
            pub struct #name { #fields }

            #allow
            impl #name { #setters }
        });
        (self.private)(quote! {
            impl ::core::convert::From<&#name> for #runtime::Settings {
                fn from(options: &#name) -> Self {
                    let mut settings = Self::new();
                    #settings
                    settings
                }
            }
        });
    }
}
