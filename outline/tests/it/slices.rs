use crate::{assert_refused, schedule};
use pipeline_outline::{Cut, Format, ScheduleError};

const FILE: &str = "level m; level f in m; property p, q;
    pass a, b, old, x, y, locked: f; pass g: m; pass give: f provides p; pass need: f requires p;
    pass last: m provides q; required pass must: f;
    pipeline base: m provides q { f { a; give; barrier m { g; } a; old; need; must; sealed { locked; } } last; }
    target t extends base { replacePass old { x; y; } }";

fn before(anchor: &str) -> Option<Cut> {
    Some(Cut::Before(anchor.to_owned()))
}

fn after(anchor: &str) -> Option<Cut> {
    Some(Cut::After(anchor.to_owned()))
}

fn edit(disable: &[&str], start: Option<Cut>, stop: Option<Cut>) -> Result<String, ScheduleError> {
    let mut edited = schedule(FILE);
    edited.edit(disable, start.as_ref(), stop.as_ref())?;
    // What is left still passes the compiler's checks.
    Ok(schedule(&edited.print(Format::Text)).print(Format::Llvm))
}

#[test]
fn a_slice_keeps_the_nesting_and_drops_empty_walks() {
    assert_eq!(edit(&[], None, after("g")).unwrap(), "f(a,give),g");
    assert_eq!(edit(&[], after("give"), before("old")).unwrap(), "g,f(a)");
    assert_eq!(edit(&[], before("old"), after("old")).unwrap(), "f(x,y)");
    assert_eq!(edit(&[], after("old"), None).unwrap(), "f(need,must,locked),last");
}

#[test]
fn a_slice_may_be_empty_but_not_backwards() {
    assert_eq!(edit(&[], after("give"), before("g")).unwrap(), "");
    assert_eq!(edit(&[], before("g"), after("give")).unwrap(), "");
    assert_refused(edit(&[], after("g"), before("g")), &["comes before the start"]);
    assert_refused(edit(&[], before("last"), after("a[1]")), &["`a[1]`", "`last`"]);
}

#[test]
fn a_point_is_one_instance() {
    assert_refused(edit(&[], None, after("a")), &["a[1]", "a[2]"]);
    assert_refused(edit(&[], before("a[*]"), None), &["2 instances"]);
}

#[test]
fn a_disabled_pass_keeps_its_number_and_its_place() {
    assert_eq!(edit(&["a[1]"], None, after("a[2]")).unwrap(), "f(give),g,f(a)");
    assert_eq!(edit(&["a", "old"], before("a[2]"), after("need")).unwrap(), "f(need)");
    assert_eq!(edit(&["g"], None, before("old")).unwrap(), "f(a,give),f(a)");
}

#[test]
fn disabling_has_the_checks_of_a_target() {
    assert_refused(edit(&["must"], None, None), &["required"]);
    assert_refused(edit(&["locked"], None, None), &["sealed"]);
    assert_refused(edit(&["give"], None, None), &["`give`", "`p`", "`need`"]);
    assert_refused(edit(&["last"], None, None), &["`last`", "`q`", "must end with"]);
    assert_eq!(edit(&["give", "need"], None, after("must")).unwrap(), "f(a),g,f(a,x,y,must)");
}

#[test]
fn a_point_in_a_repeat_must_leave_later_rounds_their_properties() {
    let whole = schedule(
        "level m; property p; pass a: m; pass need: m requires p; pass spoil: m destroys p; pass give: m provides p;
        pipeline t: m requires p { repeat 3 { a; need; spoil; give; } }",
    );
    assert_refused(whole.clone().slice(None, after("spoil").as_ref()), &["`need`", "`p`", "next round"]);
    let mut sound = whole.clone();
    sound.slice(None, after("need").as_ref()).unwrap();
    assert_eq!(sound.print(Format::Llvm), "repeat<3>(a,need)");
}

#[test]
fn a_start_inside_an_adaptor_that_may_skip_knows_what_only_may_hold() {
    let mut schedule = schedule(
        "level m; property p; predicate asks: m; adaptor maybe: m runs at-most-once;
        pass give: m provides p; pass spoil: m destroys p; pass shun: m requires !p;
        pipeline t: m { maybe { when asks { give; } spoil; } shun; }",
    );
    let result = schedule.slice(Some(&Cut::Before("spoil".to_owned())), None);
    assert_refused(result, &["`shun`", "would meet `p` if the adaptor skips its body"]);
}
