//! The search. It goes in rounds, whose size does not depend on `-j`, so that its course does not either:
//!
//! 1. **Deal** the most promising edits into groups, and try each group on top of the best so far.
//! 2. **Halve** each group that gains, until the edits that gain are found. One half is tried, and the other has the rest
//!    of the gain.
//! 3. **Keep** the best of what was tried, or all those edits together.
//!
//! Every try sharpens the [beliefs](super::belief) that the next deal goes by. At the end, each edit that does not pay
//! is **pruned**.

use std::collections::HashMap;

use fastrand::Rng;
use pipeline_runtime::output::interrupt;

use super::belief::{Beliefs, Effect, Odds};
use super::edit::{Edit, apply};
use super::lab::{Lab, Reading};
use super::noise::{self, Comparison, share, shown};
use super::space::Space;
use crate::report::{Failure, counted};

/// The groups of a round, and the most edits in one.
const GROUPS: usize = 8;
const GROUP_SIZE: usize = 8;
/// How many of the next best edits are considered for a group.
const CONSIDERED: usize = 48;
/// After so many rounds with nothing new to try, the space counts as exhausted.
const PATIENCE: usize = 20;

/// Why an edit is in the result.
#[derive(Clone, Copy)]
pub enum Merit {
    Gains(Comparison),
    /// Without it the other edits are invalid, or a command fails.
    Needed,
}

/// The best so far.
pub struct Found {
    pub edits: Vec<Edit>,
    /// With the start.
    pub comparison: Comparison,
    /// After an interrupt, some are missing or out of date.
    pub merits: HashMap<Edit, Merit>,
}

/// Changes to the best so far, and what they gain.
type Lead = (Vec<Edit>, f64);

struct Search<'a, 'l> {
    space: &'a Space<'a>,
    lab: &'a mut Lab<'l>,
    rng: Rng,
    beliefs: Beliefs,
    kept: Vec<Edit>,
    /// The measure of those.
    value: f64,
    merits: HashMap<Edit, Merit>,
}

/// With `random`, the rounds are those of a plain random search.
pub fn search(space: &Space<'_>, lab: &mut Lab<'_>, seed: u64, random: bool) -> Result<Found, Failure> {
    let (rng, value) = (Rng::with_seed(seed), lab.start);
    let mut search =
        Search { space, lab, rng, beliefs: Beliefs::default(), kept: vec![], value, merits: HashMap::new() };
    let mut idle = 0;
    while idle < PATIENCE && search.room() > 0 {
        let is_new = if random { search.random_round()? } else { search.round()? };
        idle = if is_new { 0 } else { idle + 1 };
    }
    search.prune()?;
    search.conclude()
}

impl Search<'_, '_> {
    /// The tries that are left, beyond those that the end is likely to need.
    fn room(&self) -> usize {
        let edits = self.kept.len();
        let comparisons = if self.lab.is_noisy() && edits > 0 { 2 * self.lab.pairs * (edits + 2) } else { 0 };
        self.lab.room(edits + edits / 2 + comparisons)
    }

    /// One sample must differ from the best so far by more than this to mean anything.
    fn margin(&self) -> f64 {
        // The last term is for the rounding of sums.
        self.lab.price.max(2.0 * self.lab.deviation).max(1e-12 * self.lab.start.abs())
    }

    /// Tells whether it found something new to try.
    fn round(&mut self) -> Result<bool, Failure> {
        let mut groups = self.deal();
        // The other half of the tries is for what these lead to.
        groups.truncate(self.room().div_ceil(2));
        let (tries, gains) = (self.lab.tries, self.try_out(&groups)?);
        let is_new = self.lab.tries > tries;
        let mut measured: Vec<Lead> = self.leads(groups, &gains);
        let (mut open, mut singles) = (measured.clone(), Vec::<Lead>::new());
        while !open.is_empty() {
            singles.extend(open.extract_if(.., |(group, _)| group.len() == 1));
            open.truncate(self.room());
            let halves: Vec<_> = open.iter().map(|(group, _)| group[..group.len() / 2].to_vec()).collect();
            let gains = self.try_out(&halves)?;
            let rests = open.iter().zip(&gains).filter_map(|((group, whole), half)| {
                Some((group[group.len() / 2..].to_vec(), Some(whole - (*half)?)))
            });
            let (rests, inferred): (Vec<_>, Vec<_>) = rests.unzip();
            rests.iter().zip(inferred.iter().flatten()).for_each(|(rest, &gain)| self.learn(rest, gain));
            open = self.leads(halves, &gains);
            measured.extend(open.clone());
            open.extend(self.leads(rests, &inferred));
        }

        singles.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut together = vec![];
        for (edit, gain) in singles.into_iter().map(|(mut group, gain)| (group.remove(0), gain)) {
            self.merits.insert(edit.clone(), Merit::Gains(Comparison::exact(self.value, self.value - gain)));
            self.join(&mut together, &edit);
        }
        if !together.is_empty() && self.lab.room(0) > 0 {
            let gains = self.try_out(std::slice::from_ref(&together))?;
            measured.extend(self.leads(vec![together], &gains));
        }
        let candidates = measured.iter().map(|(changes, gain)| (apply(&self.kept, changes), *gain));
        if let Some(lost) = self.keep_best(candidates.collect())? {
            self.beliefs.learn(&measured[lost].0, Effect::NOTHING);
        }
        if is_new && self.lab.is_noisy() {
            // The machine may have become faster or slower.
            let samples = self.lab.resample(&[&self.kept, &self.kept])?.unwrap_or_default();
            self.value = noise::mean(&[&samples[..], &[self.value]].concat());
        }
        Ok(is_new)
    }

