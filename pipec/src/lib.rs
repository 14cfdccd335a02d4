//! The inside of the `pipec` program, exposed for its tests and fuzz targets. It may change in any release.
#![doc(hidden)]

mod args;
mod cargo;
mod commands;
mod condition;
mod diff;
mod explain;
mod files;
pub mod fmt;
pub mod llvm;
mod lsp;
mod output;
mod reduce;
mod report;
mod subject;
mod tokens;
mod view;
mod wording;

use std::process::ExitCode;

use clap::Parser;

use report::{Failure, Message, Reporter};

/// Runs the command line, and gives the exit status.
pub fn main() -> ExitCode {
    let cli = args::Cli::parse();
    let mut session = commands::Session {
        include: cli.include,
        cargo: Default::default(),
        reporter: Reporter::new(cli.message_format, cli.color),
    };
    let (status, message) = match session.run(cli.command) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Reported) => return ExitCode::FAILURE,
        Err(Failure::Input(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
    };
    session.reporter.message(&Message::error(message), None);
    ExitCode::from(status)
}
