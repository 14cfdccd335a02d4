//! The managers of one pipeline: a struct for each block, with a field for each step.
//!
//! Which walks a block with a `barrier` or an `enter` becomes depends on the settings. Such a block is cut at
//! those steps into stretches, each a struct like any other. An enum for each level lists what can stand at that
//! level, and the runtime strings its values together as the schedule says. No step is generated twice.

use std::collections::{BTreeMap, BTreeSet};

use pipeline_outline::{IndexVec, LevelId, Outline, StepId, StepKind, Test};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::docs::doc;
use super::names::{Names, camel, snake};
use super::{Emitter, Table};
use crate::program::Expansion;

/// A longer list of steps is cut into several structs: the time to compile a function grows faster than its size.
const MOST_FIELDS: usize = 32;

/// One field of a manager.
struct Field {
    name: String,
    doc: String,
    ty: TokenStream,
    /// The expression that builds it, or for a pass its table.
    build: TokenStream,
    /// If it is a pass, its step.
    pass: Option<Literal>,
}

/// The enum of what can stand at one level of the blocks that are split.
struct Parts {
    name: Ident,
    /// Each with the step that it is built for, or for a stretch its first and last.
    variants: Vec<(Field, StepId, Option<StepId>)>,
}

struct Managers<'a, 'e> {
    emitter: &'a mut Emitter<'e>,
    prefix: &'a Ident,
    expansion: &'a Expansion,
    outline: &'a Outline,
    /// For each step, whether it is or holds a `barrier` or an `enter`.
    splits: IndexVec<StepId, bool>,
    /// For each step, the last step inside it, or itself.
    last: IndexVec<StepId, StepId>,
    parts: BTreeMap<LevelId, Parts>,
    /// The walks that an `enter` goes above, each with that step's level.
    entered: BTreeSet<(StepId, LevelId)>,
}

impl Emitter<'_> {
    /// Declares a pipeline's managers, and gives the type of its root's.
    pub(super) fn managers(&mut self, prefix: &Ident, expansion: &Expansion) -> TokenStream {
        let outline = &expansion.outline;
        let mut splits: IndexVec<StepId, bool> = vec![false; outline.steps.len()].into();
        let mut last: IndexVec<StepId, StepId> = outline.steps.indices().collect();
        for (id, step) in outline.steps.iter_enumerated().rev() {
            splits[id] = matches!(step.kind, StepKind::Barrier(_) | StepKind::Enter { .. })
                || step.body.iter().any(|&inner| splits[inner]);
            last[id] = step.body.last().map_or(id, |&inner| last[inner]);
        }
        let (parts, entered) = Default::default();
        let mut managers =
            Managers { emitter: self, prefix, expansion, outline, splits, last, parts, entered };
        let root = managers.body(outline.root, &outline.body, &format!("The root of `{}`.", outline.name));
        for (level, parts) in std::mem::take(&mut managers.parts) {
            managers.declare_parts(level, parts);
        }
        root
    }
}

impl Managers<'_, '_> {
    /// The type that runs a list of steps.
    fn body(&mut self, level: LevelId, steps: &[StepId], about: &str) -> TokenStream {
        if steps.iter().any(|&step| self.splits[step]) {
            self.cut(level, steps);
            return self.parts_type(level);
        }
        let fields = if steps.len() <= MOST_FIELDS {
            steps.iter().filter_map(|&step| self.field(step)).collect()
        } else {
            let stretches = steps.chunks(MOST_FIELDS.pow((steps.len() - 1).ilog(MOST_FIELDS)));
            stretches.map(|stretch| self.stretch(level, stretch)).collect()
        };
        self.declare_struct(level, fields, about)
    }

