//! Holds an interrupt back while temporary files exist, so that none is left behind.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

struct Flags {
    /// While this is set, a signal ends the process as it would without us.
    immediate: Arc<AtomicBool>,
    received: Arc<AtomicBool>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { immediate: Arc::new(AtomicBool::new(true)), received: Arc::default() };
    for signal in [SIGINT, SIGTERM] {
        // Without the handlers an interrupt still ends the process, only less tidily.
        let _ = flag::register_conditional_default(signal, Arc::clone(&flags.immediate));
        let _ = flag::register(signal, Arc::clone(&flags.received));
    }
    flags
});

/// While this lives, an interrupt only sets [`received`].
pub struct Deferred {
    was_immediate: bool,
}

pub fn defer() -> Deferred {
    Deferred { was_immediate: FLAGS.immediate.swap(false, Ordering::SeqCst) }
}

pub fn received() -> bool {
    FLAGS.received.load(Ordering::SeqCst)
}

impl Drop for Deferred {
    fn drop(&mut self) {
        FLAGS.immediate.store(self.was_immediate, Ordering::SeqCst);
        if self.was_immediate && received() {
            std::process::exit(130);
        }
    }
}
