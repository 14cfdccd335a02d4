//! The checks that depend on the options. Each is exact for every setting, and changes nothing.

mod coverage;
mod enclosures;
mod properties;
mod unmet;

use pipeline_outline::StepKind;

use self::coverage::{Coverage, Sighting};
use crate::diagnostic::{Code, Diagnostic, Reporter};
use crate::hash::IdSet;
use crate::program::{HookId, Pipeline, PipelineId};
use crate::survey::Survey;
use crate::survey::bdd::{ALL, NONE};

/// The checks of one program. A parent is checked before its targets.
#[derive(Default)]
pub(crate) struct Checks {
    coverage: Coverage,
    /// Each target's empty `required` hooks, so that those that extend it need not repeat them.
    empty_hooks: IdSet<(PipelineId, HookId)>,
}

/// What the checks of one draft tell those of others.
pub(crate) struct Findings {
    pub empty_hooks: Vec<HookId>,
    sightings: Vec<Sighting>,
}

impl Checks {
    pub fn check(&self, survey: &mut Survey<'_>) -> Findings {
        let pipeline = &survey.input.program.pipelines[survey.draft.id];
        if pipeline.is_target && !survey.draft.doubts.anything && !survey.draft.doubts.arguments {
            self.check_hooks_are_filled(pipeline, survey);
        }
        enclosures::check(survey);
        if survey.is_complete() {
            properties::check(survey);
        }
        if survey.accepted == NONE && pipeline.is_target && survey.is_complete() {
            survey.found.push(always_rejected(pipeline, survey));
        }
        let sightings = if survey.accepted == NONE { Vec::new() } else { coverage::sightings(survey) };
        Findings { empty_hooks: survey.empty_hooks.iter().map(|&(hook, ..)| hook).collect(), sightings }
    }

    pub fn remember(&mut self, id: PipelineId, pipeline: &Pipeline, findings: Findings) {
        self.empty_hooks
            .extend(findings.empty_hooks.iter().filter(|_| pipeline.is_target).map(|&hook| (id, hook)));
        // A target's `set` is meant to turn its parent's passes off.
        let counts = |sighting: &Sighting| {
            sighting.reached || pipeline.parent.is_none() || pipeline.decl.item.contains(sighting.span)
        };
        findings.sightings.into_iter().filter(counts).for_each(|sighting| self.coverage.add(sighting));
    }

    /// Warns of what no outline reaches. That is known only if all were checked, and had no errors.
    pub fn finish(self, reporter: &mut Reporter) {
        self.coverage.report(reporter);
    }

    fn check_hooks_are_filled(&self, target: &Pipeline, survey: &mut Survey<'_>) {
        for &(hook, used, reach) in &survey.empty_hooks {
            if target.parent.is_some_and(|parent| self.empty_hooks.contains(&(parent, hook))) {
                continue;
            }
            let name = &survey.input.program.hooks[hook].decl.name;
            let message = format!("`{}` leaves the required hook `{name}` empty", target.decl.name);
            survey.found.push(
                Diagnostic::new(Code::EmptyRequiredHook, message)
                    .at(target.decl.span, "")
                    .label(used, "the hook is used here")
                    .note(format!("it is reached {}", survey.space.describe(reach, ALL)))
                    .help(format!("give it steps: `override {name} {{ … }}`")),
            );
        }
    }
}

fn always_rejected(target: &Pipeline, survey: &Survey<'_>) -> Diagnostic {
    let warning =
        Diagnostic::new(Code::AlwaysRejected, format!("`{}` rejects every setting", target.decl.name))
            .at(target.decl.span, "this can never be built")
            .help("change the `set`s, or the condition of the `reject`");
    let mut steps = survey.outline.steps.iter_enumerated();
    let reject =
        steps.find(|(id, step)| matches!(step.kind, StepKind::Reject(_)) && survey.reach[*id] != NONE);
    reject.into_iter().fold(warning, |warning, (id, _)| warning.label(survey.span(id), "rejected here"))
}
