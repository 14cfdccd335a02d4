//! `registry()`: every declared level, pass and adaptor by name, for pipelines that are loaded at run time.

use std::collections::{BTreeMap, HashMap, HashSet};

use pipeline_outline::{LevelId, Outline};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::export::named_files;
use super::names::snake;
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

        let catalog = self.names.unique("Catalog");
        let (finds, splits) = self.catalog(&catalog);
        let (names, texts): (Vec<_>, Vec<_>) =
            named_files(&self.compilation.sources, true).map(|(name, file)| (name, &file.text)).unzip();
        let (sources, rt, ir) = (self.names.unique("SOURCES"), self.rt.clone(), self.ir.clone());
        (self.private)(quote!(const #sources: &[#rt::Source] = &[#((#names, #texts)),*];));

        let (runtime, allow) = (&self.options.runtime, allow());
        (self.public)(quote!(#[doc(hidden)] #allow struct #catalog;));
        for (index, &root) in roots.iter().enumerate() {
            let level_name = &program.levels[root].decl.name;
            let prefix = if index == 0 { String::new() } else { format!("{}_", snake(level_name)) };
            let function = self.names.unique(&format!("{prefix}registry"));
            if self.options.items == Items::Definitions {
                self.definitions(&catalog, &prefix, root, generated);
            }
            let embedded = self.embed("declarations", &declarations(program, root));
            let (alias, level, loaded) =
                (self.level(root), self.path(&program.levels[root].binding), self.loaded(&catalog, root));
            (self.private)(quote! {
                impl #catalog {
                    fn #function #ir() -> #runtime::Registry<#alias> {
                        #embedded.registry::<#alias>(#sources, #finds, #splits, #rt::run_fresh::<#alias, #loaded>)
                    }
                }
            });
            (self.public)(quote! {
                /// The levels, passes and `.pipeline` files that are compiled in, for loading pipelines at run time.
                #allow
                pub fn #function #ir() -> #runtime::Registry<#level> {
                    #catalog::#function()
                }
            });
        }
    }

    /// The function that finds a pipeline of the level `root` by its name. Only that one's outline is decoded.
    fn definitions(
        &mut self,
        catalog: &Ident,
        prefix: &str,
        root: LevelId,
        generated: &[(&Pipeline, &Expansion)],
    ) {
        let function = self.names.unique(&format!("{prefix}definition"));
        let outlines = generated.iter().map(|(_, expansion)| &expansion.outline);
        let (names, embedded): (Vec<&String>, Vec<Ident>) = (outlines.filter(|outline| outline.root == root))
            .map(|outline| (&outline.name, self.embed(&outline.name, outline)))
            .unzip();
        let (alias, loaded) = (self.level(root), self.loaded(catalog, root));
        let level = self.path(&self.compilation.program.levels[root].binding);
        let (rt, ir, runtime, allow) = (&self.rt, &self.ir, &self.options.runtime, allow());
        (self.private)(quote! {
            impl #catalog {
                fn #function #ir(name: &str) -> #rt::Option<#runtime::Definition<#alias>> {
                    let embedded: &#rt::Embedded = match name { #(#names => &#embedded,)* _ => return #rt::None };
                    #rt::Some(embedded.definition::<#alias>(#rt::run_fresh::<#alias, #loaded>))
                }
            }
        });
        (self.public)(quote! {
            /// The pipeline or target of this name, before its options are set.
            #allow
            pub fn #function #ir(name: &str) -> ::core::option::Option<#runtime::Definition<#level>> {
                #catalog::#function(name)
            }
        });
    }

    /// Implements `Catalog` at each level. Gives the registry's `finds` and `splits`.
    fn catalog(&mut self, catalog: &Ident) -> (TokenStream, TokenStream) {
        let program = &self.compilation.program;
        let (rt, ir, life) = (self.rt.clone(), self.ir.clone(), self.life());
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
                let body = self.loaded(catalog, adaptor.level.unwrap_or(id));
                named.add(name, quote!(#rt::boxed(builder.adapt::<_, _, _, #body>(#rt::Some(node), #table))));
            }
            for (child_id, child) in
                program.levels.iter_enumerated().filter(|(_, child)| child.parents.contains(&id))
            {
                let (name, args) = (&child.decl.name, self.args(&child.params));
                let (child, body) = (self.level(child_id), self.loaded(catalog, child_id));
                let split = quote!(#rt::Split::<#level, #child, #args>);
                splits.extend(quote!((#level_name, #name) => #split::EXISTS,));
                walks.extend(quote! {
                    (#name, false) => #rt::boxed(builder.walk::<#child, #body, #args>(#rt::Some(node))),
                    (#name, true) => #split::walk::<#body>(builder, node),
                });
            }
            let named = named.into_match(&rt);
            (self.private)(quote! {
                impl #ir #rt::Catalog<#life, #level> for #catalog {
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

    fn loaded(&mut self, catalog: &Ident, level: LevelId) -> TokenStream {
        let level = self.level(level);
        let (rt, life) = (&self.rt, self.life());
        quote!(#rt::Loaded<#life, #level, #catalog>)
    }

    /// What passes outlive.
    fn life(&self) -> TokenStream {
        if self.ir.is_empty() { quote!('static) } else { quote!('ir) }
    }
}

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
            match #rt::look_up(&[#((#names, #arms)),*], name) {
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
