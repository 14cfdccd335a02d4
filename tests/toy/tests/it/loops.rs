//! Loop walks, while passes change the forest.

use std::cell::RefCell;

use fastrand::Rng;
use pipeline_runtime::{Context, Key, Runner, Unit, from_fn, pipeline};
use toy::{Function, Log, Loop};

/// The visits of a walk over loop 1, which holds 2 and 3, and loop 4, with `change` between two other passes.
fn visits(change: impl FnMut(Unit<Loop>, &mut Context<Loop>)) -> (String, Vec<String>) {
    let loops = vec![(Key(1), None), (Key(2), Some(Key(1))), (Key(3), Some(Key(1))), (Key(4), None)];
    let (log, mut runner) = (Log::default(), Runner::new());
    let mut passes = pipeline!(Function {
        Loop {
            |(_, key), cx| cx.env().push(format!("<{}", key.0));
            from_fn::<Loop, _, _>(change);
            repeat 1 { |(_, key), cx| cx.env().push(format!("{}>", key.0)); }
        }
    });
    let mut function = Function { name: "f".to_owned(), loops, ..Function::default() };
    runner.revisit_limit(1).run::<Function>(&mut passes, &mut function, &log).unwrap();
    (log.take().join(" "), runner.warnings().to_vec())
}

#[test]
fn a_removed_loop_is_never_seen_again_whether_current_or_queued() {
    let (visits, _) = visits(|(_, key), cx| {
        if key == Key(2) {
            cx.loops().remove(key).remove(Key(1)).remove(Key(4));
        }
    });
    assert_eq!(visits, "<2 <3 3>");
}

#[test]
fn a_new_inner_loop_comes_before_the_rest_of_its_parent() {
    let mut new = Some(Key(5));
    let (visits, _) = visits(|(_, key), cx| _ = new.take().map(|new| _ = cx.loops().add(new, Some(key))));
    assert_eq!(visits, "<2 <5 5> <2 2> <3 3> <1 1> <4 4>");
}

#[test]
fn revisits_are_bounded_and_the_bound_is_reported() {
    let (visits, warnings) = visits(|(_, key), cx| _ = (key == Key(3)).then(|| _ = cx.loops().revisit()));
    assert_eq!(visits, "<2 2> <3 3> <3 3> <1 1> <4 4>");
    assert_eq!(warnings, ["f.l3 reached the limit of 1 revisits, and is not visited again"]);
}

#[test]
fn a_walk_in_the_irs_own_order_ends_the_visit_of_an_abandoned_unit() {
    let mut steps = pipeline!(Loop {
        |(_, key), cx| cx.env().push(format!("<{}", key.0));
        repeat 3 { |(_, key), cx| _ = (key == Key(2)).then(|| cx.abandon()); }
        |(_, key), cx| cx.env().push(format!("{}>", key.0));
    });
    let mut passes = pipeline!(Function {
        |function, cx| cx.walk_with::<Loop>(&mut steps, |walker| {
            [Key(3), Key(2), Key(1)].into_iter().try_for_each(|key| walker.visit_part(key, (&mut *function, key)).map(drop))
        }).unwrap();
    });
    let log = Log::default();
    passes.run(&mut Function::default(), &log).unwrap();
    assert_eq!(log.take().join(" "), "<3 3> <2 <1 1>");
}

/// The loop is in the function, and those directly inside it are finished.
fn check(function: &Function, key: Key, finished: &[Key]) {
    assert!(function.loops.iter().any(|&(live, _)| live == key));
    assert!(function.loops.iter().all(|(inner, parent)| *parent != Some(key) || finished.contains(inner)));
}

#[test]
fn random_changes_keep_inner_loops_first_and_miss_nothing() {
    let mut changes = 0;
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let mut loops: Vec<_> = (0..rng.u64(1..10))
            .map(|key| (Key(key), (key > 0 && rng.bool()).then(|| Key(rng.u64(0..key)))))
            .collect();
        rng.shuffle(&mut loops);
        let mut function = Function { loops, ..Function::default() };
        let (finished, mut next) = (RefCell::new(Vec::new()), 100);
        let mut passes = pipeline!(Function {
            Loop {
                |(function, key)| check(function, key, &finished.borrow());
                |(function, _), cx| {
                    for _ in 0..rng.u8(0..3) {
                        let Some((chosen, parent)) = rng.choice(function.loops.clone()) else { break };
                        changes += 1;
                        if rng.bool() {
                            function.loops.retain(|&(key, _)| key != chosen);
                            function.loops.iter_mut().filter(|(_, around)| *around == Some(chosen)).for_each(|(_, around)| *around = parent);
                            cx.loops().remove(chosen);
                        } else {
                            next += 1;
                            let parent = Some(chosen).filter(|chosen| !finished.borrow().contains(chosen));
                            function.loops.push((Key(next), parent));
                            cx.loops().add(Key(next), parent);
                        }
                    }
                };
                |(function, key)| {
                    check(function, key, &finished.borrow());
                    finished.borrow_mut().push(key);
                };
            }
        });
        passes.run(&mut function, &Log::default()).unwrap();
        let finished = finished.borrow();
        assert!(
            function.loops.iter().all(|(key, _)| finished.iter().filter(|done| *done == key).count() == 1),
            "seed {seed}"
        );
    }
    assert!(changes > 5_000);
}
