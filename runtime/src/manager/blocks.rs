//! Blocks: passes that run a body of other passes.

use crate::context::run_once;
use crate::error::RunError;
use crate::ir::{Unit, short_name};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::Tag;
use crate::preserved::Preserved;
use crate::walk::{ParallelWalk, ParallelWalker, Walk, Walker};
use pipeline_outline::Runs;
use std::marker::PhantomData;

/// The start and finish calls of a block, which go to its body.
macro_rules! start_and_finish_body {
    ($outer:ty) => {
        fn start(&mut self, env: &Env<$outer>) -> Result<(), RunError<Error<$outer>>> {
            self.body.start(env)
        }

        fn finish(&mut self, env: &Env<$outer>) -> Result<(), RunError<Error<$outer>>> {
            self.body.finish(env)
        }
    };
}
pub(crate) use start_and_finish_body;

/// `LEVEL { … }`: runs a pass of level `C` on each child, as a pass of any level that `C` has a [`Walk`] from.
pub struct Nested<C, B, Args = ()> {
    body: B,
    args: Args,
    level: PhantomData<fn() -> C>,
}

impl<C: Level, B: Pass<C>> Nested<C, B> {
    /// A walk with no arguments.
    pub fn new(body: B) -> Self {
        Self::with_args((), body)
    }
}

impl<C: Level, B: Pass<C>, Args> Nested<C, B, Args> {
    /// A walk that takes arguments.
    pub fn with_args(args: Args, body: B) -> Self {
        Self { body, args, level: PhantomData }
    }
}

impl<P: Level, C: Walk<P, Args>, B: Pass<C>, Args> Pass<P> for Nested<C, B, Args> {
    fn run(&mut self, unit: Unit<'_, P>, cx: &mut Context<'_, P>) -> PassResult<P> {
        Walker::drive(cx, &mut self.body, &self.args, None, |walker| C::walk(unit, walker))
    }

    start_and_finish_body!(P);
}

/// `parallel LEVEL { … }`: builds a fresh pass of level `C` for each child, and runs them on several threads.
pub struct Parallel<C, F> {
    build: F,
    level: PhantomData<fn() -> C>,
}

impl<C: Level, F: Fn() -> B + Sync, B: Pass<C>> Parallel<C, F> {
    /// `build` is called on the thread that runs the child, so the pass need not be `Send`.
    pub fn new(build: F) -> Self {
        Self { build, level: PhantomData }
    }
}

impl<P: Level, C: ParallelWalk<P>, F: Fn() -> B + Sync, B: Pass<C>> Pass<P> for Parallel<C, F> {
    fn run(&mut self, unit: Unit<'_, P>, cx: &mut Context<'_, P>) -> PassResult<P> {
        let build = &self.build;
        ParallelWalker::<P, C>::drive(cx, &(), None, &|unit, cx| run_once(&mut build(), unit, cx), |walker| {
            C::walk(unit, walker)
        })
    }
}

/// `repeat N { … }`: runs a pass until it changes nothing, `N` times at most.
pub struct Repeat<B> {
    rounds: u32,
    body: B,
}

impl<B> Repeat<B> {
    /// At most `rounds` runs of `body`.
    pub fn new(rounds: u32, body: B) -> Self {
        Self { rounds, body }
    }
}

impl<L: Level, B: Pass<L>> Pass<L> for Repeat<B> {
    fn run(&mut self, mut unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        let mut changed = false;
        for _ in 0..self.rounds {
            let preserved = self.body.run(L::reborrow(&mut unit), cx)?;
            cx.invalidate(preserved);
            changed |= preserved.changed();
            if !preserved.changed() || cx.is_abandoned() {
                break;
            }
        }
        Ok(Preserved::EVERYTHING.if_changed(changed))
    }

    start_and_finish_body!(L);
}

