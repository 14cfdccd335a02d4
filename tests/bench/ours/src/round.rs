//! What a case is, and how it is timed.

use std::time::Duration;

use cpu_time::ThreadTime;

/// One round of a case, whose input is ready. It gives the CPU time of the part that counts.
pub type Round = Box<dyn FnMut() -> Duration>;

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = ThreadTime::now();
    let result = work();
    (result, start.elapsed())
}
