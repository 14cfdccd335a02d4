//! Checks that what each pass requires holds, for every setting, on every branch and in every round.
//!
//! Under one setting, a run of steps either leaves a fact alone or decides it, whatever it was before. So a second
//! round of a block starts as the first ended, and every later round is like the second. A requirement can newly fail
//! there only if nothing before it in the round decides the fact. After steps that may not run, a fact is missing if
//! it is on either way, and is decided only if it is on both.

use pipeline_outline::{Effect, PassUse, Runs, StepId, StepKind};

use super::unmet::{self, Change, Fact, Need};
use crate::expand::draft::{Event, Mark};
use crate::hash::{IdMap, IdSet};
use crate::program::ClauseKind;
use crate::source::Span;
use crate::survey::Survey;
use crate::survey::bdd::{ALL, NONE, Set};

/// A block whose steps can run again, or not at all.
struct Region {
    step: StepId,
    /// When a second round can follow.
    again: Set,
    may_skip: bool,
    /// When each fact that changed in it was missing at its start.
    before: IdMap<Fact, Set>,
    /// When each fact has been decided since its start.
    decided: IdMap<Fact, Set>,
    /// The requirements that depend on how it starts.
    exposed: Vec<Need>,
    /// For a `when` whose first branch has ended: when each fact that changed there is missing, and is decided.
    then: Option<IdMap<Fact, (Set, Set)>>,
}

struct Properties<'c, 'a> {
    survey: &'c mut Survey<'a>,
    /// The count of an adaptor that has none written.
    assumed: Runs,
    /// When each fact may not hold, if that is not as the input has it.
    missing: IdMap<Fact, Set>,
    of_input: IdSet<Fact>,
    /// Only the facts that something requires are followed.
    history: IdMap<Fact, Vec<Change>>,
    regions: Vec<Region>,
    reported: IdSet<(Span, Fact)>,
    /// Each fact that was reported, with how many passes had changed it by then. Later needs fail for the same cause.
    causes: IdSet<(Fact, usize)>,
}

pub(super) fn check(survey: &mut Survey<'_>) {
    let errors = survey.found.len();
    follow(survey, Runs::AtLeastOnce);
    if survey.found.len() == errors && survey.outline.adaptors.values().any(|adaptor| adaptor.runs.is_none())
    {
        follow(survey, Runs::Any);
    }
}

fn follow(survey: &mut Survey<'_>, assumed: Runs) {
    let (outline, draft, program) = (survey.outline, survey.draft, survey.input.program);
    let doubted =
        draft.doubts.passes.union(&draft.doubts.kept).flat_map(|&pass| &program.passes[pass].clauses);
    let doubted = doubted.filter(|clause| matches!(clause.kind, ClauseKind::Provides | ClauseKind::Destroys));
    let doubted: IdSet<_> = doubted
        .map(|clause| clause.property)
        .chain(survey.input.bodies.doubted_properties.iter().copied())
        .collect();
    let needed = draft.events.iter().flat_map(|event| match *event {
        Event::Open(step) if let StepKind::Pass(pass) = &outline.steps[step].kind => {
            needs(pass).map(|(fact, _)| fact).collect()
        }
        Event::Mark { mark: Mark::Contract { clause, .. }, .. } => vec![Fact::of(clause)],
        _ => Vec::new(),
    });
    let history =
        needed.filter(|fact| !doubted.contains(&fact.property)).map(|fact| (fact, Vec::new())).collect();
    let of_input = outline.requires.iter().map(|&property| Fact { property, holds: true }).collect();
    let (missing, regions, reported, causes) = Default::default();
    let mut state = Properties { survey, assumed, missing, of_input, history, regions, reported, causes };

    for (index, event) in draft.events.iter().enumerate() {
        match *event {
            Event::Open(step) => state.open(index, step),
            Event::Close(step) => state.close(step),
            Event::Mark { mark: Mark::Contract { clause, .. }, .. } => {
                let when = state.survey.reach_of(event);
                state.require(Need { event: index, fact: Fact::of(clause), when });
            }
            Event::Mark { .. } => {}
        }
    }
}

fn needs(pass: &PassUse) -> impl Iterator<Item = (Fact, &Effect)> {
    let lists = [(&pass.requires, true), (&pass.forbids, false)];
    lists
        .into_iter()
        .flat_map(|(all, holds)| all.iter().map(move |it| (Fact { property: it.property, holds }, it)))
}

impl Properties<'_, '_> {
    fn open(&mut self, event: usize, step: StepId) {
        let outline = self.survey.outline;
        let (again, may_skip) = match &outline.steps[step].kind {
            StepKind::Pass(pass) => return self.pass(event, step, pass),
            StepKind::Repeat(_) => {
                (self.survey.space.condition(Some(self.survey.draft.rounds[&step].0)), false)
            }
            StepKind::Adaptor { adaptor, .. } => {
                let runs = outline.adaptors[adaptor].runs.unwrap_or(self.assumed);
                (if runs.may_repeat() { ALL } else { NONE }, runs.may_skip())
            }
            StepKind::When(_) => (NONE, true),
            StepKind::Else => return self.take_other_branch(),
            _ => return,
        };
        let (before, decided, exposed) = Default::default();
        self.regions.push(Region { step, again, may_skip, before, decided, exposed, then: None });
    }

