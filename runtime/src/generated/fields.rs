//! How a generated struct runs its fields.
//!
//! The fields are compiled once, into [`run_from`]: a call and a test for each pass, and nothing else. Whatever needs
//! more makes that function pause. [`go_on`], which is compiled once for each level, then does the work and enters it
//! again at the next field. Instruments get their turn because it can be told to pause after every field.
//!
//! Building, starting and finishing the fields share a second function, [`attend`]. Most of the time that a pipeline adds
//! to a release build goes with the number of functions that are compiled for each pass.

use super::binding::Table;
use super::build::{Build, Builder, BuilderFor};
use crate::error::RunError;
use crate::ir::{Ir, Unit};
use crate::manager::{Fast, Moment};
use crate::pass::{Context, Env, Error, Level, Pass, PassResult};
use crate::plan::{NodeId, Tag};
use crate::preserved::Preserved;
use crate::state::{RESULTS, UPDATES};
use std::mem::ManuallyDrop;

/// Stands in [`Fields::STEPS`] for a field that is no pass.
pub const BLOCK: usize = usize::MAX;

/// A struct with a field for each step of a block.
pub trait Fields<L: Level>: Sized {
    /// The step of each field that is a pass, and [`BLOCK`] for each of the others.
    const STEPS: &[usize];

    /// With `None` in each field.
    fn empty() -> Self;

    /// Shows each field to the visitor with its index, until it gives `false`. Tells whether it never did.
    fn each<V: FieldVisitor<L>>(&mut self, visitor: &mut V) -> bool;
}

/// Does one thing to each field, which is `None` if it does not run under the settings, and tells whether to go on. It
/// keeps any failure itself, because a `?` for each field would be much of the time that `rustc` spends on a pipeline.
pub trait FieldVisitor<L: Level> {
    /// A pass.
    fn pass<P>(&mut self, field: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool;

    /// Anything else.
    fn block<B: Pass<L>>(&mut self, field: usize, block: &mut Option<B>, build: BuildFn<L, B>) -> bool;
}

type BuildFn<L, B> = fn(&BuilderFor<'_, L>) -> Option<B>;

/// A struct's fields, as a pass.
pub struct Listed<F>(F);

impl<L: Level, F: Fields<L>> Build<L> for Listed<F> {
    fn build(builder: &BuilderFor<'_, L>, _: NodeId) -> Self {
        builder.listed()
    }
}

impl<I: Ir> Builder<'_, I> {
    fn listed<L: Level<Ir = I>, F: Fields<L>>(&self) -> Listed<F> {
        let mut fields = F::empty();
        // The builder keeps any failure.
        _ = attend(&mut fields, Duty::Build(self));
        Listed(fields)
    }

    /// Some of a block's steps, which have a struct of their own.
    pub fn stretch<L: Level<Ir = I>, F: Fields<L>>(&self) -> Option<Listed<F>> {
        Some(self.listed())
    }
}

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
        attend(&mut self.0, Duty::Tell(Moment::Start, env))
    }

    fn finish(&mut self, env: &Env<L>) -> Result<(), RunError<Error<L>>> {
        attend(&mut self.0, Duty::Tell(Moment::Finish, env))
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
        // Through a pointer, so that `rustc` does not copy it into this function, which it compiles for each pass.
        let after: fn(&mut Self, usize, PassResult<L>) -> bool = Self::after;
        after(self, field, result)
    }

    #[inline(always)]
    fn block<B: Pass<L>>(&mut self, field: usize, block: &mut Option<B>, _: BuildFn<L, B>) -> bool {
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

/// What is done to each field outside a run.
enum Duty<'a, L: Level> {
    Build(&'a BuilderFor<'a, L>),
    Tell(Moment, &'a Env<L>),
}

#[inline(never)]
fn attend<L: Level, F: Fields<L>>(fields: &mut F, duty: Duty<'_, L>) -> Result<(), RunError<Error<L>>> {
    let mut attending = Attending { duty, steps: F::STEPS, result: ManuallyDrop::new(Ok(())) };
    fields.each(&mut attending);
    ManuallyDrop::into_inner(attending.result)
}

struct Attending<'a, L: Level> {
    duty: Duty<'a, L>,
    steps: &'static [usize],
    result: ManuallyDrop<Result<(), RunError<Error<L>>>>,
}

impl<L: Level> FieldVisitor<L> for Attending<'_, L> {
    #[inline(always)]
    fn pass<P>(&mut self, field: usize, pass: &mut Option<P>, table: Table<L, P>) -> bool {
        let told = match (&self.duty, &mut *pass) {
            (Duty::Build(builder), _) => {
                let Some(site) = &builder.wanted(self.steps[field]) else { return true };
                match (table.make)(site) {
                    // It was `None`, and code to drop a `P` would be compiled in vain.
                    Ok(made) => std::mem::forget(pass.replace(made)),
                    Err(error) => builder.refused(site.step, error),
                }
                return true;
            }
            (Duty::Tell(Moment::Start, env), Some(pass)) => (table.start)(pass, env),
            (Duty::Tell(Moment::Finish, env), Some(pass)) => (table.finish)(pass, env),
            (Duty::Tell(..), None) => return true,
        };
        let Err(error) = told else { return true };
        self.fail(field, error)
    }

    fn block<B: Pass<L>>(&mut self, field: usize, block: &mut Option<B>, build: BuildFn<L, B>) -> bool {
        match (&self.duty, block) {
            (Duty::Build(builder), block) => *block = build(builder),
            (Duty::Tell(moment, env), Some(block)) => {
                if let Err(error) = moment.tell(block, env) {
                    return self.fail(field, error);
                }
            }
            (Duty::Tell(..), None) => {}
        }
        true
    }
}

impl<L: Level> Attending<'_, L> {
    #[cold]
    #[inline(never)]
    fn fail(&mut self, field: usize, error: RunError<Error<L>>) -> bool {
        let tag = (self.steps[field] != BLOCK).then(|| Tag::Step(self.steps[field]));
        self.result = ManuallyDrop::new(Err(error.before_or_after_run(tag)));
        false
    }
}
