//! Cases of any size, to show that time and memory grow in line with it.

use std::cell::Cell;

use pipeline_runtime::{Context, Key, Preserved, Settings, Unit, from_fn, pipeline, pipelines};

use crate::analyses::ask_for_all;
use crate::ir::{Cgscc, Function, Module, Tally};
use crate::round::{Round, timed};

static RUNS: Tally = Tally::new();

fn count(_: &mut Function) -> bool {
    RUNS.bump();
    true
}

pipelines! {
    #![registry]
    level module;
    level function in module;
    pass count: function = fn count;
    pipeline once: module { function { count; } }
}

const DECLARATIONS: &str = "level module; level function in module; pass count: function;\n";

pub fn case(name: &str, size: usize) -> Option<Round> {
    let each = |line: &dyn Fn(usize) -> String| (0..size).map(|index| line(index) + "\n").collect::<String>();
    let pipeline =
        |name: &str, steps: &str| format!("pipeline {name}: module {{ function {{\n{steps}}} }}\n");
    let labelled = || each(&|index| format!("count as s{index};"));
    Some(match name {
        "steps" => compile_and_run(&pipeline("grown", &labelled()), size),
        "edits" => {
            let edits = each(&|index| match index % 4 {
                0 => format!("insertAfter s{index} {{ count; }}"),
                1 => format!("disablePass s{index};"),
                2 => format!("replacePass s{index} {{ count; count; }}"),
                _ => format!("insertBefore s{index} {{ count; }}"),
            });
            let target = format!("target grown extends base {{\n{edits}}}");
            compile_and_run(&(pipeline("base", &labelled()) + &target), size + size / 2)
        }
        "options" => {
            let options = each(&|index| format!("option o{index}: bool = opt >= O{};", 2 + index % 2));
            let steps = each(&|index| format!("if o{index} {{ count; }}"));
            compile_and_run(&(options + &pipeline("grown", &steps)), size / 2)
        }
        "functions" => functions(size),
        "depth" => call_graph(size, |function| (function + 1..size).take(1).collect(), |_, _| {}),
        "updates" => call_graph(size, |function| (function + 1..size).take(1).collect(), inline_callees),
        "updates-in-one" => call_graph(
            size,
            |function| if function == 0 { (1..size).collect() } else { vec![] },
            remove_calls,
        ),
        _ => return None,
    })
}

/// All that can happen to a text: it is compiled to Rust, and then loaded and run.
fn compile_and_run(items: &str, runs: usize) -> Round {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("grown.pipeline");
    std::fs::write(&file, format!("{DECLARATIONS}{items}")).unwrap();
    Box::new(move || {
        let ((), time) = timed(|| {
            pipeline_dsl::Builder::new().file(&file).out_dir(folder.path()).generate().unwrap();
            let pipeline = registry().load(&file, "grown").unwrap().build(Settings::new(), &()).unwrap();
            pipeline.run(&mut Module::new(1, true)).unwrap();
        });
        assert_eq!(RUNS.take(), runs);
        time
    })
}

/// Each function keeps its analyses from one walk to the next, which drops them.
fn functions(size: usize) -> Round {
    let mut module = Module::new(size, true);
    Box::new(move || {
        let mut passes = pipeline!(Module { Function { ask_for_all; } Function { count; } });
        let (changed, time) = timed(|| passes.run(&mut module, &()).unwrap());
        assert_eq!((changed, RUNS.take()), (true, size));
        time
    })
}

fn call_graph(
    size: usize,
    callees: impl Fn(usize) -> Vec<usize>,
    update: fn(Unit<Cgscc>, &mut Context<Cgscc>),
) -> Round {
    let function = |index| Function {
        changes: true,
        runs: 0,
        calls: callees(index).into_iter().map(Key::from).collect(),
    };
    let functions: Vec<Function> = (0..size).map(function).collect();
    Box::new(move || {
        let (mut module, last) = (Module(functions.clone()), Cell::new(None));
        let visit = from_fn::<Cgscc, _, _>(|(module, members), cx| {
            last.set(Some(members[0]));
            update((module, members), cx);
            Preserved::NOTHING
        });
        let mut passes = pipeline!(Module { Cgscc { visit; Function { count; } } });
        let (_, time) = timed(|| passes.run(&mut module, &()).unwrap());
        assert_eq!((RUNS.take(), last.get()), (size, Some(Key(0))), "the outermost caller comes last");
        time
    })
}

/// Each function takes over the calls of its callee, which goes away.
fn inline_callees((module, members): Unit<Cgscc>, cx: &mut Context<Cgscc>) {
    let caller = members[0];
    for callee in std::mem::take(&mut module.0[caller.index()].calls) {
        let calls = std::mem::take(&mut module.0[callee.index()].calls);
        cx.call_graph().remove_call(caller, callee).remove_function(callee);
        for &call in &calls {
            cx.call_graph().add_call(caller, call);
        }
        module.0[caller.index()].calls.extend(calls);
    }
}

/// A function loses its calls one by one.
fn remove_calls((module, members): Unit<Cgscc>, cx: &mut Context<Cgscc>) {
    for callee in std::mem::take(&mut module.0[members[0].index()].calls) {
        cx.call_graph().remove_call(members[0], callee);
    }
}
