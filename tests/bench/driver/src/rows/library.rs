//! `pipeline-llvm`'s `Compiler` on many small modules, beside LLVM's C API.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::comparison::{Comparison, Samples, Target, Unit, interleave};
use crate::process::{cargo, home, run};

const PEER: &str = "`LLVMTargetMachineEmitToMemoryBuffer`";

/// It is built alone, so that it has the features that a user's program would.
fn program() -> Result<PathBuf> {
    run(cargo(home()).args(["build", "--release", "--package", "bench-library"]))?;
    Ok(home().join("target/release/bench-library"))
}

fn numbers<const N: usize>(program: &Path, arguments: &[&str]) -> Result<[f64; N]> {
    run(Command::new(program).args(arguments))?.numbers()
}

pub fn one_thread() -> Result<Vec<Comparison>> {
    let (program, mut all) = (program()?, Vec::new());
    for level in ["O0", "O2"] {
        let runs: Vec<[f64; 3]> =
            (0..3).map(|_| numbers(&program, &[level, "time"])).collect::<Result<_>>()?;
        let [ours, verifying, peer] = [0, 1, 2].map(|who| Samples(runs.iter().map(|run| run[who]).collect()));
        for (what, ours, target) in
            [("", ours, Target::AtMost(0.75)), (", verifying", verifying, Target::None)]
        {
            let ours =
                Comparison::of(format!("Library, 1,000 modules, `{level}`{what}"), Unit::Nanoseconds, &ours);
            all.push(ours.beside(PEER, &peer, target));
        }
    }
    let [early, late] = numbers(&program, &["O0", "memory"])?.map(|bytes| Samples(vec![bytes]));
    let ours = Comparison::of("Library, memory after 10,000 modules", Unit::Bytes, &late);
    all.push(ours.beside("after 1,000", &early, Target::AtMost(1.1)));
    Ok(all)
}

pub fn threads() -> Result<Vec<Comparison>> {
    let program = program()?;
    let measure = |level: &str| {
        let mut sizes = Vec::new();
        let [two, one] = interleave(7, ["2", "1"], |threads| {
            let [wall, size] = numbers(&program, &[level, "threads", threads])?;
            sizes.push(size);
            Ok(wall)
        })?;
        ensure!(sizes.iter().all(|&size| size > 0.0 && size == sizes[0]), "the objects differ in size");
        let ours = Comparison::of(format!("Library, two threads, `{level}`"), Unit::Nanoseconds, &two);
        Ok(ours.beside("one thread", &one, Target::Faster(1.7)))
    };
    ["O0", "O2"].into_iter().map(measure).collect()
}
