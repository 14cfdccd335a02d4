//! The instruments that the flags ask for, and what they have to say at the end.

use super::bisect::Bisect;
use super::check::{CheckPasses, VerifyEach};
use super::chrome::ChromeTrace;
use super::coverage::Coverage;
use super::dump::{AskedDump, Points, Printer};
use super::flags::Flags;
use super::folder::Folder;
use super::timer::Timer;
use super::trace::{NamePanics, Trace};
use super::units::Units;
use super::unwind::lock;
use crate::instrument::Instrument;
use crate::output;
use crate::runner::Counter;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

pub(super) struct Kit {
    pub(super) bisect: Option<Bisect>,
    verify: Option<VerifyEach>,
    check: Option<CheckPasses>,
    dump: Option<AskedDump>,
    /// The flag that dumps whatever can be printed.
    dump_flag: &'static str,
    name_panics: Option<NamePanics>,
    trace: Option<Trace>,
    chrome: Option<(ChromeTrace, PathBuf)>,
    timer: Option<Timer>,
    counters: Option<Mutex<Counters>>,
}

/// By pass and name.
type Counters = BTreeMap<(String, &'static str), u64>;

impl Kit {
    pub(super) fn new(flags: &Flags, before: Points, after: Points) -> Self {
        let units = || Units::listed(&flags.only_unit);
        let printer = || Printer {
            changed: flags.print_changed,
            units: units(),
            folder: flags.print_dir.clone().map(Folder::new),
            coverage: Coverage::default(),
        };
        Self {
            bisect: flags.bisect_limit.map(|limit| Bisect::of(limit, units())),
            verify: flags.verify_each.then(VerifyEach::new),
            check: flags.check_passes.then(CheckPasses::new),
            dump: flags.dumps().then(|| AskedDump { points: [before, after], printer: printer() }),
            dump_flag: match flags {
                Flags { print_changed: true, .. } => "--print-changed",
                Flags { print_after_all: true, .. } => "--print-after-all",
                _ => "--print-before-all",
            },
            name_panics: (flags.trace || flags.reproducer.is_some()).then_some(NamePanics),
            trace: flags.trace.then(|| Trace::of(units())),
            chrome: flags.time_trace.clone().map(|file| (ChromeTrace::new(), file)),
            timer: flags.time_passes.then(Timer::new),
            counters: flags.stats.then(Mutex::default),
        }
    }

    /// Outermost first. A skipped pass is seen by none; broken IR is dumped before it is refused; nothing is
    /// written within a trace line; and the clocks measure only the pass.
    pub(super) fn instruments<'a>(
        &'a self,
        others: impl Iterator<Item = &'a dyn Instrument>,
    ) -> Vec<&'a dyn Instrument> {
        fn erased<I: Instrument>(instrument: Option<&I>) -> Option<&dyn Instrument> {
            Some(instrument?)
        }
        let inner = [
            erased(self.verify.as_ref()),
            erased(self.check.as_ref()),
            erased(self.dump.as_ref()),
            erased(self.name_panics.as_ref()),
            erased(self.trace.as_ref()),
            erased(self.chrome.as_ref().map(|(chrome, _)| chrome)),
            erased(self.timer.as_ref()),
        ];
        erased(self.bisect.as_ref()).into_iter().chain(others).chain(inner.into_iter().flatten()).collect()
    }

    pub(super) fn add_counters<'a>(&self, counters: impl Iterator<Item = Counter<'a>>) {
        let Some(mut totals) = self.counters.as_ref().map(lock) else { return };
        for counter in counters {
            let total = totals.entry((counter.pass.to_owned(), counter.name)).or_default();
            *total = total.saturating_add(counter.value);
        }
    }

    pub(super) fn report(&self) -> String {
        let reports = [
            self.bisect.as_ref().map(Bisect::to_string),
            self.counters.as_ref().map(|counters| counter_table(&lock(counters))),
            self.timer.as_ref().map(Timer::to_string),
        ];
        reports.into_iter().flatten().collect()
    }

    pub(super) fn write_files(&self) -> io::Result<()> {
        self.chrome.as_ref().map_or(Ok(()), |(chrome, file)| output::file(file, chrome.to_json()))
    }

    /// An error for a flag that came to nothing, or else warnings for those that missed some passes.
    pub(super) fn verdict(&self) -> Result<String, String> {
        // Each of these sees all the runs that the next one does.
        let units = (self.bisect.as_ref().map(|bisect| &bisect.units))
            .or(self.trace.as_ref().map(|trace| &trace.units))
            .or(self.dump.as_ref().map(|dump| &dump.printer.units));
        if let Some(complaint) = units.and_then(Units::complaint) {
            return Err(complaint);
        }
        let coverages: [(Option<&Coverage>, &str, &str); 3] = [
            (
                self.verify.as_ref().map(|verify| &verify.coverage),
                "--verify-each",
                "verified (`Level::verify`)",
            ),
            (self.check.as_ref().map(|check| &check.coverage), "--check-passes", "printed (`Level::print`)"),
            (
                self.dump.as_ref().map(|dump| &dump.printer.coverage),
                self.dump_flag,
                "printed (`Level::print`)",
            ),
        ];
        let mut warnings = String::new();
        for (coverage, flag, done) in coverages {
            let Some(coverage) = coverage else { continue };
            let missed: Vec<String> = coverage.missed().iter().map(|pass| format!("`{pass}`")).collect();
            let reason = format!("the units of {} cannot be {done}", missed.join(", "));
            match (missed.is_empty(), coverage.served_any()) {
                (true, _) => {}
                (false, true) => warnings += &format!("warning: {flag} missed some passes: {reason}\n"),
                (false, false) => return Err(format!("{flag} does not work on this IR: {reason}")),
            }
        }
        Ok(warnings)
    }
}

fn counter_table(counters: &Counters) -> String {
    if counters.is_empty() {
        return "No pass counted anything.\n".to_owned();
    }
    let width = counters.keys().map(|(pass, _)| pass.chars().count()).fold("Pass".len(), usize::max);
    let rows = counters.iter().map(|((pass, name), value)| format!("{value:>10}  {pass:width$}  {name}\n"));
    format!("{:>10}  {:width$}  Counter\n{}", "Count", "Pass", rows.collect::<String>())
}
