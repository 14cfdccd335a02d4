//! The inside of the `pipec` program, exposed for its tests and fuzz targets. It may change in any release.
#![doc(hidden)]

mod args;
mod cargo;
mod commands;
mod compilers;
mod condition;
mod diff;
mod explain;
mod files;
pub mod fmt;
pub mod llvm;
mod lsp;
mod reduce;
mod report;
mod shell;
mod subject;
mod tune;
mod view;

use std::process::ExitCode;

use clap::Parser;

use report::{Failure, Reporter};

/// Runs the command line, and gives the exit status.
pub fn main() -> ExitCode {
    let cli = args::Cli::parse();
    let reporter = Reporter::new(cli.message_format, cli.color);
    let mut session = commands::Session {
        include: cli.include,
        cargo: Default::default(),
        compilers: Default::default(),
        reporter,
        inputs: vec![],
        streams: Default::default(),
    };
    session.run(cli.command).map_or_else(|failure| session.reporter.fail(failure), |()| 0).into()
}
