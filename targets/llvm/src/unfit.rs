//! The entries of LLVM's registry that are no step of a compilation, and that crash or miscompile as one.

use crate::error::{Error, Result};
use pipeline_runtime::{Instance, Schedule};

const STATE: &str = "it holds the code generator's state, and only the target can make it";
const FOR_PRINTER: &str = "it describes finished code, and the assembly printer computes it when that is due";
const FOR_TESTS: &str = "it is a tool for LLVM's own tests, after which the code cannot be compiled";

/// Each with the reason, and whether it may run where no code is written, as under `-run-pass`.
const UNFIT: [(&str, &str, bool); 7] = [
    ("machinemoduleinfo", STATE, false),
    ("targetpassconfig", STATE, false),
    ("amdgpu-resource-usage", FOR_PRINTER, true),
    ("spirv-module-analysis", FOR_PRINTER, false),
    ("mir-canonicalizer", FOR_TESTS, true),
    ("modulo-schedule-test", FOR_TESTS, true),
    ("deadarghaX0r", FOR_TESTS, true),
];

pub fn check(schedule: &Schedule, step: &Instance<'_>) -> Result<()> {
    let writes_code = || schedule.passes().iter().any(|pass| pass.provides().any(|it| it == "emitted"));
    match UNFIT.iter().find(|(name, _, runs_alone)| *name == step.name() && (!runs_alone || writes_code())) {
        Some((_, why, _)) => Err(Error::new(format!("it cannot be a step: {why} ({})", step.location()))),
        None => Ok(()),
    }
}
