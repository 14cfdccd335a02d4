//! The three ways to show a schedule.

mod json;
mod llvm;
mod spelling;
mod text;

use crate::{Schedule, ScheduleError};

pub use json::quote_json;
pub use spelling::{quote_name, quote_string};

/// How to print a [`Schedule`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A self-contained `.pipeline` file, with no options and no Rust bindings.
    #[default]
    Text,
    /// One line in the syntax of `opt -passes=`.
    Llvm,
    /// A JSON object.
    Json,
}

impl std::str::FromStr for Format {
    type Err = ScheduleError;

    fn from_str(name: &str) -> Result<Self, ScheduleError> {
        match name {
            "text" => Ok(Self::Text),
            "llvm" => Ok(Self::Llvm),
            "json" => Ok(Self::Json),
            _ => Err(ScheduleError::new(format!("`{name}` is not a format: use text, llvm or json"))),
        }
    }
}

impl Schedule {
    /// What runs, as `pipec print` shows it, without a last newline. For text that LLVM is to run, use
    /// [`try_print`](Self::try_print).
    pub fn print(&self, format: Format) -> String {
        match format {
            Format::Text => text::print(self),
            Format::Llvm => llvm::print(self),
            Format::Json => json::print(self),
        }
    }

    /// [`print`](Self::print), unless the text would mean another pipeline. Only [`Format::Llvm`] can fail: it cannot
    /// quote a `,`, a parenthesis, or a `;` inside one parameter. The error names the step.
    pub fn try_print(&self, format: Format) -> Result<String, ScheduleError> {
        if format == Format::Llvm {
            llvm::check(self, &self.body)?;
        }
        Ok(self.print(format))
    }
}
