//! How a generated struct runs its fields.
//!
//! The fields are compiled once, into [`run_from`]: a call and a test for each pass, and nothing else. Whatever needs
//! more makes that function pause. [`go_on`], which is compiled once for each level, then does the work and enters it
//! again at the next field. Instruments get their turn because it can be told to pause after every field.

use super::steps::{Fast, Moment};
use crate::error::RunError;
use crate::ir::Unit;
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::Tag;
use crate::preserved::Preserved;
use crate::site::Site;
use crate::state::{RESULTS, UPDATES};
use std::mem::ManuallyDrop;

/// Stands in [`Fields::STEPS`] for a field that is no pass.
pub const BLOCK: usize = usize::MAX;

/// A struct with a field for each step of a block.
pub trait Fields<L: Level> {
    /// The step of each field that is a pass, and [`BLOCK`] for each of the others.
    const STEPS: &[usize];

    /// Shows each field to the visitor with its index, until it gives `false`. Tells whether it never did.
    fn each<V: FieldVisitor<L>>(&mut self, visitor: &mut V) -> bool;
}

/// Does one thing to each field, which is `None` if it does not run under the settings, and tells whether to go on. It
/// keeps any failure itself, because a `?` for each field would be much of the time that `rustc` spends on a pipeline.
pub trait FieldVisitor<L: Level> {
    /// A pass.
    fn pass<P>(&mut self, field: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool;

    /// Anything else.
    fn block(&mut self, field: usize, block: &mut Option<impl Pass<L>>) -> bool;
}

pub(crate) type RunFn<L, P> = fn(&mut P, Unit<'_, L>, &mut Context<'_, L>) -> PassResult<L>;
pub(crate) type NotifyFn<L, P> = fn(&mut P, &Env<L>) -> Result<(), RunError<Error<L>>>;

/// Builds a `P` for a step of level `L`.
pub type MakeFn<L, P> = fn(&Site<'_, <L as Level>::Ir>) -> Result<P, Error<L>>;

/// How to build and call one declared pass at one level. A `P` is the pass, or else the arguments of a function.
pub struct Table<L: Level, P> {
    pub(crate) run: RunFn<L, P>,
    pub(crate) start: NotifyFn<L, P>,
    pub(crate) finish: NotifyFn<L, P>,
    pub(crate) make: MakeFn<L, P>,
}

/// A struct's fields, as a pass.
pub struct Listed<F>(pub(crate) F);

impl<L: Level, F: Fields<L>> Pass<L> for Listed<F> {
    #[inline]
    fn run(&mut self, mut unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        let mut pause = None;
        if !cx.scope.watched && !cx.is_abandoned() {
            let ran = run_from(&mut self.0, 0, Pace::FREE, L::reborrow(&mut unit), cx);
            if ran.field == END {
                return Ok(Preserved::EVERYTHING.if_changed(ran.changed));
            }
            pause = Some(ran);
        }
        go_on::<L>(
            F::STEPS,
            &mut |from, pace, unit, cx| run_from(&mut self.0, from, pace, unit, cx),
            pause,
            unit,
            cx,
        )
    }

    fn start(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        notify(&mut self.0, Moment::Start, env)
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        notify(&mut self.0, Moment::Finish, env)
    }
}

/// The least `attention` that makes [`run_from`] pause after a field.
#[derive(Clone, Copy)]
struct Pace {
    changed: u8,
    unchanged: u8,
}

impl Pace {
    const FREE: Self = Self { changed: RESULTS, unchanged: UPDATES };
    const ONE_FIELD: Self = Self { changed: 0, unchanged: 0 };
}

/// The field of a [`Pause`] that came after the last.
const END: usize = usize::MAX;

struct Pause<L: Level> {
    field: usize,
    /// That field's. If it could be dropped, each call of a pass would need code for unwinding.
    result: ManuallyDrop<PassResult<L>>,
    /// Whether an earlier field changed the unit.
    changed: bool,
}

#[inline(never)]
fn run_from<'a, L: Level>(
    fields: &mut impl Fields<L>,
    from: usize,
    pace: Pace,
    unit: Unit<'a, L>,
    cx: &'a mut Context<'_, L>,
) -> Pause<L> {
    let pause = Pause { field: END, result: ManuallyDrop::new(Ok(Preserved::UNCHANGED)), changed: false };
    let mut running = Running { from, pace, unit, cx, pause };
    fields.each(&mut running);
    running.pause
}

struct Running<'a, 'cx, L: Level> {
    /// Once a field has run, LLVM knows that the later ones are past this, and drops their tests of it.
    from: usize,
    pace: Pace,
    unit: Unit<'a, L>,
    cx: &'a mut Context<'cx, L>,
    pause: Pause<L>,
}

impl<L: Level> FieldVisitor<L> for Running<'_, '_, L> {
    #[inline(always)]
    fn pass<P>(&mut self, field: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool {
        let (true, Some(pass)) = (self.from <= field, pass) else { return true };
        let result = (table.run)(pass, L::reborrow(&mut self.unit), self.cx);
        self.after(field, result)
    }

    #[inline(always)]
    fn block(&mut self, field: usize, block: &mut Option<impl Pass<L>>) -> bool {
        if self.from > field {
            return true;
        }
        let result = match block {
            Some(block) => block.run(L::reborrow(&mut self.unit), self.cx),
            None => Ok(Preserved::UNCHANGED),
        };
        self.after(field, result)
    }
}

impl<L: Level> Running<'_, '_, L> {
    #[inline(always)]
    fn after(&mut self, field: usize, result: PassResult<L>) -> bool {
        let result = ManuallyDrop::new(result);
        if let Ok(preserved) = *result {
            let attention = self.cx.scope.attention;
            if attention < self.pace.changed || {
                std::hint::cold_path();
                !preserved.changed() && attention < self.pace.unchanged
            } {
                self.pause.changed |= preserved.changed();
                return true;
            }
        }
        (self.pause.field, self.pause.result) = (field, result);
        false
    }
}

/// [`run_from`] for one struct.
type Entry<'e, L> = dyn for<'a> FnMut(usize, Pace, Unit<'a, L>, &'a mut Context<'_, L>) -> Pause<L> + 'e;

/// Runs the fields that are left after a pause, or with no pause all of them under the instruments.
#[inline(never)]
fn go_on<L: Level>(
    steps: &[usize],
    entry: &mut Entry<'_, L>,
    pause: Option<Pause<L>>,
    unit: Unit<'_, L>,
    cx: &mut Context<'_, L>,
) -> PassResult<L> {
    let tag = |field: usize| (steps[field] != BLOCK).then_some(Tag::Step(steps[field]));
    Fast::drive(unit, cx, |fast| {
        let Some(mut pause) = pause else {
            let plan =
                fast.cx.scope.run.shared.plan.expect("generated managers run only inside a `Pipeline`");
            let mut fields = (0..steps.len())
                .filter(|&field| tag(field).is_none() || plan.node_of[steps[field]].is_some());
            return !fast.cx.is_abandoned()
                && fields.all(|field| fast.watched(tag(field), &mut OneField(entry, field)));
        };
        while pause.field != END {
            fast.changed |= pause.changed;
            if !fast.after(tag(pause.field), ManuallyDrop::into_inner(pause.result)) {
                return false;
            }
            pause = entry(pause.field + 1, Pace::FREE, L::reborrow(&mut fast.unit), fast.cx);
        }
        fast.changed |= pause.changed;
        true
    })
}

struct OneField<'a, 'e, L: Level>(&'a mut Entry<'e, L>, usize);

impl<L: Level> Pass<L> for OneField<'_, '_, L> {
    fn run(&mut self, mut unit: Unit<'_, L>, cx: &mut Context<'_, L>) -> PassResult<L> {
        ManuallyDrop::into_inner((self.0)(self.1, Pace::ONE_FIELD, L::reborrow(&mut unit), cx).result)
    }
}

#[inline(never)]
fn notify<L: Level, F: Fields<L>>(
    fields: &mut F,
    moment: Moment,
    env: &Env<L>,
) -> Result<(), RunError<Error<L>>> {
    let mut notifying = Notifying::<L> { moment, env, field: 0, result: ManuallyDrop::new(Ok(())) };
    fields.each(&mut notifying);
    ManuallyDrop::into_inner(notifying.result).map_err(|error| {
        let step = F::STEPS[notifying.field];
        error.before_or_after_run((step != BLOCK).then_some(Tag::Step(step)))
    })
}

struct Notifying<'a, L: Level> {
    moment: Moment,
    env: &'a Env<L>,
    /// The last that was told, and its answer.
    field: usize,
    result: ManuallyDrop<Result<(), RunError<Error<L>>>>,
}

impl<L: Level> FieldVisitor<L> for Notifying<'_, L> {
    #[inline(always)]
    fn pass<P>(&mut self, field: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool {
        let Some(pass) = pass else { return true };
        let result = match self.moment {
            Moment::Start => (table.start)(pass, self.env),
            Moment::Finish => (table.finish)(pass, self.env),
        };
        self.after(field, result)
    }

    #[inline(always)]
    fn block(&mut self, field: usize, block: &mut Option<impl Pass<L>>) -> bool {
        let Some(block) = block else { return true };
        self.after(field, self.moment.tell(block, self.env))
    }
}

impl<L: Level> Notifying<'_, L> {
    #[inline(always)]
    fn after(&mut self, field: usize, result: Result<(), RunError<Error<L>>>) -> bool {
        let Err(error) = result else { return true };
        (self.field, self.result) = (field, ManuallyDrop::new(Err(error)));
        false
    }
}
