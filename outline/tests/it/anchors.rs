use crate::{assert_refused, schedule};

/// Each pass that runs is on a line of its own.
const FILE: &str = r#"level m; pass dce, gvn, old, x, y, "a b[1]": m;
hook inner: m { dce as cleanup; }
hook outer: m { inner;
    dce; }
pipeline base: m { if opt == O0 { dce; gvn as slow; }
    dce;
    outer;
    old;
    "a b[1]"; }
target t extends base { replacePass old { x;
    y; } }"#;

fn lines(anchor: &str) -> Vec<String> {
    schedule(FILE).find(anchor).unwrap().iter().map(|pass| pass.location().replace("t:", "")).collect()
}

#[test]
fn instances_are_counted_among_those_that_run() {
    assert_eq!(lines("dce[1]"), ["6"]);
    assert_eq!(lines(" dce [ 3 ] "), ["4"]);
    assert_eq!(lines("dce[*]"), ["6", "2", "4"]);
    assert_eq!(lines("cleanup"), ["2"]);
    assert_eq!(lines("\"a b[1]\""), ["9"]);
}

#[test]
fn a_hook_limits_the_search_and_the_count() {
    assert_eq!(lines("dce in inner"), ["2"]);
    assert_eq!(lines("dce[*] in outer"), ["2", "4"]);
    assert_eq!(lines("dce[2] in outer"), ["4"]);
    assert_eq!(lines("dce  in\tinner"), ["2"]);
}

#[test]
fn replacements_answer_as_one_to_the_old_name() {
    assert_eq!(lines("old"), ["10", "11"]);
    assert_eq!(lines("old[1]"), ["10", "11"]);
    assert_eq!(lines("y"), ["11"]);
}

#[test]
fn a_miss_lists_the_choices() {
    let schedule = schedule(FILE);
    assert_refused(schedule.find("dce"), &["3 instances", "dce[1]  (t:6)", "dce[2]  (t:2, in `inner`)"]);
    assert_refused(schedule.find("dce in outer"), &["dce[2] in outer  (t:4"]);
    assert_refused(schedule.find("dce[4]"), &["matches nothing", "dce[3]"]);
    assert_refused(schedule.find("clenup"), &["did you mean `cleanup`?", "dce, x, y"]);
    assert_refused(schedule.find("slow"), &["`slow` (t:5) does not run under these settings"]);
    assert_refused(schedule.find("dce in iner"), &["did you mean `inner`?"]);
    assert_refused(schedule.find("x in inner"), &["`x` does not run in `inner`"]);
}

#[test]
fn other_text_is_no_anchor() {
    let schedule = schedule(FILE);
    for text in
        ["", "[1]", "dce[0]", "dce[-1]", "dce[", "dce[x]", "dce in", "dce ininner", "dce gvn", "\"dce", "é[é"]
    {
        assert_refused(schedule.find(text), &["is not an anchor"]);
    }
}
