//! The passes and edits that no setting reaches.

use pipeline_outline::StepKind;

use crate::diagnostic::{Code, Diagnostic, Reporter};
use crate::expand::draft::{Event, Mark};
use crate::hash::IdMap;
use crate::program::RemovalKind;
use crate::source::Span;
use crate::survey::Survey;
use crate::survey::bdd::NONE;

/// A pass or an edit in the text, and whether a setting of one outline reaches it.
pub(super) struct Sighting {
    pub span: Span,
    pub is_edit: bool,
    pub reached: bool,
    /// The edit that takes it out for every setting.
    pub taken_out: Option<Span>,
}

pub(super) fn sightings(survey: &mut Survey<'_>) -> Vec<Sighting> {
    let mut sightings = Vec::new();
    for event in &survey.draft.events {
        let (span, is_edit, taken_out) = match *event {
            Event::Open(step) if matches!(survey.outline.steps[step].kind, StepKind::Pass(_)) => {
                (survey.span(step), false, None)
            }
            Event::Mark { mark: Mark::TakenOut { span, by, .. }, .. }
                if by.kind != RemovalKind::Overridden =>
            {
                (span, false, (!by.conditional).then_some(by.span))
            }
            Event::Mark { mark: Mark::Edit(span), .. } => (span, true, None),
            _ => continue,
        };
        let reach = if taken_out.is_some() { NONE } else { survey.reach_of(event) };
        let reached = survey.space.sets.overlap(reach, survey.accepted);
        if reached || !survey.draft.excused.contains(&span) {
            sightings.push(Sighting { span, is_edit, reached, taken_out });
        }
    }
    sightings
}

/// The sightings of all outlines. A hook's pass is fine if one use of the hook, anywhere, reaches it.
#[derive(Default)]
pub(super) struct Coverage(IdMap<Span, Sighting>);

impl Coverage {
    pub fn add(&mut self, sighting: Sighting) {
        let reached = sighting.reached;
        self.0.entry(sighting.span).or_insert(sighting).reached |= reached;
    }

    pub fn report(self, reporter: &mut Reporter) {
        let mut unreached: Vec<Sighting> =
            self.0.into_values().filter(|sighting| !sighting.reached).collect();
        unreached.sort_by_key(|sighting| sighting.span);
        for Sighting { span, is_edit, taken_out, .. } in unreached {
            let message =
                if is_edit { "no setting gives this edit an effect" } else { "no setting reaches this pass" };
            let warning = Diagnostic::new(Code::Unreachable, message).at(span, "");
            reporter.report(match taken_out {
                Some(edit) => warning
                    .label(edit, "this takes it out")
                    .help("overrides come before all edits; to bring back a disabled pass, insert it after that edit"),
                None => warning
                    .note("the conditions around it contradict each other or a `set`, or hold only for rejected settings")
                    .help("correct the conditions, or remove it"),
            });
        }
    }
}