/// Your own way to run a block of `C` steps from a block of `P`: what an `adaptor` item binds. It is built like a
/// pass, through [`Configure`](crate::Configure) or `Default`.
///
/// On one level, call `body.run(unit, cx)`. Across levels, call [`Context::walk`] or [`Context::walk_with`].
/// Either has dropped the analyses that the body made wrong, so its result can be returned as it is.
pub trait Adaptor<P: Level, C: Level<Ir = P::Ir> = P> {
    /// Runs `body` on the unit or its children, as often as it likes.
    fn run(&mut self, unit: Unit<'_, P>, cx: &mut Context<'_, P>, body: &mut dyn Pass<C>) -> PassResult<P>;
}

/// [`Adaptor::run`] of an `A`.
pub type AdaptorFn<P, C, A> = fn(&mut A, Unit<'_, P>, &mut Context<'_, P>, &mut dyn Pass<C>) -> PassResult<P>;

/// An [`Adaptor`] with its body, as a pass of level `P`.
pub struct Adapted<P: Level, C: Level, A, B> {
    pub(crate) tag: Tag<'static>,
    /// How often the body must run, if that is declared.
    pub(crate) runs: Option<Runs>,
    pub(crate) adaptor: A,
    pub(crate) run: AdaptorFn<P, C, A>,
    pub(crate) body: B,
}

impl<P: Level, C: Level<Ir = P::Ir>, A: Adaptor<P, C>, B: Pass<C>> Adapted<P, C, A, B> {
    /// `body`, as `adaptor` runs it.
    pub fn new(adaptor: A, body: B) -> Self {
        Self {
            tag: Tag::Required(short_name(std::any::type_name::<A>())),
            runs: None,
            adaptor,
            run: A::run,
            body,
        }
    }
}

impl<P: Level, C: Level<Ir = P::Ir>, A, B: Pass<C>> Pass<P> for Adapted<P, C, A, B> {
    fn run(&mut self, mut unit: Unit<'_, P>, cx: &mut Context<'_, P>) -> PassResult<P> {
        let Self { tag, runs, run, .. } = *self;
        let mut applied = Applied { tag, runs, adaptor: &mut self.adaptor, run, body: &mut self.body };
        if cx.scope.watched && cx.scope.run.shared.show_adaptors {
            return cx.watch_as(true, self.tag, &mut applied, &mut unit);
        }
        applied.run(unit, cx)
    }

    start_and_finish_body!(P);
}

/// What instruments see of an [`Adapted`].
struct Applied<'a, P: Level, C: Level, A> {
    tag: Tag<'static>,
    runs: Option<Runs>,
    adaptor: &'a mut A,
    run: AdaptorFn<P, C, A>,
    body: &'a mut dyn Pass<C>,
}

impl<P: Level, C: Level, A> Pass<P> for Applied<'_, P, C, A> {
    #[inline]
    fn run(&mut self, unit: Unit<'_, P>, cx: &mut Context<'_, P>) -> PassResult<P> {
        let Some(runs) = self.runs else { return (self.run)(self.adaptor, unit, cx, self.body) };
        let mut counted = Counted { tag: self.tag, runs, count: 0, body: &mut *self.body };
        let preserved = (self.run)(self.adaptor, unit, cx, &mut counted)?;
        // An adaptor may have swallowed the error of a second run.
        counted.check(cx)?;
        Ok(preserved)
    }
}

/// The body of an adaptor that declares how often it `runs` it. The checks of properties have relied on that.
struct Counted<'a, L: Level> {
    tag: Tag<'static>,
    runs: Runs,
    count: u64,
    body: &'a mut dyn Pass<L>,
}

impl<L: Level> Counted<'_, L> {
    fn check<P: Level, E>(&self, cx: &Context<'_, P>) -> Result<(), RunError<E>> {
        let fault = match self.count {
            0 if !self.runs.may_skip() && !cx.is_abandoned() => "did not run its body",
            2.. if !self.runs.may_repeat() => "ran its body again",
            _ => return Ok(()),
        };
        let (name, runs) = (self.tag.name(cx.scope.run.shared.plan), self.runs.name());
        Err(RunError::check(format!("the adaptor `{name}` is declared with `runs {runs}`, but {fault}")))
    }
}

impl<L: Level> Pass<L> for Counted<'_, L> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        self.count += 1;
        self.check(cx)?;
        self.body.run(unit, cx)
    }

    start_and_finish_body!(L);
}
