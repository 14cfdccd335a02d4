//! A prepared pipeline and its runs.

use super::dump::Dump;
use super::flags::Flags;
use super::kit::Kit;
use super::progress::Progress;
use super::reproducer::{Input, Recipe};
use super::unwind::finally;
use crate::error::RunError;
use crate::instrument::Instrument;
use crate::ir::Unit;
use crate::pass::{Env, Error, Level};
use crate::pipeline::RootFn;
use crate::plan::{Plan, ROOT};
use crate::runner::Runner;
use pipeline_outline::Schedule;
use std::ffi::OsString;
use std::io::{self, Write};

/// A pipeline that is ready to run as the flags ask. [`Setup::prepare`](super::Setup::prepare) makes one.
pub struct Driver<'a, L: Level> {
    flags: Flags,
    plan: Plan,
    root: RootFn<L>,
    can_load: bool,
    kit: Kit,
    instruments: Vec<&'a dyn Instrument>,
    output: Box<dyn Write + 'a>,
    progress: bool,
    revisit_limit: Option<u32>,
    input: Option<Input>,
    arguments: Vec<OsString>,
    changed: bool,
    failed: bool,
}

/// How the runs went, if none failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// Whether a pass changed anything.
    pub changed: bool,
    /// Whether there was a stop point, so that the driver should write the IR instead of its usual output.
    pub stopped: bool,
}

impl<'a, L: Level> Driver<'a, L> {
    pub(super) fn new(
        flags: Flags,
        schedule: Schedule,
        root: RootFn<L>,
        dump: Option<Dump<'static>>,
        can_load: bool,
    ) -> Self {
        Self {
            kit: Kit::new(&flags, dump),
            progress: !flags.narrates() && Progress::has_terminal(),
            flags,
            plan: Plan::new(schedule),
            root,
            can_load,
            instruments: Vec::new(),
            output: Box::new(io::stderr()),
            revisit_limit: None,
            input: None,
            arguments: Vec::new(),
            changed: false,
            failed: false,
        }
    }

    /// What will run: disabled passes, and those outside the start and stop points, are not in it.
    pub fn schedule(&self) -> &Schedule {
        &self.plan.schedule
    }

    /// The flags, after any [adjustment](super::Setup::prepare_with).
    pub fn flags(&self) -> &Flags {
        &self.flags
    }

    /// Adds an instrument. It does not see passes that `--bisect-limit` skips, and the other flags do not see those
    /// that it skips.
    pub fn instrument(&mut self, instrument: &'a dyn Instrument) -> &mut Self {
        self.instruments.push(instrument);
        self
    }

    /// Sends the reports of the runs here instead of to standard error, and shows no progress.
    pub fn output(&mut self, output: impl Write + 'a) -> &mut Self {
        self.output = Box::new(output);
        self.hide_progress()
    }

    /// Shows no progress even on a terminal: for a driver whose own passes or instruments write there.
    pub fn hide_progress(&mut self) -> &mut Self {
        self.progress = false;
        self
    }

    /// See [`Runner::revisit_limit`].
    pub fn revisit_limit(&mut self, limit: u32) -> &mut Self {
        self.revisit_limit = Some(limit);
        self
    }

    /// The input of the next run, as `--reproducer` is to write it: the file's extension, such as `clif`, and its
    /// bytes. `contents` is called now, and only for that flag. The default is [`Level::print`], as `ir`.
    pub fn reproducer_input<B: Into<Vec<u8>>>(
        &mut self,
        extension: &str,
        contents: impl FnOnce() -> B,
    ) -> &mut Self {
        self.input = self.flags.reproducer.as_ref().map(|_| (extension.to_owned(), contents().into()));
        self
    }

