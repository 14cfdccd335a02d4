//! Our pipeline against waffle's own calls, on the `.wat` files in its package and on one with loops.

#[path = "../../../inputs.rs"]
mod inputs;

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foreign_waffle::{Function, Optimize, loop_headers};
use pipeline_runtime::{AnalysisRun, Context, Instrument, Runner, Settings, pipeline, preserve};
use waffle::cfg::CFGInfo;
use waffle::{FrontendOptions, FunctionBody, Module, OptOptions};

static LOOPS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    wat::parse_file(Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/loops.wat")).unwrap()
});

static MODULES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let files = inputs::in_package("waffle", "wat");
    assert!(files.len() >= 7, "{files:?}");
    files.iter().map(|file| wat::parse_file(file).unwrap()).chain([LOOPS.clone()]).collect()
});

fn read(bytes: &[u8]) -> Module<'_> {
    Module::from_wasm_bytes(bytes, &FrontendOptions::default()).unwrap()
}

/// The IR of each module after `optimize`, and the WebAssembly made from that.
fn results(optimize: impl Fn(&mut Module<'static>)) -> Vec<(String, Vec<u8>)> {
    let result = |bytes: &'static Vec<u8>| {
        let mut module = read(bytes);
        optimize(&mut module);
        (module.display().to_string(), module.to_wasm_bytes().unwrap())
    };
    MODULES.iter().map(result).collect()
}

fn ours(gvn: bool, cut: &str, threads: usize) -> Vec<(String, Vec<u8>)> {
    let pipeline =
        Optimize::definition().build(Settings::new().with("gvn", gvn).with("cut", cut), &()).unwrap();
    results(|module| _ = pipeline.run_with(module, Runner::new().threads(threads)).unwrap())
}

fn theirs(gvn: bool, cut: &str) -> Vec<(String, Vec<u8>)> {
    results(|module| {
        module.expand_all_funcs().unwrap();
        module.per_func_body(|body| body.optimize(&OptOptions { gvn, ..OptOptions::default() }));
        module.per_func_body(waffle::passes::resolve_aliases::run);
        module.per_func_body(|body| match cut {
            "loops" => body.convert_to_max_ssa(Some(loop_headers(&CFGInfo::new(body)).collect())),
            "everywhere" => body.convert_to_max_ssa(None),
            _ => {}
        });
    })
}

fn settings() -> impl Iterator<Item = (bool, &'static str)> {
    [true, false].into_iter().flat_map(|gvn| ["nowhere", "loops", "everywhere"].map(|cut| (gvn, cut)))
}

#[test]
fn any_number_of_threads_gives_waffles_ir_and_bytes() {
    for (gvn, cut) in settings() {
        for threads in [1, 4] {
            assert_eq!(ours(gvn, cut, threads), theirs(gvn, cut), "gvn={gvn} cut={cut} threads={threads}");
        }
    }
}

#[test]
fn the_comparison_fails_under_any_other_setting() {
    let theirs = theirs(true, "loops");
    let same: Vec<_> = settings().filter(|&(gvn, cut)| ours(gvn, cut, 1) == theirs).collect();
    assert_eq!(same, [(true, "loops")]);
}

#[derive(Default)]
struct Computations(AtomicUsize);

impl Instrument for Computations {
    fn analysis(&self, run: &mut AnalysisRun) {
        assert_eq!(run.analysis(), "CFGInfo");
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn two_passes_share_one_cfg_info_for_each_function() {
    let computations = Computations::default();
    let mut runner = Runner::new();
    runner.threads(4).keep_counters(true).instrument(&computations);
    let pipeline = Optimize::definition().build(Settings::new(), &()).unwrap();
    pipeline.run_with(&mut read(&LOOPS), &mut runner).unwrap();
    let counters: Vec<_> = runner.counters().map(|counter| (counter.name, counter.value)).collect();
    assert_eq!(counters, [("loops", 4)]);
    assert_eq!(computations.0.load(Ordering::Relaxed), 4);
}

#[test]
fn a_preserved_cfg_info_equals_a_fresh_one() {
    let pipeline = Optimize::definition().build(Settings::new(), &()).unwrap();
    results(|module| _ = pipeline.run_with(module, Runner::new().check_analyses(true)).unwrap());
}

#[test]
fn a_wrong_claim_to_preserve_cfg_info_is_caught() {
    fn boast(body: &mut FunctionBody, cx: &mut Context<Function>) -> pipeline_runtime::Preserved {
        cx.analysis::<CFGInfo>(&body);
        body.optimize(&OptOptions::default());
        preserve![CFGInfo]
    }

    let mut module = read(&LOOPS);
    module.expand_all_funcs().unwrap();
    let mut passes = pipeline!(foreign_waffle::Module { parallel Function { boast; } });
    let error = Runner::new().check_analyses(true).run(&mut passes, &mut module, &()).unwrap_err();
    assert!(error.to_string().contains("claimed to preserve the analysis `CFGInfo`"), "{error}");
}
