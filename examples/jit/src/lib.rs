//! Compiles formulas such as `x x * 1 +` to machine code, and runs them.
//!
//! `formula.rs` builds a module with `inkwell`. A [`Compiler`] runs the target of `jit.pipeline` on it, with the pass
//! of `passes.rs`. `linker.rs` loads the object into this process.

mod error;
mod formula;
mod linker;
mod passes;

pub use error::Error;
pub use linker::Formula;

use inkwell::context::Context;
use linker::Linker;
use pipeline_llvm::{CodeModel, Compiler, Config, OptLevel, Relocation};
use std::sync::atomic::{AtomicUsize, Ordering};

#[allow(missing_docs, dead_code)]
mod target {
    pipeline_runtime::include_pipelines!(#![library(pipeline_llvm)] "jit.pipeline");
}

/// Threads can share one, and compile at the same time.
pub struct Jit {
    compiler: Compiler,
    linker: Linker,
    count: AtomicUsize,
}

impl Jit {
    /// For this machine. Without `guards`, a division by zero stops the program.
    pub fn new(level: OptLevel, guards: bool) -> Result<Self, Error> {
        let config = Config::host()
            .level(level)
            .relocation(Relocation::Pic)
            .code_model(CodeModel::Small)
            .pipeline(target::Formulas::definition())
            .option("guard-divisions", guards);
        Ok(Self { compiler: Compiler::new(config)?, linker: Linker::new()?, count: AtomicUsize::new(0) })
    }

    /// Compiles a formula in `x`, in which each of `+ - * /` follows its two operands.
    pub fn compile(&self, formula: &str) -> Result<Formula<'_>, Error> {
        let name = format!("formula{}", self.count.fetch_add(1, Ordering::Relaxed));
        let context = Context::create();
        let object = self.compiler.compile(&formula::module(&context, &name, formula)?)?;
        self.linker.load(&object.bytes, &name)
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/llvm-library.md")]
mod manual {}