    /// Adds the steps of a block that is split to their level's enum.
    fn cut(&mut self, level: LevelId, steps: &[StepId]) {
        for stretch in steps.chunk_by(|&a, &b| !self.splits[a] && !self.splits[b]).collect::<Vec<_>>() {
            let (first, step) = (stretch[0], &self.outline.steps[stretch[0]]);
            if !self.splits[first] {
                let field = self.stretch(level, stretch);
                self.add_part(level, field, first, Some(self.last[stretch[stretch.len() - 1]]));
                continue;
            }
            match step.kind {
                StepKind::Barrier(outer) => self.cut(outer, &step.body),
                StepKind::Enter { level: entered, above, .. } => {
                    self.cut(entered, &step.body);
                    let body = self.parts_type(entered);
                    let walk = self.block(first, self.outline.steps[above].level, body, true);
                    self.add_part(self.outline.steps[above].level, walk, first, None);
                    if self.entered.insert((above, entered)) {
                        let body = self.parts_type(self.outline.body_level(above));
                        let walk = self.block(above, entered, body, true);
                        self.add_part(entered, walk, above, None);
                    }
                }
                StepKind::When(ref test) => {
                    let when = self.when(first, test, true);
                    self.add_part(level, when, first, None);
                }
                _ => {
                    let body = self.body(self.outline.body_level(first), &step.body, "");
                    let block = self.block(first, level, body, true);
                    self.add_part(level, block, first, None);
                }
            }
        }
    }

