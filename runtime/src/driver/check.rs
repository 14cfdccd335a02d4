//! `--verify-each` and `--check-passes`.

use super::coverage::Coverage;
use super::dump::diff;
use crate::instrument::{Instrument, PassRun};

/// Fails a pass after which [`Level::verify`](crate::Level::verify) refuses its unit. It verifies before the pass
/// too, so that no pass is blamed for a fault that it was given.
#[derive(Debug, Default)]
pub struct VerifyEach {
    pub(super) coverage: Coverage,
}

impl VerifyEach {
    /// A new verifier.
    pub fn new() -> Self {
        Self::default()
    }

    /// The passes that ran on a level with no verifier.
    pub fn missed(&self) -> Vec<String> {
        self.coverage.missed()
    }
}

impl Instrument for VerifyEach {
    fn pass(&self, run: &mut PassRun<'_>) {
        let before = run.verify();
        if let Some(Err(fault)) = before {
            return run.fail(format!("the IR was already invalid before it: {fault}"));
        }
        if run.proceed().is_none() || run.is_unit_gone() {
            return;
        }
        let after = run.verify();
        self.coverage.note(run, after.is_some());
        if let Some(Err(fault)) = after {
            run.fail(format!("it left IR that does not verify: {fault}"));
        }
    }
}

/// Fails a pass that says "unchanged" although [`Level::print_alone`](crate::Level::print_alone) differs, or that changes
/// what [`Level::print_outside`](crate::Level::print_outside) shows.
///
/// Claims about analyses are checked by [`Runner::check_analyses`](crate::Runner::check_analyses).
#[derive(Debug, Default)]
pub struct CheckPasses {
    pub(super) coverage: Coverage,
}

impl CheckPasses {
    /// A new checker.
    pub fn new() -> Self {
        Self::default()
    }

    /// The passes that ran on a level that cannot be printed.
    pub fn missed(&self) -> Vec<String> {
        self.coverage.missed()
    }
}

impl Instrument for CheckPasses {
    fn pass(&self, run: &mut PassRun<'_>) {
        let (inside, outside) = (run.print_alone(), run.print_outside());
        self.coverage.note(run, inside.is_some());
        let Some(changed) = run.proceed() else { return };
        let change = |before: Option<String>, after: Option<String>| {
            before
                .zip(after)
                .filter(|(before, after)| before != after)
                .map(|(before, after)| diff(&before, &after))
        };
        if let Some(diff) = change(outside, run.print_outside()) {
            run.fail(format!("it changed the IR outside its unit:\n{}", diff.trim_end()));
        } else if !changed && run.is_unit_gone() {
            run.fail("it says \"unchanged\", but removed its unit");
        } else if !changed && let Some(diff) = change(inside, run.print_alone()) {
            run.fail(format!("it says \"unchanged\", but changed the IR:\n{}", diff.trim_end()));
        }
    }
}
