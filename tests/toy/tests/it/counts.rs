//! How often a body runs: the count of a `repeat`, and an adaptor's `runs` and `required`.

use crate::when::agreed;
use pipeline_runtime::*;
use toy::{Function, Loop, Module};

/// Runs its body `times` times, and ignores its failures.
fn run(
    function: &mut Function,
    cx: &mut Context<Function>,
    body: &mut dyn Pass<Function>,
    times: i64,
) -> PassResult<Function> {
    cx.env().push("run");
    (0..times).for_each(|_| _ = body.run(function, cx));
    Ok(true.into())
}

fn loops(
    function: &mut Function,
    cx: &mut Context<Function>,
    body: &mut dyn Pass<Loop>,
) -> PassResult<Function> {
    cx.walk(function, body)
}

pipelines! {
    #![library(toy)]
    #![registry]
    import "toy.pipeline";
    option n: int = 1;
    option count: once | most | least | any | unsaid = unsaid;
    pass change: function | loop = toy::Trace;
    adaptor run-once(times: int): function runs once = fn run;
    adaptor run-most(times: int): function runs at-most-once = fn run;
    adaptor run-least(times: int): function runs at-least-once = fn run;
    adaptor run-any(times: int): function runs any = fn run;
    adaptor run(times: int): function = fn run;
    required adaptor needed(times: int): function runs once = fn run;
    adaptor loops: loop in function runs once = fn loops;

    pipeline counted: module {
        function {
            if count == once { run-once(times = n) { change; } }
            if count == most { run-most(times = n) { change; } }
            if count == least { run-least(times = n) { change; } }
            if count == any { run-any(times = n) { change; } }
            if count == unsaid { run(times = n) { change; } }
        }
    }
    pipeline across: module { function { loops { change; } } }
    pipeline wrapped: module { function { needed(times = 1) { change as inner; } run(times = 1) { change as other; } } }
    target emptied extends wrapped { disablePass change[*]; }

    pipeline rounds(times: int = 2): function { repeat times { change; } }
    pipeline repeated: module { function { rounds; rounds(times = n); } }
}

fn ran(definition: Definition<Module>, settings: Settings) -> String {
    let mut module = Module::with_calls(&[&[]]);
    module.at(0_u64).loops = vec![(Key(0), None), (Key(1), None)];
    agreed(&registry(), definition, &settings, &module)
}

#[test]
fn a_run_fails_exactly_if_an_adaptor_breaks_its_count() {
    let counts =
        [("once", "once", 1..=1), ("most", "at-most-once", 0..=1), ("least", "at-least-once", 1..=3)];
    for (count, word, allowed) in counts.into_iter().chain([("any", "", 0..=3), ("unsaid", "", 0..=3)]) {
        for times in 0..=3 {
            let fault = if times == 0 { "did not run its body" } else { "ran its body again" };
            let expected = match allowed.contains(&times) {
                true => "run".to_owned() + &" change@f0".repeat(times),
                false => {
                    format!("in f0: the adaptor `run-{count}` is declared with `runs {word}`, but {fault}")
                }
            };
            assert_eq!(
                ran(Counted::definition(), Settings::new().with("count", count).with("n", times)),
                expected
            );
        }
    }
}

#[test]
fn a_body_that_must_not_run_again_does_not() {
    let (log, options) =
        (toy::Log::default(), CountedOptions::default().with_count(CountedCount::Once).with_n(2));
    assert!(Counted::new(&options, &log).unwrap().run(&mut Module::with_calls(&[&[]])).is_err());
    assert_eq!(log.take(), ["run", "change@f0"]);
}

#[test]
fn across_levels_the_body_runs_for_each_child() {
    assert_eq!(ran(Across::definition(), Settings::new()), "change@f0.l0 change@f0.l1");
}

#[test]
fn only_a_required_adaptor_runs_with_no_pass_in_it() {
    assert_eq!(ran(Wrapped::definition(), Settings::new()), "run change@f0 run change@f0");
    assert_eq!(ran(Emptied::definition(), Settings::new()), "run");

    let log = toy::Log::default();
    let mut pipeline = Wrapped::definition().build(Settings::new(), &log).unwrap();
    pipeline.restrict(&["inner", "other"], None, None).unwrap();
    pipeline.run(&mut Module::with_calls(&[&[]])).unwrap();
    assert_eq!(log.take(), ["run"]);
}

#[test]
fn a_repeat_takes_its_count_from_an_option_or_a_parameter() {
    assert_eq!(ran(Repeated::definition(), Settings::new().with("n", 3)), ["change@f0"; 5].join(" "));
    let refused = Repeated::definition().schedule(Settings::new().with("n", 0)).unwrap_err().to_string();
    assert!(refused.contains("cannot run 0 rounds"), "{refused}");
}
