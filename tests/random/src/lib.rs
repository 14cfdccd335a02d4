//! Generated and loaded pipelines against a model of the language, on random programs and settings.
#![cfg(test)]

mod bindings;
mod model;
mod refusals;

use bindings::{Has, framed, only_f1};
use fastrand::Rng;
use model::program::{Action, Item, Kind, Level, Name, Program, ROOTS, Setting, Step};
use model::text::IMPORTS;
use pipeline_runtime::{Definition, Format, Instrument, Key, PassRun, Runner, Settings};
use toy::{Cgscc, Function, Log, Loop, MachineFunction, Module, Trace, twice};

include!(concat!(env!("OUT_DIR"), "/random.rs"));

fn generated() -> Vec<[Definition<Module>; 3]> {
    include!(concat!(env!("OUT_DIR"), "/definitions.rs")).into()
}

mod boxed {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/boxed/random.rs"));

    pub fn generated() -> Vec<[Definition<Module>; 3]> {
        include!(concat!(env!("OUT_DIR"), "/definitions.rs")).into()
    }
}

fn loaded(program: &Program, item: usize) -> Definition<Module> {
    let text = IMPORTS.to_owned() + &program.text();
    let definition = registry().load_text(&text, &program.name(Name::Item(item)));
    definition.unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn settings(setting: Setting) -> Settings {
    let settings = Settings::new().with("opt", format!("O{}", setting.opt));
    let mut settings = settings.with("n", setting.n).with("rounds", setting.rounds);
    for (name, value) in [("x", setting.x), ("y", setting.y), ("z", setting.z), ("other::x", setting.other_x)]
    {
        value.map(|value| settings.set(name, value));
    }
    setting.greedy.map(|greedy| settings.set("mode", if greedy { "greedy" } else { "fast" }));
    settings
}

fn run(definition: &Definition<Module>, settings: &Settings, runner: &mut Runner) -> Vec<String> {
    let mut module = Module::with_calls(&[&[1], &[2], &[1]]);
    module.at(1_u64).loops = vec![(Key(1), None), (Key(2), Some(Key(1)))];
    let log = Log::default();
    definition.build(settings, &log).unwrap().run_with(&mut module, runner).unwrap();
    log.take()
}

/// Compares under several settings. Gives the number of pass runs, or else the first difference.
fn compare(definition: &Definition<Module>, program: &Program, item: usize) -> Result<usize, String> {
    let rng = &mut Rng::with_seed(program.seed);
    let check = |setting| {
        let trace = run(definition, &settings(setting), Runner::new().threads(1));
        let expected = model::run::trace(program, item, setting);
        if trace == expected {
            return Ok(trace.len());
        }
        let (name, text) = (program.name(Name::Item(item)), program.text());
        Err(format!(
            "{name} with {setting:?} in\n{text}\nran {}\nnot {}",
            trace.join(" "),
            expected.join(" ")
        ))
    };
    (0..12).map(|_| Setting::random(rng, program, item)).map(check).sum()
}

#[test]
fn generated_code_runs_what_the_model_predicts() {
    let mut runs = 0;
    for (seed, definitions) in (0..).zip(generated()).chain((0..).zip(boxed::generated())) {
        let program = Program::random(seed);
        for (definition, item) in definitions.iter().zip(ROOTS) {
            runs += compare(definition, &program, item).unwrap_or_else(|difference| panic!("{difference}"));
        }
    }
    assert!(runs > 20_000, "the programs are too small to show much: {runs} pass runs");
}

/// `RANDOM_PROGRAMS` gives the number for a longer search.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RANDOM_PROGRAMS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn loaded_pipelines_run_what_the_model_predicts() {
    for program in seeds(100).map(Program::random) {
        let item = ROOTS[2 - usize::from(program.seed % 4 == 0)];
        compare(&loaded(&program, item), &program, item).unwrap_or_else(|difference| panic!("{difference}"));
    }
}

#[test]
fn the_programs_use_the_whole_language() {
    let text: String = (0..3 * model::COMPILED).map(|seed| Program::random(seed).text()).collect();
    let words = "insertBefore,insertAfter,disablePass,replacePass,override,super,barrier module,barrier function,\
        enter,parallel,repeat,twice,[2],[*],default x,set x,other::a,other::x,other::stock, stock,if z, e;,if late,\
        late = ,repeat k,repeat rounds,effort,both,mode == ,m(mode,required ,when ,only-f1,framed, with x,\
        without, t8s, t10s, in h, in p, in label,Before label,After label,disablePass label,replacePass label,\
        Before h,After h,disablePass h,replacePass h";
    let rare: Vec<_> = words.split(',').filter(|word| text.matches(word).count() < 5).collect();
    assert_eq!(rare, [""; 0]);
}

/// Makes an item mean something else, to the model alone.
type Fault = fn(&mut Item);

const FAULTS: [(&str, Fault); 8] = [
    ("a lost edit", |item| item.edits.truncate(2)),
    ("a lost extension", |item| item.with.clear()),
    ("extensions in the wrong order", |item| item.with.reverse()),
    ("a spliced target's lost `set`", |item| {
        item.set_x = item.set_x.filter(|_| item.levels != [Level::Function])
    }),
    ("a lost `in`", |item| item.edits.iter_mut().for_each(|edit| edit.anchor.within = None)),
    ("a phase that is not disabled", |item| {
        item.edits.retain(|it| !matches!((it.anchor.name, &it.action), (Name::Item(_), Action::Disable)));
    }),
    ("a lost argument", |item| {
        item.body.iter_mut().for_each(|step| {
            if let Step::Splice { k, .. } = step {
                *k = None;
            }
        });
    }),
    ("a hidden pass taken for the one that hides it", |item| {
        if item.kind == Kind::Hook && item.levels == Level::ALL {
            item.body = vec![Step::pass('e')];
        }
    }),
];

#[test]
fn the_comparison_notices_each_planted_fault() {
    let (mut unnoticed, item) = (FAULTS.to_vec(), ROOTS[2]);
    let mut programs = (0..300).map(Program::random);
    while let Some(program) = programs.next().filter(|_| !unnoticed.is_empty()) {
        let definition = loaded(&program, item);
        unnoticed.retain(|(_, fault)| {
            let mut wrong = program.clone();
            wrong.items.iter_mut().for_each(fault);
            let is_valid = wrong.expand(item, Level::Module, Setting::default()).is_ok();
            !is_valid || compare(&definition, &wrong, item).is_ok()
        });
    }
    assert_eq!(unnoticed.iter().map(|(name, _)| *name).collect::<Vec<_>>(), [""; 0]);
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
        let program = Program::random(seed);
        let settings = settings(Setting::random(&mut Rng::with_seed(seed), &program, ROOTS[2]));
        let trace = |definition: &Definition<Module>, settings: &Settings, threads| {
            let mut text = Vec::new();
            let runs = run(
                definition,
                settings,
                Runner::new().threads(threads).instrument(&Lines).output(&mut text),
            );
            let runs =
                runs.iter().filter(|line| !line.starts_with("has(") && !line.starts_with("framed")).count();
            let text = String::from_utf8(text).unwrap();
            assert_eq!(text.lines().count(), runs);
            text
        };
        let expected = trace(&generated, &settings, 1);
        assert_eq!(trace(&generated, &settings, 3), expected);
        assert_eq!(trace(&loaded(&program, ROOTS[2]), &settings, 3), expected);

        let printed = generated.schedule(&settings).unwrap().print(Format::Text);
        let reprinted =
            registry().load_text(&printed, generated.name()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(trace(&reprinted, &Settings::new(), 1), expected);
    }
}
