//! The optimizer's walks. Its passes update LLVM's lists of the units to come, so LLVM leads and calls us for each.

use super::{Cgscc, Function, Loop, LoopMssa};
use crate::ffi::{self, Kind};
use crate::optimizing::not_in_the_pipeline;
use crate::{Llvm, Session};
use pipeline_runtime::{Context, Key, Level, View, WalkResult, Walker};
use std::rc::Rc;

pub(super) fn key(function: ffi::Function) -> Key {
    function.address().addr().into()
}

/// Tells whether the walk changed anything.
fn lead<P: Level<Ir = Llvm>, C: Level<Ir = Llvm>, Args>(
    session: &Session,
    walker: &mut Walker<'_, P, C, Args>,
    kind: Kind,
    mut visit: impl FnMut(&mut Walker<'_, P, C, Args>) -> WalkResult<P>,
) -> Result<bool, pipeline_runtime::RunError<crate::Error>> {
    let first = walker.first_pass().ok_or_else(not_in_the_pipeline)?;
    match session.optimizing.walk(session.schedule(), &first, kind)? {
        Some(walk) => session.optimizing.run_block(walk, || visit(walker)),
        None => Ok(false),
    }
}

pub(super) fn functions<P: Level<Ir = Llvm>, Args>(
    session: &Rc<Session>,
    walker: &mut Walker<'_, P, Function, Args>,
) -> WalkResult<P> {
    let visit = |walker: &mut Walker<'_, P, Function, Args>| {
        let function = ffi::pl_visited_function(session.raw);
        walker.visit(key(function), &mut Function::new(session, function)).map(drop)
    };
    lead(session, walker, Kind::Function, visit).map(drop)
}

pub(super) fn components<P: Level<Ir = Llvm>>(
    session: &Rc<Session>,
    walker: &mut Walker<'_, P, Cgscc>,
) -> WalkResult<P> {
    let visit = |walker: &mut Walker<'_, P, Cgscc>| {
        let members = ffi::pl_visited_members(session.raw).take();
        walker.visit_part(Key(0), &mut Cgscc { session: Rc::clone(session), graph: None, members }).map(drop)
    };
    // The walk itself deletes the functions that its passes have left dead.
    lead(session, walker, Kind::Cgscc, visit).map(|changed| walker.changed_parent(changed.into()))
}

pub(super) fn loops<C>(
    parent: &Function,
    walker: &mut Walker<'_, Function, C>,
    as_unit: fn(Loop) -> C,
) -> WalkResult<Function>
where
    C: Level<Ir = Llvm> + for<'a> View<'a, Unit = &'a mut C> + 'static,
{
    let (session, function) = (&parent.session, parent.raw);
    let visit = |walker: &mut Walker<'_, Function, C>| {
        let raw = ffi::pl_visited_loop(session.raw);
        walker
            .visit_part(
                Key(0),
                &mut as_unit(Loop { function, forest: None, raw, key: Key(0), deleted: false }),
            )
            .map(drop)
    };
    // The walk itself brings the loops into shape.
    lead(session, walker, Kind::Loop, visit).map(|changed| walker.changed_parent(changed.into()))
}

/// A unit that the optimizer's steps run on.
pub(crate) trait Followed {
    /// Catches up with what a step has made of the unit.
    fn follow<L: Level<Ir = Llvm>>(&mut self, _: &mut Context<'_, L>) {}
}

impl Followed for super::Module {}
impl Followed for Function {}
impl Followed for super::Region {}
impl Followed for super::MachineFunction {}

impl Followed for Cgscc {
    fn follow<L: Level<Ir = Llvm>>(&mut self, cx: &mut Context<'_, L>) {
        self.members = ffi::pl_visited_members(cx.env().raw).take();
        if self.members.is_empty() {
            cx.abandon();
        }
    }
}

impl Followed for Loop {
    fn follow<L: Level<Ir = Llvm>>(&mut self, cx: &mut Context<'_, L>) {
        self.deleted = ffi::pl_visit_has_ended(cx.env().raw);
        if self.deleted {
            cx.abandon();
        }
    }
}

impl Followed for LoopMssa {
    fn follow<L: Level<Ir = Llvm>>(&mut self, cx: &mut Context<'_, L>) {
        self.0.follow(cx);
    }
}
