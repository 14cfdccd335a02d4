//! The pieces that `pipeline!` puts together. Closures have no names, so these managers are trees of pairs.

use crate::function::{FnPass, Outcome, PassFn, shape};
use crate::ir::Unit;
use crate::manager::{Steps, Visitor};
use crate::pass::{Error, Level, Pass};
use crate::plan::Tag;
use std::marker::PhantomData;

/// A value or a function that can be a pass of level `L`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pass of the level `{L}`",
    label = "this stands in a `{L}` block",
    note = "a pass of an inner level goes in a block of that level"
)]
pub trait IntoPass<L: Level, Shape> {
    /// The pass.
    type Pass: Pass<L>;

    /// The pass.
    fn into_pass(self) -> Self::Pass;
}

#[diagnostic::do_not_recommend]
impl<L: Level, P: Pass<L>> IntoPass<L, ()> for P {
    type Pass = P;

    fn into_pass(self) -> P {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<L: Level, F: PassFn<L, (), Shape>, Shape> IntoPass<L, (Shape,)> for F {
    type Pass = FnPass<F, Shape>;

    fn into_pass(self) -> Self::Pass {
        FnPass(self, PhantomData)
    }
}

/// A closure of one parameter, whose type this infers.
pub fn closure<L: Level, F: FnMut(Unit<'_, L>) -> O, O: Outcome<Error<L>>>(
    function: F,
) -> FnPass<F, (shape::UnitOnly, O)> {
    FnPass(function, PhantomData)
}

/// One pass.
pub struct Step<L: Level, P>(Tag<'static>, P, PhantomData<fn() -> L>);

/// A named pass.
pub fn step<L: Level, P: IntoPass<L, Shape>, Shape>(tag: Tag<'static>, pass: P) -> Step<L, P::Pass> {
    Step(tag, pass.into_pass(), PhantomData)
}

impl<L: Level, P: Pass<L>> Steps<L> for Step<L, P> {
    #[inline(always)]
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        visitor.pass(self.0, &mut self.1)
    }
}

/// One block.
pub struct Block<L, B>(B, PhantomData<fn() -> L>);

impl<L: Level, B: Pass<L>> Block<L, B> {
    /// The block as a step.
    pub fn new(block: B) -> Self {
        Self(block, PhantomData)
    }
}

impl<L: Level, B: Pass<L>> Steps<L> for Block<L, B> {
    #[inline(always)]
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        visitor.block(Some(&mut self.0))
    }
}

/// Some steps, then some more.
pub struct Then<A, B>(pub A, pub B);

impl<L: Level, A: Steps<L>, B: Steps<L>> Steps<L> for Then<A, B> {
    #[inline(always)]
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        self.0.each(visitor) && self.1.each(visitor)
    }
}

/// Steps under an `if`.
impl<L: Level, S: Steps<L>> Steps<L> for Option<S> {
    #[inline(always)]
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        self.as_mut().is_none_or(|steps| steps.each(visitor))
    }
}

/// No steps.
impl<L: Level> Steps<L> for () {
    #[inline(always)]
    fn each<V: Visitor<L>>(&mut self, _: &mut V) -> bool {
        true
    }
}
