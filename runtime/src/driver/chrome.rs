//! `--time-trace`.

use super::unwind::{finally, lock};
use crate::instrument::{AnalysisRun, Instrument, PassRun};
use pipeline_outline::quote_json;
use std::cmp::Reverse;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Records each run of a pass or an analysis in Chrome's Trace Event Format, which Perfetto shows as a timeline.
#[derive(Debug)]
pub struct ChromeTrace {
    origin: Instant,
    events: Mutex<Vec<Event>>,
}

#[derive(Debug)]
struct Event {
    category: &'static str,
    name: String,
    unit: String,
    thread: ThreadId,
    start: Duration,
    end: Duration,
}

impl Default for ChromeTrace {
    fn default() -> Self {
        Self { origin: Instant::now(), events: Mutex::default() }
    }
}

impl ChromeTrace {
    /// A trace whose clock starts now.
    pub fn new() -> Self {
        Self::default()
    }

    /// The trace so far, with a track for each thread. Each event has the category `pass`, `adaptor` or
    /// `analysis`, and the argument `unit`.
    pub fn to_json(&self) -> String {
        let mut events = lock(&self.events);
        // Viewers nest events by their order when two start together.
        events.sort_by_key(|event| (event.start, Reverse(event.end)));
        let (mut threads, mut lines) = (Vec::new(), Vec::new());
        for event in events.iter() {
            let known = threads.iter().position(|&thread| thread == event.thread);
            let tid = 1 + known.unwrap_or(threads.len());
            if known.is_none() {
                threads.push(event.thread);
                lines.push(format!(
                    r#"{{"ph":"M","name":"thread_name","pid":1,"tid":{tid},"args":{{"name":"thread {tid}"}}}}"#
                ));
            }
            lines.push(format!(
                r#"{{"ph":"X","name":{},"cat":"{}","pid":1,"tid":{tid},"ts":{},"dur":{},"args":{{"unit":{}}}}}"#,
                quote_json(&event.name),
                event.category,
                microseconds(event.start),
                microseconds(event.end - event.start),
                quote_json(&event.unit),
            ));
        }
        format!("{{\"traceEvents\":[\n{}\n]}}\n", lines.join(",\n"))
    }

    fn record(&self, category: &'static str, name: &str, unit: &str, body: impl FnOnce()) {
        let (name, unit, thread) = (name.to_owned(), unit.to_owned(), thread::current().id());
        let start = self.origin.elapsed();
        finally(
            &mut (),
            |()| body(),
            |(), _| {
                let end = self.origin.elapsed();
                lock(&self.events).push(Event { category, name, unit, thread, start, end });
            },
        );
    }
}

/// Exact, so that rounding never makes an inner event outlast the one around it.
fn microseconds(time: Duration) -> String {
    format!("{}.{:03}", time.as_micros(), time.subsec_nanos() % 1000)
}

impl Instrument for ChromeTrace {
    fn pass(&self, run: &mut PassRun<'_>) {
        self.record("pass", run.title(), run.unit(), || _ = run.proceed());
    }

    fn adaptor(&self, run: &mut PassRun<'_>) {
        self.record("adaptor", run.title(), run.unit(), || _ = run.proceed());
    }

    fn analysis(&self, run: &mut AnalysisRun<'_>) {
        self.record("analysis", run.analysis(), run.unit(), || run.proceed());
    }
}
