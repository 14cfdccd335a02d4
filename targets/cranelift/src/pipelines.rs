//! The pipelines, generated from the files in `pipelines/`, and how one is chosen.
//!
//! Another crate can import those files, and add a pass of its own:
//!
//! ```
//! use pipeline_cranelift::{Function, Module, Target, pipelines};
//! use pipeline_runtime::{Context, Runner};
//!
//! fn count_blocks(function: &mut Function, cx: &mut Context<Function>) -> bool {
//!     cx.count("blocks", function.ir.layout.blocks().count() as u64);
//!     false // Nothing changed.
//! }
//!
//! pipeline_runtime::pipelines! {
//!     #![library(pipeline_cranelift)]
//!     import "x86_64.pipeline";
//!     pass count-blocks: function = fn count_blocks;
//!     target mine extends x86_64 { insertAfter egraph { count-blocks; } }
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut module = Module::parse("f.clif", "function %f() { block0: return }")?;
//! let target = Target::new(&module, Some("x86_64"))?;
//! let pipeline = Mine::definition().build(pipelines::settings(&module, &target), &target)?;
//! let mut runner = Runner::new();
//! pipeline.run_with(&mut module, runner.threads(2).keep_counters(true))?;
//! assert!(runner.counters().any(|counter| (counter.pass, counter.value) == ("count-blocks", 1)));
//! # Ok(()) }
//! ```

use pipeline_runtime::{Definition, Settings};

use crate::{Arch, Error, Module, Target};

pub use self::generated::registry;

// Private, so that the files stay free to gain, fix and split pipelines and options.
mod generated {
    include!(concat!(env!("OUT_DIR"), "/targets.rs"));
}

/// The pipeline for an architecture.
pub fn definition(arch: Arch) -> Definition<Module> {
    match arch {
        Arch::X86_64 => generated::X86_64::definition(),
        Arch::Aarch64 => generated::Aarch64::definition(),
        Arch::Riscv64 => generated::Riscv64::definition(),
        Arch::S390x => generated::S390x::definition(),
    }
}

/// The options that follow from a file's `set` lines and its target. Those at their defaults are left out, so
/// that a pipeline may fix them.
pub fn settings(module: &Module, target: &Target) -> Settings {
    let flags = target.isa(false).flags();
    let level = module.setting("opt_level", target.arch());
    let implied = [
        (level == Some("none"), "opt", "O0"),
        (level == Some("speed_and_size"), "opt", "Os"),
        (!flags.enable_verifier(), "verify", "false"),
        (flags.enable_nan_canonicalization(), "canonical-nans", "true"),
        (target.has("has_zfh"), "has-zfh", "true"),
    ];
    let implied = implied.into_iter().filter(|(holds, ..)| *holds);
    implied.fold(Settings::new(), |settings, (_, option, value)| settings.with(option, value))
}

/// Runs the target's pipeline on `module`, on all cores. `options` win over what [`settings`] gives.
pub fn compile(module: &mut Module, target: &Target, options: &Settings) -> Result<(), Error> {
    module.adapt(target);
    let settings =
        options.iter().fold(settings(module, target), |all, (option, value)| all.with(option, value));
    let pipeline = definition(target.arch()).build(settings, target).map_err(Error::new)?;
    pipeline.run(module).map(drop).map_err(Error::new)
}
