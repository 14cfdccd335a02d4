//! A second implementation of the language's rules, written to be obvious and sharing no code with the first.

mod edit;
mod expand;
pub mod program;
mod random;
pub mod run;
mod steps;
pub mod text;
mod tree;

/// The seeds below this are compiled by the build script.
pub const COMPILED: u64 = 8;
