//! What runs with the other tests.

use crate::Result;
use crate::plan::Plan;
use crate::supervisor::Worker;
use crate::trial::{FAILS, WORKS};

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let plans = |flags: &str| {
        let words = ["sweep", "--own-code", "--out", &folder.path().to_string_lossy()].map(str::to_owned);
        Plan::parse(&words.into_iter().chain(flags.split(' ').map(str::to_owned)).collect::<Vec<_>>())
    };
    each_kind_of_failure_is_seen(&plans("x86")[0])
}

fn each_kind_of_failure_is_seen(plan: &Plan) -> Result<()> {
    let mut worker = Worker::new(plan)?;
    assert!(worker.ask("disablePass machine-cse;", "")?.starts_with(WORKS));
    let answer =
        worker.ask("insertAfter expand-ir-insts { lowerinvoke; } replacePass prologepilog { }", "")?;
    assert!(!answer.starts_with(WORKS), "{answer} is not `{FAILS}`");
    Ok(())
}
