//! Dumps of many passes, lists, `--only-unit` and `--print-dir`.

use crate::support::{Folder, OUTPUT, TOYC, assert_has, run, toyc};

fn headings(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("=== ")?.strip_suffix(" ===")).collect()
}

#[test]
fn the_all_forms_dump_around_every_run_of_the_trace() {
    let trace = toyc("--trace").stderr;
    let runs = trace.lines().map(|line| line.split_once(':').unwrap().0);
    let expected: Vec<String> =
        runs.flat_map(|run| [format!("before {run}"), format!("after {run}")]).collect();
    assert_eq!(expected.len(), 34);
    let ran = toyc("--print-before-all --print-after-all").succeeds();
    assert_eq!(headings(&ran.stderr), expected);
    assert_eq!(ran.stdout, OUTPUT);
}

#[test]
fn the_all_forms_pass_over_a_level_that_cannot_be_printed() {
    let ran = Folder::new().steps("function { op { bump; } } prune;", "--print-after-all").succeeds();
    assert_eq!(headings(&ran.stderr), ["after prune on Module"]);
    assert_has(&ran.stderr, &["warning: --print-after-all missed some passes", "`bump`"]);
    let ran = Folder::new().steps("function { op { bump; } }", "--print-before-all");
    ran.fails(1, &["--print-before-all does not work on this IR"]);
}

#[test]
fn a_bare_name_means_every_instance() {
    let ran = toyc("--print-after strip --only-unit main --show-instances").succeeds();
    assert_eq!(headings(&ran.stderr), ["after strip[1] on main", "after strip[2] on main"]);
}

#[test]
fn a_list_is_the_same_as_a_repeated_flag() {
    let pairs = [
        ("--print-after", "strip[2]", "emit"),
        ("--print-before", "offset", "prune"),
        ("--disable-pass", "strip[1]", "offset"),
        ("--only-unit", "main", "lucky"),
    ];
    for (flag, a, b) in pairs {
        let listed = toyc(&format!("--trace {flag} {a},{b}")).succeeds();
        assert_eq!(listed, toyc(&format!("--trace {flag} {a} {flag} {b}")));
        assert_ne!(listed, toyc(&format!("--trace {flag} {a}")));
        let wrong = toyc(&format!("--trace {flag} {a},nothing"));
        assert_eq!(wrong.status, Some(1));
        assert_has(&wrong.stderr, &["nothing`"]);
    }
    toyc("--print-after emit,").fails(1, &["is not an anchor"]);
}

#[test]
fn a_name_may_hold_a_comma() {
    let folder = Folder::new();
    folder.write("in.toy", "map<K,V>: 1\na,b: 2\nmain: 3\n");
    let traced = |units: &str| {
        folder.toyc(&format!("--trace --start-before emit --only-unit {units}")).succeeds().stderr
    };
    assert_eq!(traced("a,b"), "emit on a,b: changed\n");
    assert_eq!(traced("main,map<K,V>"), "emit on map<K,V>: changed\nemit on main: changed\n");
    for anchors in ["x,y", "\"x,y\",prune"] {
        let ran = folder.steps("function { add as \"x,y\"; } prune;", &format!("--print-after {anchors}"));
        assert_has(&ran.succeeds().stderr, &["=== after add on main"]);
    }
}

#[test]
fn only_unit_limits_a_trace() {
    let whole = toyc("--trace").stderr;
    let expected: Vec<&str> = whole.lines().filter(|line| line.contains(" on lucky:")).collect();
    assert_eq!(expected.len(), 6);
    assert_eq!(toyc("--trace --only-unit lucky").succeeds().stderr.lines().collect::<Vec<_>>(), expected);
    toyc("--trace --only-unit mian").fails(1, &["did you mean `main`?"]);
}

#[test]
fn only_unit_limits_a_bisection_and_the_other_units_get_all_passes() {
    let ran = toyc("--bisect-limit 1 --only-unit lucky").succeeds();
    assert_has(&ran.stderr, &["ran 1 of 4 optional pass runs; the last was `strip`", "on lucky"]);
    assert_eq!(ran.stdout, "done\nmain: 3 5 8\nlucky: 5 13 18\n");
    toyc("--bisect-limit 1 --only-unit mian").fails(1, &["did you mean `main`?"]);
}

#[test]
fn a_folder_gets_a_file_for_each_dump_and_loses_none() {
    let folder = Folder::new();
    let ran = folder
        .toyc("--print-after strip --print-changed --only-unit main --print-dir a/b --stop-after prune -j4");
    assert_eq!(ran.succeeds().stderr, "");
    let files = [
        "000001-changed-by-strip.1-main.diff",
        "000002-after-strip.1-main.ir",
        "000003-changed-by-offset-main.diff",
        "000004-changed-by-dedup-main.diff",
        "000005-after-strip.2-main.ir",
    ];
    assert_eq!(folder.list("a/b"), files);

    // A dump is an input, and a run on it adds to the folder.
    let dump = "a/b/000002-after-strip.1-main.ir";
    let words = [dump, "--start-after=strip[1]", "--print-after=emit", "--print-dir=a/b"];
    assert_eq!(run(folder.command(TOYC).args(words)).succeeds().stdout, "done\nmain: 3 5 8\n");
    assert_eq!(folder.read(dump), "main: 3 1 1\n");
    assert_eq!(folder.read("a/b/000006-after-emit-main.ir"), "main: 3 5 8\n");
}

#[test]
fn any_name_gives_a_file_inside_the_folder() {
    let folder = Folder::new();
    folder.write("in.toy", &format!("../../up: 1\n{}: 1\né: 1\n", "long".repeat(200)));
    folder.toyc("--print-after emit --print-dir d").succeeds();
    assert_eq!((folder.list("d").len(), folder.list(".").len()), (3, 2));
    assert_eq!(folder.read("d/000001-after-emit-up.ir"), "../../up: 3 3\n");
}

#[test]
fn a_folder_that_cannot_be_used_is_an_error() {
    toyc("--print-after-all --print-dir in.toy/d").fails(1, &["cannot write dumps in `in.toy/d`"]);
    toyc("--print-dir d").fails(1, &["`--print-dir` has nothing to write"]);
}
