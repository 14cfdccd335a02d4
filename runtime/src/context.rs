//! What a running pass can reach.

use crate::analysis::{Cache, Checks, Frame};
use crate::level::short_name;
use crate::runner::Run;
use crate::{CallGraphUpdater, Env, Ir, Level, LoopUpdater};
use std::cell::RefCell;

/// A bit of [`Scope::attention`]: some result could be made wrong by a change. It is 1, so that it can be
/// masked with "changed".
pub(crate) const RESULTS: u8 = 1;
/// A bit of [`Scope::attention`]: a pass has talked to a walk, which may want to leave the unit.
pub(crate) const UPDATES: u8 = 2;

/// A pass's way to the environment, to analyses, to counters and to the walks around it.
pub struct Context<'a, L: Level> {
    pub(crate) scope: Scope<'a, L::Ir>,
    pub(crate) checks: &'a Checks<L>,
}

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
}

impl<I: Ir> Clone for Scope<'_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Ir> Copy for Scope<'_, I> {}

impl<'a, L: Level> Context<'a, L> {
    #[inline]
    pub(crate) fn new(scope: Scope<'a, L::Ir>, checks: &'a Checks<L>) -> Self {
        Self { scope, checks }
    }

    /// The caller's environment.
    #[inline]
    pub fn env(&self) -> &'a Env<L> {
        self.scope.run.env
    }

    /// Adds to one of this pass's counters. It does nothing unless the
    /// [`Runner` keeps counters](crate::Runner::keep_counters).
    #[inline]
    pub fn count(&mut self, counter: &'static str, amount: u64) {
        if let Some(pass) = self.scope.pass {
            self.scope.run.count(pass, counter, amount);
        }
    }

    /// Reports changes to the call-graph walk around this pass. Outside one, reports do nothing.
    pub fn call_graph(&mut self) -> CallGraphUpdater<'_> {
        self.scope.attention |= UPDATES;
        CallGraphUpdater(self.scope.frame)
    }

    /// Reports changes to the loop walk around this pass. Outside one, reports do nothing.
    pub fn loops(&mut self) -> LoopUpdater<'_> {
        self.scope.attention |= UPDATES;
        LoopUpdater(self.scope.frame)
    }

    /// Whether the walk has left this unit, because a pass removed or reshaped it. No more passes run on it; an
    /// [`Adaptor`](crate::Adaptor) that loops should stop too.
    #[inline(always)]
    pub fn is_abandoned(&self) -> bool {
        self.scope.attention & UPDATES != 0 && self.scope.frame.is_abandoned()
    }
}

impl<I: Ir> Frame<'_, I> {
    /// The name that the level gave, or else one made of the level and the key.
    pub(crate) fn unit_name(&self, given: Option<String>) -> String {
        given.unwrap_or_else(|| match self.key {
            Some(key) => format!("{} #{}", short_name(self.level), key.0),
            None => short_name(self.level).to_owned(),
        })
    }
}
