//! `--reproducer`.

use crate::support::{Folder, INPUT, OUTPUT, TOYC, assert_has, run};
use std::fs;

#[test]
fn each_kind_of_failure_leaves_files_that_repeat_it() {
    let cases = [
        ("--set fault=panic -j3", 101, "13 is unlucky"),
        ("--set fault=fail --start-before fault --stop-after offset", 1, "`fault` failed on lucky"),
        ("--set fault=corrupt --verify-each", 1, "-9 is negative"),
        ("--set fault=stale --check-passes", 1, "Sum"),
    ];
    for (words, status, message) in cases {
        let folder = Folder::new();
        folder.toyc(&format!("--reproducer r {words}")).fails(status, &[message, "r/reproducer.sh"]);
        assert_eq!(folder.list("r"), ["reproducer.pipeline", "reproducer.sh", "reproducer.toy"]);
        assert_eq!(folder.read("r/reproducer.toy"), INPUT);
        fs::remove_file(folder.path("in.toy")).unwrap();
        folder.sh("cd / && \"$OLDPWD/r/reproducer.sh\"").fails(status, &[message]);
        // The script takes more flags, and fails only because of that pass.
        folder.sh("sh r/reproducer.sh --disable-pass fault").succeeds();
    }
}

#[test]
fn an_abort_leaves_them_too() {
    let folder = Folder::new();
    assert_eq!(folder.toyc("--reproducer r --set fault=abort").status, None);
    let repeated = folder.sh("sh r/reproducer.sh --trace");
    assert_eq!(repeated.status, Some(128 + 6));
    assert_has(&repeated.stderr, &["fault on lucky"]);
}

#[test]
fn the_file_keeps_the_options() {
    let folder = Folder::new();
    folder.toyc("--reproducer r --set fault=fail -O0 --set dedup=true").fails(1, &[]);
    let listed = folder.sh("sh r/reproducer.sh --list-options").succeeds().stdout;
    assert_has(&listed, &["= O0\n", "dedup: bool = true\n", "hang = fail\n"]);
}

#[test]
fn success_leaves_nothing_and_failures_do_not_overwrite_each_other() {
    let folder = Folder::new();
    assert_eq!(folder.toyc("--reproducer a/b").succeeds().stdout, OUTPUT);
    assert_eq!(folder.list("."), ["in.toy"]);
    for words in ["--set fault=fail", "", "--set fault=panic"] {
        folder.toyc(&format!("--reproducer a/b {words}"));
    }
    assert_eq!(folder.list("a/b").len(), 6);
    folder.sh("sh a/b/reproducer.sh").fails(1, &[]);
    folder.sh("sh a/b/reproducer-2.sh").fails(101, &[]);
}

#[test]
fn a_folders_name_stays_text() {
    let (folder, name) = (Folder::new(), "it's $(touch made) `touch made`; a:b\n*");
    let failed = run(folder.command(TOYC).args(["in.toy", "--set=fault=fail", "--reproducer", name]));
    let (_, command) = failed.stderr.split_once("run: ").unwrap();
    folder.sh(command.split_once("\nerror: ").unwrap().0).fails(1, &["13 is unlucky"]);
    assert_eq!(folder.list("."), ["in.toy", name]);
}

#[test]
fn a_folder_that_cannot_be_made_is_reported_before_the_run() {
    let ran = Folder::new()
        .toyc("--reproducer in.toy/r --trace")
        .fails(1, &["cannot write a reproducer in `in.toy/r`"]);
    assert!(!ran.stderr.contains("strip on"));
}

/// The folder goes to a machine that has the compiler in another place, and none of the sender's files.
#[test]
fn the_folder_can_be_moved_and_sent() {
    let (sender, receiver) = (Folder::new(), Folder::new());
    sender.sh("mkdir build && cp \"$TOYC\" build/toyc").succeeds();
    sender.write("p.pipeline", "import \"toy.pipeline\"; target p extends toy { set fault = fail; }");
    sender.sh("build/toyc \"$PWD/in.toy\" --pipeline \"$PWD/p.pipeline:p\" --reproducer r").fails(1, &[]);
    fs::rename(sender.path("r"), receiver.path("bug report")).unwrap();
    drop(sender);

    let failure = ["`fault` failed on lucky"];
    receiver.sh("sh 'bug report/reproducer.sh'").fails(127, &["toyc"]);
    receiver.sh("PATH=\"${TOYC%/*}:$PATH\" sh 'bug report/reproducer.sh'").fails(1, &failure);
    receiver.sh("cd bug* && REPRODUCER_PROGRAM=\"$TOYC\" sh reproducer.sh").fails(1, &failure);
}

#[test]
fn an_installed_compiler_leaves_no_path_of_this_machine() {
    let folder = Folder::new();
    folder.sh("PATH=\"${TOYC%/*}:$PATH\" toyc \"$PWD/in.toy\" --set fault=fail --reproducer r").fails(1, &[]);
    let places = [folder.path(""), std::path::Path::new(TOYC).parent().unwrap().to_owned()];
    for (file, place) in
        folder.list("r").iter().flat_map(|file| places.iter().map(move |place| (file, place)))
    {
        assert!(!folder.read(&format!("r/{file}")).contains(place.to_str().unwrap()), "{file}");
    }
}

#[test]
fn a_bisection_of_one_unit_is_repeated() {
    let folder = Folder::new();
    // Over all units, two runs would end long before the fault.
    folder.toyc("--reproducer r --set fault=fail --bisect-limit 2 --only-unit lucky").fails(1, &[]);
    folder.sh("sh r/reproducer.sh").fails(1, &["`fault` failed on lucky"]);
}

#[test]
fn a_sessions_reproducer_repeats_every_run_up_to_the_failure() {
    let mine = "import \"phases.pipeline\"; target mine extends clean { override late { add; super; add; } }";
    let cases = [
        "",
        "--set grow=false --disable-pass dedup,tidy --stop-after strip[2]_in_optimize",
        "--pipeline mine.pipeline:mine --disable-pass add[2]_in_late --start-after add[1]_in_late_in_clean",
        "--pipeline mine.pipeline:mine --start-before fault",
    ];
    for words in cases {
        let folder = Folder::new();
        folder
            .write("in.toy", "main: 3 0 1 1\n")
            .write("lib.toy", "lucky: 13 12\n")
            .write("mine.pipeline", mine);
        let trace = |stderr: String| -> Vec<String> {
            stderr.lines().filter(|line| !line.starts_with("note:")).map(str::to_owned).collect()
        };
        let failure = ["`fault` failed on lucky"];
        let first =
            folder.phasec(&format!("--library lib.toy --set fault=fail --trace --reproducer r {words}"));
        folder.sh("rm *.toy *.pipeline && mv r moved").succeeds();
        let again = folder.sh("sh moved/reproducer.sh --trace");
        assert_eq!(trace(again.fails(1, &failure).stderr), trace(first.fails(1, &failure).stderr));
    }
    let folder = Folder::new();
    folder.phasec("--reproducer r").succeeds();
    assert_eq!(folder.list("."), ["in.toy"]);
}
