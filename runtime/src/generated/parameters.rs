//! A step's arguments, from the schedule's values to the types that a binding takes.

use crate::ir::Ir;
use crate::site::Site;
use pipeline_outline::Value;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::mem::discriminant;

/// A tuple of a step's arguments, as they are kept for a run.
#[diagnostic::on_unimplemented(
    message = "a pass, adaptor, predicate or level can have at most 24 parameters"
)]
pub trait Parameters: Sized + 'static {
    /// What `Configure` and walks are given.
    type Owned;

    /// The compiler has checked their number and types.
    fn at<I: Ir>(site: &Site<'_, I>) -> Self;

    /// The same with each enum as its Rust type.
    fn into_owned(self) -> Self::Owned;
}

pub trait Parameter: Sized + 'static {
    type Owned;
    fn read(value: &Value) -> Self;
    fn into_owned(self) -> Self::Owned;
}

/// An argument that a function can take as a `T`.
pub trait Lend<'a, T> {
    /// The argument.
    fn lend(&'a self) -> T;
}

macro_rules! plain {
    ($($ty:ty: |$value:ident| $read:expr, |$own:ident| -> $lent:ty { $lend:expr })*) => {$(
        impl Parameter for $ty {
            type Owned = Self;
            fn read($value: &Value) -> Self {
                $read
            }
            fn into_owned(self) -> Self {
                self
            }
        }

        impl<'a> Lend<'a, $lent> for $ty {
            #[inline(always)]
            fn lend(&'a self) -> $lent {
                let $own = self;
                $lend
            }
        }
    )*};
}

plain! {
    bool: |value| *value == Value::Bool(true), |own| -> bool { *own }
    i64: |value| if let Value::Int(number) = value { *number } else { 0 }, |own| -> i64 { *own }
    String: |value| value.to_string(), |own| -> &'a str { own }
}

/// The alternatives of an `enum` item, as values of `T`. A generated type implements this, since `T` may be another
/// crate's.
pub trait Variants<T> {
    /// As they are declared.
    const NAMES: &[&str];

    /// The one with this index in `NAMES`.
    fn variant(index: usize) -> T;

    /// A value as text for an option. A variant that the item lacks gets its own name, which the option then refuses.
    fn name(value: &T) -> String
    where
        T: Debug,
    {
        let is_it = |&index: &usize| discriminant(&Self::variant(index)) == discriminant(value);
        (0..Self::NAMES.len())
            .find(is_it)
            .map_or_else(|| format!("{value:?}"), |index| Self::NAMES[index].to_owned())
    }
}

/// One alternative of an `enum` item. Keeping its index spares `T` from being `Clone`.
pub struct Choice<T, V>(usize, PhantomData<fn() -> (T, V)>);

impl<T: 'static, V: Variants<T> + 'static> Parameter for Choice<T, V> {
    type Owned = T;

    fn read(value: &Value) -> Self {
        let index = V::NAMES.iter().position(|name| matches!(value, Value::Text(text) if text == name));
        Self(index.expect("the compiler has checked the argument's type"), PhantomData)
    }

    fn into_owned(self) -> T {
        self.lend()
    }
}

impl<T, V: Variants<T>> Lend<'_, T> for Choice<T, V> {
    #[inline(always)]
    fn lend(&self) -> T {
        V::variant(self.0)
    }
}

/// Calls `$each!` with every list of up to 24 parameters, as pairs of a type name and a variable name.
macro_rules! for_each_arity {
    ($each:ident) => {
        for_each_arity!($each: A0 a0 A1 a1 A2 a2 A3 a3 A4 a4 A5 a5 A6 a6 A7 a7 A8 a8 A9 a9 A10 a10 A11 a11 A12 a12
            A13 a13 A14 a14 A15 a15 A16 a16 A17 a17 A18 a18 A19 a19 A20 a20 A21 a21 A22 a22 A23 a23);
    };
    ($each:ident:) => { $each!(); };
    ($each:ident: $ty:ident $var:ident $($rest:ident)*) => {
        $each!($ty $var $($rest)*);
        for_each_arity!($each: $($rest)*);
    };
}
pub(super) use for_each_arity;

macro_rules! parameters {
    () => {
        impl Parameters for () {
            type Owned = ();
            #[inline]
            fn at<I: Ir>(_: &Site<'_, I>) {}
            #[inline]
            fn into_owned(self) {}
        }
    };
    ($($ty:ident $var:ident)+) => {
        impl<$($ty: Parameter),+> Parameters for ($($ty,)+) {
            type Owned = ($($ty::Owned,)+);

            fn at<I: Ir>(site: &Site<'_, I>) -> Self {
                let mut values = site.instance().args().map(|(_, value)| value);
                // Only a level's switches can be missing, in a loaded file that declares the level without them.
                ($($ty::read(values.next().unwrap_or(&Value::Bool(false))),)+)
            }

            fn into_owned(self) -> Self::Owned {
                let ($($var,)+) = self;
                ($($var.into_owned(),)+)
            }
        }
    };
}
for_each_arity!(parameters);
