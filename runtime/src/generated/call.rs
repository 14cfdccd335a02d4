//! Calling a function of any of the shapes that a binding may have.
//!
//! [`Call`] looks only at how the function takes the unit and the context, and infers the rest. The types of its
//! parameters and of its result are checked apart, so that each mistake gets an error of its own.

use super::parameters::for_each_arity;
use crate::function::Outcome;
use crate::pass::{Level, Pass};
use crate::preserved::Preserved;
use std::marker::PhantomData;

/// A function that can be given a unit `U`, perhaps a context, and a tuple of arguments. `Shape` is inferred; it
/// keeps the impls apart.
pub trait Call<U, Cx, Args, Shape> {
    /// What the function returns.
    type Returned;
    /// What that must be converted to.
    type Wanted;
    /// Which conversions are allowed.
    type Way;
    /// What the call then comes to.
    type Out;

    /// Calls it with as much as it takes.
    fn call<E>(
        &mut self,
        unit: U,
        cx: Cx,
        convert: impl FnOnce(Wants<Self::Wanted, E, Self::Way>, Self::Returned) -> Result<Self::Wanted, E>,
        args: Args,
    ) -> Result<Self::Out, E>;
}

/// A conversion is given this before the result, so that `rustc` knows what is wanted before it looks for an impl.
pub type Wants<Wanted, E, Way> = PhantomData<(Wanted, E, Way)>;

/// A result that can be converted to `Wanted` or the error `E`.
pub trait Yields<Wanted, E, Way, Shape> {
    /// The conversion.
    fn into_wanted(self) -> Result<Wanted, E>;
}

/// The function changes the unit in place, and returns any [`Outcome`].
pub struct InPlace;
/// It returns the very thing that is wanted, or a `Result` of it.
pub struct Exactly;

impl<R: Outcome<E>, E> Yields<Preserved, E, InPlace, ()> for R {
    #[inline(always)]
    fn into_wanted(self) -> Result<Preserved, E> {
        self.into_result()
    }
}

impl<T, E> Yields<T, E, Exactly, ()> for T {
    #[inline(always)]
    fn into_wanted(self) -> Result<T, E> {
        Ok(self)
    }
}

impl<T, E> Yields<T, E, Exactly, Result<(), ()>> for Result<T, E> {
    #[inline(always)]
    fn into_wanted(self) -> Result<T, E> {
        self
    }
}

/// A function whose parameters are those of two tuples.
pub trait Apply<Head, Tail> {
    type Output;
    fn apply(&mut self, head: Head, tail: Tail) -> Self::Output;
}

/// A tuple of arguments whose types are inferred from the function that takes them.
pub trait Inferred {
    /// A `PhantomData` of each.
    type Types;
    /// The same as a value.
    const TYPES: Self::Types;
}

macro_rules! apply {
    ([$($head:ident $first:ident)+] $($ty:ident $var:ident)*) => {
        impl<F: FnMut($($head,)+ $($ty),*) -> O, O, $($head,)+ $($ty),*> Apply<($($head,)+), ($($ty,)*)> for F {
            type Output = O;

            #[inline(always)]
            fn apply(&mut self, ($($first,)+): ($($head,)+), ($($var,)*): ($($ty,)*)) -> O {
                self($($first,)+ $($var),*)
            }
        }
    };
    ($($ty:ident $var:ident)*) => {
        apply!([X x] $($ty $var)*);
        apply!([X x Y y] $($ty $var)*);
        apply!([X x Y y Z z] $($ty $var)*);

        impl<$($ty),*> Inferred for ($($ty,)*) {
            type Types = ($(PhantomData<$ty>,)*);
            const TYPES: Self::Types = ($(PhantomData::<$ty>,)*);
        }
    };
}
for_each_arity!(apply);

/// The unit of a predicate, which may only look at it.
pub struct Seen<'a, U>(pub &'a U);

/// The unit of an adaptor, and its body.
pub struct Adapting<'b, U, C: Level>(pub U, pub &'b mut dyn Pass<C>);

