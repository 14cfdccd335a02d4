//! `parallel` blocks give the same results on any number of threads.

use std::sync::{Barrier, Mutex};

use pipeline_runtime::{Analysis, Context, Instrument, Key, Level, PassRun, Runner, Unit, pipeline};
use toy::{Cgscc, Function, Log, Module, Toy};

struct Names;

impl Analysis<Toy> for Names {
    type Level = Module;
    type Output = Vec<String>;
    const IGNORES_INNER_CHANGES: bool = true;

    fn compute(module: &Unit<Module>, _: &mut Context<Module>) -> Vec<String> {
        module.0.values().map(|function| function.name.clone()).collect()
    }
}

struct Lines;

impl Instrument for Lines {
    fn pass(&self, run: &mut PassRun) {
        run.write(&format!("{} on {}\n", run.pass(), run.unit()));
        run.proceed();
    }
}

#[test]
fn reports_counters_and_the_first_error_do_not_depend_on_the_threads() {
    let outcome = |threads| {
        let mut passes = pipeline!(Module {
            (|module, cx| cx.analysis::<Names>(&module).is_empty()) as "names";
            parallel Function {
                (|_, cx| cx.count("names", cx.cached_outer::<Names>().unwrap().len() as u64)) as "count";
                (|function| if function.name.ends_with("37") { Err("no".to_owned()) } else { Ok(()) }) as "fail";
            }
        });
        let mut text = Vec::new();
        let mut runner = Runner::new();
        runner.threads(threads).keep_counters(true).instrument(&Lines).output(&mut text);
        let error = runner
            .run::<Module>(&mut passes, &mut Module::with_calls(&[&[][..]; 400]), &Log::default())
            .unwrap_err();
        let counters: Vec<_> = runner
            .counters()
            .map(|counter| format!("{} {} {}", counter.pass, counter.name, counter.value))
            .collect();
        drop(runner);
        (error.to_string(), counters, String::from_utf8(text).unwrap())
    };
    let (error, counters, text) = outcome(1);
    assert_eq!(
        (error.as_str(), counters.join("")),
        ("pass `fail` failed on f37: no", format!("count names {}", 38 * 400))
    );
    assert_eq!(text.lines().count(), 1 + 38 * 2);
    assert_eq!(outcome(4), (error, counters, text));
}

#[test]
fn units_really_run_at_the_same_time() {
    let (meeting, threads) = (Barrier::new(2), Mutex::new(Vec::new()));
    let mut passes = pipeline!(Module {
        parallel Function {
            |_| {
                meeting.wait();
                threads.lock().unwrap().push(std::thread::current().id());
            };
        }
    });
    Runner::new()
        .threads(2)
        .run::<Module>(&mut passes, &mut Module::with_calls(&[&[], &[]]), &Log::default())
        .unwrap();
    let threads = threads.lock().unwrap();
    assert_ne!(threads[0], threads[1]);
}

#[test]
fn a_parallel_pass_can_report_to_the_walk_around_it() {
    let mut passes = pipeline!(Module {
        Cgscc {
            parallel Function {
                |function, cx| {
                    if function.name == "f1" && function.calls.pop().is_some() {
                        cx.call_graph().remove_call(Key(1), Key(0));
                    }
                };
            }
            |unit, cx| cx.env().push(Cgscc::name(&unit).unwrap());
        }
    });
    let log = Log::default();
    Runner::new()
        .threads(2)
        .run::<Module>(&mut passes, &mut Module::with_calls(&[&[1], &[0]]), &log)
        .unwrap();
    assert_eq!(log.take(), ["(f1)", "(f0)"]);
}
