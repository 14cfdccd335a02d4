//! The predicates and branches of a `when`.

use super::binding::MakeFn;
use super::build::{Build, Builder};
use super::parameters::Parameters;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::manager::{Manager, Predicate, PredicateResult, When};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::NodeId;
use crate::preserved::Preserved;
use crate::site::Site;
use pipeline_outline::{StepKind, Test};

type HoldsFn<L, P> = fn(&mut P, &Unit<'_, L>, &mut Context<'_, L>) -> PredicateResult<L>;

/// How to build and call one declared predicate at one level.
pub struct PredicateTable<L: Level, P> {
    holds: HoldsFn<L, P>,
    make: MakeFn<L, P>,
}

impl<L: Level, P: Predicate<L>> PredicateTable<L, P> {
    /// For a type.
    pub fn of_type(make: MakeFn<L, P>) -> Self {
        Self { holds: P::holds, make }
    }
}

impl<L: Level, Args: Parameters> PredicateTable<L, Args> {
    /// For a function.
    pub fn of_function(holds: HoldsFn<L, Args>) -> Self {
        Self { holds, make: |site| Ok(Args::at(site)) }
    }
}

/// One use of a declared predicate.
pub struct Asked<L: Level, P> {
    name: Box<str>,
    predicate: P,
    holds: HoldsFn<L, P>,
}

impl<L: Level, P> Predicate<L> for Asked<L, P> {
    #[inline]
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        (self.holds)(&mut self.predicate, unit, cx)
            .map_err(|error| cx.blame_predicate(error, &self.name, unit))
    }
}

/// A branch, which has no steps if none of its passes runs under the settings.
pub struct Branch<S>(Option<S>);

impl<L: Level, S: Pass<L>> Pass<L> for Branch<S> {
    #[inline]
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        self.0.as_mut().map_or(Ok(Preserved::UNCHANGED), |steps| steps.run(unit, cx))
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.0.as_mut().map_or(Ok(()), |steps| steps.start(env))
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.0.as_mut().map_or(Ok(()), |steps| steps.finish(env))
    }
}

/// What a `when` is built from: its node, and the predicates that its test has yet to build, in written order.
pub struct Questions<'a, 'b, I: Ir> {
    builder: &'b Builder<'a, I>,
    node: NodeId,
    rest: std::vec::IntoIter<&'a Test>,
}

impl<I: Ir> Questions<'_, '_, I> {
    /// The next predicate.
    pub fn ask<L: Level<Ir = I>, P>(&mut self, table: PredicateTable<L, P>) -> Option<Asked<L, P>> {
        let site =
            Site { question: Some(self.rest.next()?), ..self.builder.site(self.builder.step(self.node)) };
        let name = site.instance().name();
        match (table.make)(&site) {
            Ok(predicate) => Some(Asked { name: name.into(), predicate, holds: table.holds }),
            Err(error) => {
                self.builder.fail(RunError::from(error).in_predicate(name, None));
                None
            }
        }
    }
}

impl<'a, I: Ir> Builder<'a, I> {
    /// A `when`, whose test `ask` builds.
    pub fn when<L: Level<Ir = I>, P, T: Build<L>, E: Build<L>>(
        &self,
        node: Option<NodeId>,
        ask: impl FnOnce(&mut Questions<'a, '_, I>) -> Option<P>,
    ) -> Option<When<P, Branch<T>, Branch<E>>> {
        let (node, steps) = (node.filter(|_| !self.has_failed())?, &self.plan.schedule.outline().steps);
        let StepKind::When(test) = &steps[self.step(node)].kind else { return None };
        let predicate = ask(&mut Questions { builder: self, node, rest: test.leaves().into_iter() })?;
        let mut branches = self.plan.nodes[node].body.iter().copied().peekable();
        let then = branches.next_if(|&branch| steps[self.step(branch)].kind == StepKind::Then);
        let then = Branch(then.map(|then| T::build(self, then)));
        Some(When::new(predicate, then, Branch(branches.next().map(|otherwise| E::build(self, otherwise)))))
    }
}

/// The `else` that is not written.
impl<L: Level> Build<L> for Manager<()> {
    fn build(_: &Builder<'_, L::Ir>, _: NodeId) -> Self {
        Self(())
    }
}
