//! The one loop behind generated, loaded and hand-built managers.
//!
//! A manager only lists its steps, to a [`Visitor`]. The list is compiled twice: with [`Fast`], where all of this
//! inlines to a call and a test for each pass, and with [`Slow`], for everything that may take its time.

use crate::context::UPDATES;
use crate::generated::{Bound, Calls};
use crate::plan::Plan;
use crate::{Context, Env, Error, Instance, Level, Pass, PassResult, Preserved, RunError, Unit};

/// `Err(None)` leaves the unit without a failure.
pub type Flow<L> = Result<(), Option<RunError<Error<L>>>>;

/// Which pass a step runs.
#[derive(Clone, Copy)]
pub enum Tag<'a> {
    /// A step of the schedule.
    Step(usize),
    /// An optional pass of a hand-built manager.
    Optional(&'a str),
    /// A required one.
    Required(&'a str),
}

impl<'a> Tag<'a> {
    pub(crate) fn instance(self, plan: Option<&Plan>) -> Option<Instance<'_>> {
        match self {
            Self::Step(step) => Some(plan?.schedule.instance(step)),
            _ => None,
        }
    }

    pub(crate) fn name(self, plan: Option<&'a Plan>) -> &'a str {
        match self {
            Self::Step(_) => self.instance(plan).map_or("", |instance| instance.name()),
            Self::Optional(name) | Self::Required(name) => name,
        }
    }

    pub(crate) fn is_essential(self, plan: Option<&Plan>) -> bool {
        match self {
            Self::Step(step) => plan.is_some_and(|plan| plan.is_essential(step)),
            Self::Optional(_) => false,
            Self::Required(_) => true,
        }
    }
}

/// A list of steps of level `L`.
pub trait Steps<L: Level> {
    /// Shows each step to the visitor, in order.
    fn each<V: Visitor<L>>(&mut self, visitor: &mut V) -> Flow<L>;
}

/// Does one thing to each step. A step that is `None` does not run under the settings.
pub trait Visitor<L: Level> {
    /// A pass, and how to call it.
    fn pass<P: ?Sized>(&mut self, tag: Tag<'_>, pass: Option<&mut P>, calls: &Calls<L, P>) -> Flow<L>;

    /// A walk, a `repeat` or an adaptor, which instruments do not see.
    fn block<B: Pass<L> + ?Sized>(&mut self, block: Option<&mut B>) -> Flow<L>;
}

/// A list of steps, as a pass.
pub struct Manager<S>(pub S);

impl<L: Level, S: Steps<L>> Pass<L> for Manager<S> {
    fn run(&mut self, mut unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        if cx.is_abandoned() {
            return Ok(Preserved::UNCHANGED);
        }
        let mut fast = Fast { unit: L::reborrow(&mut unit), cx, changed: false };
        let flow = if fast.cx.scope.watched {
            self.0.each(&mut Slow::Run(&mut fast))
        } else {
            self.0.each(&mut fast)
        };
        flow.or_else(|halt| halt.map_or(Ok(()), Err))?;
        Ok(Preserved::EVERYTHING.if_changed(fast.changed))
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.0.each(&mut Slow::Start(env)).or_else(|halt| halt.map_or(Ok(()), Err))
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        self.0.each(&mut Slow::Finish(env)).or_else(|halt| halt.map_or(Ok(()), Err))
    }
}

struct Fast<'a, 'cx, L: Level> {
    unit: Unit<'a, L>,
    cx: &'a mut Context<'cx, L>,
    changed: bool,
}

impl<L: Level> Visitor<L> for Fast<'_, '_, L> {
    #[inline(always)]
    fn pass<P: ?Sized>(&mut self, tag: Tag<'_>, pass: Option<&mut P>, calls: &Calls<L, P>) -> Flow<L> {
        let Some(pass) = pass else { return Ok(()) };
        let result = (calls.run)(pass, L::reborrow(&mut self.unit), self.cx);
        self.after(Some(tag), result)
    }

    #[inline(always)]
    fn block<B: Pass<L> + ?Sized>(&mut self, block: Option<&mut B>) -> Flow<L> {
        let Some(block) = block else { return Ok(()) };
        let result = block.run(L::reborrow(&mut self.unit), self.cx);
        self.after(None, result)
    }
}

impl<L: Level> Fast<'_, '_, L> {
    #[inline(always)]
    fn after(&mut self, tag: Option<Tag<'_>>, result: PassResult<L>) -> Flow<L> {
        match result {
            Ok(preserved) => {
                self.changed |= preserved.changed();
                let matters = u8::from(preserved.changed()) | UPDATES;
                if self.cx.scope.attention & matters == 0 { Ok(()) } else { self.cx.settle(preserved, None) }
            }
            Err(error) => Err(Some(self.cx.blame(error, tag, &self.unit))),
        }
    }

    /// Runs a pass or a block with instruments and checks.
    fn watched(&mut self, tag: Option<Tag<'_>>, pass: &mut dyn Pass<L>) -> Flow<L> {
        let Self { unit, cx, changed } = self;
        let result = match tag {
            Some(tag) => cx.watch(tag, pass, unit),
            None => pass.run(L::reborrow(unit), cx),
        };
        let preserved = result.map_err(|error| cx.blame(error, tag, unit))?;
        *changed |= preserved.changed();
        let shared = cx.scope.run.shared;
        let voucher = tag.filter(|_| shared.check_analyses).map(|tag| tag.name(shared.plan));
        cx.settle(preserved, voucher)?;
        match shared.check_analyses.then(|| cx.check_analyses(unit)).flatten() {
            Some(stale) => Err(Some(cx.blame(RunError::check(stale), None, unit))),
            None => Ok(()),
        }
    }
}

impl<L: Level> Context<'_, L> {
    /// Acts on a pass's report: drops what it made wrong, and leaves the unit if the walk has.
    #[cold]
    #[inline(never)]
    fn settle(&mut self, preserved: Preserved, voucher: Option<&str>) -> Flow<L> {
        self.scope.invalidate(preserved, voucher);
        if self.is_abandoned() { Err(None) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn blame(
        &self,
        error: RunError<Error<L>>,
        tag: Option<Tag<'_>>,
        unit: &Unit<'_, L>,
    ) -> RunError<Error<L>> {
        let frame = self.scope.frame;
        let name =
            frame.name.map(str::to_owned).or_else(|| if frame.is_gone() { None } else { L::name(unit) });
        error.at(tag.map(|tag| tag.name(self.scope.run.shared.plan)), Some(frame.unit_name(name)))
    }
}

enum Slow<'s, 'a, 'cx, L: Level> {
    Start(&'s Env<L>),
    Run(&'s mut Fast<'a, 'cx, L>),
    Finish(&'s Env<L>),
}

impl<L: Level> Visitor<L> for Slow<'_, '_, '_, L> {
    #[inline(always)]
    fn pass<P: ?Sized>(&mut self, tag: Tag<'_>, pass: Option<&mut P>, calls: &Calls<L, P>) -> Flow<L> {
        let Some(pass) = pass else { return Ok(()) };
        self.step(Some(tag), &mut Bound(pass, calls))
    }

    fn block<B: Pass<L> + ?Sized>(&mut self, block: Option<&mut B>) -> Flow<L> {
        let Some(mut block) = block else { return Ok(()) };
        self.step(None, &mut block)
    }
}

impl<L: Level> Slow<'_, '_, '_, L> {
    #[inline(never)]
    fn step(&mut self, tag: Option<Tag<'_>>, pass: &mut dyn Pass<L>) -> Flow<L> {
        let result = match self {
            Self::Start(env) => pass.start(env),
            Self::Run(fast) => return fast.watched(tag, pass),
            Self::Finish(env) => pass.finish(env),
        };
        result.map_err(|error| Some(error.before_or_after_run(tag)))
    }
}
