//! Passes as LLVM prints them. Each pass object prints itself, so this shows what our steps really are to LLVM.

use crate::error::Result;
use crate::ffi;
use crate::optimizing::{OPTIMIZER, Optimizing};
use pipeline_runtime::Schedule;
use pipeline_runtime::describe::{BlockKind, Step};

/// A schedule of LLVM's optimizer, as `-print-pipeline-passes` would print it.
pub fn describe(session: ffi::Session, schedule: &Schedule) -> Result<String> {
    Printer { session, steps: Optimizing::new(session, true) }.list(schedule.steps())
}

/// The same for a text of `-passes=`, or LLVM's complaint. `level` is that of the block that it stands in.
pub fn printed(session: ffi::Session, level: Option<&str>, text: &str) -> Result<String> {
    let (before, after) = match level {
        None => (String::new(), ""),
        Some(level @ ("loop" | "loop-mssa")) => (format!("function({level}("), "))"),
        Some(level) => (format!("{level}("), ")"),
    };
    let whole = ffi::pl_print_passes(session, format!("{before}{text}{after}").as_str().into()).text();
    ffi::check_error()?;
    let inner = whole.strip_prefix(&before).and_then(|inner| inner.strip_suffix(after));
    Ok(inner.unwrap_or(&whole).to_owned())
}

struct Printer {
    session: ffi::Session,
    steps: Optimizing,
}

impl Printer {
    fn list<'a>(&self, steps: impl Iterator<Item = Step<'a>>) -> Result<String> {
        let mut words = steps.map(|step| self.step(step)).collect::<Result<Vec<_>>>()?;
        words.retain(|word| !word.is_empty());
        Ok(words.join(","))
    }

    fn step(&self, step: Step<'_>) -> Result<String> {
        let (made, inner) = match step {
            Step::Pass(pass) => (Some(self.steps.make_pass(&pass)?), String::new()),
            Step::Block(block) => {
                let mut steps: Vec<Step<'_>> = block.steps().collect();
                // LLVM does not print what its inliner runs after the walk.
                let is_walk = |step: &Step<'_>| matches!(step, Step::Block(block) if block.name() == "cgscc");
                if let Some(walk) =
                    steps.iter().rposition(is_walk).filter(|_| block.name() == "inline-advisor")
                {
                    steps.truncate(walk + 1);
                }
                let inner = self.list(steps.into_iter())?;
                match block.kind() {
                    BlockKind::Walk { .. } => (self.steps.make_walk(block)?, inner),
                    BlockKind::Adaptor if block.name() == OPTIMIZER => return Ok(inner),
                    BlockKind::Adaptor => (Some(self.steps.make_adaptor(&block.head())?), inner),
                    BlockKind::Repeat { rounds, .. } => return Ok(format!("repeat<{rounds}>({inner})")),
                    _ => return Ok(format!("{}({inner})", block.name())),
                }
            }
            _ => (None, String::new()),
        };
        Ok(made.map_or_else(String::new, |made| {
            ffi::pl_print_step(self.session, made, inner.as_str().into()).text()
        }))
    }
}

/// What each text has at the first place where they differ.
pub fn difference(theirs: &str, ours: &str) -> Option<(String, String)> {
    let (theirs, ours) = (words(theirs), words(ours));
    let place = (0..theirs.len().max(ours.len())).find(|&index| theirs.get(index) != ours.get(index))?;
    let show = |words: &[&str]| match words.get(place) {
        None | Some(&")") => "nothing more".to_owned(),
        Some(word) => format!("`{}`", word.trim_end_matches('(')),
    };
    Some((show(&theirs), show(&ours)))
}

/// Each pass, each `NAME(` and each `)`, but for the blocks that are empty.
fn words(text: &str) -> Vec<&str> {
    let mut words: Vec<&str> = Vec::new();
    for piece in text.split_inclusive([',', '(', ')']) {
        words.extend(Some(piece.trim_end_matches([',', ')'])).filter(|word| !word.is_empty()));
        if piece.ends_with(')') && words.pop_if(|last| last.ends_with('(')).is_none() {
            words.push(")");
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn only_empty_blocks_make_no_difference() {
        assert_eq!(difference("a,function(),cgscc(function(),,b)", "a,cgscc(b)"), None);
        let pair = |theirs: &str, ours: &str| Some((theirs.to_owned(), ours.to_owned()));
        assert_eq!(difference("function(a,b)", "function(a),function(b)"), pair("`b`", "nothing more"));
        assert_eq!(
            difference("function<eager-inv>(a)", "function(a)"),
            pair("`function<eager-inv>`", "`function`")
        );
        assert_eq!(difference("a<x>", "a<y>"), pair("`a<x>`", "`a<y>`"));
    }
}
