//! A pipeline from its definition to its runs.

use crate::error::RunError;
use crate::ir::Unit;
use crate::pass::{Context, Env, Error, Level, PassResult};
use crate::plan::{NodeId, Plan, ROOT};
use crate::runner::Runner;
use pipeline_outline::describe::OptionInfo;
use pipeline_outline::{Cut, Outline, Schedule, ScheduleError, Settings, Value};
use std::path::PathBuf;
use std::sync::Arc;

/// Builds the passes of a node of the running plan, starts them, runs them and finishes them.
pub type RootFn<L> = fn(NodeId, Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L>;

/// A `.pipeline` file that is compiled into a program: the name to import it by, and its text.
pub type Source = (&'static str, &'static str);

/// What tells a compiled-in item from the others of its kind and name.
pub struct Twin {
    /// Its keyword.
    pub kind: &'static str,
    /// Its id.
    pub id: usize,
    /// The index of its file among the [`Source`]s.
    pub source: usize,
    /// Where its name is in that file.
    pub offset: u32,
    /// Its Rust type or function.
    pub binding: &'static str,
}

/// A pipeline or target whose root is of level `L`, before its options are set. Each generated type has a
/// `definition()`, so that a driver can choose among targets.
pub struct Definition<L: Level> {
    pub(crate) outline: Arc<Outline>,
    pub(crate) root: RootFn<L>,
    pub(crate) files: Vec<PathBuf>,
    /// `None` if it is compiled in.
    pub(crate) origin: Option<Arc<Origin>>,
}

/// What a pipeline was loaded from, so that it can be loaded again with further extensions.
#[derive(Clone)]
#[cfg_attr(not(feature = "load"), allow(dead_code))]
pub(crate) struct Origin {
    pub(crate) input: Input,
    pub(crate) name: String,
    /// The file and the name of each extension.
    pub(crate) with: Vec<(Input, String)>,
}

/// Where the text of a pipeline is.
#[derive(Clone)]
#[cfg_attr(not(feature = "load"), allow(dead_code))]
pub(crate) enum Input {
    File(PathBuf),
    /// With what messages call it.
    Text(String, String),
    /// One of a registry's sources.
    Own(String),
}

impl<L: Level> Clone for Definition<L> {
    fn clone(&self) -> Self {
        let (files, origin) = (self.files.clone(), self.origin.clone());
        Self { outline: Arc::clone(&self.outline), root: self.root, files, origin }
    }
}

impl<L: Level> Definition<L> {
    /// Its name in the `.pipeline` file.
    pub fn name(&self) -> &str {
        &self.outline.name
    }

    /// The options that can be set. The first is `opt`.
    pub fn options(&self) -> impl Iterator<Item = OptionInfo<'_>> {
        self.outline.describe_options()
    }

    /// Each option with its value under these settings, even if they would reach a `reject`.
    pub fn option_values(&self, settings: &Settings) -> Result<Vec<(OptionInfo<'_>, Value)>, ScheduleError> {
        Ok(self.options().zip(self.outline.evaluate(settings)?.0).collect())
    }

    /// The same as each spliced target sees them, for the first 64 that have a `set` or a `default`.
    pub fn spliced_option_values(
        &self,
        settings: &Settings,
    ) -> Result<Vec<Vec<(OptionInfo<'_>, Value)>>, ScheduleError> {
        let (values, options) = (self.outline.evaluate(settings)?.1, &self.outline.options);
        let of_target = |index: usize| {
            self.options().zip(options.values().map(|option| values[option.spliced[index]].clone())).collect()
        };
        Ok((0..options.values().next().map_or(0, |option| option.spliced.len())).map(of_target).collect())
    }

    /// What an option of another definition is in this one, which imports the same files. It may have another name
    /// here, because of `import … as` or because an option of the importing file hides it.
    pub fn counterpart(&self, option: OptionInfo<'_>) -> Option<OptionInfo<'_>> {
        self.outline.counterpart(option)
    }

    /// The name of each pass that its steps use, whatever their conditions.
    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.outline.passes.values().map(|pass| pass.name.as_str())
    }

    /// The files on disk that it was loaded from, imports included. A pipeline that is compiled in has none.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What would run under these settings. [`Schedule::print`] gives it as text, such as LLVM's `-passes=`.
    pub fn schedule(&self, settings: impl Into<Settings>) -> Result<Schedule, ScheduleError> {
        self.outline.select(&settings.into())
    }

    /// Sets the options. Fails on an unknown option or value, and on settings that reach a `reject`.
    pub fn build<'env>(
        &self,
        settings: impl Into<Settings>,
        env: &'env Env<L>,
    ) -> Result<Pipeline<'env, L>, ScheduleError> {
        Ok(Pipeline { prepared: self.prepare(settings)?, env })
    }

    /// The same for a pipeline that gets another environment for each run.
    pub fn prepare(&self, settings: impl Into<Settings>) -> Result<Prepared<L>, ScheduleError> {
        Ok(Prepared { plan: Plan::new(self.schedule(settings)?), root: self.root })
    }

    #[doc(hidden)]
    pub fn outline(&self) -> &Arc<Outline> {
        &self.outline
    }
}