    fn pass(&mut self, event: usize, step: StepId, pass: &PassUse) {
        for (fact, effect) in needs(pass) {
            let when = self.when(step, effect);
            self.require(Need { event, fact, when });
        }
        for (effects, provides) in [(&pass.destroys, false), (&pass.provides, true)] {
            for (effect, holds) in effects.iter().flat_map(|effect| [(effect, true), (effect, false)]) {
                let (fact, when) = (Fact { property: effect.property, holds }, self.when(step, effect));
                let Some(history) = self.history.get_mut(&fact) else { continue };
                history.push(Change { step, establishes: provides == holds, when });
                let missing = self.missing(fact);
                let missing =
                    self.survey.space.sets.choose(when, if provides == holds { NONE } else { ALL }, missing);
                self.change(fact, missing, when);
            }
        }
    }

    fn when(&mut self, step: StepId, effect: &Effect) -> Set {
        let condition = self.survey.space.condition(effect.when);
        self.survey.space.sets.and(self.survey.reach[step], condition)
    }

    fn missing(&self, fact: Fact) -> Set {
        let input_has = self.of_input.contains(&Fact { holds: true, ..fact });
        self.missing.get(&fact).copied().unwrap_or(if input_has == fact.holds { NONE } else { ALL })
    }

    fn change(&mut self, fact: Fact, missing: Set, decided: Set) {
        let before = self.missing(fact);
        self.missing.insert(fact, missing);
        if let Some(inner) = self.regions.last_mut() {
            inner.before.entry(fact).or_insert(before);
            let all = inner.decided.entry(fact).or_insert(NONE);
            *all = self.survey.space.sets.or(*all, decided);
        }
    }

    fn require(&mut self, need: Need) {
        if self.history.contains_key(&need.fact) {
            self.verify(need, None);
            self.expose(need);
        }
    }

    fn expose(&mut self, need: Need) {
        if let Some(inner) = self.regions.last_mut() {
            let decided = inner.decided.get(&need.fact).copied().unwrap_or(NONE);
            let when = self.survey.space.sets.minus(need.when, decided);
            inner.exposed.extend((when != NONE).then_some(Need { when, ..need }));
        }
    }

    /// The `else` of a `when` starts as the first branch did.
    fn take_other_branch(&mut self) {
        let Some(mut when) = self.regions.pop() else { return };
        let decided = std::mem::take(&mut when.decided);
        when.then =
            Some(decided.into_iter().map(|(fact, decided)| (fact, (self.missing(fact), decided))).collect());
        self.missing.extend(&when.before);
        self.regions.push(when);
    }

    fn close(&mut self, step: StepId) {
        let Some(closed) = self.regions.pop_if(|inner| inner.step == step) else { return };
        for need in closed.exposed {
            let when = self.survey.space.sets.and(need.when, closed.again);
            self.verify(Need { when, ..need }, Some(step));
            self.expose(need);
        }
        for (fact, before) in closed.before {
            let (mut missing, mut decided) =
                (self.missing(fact), closed.decided.get(&fact).copied().unwrap_or(NONE));
            if closed.may_skip {
                let other =
                    closed.then.as_ref().and_then(|then| then.get(&fact)).copied().unwrap_or((before, NONE));
                let sets = &mut self.survey.space.sets;
                (missing, decided) = (sets.or(missing, other.0), sets.and(decided, other.1));
            }
            self.missing.insert(fact, before);
            self.change(fact, missing, decided);
        }
    }

    /// `again` is the block in whose second round this is.
    fn verify(&mut self, need: Need, again: Option<StepId>) {
        let (missing, sets) = (self.missing(need.fact), &mut self.survey.space.sets);
        if !sets.overlap(need.when, missing) {
            return;
        }
        let failing = sets.and(need.when, missing);
        let failing = sets.and(failing, self.survey.accepted);
        if failing == NONE {
            return;
        }
        // From here on it counts as met, so that each later pass that needs it does not repeat the error.
        let rest = sets.minus(missing, failing);
        self.change(need.fact, rest, NONE);
        let (error, span) = unmet::headline(self.survey, need);
        let is_new = self.causes.insert((need.fact, self.history[&need.fact].len()));
        if !self.survey.is_full() && is_new && self.reported.insert((span, need.fact)) {
            let error = unmet::explain(
                self.survey,
                error,
                Need { when: failing, ..need },
                &self.history[&need.fact],
                again,
            );
            let error = if self.assumed == Runs::Any { unmet::as_warning(error) } else { error };
            self.survey.found.push(error);
        }
    }
}
