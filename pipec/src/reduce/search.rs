//! The search for a smallest set of passes that still fails.

use std::collections::HashSet;

use pipeline_outline::StepId;

/// What the search asks about a set of removed passes.
pub trait Judge {
    type Error;

    /// Whether the pipeline is still valid. This is cheap.
    fn is_valid(&self, removed: &HashSet<StepId>) -> bool;

    /// Whether the test still fails. This is dear.
    fn still_fails(&mut self, removed: &HashSet<StepId>) -> Result<bool, Self::Error>;
}

/// The passes of `optional` that can go. Of those that stay, none can be removed alone.
pub fn removable<J: Judge>(optional: &[StepId], judge: &mut J) -> Result<HashSet<StepId>, J::Error> {
    let mut search =
        Search { judge, left: optional.to_vec(), removed: HashSet::new(), refused: HashSet::new() };
    let mut size = optional.len();
    while size > 0 {
        let before = search.left.len();
        // From the end, so that a pass goes before the one that provides for it.
        for chunk in search.left.clone().rchunks(size) {
            search.attempt(search.valid_part(chunk))?;
        }
        if size > 1 {
            size = size.min(search.left.len()).div_ceil(2);
        } else if search.left.len() == before && !search.remove_a_knot()? {
            break;
        }
    }
    Ok(search.removed)
}

struct Search<'a, J> {
    judge: &'a mut J,
    left: Vec<StepId>,
    removed: HashSet<StepId>,
    /// The sets of remaining passes on which the test is known to succeed.
    refused: HashSet<Vec<StepId>>,
}

impl<J: Judge> Search<'_, J> {
    fn without(&self, passes: &[StepId]) -> HashSet<StepId> {
        self.removed.iter().chain(passes).copied().collect()
    }

    /// What is removed already, and as much of `chunk` as validity allows.
    fn valid_part(&self, chunk: &[StepId]) -> HashSet<StepId> {
        let mut removed = self.without(chunk);
        if !self.judge.is_valid(&removed) {
            removed.clone_from(&self.removed);
            for pass in chunk.iter().rev() {
                removed.insert(*pass);
                if !self.judge.is_valid(&removed) {
                    removed.remove(pass);
                }
            }
        }
        removed
    }

    fn attempt(&mut self, removed: HashSet<StepId>) -> Result<bool, J::Error> {
        let left: Vec<_> = self.left.iter().copied().filter(|pass| !removed.contains(pass)).collect();
        if left.len() == self.left.len() || self.refused.contains(&left) {
            return Ok(false);
        }
        let fails = self.judge.still_fails(&removed)?;
        if fails {
            (self.left, self.removed) = (left, removed);
        } else {
            self.refused.insert(left);
        }
        Ok(fails)
    }

    /// Passes that only go together, such as one that leaves SSA form and one that needs that and comes back.
    fn remove_a_knot(&mut self) -> Result<bool, J::Error> {
        let tied: Vec<_> =
            self.left.iter().copied().filter(|&pass| !self.judge.is_valid(&self.without(&[pass]))).collect();
        for first in 0..tied.len() {
            for last in first + 1..tied.len() {
                for removed in [self.without(&tied[first..=last]), self.without(&[tied[first], tied[last]])] {
                    if self.judge.is_valid(&removed) && self.attempt(removed)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}
