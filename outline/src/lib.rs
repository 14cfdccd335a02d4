//! The plain-data form of a pass pipeline.
//!
//! `pipeline-dsl` compiles a pipeline or target to an [`Outline`]. Settings turn that into a schedule: exactly
//! what runs. `pipec print`, generated code and loaded pipelines all take this one path, so they cannot disagree.
//!
//! This crate is a detail of those two, which pin its exact version. Depend on them, not on it.

mod outline;
mod value;

pub use outline::*;
pub use value::*;
