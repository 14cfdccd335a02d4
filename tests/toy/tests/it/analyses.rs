//! The analysis cache: what is kept, what is dropped, and that nothing cached is ever wrong.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use pipeline_runtime::*;
use toy::{Cgscc, Function, Log, Loop, Module, Toy};

/// The set of the analyses that read only a function's first instruction.
struct Head;

macro_rules! analysis {
    ($name:ident on $level:ty, $(const $constant:ident: $ty:ty = $value:expr;)* |$unit:pat_param, $cx:ident| $body:expr) => {
        struct $name;
        impl Analysis<Toy> for $name {
            type Level = $level;
            type Output = i64;
            $(const $constant: $ty = $value;)*
            fn compute($unit: &Unit<$level>, $cx: &mut Context<$level>) -> i64 {
                $cx.env().push(stringify!($name));
                $body
            }
            fn same(cached: &i64, fresh: &i64) -> Option<bool> {
                Some(cached == fresh)
            }
        }
    };
}

analysis!(First on Function, const SETS: &[Id] = &[Id::of::<Head>()]; |function, cx| function.code[0]);
analysis!(Second on Function, |function, cx| function.code[1]);
analysis!(Both on Function, |function, cx| *cx.analysis::<First>(function) + *cx.analysis::<Second>(function));
analysis!(Total on Module, |module, cx| module.0.values().map(|function| function.code[1]).sum());
analysis!(Count on Module, const IGNORES_INNER_CHANGES: bool = true; |module, cx| module.0.len() as i64);
analysis!(InLoop on Loop, |(function, key), cx| *cx.outer_analysis::<First>(function) + key.0 as i64);
// What the module's `Total` was, if it was known. It must go when that does.
analysis!(SeenTotal on Function, |_, cx| cx.cached_outer::<Total>().map_or(-1, |total| *total));
analysis!(Firsts on Module, |module, cx| {
    module.0.iter().map(|(key, function)| *cx.inner_analysis::<First>(*key, &&mut function.clone())).sum()
});

fn module(functions: usize) -> Module {
    let mut module = Module::with_calls(&vec![&[][..]; functions]);
    module.0.values_mut().for_each(|function| {
        (function.code, function.loops) = (vec![0, 0], vec![(Key(1), None), (Key(2), None)])
    });
    module
}

/// The analyses that a run computes.
fn computed(functions: usize, mut passes: impl Pass<Module>) -> String {
    let log = Log::default();
    Runner::new().run::<Module>(&mut passes, &mut module(functions), &log).unwrap();
    log.take().join(" ")
}

fn ask<A: Analysis<Toy>>(unit: Unit<A::Level>, cx: &mut Context<A::Level>) -> bool {
    cx.analysis::<A>(&unit);
    false
}

#[test]
fn results_last_across_passes_and_walks_until_a_change() {
    let passes = pipeline!(Module { Function { ask::<Both>; ask::<First>; } Cgscc { Function { ask::<Both>; |_| true; ask::<First>; } } });
    assert_eq!(computed(1, passes), "Both First Second First");
}

#[test]
fn a_preserved_result_dies_with_what_it_was_built_from() {
    let passes = pipeline!(Module { Function { ask::<Both>; |_| preserve![Both, Head]; ask::<Both>; } });
    assert_eq!(computed(1, passes), "Both First Second Both Second");
}

#[test]
fn a_change_to_one_function_leaves_the_others_their_results() {
    let passes = pipeline!(Module { Function { ask::<First>; |function| function.name == "f1"; } Function { ask::<First>; } });
    assert_eq!(computed(3, passes), "First First First First");
}

#[test]
fn changes_reach_across_levels() {
    let passes = pipeline!(Module {
        ask::<Total>; ask::<Count>;
        Function { |_| true; ask::<First>; }
        ask::<Total>; ask::<Count>;
        |_| true;
        Function { ask::<First>; }
    });
    assert_eq!(computed(1, passes), "Total Count First Total First");
}

