//! A compiler with phases. See `README.md` before changing anything here.

use compat_base::{Notes, Program, Routine};
use pipeline_runtime::driver::{Flags, Phase};
use pipeline_runtime::{Cut, Instrument, PassRun, Runner, Settings};
use std::sync::Mutex;

fn negate(routine: &mut Routine) {
    routine.1 = -routine.1;
}

pipeline_runtime::pipelines! {
    #![library(compat_base)]
    #![registry]
    import "items.pipeline";
    pass negate: routine = fn negate;
    pipeline each: routine { negate; negate as back; negate; }
    pipeline all: program { routine { negate; } }
}

#[derive(Default)]
struct Anchors(Mutex<Vec<String>>);

impl Instrument for Anchors {
    fn pass(&self, run: &mut PassRun) {
        self.0.lock().unwrap().push(format!("{:?}: {}", run.phase(), run.anchor()));
        run.proceed();
    }

    fn adaptor(&self, run: &mut PassRun) {
        self.0.lock().unwrap().push(run.title().to_owned());
    }
}

#[test]
fn a_session() {
    let mut flags = Flags::default();
    flags.disable_pass.push("negate[1] in first,back".to_owned());
    flags.stop = Some(Cut::After("negate[3]".to_owned()));
    (flags.show_instances, flags.show_adaptors, flags.bisect_limit) = (true, true, Some(5));
    let first = Phase::new(Each::definition()).named("first").settings(Settings::new());
    let last = Phase::new(All::definition()).registry(registry());

    let (anchors, notes, mut program, mut report) =
        (Anchors::default(), Notes::default(), Program::default(), vec![]);
    let mut session = flags.session().phase(&first).phase(&last).prepare().unwrap().unwrap();
    session.instrument(&anchors).output(&mut report).hide_progress().revisit_limit(8);
    session.reproducer_input("txt", String::new).reproducer_args(["-c"]).reproducer_file(
        "--profile=",
        "a.prof",
        "",
    );
    assert!(session.schedule(&first).is_some() && session.schedule(&last).is_none());
    assert!(session.run(&first, &mut program.0[0], &notes).unwrap());
    assert!(!session.run(&last, &mut program, &notes).unwrap());
    assert!(session.finish().unwrap().stopped);
    assert_eq!(*anchors.0.lock().unwrap(), [r#"Some("first"): negate[3] in first"#]);
    assert!(report.starts_with(b"bisect: ran 1 of 1"));
}

#[test]
fn a_runner_that_shows_instances() {
    let (anchors, notes, mut program) = (Anchors::default(), Notes::default(), Program::default());
    let pipeline = Each::definition().build(Settings::new(), &notes).unwrap();
    let mut runner = Runner::new();
    runner.instrument(&anchors).show_instances(true).show_adaptors(true);
    pipeline.run_with(&mut program.0[0], &mut runner).unwrap();
    assert_eq!(*anchors.0.lock().unwrap(), ["None: negate[1]", "None: back", "None: negate[3]"]);
}
