//! A line on the terminal while a long run goes on.

use super::unwind::lock;
use crate::instrument::{Instrument, PassRun};
use crate::output;
use std::io::IsTerminal;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::{Duration, Instant};

const DELAY: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(200);
/// A line that wraps cannot be erased, so it stays within the usual width.
const WIDTH: usize = 78;
const ERASE: &str = "\r\x1b[K";

/// One thread draws for all runs, so that the clock goes on during one long pass and a short run costs little.
pub(super) struct Progress {
    board: Arc<Board>,
    drawer: Once,
}

#[derive(Default)]
struct Board {
    passes: AtomicU64,
    latest: Mutex<String>,
    line: Mutex<Line>,
}

#[derive(Default)]
struct Line {
    /// How many runs are going on, and since when any has been.
    runs: usize,
    since: Option<Instant>,
    is_drawn: bool,
}

/// A run that is going on.
pub(super) struct Shown<'a>(&'a Board);

impl Default for Progress {
    fn default() -> Self {
        Self { board: Arc::default(), drawer: Once::new() }
    }
}

impl Progress {
    pub(super) fn has_terminal() -> bool {
        std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    pub(super) fn show(&self) -> Shown<'_> {
        self.drawer.call_once(|| {
            let board = Arc::downgrade(&self.board);
            // Without a thread there is only no progress.
            let _ = std::thread::Builder::new().spawn(move || while draw(&board).is_some() {});
        });
        let mut line = lock(&self.board.line);
        line.runs += 1;
        line.since.get_or_insert_with(Instant::now);
        Shown(&self.board)
    }
}

/// Waits and draws once. Gives `None` when the driver is gone.
fn draw(board: &Weak<Board>) -> Option<()> {
    std::thread::sleep(TICK);
    let board = board.upgrade()?;
    let mut line = lock(&board.line);
    if let Some(time) = line.since.map(|since| since.elapsed()).filter(|&time| time >= DELAY) {
        let passes = board.passes.load(Ordering::Relaxed);
        let text = format!("[{}s, pass run {passes}] {}", time.as_secs(), lock(&board.latest));
        let text: String = text.chars().filter(|c| !c.is_control()).take(WIDTH).collect();
        output::stderr(format!("{ERASE}{text}"));
        line.is_drawn = true;
    }
    Some(())
}

impl Drop for Shown<'_> {
    fn drop(&mut self) {
        let mut line = lock(&self.0.line);
        line.runs -= 1;
        if std::mem::take(&mut line.is_drawn) {
            output::stderr(ERASE);
        }
        if line.runs == 0 {
            line.since = None;
        }
    }
}

impl Instrument for Progress {
    fn pass(&self, run: &mut PassRun<'_>) {
        self.board.passes.fetch_add(1, Ordering::Relaxed);
        if let Ok(mut latest) = self.board.latest.try_lock() {
            latest.clear();
            latest.extend([run.title(), " on ", run.unit()]);
        }
        run.proceed();
    }
}
