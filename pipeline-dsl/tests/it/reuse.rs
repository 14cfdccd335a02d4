//! Parameters, phases, spliced targets, extensions, `when` and adaptors' counts.

use std::sync::Arc;

use pipeline_dsl::internal::outline::{Cut, Format, Schedule, Settings};
use pipeline_dsl::internal::{self, Compilation, MemoryLoader, Request, Root};

use crate::support::{accept, accept_undone_edits, codes, compile, schedule, try_schedule};

const ITEMS: &str = "level m; level f in m; pass a, b, c, d, e: m | f;";

fn runs(text: &str, name: &str, settings: &str) -> String {
    schedule(&accept_undone_edits(&format!("{ITEMS} {text}")), name, settings)
}

fn select(compilation: &Compilation, name: &str) -> Schedule {
    let outline = compilation.program.pipeline(name).unwrap().expansion.as_ref().unwrap().outline.clone();
    Arc::new(outline).select(&Settings::new()).unwrap()
}

#[test]
fn hooks_and_pipelines_take_arguments_and_super_passes_them_on() {
    let text = "option n: int = 3;
        pipeline cleanup(rounds: int = 2, late: bool = false): m | f { repeat rounds { a; if late { b; } } }
        hook peephole(late: bool): f { if !late { c; } }
        pipeline main: m { cleanup; f { cleanup(rounds = n, late = true); peephole(late = true); peephole(late = false); } }
        target mine extends main { override peephole { super; if late { d; } } }";
    assert_eq!(runs(text, "cleanup", ""), "repeat<2>(a)");
    assert_eq!(runs(text, "main", ""), "repeat<2>(a),f(repeat<3>(a,b),c)");
    assert_eq!(runs(text, "mine", "n=7"), "repeat<2>(a),f(repeat<7>(a,b),d,c)");
    let error = try_schedule(&accept(&format!("{ITEMS} {text}")), "main", "n=0").unwrap_err().to_string();
    assert!(error.contains("the `repeat` at example.pipeline:2 cannot run 0 rounds"), "{error}");
}

#[test]
fn a_root_with_a_parameter_that_has_no_default_is_abstract() {
    let compilation = accept(&format!(
        "{ITEMS} pipeline p(x: bool): m {{ if x {{ a; }} b; }} target t extends p {{ disablePass b; }} pipeline q: m {{ t(x = true); }}"
    ));
    let is_abstract =
        |name| compilation.program.pipeline(name).unwrap().expansion.as_ref().unwrap().is_abstract;
    assert_eq!(["p", "t", "q"].map(is_abstract), [true, true, false]);
    assert_eq!(schedule(&compilation, "q", ""), "a");
}

#[test]
fn a_body_with_several_levels_is_checked_only_where_it_is_used() {
    let text =
        "pass only: f; hook h: m | f { only; } pipeline p: m | f { only; } pipeline main: m { f { h; p; } }";
    assert_eq!(runs(text, "main", ""), "f(only,only)");
    assert_eq!(codes(&compile(&format!("{ITEMS} {text} pipeline bad: m {{ h; p; }}"))), ["E0012", "E0012"]);
}

#[test]
fn the_checks_know_what_a_let_implies() {
    let text = |declaration: &str| {
        format!(
            "level m; property p; option gc: bool = false; {declaration} pass make: m provides p; pass use: m requires p;
             pipeline t: m {{ if gc {{ make; }} if x {{ use; }} }}"
        )
    };
    assert_eq!(schedule(&accept(&text("let x = gc && opt > O1;")), "t", "gc=true"), "make,use");
    accept(&text("let n = if gc { 9 } else { size }; let x = n > 2;"));
    assert_eq!(codes(&compile(&text("let n = if gc { 9 } else { size }; let x = n > 1;"))), ["E0025"]);
    assert_eq!(codes(&compile(&text("option x: bool = gc && opt > O1;"))), ["E0025"]);
    let error = try_schedule(&accept(&text("let x = gc;")), "t", "x=true").unwrap_err().to_string();
    assert!(error.contains("`x` is a `let`"), "{error}");
}

