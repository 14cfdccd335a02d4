//! Each way from text or from Rust to a running pipeline.

use compat_base::{CountRoutines, Notes, Program, Routine, halve};
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{
    Cut, Format, Instrument, Nested, PassManager, PassRun, Repeat, Runner, Settings, from_fn, pipeline,
};

use crate::script;

mod file {
    pipeline_runtime::include_pipelines!(
        #![library(compat_base)]
        #![include("pipelines/parts")]
        "pipelines/chips.pipeline"
    );
}

fn negate(routine: &mut Routine) {
    routine.1 = -routine.1;
}

pipeline_runtime::pipelines! {
    #![library(compat_base)]
    import "items.pipeline";
    pass negate: routine = fn negate;
    pipeline flip: program { routine { repeat 9 { halve; } negate as sign; halve; } }
}

fn numbers(program: &Program) -> Vec<i64> {
    program.0.iter().map(|routine| routine.1).collect()
}

#[test]
fn the_file_macro_gives_what_the_build_script_does() {
    let notes = Notes::default();
    let file = file::SmallChip::new(&file::SmallChipOptions::default(), &notes).unwrap();
    let script = script::SmallChip::definition().schedule(Settings::new()).unwrap();
    assert_eq!(file.schedule().print(Format::Llvm), script.print(Format::Llvm));
}

#[test]
fn inline_items_and_slices() {
    let (notes, mut program) = (Notes::default(), Program::default());
    let mut pipeline = Flip::new(&FlipOptions::default(), &notes).unwrap().into_pipeline();
    pipeline.run(&mut program).unwrap();
    assert_eq!((numbers(&program), notes.take().as_str()), (vec![-3, -5], "a? a? b? b?"));

    pipeline.restrict(&["halve[2]"], Some(&Cut::Before("sign".into())), None).unwrap();
    assert_eq!(pipeline.schedule().print(Format::Llvm), "routine(negate)");
}

#[test]
fn an_expression() {
    let (notes, mut program) = (Notes::default(), Program::default());
    let more = 100;
    let mut passes = pipeline!(Program {
        Routine { repeat 9 { halve; } if more > 0 { required (|routine| routine.1 += more) as "add"; } }
        parallel Routine { negate; }
        CountRoutines::default();
    });
    passes.run(&mut program, &notes).unwrap();
    assert_eq!((numbers(&program), notes.take().as_str()), (vec![-103, -105], "a? b? 2!"));
}

struct Changes;

impl Instrument for Changes {
    fn pass(&self, run: &mut PassRun) {
        if run.proceed() == Some(true) {
            run.write(&format!("{} {} {}", run.pass(), run.unit(), run.print().unwrap()));
        }
    }
}

#[test]
fn managers_by_hand_with_an_instrument() {
    let mut passes = PassManager::<Routine>::new();
    passes.add("halve", from_fn::<Routine, _, _>(halve));
    let (mut walk, mut report) = (Nested::<Routine, _>::new(Repeat::new(9, passes)), Vec::new());
    Runner::new()
        .instrument(&Changes)
        .output(&mut report)
        .run::<Program>(&mut walk, &mut Program::default(), &Notes::default())
        .unwrap();
    assert_eq!(report, b"halve a 6\nhalve a 3\n");
}

#[test]
fn loading_at_run_time() {
    let text = r#"import "chips.pipeline"; pipeline mine: program { routine { halve; third; } }"#;
    let (notes, definition) = (Notes::default(), script::registry().load_text(text, "mine").unwrap());
    definition.build(Settings::new(), &notes).unwrap().run(&mut Program::default()).unwrap();
    assert_eq!(notes.take(), "a? a:third b? b:third");
}

#[test]
fn a_driver() {
    let mut flags = Flags::default();
    flags.verify_each = true;
    let driver = flags.setup(Flip::definition()).prepare().unwrap().unwrap();
    let error = driver.run(&mut Program::default(), &Notes::default()).unwrap_err();
    assert_eq!((error.pass(), error.unit()), (Some("negate"), Some("a")));
}
