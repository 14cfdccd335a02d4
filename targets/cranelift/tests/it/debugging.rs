//! The flags that every driver gets, on real IR.

use crate::support::{Folder, PANICS, read};

const PROGRAMS: [&str; 3] = ["demo.clif", "calls.clif", "loops.clif"];

#[test]
fn stopping_after_any_pass_and_starting_again_gives_the_same_answers() {
    let folder = Folder::new();
    let anchors = folder.anchors();
    assert!(anchors.len() > 10 && anchors.last().unwrap().contains("codegen"), "{anchors:?}");
    for program in PROGRAMS {
        let whole = folder.run(&format!("pipe-clif {program} --run")).ok();
        for anchor in &anchors[..anchors.len() - 1] {
            let command = format!(
                "pipe-clif {program} --stop-after {anchor} | pipe-clif - --start-after {anchor} --run"
            );
            assert_eq!(folder.run(&command), whole, "{command}");
        }
    }
}

#[test]
fn every_bisect_limit_gives_the_right_answers() {
    let folder = Folder::new();
    for program in PROGRAMS {
        let whole = folder.run(&format!("pipe-clif {program} --run")).ok().stdout;
        let last = (0..500).find(|limit| {
            let ran =
                folder.run(&format!("pipe-clif {program} --run --verify-each --bisect-limit {limit}")).ok();
            assert_eq!(ran.stdout, whole, "{program} at {limit}");
            ran.stderr.contains(&format!("ran {limit} of {limit} "))
        });
        assert!(last.is_some_and(|last| last > 10), "{program}: {last:?}");
    }
}

#[test]
fn the_passes_report_their_changes_truthfully() {
    let folder = Folder::new();
    let dead =
        "function %dead(f32) -> f32 {\nblock0(v0: f32):\nv1 = sqrt v0\nreturn v1\nblock1:\njump block1\n}\n";
    for seed in 0..10 {
        folder.write("random.clif", &(crate::random::program(seed) + dead));
        folder.run("pipe-clif random.clif -O3 --check-passes --verify-each --set canonical-nans=true").ok();
    }
    for program in PROGRAMS {
        folder
            .run(&format!("pipe-clif {program} --check-passes --verify-each --set canonical-nans=true --run"))
            .ok();
    }
}

#[test]
fn a_reproducer_repeats_a_panic_in_cranelift() {
    let folder = Folder::new();
    folder.write("panics.clif", PANICS);
    let failure = folder.run("pipe-clif panics.clif --target x86_64 --set f16=legal --reproducer bug");
    let failure = failure.fails_with(&["Cranelift cannot handle", "reproducer.sh"]);
    let repeated =
        folder.run("rm panics.clif && cd / && sh \"$OLDPWD/bug/reproducer.sh\"").fails_with(&["%less"]);
    assert!(failure.stderr.contains(&repeated.stderr), "{failure:?} {repeated:?}");
    assert!(read(folder.path("bug/reproducer.pipeline")).contains("codegen"));
}

#[test]
fn a_pass_that_cranelift_depends_on_cannot_be_disabled() {
    let folder = Folder::new();
    folder
        .run("pipe-clif demo.clif -O1 --disable-pass resolve-aliases")
        .fails_with(&["resolve-aliases", "no-aliases"]);
    let trace = folder.run("pipe-clif demo.clif --disable-pass inline --trace --run").ok().stderr;
    assert!(
        !trace.contains("inline on")
            && trace.contains("unroll on loop at block1 in %sum_of_squares: unchanged"),
        "{trace}"
    );
}

#[test]
fn a_printed_pipeline_loads_and_runs_the_same() {
    let folder = Folder::new();
    folder.run("pipe-clif --target riscv64 --print-pipeline > printed.pipeline").ok();
    let run = |extra: &str| {
        let ran = folder.run(&format!("pipe-clif loops.clif --target riscv64 --trace -o out.o {extra}")).ok();
        (ran.stderr, folder.bytes("out.o"))
    };
    assert_eq!(run("--pipeline printed.pipeline:riscv64"), run(""));
}

#[test]
fn dumps_can_be_limited_to_a_function() {
    let dump = Folder::new().run("pipe-clif demo.clif --print-after egraph --only-unit pyramid").ok().stderr;
    assert!(dump.contains("iconst.i32 55") && dump.matches("function %").count() == 1, "{dump}");
}
