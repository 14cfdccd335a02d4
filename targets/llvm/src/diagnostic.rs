//! What LLVM reports while it works.

use std::fmt;

/// An error, a warning or a remark of LLVM's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What happened. It may have several lines.
    pub message: String,
    /// For a remark, the name by which [`Config::remarks`](crate::Config::remarks) selects its pass.
    pub pass: Option<String>,
    /// The function that it is about.
    pub function: Option<String>,
    /// Its place in the input, in inline assembly, or in the source that the debug information names.
    pub location: Option<Location>,
    /// The number in the `!srcloc` of the inline assembly or the call that it is about, by which a front end finds its
    /// own source.
    pub srcloc: Option<u64>,
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The module was not compiled.
    Error,
    /// The module was compiled, but perhaps not as its author meant.
    Warning,
    /// What a pass did, or why it did not.
    Remark,
    /// More about the diagnostic before it, or text that LLVM would have printed on standard error.
    Note,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if it is not known.
    pub column: u32,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { file, line, column }) = &self.location {
            write!(f, "{file}:{line}:{column}: ")?;
        }
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => "remark",
            Severity::Note => "note",
        };
        write!(f, "{severity}: {}", self.message)
    }
}
