//! `--trace`.

use super::units::Units;
use super::unwind::{finally, lock};
use crate::instrument::{Instrument, PassRun};
use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

/// Writes a line for each pass run: `PASS on UNIT: ` and then `changed`, `unchanged`, `skipped` or `failed`.
///
/// `PASS on UNIT` is written before the pass runs, so on one thread the last line names a pass that crashes or hangs.
/// An adaptor has that line alone before the lines of its passes, and again with its result after them.
#[derive(Debug, Default)]
pub struct Trace {
    /// The threads that are in the middle of a line.
    open: Mutex<HashSet<ThreadId>>,
    pub(super) units: Units,
}

impl Trace {
    /// A new tracer.
    pub fn new() -> Self {
        Self::default()
    }

    /// Traces only this unit and those inside it, as [`Dump::only_unit`](super::Dump::only_unit) prints them.
    #[must_use]
    pub fn only_unit(mut self, name: impl Into<String>) -> Self {
        self.units.add(&name.into());
        self
    }

    pub(super) fn of(units: Units) -> Self {
        Self { units, ..Self::default() }
    }

    /// Ends the line that this thread has begun, which is then written again with its result.
    fn end_line(&self, run: &PassRun<'_>) {
        if lock(&self.open).remove(&thread::current().id()) {
            run.write("\n");
        }
    }

    fn trace(&self, run: &mut PassRun<'_>, has_body: bool) {
        if !self.units.admit(run, true) {
            run.proceed();
            return;
        }
        let (head, thread) = (format!("{} on {}", run.title(), run.unit()), thread::current().id());
        // A pass may run passes of its own.
        self.end_line(run);
        lock(&self.open).insert(thread);
        run.write(&head);
        if has_body {
            // Its passes may run on other threads, which cannot end this line.
            self.end_line(run);
        }
        finally(run, PassRun::proceed, |run, result| {
            let result = match result {
                // The panic's message may have come in between.
                None => return self.end_line(run),
                Some(Some(true)) => "changed",
                Some(Some(false)) => "unchanged",
                Some(None) if run.has_failed() => "failed",
                Some(None) => "skipped",
            };
            let is_open = lock(&self.open).remove(&thread);
            run.write(&format!("{}: {result}\n", if is_open { "" } else { &head }));
        });
    }
}

impl Instrument for Trace {
    fn pass(&self, run: &mut PassRun<'_>) {
        self.trace(run, false);
    }

    fn adaptor(&self, run: &mut PassRun<'_>) {
        self.trace(run, true);
    }
}

/// Says which pass a panic came from.
pub(super) struct NamePanics;

impl Instrument for NamePanics {
    fn pass(&self, run: &mut PassRun<'_>) {
        finally(run, PassRun::proceed, |run, result| {
            if result.is_none() {
                run.write(&format!("error: pass `{}` panicked on {}\n", run.title(), run.unit()));
            }
        });
    }
}
