//! `--print-before`, `--print-after`, their `-all` forms and `--print-changed`.

use super::coverage::Coverage;
use super::folder::Folder;
use super::units::Units;
use crate::instrument::{Instrument, PassRun};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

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
    printer: Printer,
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
    pub fn changed(mut self, changed: bool) -> Self {
        self.printer.changed = changed;
        self
    }

    /// Prints only this unit and those inside it, and any others that are named in this way. A leading `%`, `@` or
    /// `$` may be left out.
    pub fn only_unit(mut self, name: impl Into<String>) -> Self {
        self.printer.units.add(&name.into());
        self
    }

    /// Writes each dump to a file of its own in this folder, such as `000001-after-dce-main.ir`. Numbers go on from
    /// those that are there already. `parallel` blocks then run on one thread.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.printer.folder = Some(Folder::new(folder.into()));
        self
    }

    /// The passes whose changes could not be shown, because their level cannot be printed.
    pub fn missed(&self) -> Vec<String> {
        self.printer.coverage.missed()
    }

    /// The names given to [`only_unit`](Self::only_unit) that no watched run has matched.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.printer.units.unmatched()
    }

    fn wishes(&self, run: &PassRun<'_>) -> [Wish; 2] {
        [&self.before, &self.after].map(|filter| match filter {
            Some(filter) if filter(run) => Wish::Must,
            _ => Wish::No,
        })
    }
}

impl Instrument for Dump<'_> {
    fn pass(&self, run: &mut PassRun<'_>) {
        self.printer.watch(run, self.wishes(run), self.printer.changed);
    }

    fn adaptor(&self, run: &mut PassRun<'_>) {
        self.printer.watch(run, self.wishes(run), false);
    }

    fn needs_one_thread(&self) -> bool {
        self.printer.folder.is_some()
    }
}

/// The dump that the flags ask for. With no closures, it can be sent to another thread.
pub(super) struct AskedDump {
    /// Before and after.
    pub(super) points: [Points; 2],
    pub(super) printer: Printer,
}

impl Instrument for AskedDump {
    fn pass(&self, run: &mut PassRun<'_>) {
        self.printer.watch(run, self.points.each_ref().map(|points| points.wish(run)), self.printer.changed);
    }

    /// Its passes have shown its changes.
    fn adaptor(&self, run: &mut PassRun<'_>) {
        self.printer.watch(run, self.points.each_ref().map(|points| points.wish(run)), false);
    }

    fn needs_one_thread(&self) -> bool {
        self.printer.folder.is_some()
    }
}

/// The instances on one side of which the unit is printed.
pub(super) struct Points {
    all: bool,
    by_phase: HashMap<String, HashSet<usize>>,
}

impl Points {
    pub(super) fn new(all: bool) -> Self {
        Self { all, by_phase: HashMap::new() }
    }

    pub(super) fn add(&mut self, phase: Option<&str>, instances: Vec<usize>) {
        self.by_phase.entry(phase.unwrap_or_default().to_owned()).or_default().extend(instances);
    }

    fn wish(&self, run: &PassRun<'_>) -> Wish {
        match (self.by_phase.get(run.phase().unwrap_or_default()), run.instance()) {
            (Some(named), Some(instance)) if named.contains(&instance.id()) => Wish::Must,
            _ if self.all => Wish::IfPrintable,
            _ => Wish::No,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wish {
    No,
    IfPrintable,
    Must,
}

/// How dumps are written, whatever chooses the runs.
#[derive(Default)]
pub(super) struct Printer {
    pub(super) changed: bool,
    pub(super) units: Units,
    pub(super) folder: Option<Folder>,
    pub(super) coverage: Coverage,
}

impl Printer {
    fn watch(&self, run: &mut PassRun<'_>, [before, after]: [Wish; 2], changes: bool) {
        if !self.units.admit(run, before != Wish::No || after != Wish::No || changes) {
            run.proceed();
            return;
        }
        self.show(run, "before", before);
        let old = changes.then(|| run.print()).flatten();
        if changes {
            self.coverage.note(run, old.is_some());
        }
        if run.proceed().is_none() {
            return;
        }
        if let Some(old) = old {
            let new = run.print().unwrap_or_default();
            if new != old {
                self.section(run, "changed by", "diff", &diff(&old, &new));
            }
        }
        self.show(run, "after", after);
    }

    fn show(&self, run: &mut PassRun<'_>, when: &str, wish: Wish) {
        if wish == Wish::No {
            return;
        }
        let text = run.print().or_else(|| run.is_unit_gone().then(|| "(removed)".to_owned()));
        if wish == Wish::IfPrintable {
            self.coverage.note(run, text.is_some());
        }
        match text {
            Some(text) => self.section(run, when, "ir", &text),
            None if wish == Wish::IfPrintable => {}
            None => run
                .fail(format!("cannot print the unit {when} it: this IR does not print units of its level")),
        }
    }

    fn section(&self, run: &mut PassRun<'_>, when: &str, extension: &str, text: &str) {
        let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        let Some(folder) = &self.folder else {
            return run.write(&format!("=== {when} {} on {} ===\n{text}{end}", run.title(), run.unit()));
        };
        let words = [&when.replace(' ', "-"), run.anchor(), run.unit()];
        if let Err(error) = folder.write(&words, extension, &format!("{text}{end}")) {
            run.fail(error.to_string());
        }
    }
}

/// The hunks of a unified diff.
pub(super) fn diff(old: &str, new: &str) -> String {
    similar::TextDiff::from_lines(old, new).unified_diff().missing_newline_hint(false).to_string()
}
