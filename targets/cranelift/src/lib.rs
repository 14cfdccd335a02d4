//! A Cranelift compiler whose pass order comes from `.pipeline` files. It is the library behind `pipe-clif`.
//!
//! ```
//! use pipeline_cranelift::{Module, Target};
//! use pipeline_runtime::Settings;
//!
//! let text = "
//!     function %answer() -> i32 {
//!     block0:
//!         v0 = iconst.i32 42
//!         return v0
//!     }
//!     ; run: %answer() == 42";
//! let mut module = Module::parse("answer.clif", text)?;
//! let target = Target::new(&module, None)?;
//! pipeline_cranelift::compile(&mut module, &target, &Settings::new().with("opt", "O1"))?;
//! assert_eq!(module.run(&target)?.to_string(), "1 passed, 0 failed");
//! # Ok::<(), pipeline_cranelift::Error>(())
//! ```
//!
//! For threads, instruments or a pipeline of your own, start from [`pipelines`].

pub mod analyses;
mod cli;
mod error;
mod levels;
mod link;
mod module;
// Other crates' generated code calls these. Their parameters follow `passes.pipeline`.
#[doc(hidden)]
pub mod passes;
pub mod pipelines;
mod read;
mod run;
mod target;
mod transform;
mod triple;
mod walks;

pub use cli::main;
pub use cranelift_codegen;
pub use error::Error;
pub use levels::{Cgscc, Clif, Loop};
pub use module::{Function, Module};
pub use pipelines::compile;
pub use run::Report;
pub use target::Target;
pub use triple::Arch;

include!(concat!(env!("OUT_DIR"), "/pipeline_files.rs"));