impl<'b, U, C: Level, Cx, Args, F> Call<Adapting<'b, U, C>, Cx, Args, ()> for F
where
    F: Apply<(U, Cx, &'b mut dyn Pass<C>), Args>,
{
    type Returned = F::Output;
    type Wanted = Preserved;
    type Way = InPlace;
    type Out = Preserved;

    fn call<E>(
        &mut self,
        Adapting(unit, body): Adapting<'b, U, C>,
        cx: Cx,
        convert: impl FnOnce(Wants<Preserved, E, InPlace>, F::Output) -> Result<Preserved, E>,
        args: Args,
    ) -> Result<Preserved, E> {
        convert(PhantomData, self.apply((unit, cx, body), args))
    }
}

pub struct Shape<const UNIT: u8, const WITH_CONTEXT: bool>;

/// One way to take a unit, with the context after it and without. The unit is first taken apart into the function's
/// leading parameters, and what the function gave is then made the result.
macro_rules! shape {
    (@one $number:literal $with:literal $cx:ident [$($context:ident: $Cx:ty)?]
        impl[$($generics:tt)+] $given:ident: $unit:ty
        { $($apart:stmt;)* } ($($part:ident: $head:ty),+) -> $way:ident $got:ident: $wanted:ty => $out:ty $result:block
    ) => {
        impl<$($generics)+, Cx, Args, F> Call<$unit, Cx, Args, Shape<$number, $with>> for F
        where
            F: Apply<($($head,)+ $($Cx,)?), Args>,
        {
            type Returned = F::Output;
            type Wanted = $wanted;
            type Way = $way;
            type Out = $out;

            #[inline(always)]
            fn call<E>(
                &mut self,
                $given: $unit,
                $cx: Cx,
                convert: impl FnOnce(Wants<$wanted, E, $way>, F::Output) -> Result<$wanted, E>,
                args: Args,
            ) -> Result<$out, E> {
                $($apart)*
                let $got = convert(PhantomData, self.apply(($($part,)+ $($context,)?), args))?;
                Ok($result)
            }
        }
    };
    ($number:literal $($row:tt)+) => {
        shape!(@one $number false _cx [] $($row)+);
        shape!(@one $number true cx [cx: Cx] $($row)+);
    };
}

shape!(0 impl[U] unit: U {} (unit: U) -> InPlace preserved: Preserved => Preserved { preserved });
shape!(1 impl[A, B] unit: (A, B) { let (a, b) = unit; } (a: A, b: B)
    -> InPlace preserved: Preserved => Preserved { preserved });
shape!(2 impl[T] slot: &mut Option<T> { let Some(ir) = slot.take() else { return Ok(Preserved::UNCHANGED) }; } (ir: T)
    -> Exactly ir: T => Preserved { *slot = Some(ir); Preserved::NOTHING });

shape!(3 impl['a, U] seen: Seen<'a, U> { let unit = seen.0; } (unit: &'a U) -> Exactly holds: bool => bool { holds });
shape!(4 impl['a, T] seen: Seen<'a, &mut T> { let unit = &**seen.0; } (unit: &'a T)
    -> Exactly holds: bool => bool { holds });
shape!(5 impl['a, T] seen: Seen<'a, &mut Option<T>> { let Some(ir) = &**seen.0 else { return Ok(false) }; } (ir: &'a T)
    -> Exactly holds: bool => bool { holds });
shape!(6 impl['a, A, B: Copy] seen: Seen<'a, (&mut A, B)> { let (a, b) = (&*seen.0.0, seen.0.1); } (a: &'a A, b: B)
    -> Exactly holds: bool => bool { holds });
shape!(7 impl['a, A, B] seen: Seen<'a, (&mut A, &mut B)> { let (a, b) = (&*seen.0.0, &*seen.0.1); } (a: &'a A, b: &'a B)
    -> Exactly holds: bool => bool { holds });
