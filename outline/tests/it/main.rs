//! What can be done with a schedule: finding passes, cutting it, printing it and skipping passes.

mod anchors;
mod describe;
mod essential;
mod printing;
mod properties;
mod slices;

use pipeline_dsl::internal::{MemoryLoader, Request, Root, compile};
use pipeline_outline::{Schedule, Settings};
use std::sync::Arc;

/// The schedule of the last pipeline or target of a file, or the file's errors.
fn try_schedule(text: &str, settings: &Settings) -> Result<Schedule, String> {
    let root = Root::Text { name: "t".to_owned(), text: text.to_owned(), base: "".into() };
    let mut compilation = compile(&Request::new(root), &mut MemoryLoader::default());
    if compilation.has_errors() {
        return Err(compilation.render(false));
    }
    let outline = compilation.program.pipelines.pop().unwrap().expansion.unwrap().outline;
    Ok(Arc::new(outline).select(settings).unwrap())
}

#[track_caller]
fn schedule(text: &str) -> Schedule {
    try_schedule(text, &Settings::new()).unwrap_or_else(|errors| panic!("{errors}\n{text}"))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, pipeline_outline::ScheduleError>, parts: &[&str]) {
    let message = result.err().expect("it was accepted").to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in:\n{message}");
    }
}
