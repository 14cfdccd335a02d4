//! From the flags to what will run.

use super::dump::Dump;
use super::flags::Flags;
use super::run::Driver;
use crate::output;
use crate::pass::Level;
use crate::pipeline::Definition;
use pipeline_outline::{Cut, Node, Outline, Schedule, ScheduleError, Settings, StepKind, quote_string};
use std::collections::HashSet;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

/// Flags that do not fit the pipeline. The message names the cause, and may have several lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetupError(String);

impl SetupError {
    /// An error of the driver's own, for [`Setup::prepare_with`].
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<ScheduleError> for SetupError {
    fn from(error: ScheduleError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SetupError {}

/// The flags, and what the driver adds to them. [`Flags::setup`] makes one.
#[must_use = "nothing happens until `prepare` is called"]
pub struct Setup<L: Level> {
    flags: Flags,
    definition: Definition<L>,
    settings: Settings,
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
    has_registry: bool,
    #[cfg(feature = "load")]
    registry: Option<crate::pipeline::Registry<L>>,
}

impl Flags {
    /// Starts to act on the flags. `definition` is what runs unless `--pipeline` names another.
    pub fn setup<L: Level>(&self, definition: Definition<L>) -> Setup<L> {
        Setup {
            flags: self.clone(),
            definition,
            settings: Settings::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            has_registry: false,
            #[cfg(feature = "load")]
            registry: None,
        }
    }
}

impl<L: Level> Setup<L> {
    /// The driver's own settings, such as `opt` from `-O2`. `--set` wins over them. A loaded pipeline gets those for
    /// which it has an option.
    pub fn settings(mut self, settings: impl Into<Settings>) -> Self {
        self.settings = settings.into();
        self
    }

    /// The files that the driver reads, where `-` is standard input. No output may overwrite one of them, nor a file
    /// that `--pipeline` loads.
    pub fn inputs(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.inputs.extend(files.into_iter().map(Into::into));
        self
    }

    /// The files that the driver will write, such as that of `-o`. [`prepare`](Self::prepare) fails if one of them,
    /// or the file of `--time-trace`, is an [input](Self::inputs).
    pub fn outputs(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.outputs.extend(files.into_iter().map(Into::into));
        self
    }

    /// What `--pipeline` loads against: pass the generated `registry` function. It is called only for that flag.
    #[cfg(feature = "load")]
    pub fn registry(mut self, registry: impl FnOnce() -> crate::pipeline::Registry<L>) -> Self {
        self.has_registry = true;
        self.registry = self.flags.pipeline.is_some().then(registry);
        self
    }

    /// Loads the pipeline, sets its options, resolves all anchors, disables passes and cuts the slice.
    ///
    /// Gives `None` once it has answered `--list-options` or `--print-pipeline` on standard output: the driver
    /// should exit with success.
    pub fn prepare<'a>(self) -> Result<Option<Driver<'a, L>>, SetupError> {
        self.prepare_with(|_, _| Ok(()))
    }

    /// [`prepare`](Self::prepare), for a driver with its own spelling of anchors. `adjust` sees the whole schedule and
    /// may change the flags before any anchor is resolved. `pipeline`, `set` and `list_options` have been used by then.
    pub fn prepare_with<'a>(
        mut self,
        adjust: impl FnOnce(&mut Flags, &Schedule) -> Result<(), SetupError>,
    ) -> Result<Option<Driver<'a, L>>, SetupError> {
        if let Some((file, name)) = &self.flags.pipeline {
            self.definition = self.load(file, name)?;
        }
        for file in self.outputs.iter().chain(&self.flags.time_trace) {
            output::check_not_input(file, self.inputs.iter().chain(self.definition.files()))
                .map_err(|error| SetupError(error.to_string()))?;
        }
        let settings = self.all_settings();
        let Self { mut flags, definition, has_registry, .. } = self;
        if flags.list_options {
            return answer(&list_options(&definition.outline, &settings)?);
        }
        let whole = definition.schedule(settings)?;
        adjust(&mut flags, &whole)?;

        let mut schedule = whole.clone();
        schedule.edit(&flags.disable_pass, flags.start.as_ref(), flags.stop.as_ref())?;
        let dump = dump(&flags, &whole, &schedule)?;
        for cut in [&flags.start, &flags.stop].into_iter().flatten() {
            warn_of_split_rounds(&whole, cut)?;
        }
        match flags.print_pipeline {
            Some(format) => answer(&(schedule.try_print(format)? + "\n")),
            None => Ok(Some(Driver::new(flags, schedule, definition.root, dump, has_registry))),
        }
    }

    fn all_settings(&self) -> Settings {
        let options = &self.definition.outline.options;
        let applies =
            |name: &str| self.flags.pipeline.is_none() || options.values().any(|option| option.name == name);
        let own = self.settings.iter().filter(|(option, _)| applies(option));
        own.chain(self.flags.set.iter()).fold(Settings::new(), |all, (option, value)| all.with(option, value))
    }

    fn load(&self, file: &Path, name: &str) -> Result<Definition<L>, SetupError> {
        #[cfg(feature = "load")]
        if let Some(registry) = &self.registry {
            let (definition, warnings) =
                registry.load_with_warnings(file, name).map_err(|error| SetupError(error.to_string()))?;
            output::stderr(warnings);
            return Ok(definition);
        }
        Err(SetupError(format!(
            "cannot load `{name}` from `{}`: this program was built without a registry of its passes\n\
             Its author can add one: the feature `load`, `#![registry]` and `Setup::registry`",
            file.display()
        )))
    }
}

fn answer<T>(text: &str) -> Result<Option<T>, SetupError> {
    output::stdout(text).map(|()| None).map_err(|error| SetupError(error.to_string()))
}

fn list_options(outline: &Outline, settings: &Settings) -> Result<String, ScheduleError> {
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

fn dump(flags: &Flags, whole: &Schedule, edited: &Schedule) -> Result<Option<Dump<'static>>, SetupError> {
    if !flags.dumps() {
        return match flags.only_unit.first() {
            None => Ok(None),
            Some(unit) => Err(SetupError(format!(
                "`--only-unit {unit}` has nothing to limit: add --print-before, --print-after or --print-changed"
            ))),
        };
    }
    let (before, after) =
        (steps(&flags.print_before, whole, edited)?, steps(&flags.print_after, whole, edited)?);
    let dump = Dump::new()
        .before(move |run| run.instance().is_some_and(|pass| before.contains(&pass.id())))
        .after(move |run| run.instance().is_some_and(|pass| after.contains(&pass.id())))
        .changed(flags.print_changed);
    Ok(Some(flags.only_unit.iter().fold(dump, Dump::only_unit)))
}

/// Anchors are numbered in the whole schedule, so that they mean the same to every flag.
fn steps(anchors: &[String], whole: &Schedule, edited: &Schedule) -> Result<HashSet<usize>, SetupError> {
    let running: HashSet<usize> = edited.passes().iter().map(|pass| pass.id()).collect();
    let mut steps = HashSet::new();
    for anchor in anchors {
        let found = whole.find(anchor)?;
        if !found.iter().any(|pass| running.contains(&pass.id())) {
            return Err(SetupError(format!(
                "there is nothing to print at `{anchor}`: it is disabled, or outside the start and stop points"
            )));
        }
        steps.extend(found.iter().map(|pass| pass.id()));
    }
    Ok(steps)
}

/// Each side of a cut in a `repeat` goes through all its rounds alone, which no whole run does.
fn warn_of_split_rounds(whole: &Schedule, cut: &Cut) -> Result<(), ScheduleError> {
    let (anchor, position) = match cut {
        Cut::Before(anchor) => (anchor, whole.find(anchor)?.first().map(|pass| pass.id())),
        Cut::After(anchor) => (anchor, whole.find(anchor)?.last().map(|pass| pass.id() + 1)),
    };
    let edge = |node: &Node, side: fn(&[Node]) -> Option<&Node>| {
        std::iter::successors(Some(node), |node| side(&node.body)).last().map(|pass| pass.step.index())
    };
    let is_cut = |node: &&Node| edge(node, <[_]>::first) < position && position <= edge(node, <[_]>::last);
    let mut blocks =
        std::iter::successors(whole.nodes().iter().find(is_cut), |node| node.body.iter().find(is_cut))
            .map(|node| &whole.outline().steps[node.step]);
    if let Some(repeat) = blocks.find(|block| matches!(block.kind, StepKind::Repeat(2..))) {
        output::stderr(format!(
            "warning: the point at `{anchor}` splits the `repeat` at {}; each part goes through its rounds alone\n",
            repeat.location
        ));
    }
    Ok(())
}
