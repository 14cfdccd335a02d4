//! For each level, what can stand in a block whose steps are boxed: one that is loaded, or generated with `boxed`.

use std::collections::{BTreeMap, HashSet};

use pipeline_outline::{AdaptorId, IndexVec, LevelId, PassId, PredicateId, StepId, StepKind, Test};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::Emitter;
use super::names::camel;
use crate::program::{Expansion, Pipeline};

pub(super) struct Catalogs {
    /// The type that implements `Catalog` for each level.
    pub(super) types: IndexVec<LevelId, Ident>,
    /// The registry's closures of these names.
    pub(super) finds: TokenStream,
    pub(super) splits: TokenStream,
}

/// What a step needs of its level's catalog.
#[derive(PartialEq, Eq, Hash)]
enum Item {
    Pass(PassId),
    Adaptor(AdaptorId),
    Predicate(PredicateId),
    Walk(LevelId),
}

impl Emitter<'_> {
    /// A registry has every declared item. Without one, only those that the pipelines use need a Rust type.
    pub(super) fn catalogs(&mut self, pipelines: &[(&Pipeline, &Expansion)]) -> Catalogs {
        let program = &self.compilation.program;
        let (mut used, has_registry) = (HashSet::new(), self.options.items.have_registry());
        if matches!(self.options.items, super::Items::Types { boxed: true, .. }) {
            pipelines.iter().for_each(|(_, expansion)| self.gather(expansion, &mut used));
        }
        let types: IndexVec<LevelId, Ident> = (program.levels.iter())
            .map(|level| self.names.unique(&format!("{}Catalog", camel(&level.decl.name))))
            .collect();
        let mut levels: HashSet<LevelId> = pipelines.iter().map(|(_, it)| it.outline.root).collect();
        levels.extend(used.iter().flat_map(|(level, item)| match *item {
            Item::Walk(inner) => [*level, inner],
            Item::Adaptor(id) => [*level, program.adaptors[id].level.unwrap_or(*level)],
            _ => [*level; 2],
        }));
        let (mut finds, mut splits) = (quote!(), quote!());
        for here in program.levels.indices().filter(|level| has_registry || levels.contains(level)) {
            let (level, number, rt) = (self.level(here), here.index(), &self.rt);
            finds.extend(quote!(#number => <#level as #rt::Level>::find_pass(name).is_some(),));
            splits.extend(self.catalog(&types, here, &|item| has_registry || used.contains(&(here, item))));
        }
        Catalogs {
            types,
            finds: quote!(|level, name| match level { #finds _ => false }),
            splits: quote!(|parent, child| match (parent, child) { #splits _ => false }),
        }
    }

    /// Adds what a pipeline uses, and has `rustc` check its walks as it does those of a typed one.
    fn gather(&mut self, expansion: &Expansion, used: &mut HashSet<(LevelId, Item)>) {
        let outline = &expansion.outline;
        for (id, step) in outline.steps.iter_enumerated() {
            let mut walk = |step: StepId, outer, inner, parallel| {
                self.route(outer, inner, parallel, expansion.origins[step].span);
                (outer, Item::Walk(inner))
            };
            match step.kind {
                StepKind::Pass(ref pass) => used.extend([(step.level, Item::Pass(pass.pass))]),
                StepKind::Adaptor { adaptor, .. } => used.extend([(step.level, Item::Adaptor(adaptor))]),
                StepKind::Walk { level, parallel, .. } => {
                    used.extend([walk(id, step.level, level, parallel)])
                }
                StepKind::Enter { level, above, .. } => {
                    let parallel = matches!(outline.steps[above].kind, StepKind::Walk { parallel: true, .. });
                    used.extend([
                        walk(id, outline.steps[above].level, level, false),
                        walk(above, level, outline.body_level(above), parallel),
                    ]);
                }
                StepKind::When(ref test) => {
                    used.extend(test.leaves().into_iter().filter_map(|leaf| match leaf {
                        Test::Ask(predicate, _) => Some((step.level, Item::Predicate(*predicate))),
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
    }

    /// Implements `Catalog` for a level, with the items that it `has`. Gives its arms of `splits`.
    fn catalog(
        &mut self,
        types: &IndexVec<LevelId, Ident>,
        here: LevelId,
        has: &dyn Fn(Item) -> bool,
    ) -> TokenStream {
        let (program, level) = (&self.compilation.program, self.level(here));
        let (rt, life) = (self.rt.clone(), self.generics.fresh("'passes"));
        let [mut passes, mut adaptors, mut predicates] = [(); 3].map(|()| Arms::default());
        for (id, pass) in program.passes.iter_enumerated() {
            if pass.levels.contains(&here) && has(Item::Pass(id)) {
                passes.add(id.index(), self.boxed_pass(id, here));
            }
        }
        for (id, predicate) in program.predicates.iter_enumerated() {
            if predicate.levels.contains(&here) && has(Item::Predicate(id)) {
                let table = self.predicate(id, here).table;
                predicates.add(id.index(), quote!(questions.boxed(#table)));
            }
        }
        for (id, adaptor) in program.adaptors.iter_enumerated() {
            if adaptor.parent.or(adaptor.level) == Some(here) && has(Item::Adaptor(id)) {
                let table = self.adaptor(id, here).table;
                let body = self.loaded(types, adaptor.level.unwrap_or(here), &life);
                adaptors.add(
                    id.index(),
                    quote!(#rt::boxed(builder.adapt::<_, _, _, #body>(#rt::Some(node), #table))),
                );
            }
        }
        let (mut walks, mut splits, number) = (quote!(), quote!(), here.index());
        for (id, child) in program.levels.iter_enumerated() {
            if child.parents.contains(&here) && has(Item::Walk(id)) {
                let (args, route) =
                    (self.args(&child.params).0, self.route(here, id, false, child.decl.span));
                let (child, body, id) = (self.level(id), self.loaded(types, id, &life), id.index());
                let split = quote!(#rt::Split::<#level, #child, #args>);
                splits.extend(quote!((#number, #id) => #split::EXISTS,));
                walks.extend(quote! {
                    (#id, false) => #rt::boxed(builder.walk::<#route, #child, #body, #args>(#rt::Some(node))),
                    (#id, true) => #split::boxed::<#body>(builder, node),
                });
            }
        }

        let (generics, outliving) = (self.generics.declared(Some(&life)), self.generics.outliving(&life));
        let (catalog, boxed) = (&types[here], quote!(#rt::Boxed<#life, #level>));
        let params = quote!(builder: &#rt::BuilderFor<'_, #level>, node: #rt::NodeId, id: usize);
        let signature = quote!((site: &#rt::Site<'_, #rt::IrOf<#level>>, id: usize) -> #rt::Option<#rt::Boxing<#life, #level>>);
        let (passes, adaptors, predicates) = (passes.list(), adaptors.list(), predicates.list());
        let (mut parts, mut calls) = (Vec::new(), Vec::new());
        for (index, arms) in passes.chunks(MOST_ARMS).enumerate() {
            let (name, types) = (quote::format_ident!("passes_{index}"), self.generics.turbofish());
            calls.push(quote!(Self::#name #types));
            parts.push(quote! {
                fn #name #generics #signature #outliving { #rt::Some(match id { #(#arms)* _ => return #rt::None }) }
            });
        }
        (self.private)(quote! {
            struct #catalog;
            impl #catalog { #(#parts)* }
            impl #generics #rt::Catalog<#life, #level> for #catalog #outliving {
                fn pass #signature { #rt::first_of(&[#(#calls),*], site, id) }
                fn adaptor(#params) -> #boxed { match id { #(#adaptors)* _ => #rt::None } }
                fn walk(#params, parallel: bool) -> #boxed { match (id, parallel) { #walks _ => #rt::None } }
                fn predicate(questions: &mut #rt::Questions<'_, '_, #rt::IrOf<#level>>, id: usize) -> #rt::BoxedPredicate<#life, #level> {
                    match id { #(#predicates)* _ => #rt::None }
                }
            }
        });
        splits
    }

    /// The boxed steps of a block, whose passes outlive `life`.
    pub(super) fn loaded(
        &mut self,
        types: &IndexVec<LevelId, Ident>,
        id: LevelId,
        life: &TokenStream,
    ) -> TokenStream {
        let (level, rt, catalog) = (self.level(id), &self.rt, &types[id]);
        quote!(#rt::Loaded<#life, #level, #catalog>)
    }
}

/// More passes are shared among several functions: the time to compile one grows faster than its size.
const MOST_ARMS: usize = 32;

/// The arms of a `match` on an id. Items that are built alike share one, so that hundreds of passes compile quickly.
#[derive(Default)]
struct Arms(BTreeMap<String, (Vec<Literal>, TokenStream)>);

impl Arms {
    fn add(&mut self, id: usize, body: TokenStream) {
        self.0.entry(body.to_string()).or_insert((Vec::new(), body)).0.push(Literal::usize_unsuffixed(id));
    }

    fn list(self) -> Vec<TokenStream> {
        self.0.into_values().map(|(ids, body)| quote!(#(#ids)|* => #body,)).collect()
    }
}