    /// Forms groups from a new form of each idea, and from the forms that have been tried. An edit joins a group if that
    /// raises what the group is worth: harmless edits share a try, and risky ones go alone.
    fn deal(&mut self) -> Vec<Vec<Edit>> {
        let mut pool = vec![];
        for idea in 0..self.space.len() {
            let tried = self.beliefs.tried(idea);
            let boldest = tried.is_empty() && self.beliefs.usable(idea) == 1.0;
            let new = self.space.draw(idea, &self.kept, boldest, &mut self.rng);
            // One form is enough: what it shows changes the odds of the others.
            let forms = tried.iter().chain(&new).filter(|edit| !self.kept.contains(edit));
            let forms = forms.map(|edit| (self.beliefs.odds(edit), edit));
            if let Some((odds, edit)) = forms.max_by(|a, b| a.0.worth(1).total_cmp(&b.0.worth(1))) {
                let luck = 0.5 + self.rng.f64();
                pool.push((odds.worth(1) * self.beliefs.usable(idea) * luck, odds, edit.clone()));
            }
        }
        pool.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut groups = vec![];
        while groups.len() < GROUPS && !pool.is_empty() && !interrupt::received() {
            let (mut group, mut odds, mut next) = (vec![], Odds::EMPTY, 0);
            while group.len() < GROUP_SIZE && next < pool.len().min(CONSIDERED) {
                let joined = odds.with(pool[next].1);
                // Each further edit must add a twentieth, since it adds to what can go wrong.
                if group.iter().any(|edit| pool[next].2.conflicts(edit))
                    || joined.worth(group.len() + 1) < 1.05 * odds.worth(group.len().max(1))
                {
                    next += 1;
                    continue;
                }
                let (.., edit) = pool.remove(next);
                if self.join(&mut group, &edit) { odds = joined } else { self.beliefs.refuse(&edit) }
            }
            groups.extend((!group.is_empty()).then_some(group));
        }
        groups
    }

    /// Adds an edit to a group, if the result is valid and runs something else.
    fn join(&self, group: &mut Vec<Edit>, edit: &Edit) -> bool {
        let key = |changes: &[Edit]| self.lab.checker.key(&apply(&self.kept, changes));
        let joined = [&group[..], std::slice::from_ref(edit)].concat();
        let fits = !group.iter().any(|other| other.conflicts(edit))
            && key(&joined).is_some_and(|it| Some(it) != key(group));
        group.extend(fits.then(|| edit.clone()));
        fits
    }

    /// What each group gains, if it works.
    fn try_out(&mut self, groups: &[Vec<Edit>]) -> Result<Vec<Option<f64>>, Failure> {
        let candidates: Vec<_> = groups.iter().map(|group| apply(&self.kept, group)).collect();
        let readings = self.lab.read(&candidates, self.value - self.margin())?;
        let gain = |(group, reading): (&Vec<Edit>, Reading)| {
            let Reading::Value(value) = reading else {
                if reading == Reading::Failed {
                    self.beliefs.learn(group, Effect::FAILURE);
                }
                return None;
            };
            self.learn(group, self.value - value);
            Some(self.value - value)
        };
        Ok(groups.iter().zip(readings).map(gain).collect())
    }

    fn learn(&mut self, group: &[Edit], gain: f64) {
        let unit = self.margin().max(1e-4 * self.lab.start.abs());
        self.beliefs
            .learn(group, if gain.abs() > self.margin() { Effect::of(gain / unit) } else { Effect::NOTHING });
    }

    /// The groups that gain.
    fn leads(&self, groups: Vec<Vec<Edit>>, gains: &[Option<f64>]) -> Vec<Lead> {
        let leads = groups.into_iter().zip(gains).filter_map(|(group, gain)| Some((group, (*gain)?)));
        leads.filter(|(_, gain)| *gain > self.margin()).collect()
    }

