//! `--print-before`, `--print-after`, `--print-changed` and `--only-unit`.

use super::coverage::Coverage;
use super::unwind::lock;
use crate::instrument::{Instrument, PassRun};
use pipeline_outline::did_you_mean;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

type Filter<'a> = Box<dyn Fn(&PassRun<'_>) -> bool + Sync + 'a>;

/// Writes [`Level::print`](crate::Level::print) of units, each under a line such as `=== after dce on main ===`.
///
/// A dump before or after a pass whose unit cannot be printed fails the run.
///
/// ```
/// # use pipeline_runtime::{Runner, driver::Dump};
/// let dump = Dump::new().after(|run| run.pass() == "dce").only_unit("main");
/// Runner::new().instrument(&dump);
/// ```
#[derive(Default)]
#[must_use]
pub struct Dump<'a> {
    before: Option<Filter<'a>>,
    after: Option<Filter<'a>>,
    changed: bool,
    /// Each name, and whether a pass that is watched has run on it.
    only: Vec<(String, AtomicBool)>,
    /// While there are such names, those of all units.
    seen: Mutex<BTreeSet<String>>,
    pub(super) coverage: Coverage,
}

impl<'a> Dump<'a> {
    /// One that prints nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Prints the unit before the runs that `filter` accepts.
    pub fn before(self, filter: impl Fn(&PassRun<'_>) -> bool + Sync + 'a) -> Self {
        Self { before: Some(Box::new(filter)), ..self }
    }

    /// Prints the unit after the runs that `filter` accepts.
    pub fn after(self, filter: impl Fn(&PassRun<'_>) -> bool + Sync + 'a) -> Self {
        Self { after: Some(Box::new(filter)), ..self }
    }

    /// Whether to print a unified diff for each run that changes its unit's text, whatever the pass says.
    pub fn changed(self, changed: bool) -> Self {
        Self { changed, ..self }
    }

    /// Prints only this unit and those inside it, and any others that are named in this way. A leading `%`, `@` or
    /// `$` may be left out.
    pub fn only_unit(mut self, name: impl Into<String>) -> Self {
        self.only.push((name.into(), AtomicBool::new(false)));
        self
    }

    /// The passes whose changes could not be shown, because their level cannot be printed.
    pub fn missed(&self) -> Vec<String> {
        self.coverage.missed()
    }

    /// The names given to [`only_unit`](Self::only_unit) that no watched run has matched.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.only
            .iter()
            .filter(|(_, matched)| !matched.load(Ordering::Relaxed))
            .map(|(name, _)| name.as_str())
    }

    /// Why the first unmatched name printed nothing.
    pub(super) fn complaint(&self) -> Option<String> {
        const SHOWN: usize = 12;

        let (name, seen) = (self.unmatched().next()?, lock(&self.seen));
        if seen.iter().any(|unit| is_called(unit, name)) {
            return Some(format!(
                "`--only-unit {name}` matches nothing: no pass to be printed ran on or in that unit"
            ));
        }
        let hint = did_you_mean(name, seen.iter().map(String::as_str));
        let shown: Vec<&str> = seen.iter().map(String::as_str).take(SHOWN).collect();
        let choices = match seen.len() {
            0 => "No pass ran".to_owned(),
            1..=SHOWN => format!("Passes ran on: {}", shown.join(", ")),
            all => format!("Passes ran on: {} and {} more", shown.join(", "), all - SHOWN),
        };
        Some(format!("`--only-unit {name}` matches no unit{hint}\n{choices}"))
    }

    fn is_chosen(&self, run: &PassRun<'_>) -> bool {
        let mut chosen = self.only.is_empty();
        for (name, matched) in &self.only {
            if run.units().iter().any(|unit| is_called(unit, name)) {
                matched.store(true, Ordering::Relaxed);
                chosen = true;
            }
        }
        chosen
    }
}

impl Instrument for Dump<'_> {
    fn pass(&self, run: &mut PassRun<'_>) {
        if !self.only.is_empty() {
            lock(&self.seen).extend(run.units().iter().map(|&unit| unit.to_owned()));
        }
        let accepts = |filter: &Option<Filter<'_>>| filter.as_ref().is_some_and(|filter| filter(run));
        let (before, after) = (accepts(&self.before), accepts(&self.after));
        if !((before || after || self.changed) && self.is_chosen(run)) {
            run.proceed();
            return;
        }
        if before {
            show(run, "before");
        }
        let old = self.changed.then(|| run.print()).flatten();
        if self.changed {
            self.coverage.note(run, old.is_some());
        }
        if run.proceed().is_none() {
            return;
        }
        if let Some(old) = old {
            let new = run.print().unwrap_or_default();
            if new != old {
                section(run, "changed by", &diff(&old, &new));
            }
        }
        if after {
            show(run, "after");
        }
    }
}

fn is_called(unit: &str, name: &str) -> bool {
    unit == name || unit.strip_prefix(['%', '@', '$']) == Some(name)
}

fn show(run: &mut PassRun<'_>, when: &str) {
    match run.print() {
        Some(text) => section(run, when, &text),
        None if run.is_unit_gone() => section(run, when, "(removed)"),
        None => {
            run.fail(format!("cannot print the unit {when} it: this IR does not print units of its level"))
        }
    }
}

fn section(run: &PassRun<'_>, title: &str, text: &str) {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    run.write(&format!("=== {title} {} on {} ===\n{text}{end}", run.pass(), run.unit()));
}

/// The hunks of a unified diff.
pub(super) fn diff(old: &str, new: &str) -> String {
    similar::TextDiff::from_lines(old, new).unified_diff().missing_newline_hint(false).to_string()
}
