//! `registry()`: every declared level, pass, adaptor and predicate, for pipelines that are loaded at run time.

use std::collections::{BTreeMap, HashMap, HashSet};

use pipeline_outline::{LevelId, Outline};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::catalog::Catalogs;
use super::docs::doc;
use super::export::named_files;
use super::names::snake;
use super::{Emitter, Items, allow, name_of};
use crate::program::{Expansion, Pipeline, Program};

impl Emitter<'_> {
    /// One function for each root level; the outermost is `registry`, and the others are named after their levels.
    pub(super) fn registry(&mut self, generated: &[(&Pipeline, &Expansion)], catalogs: &Catalogs) {
        let program = &self.compilation.program;
        let mut roots: Vec<LevelId> = Vec::new();
        let any = program.pipelines.iter().filter(|_| generated.is_empty());
        for level in
            generated.iter().map(|(pipeline, _)| *pipeline).chain(any).filter_map(|pipeline| pipeline.level)
        {
            if !roots.contains(&level) {
                roots.push(level);
            }
        }
        roots.sort_by_cached_key(|&root| enclosing_levels(program, root));
        if roots.is_empty() {
            let message = "a registry needs a pipeline, which tells it the root level";
            return (self.public)(quote!(::core::compile_error!(#message);));
        }

        let home = self.names.unique("Catalog");
        let Catalogs { types: catalogs, finds, splits } = catalogs;
        let (names, texts): (Vec<_>, Vec<_>) =
            named_files(&self.compilation.sources, true).map(|(name, file)| (name, &file.text)).unzip();
        let twins = self.twins(&texts);
        let (sources, rt, allow) = (self.names.unique("SOURCES"), self.rt.clone(), allow());
        (self.private)(quote!(const #sources: &[#rt::Source] = &[#((#names, #texts)),*];));
        (self.public)(quote!(#[doc(hidden)] #allow struct #home;));

        let runtime = &self.options.runtime;
        for (index, &root) in roots.iter().enumerate() {
            let prefix =
                if index == 0 { String::new() } else { snake(&program.levels[root].decl.name) + "_" };
            let (level, loaded) = (self.level(root), self.loaded(catalogs, root, &quote!('_)));
            let run = quote!(#rt::run_fresh::<#level, #loaded>);
            let embedded = self.embed("declarations", &declarations(program, root));
            self.function_of(
                &home,
                (&format!("{prefix}registry"), None, quote!(#runtime::Registry<#level>)),
                "The levels, passes and `.pipeline` files that are compiled in, for loading pipelines at run time.",
                quote!(#embedded.registry::<#level>(#sources, #twins, #finds, #splits, #run)),
            );
            if self.options.items == Items::Definitions {
                let (names, embedded): (Vec<&str>, Vec<Ident>) = (generated.iter())
                    .filter(|(_, expansion)| expansion.outline.root == root)
                    .map(|(pipeline, it)| (name_of(pipeline), self.embed(&it.outline.name, &it.outline)))
                    .unzip();
                // Only the chosen outline is decoded.
                self.function_of(
                    &home,
                    (&format!("{prefix}definition"), Some(quote!(name)), quote!(::core::option::Option<#runtime::Definition<#level>>)),
                    "The pipeline or target of this name, before its options are set.",
                    quote! {
                        let embedded: &#rt::Embedded = match name { #(#names => &#embedded,)* _ => return #rt::None };
                        #rt::Some(embedded.definition::<#level>(#run))
                    },
                );
            }
        }
    }

    /// A public function with this name, text parameter and result. Its body needs the private items, so that is a
    /// function of the type `home`.
    fn function_of(
        &mut self,
        home: &Ident,
        (name, param, result): (&str, Option<TokenStream>, TokenStream),
        about: &str,
        body: TokenStream,
    ) {
        let (name, generics, types) =
            (self.names.unique(name), self.generics.declared(None), self.generics.turbofish());
        let (params, about, allow) = (param.iter(), doc(about), allow());
        let signature = quote!(fn #name #generics(#(#params: &str)*) -> #result);
        (self.private)(quote!(impl #home { #signature { #body } }));
        (self.public)(quote!(#about #allow pub #signature { #home::#name #types(#param) }));
    }

    /// A `Twin` for each item that shares its kind and name with another. `texts` are those of the registry's files.
    fn twins(&self, texts: &[&String]) -> TokenStream {
        let (mut namesakes, mut counts) = (BTreeMap::<_, Vec<_>>::new(), HashMap::<&str, usize>::new());
        for (kind, decl, binding) in self.compilation.program.bindings() {
            let count = counts.entry(kind).or_default();
            namesakes.entry((kind, &decl.name)).or_default().push((kind, *count, decl.span, &binding.path));
            *count += 1;
        }
        let twins = namesakes.into_values().filter(|items| items.len() > 1).flatten();
        let twins = twins.map(|(kind, id, span, binding)| {
            let (rt, offset, file) = (&self.rt, span.start, &self.compilation.sources[span.file]);
            let source = texts.iter().position(|text| std::ptr::eq(*text, &file.text)).unwrap_or_default();
            quote!(#rt::Twin { kind: #kind, id: #id, source: #source, offset: #offset, binding: #binding })
        });
        quote!(&[#(#twins),*])
    }
}

/// How many levels can stand around this one.
fn enclosing_levels(program: &Program, level: LevelId) -> usize {
    let (mut seen, mut open) = (HashSet::from([level]), vec![level]);
    while let Some(level) = open.pop() {
        open.extend(program.levels[level].parents.iter().filter(|&&parent| seen.insert(parent)));
    }
    seen.len() - 1
}

/// An outline with no steps and every declaration.
fn declarations(program: &Program, root: LevelId) -> Outline {
    Outline {
        root,
        levels: program.levels.iter().map(Into::into).collect(),
        passes: program.passes.iter_enumerated().map(|(id, pass)| (id, pass.into())).collect(),
        adaptors: program.adaptors.iter_enumerated().map(|(id, adaptor)| (id, adaptor.into())).collect(),
        predicates: program
            .predicates
            .iter_enumerated()
            .map(|(id, predicate)| (id, predicate.into()))
            .collect(),
        ..Outline::default()
    }
}
