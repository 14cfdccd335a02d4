//! How an edit names each pass of a schedule.
//!
//! `PASS[N]` stays right when other edits add instances. It counts the pipeline's text, with the instances that do not
//! run, which a schedule does not show. So marks are inserted before the instances, to see where each number is.

use crate::Result;
use crate::subjects::Subject;
use pipeline_runtime::{Instance, Schedule, Settings, Value};
use std::collections::BTreeMap;

/// A loaded file can declare only a pass that LLVM has. No pipeline uses this one, and the marks never run.
const MARK: &str = "print-function";
const LEVELS: &str = "module | cgscc | function | loop | loop-mssa | region | machine-function";

/// One for each of the schedule's first `count` passes.
pub fn anchors(subject: &Subject, schedule: &Schedule, count: usize) -> Result<Vec<String>> {
    let (registry, mut settings) = (pipeline_llvm::registry(), Settings::new());
    for (option, value) in schedule.options().filter(|(option, _)| option.fixed_at().is_none()) {
        settings.set(option.name(), value);
    }
    let names: Vec<String> = schedule.passes().iter().take(count).map(spelling).collect();
    let (mut found, mut tried) = (vec![None; count], BTreeMap::<&str, usize>::new());
    while found.contains(&None) {
        // Each pass that has no number yet shows that the text has one more instance.
        let mut marks = String::new();
        for (name, _) in names.iter().zip(&found).filter(|(_, number)| number.is_none()) {
            let number = tried.entry(name).or_default();
            *number += 1;
            marks +=
                &format!("insertBefore {name}[{number}] {{ {MARK}(of = {name:?}, number = {number}); }}\n");
        }
        let (file, target) = (subject.file, subject.target);
        let text = format!(
            "import \"{file}.pipeline\"; pass {MARK}(of: string, number: int): {LEVELS};
            target marked extends {target} {{ {marks} }}"
        );
        let marked = registry.load_text(&text, "marked")?.schedule(settings.clone())?;
        let mut next = 0;
        for pass in marked.passes() {
            let arguments: Vec<&Value> = pass.args().map(|(_, value)| value).collect();
            match arguments[..] {
                _ if pass.name() != MARK => next += 1,
                [of, number] if names.get(next) == Some(&of.to_string()) => {
                    found[next] = Some(number.to_string())
                }
                _ => {}
            }
        }
    }
    Ok(names
        .iter()
        .zip(found)
        .map(|(name, number)| format!("{name}[{}]", number.unwrap_or_default()))
        .collect())
}

pub fn spelling(pass: &Instance<'_>) -> String {
    let name = pass.anchor_name();
    if name.contains('<') { format!("{name:?}") } else { name.to_owned() }
}
