//! `--time-passes`.

use super::unwind::lock;
use crate::instrument::{AnalysisRun, Instrument, PassRun};
use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Measures passes and analyses. Add it last, so that it does not measure other instruments.
///
/// It displays as a table each for passes, adaptors and analyses, the slowest first.
#[derive(Debug, Default)]
pub struct Timer(Mutex<Times>);

/// The time of one pass, adaptor or analysis, over all its instances, units and threads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// Its name, or its anchor if the runner [shows instances](crate::Runner::show_instances).
    pub name: String,
    /// Wall-clock time, without that of the analyses and passes that ran inside it.
    pub time: Duration,
    /// How often it ran.
    pub runs: u64,
}

type Table = HashMap<String, Timing>;

#[derive(Debug, Default)]
struct Times {
    passes: Table,
    adaptors: Table,
    analyses: Table,
    /// All that has been booked on each thread. What it gains during a run belongs to others.
    booked: HashMap<ThreadId, Duration>,
}

impl Timer {
    /// A timer with nothing measured.
    pub fn new() -> Self {
        Self::default()
    }

    /// The passes, the slowest first.
    pub fn passes(&self) -> Vec<Timing> {
        sorted(&lock(&self.0).passes)
    }

    /// The adaptors, the slowest first, if the runner [shows them](crate::Runner::show_adaptors).
    pub fn adaptors(&self) -> Vec<Timing> {
        sorted(&lock(&self.0).adaptors)
    }

    /// The analyses, the slowest first.
    pub fn analyses(&self) -> Vec<Timing> {
        sorted(&lock(&self.0).analyses)
    }

    fn measure(&self, name: &str, table: fn(&mut Times) -> &mut Table, body: impl FnOnce()) {
        let thread = thread::current().id();
        let booked_before = *lock(&self.0).booked.entry(thread).or_default();
        let start = Instant::now();
        body();
        let elapsed = start.elapsed();

        let mut times = lock(&self.0);
        let booked = times.booked.entry(thread).or_default();
        let own = elapsed.saturating_sub(*booked - booked_before);
        *booked += own;
        let fresh = || Timing { name: name.to_owned(), ..Timing::default() };
        let timing = table(&mut times).entry(name.to_owned()).or_insert_with(fresh);
        timing.time += own;
        timing.runs += 1;
    }
}

fn sorted(table: &Table) -> Vec<Timing> {
    let mut timings: Vec<Timing> = table.values().cloned().collect();
    timings.sort_by(|a, b| b.time.cmp(&a.time).then_with(|| a.name.cmp(&b.name)));
    timings
}

impl Instrument for Timer {
    fn pass(&self, run: &mut PassRun<'_>) {
        self.measure(run.title(), |times| &mut times.passes, || _ = run.proceed());
    }

    fn adaptor(&self, run: &mut PassRun<'_>) {
        self.measure(run.title(), |times| &mut times.adaptors, || _ = run.proceed());
    }

    fn analysis(&self, run: &mut AnalysisRun<'_>) {
        self.measure(run.analysis(), |times| &mut times.analyses, || run.proceed());
    }
}

impl fmt::Display for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (passes, adaptors, analyses) = (self.passes(), self.adaptors(), self.analyses());
        let all: Duration = passes.iter().chain(&adaptors).chain(&analyses).map(|timing| timing.time).sum();
        let row = |f: &mut fmt::Formatter<'_>, time: Duration, runs: u64, name: &str| {
            let share = if all.is_zero() { 0.0 } else { 100.0 * time.div_duration_f64(all) };
            writeln!(f, "{:>12.3}  {share:>5.1}%  {runs:>8}  {name}", time.as_secs_f64() * 1e3)
        };
        for (heading, table) in [("Pass", &passes), ("Adaptor", &adaptors), ("Analysis", &analyses)] {
            if heading == "Pass" || !table.is_empty() {
                writeln!(f, "{:>12}  {:>6}  {:>8}  {heading}", "Time (ms)", "Share", "Runs")?;
                table.iter().try_for_each(|timing| row(f, timing.time, timing.runs, &timing.name))?;
                let (time, runs) = (table.iter().map(|row| row.time), table.iter().map(|row| row.runs));
                row(f, time.sum(), runs.sum(), "(total)")?;
            }
        }
        Ok(())
    }
}
