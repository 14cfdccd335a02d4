//! An expansion before its walks are placed, with what placing and checking need to know beyond its outline.

use std::collections::HashSet;

use pipeline_outline::{Arg, ExprId, PassId, StepId, StepKind};

use crate::hash::{IdMap, IdSet};
use crate::program::{Clause, Expansion, HookId, PipelineId, Removal};
use crate::resolve::body::Doubt;
use crate::source::Span;

pub(crate) struct Draft {
    pub id: PipelineId,
    pub expansion: Expansion,
    /// In run order.
    pub events: Vec<Event>,
    /// The barriers that are written as `enter`, and so may open a walk with these arguments.
    pub enters: IdMap<StepId, Vec<Arg>>,
    /// For each `repeat`: when it has a second round, and when its count is out of range.
    pub rounds: IdMap<StepId, (ExprId, ExprId)>,
    /// The steps and edits that may well not run here: other arguments or another target decide that.
    pub excused: IdSet<Span>,
    pub doubts: Doubts,
}

impl Draft {
    /// `walks` has each `enter` that opens a walk, with the block that this goes above.
    pub fn finish(mut self, walks: Vec<(StepId, StepId)>, lacks_steps: bool) -> Expansion {
        let outline = &mut self.expansion.outline;
        for (step, above) in walks {
            let (level, args) = (outline.body_level(step), self.enters.remove(&step).unwrap_or_default());
            outline.steps[step].kind = StepKind::Enter { level, args, above };
        }
        Expansion { is_abstract: self.expansion.is_abstract || lacks_steps, ..self.expansion }
    }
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
    /// The start of a pipeline that is declared `inside` or `outside` an adaptor, where it is spliced in.
    Splice { pipeline: PipelineId, at: Span },
    /// The end of the innermost of those.
    EndOfSplice,
    /// A use of a `required` hook that has no steps.
    EmptyHook { hook: HookId, span: Span },
    /// The place of a pass that an edit or an override takes out, for some settings or all.
    TakenOut { pass: PassId, span: Span, by: Removal },
    /// An edit in an `if` that has no steps by which it would be seen.
    Edit(Span),
}

/// All the [`Doubt`]s of one expansion.
#[derive(Default)]
pub(crate) struct Doubts {
    pub anything: bool,
    pub passes: IdSet<PassId>,
    pub labels: HashSet<String>,
    /// The passes that an edit failed to take out. They are still good anchors.
    pub kept: IdSet<PassId>,
    /// Whether the root has a parameter with no default, so that its conditions mean nothing.
    pub arguments: bool,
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
