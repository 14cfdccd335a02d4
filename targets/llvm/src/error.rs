//! Why LLVM, or a pipeline over it, failed.

use pipeline_runtime::ScheduleError;
use std::fmt;

/// A failure, with a message that names its cause. Passes written in Rust fail with it too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A failure with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<ScheduleError> for Error {
    fn from(error: ScheduleError) -> Self {
        Self(error.to_string())
    }
}
