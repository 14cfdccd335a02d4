//! What the managers themselves cost. Each program times its own rounds, and checks their work.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::comparison::{Comparison, Samples, Target, Unit, interleave};
use crate::process::{home, release, run, scratch};

const FUNCTIONS: usize = 1000;
const TURNS: usize = 15;
const ROUNDS: usize = 10;

/// Runs a case of one of the programs, and gives the numbers that it prints.
pub fn case<const N: usize>(program: &Path, name: &str, size: usize, rounds: usize) -> Result<[f64; N]> {
    run(Command::new(program).args([name, &size.to_string(), &rounds.to_string()]))?.numbers()
}

fn llvm() -> Result<PathBuf> {
    let (source, program) = (home().join("llvm/managers.cpp"), scratch("llvm-managers")?);
    let modified = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified(&program) < modified(&source) {
        let flags = run(Command::new("llvm-config-22").args(["--cxxflags", "--ldflags", "--libs"]))?.stdout;
        let mut clang = Command::new("clang++-22");
        clang.arg(&source).args(flags.split_whitespace()).args(["-std=c++20", "-O3", "-DNDEBUG", "-o"]);
        run(clang.arg(&program))?;
    }
    Ok(program)
}

/// Nanoseconds for each of the `operations` that a case does on each function.
fn sample<const N: usize>(operations: usize, cases: [(&Path, String); N]) -> Result<[Samples; N]> {
    interleave(TURNS, cases, |(program, name)| {
        let [time] = case(program, name, FUNCTIONS, ROUNDS)?;
        Ok(time / (FUNCTIONS * operations) as f64)
    })
}

pub fn passes() -> Result<Vec<Comparison>> {
    let (timed, counted, llvm) = (release("timed")?, release("counted")?, llvm()?);
    let pliron = release("bench-pliron")?;
    let mut all = Vec::new();
    for (report, loaded_target) in [("unchanged", 1.3), ("changed", 3.0)] {
        let [generated, loaded, hand, new, legacy, pliron, writing, writing_by_hand] = sample(
            100,
            [
                (&timed, format!("generated-{report}")),
                (&timed, format!("loaded-{report}")),
                (&timed, format!("hand-{report}")),
                (&llvm, format!("new-{report}")),
                (&llvm, format!("legacy-{report}")),
                (&pliron, report.to_owned()),
                (&timed, format!("writing-generated-{report}")),
                (&timed, format!("writing-hand-{report}")),
            ],
        )?;
        let generated =
            Comparison::of(format!("Pass run, generated, {report}"), Unit::Nanoseconds, &generated);
        let loaded = Comparison::of(format!("Pass run, loaded, {report}"), Unit::Nanoseconds, &loaded);
        let writing = Comparison::of(
            format!("Pass run, generated, {report}, writes its unit"),
            Unit::Nanoseconds,
            &writing,
        );
        all.extend([
            writing.beside("hand-written loop", &writing_by_hand, Target::AtMost(1.25)),
            generated.beside("hand-written loop", &hand, Target::AtMost(1.25)),
            generated.beside("LLVM's new manager", &new, Target::None),
            generated.beside("LLVM's legacy manager", &legacy, Target::None),
            generated.beside("`pliron`", &pliron, Target::None),
            loaded.beside("LLVM's new manager", &new, Target::Faster(loaded_target)),
        ]);
    }
    // A run allocates a little to set itself up. If pass runs did too, the count would grow with the functions.
    for manager in ["generated", "loaded"] {
        let [many, none] = interleave(1, [FUNCTIONS, 0], |&functions| {
            let count = |report| case::<2>(&counted, &format!("{manager}-{report}"), functions, 1);
            Ok(count("changed")?[0].max(count("unchanged")?[0]))
        })?;
        let whole =
            Comparison::of(format!("Whole run on 1,000 functions, {manager}"), Unit::Allocations, &many);
        all.push(whole.beside("on no function", &none, Target::AtMost(1.0)));
    }
    Ok(all)
}

pub fn analyses() -> Result<Vec<Comparison>> {
    let (timed, llvm) = (release("timed")?, llvm()?);
    let compare = |(what, name, operations): (&str, &str, usize)| {
        let [ours, peer] = sample(operations, [(&timed, name.to_owned()), (&llvm, name.to_owned())])?;
        let ours = Comparison::of(what, Unit::Nanoseconds, &ours);
        Ok(ours.beside("`FunctionAnalysisManager`", &peer, Target::Faster(3.0)))
    };
    let cases = [
        ("Cached lookup", "lookup", 100),
        ("Invalidation that drops 20 of 20", "drop-all", 1),
        ("Invalidation that drops 10 of 20", "drop-half", 1),
    ];
    cases.into_iter().map(compare).collect()
}
