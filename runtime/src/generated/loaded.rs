//! Building the managers of a pipeline that was loaded at run time, from a generated catalog.

use super::asking::{PredicateTable, Questions};
use super::binding::Table;
use super::build::{Build, Builder};
use super::parameters::Parameters;
use super::walks::ParallelRoute;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::manager::{Not, PassManager, Predicate, PredicateResult};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::NodeId;
use crate::site::Site;
use crate::walk::{ParallelWalk, ParallelWalker, WalkResult};
use pipeline_outline::{Idx, Links, StepKind, Test};
use std::collections::BTreeMap;
use std::marker::PhantomData;

/// A step of level `L`, or `None` if it was refused or the catalog does not have it. `'x` is the IR's lifetime, or
/// `'static`.
pub type Boxed<'x, L> = Option<Box<dyn Pass<L> + 'x>>;

/// What building a boxed pass gives.
pub type Boxing<'x, L> = Result<Box<dyn Pass<L> + 'x>, Error<L>>;

/// The same for a predicate.
pub type BoxedPredicate<'x, L> = Option<Box<dyn Predicate<L> + 'x>>;

/// Everything compiled in that can stand in a block of level `L`, by its id in the program.
pub trait Catalog<'x, L: Level> {
    /// A pass.
    fn pass(site: &Site<'_, L::Ir>, id: usize) -> Option<Boxing<'x, L>>;

    /// An adaptor's block.
    fn adaptor(builder: &Builder<'_, L::Ir>, node: NodeId, id: usize) -> Boxed<'x, L>;

    /// A walk over a level.
    fn walk(builder: &Builder<'_, L::Ir>, node: NodeId, id: usize, parallel: bool) -> Boxed<'x, L>;

    /// The next predicate of a `when`.
    fn predicate(questions: &mut Questions<'_, '_, L::Ir>, id: usize) -> BoxedPredicate<'x, L>;
}

/// [`Catalog::pass`] for some of the passes.
type SomePasses<I, T> = fn(&Site<'_, I>, usize) -> Option<T>;

/// The pass from the part of a catalog that has it.
pub fn first_of<I: Ir, T>(parts: &[SomePasses<I, T>], site: &Site<'_, I>, id: usize) -> Option<T> {
    parts.iter().find_map(|part| part(site, id))
}

/// The steps of one block, taken from the catalog `K`.
pub struct Loaded<'x, L: Level, K>(PassManager<'x, L>, PhantomData<fn() -> K>);

impl<'x, L: Level + 'x, K: Catalog<'x, L> + 'x> Build<L> for Loaded<'x, L, K> {
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> Self {
        let outline = builder.plan.schedule.outline();
        let (links, mut manager) = (outline.links.as_ref(), PassManager::new());
        for &node in &builder.plan.nodes[node].body {
            let step = builder.step(node);
            let (name, kind) = (|| outline.step_name(step.into()), &outline.steps[step].kind);
            let walk = |level, parallel| {
                K::walk(builder, node, linked(links.map(|it| &it.levels), level)?, parallel)
            };
            let built = match kind {
                _ if builder.has_failed() => break,
                StepKind::Pass(used) => (linked(links.map(|it| &it.passes), &used.pass))
                    .and_then(|id| K::pass(&builder.site(step), id))
                    .or_else(|| Some(L::find_pass(name())?(&builder.site(step))))
                    .and_then(|made| builder.made(step, made)),
                StepKind::Walk { level, parallel, .. } => walk(level, *parallel),
                StepKind::Enter { level, .. } => walk(level, false),
                StepKind::Adaptor { adaptor, .. } => {
                    linked(links.map(|it| &it.adaptors), adaptor).and_then(|id| K::adaptor(builder, node, id))
                }
                StepKind::Repeat(_) => boxed(builder.repeat::<L, Self>(Some(node))),
                StepKind::When(test) => boxed(
                    builder
                        .when::<L, _, Self, Self>(Some(node), |questions| Self::test(test, links, questions)),
                ),
                StepKind::Then | StepKind::Else | StepKind::Barrier(_) | StepKind::Reject(_) => None,
            };
            let Some(built) = built else {
                builder.fail(RunError::check(format!("`{}` is not compiled into this program", name())));
                break;
            };
            manager.add_scheduled(matches!(kind, StepKind::Pass(_)).then_some(step), built);
        }
        Self(manager, PhantomData)
    }
}

/// An item's id in the program. An outline with no links was compiled with the program, and has those already.
fn linked<Id: Idx>(links: Option<&BTreeMap<Id, Id>>, id: &Id) -> Option<usize> {
    links.map_or(Some(id), |links| links.get(id)).map(|id| id.index())
}

impl<'x, L: Level + 'x, K: Catalog<'x, L>> Loaded<'x, L, K> {
    fn test(
        test: &Test,
        links: Option<&Links>,
        questions: &mut Questions<'_, '_, L::Ir>,
    ) -> BoxedPredicate<'x, L> {
        let mut inner = |test| Self::test(test, links, questions);
        let (parts, decisive) = match test {
            Test::Ask(id, _) => return K::predicate(questions, linked(links.map(|it| &it.predicates), id)?),
            Test::Not(test) => return Some(Box::new(Not(inner(test)?))),
            Test::And(parts) => (parts, false),
            Test::Or(parts) => (parts, true),
        };
        Some(Box::new(Chain { parts: parts.iter().map(inner).collect::<Option<_>>()?, decisive }))
    }
}

/// `a && b && …` or `a || b || …`
struct Chain<P> {
    parts: Vec<P>,
    /// The answer of a part that settles the whole.
    decisive: bool,
}

impl<L: Level, P: Predicate<L>> Predicate<L> for Chain<P> {
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        for part in &mut self.parts {
            if part.holds(unit, cx)? == self.decisive {
                return Ok(self.decisive);
            }
        }
        Ok(!self.decisive)
    }
}

impl<L: Level, K> Pass<L> for Loaded<'_, L, K> {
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

/// A `P` and its table, as a pass.
struct Owned<L: Level, P>(P, Table<L, P>);

impl<L: Level, P> Pass<L> for Owned<L, P> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        (self.1.run)(&mut self.0, unit, cx)
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        (self.1.start)(&mut self.0, env)
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        (self.1.finish)(&mut self.0, env)
    }
}

/// A block, in a box.
pub fn boxed<'x, L: Level, B: Pass<L> + 'x>(block: Option<B>) -> Option<Box<dyn Pass<L> + 'x>> {
    Some(Box::new(block?))
}

impl<L: Level, P> Table<L, P> {
    /// Its pass, in a box.
    pub fn boxed<'x>(self, site: &Site<'_, L::Ir>) -> Boxing<'x, L>
    where
        L: 'x,
        P: 'x,
    {
        Ok(Box::new(Owned((self.make)(site)?, self)))
    }
}

impl<I: Ir> Questions<'_, '_, I> {
    /// The next predicate, in a box.
    pub fn boxed<'x, L: Level<Ir = I> + 'x, P: 'x>(
        &mut self,
        table: PredicateTable<L, P>,
    ) -> BoxedPredicate<'x, L> {
        Some(Box::new(self.ask(table)?))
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
