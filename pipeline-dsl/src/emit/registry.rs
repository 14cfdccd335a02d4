//! `registry()`: every declared level, pass and adaptor by name, for pipelines that are loaded at run time.

use std::collections::{BTreeMap, HashMap, HashSet};

use pipeline_outline::{IndexVec, LevelId, Outline};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::docs::doc;
use super::export::named_files;
use super::names::{camel, snake};
use super::{Emitter, Items, Table, allow};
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
                quote!(#embedded.registry::<#level>(#sources, #finds, #splits, #run)),
            );
            if self.options.items == Items::Definitions {
                let outlines = generated.iter().map(|(_, expansion)| &expansion.outline);
                let (names, embedded): (Vec<&String>, Vec<Ident>) = (outlines
                    .filter(|outline| outline.root == root))
                .map(|outline| (&outline.name, self.embed(&outline.name, outline)))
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
        for (id, decl) in program.levels.iter_enumerated() {
            let (level, level_name) = (self.level(id), &decl.decl.name);
            finds.extend(quote!(#level_name => <#level as #rt::Level>::find_pass(name).is_some(),));
            let (mut named, mut walks) = (Arms::default(), quote!());
            for (index, pass) in
                program.passes.iter_enumerated().filter(|(_, pass)| pass.levels.contains(&id))
            {
                let (name, Table { table, .. }) = (&pass.decl.name, self.pass(index, id));
                named.add(name, quote!(builder.boxed_pass(node, #table)));
            }
            for (index, adaptor) in program
                .adaptors
                .iter_enumerated()
                .filter(|(_, adaptor)| adaptor.parent.or(adaptor.level) == Some(id))
            {
                let (name, Table { table, .. }) = (&adaptor.decl.name, self.adaptor(index, id));
                let body = self.loaded(catalogs, adaptor.level.unwrap_or(id), &life);
                named.add(name, quote!(#rt::boxed(builder.adapt::<_, _, _, #body>(#rt::Some(node), #table))));
            }
            for (child_id, child) in
                program.levels.iter_enumerated().filter(|(_, child)| child.parents.contains(&id))
            {
                let (name, args) = (&child.decl.name, self.args(&child.params).0);
                let route = self.route(id, child_id, false, child.decl.span);
                let (child, body) = (self.level(child_id), self.loaded(catalogs, child_id, &life));
                let split = quote!(#rt::Split::<#level, #child, #args>);
                splits.extend(quote!((#level_name, #name) => #split::EXISTS,));
                walks.extend(quote! {
                    (#name, false) => #rt::boxed(builder.walk::<#route, #child, #body, #args>(#rt::Some(node))),
                    (#name, true) => #split::boxed::<#body>(builder, node),
                });
            }
            let (catalog, named) = (&catalogs[id], named.into_match(&rt));
            let (generics, outliving) = (self.generics.declared(Some(&life)), self.generics.outliving(&life));
            (self.private)(quote! {
                struct #catalog;
                impl #generics #rt::Catalog<#life, #level> for #catalog #outliving {
                    fn named(builder: &#rt::BuilderFor<'_, #level>, node: #rt::NodeId, name: &str) -> #rt::Boxed<#life, #level> {
                        #named
                    }
                    fn walk(builder: &#rt::BuilderFor<'_, #level>, node: #rt::NodeId, level: &str, parallel: bool) -> #rt::Boxed<#life, #level> {
                        match (level, parallel) { #walks _ => #rt::None }
                    }
                }
            });
        }
        (
            quote!(|level, name| match level { #finds _ => false }),
            quote!(|parent, child| match (parent, child) { #splits _ => false }),
        )
    }

    /// The steps of a loaded block, whose passes outlive `life`.
    fn loaded(&mut self, catalogs: &Catalogs, id: LevelId, life: &TokenStream) -> TokenStream {
        let (level, rt, catalog) = (self.level(id), &self.rt, &catalogs[id]);
        quote!(#rt::Loaded<#life, #level, #catalog>)
    }
}

/// For each level, the type that lists what can stand in its blocks.
type Catalogs = IndexVec<LevelId, Ident>;

/// A `match` on a name. It searches a sorted list, and names that are built alike share an arm, so that neither
/// compiling nor running it takes long with hundreds of passes.
#[derive(Default)]
struct Arms<'a> {
    /// Each name's arm.
    names: BTreeMap<&'a str, usize>,
    by_text: HashMap<String, usize>,
    bodies: Vec<TokenStream>,
}

impl<'a> Arms<'a> {
    fn add(&mut self, name: &'a str, body: TokenStream) {
        let arm = *self.by_text.entry(body.to_string()).or_insert_with(|| {
            self.bodies.push(body);
            self.bodies.len() - 1
        });
        self.names.entry(name).or_insert(arm);
    }

    fn into_match(self, rt: &Ident) -> TokenStream {
        let (names, arms, bodies) = (self.names.keys(), self.names.values(), &self.bodies);
        let numbers = 0..bodies.len();
        quote! {
            match builder.look_up(node, &[#((#names, #arms)),*], name) {
                #(#rt::Some(#numbers) => #bodies,)*
                _ => #rt::None,
            }
        }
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
        ..Outline::default()
    }
}
