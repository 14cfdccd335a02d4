//! The entries of LLVM's registry that are no step of a compilation, and that crash or miscompile as one.

use crate::error::{Error, Result};
use crate::ffi::{self, Kind};
use crate::object::PassObject;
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

/// One of LLVM's targets holds two back ends, so the registry offers each the other's machine passes. Their classes tell
/// them apart.
pub fn check_family(session: ffi::Session, pass: &PassObject, step: &Instance<'_>) -> Result<()> {
    let (other, prefixes): (&str, &[&str]) = match ffi::pl_architecture(session).text().as_str() {
        "amdgcn" => ("r600", &["R600"]),
        "r600" => ("amdgpu", &["AMDGPU", "GCN", "SI"]),
        _ => return Ok(()),
    };
    let class = pass.class_name();
    if pass.kind == Kind::MachineFunction && prefixes.iter().any(|prefix| class.starts_with(prefix)) {
        return Err(Error::new(format!(
            "it cannot be a step: it is for the back end `{other}` ({})",
            step.location()
        )));
    }
    Ok(())
}
