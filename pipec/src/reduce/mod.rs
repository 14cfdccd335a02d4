//! `pipec reduce`: the smallest valid pipeline on which a command still fails.

mod search;

use std::collections::HashSet;
use std::time::Duration;

use pipeline_outline::{Format, Schedule, StepId};
use pipeline_runtime::output::{self, interrupt};

use crate::Failure;
use crate::report::{counted, progress};
use crate::shell::{Candidate, End, Ran};

/// The reduced pipeline, as a self-contained file. With `same_status`, only the first failure's status counts. A
/// command that takes longer than `timeout` has failed.
pub fn reduce(
    schedule: &Schedule,
    command: &str,
    same_status: bool,
    timeout: Option<Duration>,
) -> Result<String, Failure> {
    let _deferred = interrupt::defer();
    let mut test = Test { schedule, command, timeout, status: None, runs: 0 };

    let whole = test.run(&HashSet::new())?;
    let status = whole.end;
    if status.is_success() || matches!(status, End::Exited(it) if matches!(it.code(), Some(126 | 127))) {
        let problem = if status.is_success() {
            "the test command succeeds on the whole pipeline, so there is nothing to reduce; it must fail while the fault shows"
        } else {
            "the shell could not run the test command"
        };
        return Err(Failure::Input(format!("{problem}{}", whole.last_output())));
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
    command: &'a str,
    timeout: Option<Duration>,
    /// The only status that counts as the failure, if just one does.
    status: Option<End>,
    runs: usize,
}

impl Test<'_> {
    fn text(&self, removed: &HashSet<StepId>) -> String {
        let mut candidate = self.schedule.clone();
        candidate.retain(&|step| !removed.contains(&step));
        candidate.print(Format::Text) + "\n"
    }

    fn run(&mut self, removed: &HashSet<StepId>) -> Result<Ran, Failure> {
        self.runs += 1;
        Candidate::new(&self.text(removed), self.schedule.name())?.run(self.command, self.timeout)
    }

    fn still_fails(&mut self, removed: &HashSet<StepId>) -> Result<bool, Failure> {
        let size = counted(self.schedule.passes().len() - removed.len(), "pass", "passes");
        progress(&format!("test {}: trying {size}", self.runs + 1));
        let status = self.run(removed)?.end;
        let fails = self.status.map_or(!status.is_success(), |wanted| status == wanted);
        if fails {
            progress("");
            output::stderr(format!("test {}: still fails with {size}\n", self.runs));
        }
        Ok(fails)
    }
}
