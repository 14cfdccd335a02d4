//! `pipe-llc` against `llc-22`. `install-deps` installs the tools that these tests run.

mod backends;
mod bytes;
#[cfg(feature = "inkwell")]
mod c_api;
#[cfg(feature = "clang")]
mod cc;
mod command_line;
mod corpus;
mod crashes;
mod declarations;
mod diagnostics;
mod editing;
mod failures;
mod flags;
mod installed;
mod leftovers;
mod library;
mod manual;
mod memory;
mod mir;
mod opt;
mod optimize_settings;
mod optimizer;
mod options;
mod order;
mod plugins;
mod reports;
mod reuse;
#[cfg(feature = "inkwell")]
mod rust_passes;
mod slices;
mod suite;
mod support;
mod unsafe_edits;
