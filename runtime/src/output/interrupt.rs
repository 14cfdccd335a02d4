//! Holds an interrupt back while temporary files exist, so that none is left behind.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

struct State {
    /// While this is set, a signal ends the process as it would without us.
    immediate: Arc<AtomicBool>,
    /// The signal that was held back, or 0.
    received: Arc<AtomicUsize>,
    holders: Mutex<usize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State { immediate: Arc::new(true.into()), received: Arc::default(), holders: Mutex::new(0) };
    // Without the handlers a signal still ends the process, only less tidily.
    for signal in [SIGINT, SIGTERM] {
        let _ = flag::register_conditional_default(signal, Arc::clone(&state.immediate));
        let _ = flag::register_usize(signal, Arc::clone(&state.received), signal as usize);
    }
    // With a handler, passing the limit on a file's size is an error of `write`, like a full disk.
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    state
});

/// While one of these lives, an interrupt only sets [`received`].
pub struct Deferred(());

/// Holds interrupts back.
pub fn defer() -> Deferred {
    let mut holders = STATE.holders.lock().unwrap_or_else(PoisonError::into_inner);
    *holders += 1;
    STATE.immediate.store(false, Ordering::SeqCst);
    Deferred(())
}

/// Whether an interrupt is waiting.
pub fn received() -> bool {
    STATE.received.load(Ordering::SeqCst) != 0
}

impl Drop for Deferred {
    fn drop(&mut self) {
        let mut holders = STATE.holders.lock().unwrap_or_else(PoisonError::into_inner);
        *holders -= 1;
        if *holders == 0 {
            STATE.immediate.store(true, Ordering::SeqCst);
            if received() {
                std::process::exit(128 + STATE.received.load(Ordering::SeqCst) as i32);
            }
        }
    }
}
