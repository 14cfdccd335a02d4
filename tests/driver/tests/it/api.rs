//! What a driver can do beside the flags, and the instruments on their own.

use crate::support::{INPUT, assert_has};
use clap::{Args, Command};
use pipeline_runtime::driver::{Driver, Flags, SetupError, Timer, Trace, VerifyEach};
use pipeline_runtime::{
    Analysis, Context, Cut, Format, Instrument, Level, Nested, PassManager, PassRun, Runner, Settings, Unit,
    from_fn,
};
use std::time::{Duration, Instant};
use toy_driver::{Function, Module, Toyc, registry};

fn flags(set: impl FnOnce(&mut Flags)) -> Flags {
    let mut flags = Flags::default();
    set(&mut flags);
    flags
}

fn prepare<'a>(flags: &Flags) -> Driver<'a, Module> {
    flags.setup(Toyc::definition()).prepare().unwrap().unwrap()
}

fn module() -> Module {
    Module::parse(INPUT).unwrap()
}

#[test]
fn the_argument_group_is_consistent() {
    let command = Flags::augment_args(Command::new("driver").about("Its own words"));
    assert_eq!(command.get_about().unwrap().to_string(), "Its own words");
    command.debug_assert();
}

#[test]
fn a_driver_can_rewrite_anchors_and_see_what_will_run() {
    let flags = flags(|flags| flags.stop = Some(Cut::After("strip,1".to_owned())));
    let driver = flags.setup(Toyc::definition()).prepare_with(|flags, whole| {
        assert_eq!(whole.passes().len(), 7);
        let Some(Cut::After(anchor)) = &mut flags.stop else { return Err(SetupError::new("no stop")) };
        *anchor = anchor.replace(",1", "[2]");
        Ok(())
    });
    let driver = driver.unwrap().unwrap();
    assert_eq!(driver.schedule().print(Format::Llvm), "function(strip,add<amount=2>,dedup,strip)");
    let finished = driver.run(&mut module(), &()).unwrap();
    assert!(finished.stopped && finished.changed);
}

#[test]
fn a_drivers_instrument_can_skip_optional_passes() {
    struct SkipAll;
    impl Instrument for SkipAll {
        fn pass(&self, _: &mut PassRun) {}
    }
    let mut reports = Vec::new();
    let mut driver = prepare(&flags(|flags| flags.trace = true));
    driver.instrument(&SkipAll).output(&mut reports);
    driver.run(&mut Module::parse("f: 2 0").unwrap(), &()).unwrap();
    assert_eq!(String::from_utf8(reports).unwrap(), "sort on f: changed\nemit on f: changed\n");
}

#[test]
fn reports_add_up_over_several_roots() {
    let mut reports = Vec::new();
    let mut driver = prepare(&flags(|flags| (flags.stats, flags.bisect_limit) = (true, Some(14))));
    driver.output(&mut reports);
    for _ in 0..2 {
        driver.run_next(&mut module(), &()).unwrap();
    }
    driver.finish().unwrap();
    assert_has(&String::from_utf8(reports).unwrap(), &["ran 14 of 26", " 3  strip  zeros"]);
}

#[test]
fn a_loaded_pipeline_gets_the_settings_that_it_has_options_for() {
    let folder = crate::support::Folder::new();
    folder.write("p.pipeline", "level module; option wide: bool = false; pipeline p: module {}");
    let flags = flags(|flags| flags.pipeline = Some((folder.path("p.pipeline"), "p".to_owned())));
    let setup =
        || flags.setup(Toyc::definition()).settings(Settings::new().with("dedup", false).with("wide", true));
    let driver = setup().registry(registry).prepare().unwrap().unwrap();
    assert_eq!(driver.schedule().option("wide").unwrap().to_string(), "true");
    assert_has(&setup().prepare().err().unwrap().to_string(), &["built without a registry"]);
}

