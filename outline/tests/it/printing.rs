use crate::{schedule, try_schedule};
use pipeline_outline::{Format, Settings};

const FILE: &str = r#"
level m; level g in m; level f(deep: bool = false) in m, g; level "if" in f, "if";
property p, "not q";
option mode: fast | "very slow" = fast;
option text: string = "a\"b\\c\n\u{1}é'";
pass "a-2exit", barrier, level, pass: f | m;
pass set(mode: fast | "very slow", n: int = -3, raw: string = "", on: bool = true): f
    provides p if on destroys "not q" if n == 7;
required pass need: "if" requires p;
pass inner: g;
adaptor around(times: int = 2): "if" in f;
hook h: f { "barrier" as both; }
pipeline "my pipe": m requires "not q" provides p {
    "a-2exit" as first;
    parallel f(deep = true) {
        h; h;
        if opt == O0 { barrier m { level; } }
        set(on = false, mode = mode, raw = text, n = 7);
        set(mode = fast);
        repeat 4 { around { need; "if" { need; } } }
    }
    f { pass; if opt == O3 { enter g { inner; } } pass; }
    g { }
}"#;

#[test]
fn printed_text_parses_to_the_same_pipeline() {
    for opt in ["O0", "O2", "O3"] {
        for mode in ["fast", "very slow"] {
            let first = try_schedule(FILE, &Settings::new().with("opt", opt).with("mode", mode)).unwrap();
            let second = schedule(&first.print(Format::Text));
            for format in [Format::Text, Format::Llvm] {
                assert_eq!(second.print(format), first.print(format));
            }
            let facts = |schedule: &pipeline_outline::Schedule| -> Vec<String> {
                let essential = schedule.essential();
                let passes = schedule.passes();
                let describe = |pass: &pipeline_outline::Instance| {
                    format!("{} {:?} {}", pass.level(), pass.args().collect::<Vec<_>>(), essential[pass.id()])
                };
                passes.iter().map(describe).collect()
            };
            assert_eq!(facts(&second), facts(&first));
        }
    }
}

#[test]
fn the_llvm_form_has_written_arguments_in_written_order() {
    let settings = Settings::new().with("opt", "O3").with("text", "x;y");
    assert_eq!(
        try_schedule(FILE, &settings).unwrap().print(Format::Llvm),
        "a-2exit,f<deep>(barrier,barrier,set<no-on;mode=fast;x;y;n=7>,set<mode=fast>,\
        repeat<4>(around(need,if(need)))),f(pass),g(inner,f(pass))"
    );
}

#[test]
fn the_json_form_is_json_with_all_arguments() {
    let json: serde_json::Value = serde_json::from_str(&schedule(FILE).print(Format::Json)).unwrap();
    let (text, walk) = ("a\"b\\c\n\u{1}é'", &json["steps"][1]);
    assert_eq!(json["options"], serde_json::json!({"opt": "O2", "mode": "fast", "text": text}));
    assert_eq!((&walk["kind"], &walk["parallel"]), (&"walk".into(), &true.into()));
    assert_eq!(walk["steps"][2]["args"]["raw"], text);
    assert_eq!(walk["steps"][3]["args"], serde_json::json!({"mode": "fast", "n": -3, "raw": "", "on": true}));
    assert_eq!(walk["steps"][4]["rounds"], 4);
    assert_eq!(json["steps"].as_array().unwrap().len(), 3);
}
