//! `registry()`: every declared level, pass, adaptor and predicate, for pipelines that are loaded at run time.

use std::collections::{BTreeMap, HashMap, HashSet};

use pipeline_outline::{IndexVec, LevelId, Outline};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::docs::doc;
use super::export::named_files;
use super::names::{camel, snake};
use super::{Emitter, Items, allow, name_of};
use crate::program::{Expansion, Pipeline, Program};

impl Emitter<'_> {
    /// One function for each root level; the outermost is `registry`, and the others are named after their levels.
    pub(super) fn registry(&mut self, generated: &[(&Pipeline, &Expansion)]) {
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
        let catalogs: Catalogs = (program.levels.iter())
            .map(|level| self.names.unique(&format!("{}Catalog", camel(&level.decl.name))))
            .collect();
        let (finds, splits) = self.catalogs(&catalogs);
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
            let (level, loaded) = (self.level(root), self.loaded(&catalogs, root, &quote!('_)));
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

    /// Implements `Catalog` for each level. Gives the registry's `finds` and `splits`.
    fn catalogs(&mut self, catalogs: &Catalogs) -> (TokenStream, TokenStream) {
        let program = &self.compilation.program;
        let (rt, life) = (self.rt.clone(), self.generics.fresh("'passes"));
        let (mut finds, mut splits) = (quote!(), quote!());
        for here in program.levels.indices() {
            let (level, number) = (self.level(here), here.index());
            finds.extend(quote!(#number => <#level as #rt::Level>::find_pass(name).is_some(),));
            let [mut passes, mut adaptors, mut predicates] = [(); 3].map(|()| Arms::default());
            for (id, _) in program.passes.iter_enumerated().filter(|(_, it)| it.levels.contains(&here)) {
                let table = self.pass(id, here).table;
                passes.add(id.index(), quote!(builder.boxed_pass(node, #table)));
            }
            for (id, _) in program.predicates.iter_enumerated().filter(|(_, it)| it.levels.contains(&here)) {
                let table = self.predicate(id, here).table;
                predicates.add(id.index(), quote!(questions.boxed(#table)));
            }
            for (id, it) in
                program.adaptors.iter_enumerated().filter(|(_, it)| it.parent.or(it.level) == Some(here))
            {
                let (table, body) =
                    (self.adaptor(id, here).table, self.loaded(catalogs, it.level.unwrap_or(here), &life));
                adaptors.add(
                    id.index(),
                    quote!(#rt::boxed(builder.adapt::<_, _, _, #body>(#rt::Some(node), #table))),
                );
            }
            let mut walks = quote!();
            for (id, child) in program.levels.iter_enumerated().filter(|(_, it)| it.parents.contains(&here)) {
                let (args, route) =
                    (self.args(&child.params).0, self.route(here, id, false, child.decl.span));
                let (child, body, id) = (self.level(id), self.loaded(catalogs, id, &life), id.index());
                let split = quote!(#rt::Split::<#level, #child, #args>);
                splits.extend(quote!((#number, #id) => #split::EXISTS,));
                walks.extend(quote! {
                    (#id, false) => #rt::boxed(builder.walk::<#route, #child, #body, #args>(#rt::Some(node))),
                    (#id, true) => #split::boxed::<#body>(builder, node),
                });
            }
            let [passes, adaptors, predicates] =
                [passes, adaptors, predicates].map(|arms| arms.into_match(&rt));
            let (generics, outliving) = (self.generics.declared(Some(&life)), self.generics.outliving(&life));
            let (catalog, boxed) = (&catalogs[here], quote!(#rt::Boxed<#life, #level>));
            let params = quote!(builder: &#rt::BuilderFor<'_, #level>, node: #rt::NodeId, id: usize);
            (self.private)(quote! {
                struct #catalog;
                impl #generics #rt::Catalog<#life, #level> for #catalog #outliving {
                    fn pass(#params) -> #boxed { #passes }
                    fn adaptor(#params) -> #boxed { #adaptors }
                    fn walk(#params, parallel: bool) -> #boxed { match (id, parallel) { #walks _ => #rt::None } }
                    fn predicate(questions: &mut #rt::Questions<'_, '_, #rt::IrOf<#level>>, id: usize) -> #rt::BoxedPredicate<#life, #level> {
                        #predicates
                    }
                }
            });
        }
        (
            quote!(|level, name| match level { #finds _ => false }),
            quote!(|parent, child| match (parent, child) { #splits _ => false }),
        )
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

    /// The steps of a loaded block, whose passes outlive `life`.
    fn loaded(&mut self, catalogs: &Catalogs, id: LevelId, life: &TokenStream) -> TokenStream {
        let (level, rt, catalog) = (self.level(id), &self.rt, &catalogs[id]);
        quote!(#rt::Loaded<#life, #level, #catalog>)
    }
}

/// For each level, the type that lists what can stand in its blocks.
type Catalogs = IndexVec<LevelId, Ident>;

/// A `match` on an id. Items that are built alike share an arm, so that compiling it does not take long with hundreds
/// of passes.
#[derive(Default)]
struct Arms(BTreeMap<String, (Vec<usize>, TokenStream)>);

impl Arms {
    fn add(&mut self, id: usize, body: TokenStream) {
        self.0.entry(body.to_string()).or_insert((Vec::new(), body)).0.push(id);
    }

    fn into_match(self, rt: &Ident) -> TokenStream {
        let arms = self.0.into_values().map(|(ids, body)| quote!(#(#ids)|* => #body,));
        quote!(match id { #(#arms)* _ => #rt::None })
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
