//! Our pipelines against Sway's own manager, on the `.ir` files in the `sway-ir` package.

mod check_passes;
#[path = "../../../inputs.rs"]
mod inputs;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use foreign_sway::{Lower, O1, Program};
use pipeline_runtime::{Cause, Definition, Settings};
use sway_ir::{Context as Arena, IrError, Options, PassGroup, PassManager};
use sway_types::SourceEngine;

static ENGINE: LazyLock<SourceEngine> = LazyLock::new(SourceEngine::default);

/// The name and the text of each file.
static FILES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let read =
        |path: std::path::PathBuf| (path.display().to_string(), std::fs::read_to_string(path).unwrap());
    inputs::in_package("sway-ir", "ir").into_iter().map(read).collect()
});

fn parse(text: &str) -> Result<Arena<'static>, IrError> {
    sway_ir::parse(text, &ENGINE, Default::default(), Default::default())
}

/// Whether the IR changed and its text, or else the error.
type Outcome = Result<(bool, String), String>;

fn outcome(text: &str, run: impl FnOnce(&mut Arena<'static>) -> Result<bool, IrError>) -> Outcome {
    let mut arena = parse(text).map_err(|error| format!("parse: {error}"))?;
    // Some files are written for one pass, and make another panic. It must do so under both managers.
    let ran = catch_unwind(AssertUnwindSafe(|| run(&mut arena)));
    let changed = ran.map_err(|_| "panic")?.map_err(|error| error.to_string())?;
    Ok((changed, sway_ir::to_string_with_metadata(&arena, true)))
}

/// How a pipeline and a group of Sway's fared on all the files.
#[derive(Debug, Default)]
struct Tally {
    changed: usize,
    unchanged: usize,
    refused: usize,
    different: Vec<&'static str>,
}

fn compare(
    ours: &Definition<Program<'static>>,
    disable: &[&str],
    theirs: &PassGroup,
    rounds: usize,
) -> Tally {
    let mut pipeline = ours.build(Settings::new(), &()).unwrap();
    pipeline.restrict(disable, None, None).unwrap();
    let mut tally = Tally::default();
    for (name, text) in &*FILES {
        let ours = outcome(text, |arena| {
            pipeline.run(arena).map_err(|error| match error.into_cause() {
                Cause::Pass(error) => error,
                other => IrError::ParseFailure(name.clone(), format!("{other:?}")),
            })
        });
        let theirs = outcome(text, |arena| {
            let mut manager = PassManager::default();
            sway_ir::register_known_passes(&mut manager);
            manager.run(arena, theirs, &Options { rounds, ..Options::default() })
        });
        match theirs {
            _ if ours != theirs => tally.different.push(name),
            Ok((true, _)) => tally.changed += 1,
            Ok((false, _)) => tally.unchanged += 1,
            Err(_) => tally.refused += 1,
        }
    }
    println!("{tally:?}");
    tally
}

fn lowering() -> PassGroup {
    let mut group = PassGroup::default();
    for pass in [
        sway_ir::INIT_AGGR_LOWERING_NAME,
        sway_ir::FN_DEDUP_DEBUG_PROFILE_NAME,
        sway_ir::CONST_DEMOTION_NAME,
        sway_ir::ARG_DEMOTION_NAME,
        sway_ir::RET_DEMOTION_NAME,
        sway_ir::MISC_DEMOTION_NAME,
        sway_ir::MEMCPYOPT_NAME,
        sway_ir::MEMCPYPROP_REVERSE_NAME,
        sway_ir::SROA_NAME,
    ] {
        group.append_pass(pass);
    }
    group
}

#[test]
fn o1_gives_the_ir_of_sways_manager() {
    let tally = compare(&O1::definition(), &[], &sway_ir::create_o1_pass_group(), Options::default().rounds);
    assert!(tally.different.is_empty() && tally.changed >= 50, "{tally:?}");
}

#[test]
fn lowering_gives_the_ir_of_sways_manager() {
    let tally = compare(&Lower::definition(), &[], &lowering(), 1);
    assert!(tally.different.is_empty() && tally.changed >= 25, "{tally:?}");
}

#[test]
fn the_comparison_fails_without_a_pass_of_any_level() {
    for pass in ["mem2reg", "inline", "const-folding"] {
        let tally = compare(&O1::definition(), &[pass], &sway_ir::create_o1_pass_group(), 2);
        assert!(!tally.different.is_empty(), "{pass}");
    }
}

#[test]
fn the_comparison_fails_with_another_number_of_rounds() {
    assert!(!compare(&O1::definition(), &[], &sway_ir::create_o1_pass_group(), 1).different.is_empty());
}
