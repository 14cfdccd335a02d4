//! `pipec reduce`: the smallest valid pipeline on which a command still fails.

mod search;
mod shell;

use std::collections::HashSet;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitStatus;

use pipeline_outline::{Format, Schedule, StepId};
use pipeline_runtime::output::{self, interrupt};

use crate::Failure;
use crate::report::counted;

/// The reduced pipeline, as a self-contained file. With `same_status`, only the first failure's status counts.
pub fn reduce(schedule: &Schedule, command: &str, same_status: bool) -> Result<String, Failure> {
    // Declared first, so that the folder is gone before an interrupt takes effect.
    let _deferred = interrupt::defer();
    let folder = tempfile::Builder::new().prefix("pipec-reduce-").tempdir().map_err(cannot_test)?;
    let mut test =
        Test { schedule, script: shell::script(command), folder: folder.path(), status: None, runs: 0 };

    let status = test.run(&HashSet::new())?;
    if status.success() || matches!(status.code(), Some(126 | 127)) {
        let problem = if status.success() {
            "the test command succeeds on the whole pipeline, so there is nothing to reduce; it must fail while the fault shows"
        } else {
            "the shell could not run the test command"
        };
        return Err(Failure::Input(format!("{problem}{}", test.last_output())));
    }
    test.status = same_status.then_some(status);
    let passes = schedule.passes();
    let optional: Vec<_> =
        passes.iter().filter(|pass| !pass.is_required()).map(|pass| StepId::new(pass.id())).collect();
    output::stderr(format!(
        "the test fails ({status}) with {}, {} optional\n",
        counted(passes.len(), "pass", "passes"),
        optional.len()
    ));

    let removed = search::removable(schedule, optional.clone(), &mut |removed| test.still_fails(removed));
    progress("");
    let removed = removed?;
    let kept = optional.len() - removed.len();
    output::stderr(format!(
        "reduced to {}, {kept} optional, in {}\n",
        counted(passes.len() - removed.len(), "pass", "passes"),
        counted(test.runs, "test", "tests"),
    ));
    if kept == 0 {
        output::stderr("note: the test fails with no optional pass; check that it can succeed at all\n");
    }
    Ok(test.text(&removed))
}

struct Test<'a> {
    schedule: &'a Schedule,
    script: String,
    folder: &'a Path,
    /// The only status that counts as the failure, if just one does.
    status: Option<ExitStatus>,
    runs: usize,
}

impl Test<'_> {
    fn text(&self, removed: &HashSet<StepId>) -> String {
        let mut candidate = self.schedule.clone();
        candidate.retain(&|step| !removed.contains(&step));
        candidate.print(Format::Text) + "\n"
    }

    fn run(&mut self, removed: &HashSet<StepId>) -> Result<ExitStatus, Failure> {
        self.runs += 1;
        let file = self.folder.join("candidate.pipeline");
        fs::write(&file, self.text(removed)).map_err(cannot_test)?;
        let status = shell::run(&self.script, &file, self.schedule.name(), &self.folder.join("log"));
        status.map_err(cannot_test)?.ok_or(Failure::Reported)
    }

    /// The last lines that the command wrote.
    fn last_output(&self) -> String {
        let log = fs::read(self.folder.join("log")).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        log.lines().skip(log.lines().count().saturating_sub(10)).flat_map(|line| ["\n  | ", line]).collect()
    }

    fn still_fails(&mut self, removed: &HashSet<StepId>) -> Result<bool, Failure> {
        let size = counted(self.schedule.passes().len() - removed.len(), "pass", "passes");
        progress(&format!("test {}: trying {size}", self.runs + 1));
        let status = self.run(removed)?;
        let fails = self.status.map_or(!status.success(), |wanted| status == wanted);
        if fails {
            progress("");
            output::stderr(format!("test {}: still fails with {size}\n", self.runs));
        }
        Ok(fails)
    }
}

/// Replaces the last line of a terminal.
fn progress(line: &str) {
    if io::stderr().is_terminal() {
        output::stderr(format!("\r{line:60}\r"));
    }
}

fn cannot_test(error: io::Error) -> Failure {
    Failure::Input(format!("cannot run the test in a temporary folder: {error}"))
}
