//! Passes that are functions and closures.

use crate::ir::Unit;
use crate::pass::{Context, Error, Level, Pass, PassResult};
use crate::preserved::Preserved;

/// What a function may return to be a pass: `()` (it may have changed anything), a `bool` (whether it changed
/// anything), a [`Preserved`], or a `Result` of one of those with the IR's error type `E`.
pub trait Outcome<E> {
    /// The outcome in its most general form.
    fn into_result(self) -> Result<Preserved, E>;
}

impl<E> Outcome<E> for () {
    #[inline(always)]
    fn into_result(self) -> Result<Preserved, E> {
        Ok(Preserved::NOTHING)
    }
}

impl<E> Outcome<E> for bool {
    #[inline(always)]
    fn into_result(self) -> Result<Preserved, E> {
        Ok(self.into())
    }
}

impl<E> Outcome<E> for Preserved {
    #[inline(always)]
    fn into_result(self) -> Result<Preserved, E> {
        Ok(self)
    }
}

impl<E, T: Outcome<E>> Outcome<E> for Result<T, E> {
    #[inline(always)]
    fn into_result(self) -> Result<Preserved, E> {
        self?.into_result()
    }
}

/// Makes a pass of a closure that takes the unit and the [`Context`], and returns an [`Outcome`].
///
/// A function that a `.pipeline` file binds with `= fn PATH`, or that `pipeline!` names, needs no wrapper, and may
/// have any of these shapes:
///
/// | Shape | For |
/// |---|---|
/// | `fn(Unit) -> impl Outcome` | most passes |
/// | `fn(Unit, &mut Context, ARGS…) -> impl Outcome` | analyses, the environment, and parameters as `bool`, `i64` and `&str` |
/// | `fn(A, B) -> impl Outcome` | a unit `(A, B)`, such as an arena and a handle |
/// | `fn(T) -> T` or `fn(T) -> Result<T, Error>` | a unit `&mut Option<T>`, for an IR that passes take by value |
pub fn from_fn<L, F, O>(function: F) -> impl Pass<L>
where
    L: Level,
    F: FnMut(Unit<'_, L>, &mut Context<'_, L>) -> O,
    O: Outcome<Error<L>>,
{
    FnPass::<F, (shape::WithContext, O)>(function, std::marker::PhantomData)
}

/// A function of any shape, as a pass.
pub struct FnPass<F, Shape>(pub(crate) F, pub(crate) std::marker::PhantomData<fn() -> Shape>);

impl<L: Level, F: PassFn<L, (), Shape>, Shape> Pass<L> for FnPass<F, Shape> {
    #[inline(always)]
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        self.0.call(&(), unit, cx)
    }
}

/// A function that can be a pass of level `L`. `Shape` is inferred; it keeps the impls apart.
pub trait PassFn<L: Level, Args, Shape> {
    /// Calls it with as much as it takes.
    fn call(&mut self, args: &Args, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L>;
}

/// A function that can be an adaptor from level `P` to level `C`.
pub trait AdaptorFunction<P: Level, C: Level, Args, Shape> {
    /// Calls it.
    fn call(
        &mut self,
        args: &Args,
        unit: Unit<'_, P>,
        cx: &mut Context<'_, P>,
        body: &mut dyn Pass<C>,
    ) -> PassResult<P>;
}

pub(crate) mod shape {
    pub struct UnitOnly;
    pub struct WithContext;
    pub struct Unpacked;
    pub struct Pair;
    pub struct ByValue;
    pub struct TryByValue;
}

impl<L: Level, F: FnMut(Unit<'_, L>) -> O, O: Outcome<Error<L>>> PassFn<L, (), (shape::UnitOnly, O)> for F {
    #[inline(always)]
    fn call(&mut self, (): &(), unit: Unit<'_, L>, _: &mut Context<'_, L>) -> PassResult<L> {
        Ok(self(unit).into_result()?)
    }
}

/// How a stored argument is handed to a function.
pub trait Lend: 'static {
    type Lent<'a>;
    fn lend(&self) -> Self::Lent<'_>;
}