#[test]
fn an_enum_is_shared_by_options_parameters_and_lets() {
    let text = "enum mode: fast | greedy; option ra: mode = greedy; pass alloc(how: mode): m;
        let chosen = if opt == O0 { fast } else { ra };
        hook h(how: mode): m { if how == fast { a; } alloc(how = how); }
        pipeline t: m { h(how = chosen); }";
    assert_eq!(runs(text, "t", ""), "alloc<how=greedy>");
    assert_eq!(runs(text, "t", "opt=O0"), "a,alloc<how=fast>");
}

const PHASES: &str = "adaptor wrap: m runs once; pipeline tidy: m | f { a; b; } hook h: m { c; }
    pipeline main: m { tidy as early; f as late { tidy; } wrap { h; } }";

#[test]
fn phases_are_anchors() {
    for (edits, expected) in [
        ("insertBefore early { d; } insertAfter late { e; }", "d,a,b,f(a,b),e,wrap(c)"),
        ("insertAfter h { d; } insertBefore wrap { e; }", "a,b,f(a,b),e,wrap(c,d)"),
        ("replacePass early { d; } replacePass wrap { e; }", "d,f(a,b),e"),
        ("disablePass tidy;", "wrap(c)"),
        ("disablePass b in early; disablePass a in late;", "a,f(b),wrap(c)"),
        ("insertAfter tidy[2] { d; } disablePass c in main;", "a,b,f(a,b,d)"),
        (
            "insertAfter a in early { d; } disablePass early; insertAfter b in early { e; }",
            "e,f(a,b),wrap(c)",
        ),
        (
            "replacePass early { d; e; } disablePass d in early; insertAfter early { c; }",
            "e,c,f(a,b),wrap(c)",
        ),
        ("if opt == O0 { replacePass late { d; } }", "a,b,f(a,b),wrap(c)"),
    ] {
        assert_eq!(
            runs(&format!("{PHASES} target t extends main {{ {edits} }}"), "t", ""),
            expected,
            "{edits}"
        );
    }
}

#[test]
fn phases_are_anchors_on_the_command_line_too() {
    let whole = select(&accept(&format!("{ITEMS} {PHASES}")), "main");
    let mut disabled = whole.clone();
    disabled.disable(&["early", "b in late"]).unwrap();
    assert_eq!(disabled.print(Format::Llvm), "f(a),wrap(c)");
    let mut slice = whole;
    slice.slice(Some(&Cut::After("early".into())), Some(&Cut::Before("h".into()))).unwrap();
    assert_eq!(slice.print(Format::Llvm), "f(a,b)");
}

#[test]
fn a_spliced_target_edits_only_its_own_steps() {
    let text = "option x: bool = false; option y: bool = false; hook h: m { a; }
        pipeline base: m { h; b; if x { c; } if y { d; } }
        target inner extends base { override h { e; } disablePass b; set x = true; default y = true; }
        pipeline outer: m { base; inner; }
        target top extends outer { override h { super; b; } insertAfter c in inner { a; } default y = false; }";
    assert_eq!(runs(text, "outer", ""), "a,b,e,c,d");
    assert_eq!(runs(text, "outer", "x=false y=false"), "a,b,e,c");
    assert_eq!(runs(text, "top", ""), "a,b,b,e,b,c,a");
}

#[test]
fn the_checks_see_an_option_that_has_two_defaults() {
    let text = |default: bool| {
        format!(
            "level m; property p; option x: bool = false; pass make: m provides p; pass use: m requires p;
             pipeline base: m {{ if !x {{ make; }} }} target inner extends base {{ default x = {default}; }}
             pipeline outer: m {{ inner; if !x {{ use; }} }}"
        )
    };
    accept(&text(false));
    let report = compile(&text(true)).render(false);
    assert!(report.contains("[E0025]") && report.contains("with no option set"), "{report}");
}

