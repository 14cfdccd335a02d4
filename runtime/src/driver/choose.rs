//! Which pipeline each phase runs, and under which settings: `--pipeline`, `--with`, `--set` and `--list-options`.

use super::error::SetupError;
use super::flags::Flags;
use super::phase::{AnyPhase, Source};
use crate::output;
use pipeline_outline::{Outline, ScheduleError, Settings, did_you_mean, quote_string};
use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// What a phase runs.
pub(super) struct Choice {
    pub(super) source: Source,
    pub(super) is_loaded: bool,
    pub(super) settings: Settings,
    warnings: String,
}

impl Choice {
    /// The driver's own settings stay with their options, whatever those are called in the loaded pipeline.
    fn replace(&mut self, (source, warnings): (Source, String)) {
        let (old, new, mut settings) = (&self.source.outline, &source.outline, Settings::new());
        for (name, value) in self.settings.iter() {
            let option = match old.describe_options().find(|option| option.is_called(name)) {
                Some(option) => new.counterpart(option),
                None => new.describe_options().find(|option| option.is_called(name)),
            };
            option.into_iter().for_each(|option| _ = settings.set(option.name(), value));
        }
        *self = Self { source, is_loaded: true, settings, warnings };
    }
}

/// A choice for each phase. This is the only place where a driver loads a file.
pub(super) fn choose(flags: &Flags, phases: &[&dyn AnyPhase]) -> Result<Vec<Choice>, SetupError> {
    let own = |phase: &&dyn AnyPhase| Choice {
        source: phase.facts().source.clone(),
        is_loaded: false,
        settings: phase.facts().settings.clone(),
        warnings: String::new(),
    };
    let mut choices: Vec<Choice> = phases.iter().map(own).collect();
    let earlier = flags.earlier_pipelines.iter().rev().filter(|_| phases.len() > 1);
    for (file, name) in flags.pipeline.iter().chain(earlier) {
        let replaced = replaced(phases, file, name)?;
        if !choices[replaced].is_loaded {
            choices[replaced].replace(phases[replaced].load(file, name)?);
        }
    }
    for (index, with) in share_out(&flags.with, phases, &choices)?.into_iter().enumerate() {
        if !with.is_empty() {
            let extended = phases[index].extend(&choices[index].source, &with)?;
            choices[index].replace(extended);
        }
    }
    let mut shown = HashSet::new();
    choices.iter().map(|choice| &choice.warnings).filter(|&text| shown.insert(text)).for_each(output::stderr);
    for (option, value) in flags.set.iter() {
        set(&mut choices, option, value)?;
    }
    Ok(choices)
}

/// For each phase, the extensions that are for it. Each must be for one at least.
fn share_out(
    with: &[(PathBuf, String)],
    phases: &[&dyn AnyPhase],
    choices: &[Choice],
) -> Result<Vec<Vec<(PathBuf, String)>>, SetupError> {
    // A lone pipeline is left to refuse an extension itself, because it can say more.
    if with.is_empty() || phases.len() == 1 || phases.iter().all(|phase| !phase.facts().can_load) {
        return Ok(vec![with.to_vec(); phases.len()]);
    }
    // A phase with no registry is judged by another's, so that an extension for it is refused and not lost.
    let fitting = |(own, choice): (&&dyn AnyPhase, &Choice)| {
        let mut judges = std::iter::once(own).chain(phases);
        judges.find_map(|judge| judge.fitting(&choice.source, with)).unwrap_or(vec![false; with.len()])
    };
    let fitting: Vec<Vec<bool>> = phases.iter().zip(choices).map(fitting).collect();
    if let Some(unfit) = (0..with.len()).find(|&index| fitting.iter().all(|fits| !fits[index])) {
        let names: Vec<&str> = phases.iter().map(|phase| &*phase.facts().name).collect();
        return Err(SetupError::new(format!(
            "the extension `{}` applies to no phase: none extends or splices what it is for\nThe phases are: {}",
            with[unfit].1,
            names.join(", ")
        )));
    }
    let share = |fits: &Vec<bool>| with.iter().zip(fits).filter(|it| *it.1).map(|it| it.0.clone()).collect();
    Ok(fitting.iter().map(share).collect())
}

/// The phase that a loaded pipeline stands in for: the one that it is named after, or else the only one that
/// descends from its nearest ancestor.
fn replaced(phases: &[&dyn AnyPhase], file: &Path, name: &str) -> Result<usize, SetupError> {
    let loadable: Vec<usize> = (0..phases.len()).filter(|&index| phases[index].facts().can_load).collect();
    if phases.len() == 1 || loadable.is_empty() {
        return Ok(0);
    }
    let lineage = loadable.iter().map(|&index| phases[index].lineage(file, name)).max_by_key(Vec::len);
    let families: Vec<_> =
        phases.iter().map(|phase| phase.lineage(file, &phase.facts().source.outline.name)).collect();
    for ancestor in lineage.unwrap_or_default() {
        if let Some(named) = phases.iter().position(|phase| *phase.facts().name == ancestor) {
            return Ok(named);
        }
        let mut related = (0..phases.len()).filter(|&index| families[index].contains(&ancestor));
        if let (Some(only), None) = (related.next(), related.next()) {
            return Ok(only);
        }
    }
    let loads: Vec<_> = loadable.iter().map(|&index| phases[index].load(file, name)).collect();
    // A file that fits no phase has a fault of its own, which is the better news.
    if loads.iter().all(Result::is_err) {
        return Ok(loadable[0]);
    }
    let names: Vec<&str> = loadable.iter().map(|&index| &*phases[index].facts().name).collect();
    Err(SetupError::new(format!(
        "cannot tell which phase `{name}` replaces: let it extend one, or give it the name of one\nThe choices are: {}",
        names.join(", ")
    )))
}

/// Sets an option in every phase that has it.
fn set(choices: &mut [Choice], option: &str, value: &str) -> Result<(), SetupError> {
    let is_known = choices.iter().any(|choice| has_option(&choice.source.outline, option));
    if !is_known && choices.len() > 1 {
        let options = choices.iter().flat_map(|choice| choice.source.outline.options.values());
        let hint = did_you_mean(option, options.map(|known| known.name.as_str()));
        return Err(SetupError::new(format!("no phase has an option `{option}`{hint}")));
    }
    // A lone pipeline is left to refuse an unknown option itself, because it can say more.
    for choice in choices.iter_mut().filter(|choice| !is_known || has_option(&choice.source.outline, option))
    {
        choice.settings.set(option, value);
    }
    Ok(())
}

fn has_option(outline: &Outline, name: &str) -> bool {
    outline.options.values().any(|option| option.is_called(name))
}

pub(super) fn list_options(outline: &Outline, settings: &Settings) -> Result<String, ScheduleError> {
    let mut text = String::new();
    for (option, value) in outline.options.values().zip(outline.evaluate(settings)?.0) {
        let value = match option.ty {
            pipeline_outline::Type::String => quote_string(&value.to_string()),
            _ => value.to_string(),
        };
        let fixed = option.fixed_at.as_ref().map(|place| format!(" (fixed at {place})")).unwrap_or_default();
        let _ = writeln!(text, "{}: {} = {value}{fixed}", option.name, option.ty);
        for line in option.docs.lines() {
            let _ = writeln!(text, "{}", format!("    {line}").trim_end());
        }
    }
    Ok(text)
}
