//! Lookups and invalidations, with 20 results cached for each function.
//!
//! One walk fills the caches, a second is timed, and a third shows what is still cached. The time includes the walk.

use std::cell::Cell;
use std::time::Duration;

use cpu_time::ThreadTime;
use pipeline_runtime::{Analysis, Context, Id, Preserved, Unit, pipeline, preserve};
use seq_macro::seq;

use crate::ir::{Bench, Function, Module, Tally};
use crate::round::Round;

const ANALYSES: usize = 20;
/// How often the timed walk asks for each result.
const LOOKUPS: usize = 5;

static COMPUTED: Tally = Tally::new();
static LOOKED_UP: Tally = Tally::new();

/// The set of the analyses with even numbers.
struct Even;

struct Fact<const N: usize>;

impl<const N: usize> Analysis<Bench> for Fact<N> {
    type Level = Function;
    type Output = usize;
    const SETS: &[Id] = if N.is_multiple_of(2) { &[Id::of::<Even>()] } else { &[] };

    fn compute(_: &Unit<Function>, _: &mut Context<Function>) -> usize {
        COMPUTED.bump();
        N
    }
}

#[inline(never)]
fn look_up<const N: usize>(function: &Unit<Function>, cx: &mut Context<Function>) -> usize {
    *cx.analysis::<Fact<N>>(function)
}

pub fn ask_for_all(function: &mut Function, cx: &mut Context<Function>) -> Preserved {
    let mut sum = 0;
    seq!(N in 0..20 { sum += look_up::<N>(&function, cx); });
    assert_eq!(sum, ANALYSES * (ANALYSES - 1) / 2);
    Preserved::UNCHANGED
}

fn ask_again(function: &mut Function, cx: &mut Context<Function>) -> Preserved {
    for _ in 0..LOOKUPS {
        ask_for_all(function, cx);
    }
    LOOKED_UP.bump();
    Preserved::UNCHANGED
}

pub fn case(name: &str, functions: usize) -> Option<Round> {
    type Timed = fn(&mut Function, &mut Context<Function>) -> Preserved;
    let (pass, dropped): (Timed, usize) = match name {
        "lookup" => (ask_again, 0),
        "drop-all" => (|_, _| Preserved::NOTHING, ANALYSES),
        "drop-half" => (|_, _| preserve![Even], ANALYSES / 2),
        _ => return None,
    };
    let looked_up = if dropped == 0 { functions } else { 0 };
    let mut module = Module::new(functions, false);
    Some(Box::new(move || {
        let (start, time) = (Cell::new(ThreadTime::now()), Cell::new(Duration::ZERO));
        let mut passes = pipeline!(Module {
            Function { ask_for_all; }
            (|_| {
                start.set(ThreadTime::now());
                false
            });
            Function { pass; }
            (|_| {
                time.set(start.get().elapsed());
                false
            });
            Function { ask_for_all; }
        });
        passes.run(&mut module, &()).unwrap();
        assert_eq!((COMPUTED.take(), LOOKED_UP.take()), (functions * (ANALYSES + dropped), looked_up));
        time.get()
    }))
}
