//! The walks of a schedule.
//!
//! They reach the IR's `Walk` through a generated type for each pair of levels. So only that type needs the trait, and
//! a missing one is one error however many blocks there are.

use super::build::{Build, Builder, run_fresh};
use super::parameters::Parameters;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::manager::start_and_finish_body;
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::NodeId;
use crate::walk::{ParallelWalker, WalkResult, Walker};
use std::marker::PhantomData;

/// The way from a unit of level `P` to its children of level `C`.
pub trait Route<P: Level, C: Level, Args: Parameters> {
    /// [`Walk::walk`](crate::Walk::walk)
    fn walk(parent: Unit<'_, P>, walker: &mut Walker<'_, P, C, Args::Owned>) -> WalkResult<P>;
}

/// The same for a `parallel` block.
pub trait ParallelRoute<P: Level, C: Level, Args: Parameters> {
    /// [`ParallelWalk::walk`](crate::ParallelWalk::walk)
    fn walk(parent: Unit<'_, P>, walker: &mut ParallelWalker<'_, P, C, Args::Owned>) -> WalkResult<P>;
}

/// A walk by the route `R`.
pub struct Walked<R, C, S, Args: Parameters> {
    node: NodeId,
    args: Args::Owned,
    body: S,
    route: PhantomData<fn() -> (R, C)>,
}

impl<P: Level, C: Level<Ir = P::Ir>, R: Route<P, C, Args>, S: Pass<C>, Args: Parameters> Pass<P>
    for Walked<R, C, S, Args>
{
    fn run(&mut self, unit: Unit<'_, P>, cx: &mut Context<'_, P>) -> PassResult<P> {
        Walker::drive(cx, &mut self.body, &self.args, Some(self.node), |walker| R::walk(unit, walker))
    }

    start_and_finish_body!(P);
}

/// A `parallel` walk, which builds its steps anew for each unit.
pub struct Fresh<R, C, S, Args: Parameters> {
    node: NodeId,
    args: Args::Owned,
    route: PhantomData<fn(R, C, S)>,
}

impl<P: Level, C: Level<Ir = P::Ir>, R: ParallelRoute<P, C, Args>, S: Build<C>, Args: Parameters> Pass<P>
    for Fresh<R, C, S, Args>
{
    fn run(&mut self, unit: Unit<'_, P>, cx: &mut Context<'_, P>) -> PassResult<P> {
        let node = self.node;
        let body = move |unit: Unit<'_, C>, cx: &mut Context<'_, C>| run_fresh::<C, S>(node, unit, cx);
        ParallelWalker::drive(cx, &self.args, Some(node), &body, |walker| R::walk(unit, walker))
    }
}

impl<I: Ir> Builder<'_, I> {
    /// A walk.
    pub fn walk<R, C: Level<Ir = I>, S: Build<C>, Args: Parameters>(
        &self,
        node: Option<NodeId>,
    ) -> Option<Walked<R, C, S, Args>> {
        let node = node?;
        let args = Args::at(&self.site(self.step(node))).into_owned();
        Some(Walked { node, args, body: S::build(self, node), route: PhantomData })
    }

    /// A `parallel` walk.
    pub fn parallel<R, C, S, Args: Parameters>(&self, node: Option<NodeId>) -> Option<Fresh<R, C, S, Args>> {
        let node = node?;
        Some(Fresh { node, args: Args::at(&self.site(self.step(node))).into_owned(), route: PhantomData })
    }
}
