//! What only a real build shows: `rustc`'s errors, rebuilds, and pipelines that cross crates.

mod bindings;
mod errors;
mod libraries;
mod linking;
mod names;
mod rebuilds;
mod safety;
mod support;
