//! Generated and loaded pipelines against a model of the language, on random programs and settings.
#![cfg(test)]

mod model;

use fastrand::Rng;
use model::{Program, Setting};
use pipeline_runtime::{Definition, Format, Instrument, Key, PassRun, Runner, Settings};
use toy::{Cgscc, Function, Log, Loop, MachineFunction, Module, Trace, twice};

include!(concat!(env!("OUT_DIR"), "/random.rs"));

fn generated() -> Vec<[Definition<Module>; 3]> {
    include!(concat!(env!("OUT_DIR"), "/definitions.rs")).into()
}

fn loaded(program: &Program, target: usize) -> Definition<Module> {
    let text = format!("import \"passes.pipeline\";\n{}", program.text());
    registry().load_text(&text, &program.name(target)).unwrap_or_else(|error| panic!("{error}"))
}

fn settings(setting: Setting) -> Settings {
    let mut settings = Settings::new().with("opt", format!("O{}", setting.opt)).with("n", setting.n);
    for (name, value) in [("x", setting.x), ("y", setting.y)] {
        value.map(|value| settings.set(name, value));
    }
    settings
}

fn run(definition: &Definition<Module>, settings: &Settings, runner: &mut Runner) -> Vec<String> {
    let mut module = Module::with_calls(&[&[1], &[2], &[1]]);
    module.at(1_u64).loops = vec![(Key(1), None), (Key(2), Some(Key(1)))];
    let log = Log::default();
    definition.build(settings, &log).unwrap().run_with(&mut module, runner).unwrap();
    log.take()
}

/// Compares under several settings, and gives the number of pass runs.
fn compare(definition: &Definition<Module>, program: &Program, target: usize) -> usize {
    let rng = &mut Rng::with_seed(program.seed);
    let check = |setting| {
        let trace = run(definition, &settings(setting), Runner::new().threads(1));
        assert_eq!(
            trace,
            model::run::trace(program, target, setting),
            "{} with {setting:?} in\n{}",
            program.name(target),
            program.text()
        );
        trace.len()
    };
    (0..12).map(|_| Setting::random(rng)).map(check).sum()
}

#[test]
fn generated_code_runs_what_the_model_predicts() {
    let mut runs = 0;
    for (seed, definitions) in (0..).zip(generated()) {
        let program = Program::random(seed);
        runs += definitions
            .iter()
            .enumerate()
            .map(|(target, definition)| compare(definition, &program, target))
            .sum::<usize>();
    }
    assert!(runs > 10_000, "the programs are too small to show much: {runs} pass runs");
}

#[test]
fn loaded_pipelines_run_what_the_model_predicts() {
    for program in (0..300).map(Program::random) {
        let target = 2 - usize::from(program.seed % 4 == 0);
        compare(&loaded(&program, target), &program, target);
    }
}

#[test]
fn the_programs_use_the_whole_language() {
    let text: String = (0..model::COMPILED).map(|seed| Program::random(seed).text()).collect();
    let words = "insertBefore,insertAfter,disablePass,replacePass,override,super,barrier module,barrier function,enter,parallel,repeat,twice,[2],[*], in ,default";
    for word in words.split(',') {
        assert!(text.matches(word).count() >= 5, "`{word}` is rare");
    }
}

#[test]
#[should_panic(expected = "p0t1 with")]
fn the_comparison_notices_a_lost_edit() {
    let mut program = Program::random(0);
    let definition = loaded(&program, 1);
    program.targets[0].edits.clear();
    compare(&definition, &program, 1);
}

struct Lines;

impl Instrument for Lines {
    fn pass(&self, run: &mut PassRun) {
        let changed = run.proceed();
        run.write(&format!("{} {:?} {changed:?}\n", run.pass(), run.units()));
    }
}

#[test]
fn generated_loaded_and_reprinted_pipelines_give_one_trace_on_any_number_of_threads() {
    for (seed, [.., generated]) in (0..).zip(generated()) {
        let settings = settings(Setting::random(&mut Rng::with_seed(seed)));
        let trace = |definition: &Definition<Module>, settings: &Settings, threads| {
            let mut text = Vec::new();
            let runs = run(
                definition,
                settings,
                Runner::new().threads(threads).instrument(&Lines).output(&mut text),
            )
            .len();
            let text = String::from_utf8(text).unwrap();
            assert_eq!(text.lines().count(), runs);
            text
        };
        let expected = trace(&generated, &settings, 1);
        assert_eq!(trace(&generated, &settings, 3), expected);
        assert_eq!(trace(&loaded(&Program::random(seed), 2), &settings, 3), expected);

        let printed = generated.schedule(&settings).unwrap().print(Format::Text);
        let reprinted =
            registry().load_text(&printed, generated.name()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(trace(&reprinted, &Settings::new(), 1), expected);
    }
}
