//! Checks that what each pass requires holds, for every setting and in every round.
//!
//! Under one setting, a run of steps either leaves a property alone or decides it, whatever it was before. So a
//! second round of a `repeat` starts as the first ended, and every later round is like the second. A requirement
//! can newly fail there only if nothing before it in the round decides the property.

use pipeline_outline::{Effect, IndexVec, PassUse, PropertyId, StepId, StepKind};

use crate::diagnostic::{Code, Diagnostic};
use crate::expand::draft::{Event, Mark};
use crate::hash::{IdMap, IdSet};
use crate::program::{ClauseKind, RemovalKind};
use crate::source::Span;
use crate::survey::Survey;
use crate::survey::bdd::{ALL, NONE, Set};

/// A requirement, and the settings for which it is in question.
#[derive(Clone, Copy)]
struct Need {
    /// Its place among the events.
    event: usize,
    property: PropertyId,
    when: Set,
}

/// A block whose steps can run again.
struct Loop {
    step: StepId,
    /// When each property has been decided since the round began.
    decided: IdMap<PropertyId, Set>,
    /// The requirements that depend on how the round begins.
    exposed: Vec<Need>,
}

/// A pass that provides or destroys a property.
#[derive(Clone, Copy)]
struct Change {
    step: StepId,
    provides: bool,
    when: Set,
}

struct Properties<'c, 'a> {
    survey: &'c mut Survey<'a>,
    /// When each property does not hold, among the settings that are not rejected.
    missing: IndexVec<PropertyId, Set>,
    history: IndexVec<PropertyId, Vec<Change>>,
    loops: Vec<Loop>,
    doubted: IdSet<PropertyId>,
    reported: IdSet<(Span, PropertyId)>,
}

pub(super) fn check(survey: &mut Survey<'_>) {
    let (outline, draft, program) = (survey.outline, survey.draft, survey.input.program);
    let mut missing: IndexVec<PropertyId, Set> = vec![ALL; outline.properties.len()].into();
    outline.requires.iter().for_each(|&property| missing[property] = NONE);
    let clauses =
        draft.doubts.passes.union(&draft.doubts.kept).flat_map(|&pass| &program.passes[pass].clauses);
    let doubted = clauses.filter(|clause| clause.kind != ClauseKind::Requires).map(|clause| clause.property);
    let doubted = doubted.chain(survey.input.bodies.doubted_properties.iter().copied()).collect();
    let history = vec![Vec::new(); missing.len()].into();
    let mut state =
        Properties { survey, missing, history, loops: Vec::new(), doubted, reported: IdSet::default() };

    for (index, event) in draft.events.iter().enumerate() {
        match *event {
            Event::Open(step) => match &outline.steps[step].kind {
                StepKind::Pass(pass) => state.pass(index, step, pass),
                StepKind::Repeat(2..) | StepKind::Adaptor { .. } => {
                    state.loops.push(Loop { step, decided: IdMap::default(), exposed: Vec::new() });
                }
                _ => {}
            },
            Event::Close(step) => state.close(step),
            Event::Mark { mark: Mark::Contract { clause, .. }, .. } => {
                let when = state.survey.reach_of(event);
                state.require(Need { event: index, property: clause.property, when });
            }
            Event::Mark { .. } => {}
        }
    }
}

impl Properties<'_, '_> {
    fn pass(&mut self, event: usize, step: StepId, pass: &PassUse) {
        for effect in &pass.requires {
            let when = self.when(step, effect);
            self.require(Need { event, property: effect.property, when });
        }
        for (effects, provides) in [(&pass.destroys, false), (&pass.provides, true)] {
            for effect in effects {
                let (property, when) = (effect.property, self.when(step, effect));
                let sets = &mut self.survey.space.sets;
                self.missing[property] =
                    sets.choose(when, if provides { NONE } else { ALL }, self.missing[property]);
                self.history[property].push(Change { step, provides, when });
                self.decide(property, when);
            }
        }
    }

    fn when(&mut self, step: StepId, effect: &Effect) -> Set {
        let condition = self.survey.space.condition(effect.when);
        self.survey.space.sets.and(self.survey.reach[step], condition)
    }

    fn require(&mut self, need: Need) {
        self.verify(need, None);
        self.expose(need);
    }

    fn decide(&mut self, property: PropertyId, when: Set) {
        if let Some(inner) = self.loops.last_mut() {
            let decided = inner.decided.entry(property).or_insert(NONE);
            *decided = self.survey.space.sets.or(*decided, when);
        }
    }

    fn expose(&mut self, need: Need) {
        if let Some(inner) = self.loops.last_mut() {
            let decided = inner.decided.get(&need.property).copied().unwrap_or(NONE);
            let when = self.survey.space.sets.minus(need.when, decided);
            inner.exposed.extend((when != NONE).then_some(Need { when, ..need }));
        }
    }

    fn close(&mut self, step: StepId) {
        let Some(closed) = self.loops.pop_if(|inner| inner.step == step) else { return };
        for need in closed.exposed {
            self.verify(need, Some(step));
            self.expose(need);
        }
        for (property, when) in closed.decided {
            self.decide(property, when);
        }
    }

