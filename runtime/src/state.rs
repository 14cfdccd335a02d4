//! What a run keeps while it goes on, whatever the level.

use crate::cache::{Cache, Computing, Frame, Hints};
use crate::instrument::Instrument;
use crate::ir::Ir;
use crate::plan::{NodeId, Plan};
use crate::threads::Threads;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// What all threads of a run read.
pub(crate) struct Shared<'a> {
    pub(crate) plan: Option<&'a Plan>,
    pub(crate) instruments: &'a [&'a dyn Instrument],
    /// `None` if an instrument needs everything on one thread.
    pub(crate) threads: Option<&'a Threads>,
    pub(crate) revisit_limit: u32,
    pub(crate) keep_counters: bool,
    pub(crate) check_analyses: bool,
    pub(crate) show_instances: bool,
    pub(crate) show_adaptors: bool,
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
    pub(crate) counters: BTreeMap<String, BTreeMap<&'static str, u64>>,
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

/// A bit of [`Scope::attention`]: some result could be made wrong by a change. It is 1, so that it can be
/// masked with "changed".
pub(crate) const RESULTS: u8 = 1;
/// A bit of [`Scope::attention`]: a pass has talked to a walk, which may want to leave the unit.
pub(crate) const UPDATES: u8 = 2;

/// The part of a context that does not depend on the level.
pub(crate) struct Scope<'a, I: Ir> {
    pub(crate) run: &'a Run<'a, I>,
    pub(crate) frame: &'a Frame<'a, I>,
    /// The running pass, while passes are watched.
    pub(crate) pass: Option<&'a str>,
    /// What a manager must look at after a pass. While it is 0, that costs one test.
    pub(crate) attention: u8,
    /// Whether passes on this unit take the slow path: they are instrumented, counted, checked or may be skipped.
    pub(crate) watched: bool,
    pub(crate) optnone: bool,
    /// Where a lookup tries first: the frame's cache, or else [`Run::no_results`] if it must be recorded or checked.
    pub(crate) quick: &'a RefCell<Cache<I>>,
}

impl<'a, I: Ir> Scope<'a, I> {
    /// The same for another unit.
    #[inline]
    pub(crate) fn on(self, frame: &'a Frame<'a, I>) -> Self {
        let is_careful = std::ptr::eq(self.quick, &self.run.no_results);
        Self { frame, quick: if is_careful { self.quick } else { frame.cache }, ..self }
    }

    /// Whether a later walk can come to the units of this one.
    pub(crate) fn is_revisited(&self, node: Option<NodeId>) -> bool {
        self.run.shared.plan.zip(node).is_none_or(|(plan, node)| plan.nodes[node].revisited)
    }
}

impl<I: Ir> Clone for Scope<'_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Ir> Copy for Scope<'_, I> {}
