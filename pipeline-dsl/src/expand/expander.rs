//! The state that all parts of this stage share. Each part adds its methods.

use pipeline_outline::{ExprId, NameId, SiteId};

use super::bind::{Binder, FrameId};
use super::draft::Doubts;
use super::tree::Tree;
use crate::diagnostic::{Diagnostic, Reporter};
use crate::hash::{IdMap, IdSet};
use crate::limits::{self, Budget};
use crate::program::{HookId, PipelineId, Program, Reference};
use crate::resolve::body::{Bodies, Override};
use crate::resolve::terms::TermId;
use crate::source::{SourceMap, Span};

/// What all expansions of a program add to.
pub(crate) struct Shared {
    pub budget: Budget,
    /// From anchors to labels.
    pub references: Vec<Reference>,
    /// Each edit whose anchor has been reported, with the target that was being expanded.
    pub failed_edits: IdSet<(PipelineId, Span)>,
    /// What went past a limit, and so would take those that extend it there too.
    pub too_large: IdSet<PipelineId>,
}

impl Shared {
    pub fn new(budget: Budget) -> Self {
        Self { budget, references: Vec::new(), failed_edits: IdSet::default(), too_large: IdSet::default() }
    }
}

/// A hook that is being spliced.
pub(super) struct OpenHook {
    pub hook: HookId,
    /// Whose body: 0 for the hook's own, and then its overrides from the base down.
    pub layer: usize,
    /// Who used the hook. Its own steps belong to them, even when a `super` brings them in.
    pub user: PipelineId,
}

/// A name, and the one after `in`.
pub(super) type Key = (NameId, Option<NameId>);

/// The instances of each anchor that some edit has.
#[derive(Default)]
pub(super) struct Anchors {
    /// In the order of their making.
    pub instances: IdMap<Key, Vec<SiteId>>,
    pub any_within: bool,
    /// For `[N]`: the instances from before the current target's edits, in the order of the text.
    pub numbered: IdMap<Key, Vec<SiteId>>,
    /// The first node with each label.
    pub labels: IdMap<NameId, SiteId>,
    /// The labels that name several instances, as one does in a hook that is used twice.
    pub repeated_labels: IdSet<Span>,
}

/// A limit is passed, and that has been reported.
pub(super) struct Stop;

pub(super) struct Expander<'a> {
    pub sources: &'a SourceMap,
    pub program: &'a Program,
    pub bodies: &'a Bodies,
    pub binder: Binder<'a>,
    pub shared: &'a mut Shared,
    pub reporter: &'a mut Reporter,
    /// The pipeline, and then each target down to the one that is expanded.
    pub chain: Vec<PipelineId>,
    /// Each hook's overrides, from the base down.
    pub overrides: IdMap<HookId, Vec<(PipelineId, &'a Override)>>,
    pub tree: Tree<'a>,
    pub anchors: Anchors,
    pub doubts: Doubts,
    pub open_hooks: Vec<OpenHook>,
    pub used_hooks: IdSet<HookId>,
    pub shadowed_hooks: IdSet<HookId>,
    pub shadowed_pipelines: IdSet<PipelineId>,
    /// The edits of each instance that stand in an `if` and have no steps.
    pub bare_edits: IdMap<SiteId, Vec<(Span, ExprId)>>,
    /// How many nodes there were before the current target's edits.
    pub inherited_nodes: usize,
    pub step_count: usize,
    /// Grows with each node that keeps a hook from being empty.
    pub substance: usize,
}

impl<'a> Expander<'a> {
    pub fn bind(&mut self, frame: FrameId, term: TermId) -> ExprId {
        self.binder.bind(frame, term, self.reporter)
    }

    pub fn id(&self) -> PipelineId {
        self.chain[self.chain.len() - 1]
    }

    pub fn name(&self) -> &'a str {
        &self.program.pipelines[self.id()].decl.name
    }

    pub fn overrides_of(&self, hook: HookId) -> &[(PipelineId, &'a Override)] {
        self.overrides.get(&hook).map_or(&[], Vec::as_slice)
    }

    pub fn spend(&mut self, work: usize, span: Span) -> Result<(), Stop> {
        let work = work + limits::LINK_WORK * std::mem::take(&mut self.binder.work);
        if self.shared.budget.spend(work, span, self.reporter) { Ok(()) } else { Err(Stop) }
    }

    pub fn stop(&mut self, error: Diagnostic) -> Stop {
        self.reporter.report(error);
        self.shared.too_large.insert(self.id());
        Stop
    }
}
