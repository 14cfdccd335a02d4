//! The tutorial's library. The pages' Rust examples are this crate's documentation tests.

#[allow(missing_docs)]
mod library {
    include!(concat!(env!("OUT_DIR"), "/lib.rs"));
}
pub use library::*;

pipeline_runtime::export_pipelines!("tiny.pipeline");

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tutorial.md")]
mod tutorial {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/runtime.md")]
mod runtime {}
