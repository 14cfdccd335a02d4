//! The one loop behind generated, loaded and hand-built managers.
//!
//! A manager only lists its steps, to a [`Visitor`]. The list is compiled twice: with [`Fast`], where all of this
//! inlines to a call and a test for each pass, and with [`Slow`], for everything that may take its time.

use crate::cache::Frame;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::Tag;
use crate::preserved::Preserved;
use crate::site::Site;
use crate::state::{Run, UPDATES};

/// A list of steps of level `L`.
pub trait Steps<L: Level> {
    /// Shows each step to the visitor, in order, until it gives `false`. Tells whether it never did.
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool;
}

/// Does one thing to each step, and tells whether to go on. It keeps any failure itself, because a `?` for each
/// step would be a large part of the time that `rustc` spends on a pipeline.
pub trait Visitor<L: Level> {
    /// A pass of the schedule. It is `None` if it does not run under the settings.
    fn step<P>(&mut self, step: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool;

    /// Any other pass.
    fn pass(&mut self, tag: Tag<'_>, pass: &mut impl Pass<L>) -> bool;

    /// A walk, a `repeat` or an adaptor, which instruments do not see.
    fn block(&mut self, block: Option<&mut impl Pass<L>>) -> bool;

    /// A stretch of the list, which is compiled as a function of its own.
    fn stretch(&mut self, steps: &mut impl Steps<L>) -> bool;
}

pub(crate) type RunFn<L, P> = fn(&mut P, Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L>;

/// Builds a `P` for a step of level `L`.
pub type MakeFn<L, P> = fn(&Site<'_, <L as Level>::Ir>) -> Result<P, Error<L>>;

/// How to call a `P`, which is a pass or else the arguments of a function.
pub struct Calls<L: Level, P> {
    pub(crate) run: RunFn<L, P>,
    /// Shows it to the slow visitor as a `dyn Pass`, given `run` and its step.
    pub(crate) lend: LendFn<L, P>,
}

pub(crate) type LendFn<L, P> = fn(&mut P, RunFn<L, P>, Option<usize>, &mut Slow<'_, '_, '_, L>) -> bool;

/// How to build and call one declared pass at one level.
pub struct Table<L: Level, P> {
    pub(crate) calls: Calls<L, P>,
    pub(crate) make: MakeFn<L, P>,
}

/// A list of steps, as a pass.
pub struct Manager<S>(pub S);

impl<L: Level, S: Steps<L>> Pass<L> for Manager<S> {
    fn run(&mut self, mut unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        let (unit, mut failure) = (L::reborrow(&mut unit), None);
        let Ran { changed, .. } = if cx.scope.watched {
            run_watched(&mut self.0, unit, cx, &mut failure)
        } else {
            run_fast(&mut self.0, unit, cx, &mut failure)
        };
        failure.map_or(Ok(Preserved::EVERYTHING.if_changed(changed)), Err)
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        Slow::outside_run(Moment::Start, env, &mut |slow| slow.stretch(&mut self.0))
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        Slow::outside_run(Moment::Finish, env, &mut |slow| slow.stretch(&mut self.0))
    }
}

type Failure<L> = Option<RunError<Error<L>>>;

struct Ran {
    goes_on: bool,
    changed: bool,
}

#[inline(never)]
fn run_fast<'a, L: Level>(
    steps: &mut impl Steps<L>,
    unit: Unit<'a, L>,
    cx: &'a mut Context<'_, L>,
    failure: &'a mut Failure<L>,
) -> Ran {
    let mut fast = Fast { unit, cx, changed: false, failure };
    Ran { goes_on: !fast.cx.is_abandoned() && steps.each(&mut fast), changed: fast.changed }
}

#[inline(never)]
fn run_watched<'a, L: Level>(
    steps: &mut impl Steps<L>,
    unit: Unit<'a, L>,
    cx: &'a mut Context<'_, L>,
    failure: &'a mut Failure<L>,
) -> Ran {
    let mut fast = Fast { unit, cx, changed: false, failure };
    Ran { goes_on: !fast.cx.is_abandoned() && Slow::Run(&mut fast).stretch(steps), changed: fast.changed }
}

pub(crate) struct Fast<'a, 'cx, L: Level> {
    unit: Unit<'a, L>,
    cx: &'a mut Context<'cx, L>,
    changed: bool,
    /// Borrowed, so that no call sees the address of this struct, and its fields stay in registers.
    failure: &'a mut Failure<L>,
}

impl<L: Level> Visitor<L> for Fast<'_, '_, L> {
    #[inline(always)]
    fn step<P>(&mut self, step: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool {
        let Some(pass) = pass else { return true };
        let result = (table.calls.run)(pass, L::reborrow(&mut self.unit), self.cx);
        self.after(Some(Tag::Step(step)), result)
    }

    #[inline(always)]
    fn pass(&mut self, tag: Tag<'_>, pass: &mut impl Pass<L>) -> bool {
        let result = pass.run(L::reborrow(&mut self.unit), self.cx);
        self.after(Some(tag), result)
    }

    #[inline(always)]
    fn block(&mut self, block: Option<&mut impl Pass<L>>) -> bool {
        let Some(block) = block else { return true };
        let result = block.run(L::reborrow(&mut self.unit), self.cx);
        self.after(None, result)
    }

    #[inline(always)]
    fn stretch(&mut self, steps: &mut impl Steps<L>) -> bool {
        let ran = run_fast(steps, L::reborrow(&mut self.unit), self.cx, self.failure);
        self.changed |= ran.changed;
        ran.goes_on
    }
}

impl<L: Level> Fast<'_, '_, L> {
    #[inline(always)]
    fn after(&mut self, tag: Option<Tag<'_>>, result: PassResult<L>) -> bool {
        match result {
            Ok(preserved) => {
                self.changed |= preserved.changed();
                let attention = self.cx.scope.attention;
                if attention == 0 {
                    return true;
                }
                std::hint::cold_path();
                // With a branch here, the way above need not make a `Preserved` of a `bool`.
                if preserved.changed() {
                    self.cx.settle(preserved, None)
                } else {
                    attention & UPDATES == 0 || !self.cx.scope.frame.is_abandoned()
                }
            }
            Err(error) => self.cx.fail(error, tag, L::reborrow(&mut self.unit), self.failure),
        }
    }

    /// Runs a pass or a block with instruments and checks.
    fn watched(&mut self, tag: Option<Tag<'_>>, pass: &mut dyn Pass<L>) -> bool {
        let Self { unit, cx, changed, failure } = self;
        let result = match tag {
            Some(tag) => cx.watch(tag, pass, unit),
            None => pass.run(L::reborrow(unit), cx),
        };
        let preserved = match result {
            Ok(preserved) => preserved,
            Err(error) => return cx.fail(error, tag, L::reborrow(unit), failure),
        };
        *changed |= preserved.changed();
        let shared = cx.scope.run.shared;
        let voucher = tag.filter(|_| shared.check_analyses).map(|tag| tag.name(shared.plan));
        cx.settle(preserved, voucher)
            && (shared.check_analyses.then(|| cx.check_analyses(unit)).flatten())
                .is_none_or(|stale| cx.fail(RunError::check(stale), None, L::reborrow(unit), failure))
    }
}

/// It is not given the context, whose address would then be known to every later call.
#[inline(never)]
fn settle<I: Ir>(
    frame: &Frame<'_, I>,
    attention: u8,
    preserved: Preserved,
    voucher: Option<&str>,
) -> (u8, bool) {
    let attention = frame.take_report(preserved, voucher, attention);
    (attention, attention & UPDATES == 0 || !frame.is_abandoned())
}

impl<L: Level> Context<'_, L> {
    /// Drops what a pass made wrong, and tells whether the walk is still on this unit.
    #[inline(always)]
    fn settle(&mut self, preserved: Preserved, voucher: Option<&str>) -> bool {
        let (attention, goes_on) = settle(self.scope.frame, self.scope.attention, preserved, voucher);
        self.scope.attention = attention;
        goes_on
    }

    /// Keeps an error, with where it happened. Gives `false`.
    #[inline(always)]
    fn fail(
        &self,
        error: RunError<Error<L>>,
        tag: Option<Tag<'_>>,
        unit: Unit<'_, L>,
        failure: &mut Failure<L>,
    ) -> bool {
        blame::<L>(self.scope.frame, self.scope.run, error, tag, unit, failure);
        false
    }
}

/// Like [`settle`], it is not given the context.
#[cold]
#[inline(never)]
fn blame<L: Level>(
    frame: &Frame<'_, L::Ir>,
    run: &Run<'_, L::Ir>,
    error: RunError<Error<L>>,
    tag: Option<Tag<'_>>,
    unit: Unit<'_, L>,
    failure: &mut Failure<L>,
) {
    let name = frame.name.map(str::to_owned).or_else(|| if frame.is_gone() { None } else { L::name(&unit) });
    *failure = Some(error.at(tag.map(|tag| tag.name(run.shared.plan)), Some(frame.unit_name(name))));
}

#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Start,
    Finish,
}

pub(crate) enum Slow<'s, 'a, 'cx, L: Level> {
    Run(&'s mut Fast<'a, 'cx, L>),
    OutsideRun(Moment, &'s Env<L>, &'s mut Failure<L>),
}

impl<L: Level> Visitor<L> for Slow<'_, '_, '_, L> {
    #[inline(always)]
    fn step<P>(&mut self, step: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool {
        let (Some(pass), Calls { run, lend }) = (pass, table.calls) else { return true };
        lend(pass, run, Some(step), self)
    }

    fn pass(&mut self, tag: Tag<'_>, pass: &mut impl Pass<L>) -> bool {
        self.visit(Some(tag), pass)
    }

    fn block(&mut self, block: Option<&mut impl Pass<L>>) -> bool {
        block.is_none_or(|block| self.visit(None, block))
    }

    #[inline(never)]
    fn stretch(&mut self, steps: &mut impl Steps<L>) -> bool {
        steps.each(self)
    }
}

impl<L: Level> Slow<'_, '_, '_, L> {
    /// Starts or finishes the passes that `each` shows to the visitor.
    pub(crate) fn outside_run(
        moment: Moment,
        env: &Env<L>,
        each: &mut dyn FnMut(&mut Slow<'_, '_, '_, L>) -> bool,
    ) -> Result<(), RunError<Error<L>>> {
        let mut failure = None;
        each(&mut Slow::OutsideRun(moment, env, &mut failure));
        failure.map_or(Ok(()), Err)
    }

    /// Out of line, and with arguments that fit in registers, because each pass of a pipeline calls it.
    #[inline(never)]
    pub(crate) fn visit_step(&mut self, step: Option<usize>, pass: &mut dyn Pass<L>) -> bool {
        self.visit(step.map(Tag::Step), pass)
    }

    fn visit(&mut self, tag: Option<Tag<'_>>, pass: &mut dyn Pass<L>) -> bool {
        let (result, failure) = match self {
            Self::Run(fast) => return fast.watched(tag, pass),
            Self::OutsideRun(Moment::Start, env, failure) => (pass.start(env), failure),
            Self::OutsideRun(Moment::Finish, env, failure) => (pass.finish(env), failure),
        };
        **failure = result.err().map(|error| error.before_or_after_run(tag));
        failure.is_none()
    }
}
