//! Building generated managers for one run.

use super::binding::AdaptorTable;
use crate::context::run_once;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::manager::{Adapted, Manager, Repeat, Steps, Visitor};
use crate::pass::{Context, Level, Pass, PassResult};
use crate::plan::{NodeId, Plan, Tag};
use crate::site::Site;
use pipeline_outline::StepKind;
use std::cell::OnceCell;

/// A level's IR.
pub type IrOf<L> = <L as Level>::Ir;

/// The builder for a level's IR.
pub type BuilderFor<'a, L> = Builder<'a, IrOf<L>>;

/// Steps that can be built from the plan.
pub trait Build<L: Level>: Pass<L> + Sized {
    /// The steps inside `node`.
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> Self;
}

/// Builds the steps inside a node, starts them, runs them and finishes them.
pub fn run_fresh<L: Level, S: Build<L>>(
    node: NodeId,
    unit: Unit<'_, L>,
    cx: &mut Context<'_, L>,
) -> PassResult<L> {
    let plan = cx.scope.run.shared.plan.expect("generated managers run only inside a `Pipeline`");
    let builder = Builder { plan, env: cx.env(), failure: OnceCell::new() };
    let mut manager = S::build(&builder, node);
    if let Some(failure) = builder.failure.into_inner() {
        return Err(failure);
    }
    run_once(&mut manager, unit, cx).map_err(|error| error.name_step(&plan.schedule))
}

/// Builds the steps that run under the settings. Each method gives `None` for a node that is `None`.
///
/// It keeps the first failure, and builds no pass after that, so that generated code needs no `?` for each step.
pub struct Builder<'a, I: Ir> {
    pub(super) plan: &'a Plan,
    env: &'a I::Env,
    failure: OnceCell<RunError<I::Error>>,
}

impl<'a, I: Ir> Builder<'a, I> {
    /// The node of a step that no barrier splits, if it runs.
    pub fn node(&self, step: usize) -> Option<NodeId> {
        self.plan.node_of[step]
    }

    /// The step of a node.
    pub fn step(&self, node: NodeId) -> usize {
        self.plan.nodes[node].step.index()
    }

    pub(super) fn site(&self, step: usize) -> Site<'a, I> {
        Site { env: self.env, schedule: &self.plan.schedule, step, question: None }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Where a step stands, if it is to be built.
    #[inline(never)]
    pub(super) fn wanted(&self, step: usize) -> Option<Site<'a, I>> {
        (self.node(step).is_some() && !self.has_failed()).then(|| self.site(step))
    }

    #[inline(always)]
    pub(super) fn made<T>(&self, step: usize, result: Result<T, I::Error>) -> Option<T> {
        match result {
            Ok(made) => Some(made),
            Err(error) => {
                self.refused(step, error);
                None
            }
        }
    }

    #[cold]
    pub(super) fn refused(&self, step: usize, error: I::Error) {
        self.fail(RunError::from(error).at(Some(self.plan.schedule.instance(step.into()).name()), None));
    }

    pub(super) fn fail(&self, error: RunError<I::Error>) {
        self.failure.get_or_init(|| error);
    }

    /// A `repeat`.
    pub fn repeat<L: Level<Ir = I>, S: Build<L>>(&self, node: Option<NodeId>) -> Option<Repeat<S>> {
        let rounds = self.plan.schedule.rounds(self.step(node?).into())?;
        Some(Repeat::new(rounds, S::build(self, node?)))
    }

    /// An adaptor's block.
    pub fn adapt<P: Level<Ir = I>, C: Level<Ir = I>, A, S: Build<C>>(
        &self,
        node: Option<NodeId>,
        table: AdaptorTable<P, C, A>,
    ) -> Option<Adapted<P, C, A, S>> {
        let (step, outline) = (self.step(node?), self.plan.schedule.outline());
        let StepKind::Adaptor { adaptor, .. } = &outline.steps[step].kind else { return None };
        // Across levels, the body runs once for each child.
        let runs = outline.adaptors[adaptor].runs.filter(|_| outline.adaptors[adaptor].parent.is_none());
        let adaptor = self.made(step, (table.make)(&self.wanted(step)?))?;
        Some(Adapted { tag: Tag::Step(step), runs, adaptor, run: table.run, body: S::build(self, node?) })
    }
}

/// What can stand in a block of level `L` that holds a `barrier` or an `enter`: a stretch of steps without one, or
/// one walk of a block with one. Which of them a walk gets depends on the settings.
pub trait Part<L: Level>: Steps<L> + Sized {
    /// The part that starts with `node`, and for a stretch its last step.
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> (Self, Option<usize>);
}

/// The steps of one walk of such a block.
pub type Parts<P> = Manager<PartList<P>>;

pub struct PartList<P>(Vec<P>);

impl<L: Level, P: Part<L>> Build<L> for Parts<P> {
    fn build(builder: &Builder<'_, L::Ir>, node: NodeId) -> Self {
        let mut parts = Vec::new();
        let mut nodes = builder.plan.nodes[node].body.iter().peekable();
        while let Some(&first) = nodes.next() {
            let (part, last) = P::build(builder, first);
            let covered = |step: usize| last.is_some_and(|last| (builder.step(first)..=last).contains(&step));
            while nodes.next_if(|&&node| covered(builder.step(node))).is_some() {}
            parts.push(part);
        }
        Self(PartList(parts))
    }
}

impl<L: Level, P: Steps<L>> Steps<L> for PartList<P> {
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        self.0.iter_mut().all(|part| part.each(visitor))
    }
}
