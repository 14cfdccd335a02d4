//! `--bisect-limit`.

use super::units::Units;
use super::unwind::lock;
use crate::instrument::{Instrument, PassRun};
use std::fmt;
use std::sync::Mutex;

/// Skips optional pass runs after the first few. [Essential](PassRun::is_essential) ones always run, and are not
/// counted. `parallel` blocks run on one thread.
///
/// It displays as a line that gives the count and the last optional pass that ran.
#[derive(Debug)]
pub struct Bisect {
    limit: u64,
    state: Mutex<State>,
    pub(super) units: Units,
}

#[derive(Debug, Default)]
struct State {
    seen: u64,
    last: Option<String>,
}

impl Bisect {
    /// Lets the first `limit` optional pass runs take place.
    pub fn new(limit: u64) -> Self {
        Self { limit, state: Mutex::default(), units: Units::default() }
    }

    /// Counts and skips only the runs on this unit and those inside it, and on any others that are named in this way.
    /// All passes run on the other units.
    #[must_use]
    pub fn only_unit(mut self, name: impl Into<String>) -> Self {
        self.units.add(&name.into());
        self
    }

    pub(super) fn of(limit: u64, units: Units) -> Self {
        Self { units, ..Self::new(limit) }
    }

    /// How many more optional pass runs may take place.
    pub(super) fn left(&self) -> u64 {
        self.limit.saturating_sub(self.seen())
    }

    /// How many optional pass runs there have been, skipped or not.
    pub fn seen(&self) -> u64 {
        lock(&self.state).seen
    }
}

impl Instrument for Bisect {
    fn pass(&self, run: &mut PassRun<'_>) {
        if self.units.admit(run, true) && !run.is_essential() {
            let mut state = lock(&self.state);
            state.seen += 1;
            if state.seen > self.limit {
                return;
            }
            let place = run.instance().map(|pass| format!(" ({})", pass.location())).unwrap_or_default();
            state.last = Some(format!("`{}`{place} on {}", run.title(), run.unit()));
        }
        run.proceed();
    }

    fn needs_one_thread(&self) -> bool {
        true
    }
}

impl fmt::Display for Bisect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State { seen, last } = &*lock(&self.state);
        let last = last.as_ref().map(|last| format!("; the last was {last}")).unwrap_or_default();
        writeln!(f, "bisect: ran {} of {seen} optional pass runs{last}", self.limit.min(*seen))
    }
}
