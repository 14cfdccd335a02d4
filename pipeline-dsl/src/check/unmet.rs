//! The message for a requirement that is not met: which setting fails, and which pass, edit or block is to blame.

use pipeline_outline::{Outline, PropertyId, Runs, StepId, StepKind};

use crate::diagnostic::{Code, Diagnostic};
use crate::expand::draft::{Event, Mark};
use crate::program::{Clause, ClauseKind, RemovalKind};
use crate::source::Span;
use crate::survey::Survey;
use crate::survey::bdd::{NONE, Set};

/// That a property holds, or that it does not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fact {
    pub property: PropertyId,
    pub holds: bool,
}

impl Fact {
    pub fn of(clause: Clause) -> Self {
        Self { property: clause.property, holds: clause.kind != ClauseKind::Forbids }
    }

    /// What a pass does to the property to make the fact true, and to make it false.
    fn verbs(self) -> (&'static str, &'static str) {
        if self.holds { ("provide", "destroy") } else { ("destroy", "provide") }
    }
}

/// A requirement, and the settings for which it is in question.
#[derive(Clone, Copy)]
pub(super) struct Need {
    /// Its place among the events.
    pub event: usize,
    pub fact: Fact,
    pub when: Set,
}

/// A pass that makes a fact true or false.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub step: StepId,
    pub establishes: bool,
    pub when: Set,
}

pub(super) fn headline(survey: &Survey<'_>, need: Need) -> (Diagnostic, Span) {
    let property = &survey.outline.properties[need.fact.property];
    let unmet = |name: &str, span: Span| {
        let (code, not, state) = match need.fact.holds {
            true => (Code::MissingProperty, "", "which does not hold".to_owned()),
            false => (Code::ForbiddenProperty, "!", format!("but `{property}` holds")),
        };
        let error = Diagnostic::new(code, format!("`{name}` requires `{not}{property}`, {state} here"));
        (error.at(span, format!("this requires `{not}{property}`")), span)
    };
    match survey.draft.events[need.event] {
        Event::Mark { mark: Mark::Contract { pipeline, clause, at }, .. } => {
            let program = survey.input.program;
            if let Some(at) = at.filter(|_| clause.kind != ClauseKind::Provides) {
                return unmet(&program.pipelines[pipeline].decl.name, at);
            }
            let name = &program.base(pipeline).decl.name;
            let message = format!("`{name}` provides `{property}`, which does not hold at its end");
            (Diagnostic::new(Code::BrokenPromise, message).at(clause.span, "promised here"), clause.span)
        }
        Event::Open(step) | Event::Close(step) => unmet(survey.outline.step_name(step), survey.span(step)),
        Event::Mark { .. } => unreachable!("no other mark requires anything"),
    }
}

/// `need.when` holds the failing settings, and `again` is the block in whose second round they fail.
pub(super) fn explain(
    survey: &mut Survey<'_>,
    mut error: Diagnostic,
    need: Need,
    history: &[Change],
    again: Option<StepId>,
) -> Diagnostic {
    let (outline, mut failing) = (survey.outline, need.when);
    let (property, (good, bad)) = (&outline.properties[need.fact.property], need.fact.verbs());
    // The last change against it that any failing setting sees, on a way to the need, must be the one at fault.
    let here = survey.draft.events[..=need.event].iter().rev().find_map(|event| match *event {
        Event::Open(step) | Event::Close(step) => Some(step),
        Event::Mark { .. } => None,
    });
    let is_on_the_way = |change: &Change| {
        again.is_some() || !here.is_some_and(|here| are_in_rival_branches(survey.outline, change.step, here))
    };
    let history: Vec<Change> = history.iter().copied().filter(is_on_the_way).collect();
    let sets = &mut survey.space.sets;
    let spoiler =
        history.iter().rposition(|change| !change.establishes && sets.overlap(change.when, failing));
    let mut help =
        format!("run a pass that {good}s `{property}` first, or `reject` the settings that lack it");
    if let Some(change) = spoiler.map(|at| history[at]) {
        failing = sets.and(failing, change.when);
        let name = outline.step_name(change.step);
        error = error.label(survey.span(change.step), format!("`{name}` {bad}s `{property}`"));
        help = format!("change the order, or {good} `{property}` again after `{name}`");
    }
    if let Some(block) = again {
        error = error.label(survey.span(block), "it fails when these steps run a second time");
    }
    let since = spoiler.map(|at| history[at].step);
    let mut later =
        history[spoiler.map_or(0, |at| at + 1)..].iter().rev().filter(|change| change.establishes);
    let skipped = later.clone().find(|change| survey.space.sets.overlap(change.when, failing));
    if let Some((change, block)) =
        skipped.and_then(|change| Some((change, optional_block(survey, change.step)?)))
    {
        failing = survey.space.sets.and(failing, change.when);
        let name = outline.step_name(change.step);
        let (label, advice) = match outline.steps[block].kind {
            StepKind::Adaptor { adaptor, .. } if outline.adaptors[&adaptor].runs.is_none() => (
                "but this does not say that it runs its steps",
                ", or give the adaptor a count such as `runs once`",
            ),
            StepKind::Adaptor { .. } => ("but this may skip its steps", ""),
            _ => ("but only on one branch of this", ", or run it on both branches"),
        };
        error = error
            .label(survey.span(change.step), format!("`{name}` {good}s it"))
            .label(survey.span(block), label);
        help = format!("move `{name}` out of that block{advice}");
    } else if let Some((with_label, when)) = blame_edit(survey, &error, Need { when: failing, ..need }, since)
    {
        (error, failing) = (with_label, when);
        help = format!("keep the pass, or put in one that {good}s `{property}`");
    } else if let Some(change) = later.next() {
        let label = format!("`{}` {good}s it, but not for this setting", outline.step_name(change.step));
        error = error.label(survey.span(change.step), label);
    } else if let Some(step) =
        later_provider(survey, Need { when: failing, ..need }).filter(|_| spoiler.is_none())
    {
        let name = outline.step_name(step);
        error = error.label(survey.span(step), format!("`{name}` provides it, but only later"));
        help = format!("change the order, so that `{name}` comes first");
    } else if spoiler.is_none() && need.fact.holds {
        error = error.note(format!("no earlier pass provides `{property}`, and the input does not have it"));
        help = format!(
            "run a pass that provides `{property}` first, or say that the pipeline `requires {property}`"
        );
    } else if spoiler.is_none() {
        error = error.note(format!("the input has `{property}`, and no earlier pass destroys it"));
        help = format!("run a pass that destroys `{property}` first");
    }
    let reason = survey.input.program.properties[need.fact.property].reason();
    let error = reason.into_iter().fold(error, Diagnostic::note);
    error.note(survey.failing(failing)).help(help)
}

