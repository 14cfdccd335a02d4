//! The rows, in the order of the table.

mod cc;
mod compile;
mod cranelift;
mod growth;
mod library;
mod llvm;
mod managers;

use anyhow::Result;

use crate::comparison::Comparison;

pub struct Row {
    pub name: &'static str,
    pub about: &'static str,
    pub measure: fn() -> Result<Vec<Comparison>>,
}

pub const ROWS: &[Row] = &[
    Row { name: "passes", about: "one pass run, generated and loaded", measure: managers::passes },
    Row { name: "analyses", about: "a cached lookup and an invalidation", measure: managers::analyses },
    Row { name: "llc", about: "pipe-llc on real programs; needs PIPELINE_CORPUS", measure: llvm::llc },
    Row { name: "opt", about: "pipe-opt on the same; needs PIPELINE_RAW_CORPUS", measure: llvm::opt },
    Row { name: "cc", about: "pipe-cc on Lua; needs PIPELINE_CORPUS", measure: cc::lua },
    Row { name: "library", about: "1,000 small modules, beside LLVM's C API", measure: library::one_thread },
    Row {
        name: "library-2",
        about: "the same on two threads; needs two idle cores",
        measure: library::threads,
    },
    Row { name: "clif", about: "pipe-clif on SQLite; needs PIPELINE_SHARED", measure: cranelift::one_thread },
    Row {
        name: "threads",
        about: "the same by the clock; needs two idle cores",
        measure: cranelift::threads,
    },
    Row { name: "check", about: "cargo check of 200 and 2,000 passes", measure: compile::check },
    Row { name: "release", about: "a release build of the same", measure: compile::release },
    Row { name: "pipec", about: "pipec check on the AMDGPU target", measure: llvm::pipec },
    Row { name: "clean", about: "a clean build with the macro and the runtime", measure: compile::clean },
    Row { name: "growth", about: "time and memory at ten times the size", measure: growth::measure },
];
