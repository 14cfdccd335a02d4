//! Why the flags were refused.

use pipeline_outline::ScheduleError;
use std::fmt;

/// Flags that do not fit the pipeline. The message names the cause, and may have several lines.
#[derive(Clone, PartialEq, Eq)]
pub struct SetupError(String);

impl SetupError {
    /// An error of the driver's own, for [`Setup::prepare_with`](super::Setup::prepare_with).
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<ScheduleError> for SetupError {
    fn from(error: ScheduleError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The message, so that `?` in `main` and `unwrap` read well.
impl fmt::Debug for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SetupError {}