#[cfg(unix)]
#[test]
fn the_reproducer_of_a_driver_with_no_registry_repeats_the_flags() {
    let folder = crate::support::Folder::new();
    let flags = flags(|flags| {
        flags.reproducer = Some(folder.path("r"));
        flags.set.set("fault", "fail");
        flags.disable_pass.push("strip in late".to_owned());
        flags.start = Some(Cut::After("strip[1]".to_owned()));
    });
    let mut driver = prepare(&flags);
    driver.output(std::io::sink());
    driver.run(&mut module(), &()).unwrap_err();

    // The script names this test's program, which takes none of the flags.
    let script = folder.read("r/reproducer.sh");
    let ran = folder.sh("REPRODUCER_PROGRAM=\"$TOYC\" sh r/reproducer.sh --trace");
    let ran = ran.fails(1, &["`fault` failed on lucky"]);
    assert!(!script.contains("--pipeline") && !ran.stderr.contains("strip on"), "{script}");
}

#[test]
fn a_pipeline_loads_from_text() {
    let text = "import \"toy.pipeline\"; pipeline p: module { function { strip; } prune; }";
    let mut module = module();
    registry().load_text(text, "p").unwrap().build(Settings::new(), &()).unwrap().run(&mut module).unwrap();
    assert_eq!(module.text(), "main: 3 1 1\nlucky: 13 5\n");
    let error = registry().load_text(&text.replace("strip", "stirp"), "p").err().unwrap();
    assert_has(&error.to_string(), &["<text>:1:", "`strip`"]);
}

#[test]
fn a_pass_that_runs_passes_does_not_garble_the_trace() {
    let mut inner = PassManager::<Function>::new();
    inner.add("inner", from_fn::<Function, _, _>(|_, _| true));
    let mut outer = PassManager::<Module>::new();
    outer.add("outer", Nested::new(inner));
    let (trace, mut text) = (Trace::new(), Vec::new());
    let module = &mut Module::parse("f:").unwrap();
    Runner::new().instrument(&trace).output(&mut text).run::<Module>(&mut outer, module, &()).unwrap();
    assert_eq!(
        String::from_utf8(text).unwrap(),
        "outer on Module\ninner on f: changed\nouter on Module: changed\n"
    );
}

#[test]
fn the_verifier_does_not_blame_a_pass_for_its_input() {
    let mut passes = PassManager::<Module>::new();
    passes.add("innocent", from_fn::<Module, _, _>(|_, _| false));
    let (verify, module) = (VerifyEach::new(), &mut Module::parse("f: -1").unwrap());
    let error = Runner::new().instrument(&verify).run::<Module>(&mut passes, module, &()).unwrap_err();
    assert_has(&error.to_string(), &["already invalid before it"]);
}

/// If the analysis counted for the pass too, the sum would be more than the whole run, however slow the machine.
#[test]
fn an_analysis_is_not_part_of_the_time_of_the_pass_that_asks_for_it() {
    const NAP: Duration = Duration::from_millis(30);
    struct Slow;
    impl Analysis<<Module as Level>::Ir> for Slow {
        type Level = Module;
        type Output = ();
        fn compute(_: &Unit<Module>, _: &mut Context<Module>) {
            std::thread::sleep(NAP);
        }
    }
    let mut passes = PassManager::<Module>::new();
    passes.add("asks", from_fn::<Module, _, _>(|module, cx| *cx.analysis::<Slow>(&module)));
    let (timer, start) = (Timer::new(), Instant::now());
    Runner::new().instrument(&timer).run::<Module>(&mut passes, &mut module(), &()).unwrap();
    let (whole, pass, analysis) = (start.elapsed(), timer.passes()[0].time, timer.analyses()[0].time);
    assert!(analysis >= NAP && pass + analysis <= whole, "{pass:?} and {analysis:?} of {whole:?}");
}

mod opaque {
    use pipeline_runtime::{Ir, level, pipelines};

    pub struct Opaque;
    impl Ir for Opaque {
        type Env = ();
        type Error = String;
    }
    pub struct Blob;
    level!(Blob in Opaque);

    pipelines! {
        level blob;
        pipeline nothing: blob {}
    }

    #[test]
    fn a_reproducer_needs_a_root_that_can_be_printed() {
        let folder = crate::support::Folder::new();
        let flags = super::flags(|flags| flags.reproducer = Some(folder.path("r")));
        let driver = flags.setup(Nothing::definition()).prepare().unwrap().unwrap();
        super::assert_has(
            &driver.run(&mut Blob, &()).unwrap_err().to_string(),
            &["its root cannot be printed"],
        );
    }
}
