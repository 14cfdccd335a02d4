//! How a run is carried out: its threads, its instruments and where their reports go.

use crate::analysis::{Cache, Checks, Computing, Frame, Hints};
use crate::context::Scope;
use crate::pass::run_once;
use crate::plan::Plan;
use crate::walk::Threads;
use crate::{Context, Env, Error, Instrument, Ir, Level, Pass, PassResult, RunError, Unit};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;

/// Runs passes, with the debugging aids that are asked for. With none, they cost one test for each unit.
///
/// Counters and warnings add up over all the runs of one runner.
pub struct Runner<'a> {
    instruments: Vec<&'a dyn Instrument>,
    output: Option<RefCell<Box<dyn Write + 'a>>>,
    threads: Threads,
    revisit_limit: u32,
    keep_counters: bool,
    check_analyses: bool,
    log: Log,
}

/// The total of one [`Context::count`] counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter<'a> {
    /// The pass that keeps it. Instances of one pass share their counters.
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

    /// Whether to keep what passes [count](Context::count).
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
                .then_some(&self.threads),
            revisit_limit: self.revisit_limit,
            keep_counters: self.keep_counters,
            check_analyses: self.check_analyses,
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
        Ok(result?.changed())
    }
}

/// What runs on the first unit of a thread.
pub(crate) type Body<'b, L> = dyn FnMut(Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L> + 'b;

/// What all threads of a run read.
pub(crate) struct Shared<'a> {
    pub(crate) plan: Option<&'a Plan>,
    pub(crate) instruments: &'a [&'a dyn Instrument],
    /// `None` if an instrument needs everything on one thread.
    pub(crate) threads: Option<&'a Threads>,
    pub(crate) revisit_limit: u32,
    pub(crate) keep_counters: bool,
    pub(crate) check_analyses: bool,
}

/// The state of a run, or of one unit of a `parallel` block.
pub(crate) struct Run<'a, I: Ir> {
    pub(crate) shared: &'a Shared<'a>,
    pub(crate) env: &'a I::Env,
    /// Where text goes at once. Without it, text waits in the log for its turn.
    pub(crate) sink: Option<&'a dyn Fn(&str)>,
    pub(crate) log: RefCell<Log>,
    pub(crate) hints: Hints,
    /// A cache that stays empty.
    pub(crate) no_results: RefCell<Cache<I>>,
    pub(crate) computing: RefCell<Vec<Computing>>,
    /// A wrong claim to preserve an analysis, which fails the run when the pass that found it returns.
    pub(crate) stale: RefCell<Option<String>>,
}

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) text: String,
    counters: BTreeMap<String, BTreeMap<&'static str, u64>>,
    pub(crate) warnings: Vec<String>,
}

impl Log {
    /// Adds another log's counters and warnings.
    pub(crate) fn absorb(&mut self, other: Log) {
        for (pass, counters) in other.counters {
            counters.into_iter().for_each(|(name, amount)| self.count(&pass, name, amount));
        }
        self.warnings.extend(other.warnings);
    }

    fn count(&mut self, pass: &str, name: &'static str, amount: u64) {
        let total = self.counters.entry(pass.to_owned()).or_default().entry(name).or_default();
        *total = total.saturating_add(amount);
    }
}

impl<'a, I: Ir> Run<'a, I> {
    pub(crate) fn new(shared: &'a Shared<'a>, env: &'a I::Env, sink: Option<&'a dyn Fn(&str)>) -> Self {
        let (log, no_results, computing, stale) = Default::default();
        Self { shared, env, sink, log, hints: Hints::new(), no_results, computing, stale }
    }

    /// Runs `body` on the unit of a frame that has no parent.
    pub(crate) fn enter<L: Level<Ir = I>>(
        &self,
        frame: Frame<'_, I>,
        optnone: bool,
        unit: Unit<'_, L>,
        body: &mut Body<'_, L>,
    ) -> PassResult<L> {
        let Shared { instruments, keep_counters, check_analyses, .. } = *self.shared;
        let optnone = optnone || L::is_optnone(&unit);
        let watched = optnone || keep_counters || check_analyses || !instruments.is_empty();
        let name = watched.then(|| frame.unit_name(L::name(&unit)));
        let frame = &Frame { name: name.as_deref(), ..frame };
        let attention = u8::from(frame.holds_results());
        let quick = if check_analyses { &self.no_results } else { frame.cache };
        let scope = Scope { run: self, frame, pass: None, attention, watched, optnone, quick };
        body(unit, &mut Context::new(scope, &Checks::default()))
    }

    pub(crate) fn write(&self, text: &str) {
        match self.sink {
            Some(sink) => sink(text),
            None => self.log.borrow_mut().text.push_str(text),
        }
    }

    #[cold]
    pub(crate) fn count(&self, pass: &str, name: &'static str, amount: u64) {
        if self.shared.keep_counters {
            self.log.borrow_mut().count(pass, name, amount);
        }
    }
}
