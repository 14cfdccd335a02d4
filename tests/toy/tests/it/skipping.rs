//! Which passes still run when optional ones are skipped.

use pipeline_runtime::{Format, Instrument, OptLevel, PassRun, Runner, pipelines};
use toy::{Log, Module, Trace};

pipelines! {
    #![library(toy)]
    import "toy.pipeline";
    property tidy, lowered;
    pass optimize: function | machine-function = Trace;
    pass tidy-up: function provides tidy = Trace;
    pass lower: function requires tidy provides lowered = Trace;
    required pass emit: machine-function requires lowered = Trace;
    hook late: function { optimize; }

    pipeline codegen: module {
        function { if opt > O0 { optimize; } tidy-up; lower; late; machine-function { emit; } }
        function { machine-function { if opt == O3 { optimize; } } }
    }
}

#[test]
fn optnone_runs_the_optional_passes_that_a_required_one_needs() {
    let (log, mut module) = (Log::default(), Module::with_calls(&[&[], &[]]));
    module.at(0_u64).optnone = true;
    Codegen::new(&CodegenOptions::default().with_opt(OptLevel::O3), &log).unwrap().run(&mut module).unwrap();
    assert_eq!(
        log.take().join(" "),
        "tidy-up@f0 lower@f0 emit@f0.m optimize@f1 tidy-up@f1 lower@f1 optimize@f1 emit@f1.m optimize@f1.m"
    );
}

#[test]
fn an_instrument_cannot_skip_them_either() {
    struct SkipAll;
    impl Instrument for SkipAll {
        fn pass(&self, _: &mut PassRun) {}
    }
    let log = Log::default();
    let pipeline = Codegen::new(&CodegenOptions::default(), &log).unwrap();
    pipeline.run_with(&mut Module::with_calls(&[&[]]), Runner::new().instrument(&SkipAll)).unwrap();
    assert_eq!(log.take().join(" "), "tidy-up@f0 lower@f0 emit@f0.m");
}

#[test]
fn a_hook_runs_where_it_is_printed_and_an_empty_block_is_dropped() {
    for (opt, printed) in [
        (OptLevel::O0, "function(tidy-up,lower,optimize,machine-function(emit))"),
        (OptLevel::O2, "function(optimize,tidy-up,lower,optimize,machine-function(emit))"),
    ] {
        let log = Log::default();
        let pipeline = Codegen::new(&CodegenOptions::default().with_opt(opt), &log).unwrap();
        assert_eq!(pipeline.schedule().print(Format::Llvm), printed);
        pipeline.run(&mut Module::with_calls(&[&[]])).unwrap();
        let ran: Vec<String> =
            log.take().iter().map(|line| line[..line.find('@').unwrap()].to_owned()).collect();
        assert_eq!(
            ran,
            printed
                .split(['(', ',', ')'])
                .filter(|word| !word.is_empty() && !word.ends_with("function"))
                .collect::<Vec<_>>()
        );
    }
}