#[test]
fn a_loop_pass_gets_function_analyses_that_no_one_computed() {
    let passes =
        pipeline!(Module { Function { Loop { ask::<InLoop>; |_| true; ask::<InLoop>; } ask::<First>; } });
    assert_eq!(computed(1, passes), "InLoop First InLoop First InLoop InLoop First");
}

#[test]
fn a_pass_can_update_a_result_and_keep_it() {
    let update = |function: &mut Function, cx: &mut Context<Function>| {
        let mut first = cx.take::<First>(&function);
        (function.code[0], *first) = (7, 7);
        cx.restore(first);
        preserve![First]
    };
    let passes = pipeline!(Module { Function { update; |function, cx| assert_eq!(*cx.analysis::<First>(&function), 7); } });
    assert_eq!(computed(1, passes), "First");
}

#[test]
fn a_wrong_claim_to_preserve_is_caught_and_names_the_pass() {
    fn liar(function: &mut Function) -> Preserved {
        function.code[0] += 1;
        preserve![Head]
    }
    let check = |passes: &mut dyn Pass<Module>| {
        Runner::new().check_analyses(true).run::<Module>(passes, &mut module(1), &Log::default())
    };
    let expected =
        "in f0: `liar` claimed to preserve the analysis `First` of f0, but a fresh computation differs";
    assert_eq!(
        check(&mut pipeline!(Module { Function { ask::<First>; liar; } })).unwrap_err().to_string(),
        expected
    );
    let mut in_loop =
        pipeline!(Module { Function { ask::<First>; Loop { (|(function, _)| liar(function)) as "liar"; } } });
    assert_eq!(check(&mut in_loop).unwrap_err().to_string(), expected);
    assert!(check(&mut pipeline!(Module { Function { ask::<First>; |_| preserve![Head]; } })).is_ok());
}

thread_local! {
    static RESULTS: RefCell<Vec<Weak<i64>>> = RefCell::default();
}

fn live() -> usize {
    RESULTS.with_borrow(|results| results.iter().filter(|result| result.strong_count() > 0).count())
}

fn hold(function: &mut Function, cx: &mut Context<Function>) -> bool {
    let result = cx.analysis::<First>(&function);
    RESULTS.with_borrow_mut(|results| results.push(Rc::downgrade(&result)));
    false
}

fn report(_: &mut Function, cx: &mut Context<Function>) -> bool {
    cx.env().push(live().to_string());
    false
}

pipelines! {
    #![library(toy)]
    import "toy.pipeline";
    pass hold: function = fn hold;
    pass report: function = fn report;
    pipeline one-walk: module { function { hold; report; } }
    pipeline two-walks: module { function { hold; barrier module; report; } }
}

#[test]
fn a_units_results_go_when_its_last_walk_leaves_it() {
    let log = Log::default();
    OneWalk::new(&OneWalkOptions::default(), &log).unwrap().run(&mut module(3)).unwrap();
    assert_eq!(log.take().join(" "), "First 1 First 1 First 1");
    TwoWalks::new(&TwoWalksOptions::default(), &log).unwrap().run(&mut module(3)).unwrap();
    assert_eq!(log.take().join(" "), "First First First 3 2 1");
}

#[test]
fn a_removed_loop_loses_its_results_at_once() {
    let mut passes = pipeline!(Function {
        Loop {
            |unit, cx| {
                assert_eq!(live(), 0);
                RESULTS.with_borrow_mut(|results| results.push(Rc::downgrade(&cx.analysis::<InLoop>(&unit))));
                cx.loops().remove(unit.1);
                Preserved::EVERYTHING
            };
        }
    });
    passes.run(module(1).at(0_u64), &Log::default()).unwrap();
    assert_eq!((RESULTS.with_borrow(Vec::len), live()), (2, 0));
}

/// Changes a function or not, and says so truthfully, apart from claims that rest on dependencies.
fn change(function: &mut Function, rng: &mut Rng) -> Preserved {
    let (index, preserved) = match rng.u8(0..6) {
        0 => (0, preserve![Second, Both, Total, Firsts, InLoop, SeenTotal]),
        1 => (1, preserve![Head, Both, Firsts, InLoop, SeenTotal]),
        2 => (rng.usize(0..2), Preserved::NOTHING),
        _ => return Preserved::UNCHANGED,
    };
    function.code[index] += 1;
    preserved
}

