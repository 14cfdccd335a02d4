//! Levels, passes and contexts. They share a file because each is defined by the others: a level finds passes, a
//! pass is given a context, and a context is of a level.

use crate::error::RunError;
use crate::ir::{Ir, Unit, View};
use crate::preserved::{Id, Preserved};
use crate::site::Site;
use crate::state::Scope;
use std::cell::RefCell;

/// The environment of a level's IR.
pub type Env<L> = <<L as Level>::Ir as Ir>::Env;

/// The error type of a level's IR.
pub type Error<L> = <<L as Level>::Ir as Ir>::Error;

/// A kind of IR unit. [`level!`](crate::level!) writes the required items; each optional one unlocks a debugging
/// aid.
pub trait Level: for<'a> View<'a> + Sized {
    /// The IR that it belongs to.
    type Ir: Ir;

    /// Lends a unit to one pass.
    fn reborrow<'s>(unit: &'s mut Unit<'_, Self>) -> Unit<'s, Self>;

    /// The unit's name in errors and traces. Without one, they show the level and the unit's key.
    fn name(_unit: &Unit<'_, Self>) -> Option<String> {
        None
    }

    /// The unit as text, for dumps and for noticing changes.
    fn print(_unit: &Unit<'_, Self>) -> Option<String> {
        None
    }

    /// The unit as `--check-passes` compares it. Give this where [`print`](Self::print) takes time for the IR around
    /// the unit, as to number the module's values, because that check prints each unit twice for each pass.
    fn print_alone(unit: &Unit<'_, Self>) -> Option<String> {
        Self::print(unit)
    }

    /// As text, whatever the view can reach but a pass must not change: on an arena, the other functions.
    fn print_outside(_unit: &Unit<'_, Self>) -> Option<String> {
        None
    }

    /// The verdict of the IR's verifier, if this level has one.
    fn verify(_unit: &Unit<'_, Self>, _env: &Env<Self>) -> Option<Result<(), String>> {
        None
    }

    /// Whether optional passes skip this unit and all inside it, as for LLVM's `optnone`.
    fn is_optnone(_unit: &Unit<'_, Self>) -> bool {
        false
    }

    /// A pass that a pipeline loaded at run time may declare although no compiled-in file does: one from another
    /// library's registry, say.
    fn find_pass(_name: &str) -> Option<Constructor<Self>> {
        None
    }

    #[doc(hidden)]
    fn __error_text(_error: &Error<Self>) -> Option<String> {
        None
    }
}

/// What a pass returns: `Ok(changed.into())`, `Ok(preserve![…])` or an error.
pub type PassResult<L> = Result<Preserved, RunError<Error<L>>>;

/// A transformation of one unit of level `L`. Managers and walks are passes too.
///
/// A pipeline builds its passes afresh for each run, through [`Configure`](crate::Configure) or else `Default`, so that no run
/// sees another's state. A pass with no state can be a plain function: see [`from_fn`](crate::from_fn).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pass of the level `{L}`",
    note = "a pass of an inner level goes in a block of that level"
)]
pub trait Pass<L: Level> {
    /// Transforms the unit, and says what that left intact.
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L>;

    /// Called once, in written order, after all passes are built and before the first runs. In a `parallel` block
    /// each unit has its own instance, which is started and finished around that unit.
    fn start(&mut self, _env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        Ok(())
    }

    /// Called once, in written order, after the last pass has run. Not called if the run failed.
    fn finish(&mut self, _env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        Ok(())
    }
}

macro_rules! forward_pass {
    ($($pointer:ty),*) => {$(
        impl<L: Level, P: Pass<L> + ?Sized> Pass<L> for $pointer {
            #[inline]
            fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
                P::run(self, unit, cx)
            }
            fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
                P::start(self, env)
            }
            fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
                P::finish(self, env)
            }
        }
    )*};
}
forward_pass!(Box<P>, &mut P);

/// Builds a pass that [`Level::find_pass`] found.
pub type Constructor<L> = fn(&Site<'_, <L as Level>::Ir>) -> Result<Box<dyn Pass<L>>, Error<L>>;

/// A pass's way to the environment, to analyses, to counters and to the walks around it.
pub struct Context<'a, L: Level> {
    pub(crate) scope: Scope<'a, L::Ir>,
    pub(crate) checks: &'a Checks<L>,
}

/// When analyses are checked: how to ask again for each one that units of level `L` have asked for.
pub(crate) struct Checks<L: Level>(pub(crate) RefCell<Vec<(Id, Recheck<L>)>>);

type Recheck<L> = fn(&Unit<'_, L>, &mut Context<'_, L>);

impl<L: Level> Default for Checks<L> {
    #[inline]
    fn default() -> Self {
        Self(RefCell::new(Vec::new()))
    }
}
