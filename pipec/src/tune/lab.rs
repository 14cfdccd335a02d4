//! Measures candidates: several at once, none twice, from the journal where it can, and within the budget.

use std::collections::HashMap;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use pipeline_runtime::output::{self, interrupt};

use super::checker::Checker;
use super::commands::{Commands, Fault};
use super::edit::Edit;
use super::journal::{Journal, Key, Sample};
use super::noise::{self, Comparison, shown};
use crate::args::Tune;
use crate::report::{Failure, counted, progress};

/// How often each side of a noisy comparison is measured, unless the user says.
pub const PAIRS: usize = 8;
/// As `test_up_to`, for a candidate that needs no test.
const UNTESTED: f64 = f64::NEG_INFINITY;

/// What is known of a candidate.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Value(f64),
    /// The checks refuse it.
    Invalid,
    /// A command failed.
    Failed,
    /// An interrupt came first.
    Missing,
}

pub struct Lab<'a> {
    pub checker: &'a Checker<'a>,
    /// The measure of the start.
    pub start: f64,
    /// What an edit must gain.
    pub price: f64,
    /// The standard deviation of one sample.
    pub deviation: f64,
    /// How often each side of a comparison is measured. It is 1 if there is no noise.
    pub pairs: usize,
    pub tries: usize,
    /// The best so far, for the line of progress.
    pub best: f64,
    args: &'a Tune,
    commands: Commands<'a>,
    journal: Journal,
    /// The samples of each schedule that this search has seen.
    taken: HashMap<Key, Vec<Sample>>,
    seconds: f64,
    /// Whether every try so far came from the journal.
    is_replaying: bool,
    began: Instant,
}

/// A sample to take: of which schedule, its number among that schedule's, and the candidate's text.
type Job = (Key, usize, String);

impl<'a> Lab<'a> {
    /// Measures and tests the start, and finds out how noisy the measure is.
    pub fn new(checker: &'a Checker<'a>, args: &'a Tune, journal: Journal) -> Result<Self, Failure> {
        let (measure, test) = (&args.measure, args.test.as_deref());
        let mut lab = Self {
            checker,
            start: 0.0,
            price: 0.0,
            deviation: 0.0,
            pairs: 1,
            tries: 0,
            best: 0.0,
            args,
            commands: Commands { name: checker.name, role: "measure", measure, test, timeout: args.timeout },
            journal,
            taken: HashMap::new(),
            seconds: 0.0,
            is_replaying: false,
            began: Instant::now(),
        };
        lab.calibrate()?;
        Ok(lab)
    }

    fn calibrate(&mut self) -> Result<(), Failure> {
        let (key, text) = (self.checker.key(&[]).unwrap_or_default(), self.checker.frame.text(&[], &[]));
        // Even a resumed search runs the start, in case the program or the compiler has changed.
        let (fresh, value) = self.commands.insist(&text, f64::INFINITY, "the start")?;
        let share = self.args.min_gain / 100.0;
        let earlier: Vec<f64> = (0..PAIRS).map_while(|number| self.journal.get(key, number)?.value).collect();
        if !earlier.is_empty()
            && (value - noise::mean(&earlier)).abs()
                <= (share * value.abs()).max(3.0 * noise::range(&earlier))
        {
            self.is_replaying = true;
            self.say(&format!("resuming from `{}`", self.journal.folder.display()));
        } else {
            if self.journal.len() > 0 {
                self.say("the start no longer measures what it did, so the search begins anew");
            }
            self.journal.clear()?;
            self.journal.add(key, 0, fresh)?;
        }

        let (mut values, mut wanted) = (vec![], if self.args.repeat == Some(1) { 1 } else { 3 });
        while values.len() < wanted {
            let sample = match self.journal.get(key, values.len()).filter(|sample| sample.value.is_some()) {
                Some(sample) => sample,
                None => {
                    let (sample, _) = self.commands.insist(&text, UNTESTED, "the start")?;
                    let sample = Sample { is_tested: true, ..sample };
                    self.journal.add(key, values.len(), sample)?;
                    sample
                }
            };
            self.taken.entry(key).or_default().push(sample);
            values.extend(sample.value);
            self.price = share * values[0].abs();
            if wanted > 1 && (self.args.repeat.is_some() || noise::range(&values) > self.price) {
                (wanted, self.pairs) = (PAIRS, self.args.repeat.map_or(PAIRS, usize::from));
            }
        }
        (self.start, self.seconds) = (values[0], fresh.seconds);
        if self.is_noisy() {
            (self.start, self.deviation) = (noise::mean(&values), noise::deviation(&values));
            self.say(&format!(
                "the start measures {}, with a noise of {}",
                shown(self.start),
                shown(self.deviation)
            ));
        } else {
            self.say(&format!("the start measures {}", shown(self.start)));
        }
        self.best = self.start;
        self.commands.limit_time(fresh);
        Ok(())
    }

    pub fn is_noisy(&self) -> bool {
        self.pairs > 1
    }

    pub fn say(&self, line: &str) {
        progress("");
        output::stderr(format!("{line}\n"));
    }

    /// How many more tries the budget allows, if `reserve` are kept back.
    pub fn room(&self, reserve: usize) -> usize {
        let left = match self.args.tries {
            _ if interrupt::received() => 0,
            Some(tries) => tries.get().saturating_sub(self.tries),
            None if self.is_replaying => usize::MAX,
            None => {
                let each = self.seconds / (self.tries + 1) as f64 / self.args.jobs.get().min(8) as f64;
                (self.args.budget.saturating_sub(self.began.elapsed()).as_secs_f64() / each) as usize
            }
        };
        left.saturating_sub(reserve)
    }

