//! A manager whose steps are chosen at run time.

use super::steps::{Manager, Steps, Visitor};
use crate::error::RunError;
use crate::ir::Unit;
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::Tag;
use std::borrow::Cow;

/// A list of passes of level `L`, put together by hand. It is a pass itself; [`Nested`](crate::Nested) makes it one
/// of the parent level.
pub struct PassManager<'a, L: Level>(Manager<Vec<Step<'a, L>>>);

struct Step<'a, L: Level> {
    role: Role,
    pass: Box<dyn Pass<L> + 'a>,
}

enum Role {
    Scheduled(usize),
    Optional(Cow<'static, str>),
    Required(Cow<'static, str>),
    Block,
}

impl<L: Level> Default for PassManager<'_, L> {
    fn default() -> Self {
        Self(Manager(Vec::new()))
    }
}

impl<'a, L: Level> PassManager<'a, L> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a pass, under the name that errors and traces show.
    pub fn add(&mut self, name: impl Into<Cow<'static, str>>, pass: impl Pass<L> + 'a) -> &mut Self {
        self.push(Role::Optional(name.into()), Box::new(pass))
    }

    /// Appends a pass that is never skipped.
    pub fn add_required(&mut self, name: impl Into<Cow<'static, str>>, pass: impl Pass<L> + 'a) -> &mut Self {
        self.push(Role::Required(name.into()), Box::new(pass))
    }

    /// Appends a block, such as a [`Nested`](crate::Nested). Instruments see the passes in it, not the block.
    pub fn add_block(&mut self, block: impl Pass<L> + 'a) -> &mut Self {
        self.push(Role::Block, Box::new(block))
    }

    /// Appends the pass of a step of the schedule, or else a block.
    pub(crate) fn add_scheduled(&mut self, step: Option<usize>, pass: Box<dyn Pass<L> + 'a>) {
        self.push(step.map_or(Role::Block, Role::Scheduled), pass);
    }

    fn push(&mut self, role: Role, pass: Box<dyn Pass<L> + 'a>) -> &mut Self {
        self.0.0.push(Step { role, pass });
        self
    }
}

impl<L: Level> Steps<L> for Vec<Step<'_, L>> {
    #[inline]
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        self.iter_mut().all(|Step { role, pass }| {
            let tag = match role {
                Role::Scheduled(step) => Tag::Step(*step),
                Role::Optional(name) => Tag::Optional(name),
                Role::Required(name) => Tag::Required(name),
                Role::Block => return visitor.block(Some(pass)),
            };
            visitor.pass(tag, pass)
        })
    }
}

impl<L: Level> Pass<L> for PassManager<'_, L> {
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
