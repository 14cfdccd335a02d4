//! What instruments need in order to outlast a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Instruments still report after a pass has panicked.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `body`, and then `after` even if it panics. `after` is told whether it did.
pub(super) fn finally<T: ?Sized>(
    subject: &mut T,
    body: impl FnOnce(&mut T),
    after: impl FnOnce(&mut T, bool),
) {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| body(subject)));
    after(subject, result.is_err());
    if let Err(panic) = result {
        std::panic::resume_unwind(panic);
    }
}
