//! What the files in `pipelines` mean, and the names that are generated for them.

use compat_base::{Notes, Program, Routine};
use pipeline_runtime::{Cause, Definition, OptLevel, Runner, Settings};

use crate::script::{
    BigChip, BigChipOptions, BigChipStyle, Blocks, BlocksOptions, SmallChip, SmallChipOptions,
};

/// What runs on a program of one routine.
fn notes(definition: Definition<Program>, settings: impl Into<Settings>, name: char) -> String {
    let notes = Notes::default();
    definition.build(settings, &notes).unwrap().run(&mut Program(vec![Routine(name, 5, None)])).unwrap();
    notes.take()
}

#[test]
fn overrides_and_insertions() {
    let options = BigChipOptions::default().with_style(BigChipStyle::Slow).with_banner("hi").with_depth(4);
    assert_eq!(
        notes(BigChip::definition(), &options, 'f'),
        "f:check f:first f1:mark f0:mark f:second f:third f:lower/false f:first f:lower/true f:second \
         f:tuned/4/hi/slow/O1/true f:emit 1!"
    );
}

#[test]
fn optnone_leaves_what_is_required_or_needed() {
    assert_eq!(notes(BigChip::definition(), Settings::new(), 'F'), "F:check F:lower/true F:emit 1!");
}

#[test]
#[expect(clippy::field_reassign_with_default, reason = "outside its crate, this is how a field is set")]
fn edits_of_edits() {
    let mut options = SmallChipOptions::default();
    options.opt = Some(OptLevel::Oz);
    assert_eq!(
        notes(SmallChip::definition(), &options, 'f'),
        "f:check f:4th f:barrier f1:mark f0:mark f:lower/false f:first f:lower/true f:second \
         f:tuned/8//fast/O1/true f:emit 1!"
    );
}

#[test]
fn barrier_and_enter() {
    let notes = Notes::default();
    let options = BigChipOptions::default().with_opt(OptLevel::O0).with_whole(true).with_bottom_up(true);
    BigChip::new(&options, &notes).unwrap().run(&mut Program::default()).unwrap();
    assert_eq!(
        notes.take(),
        "a:check a:4th b:check b:4th all:mark \
         a:lower/false a:first a:lower/true b:lower/false b:first b:lower/true \
         B:mark b:second b:tuned/1000//fast/O1/true b:emit A:mark a:second a:tuned/1000//fast/O1/true a:emit 2!"
    );
}

#[test]
fn each_kind_of_block() {
    let (notes, mut program, mut runner) = (Notes::default(), Program::default(), Runner::new());
    let pipeline = Blocks::new(&BlocksOptions::default(), &notes).unwrap();
    assert!(pipeline.run_with(&mut program, runner.threads(1).keep_counters(true)).unwrap());
    assert_eq!(
        notes.take(),
        "B:mark b1:mark b0:mark A:mark a1:mark a0:mark b:first a:first b:second b:second a:second a:second \
         b:tuned/16/a\t\"b\"/fast/O1/true b:tuned/-3/x/slow/O2/false a? b?"
    );
    assert_eq!((program.0[0].1, program.0[1].1), (3, 5));
    assert_eq!(runner.counters().map(|it| (it.pass, it.value)).collect::<Vec<_>>(), [("halve", 2)]);
}

#[test]
fn failures() {
    let notes = Notes::default();
    let refused = BigChip::new(&BigChipOptions::default().with_banner("no"), &notes).err().unwrap();
    assert!(refused.to_string().contains("these settings make no sense"));

    let pipeline = SmallChip::new(&SmallChipOptions::default(), &notes).unwrap();
    let error = pipeline.run(&mut Program::default()).unwrap_err();
    assert_eq!((error.pass(), error.unit()), (Some("limit"), Some("a")));
    assert!(matches!(error.into_cause(), Cause::Pass(message) if message == "12 is too much"));
}
