//! Our pipeline against Solar's `run_default_pipeline`, on contracts that Solar's front end lowers.

use std::collections::BTreeSet;
use std::path::Path;

use foreign_solar::{Compile, CompileOptions, Module, Optimize, OptimizeOptions};
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Cut, Pipeline};
use solar_codegen::pass::{DEFAULT_CLEANUP_PIPELINE, DEFAULT_PIPELINE, PASS_REGISTRY, run_default_pipeline};
use solar_codegen::sema::interface::Session;
use solar_codegen::sema::interface::config::CompileOpts;
use solar_codegen::sema::{Compiler, Gcx};
use solar_codegen::{lower, mir};

/// A module's names are interned in its session, so the test runs inside that.
fn with_contracts(test: impl for<'gcx> FnOnce(Gcx<'gcx>, &[mir::Module]) + Send) {
    let mut options = CompileOpts::default();
    options.unstable.codegen = true;
    let mut compiler = Compiler::new(Session::builder().opts(options).with_stderr_emitter().build());
    compiler.enter_mut(|compiler| {
        let mut parser = compiler.parse();
        parser.load_file(&Path::new(env!("CARGO_MANIFEST_DIR")).join("contracts/programs.sol")).unwrap();
        parser.parse();
        assert!(compiler.lower_asts().unwrap().is_continue());
        assert!(compiler.analysis().unwrap().is_continue());
        let gcx = compiler.gcx();
        let modules: Vec<_> = gcx.hir.contract_ids().map(|id| lower::lower_contract(gcx, id)).collect();
        assert!(modules.len() == 5 && gcx.dcx().has_errors().is_ok());
        test(gcx, &modules);
    });
}

/// For each module, whether `optimize` says that it changed, and its text afterwards.
fn results(modules: &[mir::Module], optimize: impl Fn(&mut mir::Module) -> bool) -> Vec<(bool, String)> {
    modules.iter().cloned().map(|mut module| (optimize(&mut module), module.to_text().to_string())).collect()
}

fn pipeline<'env, 'gcx>(gcx: &'env Gcx<'gcx>) -> Pipeline<'env, Module<'gcx>> {
    Optimize::definition().build(&OptimizeOptions::default(), gcx).unwrap()
}

#[test]
fn the_passes_are_solars_in_its_order() {
    let schedule = Optimize::definition().schedule(&OptimizeOptions::default()).unwrap();
    let ours: Vec<&str> = schedule.passes().iter().map(|pass| pass.name()).collect();
    let theirs: Vec<&str> =
        DEFAULT_PIPELINE.iter().chain(DEFAULT_CLEANUP_PIPELINE).map(|pass| pass.name).collect();
    assert_eq!(ours, theirs);
    assert_eq!(BTreeSet::from_iter(ours), PASS_REGISTRY.iter().map(|pass| pass.name).collect());
}

#[test]
fn the_ir_is_that_of_solars_pipeline() {
    with_contracts(|gcx, modules| {
        let pipeline = Optimize::new(&OptimizeOptions::default(), &gcx).unwrap();
        let ours = results(modules, |module| pipeline.run(module).unwrap());
        assert_eq!(ours, results(modules, run_default_pipeline));
    });
}

#[test]
fn a_pass_lowers_contracts_through_the_environment() {
    with_contracts(|gcx, modules| {
        let pipeline = Compile::new(&CompileOptions::default(), &gcx).unwrap();
        let compile = |contract| {
            let mut module = None;
            pipeline.run((&mut module, contract)).unwrap();
            module.unwrap().to_text().to_string()
        };
        let theirs = results(modules, run_default_pipeline).into_iter().map(|(_, text)| text);
        assert_eq!(Vec::from_iter(gcx.hir.contract_ids().map(compile)), Vec::from_iter(theirs));
    });
}

#[test]
fn the_comparison_fails_without_the_cleanup_rounds() {
    with_contracts(|gcx, modules| {
        let mut pipeline = pipeline(&gcx);
        pipeline.restrict(&[], None, Some(&Cut::After("before-cleanup".to_owned()))).unwrap();
        let ours = results(modules, |module| pipeline.run(module).unwrap());
        assert_ne!(ours, results(modules, run_default_pipeline));
    });
}

#[test]
fn the_comparison_fails_without_a_pass() {
    with_contracts(|gcx, modules| {
        let theirs = results(modules, run_default_pipeline);
        let is_unnoticed = |pass: &&str| {
            let mut pipeline = pipeline(&gcx);
            pipeline.restrict(&[pass], None, None).unwrap();
            results(modules, |module| pipeline.run(module).unwrap()) == theirs
        };
        let unnoticed: Vec<&str> = PASS_REGISTRY.iter().map(|pass| pass.name).filter(is_unnoticed).collect();
        // On these contracts, these find nothing that another pass does not. The test of the order covers them.
        let redundant = [
            "inline",
            "adce",
            "dce",
            "storage-load-cse",
            "loop-canonicalize",
            "indvar-simplify",
            "sccp",
            "pure-eval",
        ];
        assert_eq!(unnoticed, redundant);
    });
}

#[test]
fn the_debugging_flags_work_on_solars_ir() {
    with_contracts(|gcx, modules| {
        let mut flags = Flags::default();
        (flags.verify_each, flags.print_changed) = (true, true);
        flags.only_unit = vec!["closed".to_owned()];
        let mut report = Vec::new();
        let mut driver = flags.setup(Optimize::definition()).prepare().unwrap().unwrap();
        driver.output(&mut report);
        for module in modules {
            driver.run_next(&mut module.clone(), &gcx).unwrap();
        }
        driver.finish().unwrap();
        let report = String::from_utf8(report).unwrap();
        let headings: Vec<&str> = report.lines().filter(|line| line.starts_with("===")).collect();
        assert!(headings.contains(&"=== changed by inst-simplify on closed ==="), "{report}");
        assert!(headings.iter().all(|heading| heading.ends_with(" on closed ===")), "{report}");
    });
}
