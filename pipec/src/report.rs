//! Errors and warnings, on standard error, for people or as JSON.

use std::collections::HashSet;
use std::io::{self, IsTerminal};

use clap::ColorChoice;
use pipeline_dsl::internal::{Code, Diagnostic, SourceMap};
use pipeline_runtime::output;

use crate::args::MessageFormat;

/// Why a command did not succeed.
pub enum Failure {
    /// The user has been told already.
    Reported,
    Input(String),
    Usage(String),
}

impl From<pipeline_outline::ScheduleError> for Failure {
    fn from(error: pipeline_outline::ScheduleError) -> Self {
        Self::Input(error.to_string())
    }
}

/// The runtime's errors of output name their file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Input(error.to_string())
    }
}

/// `1 pass`, `2 passes`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Replaces the last line of a terminal.
pub fn progress(line: &str) {
    if io::stderr().is_terminal() {
        output::stderr(format!("\r{line:76}\r"));
    }
}

pub struct Reporter {
    format: MessageFormat,
    color: ColorChoice,
    /// A file that several others import is reported on once.
    seen: HashSet<String>,
}

impl Reporter {
    pub fn new(format: MessageFormat, color: ColorChoice) -> Self {
        Self { format, color, seen: HashSet::new() }
    }

    pub fn colors(&self, stream: &impl IsTerminal) -> bool {
        let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match self.color {
            ColorChoice::Auto => !is_set("NO_COLOR") && stream.is_terminal(),
            choice => choice == ColorChoice::Always,
        }
    }

    pub fn diagnostics(&mut self, diagnostics: &[Diagnostic], sources: &SourceMap) {
        for diagnostic in diagnostics {
            let end = if diagnostic.code.id().is_empty() { "\n" } else { "\n\n" };
            let text = match self.format {
                MessageFormat::Human => diagnostic.render(sources, self.colors(&io::stderr())) + end,
                MessageFormat::Json => diagnostic.to_json(sources) + "\n",
            };
            if self.seen.insert(text.clone()) {
                output::stderr(&text);
            }
        }
    }

    pub fn warn(&mut self, text: String, help: impl Into<String>) {
        self.diagnostics(&[Diagnostic::new(Code::ToolWarning, text).help(help)], &SourceMap::default());
    }

    /// Says what has not been said yet, and gives the exit status.
    pub fn fail(&mut self, failure: Failure) -> u8 {
        if let Failure::Input(text) | Failure::Usage(text) = &failure {
            self.diagnostics(&[Diagnostic::new(Code::ToolError, text)], &SourceMap::default());
        }
        if matches!(failure, Failure::Usage(_)) { 2 } else { 1 }
    }
}
