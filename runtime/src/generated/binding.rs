//! A declaration's Rust binding, as a table of functions.
//!
//! The table is the only place that needs the binding's trait bounds, so a wrong binding is one error however
//! often the pass is used. Calls through it inline away. It comes from a function, because `rustc` takes six times
//! as long to check a constant.

use crate::function::for_each_arity;
use crate::ir::{Ir, Unit};
use crate::manager::{Adaptor, AdaptorFn, Calls, LendFn, MakeFn, RunFn, Slow, Table};
use crate::pass::{Context, Error, Level, Pass, PassResult};
use crate::site::{Configure, Site};
use pipeline_outline::Value;
use std::marker::PhantomData;

/// A function and its arguments, as a pass.
struct Applied<'a, L: Level, Args>(RunFn<L, Args>, &'a mut Args);

impl<L: Level, Args> Pass<L> for Applied<'_, L, Args> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        (self.0)(self.1, unit, cx)
    }
}

fn lend_pass<L: Level, P: Pass<L>>(
    pass: &mut P,
    _: RunFn<L, P>,
    step: Option<usize>,
    slow: &mut Slow<'_, '_, '_, L>,
) -> bool {
    slow.visit_step(step, pass)
}

impl<L: Level, P: Pass<L>> Table<L, P> {
    /// For a type.
    #[inline(always)]
    pub fn of_type(make: MakeFn<L, P>) -> Self {
        Self { calls: Calls { run: P::run, lend: lend_pass }, make }
    }
}

impl<L: Level, Args: FromValues> Table<L, Args> {
    /// For a function, whose only state is its arguments.
    #[inline(always)]
    pub fn of_function(run: RunFn<L, Args>) -> Self {
        let lend: LendFn<L, Args> =
            |args, run, step, slow| slow.visit_step(step, &mut Applied::<L, Args>(run, args));
        Self { calls: Calls { run, lend }, make: |site| Ok(Args::at(site)) }
    }
}

/// How to build and call one declared adaptor.
pub struct AdaptorTable<P: Level, C: Level, A> {
    pub(super) run: AdaptorFn<P, C, A>,
    pub(super) make: MakeFn<P, A>,
}

impl<P: Level, C: Level<Ir = P::Ir>, A: Adaptor<P, C>> AdaptorTable<P, C, A> {
    /// For a type.
    pub fn of_type(make: MakeFn<P, A>) -> Self {
        Self { run: A::run, make }
    }
}

impl<P: Level, C: Level, Args: FromValues> AdaptorTable<P, C, Args> {
    /// For a function.
    pub fn of_function(run: AdaptorFn<P, C, Args>) -> Self {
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