    /// `again` is the block in whose second round this is.
    fn verify(&mut self, need: Need, again: Option<StepId>) {
        let (sets, missing) = (&mut self.survey.space.sets, self.missing[need.property]);
        if !sets.overlap(need.when, missing) || self.doubted.contains(&need.property) {
            return;
        }
        let failing = sets.and(need.when, missing);
        let failing = sets.and(failing, self.survey.accepted);
        if failing == NONE {
            return;
        }
        // From here on it counts as provided, so that each later pass that needs it does not repeat the error.
        self.missing[need.property] = sets.minus(missing, failing);
        let (error, span) = self.headline(need);
        if !self.survey.is_full() && self.reported.insert((span, need.property)) {
            let error = self.explain(error, need, failing, again);
            self.survey.found.push(error);
        }
    }

    fn headline(&self, need: Need) -> (Diagnostic, Span) {
        let Survey { outline, draft, input, .. } = *self.survey;
        let property = &outline.properties[need.property];
        let unmet = |name: &str, span: Span| {
            let message = format!("`{name}` requires `{property}`, which does not hold here");
            (
                Diagnostic::new(Code::MissingProperty, message)
                    .at(span, format!("this requires `{property}`")),
                span,
            )
        };
        match draft.events[need.event] {
            Event::Mark { mark: Mark::Contract { pipeline, clause, at }, .. } => {
                let name = &input.program.pipelines[pipeline].decl.name;
                if let (ClauseKind::Requires, Some(at)) = (clause.kind, at) {
                    return unmet(name, at);
                }
                let message = format!("`{name}` provides `{property}`, which does not hold at its end");
                (Diagnostic::new(Code::BrokenPromise, message).at(clause.span, "promised here"), clause.span)
            }
            Event::Open(step) | Event::Close(step) => unmet(outline.step_name(step), self.survey.span(step)),
            Event::Mark { .. } => unreachable!("no other mark requires anything"),
        }
    }

    fn explain(
        &mut self,
        mut error: Diagnostic,
        need: Need,
        mut failing: Set,
        again: Option<StepId>,
    ) -> Diagnostic {
        let outline = self.survey.outline;
        let (property, history) = (&outline.properties[need.property], &self.history[need.property]);
        let sets = &mut self.survey.space.sets;
        // The last change that any failing setting sees must be the one that destroyed it.
        let destroyer =
            history.iter().rposition(|change| !change.provides && sets.overlap(change.when, failing));
        let mut help =
            format!("run a pass that provides `{property}` first, or `reject` the settings that lack it");
        if let Some(change) = destroyer.map(|at| history[at]) {
            failing = sets.and(failing, change.when);
            let name = outline.step_name(change.step);
            error = error.label(self.survey.span(change.step), format!("`{name}` destroys `{property}`"));
            help = format!("change the order, or provide `{property}` again after `{name}`");
        }
        if let Some(block) = again {
            error = error.label(self.survey.span(block), "it fails when these steps run a second time");
        }
        let since = destroyer.map(|at| history[at].step);
        let idle =
            history[destroyer.map_or(0, |at| at + 1)..].iter().rfind(|change| change.provides).copied();
        if let Some((with_label, when)) = self.blame_edit(&error, need, since, failing) {
            (error, failing) = (with_label, when);
            help = format!("keep the pass, or put in one that provides `{property}`");
        } else if let Some(change) = idle {
            let label = format!("`{}` provides it, but not for this setting", outline.step_name(change.step));
            error = error.label(self.survey.span(change.step), label);
        } else if destroyer.is_none() {
            error =
                error.note(format!("no earlier pass provides `{property}`, and the input does not have it"));
            help = format!(
                "run a pass that provides `{property}` first, or say that the pipeline `requires {property}`"
            );
        }
        error.note(self.survey.failing(failing)).help(help)
    }

    /// Adds the provider that an edit took out after the step `since`, with the failing settings that reach it.
    fn blame_edit(
        &mut self,
        error: &Diagnostic,
        need: Need,
        since: Option<StepId>,
        failing: Set,
    ) -> Option<(Diagnostic, Set)> {
        let Survey { draft, input, .. } = *self.survey;
        let earlier = draft.events[..need.event].iter().rev();
        for event in earlier.take_while(|event| !matches!(event, Event::Open(step) if Some(*step) == since)) {
            let Event::Mark { mark: Mark::TakenOut { pass, span, by }, .. } = *event else { continue };
            let pass = &input.program.passes[pass];
            if !pass
                .clauses
                .iter()
                .any(|clause| clause.kind == ClauseKind::Provides && clause.property == need.property)
            {
                continue;
            }
            let reach = self.survey.reach_of(event);
            let failing = self.survey.space.sets.and(failing, reach);
            if failing != NONE {
                let verb = match by.kind {
                    RemovalKind::Disabled => "disabled",
                    RemovalKind::Replaced => "replaced",
                    RemovalKind::Overridden => "removed by this override",
                };
                let error = error.clone().label(span, format!("`{}` would provide it", pass.decl.name));
                return Some((error.label(by.span, format!("but `{}` is {verb}", pass.decl.name)), failing));
            }
        }
        None
    }
}
