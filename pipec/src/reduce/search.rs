//! The search for a smallest set of passes that still fails.

use std::collections::HashSet;

use pipeline_outline::{Needs, Schedule, StepId, Unmet};
use pipeline_runtime::output::interrupt;

use crate::report::Failure;

/// Whether the test still fails without these passes. This is dear, and is asked only about valid pipelines.
type StillFails<'a> = &'a mut dyn FnMut(&HashSet<StepId>) -> Result<bool, Failure>;

/// The passes of `left` that can go. Of those that stay, none can be removed alone.
pub fn removable(
    schedule: &Schedule,
    left: Vec<StepId>,
    still_fails: StillFails<'_>,
) -> Result<HashSet<StepId>, Failure> {
    let (needs, mut size) = (Needs::new(schedule), left.len());
    let mut search = Search { needs, still_fails, left, removed: HashSet::new(), refused: HashSet::new() };
    while size > 0 {
        let before = search.left.len();
        // From the end, so that a pass goes before the one that provides for it.
        for chunk in search.left.clone().rchunks(size) {
            let part = search.remove_valid_part(chunk)?;
            search.attempt(&part)?;
        }
        if size > 1 {
            size = size.min(search.left.len()).div_ceil(2);
        } else if search.left.len() == before && !search.remove_knots()? {
            break;
        }
    }
    Ok(search.removed)
}

struct Search<'a> {
    needs: Needs<'a>,
    still_fails: StillFails<'a>,
    left: Vec<StepId>,
    /// It also holds the passes that are on trial.
    removed: HashSet<StepId>,
    /// The sets of remaining passes on which the test is known to succeed.
    refused: HashSet<Vec<StepId>>,
}

impl Search<'_> {
    /// Every loop of the search comes through here, so this is where an interrupt ends it.
    fn unmet(&self, latest: &[StepId]) -> Result<Option<Unmet>, Failure> {
        if interrupt::received() {
            Err(Failure::Reported)
        } else {
            Ok(self.needs.unmet(&self.removed, latest))
        }
    }

    fn restore(&mut self, passes: &[StepId]) {
        passes.iter().for_each(|pass| _ = self.removed.remove(pass));
    }

    /// Takes out as much of `chunk` as validity allows.
    fn remove_valid_part(&mut self, chunk: &[StepId]) -> Result<Vec<StepId>, Failure> {
        self.removed.extend(chunk);
        if self.unmet(chunk)?.is_some() {
            self.restore(chunk);
            for &pass in chunk.iter().rev() {
                self.removed.insert(pass);
                if self.unmet(&[pass])?.is_some() {
                    self.restore(&[pass]);
                }
            }
        }
        Ok(chunk.iter().copied().filter(|pass| self.removed.contains(pass)).collect())
    }

    /// Puts back the `latest` passes that were taken out, unless the test fails without them too.
    fn attempt(&mut self, latest: &[StepId]) -> Result<(), Failure> {
        if !latest.is_empty() {
            let left: Vec<_> =
                self.left.iter().copied().filter(|pass| !self.removed.contains(pass)).collect();
            if !self.refused.contains(&left) && (self.still_fails)(&self.removed)? {
                self.left = left;
            } else {
                self.refused.insert(left);
                self.restore(latest);
            }
        }
        Ok(())
    }

    /// Passes that only go together, such as one that leaves SSA form and one that needs that and comes back. A knot
    /// grows from one pass by whatever stands in the way. It takes in no pass that was tried, or a chain of `n`
    /// passes would cost `n` tests.
    fn remove_knots(&mut self) -> Result<bool, Failure> {
        let (before, mut untried) = (self.left.len(), self.left.iter().copied().collect::<HashSet<_>>());
        for pass in self.left.clone().into_iter().rev() {
            if !untried.remove(&pass) || !self.removed.insert(pass) {
                continue;
            }
            let (mut knot, mut sound) = (vec![pass], 0);
            while let Some(latest) = knot.get(sound..=sound) {
                let Some(Unmet { user, destroyer }) = self.unmet(latest)? else {
                    sound += 1;
                    continue;
                };
                match [destroyer, user].into_iter().flatten().find(|other| untried.contains(other)) {
                    Some(other) => knot.extend(self.removed.insert(other).then_some(other)),
                    None => self.restore(&std::mem::take(&mut knot)),
                }
            }
            self.attempt(&knot)?;
        }
        Ok(self.left.len() < before)
    }
}
