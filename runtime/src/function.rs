//! Passes that are functions and closures.

use crate::ir::Unit;
use crate::pass::{Context, Error, Level, Pass, PassResult};
use crate::preserved::Preserved;

/// What a function may return to be a pass: `()` (it may have changed anything), a `bool` (whether it changed
/// anything), a [`Preserved`], or a `Result` of one of those with the IR's error type `E`.
#[diagnostic::on_unimplemented(
    message = "a pass cannot return `{Self}`",
    note = "return `()`, `bool` or `Preserved`, or one of them in a `Result<_, {E}>`"
)]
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

#[diagnostic::do_not_recommend]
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
/// | Takes first | For |
/// |---|---|
/// | `Unit` | most passes |
/// | `A, B` | a unit `(A, B)`, such as an arena and a handle |
/// | `T`, and returns `T` or `Result<T, Error>` | a unit `&mut Option<T>`, for an IR that passes take by value |
///
/// Next it may take `&mut Context`. Last come the declared parameters, as `bool`, `i64`, `&str` and their enums.
pub fn from_fn<L, F, O>(function: F) -> impl Pass<L>
where
    L: Level,
    F: FnMut(Unit<'_, L>, &mut Context<'_, L>) -> O,
    O: Outcome<Error<L>>,
{
    FromFn(function)
}

struct FromFn<F>(F);

impl<L: Level, F: FnMut(Unit<'_, L>, &mut Context<'_, L>) -> O, O: Outcome<Error<L>>> Pass<L> for FromFn<F> {
    #[inline(always)]
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        Ok(self.0(unit, cx).into_result()?)
    }
}
