//! What the checks need to know of an expansion, beyond its outline.

use std::collections::HashSet;

use pipeline_outline::{ExprId, StepId};

use crate::hash::IdSet;
use crate::program::{Clause, HookId, PipelineId, Removal};
use crate::resolve::body::Doubt;
use crate::source::Span;

pub(crate) struct Flow {
    /// In run order.
    pub events: Vec<Event>,
    pub doubts: Doubts,
}

pub(crate) enum Event {
    Open(StepId),
    Close(StepId),
    /// Something between steps. It is reached if `when` holds, and the step around it takes effect.
    Mark {
        parent: Option<StepId>,
        when: Option<ExprId>,
        mark: Mark,
    },
}

pub(crate) enum Mark {
    /// A pipeline's `requires` where it is spliced in, or its `provides` at its end. `at` is the splice.
    Contract { pipeline: PipelineId, clause: Clause, at: Option<Span> },
    /// A use of a `required` hook that has no steps.
    EmptyHook { hook: HookId, span: Span },
    /// The place of a pass that an edit or an override takes out, for some settings or all.
    TakenOut { pass: usize, span: Span, by: Removal },
    /// An edit in an `if` that has no steps by which it would be seen.
    Edit(Span),
}

/// All the [`Doubt`]s of one expansion.
#[derive(Default)]
pub(crate) struct Doubts {
    pub anything: bool,
    pub passes: IdSet<usize>,
    pub labels: HashSet<String>,
    /// The passes that an edit failed to take out. They are still good anchors.
    pub kept: IdSet<usize>,
    /// Whether some step's level is not known.
    pub levels: bool,
}

impl Doubts {
    pub fn add(&mut self, doubt: &Doubt) {
        self.anything |= doubt.anything;
        self.passes.extend(&doubt.passes);
        self.labels.extend(doubt.labels.iter().cloned());
    }
}
