//! The pieces that `pipeline!` puts together. Closures have no names, so these managers are trees of pairs.

use super::call::{Call, Exactly, InPlace, Seen, Wants, Yields};
use crate::error::RunError;
use crate::ir::Unit;
use crate::manager::{Predicate, PredicateResult, Steps, Visitor};
use crate::pass::{Context, Error, Level, Pass, PassResult};
use crate::plan::Tag;
use crate::preserved::Preserved;
use crate::walk::{ParallelWalk, Walk};
use std::marker::PhantomData;

/// A value or a function that can be a pass of level `L`, if it returns what it should.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pass of the level `{L}`",
    label = "this stands in a `{L}` block",
    note = "a pass of an inner level goes in a block of that level"
)]
pub trait IntoPass<L: Level, Shape> {
    type Returned;
    type Wanted;
    type Way;
    type Pass<Convert>;

    fn into_pass<Convert>(self, convert: Convert) -> Self::Pass<Convert>;
}

#[diagnostic::do_not_recommend]
impl<L: Level, P: Pass<L>> IntoPass<L, ()> for P {
    type Returned = Preserved;
    type Wanted = Preserved;
    type Way = InPlace;
    type Pass<Convert> = P;

    fn into_pass<Convert>(self, _: Convert) -> P {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<L: Level, F, Shape, R, W, Way> IntoPass<L, (Shape, R, W, Way)> for F
where
    F: for<'u, 'c, 'x> Call<
            Unit<'u, L>,
            &'c mut Context<'x, L>,
            (),
            Shape,
            Returned = R,
            Wanted = W,
            Way = Way,
        >,
{
    type Returned = R;
    type Wanted = W;
    type Way = Way;
    type Pass<Convert> = Function<F, Convert, (Shape, R, W)>;

    fn into_pass<Convert>(self, convert: Convert) -> Self::Pass<Convert> {
        Function(self, convert, PhantomData)
    }
}

/// [`Yields`], with the words for a step of `pipeline!`.
#[diagnostic::on_unimplemented(
    message = "this returns `{Self}`, but must return a type such as `{Wanted}` or `Result<{Wanted}, {E}>`",
    label = "wrong return type",
    note = "a pass returns `()`, `bool`, `Preserved` or the IR that it took by value, and fails with `{E}`"
)]
pub trait Returns<Wanted, E, Way, Shape> {
    /// See [`Yields`].
    fn convert(wants: Wants<Wanted, E, Way>, returned: Self) -> Result<Wanted, E>;
}

#[diagnostic::do_not_recommend]
impl<R: Yields<Wanted, E, Way, Shape>, Wanted, E, Way, Shape> Returns<Wanted, E, Way, Shape> for R {
    #[inline(always)]
    fn convert(_: Wants<Wanted, E, Way>, returned: R) -> Result<Wanted, E> {
        returned.into_wanted()
    }
}

/// A function of any shape, as a pass.
pub struct Function<F, Convert, Types>(F, Convert, PhantomData<fn() -> Types>);

impl<L: Level, F, Convert, Shape, R, W, Way> Pass<L> for Function<F, Convert, (Shape, R, W)>
where
    F: for<'u, 'c, 'x> Call<
            Unit<'u, L>,
            &'c mut Context<'x, L>,
            (),
            Shape,
            Returned = R,
            Wanted = W,
            Way = Way,
            Out = Preserved,
        >,
    Convert: Fn(Wants<W, Error<L>, Way>, R) -> Result<W, Error<L>>,
{
    #[inline(always)]
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        self.0.call(unit, cx, &self.1, ()).map_err(RunError::from)
    }
}

/// Infers the type of a closure's one parameter.
pub fn closure<L: Level, F: FnMut(Unit<'_, L>) -> O, O>(function: F) -> F {
    function
}

