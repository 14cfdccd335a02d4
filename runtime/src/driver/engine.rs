//! The runs of a driver or a session, with the instruments that they share.

use super::flags::Flags;
use super::kit::Kit;
use super::progress::Progress;
use super::stage::{Stage, Staged};
use crate::error::RunError;
use crate::instrument::Instrument;
use crate::ir::Unit;
use crate::pass::{Env, Error, Level};
use crate::pipeline::RootFn;
use crate::plan::{Plan, ROOT};
use crate::runner::Runner;
use crate::threads::Threads;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// How the runs went, if none failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// Whether a pass changed anything.
    pub changed: bool,
    /// Whether there was a stop point, so that the driver should write the IR instead of its usual output.
    pub stopped: bool,
}

pub(super) struct Engine<'a> {
    pub(super) flags: Flags,
    pub(super) stages: Vec<Stage>,
    pub(super) kit: Kit,
    pub(super) instruments: Vec<&'a dyn Instrument>,
    pub(super) progress: Option<Progress>,
    pub(super) revisit_limit: Option<u32>,
    threads: Threads,
    changed: AtomicBool,
    failed: AtomicBool,
}

impl Engine<'_> {
    pub(super) fn new(Staged { flags, stages, print_before, print_after }: Staged) -> Self {
        Self {
            kit: Kit::new(&flags, print_before, print_after),
            progress: (!flags.narrates() && Progress::has_terminal()).then(Progress::default),
            threads: Threads::new(flags.threads.unwrap_or(flags.narrates().into())),
            flags,
            stages,
            instruments: Vec::new(),
            revisit_limit: None,
            changed: AtomicBool::new(false),
            failed: AtomicBool::new(false),
        }
    }

    /// Passes see only their own units, so under `--verify-each` the root is verified at both ends too.
    pub(super) fn run<L: Level>(
        &self,
        plan: &Plan,
        root: RootFn<L>,
        mut unit: Unit<'_, L>,
        env: &Env<L>,
        output: &mut dyn Write,
    ) -> Result<bool, RunError<Error<L>>> {
        let verify = |unit: &Unit<'_, L>, when: &str| match self
            .flags
            .verify_each
            .then(|| L::verify(unit, env))
            .flatten()
        {
            Some(Err(fault)) => {
                let phase = plan.phase.as_ref().map(|phase| format!(" of `{phase}`")).unwrap_or_default();
                Err(RunError::check(format!("the IR does not verify {when}{phase}: {fault}")))
            }
            _ => Ok(()),
        };
        verify(&unit, "before the first pass")?;
        let changed = self.drive::<L>(plan, root, L::reborrow(&mut unit), env, output)?;
        verify(&unit, "after the last pass")?;
        self.changed.fetch_or(changed, Ordering::Relaxed);
        Ok(changed)
    }

    fn drive<L: Level>(
        &self,
        plan: &Plan,
        root: RootFn<L>,
        unit: Unit<'_, L>,
        env: &Env<L>,
        output: &mut dyn Write,
    ) -> Result<bool, RunError<Error<L>>> {
        let Self { flags, kit, progress, .. } = self;
        let mut runner = Runner::new();
        runner.output(&mut *output).keep_counters(flags.stats).check_analyses(flags.check_passes);
        runner.show_instances(flags.show_instances).show_adaptors(flags.show_adaptors);
        runner.lent_threads = Some(&self.threads);
        if let Some(limit) = self.revisit_limit {
            runner.revisit_limit(limit);
        }
        let others = progress.iter().map(|progress| progress as &dyn Instrument);
        for instrument in kit.instruments(others.chain(self.instruments.iter().copied())) {
            runner.instrument(instrument);
        }
        let shown = progress.as_ref().map(Progress::show);
        let result = runner.drive::<L>(Some(plan), unit, env, &mut |unit, cx| root(ROOT, unit, cx));
        drop(shown);
        kit.add_counters(runner.counters());
        let warnings: String =
            runner.warnings().iter().map(|warning| format!("warning: {warning}\n")).collect();
        drop(runner);
        write(output, &warnings);
        result
    }

    /// Notes that a run has failed or panicked.
    pub(super) fn fail(&self) {
        self.failed.store(true, Ordering::Relaxed);
    }

    /// Writes the reports. It fails if a flag came to nothing.
    pub(super) fn finish(&self, output: &mut dyn Write) -> Result<Finished, String> {
        if self.failed.load(Ordering::Relaxed) {
            // Flags that came to nothing are no news after a run that ended early.
            self.report_despite_failure(output);
        } else {
            self.report(output).map_err(|error| error.to_string())?;
            write(output, &self.kit.verdict()?);
        }
        Ok(Finished { changed: self.changed.load(Ordering::Relaxed), stopped: self.flags.stop.is_some() })
    }

    fn report(&self, output: &mut dyn Write) -> io::Result<()> {
        write(output, &self.kit.report());
        self.kit.write_files()
    }

    pub(super) fn report_despite_failure(&self, output: &mut dyn Write) {
        if let Err(error) = self.report(output) {
            write(output, &format!("warning: {error}\n"));
        }
    }
}

/// Reports are an aid: a closed pipe must not fail the compilation.
pub(super) fn write(output: &mut dyn Write, text: &str) {
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}
