//! The settings that reach each part of a draft. A set of settings is a decision diagram, so none is enumerated.

pub(crate) mod bdd;
mod space;

use pipeline_outline::{ExprId, IndexVec, Outline, StepId, StepKind};

use self::bdd::{ALL, NONE, Set};
use self::space::{Order, Space};
use crate::diagnostic::{Code, Diagnostic, MOST_REPORTS};
use crate::expand::draft::{Draft, Event, Mark};
use crate::limits;
use crate::program::{CauseKind, HookId};
use crate::resolve::body::Input;
use crate::source::Span;

/// One draft, with the settings that reach each part of it, and what has been found wrong with it.
pub(crate) struct Survey<'a> {
    pub input: Input<'a>,
    pub draft: &'a Draft,
    pub outline: &'a Outline,
    pub space: Space<'a>,
    pub reach: IndexVec<StepId, Set>,
    /// The settings that reach no `reject`, and give each `repeat` a count that it can run.
    pub accepted: Set,
    /// Each `required` hook that is empty, with a use of it and the settings that reach that.
    pub empty_hooks: Vec<(HookId, Span, Set)>,
    pub found: Vec<Diagnostic>,
}

/// Surveys a draft and lets `work` use that. If the diagrams grow too large, it starts again with the options in
/// another order, and at last gives the error.
pub(crate) fn with<T>(
    draft: &Draft,
    input: Input<'_>,
    mut work: impl FnMut(&mut Survey<'_>) -> T,
) -> Result<(T, Vec<Diagnostic>), Box<Diagnostic>> {
    let (conditions, mut blamed) = (conditions(draft), ExprId::default());
    // A good order needs few operations, so each gets a short try before any gets a long one.
    for fuel in [limits::DECISIONS / 100, limits::DECISIONS] {
        for order in [Order::AsRead, Order::Neighbours, Order::LargestFirst] {
            let mut survey =
                Survey::new(draft, input, Space::new(&draft.expansion.outline, &conditions, order, fuel));
            let outcome = (survey.space.sets.fuel > 0).then(|| work(&mut survey));
            match outcome.filter(|_| survey.space.sets.fuel > 0) {
                Some(outcome) => return Ok((outcome, survey.found)),
                None => blamed = survey.space.latest,
            }
        }
    }
    Err(too_complex(draft, input, blamed).into())
}

fn too_complex(draft: &Draft, input: Input<'_>, blamed: ExprId) -> Diagnostic {
    let (expansion, decl) = (&draft.expansion, &input.program.pipelines[draft.id].decl);
    let message = format!("the conditions of `{}` are too complex to check for every setting", decl.name);
    let error = Diagnostic::new(Code::TooComplex, message)
        .help("fix some options with `set`, or replace options that are tested together with one");
    // An expression comes after its operands, so the first condition that is not before it is likely to hold it.
    let steps = expansion.outline.steps.iter().zip(&expansion.origins);
    let conditional = steps.filter_map(|(step, origin)| Some((step.when?, origin)));
    let Some((_, origin)) = conditional.min_by_key(|&(when, _)| (when < blamed, when)) else {
        return error.at(decl.span, "");
    };
    let branch = expansion.chain(origin).find(|cause| matches!(cause.kind, CauseKind::Branch { .. }));
    let span = branch.map_or(origin.span, |branch| branch.span);
    error.at(span, "the limit is met at this condition").label(decl.span, "")
}

fn bad_count(draft: &Draft, step: StepId) -> Diagnostic {
    let (outline, origin) = (&draft.expansion.outline, &draft.expansion.origins[step]);
    let error =
        Diagnostic::new(Code::Rounds, "the count of this `repeat` is out of range").at(origin.span, "");
    let mut chain = draft.expansion.chain(origin);
    let splice = chain.find(|cause| matches!(cause.kind, CauseKind::Hook(_) | CauseKind::Pipeline(_)));
    let error =
        splice.into_iter().fold(error, |error, splice| error.label(splice.span, "with these arguments"));
    let note = format!("this fails in `{}` for every setting that reaches it", outline.name);
    error.note(note).help(format!("give it a number from 1 to {}, or put it in an `if`", u32::MAX))
}

impl<'a> Survey<'a> {
    fn new(draft: &'a Draft, input: Input<'a>, mut space: Space<'a>) -> Self {
        let outline = &draft.expansion.outline;
        let mut reach: IndexVec<StepId, Set> = vec![ALL; outline.steps.len()].into();
        let mut accepted = ALL;
        for (id, step) in outline.steps.iter_enumerated() {
            let when = space.condition(step.when);
            reach[id] = space.sets.and(reach[id], when);
            step.body.iter().for_each(|&inner| reach[inner] = reach[id]);
            if let StepKind::Reject(_) = step.kind {
                accepted = space.sets.minus(accepted, reach[id]);
            }
        }
        let (empty_hooks, mut found) = (Vec::new(), Vec::new());
        let mut counts: Vec<_> = draft.rounds.iter().filter(|_| !draft.doubts.arguments).collect();
        counts.sort_unstable();
        for (&step, &(_, out_of_range)) in counts {
            let out_of_range = space.condition(Some(out_of_range));
            let refused = space.sets.and(reach[step], out_of_range);
            if out_of_range == ALL && space.sets.overlap(refused, accepted) {
                found.push(bad_count(draft, step));
            } else {
                accepted = space.sets.minus(accepted, refused);
            }
        }
        let mut survey = Self { input, draft, outline, space, reach, accepted, empty_hooks, found };
        for event in &draft.events {
            if let Event::Mark { mark: Mark::EmptyHook { hook, span }, .. } = *event
                && survey.empty_hooks.len() <= MOST_REPORTS
                && survey.empty_hooks.iter().all(|&(other, ..)| other != hook)
            {
                let reach = survey.reach_of(event);
                let reach = survey.space.sets.and(reach, accepted);
                survey.empty_hooks.extend((reach != NONE).then_some((hook, span, reach)));
            }
        }
        survey
    }

    /// Whether no steps are missing, for an empty `required` hook or an error, and no arguments.
    pub fn is_complete(&self) -> bool {
        self.empty_hooks.is_empty() && !self.draft.doubts.anything && !self.draft.doubts.arguments
    }

    pub fn reach_of(&mut self, event: &Event) -> Set {
        match *event {
            Event::Open(step) | Event::Close(step) => self.reach[step],
            Event::Mark { parent, when, .. } => {
                let when = self.space.condition(when);
                self.space.sets.and(parent.map_or(ALL, |parent| self.reach[parent]), when)
            }
        }
    }

    pub fn span(&self, step: StepId) -> Span {
        self.draft.expansion.origins[step].span
    }

    pub fn is_full(&self) -> bool {
        self.found.len() > MOST_REPORTS
    }

    /// The note that gives one failing setting.
    pub fn failing(&self, settings: Set) -> String {
        let how = self.space.describe(if settings == self.accepted { ALL } else { settings }, self.accepted);
        format!("this fails in `{}` {how}", self.outline.name)
    }
}

/// Every condition that the later stages read, in run order.
fn conditions(draft: &Draft) -> Vec<ExprId> {
    let mut all = Vec::new();
    for event in &draft.events {
        match *event {
            Event::Open(step) => {
                let (rounds, step) = (draft.rounds.get(&step), &draft.expansion.outline.steps[step]);
                all.extend(step.when.into_iter().chain(rounds.into_iter().flat_map(|&(a, b)| [a, b])));
                if let StepKind::Pass(pass) = &step.kind {
                    let effects =
                        pass.requires.iter().chain(&pass.forbids).chain(&pass.provides).chain(&pass.destroys);
                    all.extend(effects.filter_map(|effect| effect.when));
                }
            }
            Event::Mark { when, .. } => all.extend(when),
            Event::Close(_) => {}
        }
    }
    all
}
