//! Syntax trees to declarations and typed bodies. Finds every error that one item shows by itself.

pub(crate) mod body;
pub(crate) mod cycles;
mod edits;
mod items;
pub(crate) mod levels;
mod names;
mod steps;
mod values;
mod visibility;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use pipeline_outline::{ExprId, PropertyId};

use self::body::{Bodies, Definition, Doubt, Step};
use self::items::Items;
use self::names::Namespaces;
use self::values::Slot;
use self::visibility::Visibility;
use crate::diagnostic::Reporter;
use crate::exprs::Exprs;
use crate::hash::IdSet;
use crate::limits::Budget;
use crate::load::Loaded;
use crate::program::Program;
use crate::source::{FileId, SourceMap, Span};
use crate::syntax::ast;

/// Fills in the declarations of the loaded program, and returns what they hold.
pub(crate) fn resolve(
    loaded: &mut Loaded,
    exprs: &mut Exprs,
    budget: &mut Budget,
    reporter: &mut Reporter,
) -> Bodies {
    let files = std::mem::take(&mut loaded.program.files);
    let broken_items = files.iter().flat_map(|file| &file.broken).filter(|broken| broken.is_item);
    let mut resolver = Resolver {
        sources: &loaded.sources,
        files: &files,
        visibility: Visibility::new(&loaded.order, &loaded.program.imports),
        program: &mut loaded.program,
        exprs,
        budget,
        reporter,
        names: Namespaces::default(),
        incomplete: loaded.incomplete,
        broken_words: broken_items.flat_map(|broken| &broken.words).map(String::as_str).collect(),
        not_imported: IdSet::default(),
        option_slots: Vec::new(),
        signatures: Signatures::default(),
        doubted_properties: Vec::new(),
    };
    let items = resolver.declare_all(loaded.order.iter().flat_map(|file| &files[file.0 as usize].items));
    let defaults = resolver.define_all(&items);
    let (mut hooks, mut pipelines) = resolver.bodies(&items);
    let Resolver { visibility, doubted_properties, .. } = resolver;

    let program = &mut loaded.program;
    cycles::break_inheritance(program, reporter);
    cycles::break_splices(program, &mut hooks, &mut pipelines, reporter);
    levels::check_all(program, &hooks, &pipelines, reporter);
    program.files = files;
    Bodies { hooks, pipelines, defaults, visibility, doubted_properties }
}

struct Resolver<'a> {
    sources: &'a SourceMap,
    files: &'a [ast::File],
    program: &'a mut Program,
    exprs: &'a mut Exprs,
    budget: &'a mut Budget,
    reporter: &'a mut Reporter,
    names: Namespaces<'a>,
    visibility: Visibility,
    incomplete: bool,
    /// The words of items with syntax errors.
    broken_words: HashSet<&'a str>,
    /// The pairs of files for which a missing import has been reported.
    not_imported: IdSet<(FileId, FileId)>,
    /// By `OptionId`.
    option_slots: Vec<Rc<Slot<'a>>>,
    signatures: Signatures<'a>,
    doubted_properties: Vec<PropertyId>,
}

/// What a use needs to know of each declaration that has parameters.
#[derive(Default)]
struct Signatures<'a> {
    levels: Vec<Rc<Signature<'a>>>,
    passes: Vec<Rc<Signature<'a>>>,
    adaptors: Vec<Rc<Signature<'a>>>,
}

struct Signature<'a> {
    name: &'a ast::Name,
    params: Vec<Rc<Slot<'a>>>,
    /// Each parameter's index.
    by_name: HashMap<&'a str, usize>,
    /// For a pass, the parts of each clause's condition, operands first.
    conditions: Vec<Rc<[ExprId]>>,
}

impl<'a> Resolver<'a> {
    fn bodies(&mut self, items: &Items<'a>) -> (Vec<Vec<Step>>, Vec<Definition>) {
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