const EXTENSIONS: &str = "hook h: m { a; } pipeline base: m { h; b; }
    target one extends base { override h { super; c; } }
    extension first for base { override h { d; super; } insertAfter b { e; } }
    extension second for base { disablePass a; insertAfter b { a; } }";

#[test]
fn extensions_mean_the_chain_of_targets() {
    let text = format!(
        "{EXTENSIONS} target t extends one with first, second {{ disablePass c; }} target u extends one with second, first;
         pipeline joined: m {{ c; one; }} target v extends joined with first;"
    );
    assert_eq!(runs(&text, "t", ""), "d,b,e,a");
    assert_eq!(runs(&text, "u", ""), "d,c,b,a,e");
    assert_eq!(runs(&text, "v", ""), "c,d,a,c,b,e");
}

#[test]
fn a_request_applies_extensions_from_other_files() {
    let with = |name: &str| {
        let mut loader = MemoryLoader::default();
        loader.insert("base.pipeline", format!("{ITEMS} {EXTENSIONS}"));
        let text = "import \"base.pipeline\"; option more: bool = false; extension x for base { if more { insertBefore b { e; } } }";
        loader.insert("x.pipeline", text);
        let (only, with) = (Some("one".into()), vec![(Root::File("x.pipeline".into()), name.into())]);
        internal::compile(
            &Request { only, with, ..Request::new(Root::File("base.pipeline".into())) },
            &mut loader,
        )
    };
    assert_eq!(schedule(&with("x"), "one", "more=true"), "a,c,e,b");
    assert!(with("frist").render(false).contains("did you mean `first`?"));
}

#[test]
fn a_property_holds_after_a_when_only_if_it_does_after_each_branch() {
    let text = |steps: &str| {
        format!(
            "level m; property p; predicate q, r: m; pass make: m provides p; pass use: m requires p; pass end: m destroys p;
             pipeline t: m {{ {steps} }}"
        )
        .replace("q, r: m;", "q: m; predicate r(n: int = 1): m;")
    };
    accept(&text("when q { make; use; } else when !r(n = 2) || q { make; } else { make; } use;"));
    accept(&text("make; when q { end; } else { use; }"));
    for steps in [
        "when q { make; } use;",
        "when q { make; } else { use; }",
        "make; repeat 2 { when q { end; } else { use; } }",
    ] {
        assert_eq!(codes(&compile(&text(steps))), ["E0025"], "{steps}");
    }
    let mut both = select(&accept(&text("when q { make; } else { make as second; } use;")), "t");
    assert!(both.disable(&["second"]).unwrap_err().to_string().contains("it provides `p`"));
    let error = both.slice(Some(&Cut::Before("second".into())), None).unwrap_err().to_string();
    assert!(error.contains("cannot start inside the `when`"), "{error}");
}

#[test]
fn adaptors_counts_decide_the_checks() {
    let codes_of = |runs: &str, steps: &str| {
        codes(&compile(&format!(
            "level m; property p; adaptor w: m {runs}; pass make: m provides p; pass use: m requires p;
             pass last: m requires p destroys p; pipeline t: m {{ {steps} }}"
        )))
        .join(" ")
    };
    for (runs, skipped, repeated) in [
        ("", "W0008", "E0025"),
        ("runs once", "", ""),
        ("runs at-most-once", "E0025", ""),
        ("runs at-least-once", "", "E0025"),
        ("runs any", "E0025", "E0025"),
    ] {
        assert_eq!(codes_of(runs, "w { make; } use;"), skipped, "{runs}");
        assert_eq!(codes_of(runs, "make; w { last; }"), repeated, "{runs}");
    }
}

#[test]
fn a_required_adaptor_outlives_its_passes() {
    let text = "required adaptor own: m; adaptor plain: m; pipeline p: m { own { a; } plain { a; } }
        target t extends p { disablePass a; } target u extends p { replacePass own { b; } }";
    assert_eq!(runs(text, "t", ""), "own()");
    assert_eq!(runs(text, "u", ""), "b,plain(a)");
}

