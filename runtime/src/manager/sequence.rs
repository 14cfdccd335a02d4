//! What `pipeline!` evaluates to.

use super::steps::{Manager, Steps};
use crate::error::RunError;
use crate::ir::Unit;
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::runner::Runner;
use std::marker::PhantomData;

/// The steps of a `pipeline!` expression, as a pass of level `L`. It owns its passes, so they keep their state
/// from one run to the next.
pub struct Sequence<L, S>(Manager<S>, PhantomData<fn() -> L>);

impl<L: Level, S> Sequence<L, S> {
    #[doc(hidden)]
    pub fn __new(steps: S) -> Self {
        Self(Manager(steps), PhantomData)
    }

    /// Runs on a unit, and tells whether it changed. [`Runner::run`] does the same with instruments.
    pub fn run(&mut self, unit: Unit<'_, L>, env: &Env<L>) -> Result<bool, RunError<Error<L>>>
    where
        S: Steps<L>,
    {
        Runner::new().run::<L>(self, unit, env)
    }
}

impl<L: Level, S: Steps<L>> Pass<L> for Sequence<L, S> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        self.0.run(unit, cx)
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.0.start(env)
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.0.finish(env)
    }
}
