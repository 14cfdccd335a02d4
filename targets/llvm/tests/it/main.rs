//! `pipe-llc` against `llc-22`. `install-deps` installs the tools that these tests run.

mod backends;
mod bytes;
#[cfg(feature = "inkwell")]
mod c_api;
mod command_line;
mod corpus;
mod declarations;
mod editing;
mod failures;
mod flags;
mod library;
mod manual;
mod memory;
mod options;
mod order;
mod reuse;
mod slices;
mod suite;
mod support;
