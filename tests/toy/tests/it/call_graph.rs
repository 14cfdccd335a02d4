//! Call-graph walks, while passes change the graph.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use pipeline_runtime::{Context, Key, Level, Pass, Runner, Unit, from_fn, pipeline};
use toy::{Cgscc, Function, Log, Module};

fn note(what: &'static str) -> impl Pass<Cgscc> {
    from_fn::<Cgscc, _, _>(move |unit, cx| {
        cx.env().push(format!("{what}{}", Cgscc::name(&unit).unwrap()));
        false
    })
}

/// The visits of a walk with `change` between two other passes.
fn visits(calls: &[&[u64]], change: impl FnMut(Unit<Cgscc>, &mut Context<Cgscc>)) -> (String, Vec<String>) {
    let (log, mut runner) = (Log::default(), Runner::new());
    let mut passes = pipeline!(Module { Cgscc { note("<"); from_fn::<Cgscc, _, _>(change); note(">"); } });
    runner.revisit_limit(2).run::<Module>(&mut passes, &mut Module::with_calls(calls), &log).unwrap();
    (log.take().join(" "), runner.warnings().to_vec())
}

#[test]
fn each_part_of_a_split_component_is_visited_once_callees_first() {
    let (visits, _) = visits(&[&[1], &[2], &[1]], |(module, _), cx| {
        module.at(2_u64).calls.clear();
        cx.call_graph().remove_call(2_u64, 1_u64);
    });
    assert_eq!(visits, "<(f1 f2) <(f2) >(f2) <(f1) >(f1) <(f0) >(f0)");
}

#[test]
fn a_new_call_to_a_caller_merges_them() {
    let (visits, _) = visits(&[&[1], &[2], &[]], |(module, members), cx| {
        if members == [Key(2)] {
            module.at(2_u64).calls.push(Key(1));
            cx.call_graph().add_call(2_u64, 1_u64);
        }
    });
    assert_eq!(visits, "<(f2) <(f1 f2) >(f1 f2) <(f0) >(f0)");
}

#[test]
fn revisits_are_bounded_and_the_bound_is_reported() {
    let (visits, warnings) = visits(&[&[0]], |_, cx| _ = cx.call_graph().revisit());
    assert_eq!(visits, "<(f0) >(f0) <(f0) >(f0) <(f0) >(f0)");
    assert_eq!(warnings, ["(f0) reached the limit of 2 revisits, and is not visited again"]);
}

#[test]
fn passes_that_add_functions_without_end_are_stopped() {
    let mut passes = pipeline!(Module {
        Cgscc {
            |(module, members), cx| {
                let new = Key(members[0].0 + 1);
                module.0.insert(new, Function::default());
                cx.call_graph().add_function(new);
            };
        }
    });
    let error = passes.run(&mut Module::with_calls(&[&[]]), &Log::default()).unwrap_err();
    assert!(error.to_string().contains("passes keep adding functions"), "{error}");
}

#[test]
fn a_chain_or_a_ring_of_100_000_calls_needs_no_stack() {
    const COUNT: u64 = 100_000;
    for (last_calls, components) in [(COUNT, COUNT as usize), (0, 1)] {
        let calls: Vec<[u64; 1]> = (1..COUNT).chain([last_calls]).map(|callee| [callee]).collect();
        let mut module = Module::with_calls(&calls.iter().map(|calls| &calls[..]).collect::<Vec<_>>());
        let mut order = Vec::new();
        pipeline!(Module { Cgscc { |(_, members)| order.push(members[0].0); } })
            .run(&mut module, &Log::default())
            .unwrap();
        assert_eq!((order.len(), order[0]), (components, COUNT - 1));
    }
}

fn reachable(module: &Module, from: Key) -> BTreeSet<Key> {
    let (mut seen, mut stack) = (BTreeSet::from([from]), vec![from]);
    while let Some(function) = stack.pop() {
        stack.extend(
            module.0[&function]
                .calls
                .iter()
                .filter(|&&callee| module.0.contains_key(&callee) && seen.insert(callee)),
        );
    }
    seen
}

#[derive(Default)]
struct Watch {
    /// How often each function has had the last pass.
    finished: BTreeMap<Key, u32>,
    changes: u32,
    next_key: u64,
}

impl Watch {
    /// By brute force: the members are one whole component, and all else that they reach is finished.
    fn check(&self, module: &Module, members: &[Key]) {
        let reached = reachable(module, members[0]);
        let component =
            reached.iter().copied().filter(|&other| reachable(module, other).contains(&members[0]));
        let component: BTreeSet<Key> = component.collect();
        assert_eq!(component, members.iter().copied().collect());
        assert!(reached.difference(&component).all(|callee| self.finished.contains_key(callee)));
    }

    fn change(&mut self, rng: &mut Rng, module: &mut Module, cx: &mut Context<Cgscc>, members: &[Key]) {
        self.changes += 1;
        let all: Vec<Key> = module.0.keys().copied().collect();
        let waiting: Vec<Key> = all.iter().copied().filter(|key| !self.finished.contains_key(key)).collect();
        let callers = if rng.u8(0..3) == 0 { &waiting } else { members };
        let (Some(&caller), Some(&other)) =
            (rng.choice(callers).filter(|key| all.contains(key)), rng.choice(&all))
        else {
            return;
        };
        let mut graph = cx.call_graph();
        match rng.u8(0..8) {
            0 | 1 => {
                module.at(caller).calls.push(other);
                graph.add_call(caller, other);
            }
            2..=4 => {
                let callee = rng.choice(module.at(caller).calls.clone()).unwrap_or(other);
                module.at(caller).calls.retain(|&call| call != callee);
                graph.remove_call(caller, callee);
            }
            5 => {
                module.at(caller).calls = vec![other];
                graph.set_calls(caller, [other]);
            }
            6 => {
                self.next_key += 1;
                let new = Key(1000 + self.next_key);
                module.0.insert(new, Function { calls: vec![other], ..Function::default() });
                graph.add_function(new);
                if rng.bool() {
                    module.at(caller).calls.push(new);
                    graph.add_call(caller, new);
                }
            }
            _ => {
                module.0.remove(&other);
                graph.remove_function(other);
            }
        }
    }
}

#[test]
fn random_changes_keep_callees_first_and_miss_nothing() {
    let mut changes = 0;
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let count = rng.u64(1..12);
        let calls: Vec<Vec<u64>> =
            (0..count).map(|_| (0..rng.usize(0..3)).map(|_| rng.u64(0..count)).collect()).collect();
        let mut module = Module::with_calls(&calls.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let watch = RefCell::new(Watch::default());
        let mut passes = pipeline!(Module {
            Cgscc {
                |(module, members)| watch.borrow().check(module, members);
                |(module, members), cx| (0..rng.u8(0..3)).for_each(|_| watch.borrow_mut().change(&mut rng, module, cx, members));
                |(module, members)| {
                    let mut watch = watch.borrow_mut();
                    watch.check(module, members);
                    members.iter().for_each(|&member| *watch.finished.entry(member).or_default() += 1);
                };
            }
        });
        Runner::new()
            .revisit_limit(u32::MAX)
            .run::<Module>(&mut passes, &mut module, &Log::default())
            .unwrap();
        let watch = watch.borrow();
        assert!(module.0.keys().all(|key| watch.finished.get(key) == Some(&1)), "seed {seed}");
        changes += watch.changes;
    }
    assert!(changes > 5_000);
}