/// One pass.
pub struct Step<L: Level, P>(Tag<'static>, P, PhantomData<fn() -> L>);

/// A named pass. `convert` is [`Returns::convert`], which the caller names so that an error points there.
pub fn step<L: Level, P: IntoPass<L, Shape>, Shape, Convert>(
    tag: Tag<'static>,
    pass: P,
    convert: Convert,
) -> Step<L, P::Pass<Convert>>
where
    Convert: Fn(Wants<P::Wanted, Error<L>, P::Way>, P::Returned) -> Result<P::Wanted, Error<L>>,
{
    Step(tag, pass.into_pass(convert), PhantomData)
}

impl<L: Level, P: Pass<L>> Steps<L> for Step<L, P> {
    #[inline(always)]
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool {
        visitor.pass(self.0, &mut self.1)
    }
}

/// A value or a function that can be a predicate of level `L`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a predicate of the level `{L}`",
    label = "this is asked in a `{L}` block",
    note = "a predicate takes that level's unit behind `&`, perhaps `&mut Context`, and returns `bool` or a `Result` of one"
)]
pub trait IntoPredicate<L: Level, Shape> {
    type Predicate: Predicate<L>;
    fn into_predicate(self) -> Self::Predicate;
}

#[diagnostic::do_not_recommend]
impl<L: Level, P: Predicate<L>> IntoPredicate<L, ()> for P {
    type Predicate = P;

    fn into_predicate(self) -> P {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<L: Level, F, Shape, R, How> IntoPredicate<L, (Shape, R, How)> for F
where
    Function<F, (), (Shape, R, How)>: Predicate<L>,
{
    type Predicate = Function<F, (), (Shape, R, How)>;

    fn into_predicate(self) -> Self::Predicate {
        Function(self, (), PhantomData)
    }
}

impl<L: Level, F, Shape, R: Yields<bool, Error<L>, Exactly, How>, How> Predicate<L>
    for Function<F, (), (Shape, R, How)>
where
    F: for<'a, 'u, 'c, 'x> Call<
            Seen<'a, Unit<'u, L>>,
            &'c mut Context<'x, L>,
            (),
            Shape,
            Returned = R,
            Wanted = bool,
            Out = bool,
        >,
{
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        self.0.call(Seen(unit), cx, |_, answer| answer.into_wanted(), ()).map_err(RunError::from)
    }
}

/// Infers the type of the one parameter of a closure that is a predicate.
pub fn question<L: Level, F: FnMut(&Unit<'_, L>) -> O, O>(function: F) -> F {
    function
}

/// The same for two parameters.
pub fn question_with_context<L: Level, F: FnMut(&Unit<'_, L>, &mut Context<'_, L>) -> O, O>(
    function: F,
) -> F {
    function
}

/// One predicate.
pub struct Named<P>(&'static str, P);

/// A named predicate.
pub fn test<L: Level, P: IntoPredicate<L, Shape>, Shape>(
    name: &'static str,
    predicate: P,
) -> Named<P::Predicate> {
    Named(name, predicate.into_predicate())
}

impl<L: Level, P: Predicate<L>> Predicate<L> for Named<P> {
    fn holds(&mut self, unit: &Unit<'_, L>, cx: &mut Context<'_, L>) -> PredicateResult<L> {
        self.1.holds(unit, cx).map_err(|error| cx.blame_predicate(error, self.0, unit))
    }
}

/// One block.
pub struct Block<L, B>(B, PhantomData<fn() -> L>);

impl<L, B> Block<L, B> {
    /// The block as a step.
    pub fn new(block: B) -> Self {
        Self(block, PhantomData)
    }
}

pub trait Never {}

/// Declares a trait that makes a walk a step. With two impls to choose from, `rustc` knows no type for a walk that
/// is missing, and so does not complain again in each block around it.
macro_rules! checked_walk {
    ($check:ident: $real:ident, $message:tt, $note:tt) => {
        /// A walk from `P` to `C`, if there is such a thing.
        #[diagnostic::on_unimplemented(message = $message, label = "this walk is missing", note = $note)]
        pub trait $check<P, C, Which> {
            /// The step.
            type Block;
            /// The step.
            fn block(self) -> Self::Block;
        }

        checked_walk!($check<()> for $real<P>);
        checked_walk!($check<((),)> for Never);
    };
    ($check:ident<$which:ty> for $bound:path) => {
        #[diagnostic::do_not_recommend]
        impl<P: Level, C: $bound, B> $check<P, C, $which> for B {
            type Block = Block<P, B>;

            fn block(self) -> Block<P, B> {
                Block::new(self)
            }
        }
    };
}

checked_walk!(HasWalk: Walk, "there is no walk from `{P}` to `{C}`",
    "implement `Walk<{P}>` for `{C}`, or put the level between them around this block");
checked_walk!(HasParallelWalk: ParallelWalk, "`{C}` units of a `{P}` cannot be visited in parallel",
    "implement `ParallelWalk<{P}>` for `{C}`, or remove `parallel`");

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
