//! How a run is carried out: its threads, its instruments and where their reports go.

use crate::cache::Frame;
use crate::context::{Body, run_once};
use crate::error::RunError;
use crate::instrument::Instrument;
use crate::ir::Unit;
use crate::pass::{Env, Error, Level, Pass};
use crate::plan::Plan;
use crate::state::{Log, Run, Shared};
use crate::threads::Threads;
use std::cell::RefCell;
use std::io::Write;

/// Runs passes, with the debugging aids that are asked for. With none, they cost one test for each unit.
///
/// Counters and warnings add up over all the runs of one runner.
pub struct Runner<'a> {
    instruments: Vec<&'a dyn Instrument>,
    output: Option<RefCell<Box<dyn Write + 'a>>>,
    threads: Threads,
    /// Used instead of `threads`, so that the runs of a session share one pool.
    pub(crate) lent_threads: Option<&'a Threads>,
    revisit_limit: u32,
    keep_counters: bool,
    check_analyses: bool,
    show_instances: bool,
    show_adaptors: bool,
    log: Log,
}

/// The total of one [`Context::count`](crate::Context::count) counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter<'a> {
    /// The pass that keeps it. Its instances share their counters, unless the runner
    /// [shows instances](Runner::show_instances).
    pub pass: &'a str,
    /// Its name.
    pub name: &'static str,
    /// The sum.
    pub value: u64,
}

impl Default for Runner<'_> {
    fn default() -> Self {
        Self {
            instruments: Vec::new(),
            output: None,
            threads: Threads::default(),
            revisit_limit: 32,
            keep_counters: false,
            check_analyses: false,
            show_instances: false,
            show_adaptors: false,
            lent_threads: None,
            log: Log::default(),
        }
    }
}

impl<'a> Runner<'a> {
    /// A runner with no instruments, and a thread for each core.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an instrument, inside those added before it.
    pub fn instrument(&mut self, instrument: &'a dyn Instrument) -> &mut Self {
        self.instruments.push(instrument);
        self
    }

    /// Where the text that instruments write goes; by default, to standard error. A failure to write is ignored.
    pub fn output(&mut self, output: impl Write + 'a) -> &mut Self {
        self.output = Some(RefCell::new(Box::new(output)));
        self
    }

    /// How many threads `parallel` blocks use, with the `parallel` feature. 0 means `rayon`'s global pool.
    pub fn threads(&mut self, threads: usize) -> &mut Self {
        self.threads = Threads::new(threads);
        self
    }

    /// How often a call-graph or loop walk may come back to one function or loop; 32 by default. Reaching the limit
    /// gives a [warning](Self::warnings).
    pub fn revisit_limit(&mut self, limit: u32) -> &mut Self {
        self.revisit_limit = limit;
        self
    }

    /// Whether to keep what passes [count](crate::Context::count).
    pub fn keep_counters(&mut self, keep: bool) -> &mut Self {
        self.keep_counters = keep;
        self
    }

    /// Whether to fail when a pass claims to preserve an analysis that [differs](crate::Analysis::same) from a
    /// fresh one. A unit's own results are compared after each pass, and others when they are next asked for.
    pub fn check_analyses(&mut self, check: bool) -> &mut Self {
        self.check_analyses = check;
        self
    }

    /// Whether reports and counters tell the instances of a pass apart, by their [anchors](crate::PassRun::anchor).
    pub fn show_instances(&mut self, show: bool) -> &mut Self {
        self.show_instances = show;
        self
    }

    /// Whether instruments [see adaptors](Instrument::adaptor), so that traces, dumps and times include them.
    pub fn show_adaptors(&mut self, show: bool) -> &mut Self {
        self.show_adaptors = show;
        self
    }

    /// The counters, by pass and name.
    pub fn counters(&self) -> impl Iterator<Item = Counter<'_>> {
        self.log.counters.iter().flat_map(|(pass, counters)| {
            counters.iter().map(move |(&name, &value)| Counter { pass, name, value })
        })
    }

    /// What a user should be told although the runs went on: each unit that reached the revisit limit.
    pub fn warnings(&self) -> &[String] {
        &self.log.warnings
    }

    /// Starts a pass or a hand-built manager, runs it on `unit` and finishes it. Tells whether the unit changed.
    pub fn run<L: Level>(
        &mut self,
        pass: &mut dyn Pass<L>,
        unit: Unit<'_, L>,
        env: &Env<L>,
    ) -> Result<bool, RunError<Error<L>>> {
        self.drive::<L>(None, unit, env, &mut |unit, cx| run_once(pass, unit, cx))
    }

    pub(crate) fn drive<L: Level>(
        &mut self,
        plan: Option<&Plan>,
        unit: Unit<'_, L>,
        env: &Env<L>,
        body: &mut Body<'_, L>,
    ) -> Result<bool, RunError<Error<L>>> {
        let shared = Shared {
            plan,
            instruments: &self.instruments,
            threads: (!self.instruments.iter().any(|instrument| instrument.needs_one_thread()))
                .then_some(self.lent_threads.unwrap_or(&self.threads)),
            revisit_limit: self.revisit_limit,
            keep_counters: self.keep_counters,
            check_analyses: self.check_analyses,
            show_instances: self.show_instances,
            show_adaptors: self.show_adaptors,
        };
        let write = |text: &str| {
            // Reports are an aid: a closed pipe must not fail the compilation.
            let _ = match &self.output {
                Some(output) => output.borrow_mut().write_all(text.as_bytes()),
                None => std::io::stderr().write_all(text.as_bytes()),
            };
        };
        let run = Run::new(&shared, env, Some(&write));
        let cache = RefCell::default();
        let frame = Frame::root(std::any::type_name::<L>(), &cache);
        let result = run.enter(frame, false, unit, body);
        self.log.absorb(run.log.into_inner());
        Ok(result.map_err(|error| error.with_text(L::__error_text))?.changed())
    }
}