impl Lend for bool {
    type Lent<'a> = bool;
    fn lend(&self) -> bool {
        *self
    }
}

impl Lend for i64 {
    type Lent<'a> = i64;
    fn lend(&self) -> i64 {
        *self
    }
}

impl Lend for String {
    type Lent<'a> = &'a str;
    fn lend(&self) -> &str {
        self
    }
}

/// Calls `$each!` with every list of up to 24 parameters, as pairs of a type name and a variable name.
macro_rules! for_each_arity {
    ($each:ident) => {
        $crate::function::for_each_arity!($each: A0 a0 A1 a1 A2 a2 A3 a3 A4 a4 A5 a5 A6 a6 A7 a7 A8 a8 A9 a9 A10 a10 A11 a11
            A12 a12 A13 a13 A14 a14 A15 a15 A16 a16 A17 a17 A18 a18 A19 a19 A20 a20 A21 a21 A22 a22 A23 a23);
    };
    ($each:ident:) => { $each!(); };
    ($each:ident: $ty:ident $var:ident $($rest:ident)*) => {
        $each!($ty $var $($rest)*);
        $crate::function::for_each_arity!($each: $($rest)*);
    };
}
pub(crate) use for_each_arity;

macro_rules! with_context {
    ($($ty:ident $var:ident)*) => {
        impl<L: Level, F, O: Outcome<Error<L>>, $($ty: Lend),*> PassFn<L, ($($ty,)*), (shape::WithContext, O)> for F
        where
            F: FnMut(Unit<'_, L>, &mut Context<'_, L>, $($ty::Lent<'_>),*) -> O,
        {
            #[inline(always)]
            fn call(&mut self, ($($var,)*): &($($ty,)*), unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
                Ok(self(unit, cx, $($var.lend()),*).into_result()?)
            }
        }

        impl<P: Level, C: Level, F, $($ty: Lend),*> AdaptorFunction<P, C, ($($ty,)*), shape::WithContext> for F
        where
            F: FnMut(Unit<'_, P>, &mut Context<'_, P>, &mut dyn Pass<C>, $($ty::Lent<'_>),*) -> PassResult<P>,
        {
            fn call(
                &mut self,
                ($($var,)*): &($($ty,)*),
                unit: Unit<'_, P>,
                cx: &mut Context<'_, P>,
                body: &mut dyn Pass<C>,
            ) -> PassResult<P> {
                self(unit, cx, body, $($var.lend()),*)
            }
        }
    };
}
for_each_arity!(with_context);

/// A unit that is taken apart before a function gets it.
pub trait Unpack<F, E, Shape> {
    fn unpack(self, function: &mut F) -> Result<Preserved, E>;
}

impl<L: Level, F, Shape> PassFn<L, (), (shape::Unpacked, Shape)> for F
where
    for<'a> Unit<'a, L>: Unpack<F, Error<L>, Shape>,
{
    #[inline(always)]
    fn call(&mut self, (): &(), unit: Unit<'_, L>, _: &mut Context<'_, L>) -> PassResult<L> {
        Ok(unit.unpack(self)?)
    }
}

impl<A, B, F: FnMut(A, B) -> O, E, O: Outcome<E>> Unpack<F, E, (shape::Pair, O)> for (A, B) {
    #[inline(always)]
    fn unpack(self, function: &mut F) -> Result<Preserved, E> {
        function(self.0, self.1).into_result()
    }
}

impl<T, F: FnMut(T) -> T, E> Unpack<F, E, shape::ByValue> for &mut Option<T> {
    fn unpack(self, function: &mut F) -> Result<Preserved, E> {
        *self = self.take().map(function);
        Ok(self.is_some().into())
    }
}

impl<T, F: FnMut(T) -> Result<T, E>, E> Unpack<F, E, shape::TryByValue> for &mut Option<T> {
    fn unpack(self, function: &mut F) -> Result<Preserved, E> {
        *self = self.take().map(function).transpose()?;
        Ok(self.is_some().into())
    }
}