/// How many results the random passes found in the cache.
static HITS: AtomicUsize = AtomicUsize::new(0);

fn compare<A: Analysis<Toy, Output = i64>>(
    unit: &Unit<A::Level>,
    cx: &mut Context<A::Level>,
    rng: &mut Rng,
    fresh: i64,
) {
    HITS.fetch_add(usize::from(cx.cached::<A>().is_some()), Ordering::Relaxed);
    if cx.cached::<A>().is_some() || rng.bool() {
        assert_eq!(*cx.analysis::<A>(unit), fresh, "{}", std::any::type_name::<A>());
    }
}

fn loop_steps(mut rng: Rng) -> impl Pass<Loop> {
    from_fn::<Loop, _, _>(move |unit, cx| {
        compare::<InLoop>(&unit, cx, &mut rng, unit.0.code[0] + unit.1.0 as i64);
        assert_eq!(*cx.outer_analysis::<Both>(&unit.0), unit.0.code[0] + unit.0.code[1]);
        change(unit.0, &mut rng)
    })
}

fn function_steps(mut rng: Rng) -> PassManager<'static, Function> {
    let mut passes = PassManager::new();
    for mut rng in (0..rng.usize(1..4)).map(|_| rng.fork()) {
        if rng.u8(0..4) == 0 {
            passes.add_block(Nested::<Loop, _>::new(Repeat::new(2, loop_steps(rng))));
            continue;
        }
        let pass = from_fn::<Function, _, _>(move |function, cx| {
            compare::<First>(&function, cx, &mut rng, function.code[0]);
            compare::<Both>(&function, cx, &mut rng, function.code[0] + function.code[1]);
            let seen = *cx.analysis::<SeenTotal>(&function);
            assert!(seen == -1 || Some(seen) == cx.cached_outer::<Total>().map(|total| *total));
            change(function, &mut rng)
        });
        passes.add("function", pass);
    }
    passes
}

fn module_step(passes: &mut PassManager<Module>, mut rng: Rng) {
    match rng.u8(0..6) {
        0 | 1 => passes.add_block(Nested::<Function, _>::new(function_steps(rng))),
        2 => {
            let seed = rng.u64(..);
            passes.add_block(Parallel::<Function, _>::new(move || function_steps(Rng::with_seed(seed))))
        }
        3 => {
            let mut inner = PassManager::<Cgscc>::new();
            inner.add_block(Nested::<Function, _>::new(function_steps(rng.fork())));
            inner.add(
                "component",
                from_fn::<Cgscc, _, _>(move |(module, members), _| change(module.at(members[0]), &mut rng)),
            );
            passes.add_block(Nested::<Cgscc, _>::new(inner))
        }
        _ => passes.add(
            "module",
            from_fn::<Module, _, _>(move |module, cx| {
                let sum = |index: usize| module.0.values().map(|function| function.code[index]).sum();
                compare::<Total>(&module, cx, &mut rng, sum(1));
                compare::<Firsts>(&module, cx, &mut rng, sum(0));
                change(module.at(rng.u64(0..3)), &mut rng)
            }),
        ),
    };
}

#[test]
fn no_cached_result_ever_differs_from_a_fresh_one() {
    for seed in 0..1000 {
        let (mut rng, mut passes, mut module) = (Rng::with_seed(seed), PassManager::new(), module(3));
        module.0.values_mut().for_each(|function| function.calls = vec![Key(rng.u64(0..3))]);
        (0..10).for_each(|_| module_step(&mut passes, rng.fork()));
        Runner::new()
            .threads(1 + usize::from(seed % 50 == 0))
            .run::<Module>(&mut passes, &mut module, &Log::default())
            .unwrap();
    }
    assert!(HITS.load(Ordering::Relaxed) > 10_000, "the cache was hardly used");
}
