//! `--trace`.

use super::unwind::{finally, lock};
use crate::instrument::{Instrument, PassRun};
use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

/// Writes a line for each pass run: `PASS on UNIT: ` and then `changed`, `unchanged`, `skipped` or `failed`.
///
/// `PASS on UNIT` is written before the pass runs, so on one thread the last line names a pass that crashes or hangs.
#[derive(Debug, Default)]
pub struct Trace {
    /// The threads that are in the middle of a line.
    open: Mutex<HashSet<ThreadId>>,
}

impl Trace {
    /// A new tracer.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Instrument for Trace {
    fn pass(&self, run: &mut PassRun<'_>) {
        let (head, thread) = (format!("{} on {}", run.pass(), run.unit()), thread::current().id());
        // A pass may run passes of its own. Its line then ends here, and is written again with the result.
        if !lock(&self.open).insert(thread) {
            run.write("\n");
        }
        run.write(&head);
        finally(
            run,
            |run| _ = run.proceed(),
            |run, panicked| {
                let is_open = lock(&self.open).remove(&thread);
                if panicked {
                    // The panic's message may have come in between.
                    return run.write(if is_open { "\n" } else { "" });
                }
                let result = match run.proceed() {
                    Some(true) => "changed",
                    Some(false) => "unchanged",
                    None if run.has_failed() => "failed",
                    None => "skipped",
                };
                run.write(&format!("{}: {result}\n", if is_open { "" } else { &head }));
            },
        );
    }
}

/// Says which pass a panic came from.
pub(super) struct NamePanics;

impl Instrument for NamePanics {
    fn pass(&self, run: &mut PassRun<'_>) {
        finally(
            run,
            |run| _ = run.proceed(),
            |run, panicked| {
                if panicked {
                    run.write(&format!("error: pass `{}` panicked on {}\n", run.pass(), run.unit()));
                }
            },
        );
    }
}
