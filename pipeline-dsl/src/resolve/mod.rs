//! Syntax trees to declarations and typed bodies. Finds every error that one item shows by itself.

pub(crate) mod body;
pub(crate) mod cycles;
mod edits;
mod items;
pub(crate) mod levels;
mod names;
mod resolver;
mod slots;
mod steps;
mod symbols;
pub(crate) mod terms;
mod values;
mod visibility;

use pipeline_outline::IndexVec;

use self::body::{Bodies, Definition, Doubt, Step};
use self::items::Items;
use self::resolver::Resolver;
use self::terms::Terms;
use self::visibility::Visibility;
use crate::diagnostic::Reporter;
use crate::limits::Budget;
use crate::load::Loaded;
use crate::program::{HookId, PipelineId};
use crate::source::Span;
use crate::syntax::ast;

/// Fills in the declarations of the loaded program, and returns what they hold.
pub(crate) fn resolve(loaded: &mut Loaded, budget: &mut Budget, reporter: &mut Reporter) -> Bodies {
    let files = std::mem::take(&mut loaded.program.files);
    let broken_items = files.iter().flat_map(|file| &file.broken).filter(|broken| broken.is_item);
    let mut resolver = Resolver {
        sources: &loaded.sources,
        files: &files,
        visibility: Visibility::new(&loaded.order, &loaded.program.imports),
        program: &mut loaded.program,
        terms: Terms::new(),
        budget,
        reporter,
        names: Default::default(),
        incomplete: loaded.incomplete,
        broken_words: broken_items.flat_map(|broken| &broken.words).map(String::as_str).collect(),
        not_imported: Default::default(),
        option_slots: IndexVec::new(),
        reads: IndexVec::new(),
        conditions: IndexVec::new(),
        signatures: Default::default(),
        doubted_properties: Vec::new(),
    };
    let items = resolver.declare_all(loaded.order.iter().flat_map(|file| &files[file.0 as usize].items));
    let defaults = resolver.define_all(&items);
    let (mut hooks, mut pipelines) = resolver.bodies(&items);
    let Resolver { reads, conditions, terms, visibility, doubted_properties, .. } = resolver;

    let program = &mut loaded.program;
    cycles::break_inheritance(program, reporter);
    cycles::break_splices(program, &mut hooks.raw, &mut pipelines.raw, reporter);
    levels::check_all(program, &hooks.raw, &pipelines.raw, reporter);
    program.files = files;
    Bodies { hooks, pipelines, defaults, reads, conditions, terms, visibility, doubted_properties }
}

impl<'a> Resolver<'a> {
    fn bodies(
        &mut self,
        items: &Items<'a>,
    ) -> (IndexVec<HookId, Vec<Step>>, IndexVec<PipelineId, Definition>) {
        let hooks = items.hooks.iter().map(|&(span, body)| self.item_steps(span, body)).collect();
        let pipelines = items.pipelines.iter().map(|item| match &item.kind {
            ast::ItemKind::Target { edits, .. } => {
                let mut target = self.target(edits);
                target.doubt.anything |= self.has_broken_text(item.span);
                target
            }
            ast::ItemKind::Pipeline { body, .. } => {
                Definition { steps: self.item_steps(item.span, Some(body)), ..Definition::default() }
            }
            _ => unreachable!("only pipelines and targets are in this list"),
        });
        (hooks, pipelines.collect())
    }

    fn item_steps(&mut self, item: Span, body: Option<&ast::Block>) -> Vec<Step> {
        let mut steps = self.steps(body, false);
        if self.has_broken_text(item) {
            steps.push(Step { kind: body::Kind::Faulty(Doubt::anything()), span: item, body: Vec::new() });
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
