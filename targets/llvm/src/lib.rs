//! LLVM 22's back ends, with their passes ordered by `.pipeline` files and run by `pipeline-runtime`.
//!
//! The binary `pipe-llc` takes `llc`'s place. This library is for a compiler of your own that extends one of the
//! targets, with LLVM's passes ([`LlvmPass`]) or with passes written in Rust:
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
//! The build script imports this crate's files through [`PIPELINE_FILES`], and `main` hands the new target to
//! [`Llc`]. The manual's "Write a target" goes through it.

mod analyses;
mod backend;
mod codegen;
mod compiler;
mod config;
mod diagnostic;
mod draft;
mod driver;
mod error;
mod factory;
mod ffi;
mod input;
mod ir;
mod machine;
mod object;
mod options;
mod pass;
mod reports;
mod session;
mod setup;

pub use backend::{Backend, Backends};
pub use compiler::{Compiler, Output};
pub use config::{CodeModel, Config, Conventions, Emit, Relocation};
pub use diagnostic::{Diagnostic, Location, Severity};
pub use driver::Llc;
pub use error::Error;
pub use input::Input;
pub use ir::{Block, Cgscc, Function, Instruction, Loop, MachineFunction, MachineInstr, Module, Region};
pub use pass::LlvmPass;
pub use pipeline_runtime::OptLevel;
pub use session::{Llvm, Session};
pub use setup::Setup;

mod generated {
    include!(concat!(env!("OUT_DIR"), "/all.rs"));
}

include!(concat!(env!("OUT_DIR"), "/pipeline_files.rs"));
