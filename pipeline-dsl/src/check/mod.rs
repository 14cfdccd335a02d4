//! The checks that depend on the options. Each is exact for every setting, and none enumerates them.

mod bdd;
mod nesting;
mod properties;
mod reach;
mod space;

use pipeline_outline::{ExprId, Outline, StepId, StepKind};

use self::bdd::{ALL, NONE, Set};
use self::reach::{Coverage, Sighting};
use self::space::{Order, Space};
use crate::diagnostic::{Code, Diagnostic, Reporter};
use crate::expand::Input;
use crate::expand::flow::{Event, Flow};
use crate::hash::IdSet;
use crate::limits;
use crate::program::{Expansion, HookId, Origin, PipelineId};
use crate::source::Span;

/// The checks of one program. A parent is checked before its targets.
#[derive(Default)]
pub(crate) struct Checks {
    coverage: Coverage,
    /// Each target's empty `required` hooks, so that those that extend it need not repeat them.
    empty_hooks: IdSet<(PipelineId, HookId)>,
    /// Whether one outline was too complex. The next would likely take as long to say the same.
    gave_up: bool,
}

impl Checks {
    /// Also completes the expansion: whether it is abstract, and what each `enter` is.
    pub fn check(
        &mut self,
        id: PipelineId,
        expansion: &mut Expansion,
        flow: &Flow,
        input: Input<'_>,
        reporter: &mut Reporter,
    ) {
        let pipeline = &input.program.pipelines[id];
        let mut orders = [Order::AsRead, Order::LargestFirst].into_iter().filter(|_| !self.gave_up);
        let Some(outcome) = orders.find_map(|order| self.attempt(id, expansion, flow, input, order)) else {
            if !std::mem::replace(&mut self.gave_up, true) {
                let message = format!(
                    "the conditions of `{}` are too complex to check for every setting",
                    pipeline.decl.name
                );
                let error = Diagnostic::new(Code::TooComplex, message).at(pipeline.decl.span, "");
                reporter.report(error.help(
                    "fix some options with `set`, or replace options that are tested together with one",
                ));
            }
            return;
        };
        outcome.found.into_iter().for_each(|diagnostic| reporter.report(diagnostic));
        expansion.is_abstract = !pipeline.is_target && !outcome.empty_hooks.is_empty();
        self.empty_hooks
            .extend(outcome.empty_hooks.iter().filter(|_| pipeline.is_target).map(|&hook| (id, hook)));
        // A target's `set` is meant to turn its parent's passes off.
        let counts = |sighting: &Sighting| {
            sighting.reached || !pipeline.is_target || pipeline.decl.item.contains(sighting.span)
        };
        outcome.sightings.into_iter().filter(counts).for_each(|sighting| self.coverage.add(sighting));
        for (step, walk) in outcome.enters {
            match (&mut expansion.outline.steps[step].kind, walk) {
                (StepKind::Enter { above, .. }, Some(walk)) => *above = walk,
                (kind, None) if let StepKind::Enter { level, .. } = *kind => *kind = StepKind::Barrier(level),
                _ => {}
            }
        }
    }

    /// Warns of what no outline reaches. That is known only if all were checked, and had no errors.
    pub fn finish(self, reporter: &mut Reporter) {
        self.coverage.report(reporter);
    }

    /// `None` if the diagrams grow too large.
    fn attempt(
        &self,
        id: PipelineId,
        expansion: &Expansion,
        flow: &Flow,
        input: Input<'_>,
        order: Order,
    ) -> Option<Outcome> {
        let pipeline = &input.program.pipelines[id];
        let mut checker = Checker::new(expansion, flow, input, order);
        let empty = reach::empty_hooks(&mut checker);
        checker.is_complete = empty.is_empty() && !flow.doubts.anything;
        for &(hook, span, reach) in empty.iter().filter(|_| pipeline.is_target && !flow.doubts.anything) {
            if !pipeline.parent.is_some_and(|parent| self.empty_hooks.contains(&(parent, hook))) {
                checker.found.push(reach::empty_hook_error(
                    &checker,
                    pipeline.decl.span,
                    (hook, span),
                    reach,
                ));
            }
        }
        let enters = if flow.doubts.levels { Vec::new() } else { nesting::check(&mut checker) };
        if checker.is_complete {
            properties::check(&mut checker);
        }
        if checker.accepted == NONE && pipeline.is_target && checker.is_complete {
            let warning = Diagnostic::new(
                Code::AlwaysRejected,
                format!("`{}` rejects every setting", pipeline.decl.name),
            );
            let warning = warning.at(pipeline.decl.span, "this can never be built");
            let reject =
                checker.rejects().find(|&step| checker.reach[step] != NONE).map(|step| checker.span(step));
            let warning =
                reject.into_iter().fold(warning, |warning, span| warning.label(span, "rejected here"));
            checker.found.push(warning.help("change the `set`s, or the condition of the `reject`"));
        }
        let sightings = if checker.accepted == NONE { Vec::new() } else { reach::sightings(&mut checker) };
        let empty_hooks = empty.iter().map(|&(hook, ..)| hook).collect();
        (checker.space.sets.fuel > 0).then_some(Outcome {
            found: checker.found,
            empty_hooks,
            enters,
            sightings,
        })
    }
}

