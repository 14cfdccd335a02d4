//! Building generated managers for one run.

use super::{AdaptorTable, FromValues, NodeId, Table};
use crate::manager::{Flow, Manager, Steps, Visitor};
use crate::pass::run_once;
use crate::plan::Plan;
use crate::{
    Adapted, Context, Error, Ir, Level, Nested, ParallelWalk, ParallelWalker, Pass, PassResult, Repeat,
    RunError, Site, Unit,
};
use pipeline_outline::{StepId, StepKind};
use std::marker::PhantomData;

/// Something built for level `L`, or why a pass refused its arguments.
pub type Built<L, T> = Result<T, RunError<Error<L>>>;

/// The builder for a level's IR.
pub type BuilderFor<'a, L> = Builder<'a, <L as Level>::Ir>;

/// Steps that can be built from the plan.
pub trait Build<L: Level>: Steps<L> + Sized {
    /// The steps inside `node`.
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> Built<L, Self>;
}

/// Builds the steps inside a node, starts them, runs them and finishes them.
pub fn run_fresh<L: Level, S: Build<L>>(
    node: NodeId,
    unit: Unit<'_, L>,
    cx: &mut Context<'_, L>,
) -> PassResult<L> {
    let plan = cx.scope.run.shared.plan.expect("generated managers run only inside a `Pipeline`");
    let mut manager = Manager(S::build(&Builder { plan, env: cx.env() }, node)?);
    run_once(&mut manager, unit, cx).map_err(|error| error.name_step(&plan.schedule))
}

/// Builds the steps that run under the settings. Each method gives `None` for a node that is `None`.
pub struct Builder<'a, I: Ir> {
    pub(super) plan: &'a Plan,
    env: &'a I::Env,
}

impl<'a, I: Ir> Builder<'a, I> {
    /// The node of a step that no barrier splits, if it runs.
    #[inline]
    pub fn node(&self, step: StepId) -> Option<NodeId> {
        self.plan.node_of[step]
    }

    /// The step of a node.
    pub fn step(&self, node: NodeId) -> StepId {
        self.plan.nodes[node].step
    }

    pub(super) fn site(&self, step: StepId) -> Site<'a, I> {
        Site { env: self.env, schedule: &self.plan.schedule, step }
    }

    pub(super) fn make<T>(
        &self,
        step: StepId,
        make: fn(&Site<'_, I>) -> Result<T, I::Error>,
    ) -> Result<T, RunError<I::Error>> {
        match make(&self.site(step)) {
            Ok(made) => Ok(made),
            Err(error) => Err(self.refused(step, error)),
        }
    }

    #[cold]
    fn refused(&self, step: StepId, error: I::Error) -> RunError<I::Error> {
        RunError::from(error).at(Some(self.plan.schedule.instance(step).name()), None)
    }

    /// A pass.
    #[inline]
    pub fn pass<L: Level<Ir = I>, P>(&self, step: StepId, table: &Table<L, P>) -> Built<L, Option<P>> {
        if self.node(step).is_some() { Ok(Some(self.make(step, table.make)?)) } else { Ok(None) }
    }

    /// A walk.
    pub fn walk<C: Level<Ir = I>, S: Build<C>, Args: FromValues>(
        &self,
        node: Option<NodeId>,
    ) -> Built<C, Option<Nested<C, Manager<S>, Args>>> {
        let Some(node) = node else { return Ok(None) };
        Ok(Some(Nested::at(
            Some(node),
            Args::at(&self.site(self.step(node))),
            Manager(S::build(self, node)?),
        )))
    }

    /// A `parallel` walk.
    pub fn parallel<C: Level<Ir = I>, S, Args: FromValues>(
        &self,
        node: Option<NodeId>,
    ) -> Built<C, Option<Fresh<C, S, Args>>> {
        Ok(node.map(|node| Fresh { node, args: Args::at(&self.site(self.step(node))), steps: PhantomData }))
    }

    /// A `repeat`.
    pub fn repeat<L: Level<Ir = I>, S: Build<L>>(
        &self,
        node: Option<NodeId>,
    ) -> Built<L, Option<Repeat<Manager<S>>>> {
        let Some(node) = node else { return Ok(None) };
        let StepKind::Repeat(rounds) = self.plan.schedule.outline().steps[self.step(node)].kind else {
            return Ok(None);
        };
        Ok(Some(Repeat::new(rounds, Manager(S::build(self, node)?))))
    }

    /// An adaptor's block.
    pub fn adapt<P: Level<Ir = I>, C: Level<Ir = I>, A, S: Build<C>>(
        &self,
        node: Option<NodeId>,
        table: &AdaptorTable<P, C, A>,
    ) -> Built<P, Option<Adapted<P, C, A, Manager<S>>>> {
        let Some(node) = node else { return Ok(None) };
        let adaptor = self.make(self.step(node), table.make)?;
        Ok(Some(Adapted { adaptor, run: table.run, body: Manager(S::build(self, node)?) }))
    }
}

/// A `parallel` walk, which builds its steps anew for each unit.
pub struct Fresh<C, S, Args> {
    node: NodeId,
    args: Args,
    steps: PhantomData<fn() -> (C, S)>,
}

impl<P: Level, C: ParallelWalk<P, Args>, S: Build<C>, Args> Pass<P> for Fresh<C, S, Args> {
    fn run(&mut self, unit: Unit<'_, P>, cx: &mut Context<'_, P>) -> PassResult<P> {
        let node = self.node;
        ParallelWalker::<P, C, Args>::drive(unit, cx, &self.args, Some(node), &move |unit, cx| {
            run_fresh::<C, S>(node, unit, cx)
        })
    }
}

/// What can stand in a block of level `L` that holds a `barrier` or an `enter`: a stretch of steps without one, or
/// one walk of a block with one. Which of them a walk gets depends on the settings.
pub trait Part<L: Level>: Steps<L> + Sized {
    /// The part that starts with `node`, and for a stretch its last step.
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> Built<L, (Self, Option<StepId>)>;
}

/// The steps of one walk of such a block.
pub struct Parts<P>(Vec<P>);

impl<L: Level, P: Part<L>> Build<L> for Parts<P> {
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> Built<L, Self> {
        let mut parts = Vec::new();
        let mut nodes = builder.plan.nodes[node].body.iter().peekable();
        while let Some(&first) = nodes.next() {
            let (part, last) = P::build(builder, first)?;
            let covered =
                |step: StepId| last.is_some_and(|last| (builder.step(first)..=last).contains(&step));
            while nodes.next_if(|&&node| covered(builder.step(node))).is_some() {}
            parts.push(part);
        }
        Ok(Self(parts))
    }
}

impl<L: Level, P: Steps<L>> Steps<L> for Parts<P> {
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> Flow<L> {
        self.0.iter_mut().try_for_each(|part| part.each(visitor))
    }
}
