//! Building the managers of a pipeline that was loaded at run time, from a generated catalog.

use super::build::{Build, Builder};
use super::parameters::Parameters;
use super::walks::ParallelRoute;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::manager::{Calls, Moment, PassManager, Slow, Steps, Table, Visitor};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::NodeId;
use crate::walk::{ParallelWalk, ParallelWalker, WalkResult};
use pipeline_outline::StepKind;
use std::marker::PhantomData;

/// A step of level `L`, or `None` if it was refused or the catalog does not have it. `'x` is the IR's lifetime, or
/// `'static`.
pub type Boxed<'x, L> = Option<Box<dyn Pass<L> + 'x>>;

/// Everything compiled in that can be a step of level `L`.
pub trait Catalog<'x, L: Level> {
    /// A pass or an adaptor's block, by its name.
    fn named(builder: &Builder<'_, L::Ir>, node: NodeId, name: &str) -> Boxed<'x, L>;

    /// A walk, by the name of its level.
    fn walk(builder: &Builder<'_, L::Ir>, node: NodeId, level: &str, parallel: bool) -> Boxed<'x, L>;
}

/// The steps of one block, taken from the catalog `K`.
pub struct Loaded<'x, L: Level, K>(PassManager<'x, L>, PhantomData<fn() -> K>);

impl<'x, L: Level + 'x, K: Catalog<'x, L> + 'x> Build<L> for Loaded<'x, L, K> {
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> Self {
        let outline = builder.plan.schedule.outline();
        let mut manager = PassManager::new();
        for &node in &builder.plan.nodes[node].body {
            let step = builder.step(node);
            let (name, kind) = (outline.step_name(step.into()), &outline.steps[step].kind);
            let built = match *kind {
                StepKind::Repeat(_) => boxed(builder.repeat::<L, Self>(Some(node))),
                StepKind::Walk { parallel, .. } => K::walk(builder, node, name, parallel),
                StepKind::Enter { .. } => K::walk(builder, node, name, false),
                _ => K::named(builder, node, name).or_else(|| builder.make(step, L::find_pass(name)?)),
            };
            let Some(built) = built else {
                builder.fail(RunError::check(format!("`{name}` is not compiled into this program")));
                break;
            };
            manager.add_scheduled(matches!(kind, StepKind::Pass(_)).then_some(step), built);
        }
        Self(manager, PhantomData)
    }
}

impl<L: Level, K> Steps<L> for Loaded<'_, L, K> {
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        visitor.block(Some(&mut self.0))
    }
}

/// A `P` and its calls, as a pass.
struct Owned<L: Level, P>(P, Calls<L, P>);

impl<L: Level, P> Pass<L> for Owned<L, P> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        (self.1.run)(&mut self.0, unit, cx)
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        Slow::outside_run(Moment::Start, env, &mut |slow| (self.1.lend)(&mut self.0, self.1.run, None, slow))
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        Slow::outside_run(Moment::Finish, env, &mut |slow| (self.1.lend)(&mut self.0, self.1.run, None, slow))
    }
}

/// A block, in a box.
pub fn boxed<'x, L: Level, B: Pass<L> + 'x>(block: Option<B>) -> Option<Box<dyn Pass<L> + 'x>> {
    Some(Box::new(block?))
}

impl<I: Ir> Builder<'_, I> {
    /// The number beside the node's `name`, in a list that is sorted by name. A plan searches once for all its runs.
    pub fn look_up(&self, node: NodeId, sorted: &[(&str, usize)], name: &str) -> Option<usize> {
        let search =
            || sorted.binary_search_by_key(&name, |&(name, _)| name).ok().map(|index| sorted[index].1);
        *self.plan.nodes[node].in_catalog.get_or_init(search)
    }

    /// A pass, in a box.
    pub fn boxed_pass<'x, L: Level<Ir = I> + 'x, P: 'x>(
        &self,
        node: NodeId,
        table: Table<L, P>,
    ) -> Boxed<'x, L> {
        Some(Box::new(Owned(self.make(self.step(node), table.make)?, table.calls)))
    }
}

/// `Split::<P, C, Args>` has working items if `C` has a parallel walk from `P`, and else those of [`NoSplit`].
pub struct Split<P, C, Args>(PhantomData<(P, C, Args)>);

impl<P: Level, C: ParallelWalk<P, Args::Owned>, Args: Parameters> ParallelRoute<P, C, Args>
    for Split<P, C, Args>
{
    fn walk(parent: Unit<'_, P>, walker: &mut ParallelWalker<'_, P, C, Args::Owned>) -> WalkResult<P> {
        C::walk(parent, walker)
    }
}

impl<P: Level, C: ParallelWalk<P, Args::Owned>, Args: Parameters> Split<P, C, Args> {
    /// There is such a walk.
    pub const EXISTS: bool = true;

    /// The walk.
    pub fn boxed<'x, S: Build<C> + 'x>(builder: &Builder<'_, P::Ir>, node: NodeId) -> Boxed<'x, P>
    where
        P: 'x,
        C: 'x,
    {
        boxed(builder.parallel::<Self, C, S, Args>(Some(node)))
    }
}

/// The other half of [`Split`].
pub trait NoSplit<P: Level> {
    /// There is no such walk.
    const EXISTS: bool = false;

    /// Nothing.
    fn boxed<'x, S>(_: &Builder<'_, P::Ir>, _: NodeId) -> Boxed<'x, P> {
        None
    }
}

impl<P: Level, C, Args> NoSplit<P> for Split<P, C, Args> {}