struct Outcome {
    found: Vec<Diagnostic>,
    empty_hooks: Vec<HookId>,
    enters: Vec<(StepId, Option<StepId>)>,
    sightings: Vec<Sighting>,
}

/// One outline, with the settings that reach each part of it.
struct Checker<'a> {
    input: Input<'a>,
    outline: &'a Outline,
    origins: &'a [Origin],
    flow: &'a Flow,
    space: Space<'a>,
    /// By `StepId`.
    reach: Vec<Set>,
    /// The settings that reach no `reject`.
    accepted: Set,
    /// Whether no steps are missing, for an empty `required` hook or an error.
    is_complete: bool,
    found: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    fn new(expansion: &'a Expansion, flow: &'a Flow, input: Input<'a>, order: Order) -> Self {
        let outline = &expansion.outline;
        let mut space = Space::new(outline, &conditions(outline, flow), order, limits::DECISIONS);
        let mut reach = vec![ALL; outline.steps.len()];
        for (id, step) in outline.steps.iter().enumerate() {
            let when = space.condition(step.when);
            reach[id] = space.sets.and(reach[id], when);
            step.body.iter().for_each(|&inner| reach[inner] = reach[id]);
        }
        let origins = &expansion.origins;
        let mut checker = Self {
            input,
            outline,
            origins,
            flow,
            space,
            reach,
            accepted: ALL,
            is_complete: true,
            found: Vec::new(),
        };
        for step in checker.rejects() {
            checker.accepted = checker.space.sets.minus(checker.accepted, checker.reach[step]);
        }
        checker
    }

    fn rejects(&self) -> impl Iterator<Item = StepId> + use<'a> {
        let steps = &self.outline.steps;
        (0..steps.len()).filter(|&id| matches!(steps[id].kind, StepKind::Reject(_)))
    }

    fn reach_of(&mut self, event: &Event) -> Set {
        match *event {
            Event::Open(step) | Event::Close(step) => self.reach[step],
            Event::Mark { parent, when, .. } => {
                let when = self.space.condition(when);
                self.space.sets.and(parent.map_or(ALL, |parent| self.reach[parent]), when)
            }
        }
    }

    fn span(&self, step: StepId) -> Span {
        self.origins[step].span
    }

    fn is_full(&self) -> bool {
        self.found.len() > limits::DIAGNOSTICS
    }

    /// The note that gives one failing setting.
    fn failing(&self, settings: Set) -> String {
        let how = if settings == self.accepted {
            "for every setting".into()
        } else {
            self.space.describe(settings)
        };
        format!("this fails in `{}` {how}", self.outline.name)
    }
}

/// Every condition that the checks read, in run order.
fn conditions(outline: &Outline, flow: &Flow) -> Vec<ExprId> {
    let mut all = Vec::new();
    for event in &flow.events {
        match *event {
            Event::Open(step) => {
                all.extend(outline.steps[step].when);
                if let StepKind::Pass(pass) = &outline.steps[step].kind {
                    all.extend(
                        pass.requires
                            .iter()
                            .chain(&pass.provides)
                            .chain(&pass.destroys)
                            .filter_map(|effect| effect.when),
                    );
                }
            }
            Event::Mark { when, .. } => all.extend(when),
            Event::Close(_) => {}
        }
    }
    all
}
