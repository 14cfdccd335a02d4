//! What a driver can say of a run that crashes.

use super::flags::Flags;
use super::script::shell_quote;
use crate::naming;
use pipeline_outline::{Cut, Instance, Schedule, StepId};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// A run as a crash report describes it. A crash in foreign code does not unwind, so a driver keeps this where its
/// signal handler finds it. Nothing is worked out until then.
#[derive(Clone, Debug)]
pub struct Scene {
    whole: Schedule,
    stock: Schedule,
    /// `None` if the run has no command line.
    pub(super) command: Option<(Flags, Script)>,
}

/// The script of the reproducer, while a run has one.
pub(super) type Script = Arc<Mutex<Option<Box<Path>>>>;

impl Scene {
    /// For a run of `schedule`, which is `stock` with someone's edits. [`Driver::scene`](super::Driver::scene) also
    /// knows the flags.
    pub fn new(schedule: &Schedule, stock: &Schedule) -> Self {
        Self { whole: schedule.clone(), stock: stock.clone(), command: None }
    }

    /// The step with this [id](Instance::id) as an anchor, and where it is written.
    pub fn step(&self, id: usize) -> Option<String> {
        let index = self.whole.passes().iter().position(|pass| pass.id() == id)?;
        Some(cite(&self.whole).swap_remove(index))
    }

    /// A line for each pass that the stock schedule lacks (`+`) or alone has (`-`), and for each flag that skips passes.
    pub fn edits(&self) -> Vec<String> {
        let keys = |schedule: &Schedule| schedule.passes().iter().map(key).collect::<Vec<_>>();
        let (old, new) = (cite(&self.stock), cite(&self.whole));
        let mut lines = Vec::new();
        for change in capture_diff_slices(Algorithm::Myers, &keys(&self.stock), &keys(&self.whole)) {
            if change.tag() != DiffTag::Equal {
                lines.extend(old[change.old_range()].iter().map(|step| format!("- {step}")));
                lines.extend(new[change.new_range()].iter().map(|step| format!("+ {step}")));
            }
        }
        let Some((flags, _)) = &self.command else { return lines };
        lines.extend(flags.set.iter().map(|(option, value)| format!("--set {option}={value}")));
        lines.extend(flags.disable_pass.iter().map(|anchor| format!("--disable-pass {anchor}")));
        for (end, cut) in [("start", &flags.start), ("stop", &flags.stop)] {
            lines.extend(cut.iter().map(|cut| match cut {
                Cut::Before(anchor) => format!("--{end}-before {anchor}"),
                Cut::After(anchor) => format!("--{end}-after {anchor}"),
            }));
        }
        lines.extend(flags.bisect_limit.map(|limit| format!("--bisect-limit {limit}")));
        lines
    }

    /// A shell command that repeats the run: the reproducer's script, or else the process's own command line with the
    /// flag that leaves a reproducer.
    pub fn command(&self) -> Option<String> {
        let words = match self.command.as_ref()?.1.try_lock().ok()?.as_deref() {
            Some(script) => vec!["sh".into(), script.as_os_str().to_owned()],
            None => {
                let mut words: Vec<_> = std::env::args_os().collect();
                // It must come before any `--`.
                let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
                words.insert(end, "--reproducer=crash".into());
                words
            }
        };
        let words: Vec<_> = words.iter().map(|word| shell_quote(word)).collect();
        Some(String::from_utf8_lossy(&words.join(&b' ')).into_owned())
    }
}

/// `ANCHOR (FILE:LINE)` for each pass.
fn cite(schedule: &Schedule) -> Vec<String> {
    let anchors = naming::instances(schedule);
    let cite = |pass: &Instance<'_>| format!("{} ({})", anchors[&StepId::new(pass.id())], pass.location());
    schedule.passes().iter().map(cite).collect()
}

/// What is the same for one pass in two schedules.
fn key(pass: &Instance<'_>) -> (String, Vec<String>) {
    (pass.name().to_owned(), pass.args().map(|(_, value)| value.to_string()).collect())
}
