//! The server on parameters, phases, extensions, predicates and prefixes.

use serde_json::json;

use super::Editor;
use crate::support::assert_has;

const LIBRARY: &str = include_str!("../../inputs/reuse.pipeline");
const PLAIN: &str = "import \"reuse.pipeline\";";
const PREFIXED: &str = "import \"reuse.pipeline\" as lib;";

fn editor(import: &'static str) -> Editor {
    let mut editor = Editor::start();
    editor.sandbox.write("lib/reuse.pipeline", LIBRARY);
    editor.sandbox.write("lib/rival.pipeline", "option late: bool = true; option own: bool = true;");
    editor.import = import;
    editor
}

#[track_caller]
fn offers(import: &'static str, cases: &[(&str, &str)]) {
    let mut editor = editor(import);
    let found: Vec<_> = cases.iter().map(|&(line, offered)| (line, editor.complete(line), offered)).collect();
    let wrong: Vec<_> = found.iter().filter(|(_, found, offered)| found != offered).collect();
    assert!(wrong.is_empty(), "(line, found, expected): {wrong:#?}");
}

#[test]
fn completion_in_declarations() {
    offers(
        PLAIN,
        &[
            ("option o: $", "mode"),
            ("let o: $", "mode"),
            ("hook h(a: int, b: $", "mode"),
            ("hook h(a: mode = $", "fast greedy"),
            ("enum e: $", ""),
            ("let o = $", "depth eager late opt size"),
            ("let o = if $", "depth eager late opt size"),
            ("let o = if late { $", "depth eager late opt size"),
            ("predicate p: unit | $", "part unit"),
            ("adaptor a: part runs $", "any at-least-once at-most-once once"),
            ("pass p: part inside $", "twice"),
            ("pass p: part requires !$", "low"),
            ("pass p(hard: bool): part provides low if $", "depth eager hard late opt size"),
            ("extension e for $", "cleanup main other quick"),
            ("target t extends main with $", "lazy sunk"),
            ("target t extends main with lazy, $", "sunk"),
            ("target t extends quick with $ { }", "sunk"),
        ],
    );
}

#[test]
fn completion_among_steps() {
    offers(
        PLAIN,
        &[
            ("pipeline p: unit { $", "cleanup emit finish fold main other part quick sink"),
            ("hook h(n: int): part { $", "alloc cleanup fold idle sink twice"),
            ("pipeline p: part | unit { required $", "alloc emit fold sink"),
            ("hook h: unit { part as all { twice as two { required $", "alloc fold sink"),
            ("hook h: unit { when $", "tainted"),
            ("hook h: part { when !tainted && ($", "large tainted"),
            ("hook h: part { when tainted { } else when $", "large tainted"),
            ("hook h: part { when tainted { required $", "alloc fold sink"),
            ("hook h: part { when !large($", "size"),
            ("hook h(n: int): part { when large(size = $", "depth n"),
            ("pipeline p(n: int, b: bool): unit { repeat $", "depth n"),
            ("hook h(depth: bool): unit { repeat $", ""),
            ("hook h(m: mode): part { if $", "depth eager late m opt size"),
            ("hook h(m: mode): part { if m == $", "fast greedy"),
            ("hook h(m: mode): part { alloc(how = $", "fast greedy m"),
            ("hook h: unit { cleanup($", "rounds"),
            ("hook h: unit { finish(last = $", "eager false late true"),
            ("target t extends main { override finish { if $", "depth eager last late opt size"),
            ("extension e for main { override finish without emit { required $", "emit fold sink"),
            ("target t extends main with lazy { insertAfter parts { required $", "emit fold sink"),
            ("target t extends main { insertAfter idle { required $", "alloc fold sink"),
        ],
    );
}

#[test]
fn completion_among_edits() {
    offers(
        PLAIN,
        &[
            ("extension e for main { set $", "depth late opt"),
            ("extension e for main { override $", "finish idle"),
            ("target t extends main { override finish without $", "emit fold"),
            ("target t extends main { override finish without fold, $ { } }", "emit"),
            ("target t extends main { disablePass $", "cleanup early fold idle"),
            (
                "target t extends main { replacePass $",
                "cleanup[*] early emit finish fold idle parts sink twice",
            ),
            ("target t extends other { insertAfter $", ""),
            ("target t extends main { disablePass fold in $", "cleanup early finish"),
            ("target t extends main { insertAfter idle in $", "parts"),
        ],
    );
}

#[test]
fn every_offered_anchor_is_accepted_and_some_others_are_not() {
    let mut editor = editor(PLAIN);
    for (action, end, wrong) in [
        ("disablePass", ";", "parts"),
        ("replacePass", " { }", "cleanup"),
        ("insertBefore", " { }", "cleanup"),
    ] {
        let offered = editor.complete(&format!("target t extends main {{ {action} $"));
        for anchor in offered.split(' ').chain([wrong]) {
            editor.type_in(
                "new.pipeline",
                &format!("{PLAIN} target t extends main {{ {action} {anchor}{end} }}"),
            );
            let is_refused = editor.diagnostics("new.pipeline").iter().any(|found| found["severity"] == 1);
            assert_eq!(is_refused, anchor == wrong, "{action} {anchor}");
        }
    }
}