    /// A reading of each candidate. One that measures `test_up_to` or less has passed the test. Only those that are
    /// new cost a try.
    pub fn read(&mut self, candidates: &[Vec<Edit>], test_up_to: f64) -> Result<Vec<Reading>, Failure> {
        let settles =
            |sample: &&Sample| sample.is_tested || sample.value.is_none_or(|value| value > test_up_to);
        let keys: Vec<Option<Key>> = candidates.iter().map(|edits| self.checker.key(edits)).collect();
        let mut new: Vec<(Key, &[Edit])> = vec![];
        for (key, edits) in keys.iter().zip(candidates).filter_map(|(key, edits)| Some(((*key)?, edits))) {
            let is_known = self.taken.get(&key).is_some_and(|samples| samples.iter().any(|it| settles(&it)));
            new.extend(
                (!is_known && new.iter().all(|(other, _)| *other != key)).then_some((key, &edits[..])),
            );
        }
        self.take(&new, test_up_to)?;
        let reading = |key: Option<Key>| {
            let Some(key) = key else { return Reading::Invalid };
            match self.taken.get(&key).and_then(|samples| samples.iter().rfind(settles)) {
                Some(sample) => sample.value.map_or(Reading::Failed, Reading::Value),
                None => Reading::Missing,
            }
        };
        Ok(keys.into_iter().map(reading).collect())
    }

    /// A new sample of each candidate, or `None` unless all can be had.
    pub fn resample(&mut self, candidates: &[&[Edit]]) -> Result<Option<Vec<f64>>, Failure> {
        let keyed = candidates.iter().map(|&edits| Some((self.checker.key(edits)?, edits)));
        let Some(keyed) = keyed.collect::<Option<Vec<_>>>() else { return Ok(None) };
        Ok(self.take(&keyed, UNTESTED)?.into_iter().map(|sample| sample?.value).collect())
    }

    /// Measures two candidates in turns.
    pub fn compare(
        &mut self,
        before: &[Edit],
        after: &[Edit],
        pairs: usize,
    ) -> Result<Option<Comparison>, Failure> {
        let sides: Vec<_> = noise::turns(pairs).map(|second| if second { after } else { before }).collect();
        Ok(self.resample(&sides)?.map(|samples| Comparison::of(&samples)))
    }

    /// Spends a try on each candidate. After an interrupt some have no sample.
    fn take(
        &mut self,
        candidates: &[(Key, &[Edit])],
        test_up_to: f64,
    ) -> Result<Vec<Option<Sample>>, Failure> {
        let (mut slots, mut jobs) = (Vec::<(Key, usize)>::new(), vec![]);
        let is_enough =
            |sample: &Sample| sample.is_tested || sample.value.is_none_or(|value| value > test_up_to);
        for &(key, edits) in candidates {
            let number =
                self.taken.get(&key).map_or(0, Vec::len) + slots.iter().filter(|it| it.0 == key).count();
            slots.push((key, number));
            if self.journal.get(key, number).filter(is_enough).is_none() {
                jobs.push((key, number, self.checker.frame.text(edits, &[])));
            }
        }
        self.run(jobs, test_up_to)?;
        let take = |(key, number)| {
            let sample = self.journal.get(key, number).filter(is_enough)?;
            self.taken.entry(key).or_default().push(sample);
            (self.tries, self.seconds) = (self.tries + 1, self.seconds + sample.seconds);
            Some(sample)
        };
        Ok(slots.into_iter().map(take).collect())
    }

    /// Runs the commands, and writes each result to the journal as it comes.
    fn run(&mut self, jobs: Vec<Job>, test_up_to: f64) -> Result<(), Failure> {
        self.is_replaying &= jobs.is_empty();
        let (workers, commands) = (self.args.jobs.get().min(jobs.len()), self.commands);
        let (queue, (sender, results)) = (Mutex::new(jobs.into_iter()), mpsc::channel());
        let next = || queue.lock().ok()?.next().filter(|_| !interrupt::received());
        thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, workers) {
                scope.spawn(move || {
                    while let Some(job) = next()
                        && sender.send((commands.run(&job.2, test_up_to), job)).is_ok()
                    {}
                });
            }
            self.show_progress(0);
            for ((result, job), done) in results.into_iter().zip(1..) {
                match result {
                    Ok((sample, fault)) => self.record(&job, sample, fault)?,
                    Err(_) if interrupt::received() => {}
                    Err(failure) => return Err(failure),
                }
                self.show_progress(done);
            }
            Ok(())
        })
    }

    fn record(
        &mut self,
        (key, number, text): &Job,
        sample: Sample,
        fault: Option<Fault>,
    ) -> Result<(), Failure> {
        if let Some(Fault { what, ran }) = fault {
            let path =
                self.journal.keep_failure(*key, text, &format!("{what}\n{}{}", ran.stdout, ran.stderr))?;
            self.say(&format!("{what} on `{}`", path.display()));
        }
        Ok(self.journal.add(*key, *number, sample)?)
    }

    fn show_progress(&self, done: usize) {
        let time = humantime::format_duration(Duration::from_secs(self.began.elapsed().as_secs()));
        let (tries, gain) =
            (counted(self.tries + done, "try", "tries"), noise::share(self.start - self.best, self.start));
        progress(&format!("{tries} in {time}; the best gains {gain}"));
    }
}
