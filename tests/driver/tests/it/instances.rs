//! `--show-instances` and `--show-adaptors`.

use crate::support::{Folder, TOYC, assert_has, run, toyc};

const TWICE: &str = "function { twice { add; } twice { strip; } }";

#[test]
fn every_report_can_name_the_instance() {
    let folder = Folder::new();
    let flags = "--trace --print-changed --time-passes --stats --bisect-limit 4 --time-trace t.json";
    let named = folder.toyc(&format!("{flags} --show-instances")).succeeds().stderr;
    let parts = [
        "strip[1] on main: changed\n",
        "=== changed by offset on main ===",
        "dedup on main: changed\n",
        " 1  strip[2]\n",
        "1  strip[1]  zeros\n",
        "the last was `strip[2]`",
    ];
    assert_has(&named, &parts);
    assert_has(&folder.read("t.json"), &[r#""name":"strip[2]""#]);

    let plain = folder.toyc(flags).succeeds().stderr + &folder.read("t.json");
    assert!(!plain.contains("strip[") && !plain.contains("offset"), "{plain}");
}

#[test]
fn disabled_passes_and_slices_renumber_nothing() {
    for words in ["--disable-pass strip[1]", "--start-after dedup"] {
        let trace = toyc(&format!("--trace --show-instances {words}")).succeeds().stderr;
        assert!(trace.contains("strip[2] on main") && !trace.contains("strip[1]"), "{trace}");
    }
}

/// A label that a hook repeats, a name that needs quotes, and a replacement that answers to another pass's name.
#[test]
fn each_name_in_the_trace_is_an_anchor_for_that_instance_alone() {
    let folder = Folder::new();
    folder.write("in.toy", "f: 1\n").write(
        "p.pipeline",
        "import \"toy.pipeline\";
         hook h: function { dedup as d; }
         pipeline base: module { function { strip; h; strip; h; add as \"a b\"; strip; sort; } }
         target p extends base { replacePass strip[1] { add; } }",
    );
    let toyc = |words: &[&str]| {
        let common = ["in.toy", "--pipeline=p.pipeline:p", "--trace", "--show-instances"];
        let trace = run(folder.command(TOYC).args(common).args(words)).succeeds().stderr;
        trace.lines().map(|line| line.split_once(" on f").unwrap().0.to_owned()).collect::<Vec<_>>()
    };
    let all = toyc(&[]);
    assert_eq!(all, ["add[1]", "dedup[1]", "strip[2]", "dedup[2]", "\"a b\"", "strip[3]", "sort"]);
    for (index, anchor) in all.iter().enumerate() {
        assert_eq!(toyc(&["--disable-pass", anchor]), [&all[..index], &all[index + 1..]].concat());
    }
}

#[test]
fn adaptors_have_lines_only_if_asked_for() {
    let trace = |words: &str| {
        Folder::new().steps(TWICE, &format!("--trace --only-unit lucky {words}")).succeeds().stderr
    };
    let (adds, strips) = ("add on lucky: changed\n".repeat(2), "strip on lucky: unchanged\n".repeat(2));
    assert_eq!(trace(""), format!("{adds}{strips}"));
    assert_eq!(
        trace("--show-adaptors --show-instances"),
        format!(
            "twice[1] on lucky\n{adds}twice[1] on lucky: changed\ntwice[2] on lucky\n{strips}twice[2] on lucky: unchanged\n"
        )
    );
}

#[test]
fn adaptors_have_rows_events_and_dumps_only_if_asked_for() {
    let (folder, flags) = (Folder::new(), "--time-passes --time-trace t.json --print-after-all");
    let shown = folder.steps(TWICE, &format!("{flags} --show-adaptors")).succeeds().stderr;
    assert_has(shown.split_once("Adaptor\n").unwrap().1, &[" 6  twice\n"]);
    assert_has(&shown, &["=== after twice on lucky ===\nlucky: 15 7\n"]);
    assert_has(&folder.read("t.json"), &[r#""name":"twice","cat":"adaptor""#]);
    assert!(!(folder.steps(TWICE, flags).succeeds().stderr + &folder.read("t.json")).contains("twice"));
}

#[test]
fn a_shown_adaptor_is_neither_bisected_nor_blamed() {
    let bisected = |words: &str| Folder::new().steps(TWICE, &format!("--bisect-limit 5 {words}")).succeeds();
    assert_eq!(bisected("--show-adaptors"), bisected(""));
    let ran = Folder::new().steps("function { twice { fault(kind = fail); } }", "--trace --show-adaptors");
    ran.fails(1, &["twice on lucky: failed\nerror: pass `fault` failed on lucky"]);
}
