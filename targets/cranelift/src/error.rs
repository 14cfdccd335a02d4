//! The crate's one error type, and the net under Cranelift's panics.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// Why a file could not be read, compiled, linked or run.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    message: String,
}

impl Error {
    /// An error with this message. The runtime adds the pass and the function to one that a pass returns.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string() }
    }

    pub(crate) fn at(file: &str, line: usize, message: impl fmt::Display) -> Self {
        Self::new(format_args!("{file}:{line}: {message}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The message, so that `?` in `main` and `unwrap` read well.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

thread_local! {
    static IN_CRANELIFT: Cell<bool> = const { Cell::new(false) };
}

/// Calls into Cranelift, which panics on much of the input that it does not support, and turns such a panic
/// into an error. Panics elsewhere are bugs, and are reported as usual.
pub(crate) fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IN_CRANELIFT.get() {
                report(info);
            }
        }));
    });

    let outer = IN_CRANELIFT.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IN_CRANELIFT.set(outer);
    outcome.unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or_else(|| payload.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("no reason given");
        Err(Error::new(format_args!("Cranelift cannot handle this input: {message}")))
    })
}
