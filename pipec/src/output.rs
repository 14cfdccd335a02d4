//! The runtime's output, with failures as the command reports them.

use std::path::Path;

use pipeline_runtime::output;
pub use pipeline_runtime::output::interrupt;

use crate::Failure;

/// Writes to standard output. A reader that has gone, such as `head`, is no failure.
pub fn stdout(text: &str) -> Result<(), Failure> {
    deliver(None, text)
}

/// Writes to standard error.
pub fn stderr(text: &str) {
    output::stderr(text);
}

/// Writes to the file that `-o` names, or else to standard output.
pub fn deliver(path: Option<&Path>, text: &str) -> Result<(), Failure> {
    file(path.unwrap_or(Path::new("-")), text)
}

/// Replaces a file's contents in one step.
pub fn file(path: &Path, text: &str) -> Result<(), Failure> {
    output::file(path, text).map_err(|error| Failure::Input(error.to_string()))
}
