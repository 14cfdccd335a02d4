//! The state that all parts of this stage share. Each part adds its methods.

use pipeline_outline::{ExprId, IndexVec, LevelId, NameId, SiteId};

use super::bind::{Binder, ContextId, FrameId, ROOT};
use super::draft::Doubts;
use super::tree::Tree;
use crate::diagnostic::{Diagnostic, Reporter};
use crate::hash::{IdMap, IdSet};
use crate::limits::{self, Budget};
use crate::program::{Cause, CauseId, CauseKind, HookId, PipelineId, Program, Reference};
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
#[derive(Clone, Copy)]
pub(super) struct OpenHook {
    pub hook: HookId,
    /// Whose body: 0 for the hook's own, and then its overrides from the base down.
    pub layer: usize,
    /// The step that uses it. The hook's own steps belong to that one's owner, even when a `super` brings them in.
    pub node: SiteId,
}

/// One override of a hook.
#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub target: PipelineId,
    pub edit: &'a Override,
    pub context: ContextId,
}

/// What is expanded, or one use of a target as a step. Its edits see its own steps, and those of the contexts in it.
pub(super) struct Context<'a> {
    /// The pipeline, and then each extension and target whose edits apply.
    pub chain: Vec<PipelineId>,
    /// The one that messages name.
    pub id: PipelineId,
    pub outer: Option<ContextId>,
    /// Each hook's overrides from the base down, and then those of the contexts around it.
    pub overrides: IdMap<HookId, Vec<Layer<'a>>>,
    pub used_hooks: IdSet<HookId>,
    pub anchors: Anchors,
    pub body: Vec<SiteId>,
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
    /// How many nodes there were before the current target's edits.
    pub inherited: SiteId,
    /// Each place where a label is written.
    pub labels: IdMap<NameId, Vec<Span>>,
    /// The labels that name several instances, as one does in a hook that is used twice.
    pub repeated_labels: IdSet<Span>,
}

/// An anchor that has been reported. Which of its instances run is known only when the outline is complete.
pub(super) struct Ambiguity {
    pub at: Span,
    /// Each instance, with the anchor that means it alone.
    pub numbered: Vec<(SiteId, String)>,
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
    pub contexts: IndexVec<ContextId, Context<'a>>,
    /// The last of the root's chain: those that its parent does not have.
    pub own: Vec<PipelineId>,
    pub tree: Tree<'a>,
    pub doubts: Doubts,
    pub open_hooks: Vec<OpenHook>,
    pub shadowed_hooks: IdSet<HookId>,
    pub shadowed_pipelines: IdSet<PipelineId>,
    /// The edits of each instance that stand in an `if` and have no steps.
    pub bare_edits: IdMap<SiteId, Vec<(Span, ExprId)>>,
    /// The bodies with several levels that have been checked at one of them.
    pub checked_levels: IdSet<(Span, LevelId)>,
    pub ambiguities: Vec<Ambiguity>,
    pub step_count: usize,
    /// Grows with each node that keeps a hook from being empty.
    pub substance: usize,
}

impl<'a> Expander<'a> {
    pub fn bind(&mut self, frame: FrameId, term: TermId) -> ExprId {
        self.binder.bind(frame, term, self.reporter)
    }

    pub fn id(&self) -> PipelineId {
        self.contexts[ROOT].id
    }

    pub fn name_of(&self, id: PipelineId) -> &'a str {
        &self.program.pipelines[id].decl.name
    }

    /// A context and those around it, innermost first.
    pub fn around(&self, context: ContextId) -> impl Iterator<Item = ContextId> {
        std::iter::successors(Some(context), |&inner| self.contexts[inner].outer)
    }

    pub fn overrides_of(&self, context: ContextId, hook: HookId) -> &[Layer<'a>] {
        self.contexts[context].overrides.get(&hook).map_or(&[], Vec::as_slice)
    }

    /// Whether an edit fails for the first time along a context's chain.
    pub fn is_first_failure(&mut self, context: ContextId, edit: Span) -> bool {
        let Context { chain, id, .. } = &self.contexts[context];
        let inherited = chain.iter().any(|&target| self.shared.failed_edits.contains(&(target, edit)));
        !inherited && self.shared.failed_edits.insert((*id, edit))
    }

    pub fn cause(&mut self, kind: CauseKind, span: Span, parent: Option<CauseId>) -> Option<CauseId> {
        Some(self.tree.causes.push(Cause { kind, span, parent }))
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
