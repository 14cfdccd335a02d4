//! Checks that what is declared `inside` or `outside` an adaptor stands there.
//!
//! A pipeline that says neither may be spliced in anywhere, so nothing is known of its steps until a block says so.

use pipeline_outline::{AdaptorId, StepId, StepKind};

use crate::diagnostic::{Code, Diagnostic};
use crate::expand::draft::{Event, Mark};
use crate::program::{Decl, Program};
use crate::source::Span;
use crate::survey::Survey;
use crate::survey::bdd::NONE;

/// What a block or a pipeline says of its steps.
struct Known<'a> {
    adaptor: AdaptorId,
    inside: bool,
    /// The declaration that says so, or else `None` for the adaptor's own block.
    by: Option<&'a Decl>,
    span: Span,
}

pub(super) fn check(survey: &mut Survey<'_>) {
    let (draft, program) = (survey.draft, survey.input.program);
    let mut known: Vec<Known<'_>> = claim(&program.base(draft.id).decl).into_iter().collect();
    // How much was known before each step or splice that is open.
    let mut open: Vec<usize> = Vec::new();
    for event in &draft.events {
        let (decl, span) = match *event {
            Event::Open(step) => (declaration(survey, step), survey.span(step)),
            Event::Mark { mark: Mark::Splice { pipeline, at }, .. } => {
                (Some(&program.base(pipeline).decl), at)
            }
            Event::Close(_) | Event::Mark { mark: Mark::EndOfSplice, .. } => {
                known.truncate(open.pop().unwrap_or_default());
                continue;
            }
            Event::Mark { .. } => continue,
        };
        open.push(known.len());
        if let Some((decl, wanted)) = decl.and_then(|decl| Some((decl, claim(decl)?))) {
            let around = known.iter().rfind(|around| around.adaptor == wanted.adaptor);
            if let Some(around) = around.filter(|around| around.inside != wanted.inside)
                && survey.reach_of(event) != NONE
                && !survey.is_full()
            {
                survey.found.push(wrong_side(program, decl, span, around));
            }
            // Its own steps are taken to be where it wants them, so that they do not repeat the error.
            known.push(wanted);
        }
        if let Event::Open(step) = *event
            && let StepKind::Adaptor { adaptor, .. } = survey.outline.steps[step].kind
        {
            known.push(Known { adaptor, inside: true, by: None, span });
        }
    }
}

fn claim(decl: &Decl) -> Option<Known<'_>> {
    decl.enclosure.map(|it| Known { adaptor: it.adaptor, inside: it.inside, by: Some(decl), span: it.span })
}

fn declaration<'a>(survey: &Survey<'a>, step: StepId) -> Option<&'a Decl> {
    let program = survey.input.program;
    match survey.outline.steps[step].kind {
        StepKind::Pass(ref used) => Some(&program.passes[used.pass].decl),
        StepKind::Adaptor { adaptor, .. } => Some(&program.adaptors[adaptor].decl),
        StepKind::Walk { level, .. } => Some(&program.levels[level].decl),
        _ => None,
    }
}

fn wrong_side(program: &Program, decl: &Decl, span: Span, around: &Known<'_>) -> Diagnostic {
    let adaptor = &program.adaptors[around.adaptor].decl;
    let block = format!("`{} {{ … }}`", adaptor.name);
    let (is, wanted, help) = match around.inside {
        true => ("inside", "outside", "move it out of that block"),
        false => ("outside", "inside", "put it in such a block"),
    };
    let label =
        around.by.map_or("the block".into(), |by| format!("the steps of `{}` stand {is} it", by.name));
    let error = Diagnostic::new(Code::WrongSide, format!("`{}` must stand {wanted} {block}", decl.name))
        .at(span, format!("this is {is}"))
        .label(around.span, label);
    adaptor.reason().into_iter().fold(error, Diagnostic::note).help(help)
}
