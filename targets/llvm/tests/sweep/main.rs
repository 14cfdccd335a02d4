//! Tries edits of the stock pipelines on real code, to find those that the checks accept and that fail.
//!
//! ```sh
//! cargo test -p pipeline-llvm --test sweep -- sweep x86 --sample 500
//! ```
//!
//! `sweep --help` lists the flags. As a test, it tries a small seeded sample. With `PIPELINE_CORPUS`, the code includes
//! zlib and Lua. Each result is logged, so a second run tries only what is new or failed, and is still accepted.

mod anchors;
mod edits;
mod optimizer;
mod optimizer_sample;
mod pieces;
mod plan;
mod random;
mod sample;
mod subjects;
mod supervisor;
mod trial;

use plan::Plan;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<ExitCode> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match words.first().map(String::as_str) {
        Some("sweep") => {
            let mut failures = 0;
            for plan in Plan::parse(&words) {
                failures += supervisor::sweep(&plan)?.failures.len();
            }
            return Ok(ExitCode::from(u8::from(failures > 0)));
        }
        Some(supervisor::WORKER) => trial::serve(&Plan::parse(&words[2..]).remove(words[1].parse()?))?,
        // The words are a filter for the other tests' harness.
        _ if words.iter().any(|word| !word.starts_with('-') || word == "--list") => {}
        _ => sample::run()?,
    }
    Ok(ExitCode::SUCCESS)
}
