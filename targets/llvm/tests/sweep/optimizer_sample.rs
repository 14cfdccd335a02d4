//! What runs of the optimizer's sweep with the other tests.

use crate::Result;
use crate::plan::Plan;
use crate::supervisor::{self, Worker};
use crate::trial::{REFUSED, WORKS};

/// Edits that once failed, one that must be seen to fail, and a few random sets.
pub fn run(plan: &Plan) -> Result<()> {
    const EDITS: [(&str, &str); 15] = [
        ("insertAfter first-sroa { codegenprepare; select-optimize; expand-ir-insts; }", WORKS),
        ("override simplify-module { }", REFUSED),
        ("replacePass coro-early { }", REFUSED),
        ("replacePass coro-split { }", REFUSED),
        ("replacePass coro-cleanup { }", REFUSED),
        ("insertAfter first-sroa { \"require<machine-function-info>\"; }", REFUSED),
        ("insertAfter unswitch { \"invalidate<ddg>\"; }", REFUSED),
        ("insertAfter inferattrs { coro-cleanup; }", REFUSED),
        ("insertAfter first-sroa { normalize; }", REFUSED),
        ("insertAfter first-globalopt { attributor; }", REFUSED),
        ("insertAfter first-globalopt { attributor-light; }", REFUSED),
        ("insertAfter first-globalopt { cgscc { attributor-light-cgscc; } }", REFUSED),
        ("insertAfter first-globalopt { \"require<inline-advisor>\"; }", REFUSED),
        ("insertAfter first-sroa { if allow-faulty-passes { normalize; } }", WORKS),
        // The program catches an exception.
        ("insertAfter first-sroa { lower-invoke; }", "fails\tprogram-1-layered.cpp\twrong program"),
    ];
    let mut worker = Worker::new(plan)?;
    for (edit, verdict) in EDITS {
        let answer = worker.ask(edit, "program-1-layered.cpp")?;
        assert!(answer.starts_with(verdict), "{edit} {answer}");
    }
    let summary = supervisor::sweep(plan)?;
    assert_eq!((summary.failures, summary.verdicts.get(WORKS)), (vec![], Some(&plan.sample)));
    Ok(())
}
