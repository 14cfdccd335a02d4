//! Syntax trees to declarations and typed bodies. Finds every error that one item shows by itself.

mod args;
pub(crate) mod body;
pub(crate) mod cycles;
mod declare;
mod edits;
mod items;
pub(crate) mod levels;
mod names;
mod outside;
mod resolver;
pub(crate) mod scopes;
mod slots;
mod steps;
pub(crate) mod symbols;
pub(crate) mod terms;
mod tuning;
mod types;
mod values;
mod visibility;

use pipeline_outline::IndexVec;

use self::body::{Bodies, Definition, Doubt, Step};
use self::resolver::Resolver;
use self::scopes::Scopes;
use self::terms::Terms;
use crate::diagnostic::Reporter;
use crate::limits::Budget;
use crate::load::Loaded;
use crate::program::{HookId, PipelineId};
use crate::source::Span;
use crate::syntax::ast::{self, ItemKind};

/// Fills in the declarations of the loaded program, and returns what they hold.
pub(crate) fn resolve(loaded: &mut Loaded, budget: &mut Budget, reporter: &mut Reporter) -> Bodies {
    let files = std::mem::take(&mut loaded.program.files);
    let broken_items = files.iter().flat_map(|file| &file.broken).filter(|broken| broken.is_item);
    let mut resolver = Resolver {
        sources: &loaded.sources,
        files: &files,
        scopes: Scopes::new(&loaded.order, &loaded.program.imports),
        program: &mut loaded.program,
        terms: Terms::new(),
        budget,
        reporter,
        incomplete: loaded.incomplete,
        broken_words: broken_items.flat_map(|broken| &broken.words).map(String::as_str).collect(),
        not_imported: Default::default(),
        option_slots: IndexVec::new(),
        reads: IndexVec::new(),
        conditions: IndexVec::new(),
        signatures: Default::default(),
        alternatives: IndexVec::new(),
        params: None,
        param_reads: 0,
        when_depth: 0,
        doubted_properties: Vec::new(),
    };
    let items: Vec<_> = loaded.order.iter().flat_map(|file| &files[file.0 as usize].items).collect();
    resolver.declare_all(&items);
    let defaults = resolver.define_all(&items);
    let (mut hooks, mut pipelines) = resolver.bodies(&items);
    items.iter().for_each(|item| resolver.tuning(item));
    resolver.name_for_outside();
    let applied = loaded.with.iter().filter_map(|(file, name)| resolver.extension(*file, name)).collect();
    let Resolver { reads, conditions, terms, scopes, doubted_properties, .. } = resolver;

    let program = &mut loaded.program;
    levels::choose_roots(program, &pipelines.raw);
    cycles::break_inheritance(program, reporter);
    cycles::break_splices(program, &mut hooks.raw, &mut pipelines.raw, reporter);
    levels::check_all(program, &hooks.raw, &pipelines.raw, reporter);
    program.files = files;
    Bodies { hooks, pipelines, defaults, reads, conditions, terms, scopes, applied, doubted_properties }
}

impl Resolver<'_> {
    fn bodies(
        &mut self,
        items: &[&ast::Item],
    ) -> (IndexVec<HookId, Vec<Step>>, IndexVec<PipelineId, Definition>) {
        let (mut hooks, mut pipelines) = (IndexVec::new(), IndexVec::new());
        for item in items {
            match &item.kind {
                ItemKind::Hook { signature, body, .. } => {
                    _ = hooks.push(self.item_steps(item.span, signature, body.as_ref()))
                }
                ItemKind::Pipeline { signature, body, .. } => {
                    let steps = self.item_steps(item.span, signature, Some(body));
                    let defaults =
                        self.signatures[&signature.name.span].params.iter().map(|it| it.default).collect();
                    pipelines.push(Definition { defaults, steps, ..Definition::default() });
                }
                ItemKind::Target { edits, .. } => {
                    let mut target = self.target(edits);
                    target.doubt.anything |= self.has_broken_text(item.span);
                    pipelines.push(target);
                }
                _ => {}
            }
        }
        (hooks, pipelines)
    }

    fn item_steps(&mut self, item: Span, signature: &ast::Signature, body: Option<&ast::Block>) -> Vec<Step> {
        self.params = self.signatures.get(&signature.name.span).cloned();
        let mut steps = self.steps(body, false);
        self.params = None;
        if self.has_broken_text(item) {
            steps.push(Step::new(body::Kind::Faulty(Doubt::anything()), item, Vec::new()));
        }
        steps
    }

    fn has_broken_text(&self, item: Span) -> bool {
        // A broken last statement lies past the end of an item that lacks its `}`, which has the same effect.
        let file = &self.files[item.file.0 as usize];
        let unclosed = !self.sources.text(item).ends_with(['}', ';']);
        unclosed
            || file.broken.iter().any(|broken| {
                !broken.is_item && item.start <= broken.span.start && broken.span.start <= item.end
            })
    }
}
