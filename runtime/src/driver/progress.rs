//! A line on the terminal while a long run goes on.

use super::unwind::lock;
use crate::instrument::{Instrument, PassRun};
use crate::output;
use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const DELAY: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(200);
/// A line that wraps cannot be erased, so it stays within the usual width.
const WIDTH: usize = 78;
const ERASE: &str = "\r\x1b[K";

#[derive(Default)]
pub(super) struct Progress {
    runs: AtomicU64,
    latest: Mutex<String>,
}

impl Progress {
    pub(super) fn has_terminal() -> bool {
        std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    /// Another thread draws, so that the clock goes on during one long pass.
    pub(super) fn show_during<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (_alive, ended) = mpsc::channel();
            // Without a thread there is only no progress.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || self.draw(&ended));
            work()
        })
    }

    fn draw(&self, ended: &Receiver<()>) {
        let (start, mut wait) = (Instant::now(), DELAY);
        while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            let (seconds, runs) = (start.elapsed().as_secs(), self.runs.load(Ordering::Relaxed));
            let line = format!("[{seconds}s, pass run {runs}] {}", lock(&self.latest));
            let line: String = line.chars().filter(|c| !c.is_control()).take(WIDTH).collect();
            output::stderr(format!("{ERASE}{line}"));
            wait = TICK;
        }
        if wait == TICK {
            output::stderr(ERASE);
        }
    }
}

impl Instrument for Progress {
    fn pass(&self, run: &mut PassRun<'_>) {
        self.runs.fetch_add(1, Ordering::Relaxed);
        if let Ok(mut latest) = self.latest.try_lock() {
            latest.clear();
            latest.extend([run.pass(), " on ", run.unit()]);
        }
        run.proceed();
    }
}
