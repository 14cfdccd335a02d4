//! `pipec import-llvm`: from the text of LLVM's `-passes=` to a `.pipeline` file.
#![expect(
    clippy::result_large_err,
    reason = "a text has at most 100 errors, so boxing them would gain nothing"
)]

mod nest;
mod oracle;
mod registry;
mod text;
mod traps;
mod write;

use std::collections::BTreeMap;

use pipeline_dsl::internal::{Code, Diagnostic};

pub use oracle::Opt;
pub use registry::{Level, REGISTRY};

/// What [`import`] made of the text.
#[derive(Debug)]
pub struct Import {
    /// The `.pipeline` file, unless there are errors.
    pub file: Option<String>,
    /// Errors and warnings, in the order of the text.
    pub messages: Vec<Diagnostic>,
}

/// Imports `text` as a pipeline called `name`. `extra` gives the levels of passes that are not LLVM's own.
/// Without an `oracle`, no process is started.
pub fn import(text: &str, name: &str, extra: BTreeMap<String, Level>, oracle: Option<&Opt>) -> Import {
    let elements = match text::parse(text) {
        Ok(elements) => elements,
        Err(problem) => return Import { file: None, messages: vec![problem] },
    };
    let mut nester = nest::Nester { oracle, extra, problems: vec![] };
    let nodes = nester.root(&elements);
    let mut messages = nester.problems;
    if elements.is_empty() {
        messages.push(Diagnostic::new(Code::ToolError, "the text names no pass").help("try `default<O2>`"));
    }
    if write::ADAPTORS.contains(&name)
        || Level::from_name(name).is_some()
        || write::passes(&nodes).contains_key(name)
    {
        let message = format!("the pipeline cannot be called `{name}`, like one of its passes or blocks");
        messages.push(Diagnostic::new(Code::ToolError, message).help("choose another `--name`"));
    }
    messages.sort_by_key(Diagnostic::span);
    let file = messages.iter().all(|problem| !problem.is_error()).then(|| write::file(name, &nodes));
    Import { file, messages }
}
