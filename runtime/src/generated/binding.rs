//! A declaration's Rust binding, as a table of functions.
//!
//! The table is the only place that needs the binding's trait bounds, so a wrong binding is one error however
//! often the pass is used. Calls through it inline away. It comes from a function, because `rustc` takes six times
//! as long to check a constant.

use super::parameters::Parameters;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::manager::{Adaptor, AdaptorFn};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::site::{Configure, Site};
use std::marker::PhantomData;

type RunFn<L, P> = fn(&mut P, Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L>;
type NotifyFn<L, P> = fn(&mut P, &Env<L>) -> Result<(), RunError<Error<L>>>;

/// Builds a `P` for a step of level `L`.
pub type MakeFn<L, P> = fn(&Site<'_, <L as Level>::Ir>) -> Result<P, Error<L>>;

/// How to build and call one declared pass at one level. A `P` is the pass, or else the arguments of a function.
pub struct Table<L: Level, P> {
    pub(super) run: RunFn<L, P>,
    pub(super) start: NotifyFn<L, P>,
    pub(super) finish: NotifyFn<L, P>,
    pub(super) make: MakeFn<L, P>,
}

impl<L: Level, P: Pass<L>> Table<L, P> {
    /// For a type.
    #[inline(always)]
    pub fn of_type(make: MakeFn<L, P>) -> Self {
        Self { run: P::run, start: P::start, finish: P::finish, make }
    }
}

impl<L: Level, Args: Parameters> Table<L, Args> {
    /// For a function, whose only state is its arguments.
    #[inline(always)]
    pub fn of_function(run: RunFn<L, Args>) -> Self {
        let nothing: NotifyFn<L, Args> = |_, _| Ok(());
        Self { run, start: nothing, finish: nothing, make: |site| Ok(Args::at(site)) }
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

impl<P: Level, C: Level, Args: Parameters> AdaptorTable<P, C, Args> {
    /// For a function.
    pub fn of_function(run: AdaptorFn<P, C, Args>) -> Self {
        Self { run, make: |site| Ok(Args::at(site)) }
    }
}

/// `Make::<T, L, Args>::WAY` says whether a `T` is built through [`Configure`], or else through `Default`: an
/// inherent constant wins over that of [`ByDefault`], if its bounds hold.
pub struct Make<T, L, Args>(PhantomData<(T, L, Args)>);

pub struct Configured<Args>(PhantomData<Args>);
pub struct Defaulted;

impl<L: Level, T: Configure<L::Ir, Args::Owned>, Args: Parameters> Make<T, L, Args> {
    /// Through `Configure`.
    pub const WAY: Configured<Args> = Configured(PhantomData);
}

/// The other half of [`Make`].
pub trait ByDefault {
    /// Through `Default`.
    const WAY: Defaulted = Defaulted;
}

impl<T, L, Args> ByDefault for Make<T, L, Args> {}

/// A type that can be built in this way from these arguments.
pub trait Buildable<I: Ir, Owned, Way>: Sized {
    /// One instance.
    fn build(site: &Site<'_, I>) -> Result<Self, I::Error>;
}

impl<I: Ir, T: Configure<I, Args::Owned>, Args: Parameters, Owned> Buildable<I, Owned, Configured<Args>>
    for T
{
    #[inline]
    fn build(site: &Site<'_, I>) -> Result<Self, I::Error> {
        T::configure(Args::at(site).into_owned(), site)
    }
}

impl<I: Ir, T: Default> Buildable<I, (), Defaulted> for T {
    #[inline]
    fn build(_: &Site<'_, I>) -> Result<Self, I::Error> {
        Ok(T::default())
    }
}
