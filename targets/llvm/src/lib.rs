//! LLVM 22's optimizer and back ends, with their passes ordered by `.pipeline` files and run by `pipeline-runtime`.
//!
//! A [`Compiler`] optimizes modules and turns them into objects in memory, on any number of threads. [`Llc`] is the command `pipe-llc`,
//! which takes `llc`'s place. Either can run a target of your own, which extends a stock one with LLVM's passes
//! ([`LlvmPass`]) or with passes written in Rust:
//!
//! ```
//! use pipeline_llvm::Function;
//!
//! /// Makes each function announce itself.
//! fn trace_calls(function: &mut Function) {
//!     let name = function.name();
//!     function.call_on_entry("on_enter", &[&name]);
//! }
//! ```
//!
//! Its `.pipeline` file imports this crate's through [`PIPELINE_FILES`]. The manual's "LLVM as a library" and "Write a
//! target" go through it.

mod adaptor;
mod analyses;
mod backend;
mod callbacks;
#[cfg(feature = "clang")]
mod cc;
mod codegen;
mod compiler;
mod config;
mod crash;
mod diagnostic;
mod draft;
mod driver;
mod error;
mod factory;
mod ffi;
mod input;
mod ir;
#[cfg(feature = "inkwell")]
mod lend;
mod levels;
mod machine;
mod object;
mod opt;
mod optimizer;
mod optimizing;
mod options;
mod pass;
mod plugins;
mod reports;
mod session;
mod setup;
mod stages;
mod turns;
mod unfit;

pub use adaptor::LlvmAdaptor;
pub use backend::{Backend, Backends};
#[cfg(feature = "clang")]
pub use cc::Cc;
pub use compiler::{Compiler, Output};
pub use config::{CodeModel, Config, Conventions, Emit, Relocation, Stages};
pub use diagnostic::{Diagnostic, Location, Severity};
pub use driver::Llc;
pub use error::Error;
pub use generated::{ColdFunctions, ExtensionPoint, LtoPhase};
pub use input::Input;
pub use ir::{
    Block, Cgscc, Function, Instruction, Loop, LoopMssa, MachineFunction, MachineInstr, Module, Region,
};
#[cfg(feature = "inkwell")]
pub use lend::Lent;
pub use opt::Opt;
pub use pass::LlvmPass;
pub use pipeline_runtime::OptLevel;
pub use session::{Llvm, Session};
pub use setup::Setup;

/// Loads `.pipeline` files at run time. They can import the stock ones, and use any pass of LLVM's.
pub fn registry() -> pipeline_runtime::Registry<Module> {
    generated::registry()
}

mod generated {
    include!(concat!(env!("OUT_DIR"), "/stock.rs"));
}

include!(concat!(env!("OUT_DIR"), "/pipeline_files.rs"));
