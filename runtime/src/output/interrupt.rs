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
    for signal in [SIGINT, SIGTERM].into_iter().chain(unless_ignored()) {
        let _ = flag::register_conditional_default(signal, Arc::clone(&state.immediate));
        let _ = flag::register_usize(signal, Arc::clone(&state.received), signal as usize);
    }
    // With a handler, passing the limit on a file's size is an error of `write`, like a full disk.
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    state
});

/// `nohup` and a shell's `&` have a program ignore these signals, which a handler would undo.
#[cfg(target_os = "linux")]
fn unless_ignored() -> impl Iterator<Item = i32> {
    use signal_hook::consts::{SIGHUP, SIGQUIT};

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    [SIGHUP, SIGQUIT].into_iter().filter(move |signal| mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 0))
}

/// Other systems tell only `unsafe` code whether a signal is ignored.
#[cfg(not(target_os = "linux"))]
fn unless_ignored() -> impl Iterator<Item = i32> {
    std::iter::empty()
}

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

impl Deferred {
    /// Runs `save` as if no interrupt had come so far, so that it can write a file.
    pub fn despite<T>(&self, save: impl FnOnce() -> T) -> T {
        let signal = STATE.received.swap(0, Ordering::SeqCst);
        let saved = save();
        STATE.received.fetch_max(signal, Ordering::SeqCst);
        saved
    }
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
