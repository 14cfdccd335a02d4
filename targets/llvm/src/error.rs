//! Why LLVM, or a pipeline over it, failed.

use crate::diagnostic::Diagnostic;
use pipeline_runtime::{Definition, Level, LoadError, ScheduleError};
use std::fmt;

/// A failure, with a message that names its cause. Passes written in Rust fail with it too.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<(String, Vec<Diagnostic>)>);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A failure with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_diagnostics(message.into(), Vec::new())
    }

    pub(crate) fn with_diagnostics(message: String, diagnostics: Vec<Diagnostic>) -> Self {
        Self(Box::new((message, diagnostics)))
    }

    /// What a command prints. Some messages bring their own heading, and one is empty if LLVM has printed its errors.
    pub(crate) fn for_stderr(&self) -> String {
        let message = self.0.0.trim_end();
        let Some(first) = message.lines().next() else { return String::new() };
        let has_heading = ["error", "warning", "LLVM ERROR"].iter().any(|start| first.starts_with(start))
            || first.contains(": error: ");
        format!("{}{message}\n", if has_heading { "" } else { "error: " })
    }

    /// All that LLVM had reported when the work stopped, its errors included.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

/// The message, so that `?` in `main` and `unwrap` read well.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<ScheduleError> for Error {
    fn from(error: ScheduleError) -> Self {
        Self::new(error.to_string())
    }
}

/// An extension for what all back ends share cannot name the passes of one, although `--print-pipeline` shows them.
pub(crate) fn from_extension<L: Level>(error: &LoadError, stock: &Definition<L>) -> Error {
    let message = error.to_string();
    let unknown =
        message.lines().find(|line| line.contains("[E0011]")).and_then(|line| line.split('`').nth(1));
    let Some(pass) = stock.pass_names().find(|&name| Some(name) == unknown) else {
        return Error::new(message);
    };
    let (message, target) = (message.trim_end(), stock.name());
    Error::new(format!(
        "{message}\n\nhelp: `{target}` has `{pass}`, so write `import \"{target}.pipeline\";` and `for {target}`"
    ))
}
