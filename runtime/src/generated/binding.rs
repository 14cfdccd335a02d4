//! A declaration's Rust binding, as a constant table of functions.
//!
//! The table is the only place that needs the binding's trait bounds, so a wrong binding is one error however
//! often the pass is used. Calls through it inline away.

use crate::function::for_each_arity;
use crate::manager::AdaptorFn;
use crate::{Configure, Context, Env, Error, Ir, Level, Pass, PassResult, RunError, Site, Unit, Value};
use std::marker::PhantomData;

type Hook<L, P> = fn(&mut P, &Env<L>) -> Result<(), RunError<Error<L>>>;
type Run<L, P> = fn(&mut P, Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L>;
type MakeFn<I, P> = fn(&Site<'_, I>) -> Result<P, <I as Ir>::Error>;

/// The methods of [`Pass`] for a `P`.
pub struct Calls<L: Level, P: ?Sized> {
    pub(crate) run: Run<L, P>,
    /// `start` and `finish`, which a function does not have.
    hooks: Option<(Hook<L, P>, Hook<L, P>)>,
}

impl<L: Level, P: Pass<L> + ?Sized> Calls<L, P> {
    /// Those of its `impl`.
    pub const OF_PASS: Self = Self { run: P::run, hooks: Some((P::start, P::finish)) };
}

/// A `P` and its calls, as a pass.
pub(crate) struct Bound<'a, L: Level, P: ?Sized>(pub(crate) &'a mut P, pub(crate) &'a Calls<L, P>);

impl<L: Level, P: ?Sized> Pass<L> for Bound<'_, L, P> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        (self.1.run)(self.0, unit, cx)
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.1.hooks.map_or(Ok(()), |(start, _)| start(self.0, env))
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.1.hooks.map_or(Ok(()), |(_, finish)| finish(self.0, env))
    }
}

impl<L: Level, P: ?Sized> Clone for Calls<L, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: Level, P: ?Sized> Copy for Calls<L, P> {}

/// How to build and call one declared pass at one level.
pub struct Table<L: Level, P> {
    /// Its methods.
    pub calls: Calls<L, P>,
    pub(super) make: MakeFn<L::Ir, P>,
}

impl<L: Level, P> Table<L, P> {
    /// For a type.
    pub const fn of_type(calls: Calls<L, P>, make: MakeFn<L::Ir, P>) -> Self {
        Self { calls, make }
    }
}

impl<L: Level, Args: FromValues> Table<L, Args> {
    /// For a function, whose only state is its arguments.
    pub const fn of_function(run: Run<L, Args>) -> Self {
        Self { calls: Calls { run, hooks: None }, make: |site| Ok(Args::at(site)) }
    }
}

/// How to build and call one declared adaptor.
pub struct AdaptorTable<P: Level, C: Level, A> {
    pub(super) run: AdaptorFn<P, C, A>,
    pub(super) make: MakeFn<P::Ir, A>,
}

impl<P: Level, C: Level, A> AdaptorTable<P, C, A> {
    /// For a type.
    pub const fn of_type(run: AdaptorFn<P, C, A>, make: MakeFn<P::Ir, A>) -> Self {
        Self { run, make }
    }
}

impl<P: Level, C: Level, Args: FromValues> AdaptorTable<P, C, Args> {
    /// For a function.
    pub const fn of_function(run: AdaptorFn<P, C, Args>) -> Self {
        Self { run, make: |site| Ok(Args::at(site)) }
    }
}

/// `Make::<T, L, Args>::make` builds a `T` through [`Configure`] if it has that, and else through [`ByDefault`]:
/// an inherent method wins over a trait's, if its bounds hold.
pub struct Make<T, L, Args>(PhantomData<(T, L, Args)>);

impl<L: Level, T: Configure<L::Ir, Args>, Args: FromValues> Make<T, L, Args> {
    /// Through `Configure`.
    pub fn make(site: &Site<'_, L::Ir>) -> Result<T, Error<L>> {
        T::configure(Args::at(site), site)
    }
}

/// The other half of [`Make`].
pub trait ByDefault<T, L: Level, Args> {
    /// Through `Default`.
    fn make(_: &Site<'_, L::Ir>) -> Result<T, Error<L>>
    where
        T: Buildable<L::Ir, Args>,
    {
        Ok(T::build())
    }
}

impl<T, L: Level, Args> ByDefault<T, L, Args> for Make<T, L, Args> {}

#[diagnostic::on_unimplemented(
    message = "a pipeline cannot build `{Self}` from the arguments `{Args}`",
    note = "implement `Configure<{I}, {Args}>` for it; with no parameters, `Default` is enough"
)]
pub trait Buildable<I, Args> {
    fn build() -> Self;
}

#[diagnostic::do_not_recommend]
impl<I, T: Default> Buildable<I, ()> for T {
    fn build() -> Self {
        Self::default()
    }
}

/// A tuple of a step's arguments.
#[diagnostic::on_unimplemented(message = "a pass, adaptor or level can have at most 24 parameters")]
pub trait FromValues: Sized {
    /// The compiler has checked their number and types.
    fn at<I: Ir>(site: &Site<'_, I>) -> Self;
}

pub trait FromValue: Default {
    fn from_value(value: &Value) -> Self;
}

impl FromValue for bool {
    fn from_value(value: &Value) -> Self {
        *value == Value::Bool(true)
    }
}

impl FromValue for i64 {
    fn from_value(value: &Value) -> Self {
        if let Value::Int(number) = value { *number } else { 0 }
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> Self {
        value.to_string()
    }
}

macro_rules! from_values {
    () => {
        impl FromValues for () {
            #[inline]
            fn at<I: Ir>(_: &Site<'_, I>) {}
        }
    };
    ($($ty:ident $var:ident)+) => {
        impl<$($ty: FromValue),+> FromValues for ($($ty,)+) {
            fn at<I: Ir>(site: &Site<'_, I>) -> Self {
                let mut values = site.instance().args().map(|(_, value)| value);
                ($(values.next().map($ty::from_value).unwrap_or_default(),)+)
            }
        }
    };
}
for_each_arity!(from_values);