/// The first pass after the need that provides its property for a failing setting.
fn later_provider(survey: &mut Survey<'_>, need: Need) -> Option<StepId> {
    let outline = survey.outline;
    survey.draft.events[need.event + 1..].iter().filter(|_| need.fact.holds).find_map(|event| {
        let Event::Open(step) = *event else { return None };
        let StepKind::Pass(pass) = &outline.steps[step].kind else { return None };
        let effect = pass.provides.iter().find(|effect| effect.property == need.fact.property)?;
        let condition = survey.space.condition(effect.when);
        let when = survey.space.sets.and(survey.reach[step], condition);
        survey.space.sets.overlap(when, need.when).then_some(step)
    })
}

/// For a requirement that fails only if an adaptor with no count skips its body.
pub(super) fn as_warning(error: Diagnostic) -> Diagnostic {
    let message = format!("if an adaptor skips its body, {}", error.message);
    Diagnostic { code: Code::SkippedBody, message, ..error }
}

/// The steps around a step, outermost first.
fn blocks_around(outline: &Outline, step: StepId) -> impl Iterator<Item = StepId> {
    let holder = move |body: &[StepId]| body[..body.partition_point(|&other| other <= step)].last().copied();
    std::iter::successors(holder(&outline.body), move |&outer| holder(&outline.steps[outer].body))
}

fn are_in_rival_branches(outline: &Outline, earlier: StepId, later: StepId) -> bool {
    let parting = blocks_around(outline, earlier).zip(blocks_around(outline, later)).find(|(a, b)| a != b);
    parting.is_some_and(|(_, branch)| outline.steps[branch].kind == StepKind::Else)
}

/// The innermost block around a step that may leave it out.
fn optional_block(survey: &Survey<'_>, step: StepId) -> Option<StepId> {
    let outline = survey.outline;
    let may_skip = |assumed: Runs, block: StepId| match outline.steps[block].kind {
        StepKind::When(_) => true,
        StepKind::Adaptor { adaptor, .. } => outline.adaptors[&adaptor].runs.unwrap_or(assumed).may_skip(),
        _ => false,
    };
    let innermost = |assumed| blocks_around(outline, step).filter(|&block| may_skip(assumed, block)).last();
    innermost(Runs::AtLeastOnce).or_else(|| innermost(Runs::Any))
}

/// Adds the pass that an edit took out after the step `since`, with the failing settings that reach it.
fn blame_edit(
    survey: &mut Survey<'_>,
    error: &Diagnostic,
    need: Need,
    since: Option<StepId>,
) -> Option<(Diagnostic, Set)> {
    let kind = if need.fact.holds { ClauseKind::Provides } else { ClauseKind::Destroys };
    let earlier = survey.draft.events[..need.event].iter().rev();
    for event in earlier.take_while(|event| !matches!(event, Event::Open(step) if Some(*step) == since)) {
        let Event::Mark { mark: Mark::TakenOut { pass, span, by }, .. } = *event else { continue };
        let pass = &survey.input.program.passes[pass];
        if !pass.clauses.iter().any(|clause| clause.kind == kind && clause.property == need.fact.property) {
            continue;
        }
        let reach = survey.reach_of(event);
        let failing = survey.space.sets.and(need.when, reach);
        if failing != NONE {
            let verb = match by.kind {
                RemovalKind::Disabled => "disabled",
                RemovalKind::Replaced => "replaced",
                RemovalKind::Overridden => "removed by this override",
            };
            let error =
                error.clone().label(span, format!("`{}` would {} it", pass.decl.name, need.fact.verbs().0));
            return Some((error.label(by.span, format!("but `{}` is {verb}", pass.decl.name)), failing));
        }
    }
    None
}