    fn field(&mut self, id: StepId) -> Option<Field> {
        let step = &self.outline.steps[id];
        match &step.kind {
            StepKind::Reject(_) => None,
            StepKind::When(test) => Some(self.when(id, test, false)),
            StepKind::Pass(pass) => {
                let Table { ty, table } = self.emitter.pass(pass.pass, step.level);
                let (rt, step) = (&self.emitter.rt, Literal::usize_unsuffixed(id.index()));
                let name = pass.label.as_deref().unwrap_or(self.outline.step_name(id)).to_owned();
                let ty = quote!(#rt::Option<#ty>);
                Some(Field { name, doc: self.describe(id), ty, build: table, pass: Some(step) })
            }
            _ => {
                let about =
                    format!("The steps of the `{}` block at {}.", self.outline.step_name(id), step.location);
                let body = self.body(self.outline.body_level(id), &step.body, &about);
                Some(self.block(id, step.level, body, false))
            }
        }
    }

    /// A walk, a `repeat` or an adaptor. It stands at the level `outer`, which an `enter` can make another than it is written at.
    fn block(&mut self, id: StepId, outer: LevelId, body: TokenStream, is_part: bool) -> Field {
        let (step, inner) = (&self.outline.steps[id], self.outline.body_level(id));
        let (rt, level, node) = (self.emitter.rt.clone(), self.emitter.level(inner), self.node(id, is_part));
        let (ty, build) = match step.kind {
            StepKind::Repeat(_) => (quote!(#rt::Repeat<#body>), quote!(builder.repeat::<#level, _>(#node))),
            StepKind::Adaptor { adaptor, .. } => {
                let Table { ty, table } = self.emitter.adaptor(adaptor, step.level);
                let outer = self.emitter.level(step.level);
                (quote!(#rt::Adapted<#outer, #level, #ty, #body>), quote!(builder.adapt(#node, #table)))
            }
            _ => {
                let parallel = matches!(step.kind, StepKind::Walk { parallel: true, .. });
                let route = self.emitter.route(outer, inner, parallel, self.expansion.origins[id].span);
                let args = self.emitter.args(&self.emitter.compilation.program.levels[inner].params).0;
                match parallel {
                    true => {
                        (quote!(#rt::Fresh<#route, #level, #body, #args>), quote!(builder.parallel(#node)))
                    }
                    false => (quote!(#rt::Walked<#route, #level, #body, #args>), quote!(builder.walk(#node))),
                }
            }
        };
        let name = self.outline.step_name(id).to_owned();
        Field { name, doc: self.describe(id), ty: quote!(#rt::Option<#ty>), build, pass: None }
    }

    fn when(&mut self, id: StepId, test: &Test, is_part: bool) -> Field {
        let step = &self.outline.steps[id];
        let rt = &self.emitter.rt;
        let mut branches = [(); 2].map(|()| quote!(#rt::Manager<()>));
        for (ty, &branch) in branches.iter_mut().zip(&step.body) {
            let about = format!("A branch of the `when` at {}.", step.location);
            *ty = self.body(step.level, &self.outline.steps[branch].body, &about);
        }
        let ((test, ask), level) = (self.test(test, step.level), self.emitter.level(step.level));
        let (rt, node) = (&self.emitter.rt, self.node(id, is_part));
        Field {
            name: "when".to_owned(),
            doc: self.describe(id),
            ty: quote!(#rt::Option<#rt::When<#test, #(#rt::Branch<#branches>),*>>),
            build: quote!(builder.when::<#level, _, _, _>(#node, |questions| #rt::Some(#ask))),
            pass: None,
        }
    }

    /// The type of a test, and the expression that builds it.
    fn test(&mut self, test: &Test, level: LevelId) -> (TokenStream, TokenStream) {
        let rt = self.emitter.rt.clone();
        match test {
            Test::Ask(predicate, _) => {
                let (Table { ty, table }, level) =
                    (self.emitter.predicate(*predicate, level), self.emitter.level(level));
                (quote!(#rt::Asked<#level, #ty>), quote!(questions.ask(#table)?))
            }
            Test::Not(inner) => {
                let (ty, ask) = self.test(inner, level);
                (quote!(#rt::Not<#ty>), quote!(#rt::Not(#ask)))
            }
            Test::And(parts) => self.chain(&quote!(#rt::And), parts, level),
            Test::Or(parts) => self.chain(&quote!(#rt::Or), parts, level),
        }
    }

    /// A list of pairs would reach `rustc`'s recursion limit; a tree of them does not.
    fn chain(&mut self, join: &TokenStream, parts: &[Test], level: LevelId) -> (TokenStream, TokenStream) {
        if let [part] = parts {
            return self.test(part, level);
        }
        let (left, right) = parts.split_at(parts.len() / 2);
        let ((left, ask_left), (right, ask_right)) =
            (self.chain(join, left, level), self.chain(join, right, level));
        (quote!(#join<#left, #right>), quote!(#join(#ask_left, #ask_right)))
    }

    /// A part is built for a node that it is given; a field looks up its own.
    fn node(&self, id: StepId, is_part: bool) -> TokenStream {
        let (rt, number) = (&self.emitter.rt, Literal::usize_unsuffixed(id.index()));
        if is_part { quote!(#rt::Some(node)) } else { quote!(builder.node(#number)) }
    }

    /// Some of a block's steps, which are all there are up to a barrier, or as many as one struct should hold.
    fn stretch(&mut self, level: LevelId, steps: &[StepId]) -> Field {
        let doc = format!("The steps from {} on.", self.outline.steps[steps[0]].location);
        let (ty, level) = (self.body(level, steps, &doc), self.emitter.level(level));
        let rt = &self.emitter.rt;
        let build = quote!(builder.stretch::<#level, _>());
        Field { name: "steps".to_owned(), doc, ty: quote!(#rt::Option<#ty>), build, pass: None }
    }

    fn describe(&self, id: StepId) -> String {
        let step = &self.outline.steps[id];
        let hook =
            self.outline.sites.phase_of(step.site).map(|hook| format!(", in `{hook}`")).unwrap_or_default();
        format!("{}{hook}{}", step.location, if step.when.is_some() { ", under a condition" } else { "" })
    }

    fn parts(&mut self, level: LevelId) -> &mut Parts {
        self.parts.entry(level).or_insert_with(|| {
            let name = format!("{}{}Part", self.prefix, camel(&self.outline.levels[level].name));
            Parts { name: self.emitter.names.unique(&name), variants: Vec::new() }
        })
    }

    fn parts_type(&mut self, level: LevelId) -> TokenStream {
        let name = self.parts(level).name.clone();
        let (rt, ir) = (&self.emitter.rt, self.emitter.generics.named(None));
        quote!(#rt::Parts<#name #ir>)
    }

    fn add_part(&mut self, level: LevelId, field: Field, first: StepId, last: Option<StepId>) {
        self.parts(level).variants.push((field, first, last));
    }

    fn declare_struct(&mut self, level_id: LevelId, fields: Vec<Field>, about: &str) -> TokenStream {
        let name = self.emitter.names.unique(&format!(
            "{}{}Steps",
            self.prefix,
            camel(&self.outline.levels[level_id].name)
        ));
        let level = self.emitter.level(level_id);
        let mut scope = Names::default();
        let marker = scope.unique("_ir");
        let names: Vec<Ident> = fields.iter().map(|field| scope.unique(&snake(&field.name))).collect();
        let rt = &self.emitter.rt;
        let (steps, visits): (Vec<_>, Vec<_>) = (fields.iter().zip(&names).enumerate())
            .map(|(index, (Field { build, pass, .. }, name))| {
                match (Literal::usize_unsuffixed(index), pass) {
                    (index, Some(step)) => {
                        (quote!(#step), quote!(visitor.pass(#index, &mut self.#name, #build)))
                    }
                    (index, None) => {
                        (quote!(#rt::BLOCK), quote!(visitor.block(#index, &mut self.#name, |builder| #build)))
                    }
                }
            })
            .unzip();
        let (docs, types) = (
            fields.iter().map(|field| self.emitter.comment(|| field.doc.clone())).collect::<Vec<_>>(),
            fields.iter().map(|field| &field.ty),
        );
        let Emitter { rt, generics, visitor, private, .. } = &mut *self.emitter;
        let (declared, named, phantom) = (generics.declared(None), generics.named(None), generics.marker());
        let (marker_field, marker_value) = match generics.is_empty() {
            true => (quote!(), quote!()),
            false => (quote!(#marker: #phantom), quote!(#marker: #rt::PhantomData)),
        };
        let about = doc(about);
        private(quote! {
            #about
            struct #name #declared { #(#docs #names: #types,)* #marker_field }
            impl #declared #rt::Fields<#level> for #name #named {
                const STEPS: &'static [usize] = &[#(#steps),*];
                fn empty() -> Self { Self { #(#names: #rt::None,)* #marker_value } }
                #[inline(always)]
                fn each<#visitor: #rt::FieldVisitor<#level>>(&mut self, visitor: &mut #visitor) -> bool {
                    #(#visits &&)* true
                }
            }
        });
        quote!(#rt::Listed<#name #named>)
    }

    fn declare_parts(&mut self, level_id: LevelId, Parts { name, variants }: Parts) {
        let level = self.emitter.level(level_id);
        let mut scope = Names::default();
        let none = scope.unique("Nothing");
        let (mut declarations, mut builds, mut visits) = (Vec::new(), Vec::new(), Vec::new());
        for (field, first, last) in &variants {
            let variant = scope.unique(&camel(&field.name));
            let (doc, ty, build, rt) = (doc(&field.doc), &field.ty, &field.build, &self.emitter.rt);
            let first = Literal::usize_unsuffixed(first.index());
            declarations.push(quote!(#doc #variant(#ty)));
            builds.push(match last.map(|last| Literal::usize_unsuffixed(last.index())) {
                Some(last) => quote!(#first..=#last => (Self::#variant(#build), #rt::Some(#last))),
                None => quote!(#first => (Self::#variant(#build), #rt::None)),
            });
            visits.push(quote!(Self::#variant(part) => visitor.block(part.as_mut())));
        }
        let about =
            doc(&format!("What barriers can make of the `{}` blocks.", self.outline.levels[level_id].name));
        let Emitter { rt, generics, visitor, private, .. } = &mut *self.emitter;
        let (declared, named, phantom) = (generics.declared(None), generics.named(None), generics.marker());
        private(quote! {
            #about
            enum #name #declared { #(#declarations,)* #none(#phantom) }
            impl #declared #rt::Part<#level> for #name #named {
                fn build(builder: &#rt::BuilderFor<'_, #level>, node: #rt::NodeId) -> (Self, #rt::Option<usize>) {
                    match builder.step(node) {
                        #(#builds,)*
                        step => ::core::unreachable!("step {step} cannot stand at this level"),
                    }
                }
            }
            impl #declared #rt::Steps<#level> for #name #named {
                fn each<#visitor: #rt::Visitor<#level>>(&mut self, visitor: &mut #visitor) -> bool {
                    match self { #(#visits,)* Self::#none(_) => true }
                }
            }
        });
    }
}
