//! A driver with one pipeline, and its runs.

use super::engine::{Engine, Finished, write};
use super::flags::Flags;
use super::reproducer::{Invocation, Recipe, Reproducer};
use super::scene::{Scene, Script};
use super::unwind::{finally, lock};
use crate::error::RunError;
use crate::instrument::Instrument;
use crate::ir::Unit;
use crate::pass::{Env, Error, Level};
use crate::pipeline::RootFn;
use pipeline_outline::Schedule;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

/// A pipeline that is ready to run as the flags ask. [`Setup::prepare`](super::Setup::prepare) makes one.
pub struct Driver<'a, L: Level> {
    engine: Engine<'a>,
    root: RootFn<L>,
    output: Box<dyn Write + 'a>,
    invocation: Invocation,
    script: Script,
}

impl<'a, L: Level> Driver<'a, L> {
    pub(super) fn new(engine: Engine<'a>, root: RootFn<L>) -> Self {
        let (invocation, script) = Default::default();
        Self { engine, root, output: Box::new(io::stderr()), invocation, script }
    }

    /// What will run: disabled passes, and those outside the start and stop points, are not in it.
    pub fn schedule(&self) -> &Schedule {
        &self.engine.stages[0].plan.schedule
    }

    /// The flags, after any [adjustment](super::Setup::prepare_with).
    pub fn flags(&self) -> &Flags {
        &self.engine.flags
    }

    /// What a report of a crash can say of the runs. `stock` is what would run without the user's files.
    pub fn scene(&self, stock: &Schedule) -> Scene {
        let mut scene = Scene::new(self.engine.stages[0].plan.whole(), stock);
        scene.command = Some((self.engine.flags.clone(), Script::clone(&self.script)));
        scene
    }

    /// Adds an instrument. It does not see passes that `--bisect-limit` skips, and the other flags do not see those
    /// that it skips.
    pub fn instrument(&mut self, instrument: &'a dyn Instrument) -> &mut Self {
        self.engine.instruments.push(instrument);
        self
    }

    /// Sends the reports of the runs here instead of to standard error, and shows no progress.
    pub fn output(&mut self, output: impl Write + 'a) -> &mut Self {
        self.output = Box::new(output);
        self.hide_progress()
    }

    /// Shows no progress even on a terminal: for a driver whose own passes or instruments write there.
    pub fn hide_progress(&mut self) -> &mut Self {
        self.engine.progress = None;
        self
    }

    /// See [`Runner::revisit_limit`](crate::Runner::revisit_limit).
    pub fn revisit_limit(&mut self, limit: u32) -> &mut Self {
        self.engine.revisit_limit = Some(limit);
        self
    }

    /// The input of the next run, as `--reproducer` is to write it: the file's extension, such as `clif`, and its
    /// bytes. `contents` is called now, and only for that flag. The default is [`Level::print`], as `ir`.
    pub fn reproducer_input<B: Into<Vec<u8>>>(
        &mut self,
        extension: &str,
        contents: impl FnOnce() -> B,
    ) -> &mut Self {
        self.invocation.set_input(&self.engine.flags, extension, contents);
        self
    }

    /// Adds to the reproducer's command, which is the program, these arguments, the pipeline's flags and then the
    /// input file. Give the subcommand, the target, and an output of `/dev/null`.
    pub fn reproducer_args(&mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.invocation.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Copies a file that the run reads, such as a profile, into the reproducer. Its command gets one more argument:
    /// the path of the copy, between `before`, such as `--profile=`, and `after`.
    pub fn reproducer_file(&mut self, before: &str, file: impl Into<PathBuf>, after: &str) -> &mut Self {
        self.invocation.files.push((before.into(), file.into(), after.into()));
        self
    }

    /// Runs the pipeline and writes the reports, even if a pass fails or panics.
    ///
    /// It also fails if a flag came to nothing: the IR cannot serve it, or `--only-unit` named no unit.
    pub fn run(self, unit: Unit<'_, L>, env: &Env<L>) -> Result<Finished, RunError<Error<L>>> {
        self.run_and(unit, env, || Ok(()))
    }

    /// [`run`](Self::run), with work of the driver's own after the last pass, such as assembling the output. A failure
    /// or a crash there is one of the run, and so leaves the reproducer.
    pub fn run_and(
        mut self,
        unit: Unit<'_, L>,
        env: &Env<L>,
        rest: impl FnOnce() -> Result<(), Error<L>>,
    ) -> Result<Finished, RunError<Error<L>>> {
        let result = self.run_next_and(unit, env, rest);
        let finished = self.finish();
        result.and(finished)
    }

    /// Runs on one of several roots, and tells whether it changed. Call [`finish`](Self::finish) after the last:
    /// times, counters and the count for `--bisect-limit` add up over all.
    pub fn run_next(&mut self, unit: Unit<'_, L>, env: &Env<L>) -> Result<bool, RunError<Error<L>>> {
        self.run_next_and(unit, env, || Ok(()))
    }

    /// [`run_next`](Self::run_next), with work of the driver's own as for [`run_and`](Self::run_and).
    pub fn run_next_and(
        &mut self,
        mut unit: Unit<'_, L>,
        env: &Env<L>,
        rest: impl FnOnce() -> Result<(), Error<L>>,
    ) -> Result<bool, RunError<Error<L>>> {
        let Self { engine, root, output, invocation, script } = self;
        let reproducer = engine.flags.reproducer.as_ref().map(|folder| {
            let input = invocation.input.take().or_else(|| Some(("ir".to_owned(), L::print(&unit)?.into())));
            let input = input.ok_or("--reproducer does not work on this IR: its root cannot be printed")?;
            Recipe::new(engine, invocation).write(folder, &input)
        });
        let reproducer = reproducer.transpose().map_err(RunError::check).inspect_err(|_| engine.fail())?;
        *lock(script) = reproducer.as_ref().map(|reproducer| reproducer.script().into());
        let plan = &engine.stages[0].plan;
        finally(
            output,
            |output| {
                let changed = engine.run::<L>(plan, *root, L::reborrow(&mut unit), env, output)?;
                rest().map_err(|error| RunError::from(error).with_text(L::__error_text)).map(|()| changed)
            },
            |output, result| {
                if result.is_none() {
                    engine.report_despite_failure(output);
                }
                if !matches!(result, Some(Ok(_))) {
                    engine.fail();
                    write(output, &reproducer.map(Reproducer::keep).unwrap_or_default());
                }
            },
        )
    }

    /// Writes the reports of the runs that [`run_next`](Self::run_next) made.
    pub fn finish(mut self) -> Result<Finished, RunError<Error<L>>> {
        self.engine.finish(&mut self.output).map_err(RunError::check)
    }
}
