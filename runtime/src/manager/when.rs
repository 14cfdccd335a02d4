//! Predicates, and the block that chooses between two bodies by one.

use crate::error::RunError;
use crate::ir::Unit;
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};

/// What a predicate answers.
pub type PredicateResult<L> = Result<bool, RunError<Error<L>>>;

/// A question about one unit of level `L`: what a `predicate` item binds, and `when` asks.
///
/// It is built like a pass, through [`Configure`](crate::Configure) or `Default`. One with no state can be a plain
/// function.
pub trait Predicate<L: Level> {
    /// The answer for the unit as it is now. Analyses that it asks for stay cached for the passes after it.
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L>;
}

impl<L: Level> Predicate<L> for Box<dyn Predicate<L> + '_> {
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        (**self).holds(unit, cx)
    }
}

impl<L: Level> Context<'_, L> {
    /// Says which predicate failed on this unit.
    #[cold]
    pub(crate) fn blame_predicate<E>(
        &self,
        error: RunError<E>,
        name: &str,
        unit: &Unit<'_, L>,
    ) -> RunError<E> {
        error.in_predicate(name, Some(self.scope.frame.unit_name(L::name(unit))))
    }
}

/// `!a`
pub struct Not<A>(pub A);

impl<L: Level, A: Predicate<L>> Predicate<L> for Not<A> {
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        Ok(!self.0.holds(unit, cx)?)
    }
}

/// `a && b`
pub struct And<A, B>(pub A, pub B);

impl<L: Level, A: Predicate<L>, B: Predicate<L>> Predicate<L> for And<A, B> {
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        Ok(self.0.holds(unit, cx)? && self.1.holds(unit, cx)?)
    }
}

/// `a || b`
pub struct Or<A, B>(pub A, pub B);

impl<L: Level, A: Predicate<L>, B: Predicate<L>> Predicate<L> for Or<A, B> {
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        Ok(self.0.holds(unit, cx)? || self.1.holds(unit, cx)?)
    }
}

/// `when … { … } else { … }`: asks a [`Predicate`] each time that it is reached, and runs one of two passes.
pub struct When<P, T, E> {
    predicate: P,
    then: T,
    otherwise: E,
}

impl<P, T, E> When<P, T, E> {
    /// An empty [`PassManager`](crate::PassManager) stands for a branch with nothing to do.
    pub fn new(predicate: P, then: T, otherwise: E) -> Self {
        Self { predicate, then, otherwise }
    }
}

impl<L: Level, P: Predicate<L>, T: Pass<L>, E: Pass<L>> Pass<L> for When<P, T, E> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        if self.predicate.holds(&unit, cx)? { self.then.run(unit, cx) } else { self.otherwise.run(unit, cx) }
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.then.start(env)?;
        self.otherwise.start(env)
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.then.finish(env)?;
        self.otherwise.finish(env)
    }
}