#[test]
fn what_is_printed_parses_to_the_same_pipeline() {
    let compilation = accept(&format!(
        "{ITEMS} property p; enum mode: x | y; predicate q(how: mode = x): m; predicate r: m;
         pass early(how: mode): m requires !p; required adaptor own: m runs at-most-once;
         pipeline t: m {{ when !(q || r) && q(how = y) {{ }} else {{ early(how = y); }} own {{ }} required a as kept; }}"
    ));
    let printed = select(&compilation, "t").print(Format::Text);
    for part in ["when !(q || r) && q(how = y) {", "required a as kept;", "requires !p", "runs at-most-once"]
    {
        assert!(printed.contains(part), "{part} in {printed}");
    }
    assert_eq!(select(&accept(&printed), "t").print(Format::Text), printed);
}

#[test]
fn the_new_words_are_still_names() {
    let text = "level m; level when(raw: string = \"\") in m; option with: string = \"w\"; property runs;
        pass required, let, enum, predicate, extension, for, without: m | when provides runs;
        hook with: m { required; required as first; }
        pipeline runs: m { with; when { let; } when(with) { enum; predicate; } extension; for; without; }";
    assert_eq!(
        schedule(&accept(text), "runs", ""),
        "required,required,when(let),when<w>(enum,predicate),extension,for,without"
    );
}

#[test]
fn a_prefixed_name_may_be_any_string() {
    accept(r#"level m; pass x::"a b/é\"": m; pipeline p: m { x::"a b/é\""; }"#);
    let escape = compile(r#"level m; pass x::"a\q": m;"#).render(false);
    assert!(escape.contains("unknown escape in a string\n --> example.pipeline:1:20"), "{escape}");
}

#[test]
fn likely_slips_get_the_way_out() {
    for (slip, help) in [
        ("pipeline p: m { when q { a; } else if o { b; } }", "do not share a chain"),
        ("pipeline p: m { if o { a; } else when q { b; } }", "do not share a chain"),
        ("pipeline p: m { h(x = !o, y = o); }", "name this with `let`"),
        ("pipeline p: m { h(x = o, y = opt > O1); }", "name this with `let`"),
        ("pipeline p: m { h(o, true); }", "write `y = true`"),
        ("target t extends base;", "written with `{ }`"),
        ("target t extends base { when q { disablePass a; } }", "`replacePass P { when … }`"),
        ("target t extends base { override base { } }", "changed with `replacePass base { … }`"),
        ("enum mode { fast, greedy }", "write `enum NAME: a | b;`"),
        ("adaptor w: m runs 1;", "the counts are `once`"),
    ] {
        let declared =
            "option o: bool = true; predicate q: m; hook h(x: bool, y: bool): m; pipeline base: m { a; }";
        let rendered = compile(&format!("{ITEMS} {declared} {slip}")).render(false);
        assert!(rendered.contains(help), "{rendered}");
    }
}

#[test]
fn a_spliced_target_takes_out_only_its_own_steps_of_a_phase() {
    let compilation = accept(
        "level m; pass a, b: m; required pass must: m; hook h: m { a; } pipeline inner: m { h; b; }
        target quiet extends inner { disablePass h; } target other extends inner { replacePass h { b; } }
        pipeline outer: m { quiet; other; } target mine extends outer { override h { super; must; } }",
    );
    assert_eq!(schedule(&compilation, "mine", ""), "must,b,must,b,b");
}

#[test]
fn the_blocks_in_a_replaced_barrier_keep_their_level() {
    let compilation = accept(
        "level m; level f in m; pass a: m | f; predicate asks: m;
        pipeline base: m { f as late { barrier m { when asks { a; } } } }
        target mine extends base { replacePass late { a; } }",
    );
    let outline = &compilation.program.pipeline("mine").unwrap().expansion.as_ref().unwrap().outline;
    for (id, step) in outline.steps.iter_enumerated() {
        assert!(step.body.iter().all(|&inner| outline.steps[inner].level == outline.body_level(id)));
    }
    assert_eq!(schedule(&compilation, "mine", ""), "a");
}