/// A [`Pipeline`] without an environment. It borrows nothing, and threads can share it.
pub struct Prepared<L: Level> {
    plan: Plan,
    root: RootFn<L>,
}

impl<L: Level> Prepared<L> {
    /// Runs on a unit with a runner's instruments and threads, and tells whether the unit changed.
    pub fn run_with(
        &self,
        unit: Unit<'_, L>,
        env: &Env<L>,
        runner: &mut Runner<'_>,
    ) -> Result<bool, RunError<Error<L>>> {
        runner.drive::<L>(Some(&self.plan), unit, env, &mut |unit, cx| (self.root)(ROOT, unit, cx))
    }

    /// What runs.
    pub fn schedule(&self) -> &Schedule {
        &self.plan.schedule
    }
}

/// A pipeline with its options set, to be run on any number of units.
///
/// Each run builds its own passes and analyses, so it gives what a new pipeline would.
pub struct Pipeline<'env, L: Level> {
    prepared: Prepared<L>,
    env: &'env Env<L>,
}

impl<L: Level> Pipeline<'_, L> {
    /// Runs on a unit, and tells whether it changed.
    pub fn run(&self, unit: Unit<'_, L>) -> Result<bool, RunError<Error<L>>> {
        self.run_with(unit, &mut Runner::new())
    }

    /// The same with a runner's instruments and threads.
    pub fn run_with(&self, unit: Unit<'_, L>, runner: &mut Runner<'_>) -> Result<bool, RunError<Error<L>>> {
        self.prepared.run_with(unit, self.env, runner)
    }

    /// What runs.
    pub fn schedule(&self) -> &Schedule {
        self.prepared.schedule()
    }

    /// Disables passes, and then keeps only those between two points. All anchors are resolved first, so that
    /// none renumbers another. On an error the pipeline stays as it was.
    ///
    /// Disabling has the checks of `disablePass`: a required pass, a sealed one and one whose property a later pass
    /// needs are refused.
    pub fn restrict(
        &mut self,
        disable: &[&str],
        start: Option<&Cut>,
        stop: Option<&Cut>,
    ) -> Result<(), ScheduleError> {
        let mut schedule = self.schedule().clone();
        schedule.edit(disable, start, stop)?;
        self.prepared.plan = Plan::edited(self.prepared.plan.whole().clone(), schedule);
        Ok(())
    }
}

/// Every level, pass, adaptor and predicate compiled into a program, by name, with the `.pipeline` files that declare them.
/// Pipelines whose root is of level `L` are loaded against it at run time.
#[cfg_attr(not(feature = "load"), allow(dead_code))]
pub struct Registry<L: Level> {
    /// An outline with no steps and every declaration. Its root is `L`.
    pub(crate) declarations: Arc<Outline>,
    pub(crate) sources: &'static [Source],
    pub(crate) twins: &'static [Twin],
    /// Whether [`Level::find_pass`] of the level with this id finds the name.
    pub(crate) finds: fn(usize, &str) -> bool,
    /// Whether the level with the second id has a `ParallelWalk` from the first.
    pub(crate) splits: fn(usize, usize) -> bool,
    /// Runs any outline that uses only what this registry has.
    pub(crate) root: RootFn<L>,
}
