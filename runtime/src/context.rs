//! What a running pass can reach.

use crate::agenda::{CallGraphUpdater, LoopUpdater};
use crate::cache::{Frame, Kind};
use crate::ir::{Ir, Unit};
use crate::pass::{Checks, Context, Env, Level, Pass, PassResult};
use crate::state::{Run, Scope, Shared, UPDATES};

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

    /// Reports that this unit is gone, so that its remaining passes do not run. It does nothing unless the walk came
    /// here by [`Walker::visit_part`](crate::Walker::visit_part).
    pub fn abandon(&mut self) {
        if let Kind::Part(is_gone) = self.scope.frame.kind {
            self.scope.attention |= UPDATES;
            is_gone.set(true);
        }
    }

    /// Whether the walk has left this unit, because a pass removed or reshaped it. No more passes run on it; an
    /// [`Adaptor`](crate::Adaptor) that loops should stop too.
    #[inline(always)]
    pub fn is_abandoned(&self) -> bool {
        self.scope.attention & UPDATES != 0 && self.scope.frame.is_abandoned()
    }
}

/// What runs on the first unit of a thread.
pub(crate) type Body<'b, L> = dyn FnMut(Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L> + 'b;

impl<I: Ir> Run<'_, I> {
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
}

/// Starts a pass, runs it on one unit and finishes it.
pub(crate) fn run_once<L: Level>(
    pass: &mut dyn Pass<L>,
    unit: Unit<'_, L>,
    cx: &mut Context<'_, L>,
) -> PassResult<L> {
    pass.start(cx.env())?;
    let preserved = pass.run(unit, cx)?;
    pass.finish(cx.env())?;
    Ok(preserved)
}
