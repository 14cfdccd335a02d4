//! The loop behind loaded and hand-built managers, and what follows each pass in any manager.
//!
//! Such a manager only lists its steps, to a [`Visitor`]: [`Fast`], which inlines to a call and a test for each pass,
//! or [`Slow`], for everything that may take its time.

use crate::cache::Frame;
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::Tag;
use crate::preserved::Preserved;
use crate::state::{Run, UPDATES};

/// A list of steps of level `L`.
pub trait Steps<L: Level> {
    /// Shows each step to the visitor, in order, until it gives `false`. Tells whether it never did.
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> bool;
}

/// Does one thing to each step, and tells whether to go on. It keeps any failure itself.
pub trait Visitor<L: Level> {
    /// A pass.
    fn pass(&mut self, tag: Tag<'_>, pass: &mut impl Pass<L>) -> bool;

    /// A walk, a `repeat` or an adaptor, which instruments do not see.
    fn block(&mut self, block: Option<&mut impl Pass<L>>) -> bool;
}

/// A list of steps, as a pass.
pub struct Manager<S>(pub S);

impl<L: Level, S: Steps<L>> Pass<L> for Manager<S> {
    fn run(&mut self, unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        if cx.scope.watched {
            return run_watched(&mut self.0, unit, cx);
        }
        Fast::drive(unit, cx, |fast| !fast.cx.is_abandoned() && self.0.each(fast))
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        notify(&mut self.0, Moment::Start, env)
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        notify(&mut self.0, Moment::Finish, env)
    }
}

type Failure<L> = Option<RunError<Error<L>>>;

#[inline(never)]
fn run_watched<L: Level>(
    steps: &mut impl Steps<L>,
    unit: Unit<'_, L>,
    cx: &mut Context<'_, L>,
) -> PassResult<L> {
    Fast::drive(unit, cx, |fast| !fast.cx.is_abandoned() && steps.each(&mut Slow::Run(fast)))
}

#[inline(never)]
fn notify<L: Level>(
    steps: &mut impl Steps<L>,
    moment: Moment,
    env: &Env<L>,
) -> Result<(), RunError<Error<L>>> {
    let mut failure = None;
    steps.each(&mut Slow::OutsideRun(moment, env, &mut failure));
    failure.map_or(Ok(()), Err)
}

pub(crate) struct Fast<'a, 'cx, L: Level> {
    pub(crate) unit: Unit<'a, L>,
    pub(crate) cx: &'a mut Context<'cx, L>,
    pub(crate) changed: bool,
    /// Borrowed, so that no call sees the address of this struct, and its fields stay in registers.
    failure: &'a mut Failure<L>,
}

impl<L: Level> Visitor<L> for Fast<'_, '_, L> {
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
}

impl<'cx, L: Level> Fast<'_, 'cx, L> {
    /// What a manager gives once `steps` has run them.
    #[inline(always)]
    pub(crate) fn drive(
        mut unit: Unit<'_, L>,
        cx: &mut Context<'cx, L>,
        steps: impl FnOnce(&mut Fast<'_, 'cx, L>) -> bool,
    ) -> PassResult<L> {
        let mut failure = None;
        let changed = {
            let mut fast = Fast { unit: L::reborrow(&mut unit), cx, changed: false, failure: &mut failure };
            steps(&mut fast);
            fast.changed
        };
        failure.map_or(Ok(Preserved::EVERYTHING.if_changed(changed)), Err)
    }

    #[inline(always)]
    pub(crate) fn after(&mut self, tag: Option<Tag<'_>>, result: PassResult<L>) -> bool {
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
    pub(crate) fn watched(&mut self, tag: Option<Tag<'_>>, pass: &mut dyn Pass<L>) -> bool {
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

impl Moment {
    #[inline(always)]
    pub(crate) fn tell<L: Level>(
        self,
        pass: &mut (impl Pass<L> + ?Sized),
        env: &Env<L>,
    ) -> Result<(), RunError<Error<L>>> {
        match self {
            Self::Start => pass.start(env),
            Self::Finish => pass.finish(env),
        }
    }
}

enum Slow<'s, 'a, 'cx, L: Level> {
    Run(&'s mut Fast<'a, 'cx, L>),
    OutsideRun(Moment, &'s Env<L>, &'s mut Failure<L>),
}

impl<L: Level> Visitor<L> for Slow<'_, '_, '_, L> {
    fn pass(&mut self, tag: Tag<'_>, pass: &mut impl Pass<L>) -> bool {
        self.visit(Some(tag), pass)
    }

    fn block(&mut self, block: Option<&mut impl Pass<L>>) -> bool {
        block.is_none_or(|block| self.visit(None, block))
    }
}

impl<L: Level> Slow<'_, '_, '_, L> {
    fn visit(&mut self, tag: Option<Tag<'_>>, pass: &mut dyn Pass<L>) -> bool {
        match self {
            Self::Run(fast) => fast.watched(tag, pass),
            Self::OutsideRun(moment, env, failure) => {
                **failure = moment.tell(pass, env).err().map(|error| error.before_or_after_run(tag));
                failure.is_none()
            }
        }
    }
}
