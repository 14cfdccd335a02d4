//! Passes that are types.

use crate::{Context, Env, Error, Instance, Ir, Level, Preserved, RunError, Schedule, Unit};

/// What a pass returns: `Ok(changed.into())`, `Ok(preserve![…])` or an error.
pub type PassResult<L> = Result<Preserved, RunError<Error<L>>>;

/// A transformation of one unit of level `L`. Managers and walks are passes too.
///
/// A pipeline builds its passes afresh for each run, through [`Configure`] or else `Default`, so that no run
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

/// Starts a pass, runs it on one unit and finishes it.
pub(crate) fn run_once<L: Level>(
    pass: &mut dyn Pass<L>,
    unit: Unit<'_, L>,
    cx: &mut Context<'_, L>,
) -> PassResult<L> {
    pass.start(cx.env())?;
    let preserved = pass.run(unit, cx)?;
    pass.finish(cx.env())?;
    Ok(preserved)
}

/// Builds a pass or an adaptor from its arguments and the environment.
///
/// `Args` is a tuple of the declared parameters, in order: `bool`, `i64` for `int`, and `String` for a `string`
/// or a choice. A type with no parameters may implement `Default` instead.
pub trait Configure<I: Ir, Args = ()>: Sized {
    /// One instance, for one run.
    fn configure(args: Args, site: &Site<'_, I>) -> Result<Self, I::Error>;
}

/// Builds a pass that [`Level::find_pass`] found.
pub type Constructor<L> = fn(&Site<'_, <L as Level>::Ir>) -> Result<Box<dyn Pass<L>>, Error<L>>;

/// The place in a pipeline for which a pass is being built.
pub struct Site<'a, I: Ir> {
    pub(crate) env: &'a I::Env,
    pub(crate) schedule: &'a Schedule,
    pub(crate) step: usize,
}

impl<'a, I: Ir> Site<'a, I> {
    /// The caller's environment.
    pub fn env(&self) -> &'a I::Env {
        self.env
    }

    /// The step: its declared name, its label and its arguments by name. With it, one type can serve many passes.
    pub fn instance(&self) -> Instance<'a> {
        self.schedule.instance(self.step)
    }

    /// Everything that will run.
    pub fn schedule(&self) -> &'a Schedule {
        self.schedule
    }
}