    /// Makes the best of some tested candidates, each with its gain, the best so far. Each edit has its price. If the
    /// gain turns out to be noise, gives that candidate's index.
    fn keep_best(&mut self, mut candidates: Vec<(Vec<Edit>, f64)>) -> Result<Option<usize>, Failure> {
        let score = |index: usize| candidates[index].1 - self.margin() * candidates[index].0.len() as f64;
        let Some(best) = (0..candidates.len()).max_by(|&a, &b| score(a).total_cmp(&score(b))) else {
            return Ok(None);
        };
        let (edits, gain) = candidates.swap_remove(best);
        match self.weigh(&self.kept.clone(), &edits, Comparison::exact(self.value, self.value - gain))? {
            Some(comparison) if self.pays(comparison) => (self.kept, self.value) = (edits, comparison.after),
            _ => return Ok(Some(best)),
        }
        self.lab.best = self.value;
        let (edits, gain) =
            (counted(self.kept.len(), "edit", "edits"), share(self.lab.start - self.value, self.lab.start));
        self.lab.say(&format!(
            "try {}: {} with {edits}, a gain of {gain}",
            self.lab.tries,
            shown(self.value)
        ));
        Ok(None)
    }

    /// Compares two candidates. Without noise, their `first` samples say it all.
    fn weigh(
        &mut self,
        before: &[Edit],
        after: &[Edit],
        first: Comparison,
    ) -> Result<Option<Comparison>, Failure> {
        if self.lab.is_noisy() { self.lab.compare(before, after, self.lab.pairs) } else { Ok(Some(first)) }
    }

    fn pays(&self, comparison: Comparison) -> bool {
        comparison.gain() > self.lab.price.max(comparison.noise)
    }

    /// Each candidate is the start with some random edits.
    fn random_round(&mut self) -> Result<bool, Failure> {
        let (best, mut candidates) = (std::mem::take(&mut self.kept), vec![]);
        for _ in 0..GROUPS {
            let (mut group, size) = (vec![], self.rng.usize(1..=GROUP_SIZE));
            for _ in 0..4 * size {
                let edit = self.space.draw(self.rng.usize(..self.space.len()), &group, false, &mut self.rng);
                if edit.is_some_and(|edit| self.join(&mut group, &edit)) && group.len() == size {
                    break;
                }
            }
            candidates.push(apply(&[], &group));
        }
        self.kept = best;
        candidates.truncate(self.room());
        let (tries, readings) = (self.lab.tries, self.lab.read(&candidates, self.value - self.margin())?);
        let is_new = self.lab.tries > tries;
        let gain =
            |reading| if let Reading::Value(value) = reading { Some(self.value - value) } else { None };
        self.keep_best(self.leads(candidates, &readings.into_iter().map(gain).collect::<Vec<_>>()))?;
        Ok(is_new)
    }

    /// Drops edits until each pays beside all the others.
    fn prune(&mut self) -> Result<(), Failure> {
        loop {
            let (edits, mut idle) = (self.kept.clone(), vec![]);
            // All at once, so that `-j` helps.
            let each_left_out: Vec<_> = edits.iter().map(|edit| self.without(edit)).collect();
            self.lab.read(&each_left_out, self.test_limit())?;
            for edit in &edits {
                idle.extend(self.judge(edit)?.map(|value| (edit, value)));
            }
            let Some(((first, value), others)) = idle.split_first() else { return Ok(()) };
            (self.kept, self.value) = (self.without(first), *value);
            // Two edits that do the same are both idle, until one is gone.
            for (edit, _) in others {
                if let Some(value) = self.judge(edit)? {
                    (self.kept, self.value) = (self.without(edit), value);
                }
            }
        }
    }

    fn without(&self, edit: &Edit) -> Vec<Edit> {
        self.kept.iter().filter(|other| *other != edit).cloned().collect()
    }

    /// What is left when an edit goes must have been tested. With noise, one sample cannot tell which will go.
    fn test_limit(&self) -> f64 {
        if self.lab.is_noisy() { f64::INFINITY } else { self.value + 2.0 * self.margin() }
    }

    /// Notes an edit's merit. If it has none, gives the measure without it.
    fn judge(&mut self, edit: &Edit) -> Result<Option<f64>, Failure> {
        let rest = self.without(edit);
        let comparison = match self.lab.read(std::slice::from_ref(&rest), self.test_limit())?[0] {
            Reading::Value(value) => {
                self.weigh(&rest, &self.kept.clone(), Comparison::exact(value, self.value))?
            }
            _ => None,
        };
        match comparison {
            Some(comparison) if !self.pays(comparison) => return Ok(Some(comparison.before)),
            None if interrupt::received() => {}
            _ => _ = self.merits.insert(edit.clone(), comparison.map_or(Merit::Needed, Merit::Gains)),
        }
        Ok(None)
    }

    /// The best of many noisy samples looks better than it is, so new ones decide whether anything was gained.
    fn conclude(self) -> Result<Found, Failure> {
        let mut comparison = Comparison::exact(self.lab.start, self.value);
        if self.lab.is_noisy() && !self.kept.is_empty() {
            comparison = self.lab.compare(&[], &self.kept, 2 * self.lab.pairs)?.unwrap_or(comparison);
        }
        let edits = if self.pays(comparison) { self.kept } else { vec![] };
        Ok(Found { edits, comparison, merits: self.merits })
    }
}
