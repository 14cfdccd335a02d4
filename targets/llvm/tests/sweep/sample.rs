//! What runs with the other tests: a seeded sample of edits, and a proof that each kind of failure is noticed.

use crate::Result;
use crate::pieces::Pieces;
use crate::plan::Plan;
use crate::supervisor::{Worker, sweep};
use crate::trial::{self, FAILS, LOST, REFUSED, WORKS};

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let plans = |flags: &str| {
        let words = ["sweep", "--own-code", "--out", &folder.path().to_string_lossy()].map(str::to_owned);
        Plan::parse(&words.into_iter().chain(flags.split(' ').map(str::to_owned)).collect::<Vec<_>>())
    };
    for plan in
        plans("x86 aarch64 riscv amdgpu --kinds remove,limit,insert,move --sample 64 --together 8 --pieces 6")
    {
        let summary = sweep(&plan)?;
        assert_eq!(summary.failures, [""; 0], "{}", plan.title());
        assert!(summary.verdicts[WORKS] >= 60, "{}: {:?}", plan.title(), summary.verdicts);
    }
    crate::optimizer_sample::run(&plans("optimize --kinds move,insert,add --together 40 --sample 120")[0])?;
    each_kind_of_failure_is_noticed(&plans("x86 --set any-input=false")[0])
}

/// Without `any-input`, the checks accept edits that fail on some of the pieces.
fn each_kind_of_failure_is_noticed(plan: &Plan) -> Result<()> {
    let mut worker = Worker::new(plan)?;
    for (edit, verdict, cause) in [
        ("disablePass machine-cse;", WORKS, "other code"),
        ("replacePass prologepilog { }", REFUSED, "cannot load"),
        ("replacePass x86-return-thunks { }", FAILS, LOST),
        ("replacePass dwarf-eh-prepare { }", FAILS, "crash"),
        ("replacePass x86-lower-amx-type { }", FAILS, "special-tiles"),
    ] {
        let answer = worker.ask(edit, "")?;
        assert!(answer.starts_with(verdict) && answer.contains(cause), "{edit}: {answer}");
    }

    let (pieces, compiler) = (Pieces::prepare(plan)?, trial::stock(plan)?);
    pieces.run(&[compiler.compile(&pieces.bitcode("program-growing")?[..])?.bytes])?;
    let wrong = compiler.compile("define i32 @growing(i32 %n) { ret i32 %n }")?.bytes;
    assert!(pieces.run(&[wrong]).is_err_and(|error| error.to_string().contains("answers are wrong")));
    Ok(())
}
