//! Cranelift's own run tests, and SQLite.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::stock::differences;
use crate::support::{ARCHITECTURES, Folder, LEVELS, clif_files, read, try_compile};

fn input(name: &str) -> PathBuf {
    let shared = std::env::var_os("PIPELINE_SHARED").expect("PIPELINE_SHARED must name the shared inputs");
    PathBuf::from(shared).join("clif").join(name)
}

static SQLITE: LazyLock<String> = LazyLock::new(|| {
    let output =
        Command::new("xz").arg("-dc").arg(input("sqlite.clif.xz")).output().expect("xz must be installed");
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
});

#[test]
#[ignore = "needs the shared inputs"]
fn the_run_tests_pass_at_every_level() {
    for level in LEVELS {
        let mut passed = 0;
        for path in clif_files(&input("runtests")) {
            let report =
                try_compile(&read(&path), None, level).and_then(|(module, target)| module.run(&target));
            let report = report.unwrap_or_else(|error| panic!("{} at -{level}: {error}", path.display()));
            assert_eq!(report.failed, 0, "{} at -{level}: {report}", path.display());
            passed += report.passed;
        }
        assert_eq!(passed, 9641, "at -{level}");
    }
}

#[test]
#[ignore = "needs the shared inputs"]
fn the_run_tests_compile_as_with_stock_cranelift() {
    for arch in ARCHITECTURES {
        for (level, opt_level) in [("O0", "none"), ("O1", "speed")] {
            let mut total = 0;
            for path in clif_files(&input("runtests")) {
                let (compared, different) = differences(&read(&path), arch, level, opt_level);
                assert!(different.is_empty(), "{} for {arch} at -{level}: {different:?}", path.display());
                total += compared;
            }
            println!("{arch} -{level}: {total} functions");
            assert!(total > 1000, "only {total} functions for {arch}");
        }
    }
}

#[test]
#[ignore = "needs the shared inputs"]
fn sqlite_compiles_as_with_stock_cranelift_at_o0() {
    assert_eq!(differences(&SQLITE, "x86_64", "O0", "none"), (1970, vec![]));
}

#[test]
#[ignore = "needs the shared inputs"]
fn sqlite_compiles_as_with_stock_cranelift_at_o1() {
    assert_eq!(differences(&SQLITE, "x86_64", "O1", "speed"), (1970, vec![]));
}

#[test]
#[ignore = "needs the shared inputs"]
fn sqlite_verifies_after_every_pass_at_o2() {
    let folder = Folder::new();
    let ran = folder
        .write("sqlite.clif", &SQLITE)
        .run("pipe-clif sqlite.clif -O2 --target x86_64 --verify-each --stats");
    let counters = ran.ok().stderr;
    assert!(counters.contains("calls inlined") && counters.contains("loops unrolled"), "{counters}");
}

#[test]
#[ignore = "needs the shared inputs"]
fn sqlite_is_the_same_on_one_thread_and_on_four() {
    let folder = Folder::new();
    folder.write("sqlite.clif", &SQLITE);
    let [one, four] = [1, 4].map(|threads| {
        let ran = folder.run(&format!(
            "pipe-clif sqlite.clif -O2 --target x86_64 -j {threads} --trace --stats -o {threads}.o"
        ));
        (ran.ok().stderr, folder.bytes(&format!("{threads}.o")))
    });
    assert_eq!(one.0.lines().filter(|line| line.starts_with("codegen on ")).count(), 1970);
    assert!(one.0 == four.0, "the traces or the counters differ");
    assert!(one.1 == four.1, "the objects differ");
}

/// On the first 150 functions, or on all if `PIPELINE_EXHAUSTIVE` is set.
#[test]
#[ignore = "needs the shared inputs"]
fn sqlite_can_stop_after_any_pass_and_start_again() {
    let end = SQLITE
        .match_indices("\nfunction ")
        .nth(150)
        .filter(|_| std::env::var_os("PIPELINE_EXHAUSTIVE").is_none());
    let folder = Folder::new();
    folder.write("sqlite.clif", &SQLITE[..end.map_or(SQLITE.len(), |(end, _)| end)]);
    folder.run("pipe-clif sqlite.clif --target x86_64 -o whole.o").ok();
    let anchors = folder.anchors();
    let different = anchors[..anchors.len() - 1].iter().filter(|anchor| {
        folder.run(&format!("pipe-clif sqlite.clif --target x86_64 --stop-after {anchor} -o half.clif")).ok();
        folder.run(&format!("pipe-clif half.clif --target x86_64 --start-after {anchor} -o resumed.o")).ok();
        folder.bytes("resumed.o") != folder.bytes("whole.o")
    });
    assert_eq!(different.collect::<Vec<_>>(), [""; 0]);
}
