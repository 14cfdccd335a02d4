//! What instruments need in order to outlast a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Instruments still report after a pass has panicked.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `body`, and then `after` even if it panics. `after` is shown the result, or `None` after a panic.
pub(super) fn finally<T: ?Sized, R>(
    subject: &mut T,
    body: impl FnOnce(&mut T) -> R,
    after: impl FnOnce(&mut T, Option<&R>),
) -> R {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| body(subject)));
    after(subject, result.as_ref().ok());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