#[test]
fn completion_offers_only_what_the_file_can_name() {
    offers(PLAIN, &[("pass fold: unit; hook h: part { required $", "alloc sink")]);
    offers(PLAIN, &[("import \"rival.pipeline\"; let o = $", "depth eager opt own size")]);
    offers(PLAIN, &[("pass fold: unit; target t extends main { disablePass $", "cleanup early idle")]);
    offers(
        PREFIXED,
        &[
            ("pass p: $", "lib::part lib::unit"),
            ("pass own: lib::part; hook h: lib::part { required $", "lib::alloc lib::fold lib::sink own"),
            ("pass own: lib::part; hook h: lib::part { required lib::$", "lib::alloc lib::fold lib::sink"),
            (
                "hook h: lib::unit { lib::part { lib::a$; } }",
                "lib::alloc lib::cleanup lib::fold lib::idle lib::sink lib::twice",
            ),
            ("hook h: lib::part { lib::alloc($", "how"),
            ("hook h: lib::part { when lib::$", "lib::large lib::tainted"),
            ("hook h: lib::part { if lib::late == $", "false true"),
            ("hook h: lib::part { nowhere::$", ""),
            ("hook h: part { $", ""),
            (
                "target t extends lib::main { disablePass lib::$",
                "lib::cleanup lib::early lib::fold lib::idle",
            ),
            (
                "target t extends lib::main { disablePass lib::fold in $",
                "lib::cleanup lib::early lib::finish",
            ),
            ("target t extends lib::main { insertAfter lib::emit { when $", "lib::tainted"),
        ],
    );
    // The prefix is part of what an offer replaces.
    let range = &editor(PREFIXED).ask("completion", "pass p: lib::$")[0]["textEdit"]["range"];
    assert_eq!([&range["start"]["character"], &range["end"]["character"]], [21, 26]);
}

/// `FILE:LINE:COLUMN` of the `$` in a piece of the library.
fn place(piece: &str) -> String {
    let start = super::position_after(
        &LIBRARY[..LIBRARY.find(&piece.replace('$', "")).unwrap() + piece.find('$').unwrap()],
    );
    format!("lib/reuse.pipeline:{}:{}", start["line"], start["character"])
}

#[test]
fn each_kind_of_name_has_a_definition_a_hover_and_references() {
    let mut editor = editor(PLAIN);
    for (line, declared, hover, uses) in [
        ("option o: mo$de = fast;", "enum $mode", "enum mode: fast | greedy\n```\n\nHow registers", 2),
        ("option o: mode = gree$dy;", "| $greedy", "enum mode: fast | greedy", 1),
        ("let o = ea$ger;", "let $eager", "let eager = opt > O1\n```\n\nWhether to try", 1),
        (
            "hook h: unit { when tain$ted { } }",
            "predicate $tainted",
            "tainted: unit | part\n```\n\nWhether it has",
            1,
        ),
        ("hook h: part { when large(si$ze = 1) { } }", "large($size", "size: int = 100\n```", 1),
        ("hook h: unit { cleanup(rou$nds = 1); }", "cleanup($rounds", "\nrounds: int = 2\n```", 2),
        ("extension e for main { override finish { if la$st { } super; } }", "$last:", "is the last use", 1),
        ("target t extends main with la$zy;", "extension $lazy", "lazy for main\n```\n\nLeaves out", 2),
        ("target t extends main { insertAfter ear$ly { } }", "as $early", "cleanup as early", 2),
        ("target t extends main { disablePass fold in ear$ly; }", "as $early", "cleanup as early", 2),
        ("target t extends main { insertAfter twi$ce { } }", "adaptor $twice", "runs at-least-once", 2),
        (
            "target t extends main { override finish without em$it { } }",
            "pass $emit",
            "required pass emit",
            2,
        ),
    ] {
        let found = editor.ask("definition", line);
        assert_eq!(editor.places(&found), [place(declared)], "{line}");
        assert_has(editor.ask("hover", line)["contents"]["value"].as_str().unwrap(), &[hover]);
        let found = editor.ask("references", line);
        assert_eq!(editor.places(&found).len(), uses + 1, "{line}: {:?}", editor.places(&found));
    }
}

#[test]
fn a_prefix_and_hiding_lead_to_the_right_item() {
    let mut editor = editor(PREFIXED);
    for (line, declared) in [
        ("pass fold: lib::unit; hook h: lib::unit { lib::fo$ld; }", place("pass $fold")),
        ("pass fold: lib::unit; hook h: lib::unit { fo$ld; }", "new.pipeline:1:18".into()),
        ("import \"rival.pipeline\" as ri$val;", "lib/rival.pipeline:0:0".into()),
    ] {
        let found = editor.ask("definition", line);
        assert_eq!(editor.places(&found), [declared], "{line}");
    }
}

#[test]
fn symbols_have_each_kind_of_item() {
    let items = "enum e: a | b; let l = true; predicate p: lib::unit; extension x for lib::main { }";
    let symbols = editor(PREFIXED).ask("documentSymbol", items);
    let found: Vec<_> = symbols.as_array().unwrap().iter().map(|it| [&it["name"], &it["kind"]]).collect();
    assert_eq!(json!(found), json!([["lib", 2], ["e", 10], ["l", 14], ["p", 17], ["x", 5]]));
}

#[test]
fn no_cursor_among_the_forms_stops_the_server() {
    let mut editor = editor(PLAIN);
    let text = format!(
        "{LIBRARY} import \"rival.pipeline\" as r; hook h: part {{ when (!large(size = r::own)) {{ r::\"é\"; }} }}"
    );
    for cut in
        (0..text.len()).filter(|&cut| text.is_char_boundary(cut) && (cut % 23 == 0 || cut > text.len() - 50))
    {
        for rest in ["", &text[cut..]] {
            let params = editor.type_in("new.pipeline", &format!("{}${rest}", &text[..cut]));
            assert!(editor.request("textDocument/completion", params).is_array());
        }
    }
}
