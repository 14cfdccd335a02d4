//! The flags' anchors, resolved across all the phases of a session.
//!
//! An anchor is resolved in whole schedules, so that it means the same to every flag.

use super::error::SetupError;
use super::flags::Flags;
use super::list;
use crate::naming;
use crate::output;
use pipeline_outline::{Cut, Node, Schedule, ScheduleError};

/// A phase's name, and all that runs in it under the settings.
pub(super) type Whole<'a> = (&'a str, &'a Schedule);

/// What an anchor names in one phase.
pub(super) struct Found {
    pub(super) phase: usize,
    /// The anchor as that phase's schedule reads it.
    pub(super) anchor: String,
    pub(super) passes: Vec<usize>,
}

/// What the flags take out of one phase.
#[derive(Clone, Default)]
pub(super) struct Edits {
    pub(super) disable: Vec<String>,
    pub(super) start: Option<Cut>,
    pub(super) stop: Option<Cut>,
    /// Whether the whole phase lies before the start point or after the stop point.
    pub(super) is_skipped: bool,
}

/// Every instance that an anchor names. It must match in one phase at least.
fn find(phases: &[Whole<'_>], text: &str) -> Result<Vec<Found>, SetupError> {
    let within = |(index, (name, _)): (usize, &Whole<'_>)| {
        let rest = text.trim_end().strip_suffix(&naming::quote(name))?.strip_suffix(char::is_whitespace)?;
        Some((index, rest.trim_end().strip_suffix("in")?.strip_suffix(char::is_whitespace)?))
    };
    let asked: Vec<(usize, &str)> = match phases.iter().enumerate().find_map(within) {
        Some(only) => vec![only],
        None => (0..phases.len()).map(|index| (index, text)).collect(),
    };
    let (mut found, mut refusals) = (Vec::new(), Vec::new());
    for (phase, anchor) in asked {
        match phases[phase].1.find_all(anchor) {
            Ok(passes) => {
                let passes = passes.iter().map(|pass| pass.id()).collect();
                found.push(Found { phase, anchor: anchor.to_owned(), passes });
            }
            Err(refusal) => refusals.push((phases[phase].0, refusal)),
        }
    }
    match &refusals[..] {
        _ if !found.is_empty() => Ok(found),
        [(_, first), rest @ ..] if rest.iter().all(|(_, other)| other == first) => Err(first.clone().into()),
        _ => {
            let line = |(phase, refusal): &(&str, ScheduleError)| {
                format!("\n  in `{phase}`: {}", refusal.to_string().replace('\n', "\n    "))
            };
            let lines: String = refusals.iter().map(line).collect();
            Err(SetupError::new(format!("`{text}` matches in no phase{lines}")))
        }
    }
}

/// What each anchor of a flag's values names. A value is a list, unless it matches as it stands.
pub(super) fn find_lists<'t>(
    phases: &[Whole<'_>],
    values: &'t [String],
) -> Result<Vec<(&'t str, Vec<Found>)>, SetupError> {
    let split = |value: &'t String| match list::items(value) {
        items if items.len() > 1 && find(phases, value).is_err() => items,
        _ => vec![value.as_str()],
    };
    values.iter().flat_map(split).map(|anchor| Ok((anchor, find(phases, anchor)?))).collect()
}

/// The edits of each phase. The start and stop points cut the phases in their order.
pub(super) fn edits(flags: &Flags, phases: &[Whole<'_>]) -> Result<Vec<Edits>, SetupError> {
    let mut edits = vec![Edits::default(); phases.len()];
    let locate = |cut: &Option<Cut>| cut.as_ref().map(|cut| point(phases, cut)).transpose();
    let (start, stop) = (locate(&flags.start)?, locate(&flags.stop)?);
    if let (Some((first, start)), Some((last, stop))) = (&start, &stop)
        && last < first
    {
        return Err(SetupError::new(format!(
            "the stop point `{}` comes before the start point `{}`: the phase `{}` is before `{}`",
            anchor_of(stop),
            anchor_of(start),
            phases[*last].0,
            phases[*first].0
        )));
    }
    if let Some((first, cut)) = start {
        edits[..first].iter_mut().for_each(|earlier| earlier.is_skipped = true);
        edits[first].start = Some(cut);
    }
    if let Some((last, cut)) = stop {
        edits[last + 1..].iter_mut().for_each(|later| later.is_skipped = true);
        edits[last].stop = Some(cut);
    }
    for found in find_lists(phases, &flags.disable_pass)?.into_iter().flat_map(|(_, found)| found) {
        edits[found.phase].disable.push(found.anchor);
    }
    Ok(edits)
}

/// The one phase that a point lies in, and the point as that phase reads it.
fn point(phases: &[Whole<'_>], cut: &Cut) -> Result<(usize, Cut), SetupError> {
    let text = anchor_of(cut);
    match &find(phases, text)?[..] {
        [Found { phase, anchor, .. }] => Ok((*phase, with_anchor(cut, anchor.clone()))),
        several => {
            let line = |found: &Found| format!("\n  {text} in {}", naming::quote(phases[found.phase].0));
            let choices: String = several.iter().map(line).collect();
            Err(SetupError::new(format!(
                "`{text}` matches in {} phases. The choices are:{choices}",
                several.len()
            )))
        }
    }
}

pub(super) fn anchor_of(cut: &Cut) -> &str {
    let (Cut::Before(anchor) | Cut::After(anchor)) = cut;
    anchor
}

fn with_anchor(cut: &Cut, anchor: String) -> Cut {
    match cut {
        Cut::Before(_) => Cut::Before(anchor),
        Cut::After(_) => Cut::After(anchor),
    }
}

/// Each side of a cut in a `repeat` goes through all its rounds alone, which no whole run does.
pub(super) fn warn_of_split_rounds(whole: &Schedule, cut: &Cut) -> Result<(), ScheduleError> {
    let (anchor, position) = match cut {
        Cut::Before(anchor) => (anchor, whole.find(anchor)?.first().map(|pass| pass.id())),
        Cut::After(anchor) => (anchor, whole.find(anchor)?.last().map(|pass| pass.id() + 1)),
    };
    let is_cut =
        |node: &&Node| Some(node.first().index()) < position && position <= Some(node.last().index());
    let mut blocks =
        std::iter::successors(whole.nodes().iter().find(is_cut), |node| node.body.iter().find(is_cut));
    if let Some(repeat) = blocks.find(|block| whole.rounds(block.step) > Some(1)) {
        let repeat = &whole.outline().steps[repeat.step];
        output::stderr(format!(
            "warning: the point at `{anchor}` splits the `repeat` at {}; each part goes through its rounds alone\n",
            repeat.location
        ));
    }
    Ok(())
}