    /// Adds to the reproducer's command, which is the program, these arguments, the pipeline's flags and then the
    /// input file. Give the subcommand, the target, and an output of `/dev/null`.
    pub fn reproducer_args(&mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Runs the pipeline and writes the reports, even if a pass fails or panics.
    ///
    /// It also fails if a flag came to nothing: the IR cannot serve it, or `--only-unit` named no unit.
    pub fn run(mut self, unit: Unit<'_, L>, env: &Env<L>) -> Result<Finished, RunError<Error<L>>> {
        let result = self.run_next(unit, env);
        let finished = self.finish();
        result.and(finished)
    }

    /// Runs on one of several roots, and tells whether it changed. Call [`finish`](Self::finish) after the last:
    /// times, counters and the count for `--bisect-limit` add up over all.
    pub fn run_next(&mut self, mut unit: Unit<'_, L>, env: &Env<L>) -> Result<bool, RunError<Error<L>>> {
        let had_failed = std::mem::replace(&mut self.failed, true);
        let reproducer = match &self.flags.reproducer {
            None => None,
            Some(folder) => {
                let input = self.input.take().or_else(|| Some(("ir".to_owned(), L::print(&unit)?.into())));
                let recipe = Recipe {
                    flags: &self.flags,
                    schedule: self.schedule(),
                    arguments: &self.arguments,
                    can_load: self.can_load,
                };
                Some(recipe.write(folder, input).map_err(RunError::check)?)
            }
        };
        let mut result = None;
        let body = |driver: &mut Self| {
            let outcome = driver.checked(L::reborrow(&mut unit), env);
            driver.failed = outcome.is_err();
            result = Some(outcome);
        };
        finally(self, body, |driver, panicked| {
            if panicked {
                driver.report_despite_failure();
            }
            match reproducer {
                Some(reproducer) if driver.failed => driver.write(&reproducer.keep()),
                unused => drop(unused),
            }
        });
        self.failed |= had_failed;
        let changed = result.unwrap_or(Ok(false))?;
        self.changed |= changed;
        Ok(changed)
    }

    /// Writes the reports of the runs that [`run_next`](Self::run_next) made.
    pub fn finish(mut self) -> Result<Finished, RunError<Error<L>>> {
        if self.failed {
            // Flags that came to nothing are no news after a run that ended early.
            self.report_despite_failure();
        } else {
            self.report().map_err(|error| RunError::check(error.to_string()))?;
            let warnings = self.kit.verdict().map_err(RunError::check)?;
            self.write(&warnings);
        }
        Ok(Finished { changed: self.changed, stopped: self.flags.stop.is_some() })
    }

    /// Passes see only their own units, so under `--verify-each` the root is verified at both ends too.
    fn checked(&mut self, mut unit: Unit<'_, L>, env: &Env<L>) -> Result<bool, RunError<Error<L>>> {
        let verify_each = self.flags.verify_each;
        let verify =
            |unit: &Unit<'_, L>, when: &str| match verify_each.then(|| L::verify(unit, env)).flatten() {
                Some(Err(fault)) => Err(RunError::check(format!("the IR does not verify {when}: {fault}"))),
                _ => Ok(()),
            };
        verify(&unit, "before the first pass")?;
        let changed = self.drive(L::reborrow(&mut unit), env)?;
        verify(&unit, "after the last pass")?;
        Ok(changed)
    }

    fn drive(&mut self, unit: Unit<'_, L>, env: &Env<L>) -> Result<bool, RunError<Error<L>>> {
        let Self { flags, plan, root, kit, .. } = self;
        let progress = self.progress.then(Progress::default);
        let mut runner = Runner::new();
        runner.output(&mut self.output).keep_counters(flags.stats).check_analyses(flags.check_passes);
        runner.threads(flags.threads.unwrap_or(flags.narrates().into()));
        if let Some(limit) = self.revisit_limit {
            runner.revisit_limit(limit);
        }
        let others = progress.iter().map(|progress| progress as &dyn Instrument);
        for instrument in kit.instruments(others.chain(self.instruments.iter().copied())) {
            runner.instrument(instrument);
        }
        let drive = || runner.drive::<L>(Some(plan), unit, env, &mut |unit, cx| root(ROOT, unit, cx));
        let result = match &progress {
            Some(progress) => progress.show_during(drive),
            None => drive(),
        };
        kit.add_counters(runner.counters());
        let warnings: String =
            runner.warnings().iter().map(|warning| format!("warning: {warning}\n")).collect();
        drop(runner);
        self.write(&warnings);
        result
    }

    fn report(&mut self) -> io::Result<()> {
        self.write(&self.kit.report());
        self.kit.write_files()
    }

    fn report_despite_failure(&mut self) {
        if let Err(error) = self.report() {
            self.write(&format!("warning: {error}\n"));
        }
    }

    fn write(&mut self, text: &str) {
        // Reports are an aid: a closed pipe must not fail the compilation.
        let _ = self.output.write_all(text.as_bytes()).and_then(|()| self.output.flush());
    }
}
