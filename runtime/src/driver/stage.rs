//! From the flags and the phases to what will run.

use super::anchors::{self, Edits, Whole};
use super::choose::{choose, list_options};
use super::dump::Points;
use super::error::SetupError;
use super::export::export;
use super::flags::Flags;
use super::phase::AnyPhase;
use crate::output;
use crate::plan::Plan;
use pipeline_outline::{Format, Schedule};
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

/// The flags, and the files that the driver itself reads and writes.
pub(super) struct Request {
    pub(super) flags: Flags,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) outputs: Vec<PathBuf>,
}

impl Request {
    pub(super) fn new(flags: &Flags) -> Self {
        Self { flags: flags.clone(), inputs: Vec::new(), outputs: Vec::new() }
    }
}

/// A phase, once the flags have acted on it.
pub(super) struct Stage {
    /// The phase's own `Arc`, by which it is known again.
    pub(super) name: Arc<str>,
    pub(super) plan: Plan,
    pub(super) edits: Edits,
    pub(super) is_loaded: bool,
    pub(super) can_load: bool,
}

/// All that the runs need.
pub(super) struct Staged {
    pub(super) flags: Flags,
    pub(super) stages: Vec<Stage>,
    pub(super) print_before: Points,
    pub(super) print_after: Points,
}

/// Gives `None` once it has answered a question instead. `adjust` sees the whole schedules.
pub(super) fn stage(
    Request { mut flags, inputs, outputs }: Request,
    phases: &[&dyn AnyPhase],
    adjust: impl FnOnce(&mut Flags, &[Schedule]) -> Result<(), SetupError>,
) -> Result<Option<Staged>, SetupError> {
    let names: Vec<&str> = phases.iter().map(|phase| &*phase.facts().name).collect();
    check_names(&names)?;
    if let Some(folder) = &flags.export_pipelines {
        return export(folder, phases).map(|()| None);
    }
    let (choices, are_several) = (choose(&flags, phases)?, phases.len() > 1);
    for file in outputs.iter().chain(&flags.time_trace) {
        let loaded = choices.iter().flat_map(|choice| &choice.source.files);
        output::check_not_input(file, inputs.iter().chain(loaded))
            .map_err(|error| SetupError::new(error.to_string()))?;
    }
    if flags.list_options {
        let mut lists = Vec::new();
        for (name, choice) in names.iter().zip(&choices) {
            let heading = if are_several { format!("Phase {name}:\n") } else { String::new() };
            lists.push(heading + &list_options(&choice.source.outline, &choice.settings)?);
        }
        return answer(&lists.join("\n"));
    }
    let schedules = choices.iter().map(|choice| choice.source.outline.select(&choice.settings));
    let schedules = schedules.collect::<Result<Vec<_>, _>>()?;
    adjust(&mut flags, &schedules)?;
    flags.check().map_err(SetupError::new)?;

    let wholes: Vec<Whole<'_>> = names.into_iter().zip(&schedules).collect();
    let mut stages = Vec::new();
    for (index, edits) in anchors::edits(&flags, &wholes)?.into_iter().enumerate() {
        let (facts, whole) = (phases[index].facts(), &schedules[index]);
        let mut left = whole.clone();
        if let Some(start) = edits.start.as_ref().filter(|_| flags.fresh_start) {
            left.enter_only_from(start)?;
        }
        left.edit(&edits.disable, edits.start.as_ref(), edits.stop.as_ref())?;
        for cut in [&edits.start, &edits.stop].into_iter().flatten() {
            anchors::warn_of_split_rounds(whole, cut)?;
        }
        let mut plan = Plan::edited(whole.clone(), left);
        plan.phase = are_several.then(|| facts.name.to_string());
        let (name, is_loaded) = (Arc::clone(&facts.name), choices[index].is_loaded);
        stages.push(Stage { name, plan, edits, is_loaded, can_load: facts.can_load });
    }
    let print_before = points(&flags.print_before, flags.print_before_all, &wholes, &stages)?;
    let print_after = points(&flags.print_after, flags.print_after_all, &wholes, &stages)?;
    match flags.print_pipeline {
        Some(format) => answer(&print(&stages, format)?),
        None => Ok(Some(Staged { flags, stages, print_before, print_after })),
    }
}

fn check_names(names: &[&str]) -> Result<(), SetupError> {
    let mut seen = HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(SetupError::new(format!("two phases are called `{name}`: use `Phase::named`"))),
        None if names.is_empty() => Err(SetupError::new("the session has no phase")),
        None => Ok(()),
    }
}

fn answer<T>(text: &str) -> Result<Option<T>, SetupError> {
    output::stdout(text).map(|()| None).map_err(|error| SetupError::new(error.to_string()))
}

fn print(stages: &[Stage], format: Format) -> Result<String, SetupError> {
    let running = stages.iter().filter(|stage| !stage.edits.is_skipped);
    let texts = running.map(|stage| stage.plan.schedule.try_print(format)).collect::<Result<Vec<_>, _>>()?;
    Ok(match format {
        Format::Json if stages.len() > 1 => format!("[\n{}\n]\n", texts.join(",\n")),
        Format::Text => texts.join("\n\n") + "\n",
        _ => texts.join("\n") + "\n",
    })
}

fn points(
    values: &[String],
    all: bool,
    wholes: &[Whole<'_>],
    stages: &[Stage],
) -> Result<Points, SetupError> {
    let mut points = Points::new(all);
    for (anchor, found) in anchors::find_lists(wholes, values)? {
        let mut any_runs = false;
        for found in found {
            let Stage { plan, edits, .. } = &stages[found.phase];
            any_runs |= !edits.is_skipped
                && plan.schedule.passes().iter().any(|pass| found.passes.contains(&pass.id()));
            points.add(plan.phase.as_deref(), found.passes);
        }
        if !any_runs {
            return Err(SetupError::new(format!(
                "there is nothing to print at `{anchor}`: it is disabled, or outside the start and stop points"
            )));
        }
    }
    Ok(points)
}
