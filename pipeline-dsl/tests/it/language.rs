//! What correct programs mean.

use pipeline_dsl::internal::{CauseKind, RemovalKind, camel_case, quote_name};

use crate::support::{accept, accept_undone_edits, codes, compile, schedule, try_schedule};

const ITEMS: &str = "
    level module; level cgscc in module; level function in module, cgscc; level loop in function;
    option x: bool = false; option y: bool = false;
    pass a, b, c, d, e, p(n: int = 0), q: module | cgscc | function | loop;
";

/// Checks what the last of a chain of targets runs, for each `(settings, passes)`.
#[track_caller]
fn check(base: &str, targets: &[&str], expected: &[(&str, &str)]) {
    let mut text = format!("{ITEMS} hook h: module {{ d; }} pipeline t0: module {{ {base} }}");
    for (parent, edits) in targets.iter().enumerate() {
        text += &format!("target t{} extends t{parent} {{ {edits} }}", parent + 1);
    }
    let compilation = accept_undone_edits(&text);
    for (settings, passes) in expected {
        assert_eq!(
            schedule(&compilation, &format!("t{}", targets.len()), settings),
            *passes,
            "with `{settings}`"
        );
    }
}

#[test]
fn insertions_at_one_anchor_run_in_the_order_applied() {
    let edits = [
        "insertAfter p { a; } insertBefore p { b; }",
        "insertAfter p { c; } insertBefore p { d; } insertAfter a { e; }",
    ];
    check("p;", &edits, &[("", "b,d,p,a,e,c")]);
}

#[test]
fn inserted_steps_are_under_the_anchors_conditions_and_their_own() {
    let edits = ["if y { insertAfter p { a; } } else { insertBefore p { b; } }"];
    check(
        "q; if x { function { p; } }",
        &edits,
        &[("y=true", "q"), ("x=true", "q,function(b,p)"), ("x=true y=true", "q,function(p,a)")],
    );
}

#[test]
fn a_disabled_pass_keeps_its_place_and_its_neighbours() {
    check("p; q; p;", &["insertAfter p[1] { a; } disablePass p; insertBefore p[2] { b; }"], &[("", "a,q,b")]);
    check("p; q;", &["disablePass p; insertAfter q { p; }"], &[("", "q,p")]);
    check("p; q;", &["insertAfter q { p; }", "disablePass p;"], &[("", "q")]);
}

#[test]
fn a_replacement_answers_to_the_old_anchor() {
    let replace = "replacePass p { a; b; }";
    check("p; q;", &[replace, "insertAfter p { c; } insertBefore p { d; }"], &[("", "d,a,b,c,q")]);
    check("p; q;", &[replace, "insertAfter a { c; } disablePass p;"], &[("", "c,q")]);
    check(
        "p; q;",
        &[replace, "replacePass a { c; }", "if x { disablePass p; }"],
        &[("", "c,b,q"), ("x=true", "q")],
    );
    check("p as old;", &[replace, "insertAfter old { c; }"], &[("", "a,b,c")]);
    check("p;", &["replacePass p { p(n = 1); }", "insertAfter p { c; }"], &[("", "p<n=1>,c")]);
    check(
        "p;",
        &["replacePass p { a; } insertBefore a { b; } insertAfter a { c; }", "replacePass p { d; }"],
        &[("", "b,d,c")],
    );
}

#[test]
fn the_later_of_two_removals_wins() {
    check("p;", &["disablePass p;", "replacePass p { a; }"], &[("", "a")]);
    check("p;", &["replacePass p { a; } disablePass p;", "replacePass a { b; }"], &[("", "b")]);
    let edits = ["if x { replacePass p { a; } } if y { replacePass p { b; } }"];
    check("p;", &edits, &[("", "p"), ("x=true", "a"), ("y=true", "b"), ("x=true y=true", "b")]);
}

#[test]
fn a_barrier_goes_with_the_replacement_that_it_is_in() {
    let (base, replace) = ("function { a; p; b; }", "replacePass p { barrier module { c; } }");
    check(base, &[replace], &[("", "function(a),c,function(b)")]);
    check(base, &[replace, "disablePass p;"], &[("", "function(a,b)")]);
    check(base, &[replace, "insertAfter c { d; } disablePass p;"], &[("", "function(a),d,function(b)")]);
}

#[test]
fn numbers_count_the_text_before_the_targets_edits() {
    check(
        "if x { p; } q; p;",
        &["insertBefore p[1] { p(n = 9); } insertAfter p[2] { a; }"],
        &[("", "q,p,a")],
    );
    check("p; q;", &["insertBefore p { q; }", "insertAfter q[1] { a; }"], &[("", "q,a,p,q")]);
    check("p; function { p; }", &["insertAfter p[*] { a; }"], &[("", "p,a,function(p,a)")]);
}

#[test]
fn anchors_can_look_in_a_hook() {
    check(
        "d; h;",
        &["insertAfter d in h { a; } disablePass a in h; insertBefore d[1] in h { b; }"],
        &[("", "d,b,d")],
    );
    check("h; q; h;", &["override h { p as mine; } insertAfter mine { a; }"], &[("", "p,a,q,p,a")]);
}

#[test]
fn overrides_are_resolved_before_any_edit() {
    check("h;", &["override h { a; super; }", "override h { super; b; super; }"], &[("", "a,d,b,a,d")]);
    check("h;", &["disablePass d;", "override h { d; a; super; }"], &[("", "a")]);
    check("p;", &["insertAfter p { h; }", "override h { a; }"], &[("", "p,a")]);
    check("sealed { p; h; }", &["override h { a; }"], &[("", "p,a")]);
}

#[test]
fn enter_and_barrier_split_as_written() {
    check("function { a; enter cgscc { b; } c; }", &[], &[("", "function(a),cgscc(b,function(c))")]);
    check(
        "cgscc { function { a; enter cgscc { b; } c; } }",
        &[],
        &[("", "cgscc(function(a),b,function(c))")],
    );
    let base = "function { a; if x { enter cgscc; } b; if x { barrier cgscc { c; } } }";
    check(base, &[], &[("", "function(a,b)"), ("x=true", "function(a),cgscc(function(b),c)")]);
    check(
        "function { repeat 2 { loop { a; barrier function { b; } } } }",
        &[],
        &[("", "function(repeat<2>(loop(a),b))")],
    );
}

#[test]
fn defaults_follow_other_options_until_set() {
    let edits = ["default x = opt >= O2 && !y;"];
    check(
        "if x { a; } b;",
        &edits,
        &[("", "a,b"), ("opt=Oz", "a,b"), ("opt=O1", "b"), ("y=true", "b"), ("opt=O0 x=true", "a,b")],
    );
    check(
        "if 1 < size { a; } else if size == 1 { b; } else { p(n = size); }",
        &[],
        &[("opt=Oz", "a"), ("opt=Os", "b"), ("", "p<n=0>")],
    );
    check("if x || y && !!!x { a; }", &[], &[("", ""), ("x=true", "a"), ("y=true", "a")]);
}

#[test]
fn a_setting_takes_integers_as_the_language_writes_them() {
    let settings = "n=255 n=0xff n=2_55".split(' ');
    let compilation = accept(&format!("{ITEMS} option n: int = 0; pipeline t: module {{ p(n = n); }}"));
    settings.for_each(|setting| assert_eq!(schedule(&compilation, "t", setting), "p<n=255>"));
}

#[test]
fn set_and_reject_refuse_settings() {
    let text = format!(
        "{ITEMS} pipeline base: module {{ if y {{ reject \"no y\"; }} a; }} target t extends base {{ set x = true; }}"
    );
    let compilation = accept(&text);
    assert!(try_schedule(&compilation, "t", "x=false").is_err());
    assert!(try_schedule(&compilation, "t", "y=true").unwrap_err().to_string().contains("no y"));
    assert_eq!(schedule(&compilation, "base", "x=false"), "a");
}

#[test]
fn keywords_are_names_where_that_is_unambiguous() {
    let compilation = accept(
        r#"level level; level in in level; property requires, if; option option: if | else = if;
        pass barrier, if-convert, target-lower, pass, as, repeat, "super", "a-2exit", é: level provides requires, if;
        pipeline pipeline: level { barrier; barrier as enter; barrier level; if-convert; target-lower; pass; as as in;
            repeat; "super"; if option == if { "a-2exit"; } in { } é; }
        target target extends pipeline { disablePass enter; disablePass in; }"#,
    );
    assert_eq!(
        schedule(&compilation, "target", ""),
        "barrier,if-convert,target-lower,pass,repeat,super,a-2exit,é"
    );
}

#[test]
fn any_name_can_be_quoted() {
    for name in ["plain", "super", "true", "if", "2x", "a b", "a-", "\"\\", "*/", "//", "é→"] {
        let quoted = quote_name(name);
        let compilation = accept(&format!("level m; pass {quoted}: m; pipeline main: m {{ {quoted}; }}"));
        assert_eq!(compilation.program.passes[0].decl.name, name);
    }
}

#[test]
fn how_a_file_is_saved_changes_nothing() {
    let text = "level m; // é\n/// One.\n/// Two.\npass a: m;\n/* x /* y */ */ pipeline main: m {\n    a;\n}\n/* lib/*.cpp */\n";
    let outcome = |text: &str| {
        let mut program = accept(text).program;
        (program.passes[0].decl.docs.clone(), program.pipelines.remove(0.into()).expansion.unwrap().outline)
    };
    assert_eq!(outcome(text).0, "One.\nTwo.");
    for saved in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace("    ", "\t"),
        text.trim_end().into(),
    ] {
        assert_eq!(outcome(&saved), outcome(text), "{saved:?}");
    }
}

#[test]
fn bindings_are_kept_as_text() {
    let program = accept(
        "level machine-function; level m = ir::Module<'ir>;
        pass a: m = fn ::passes::run::<'ir, &'ir mut [u8; 4], (A, B), 3>; pass b: m = <T as Tr>::r#type /* c */;",
    )
    .program;
    let bindings = program
        .levels
        .iter()
        .map(|level| &level.binding)
        .chain(program.passes.iter().map(|pass| &pass.binding));
    assert_eq!(
        bindings.map(|binding| (binding.path.as_str(), binding.is_fn)).collect::<Vec<_>>(),
        [
            ("MachineFunction", false),
            ("ir::Module<'ir>", false),
            ("::passes::run::<'ir, &'ir mut [u8; 4], (A, B), 3>", true),
            ("<T as Tr>::r#type", false)
        ]
    );
    assert_eq!(["a_b-c", "2exit", "self", "+"].map(camel_case), ["ABC", "_2exit", "Self_", "__"]);
}

#[test]
fn an_abstract_pipeline_has_an_outline_and_no_property_errors() {
    let compilation =
        accept("level m; property p; pass a: m requires p; required hook h: m; pipeline base: m { h; a; }");
    assert!(compilation.program.pipelines[0].expansion.as_ref().unwrap().is_abstract);
    assert_eq!(schedule(&compilation, "base", ""), "a");
}

#[test]
fn each_step_knows_what_put_it_there_and_what_took_it_out() {
    let compilation = accept(&format!(
        "{ITEMS} hook h: module {{ d; }} pipeline base: module {{ h; q; }}
        target one extends base {{ override h {{ a; }} }}
        target two extends one {{ if x {{ insertAfter a {{ b; }} }} disablePass q; }}"
    ));
    let (program, text) = (&compilation.program, |span| compilation.sources.text(span));
    let expansion = program.pipeline("two").unwrap().expansion.as_ref().unwrap();
    let origin = &expansion.origins[1];
    assert_eq!((text(origin.span), program.pipelines[origin.owner].decl.name.as_str()), ("b", "two"));
    assert_eq!(
        expansion.chain(origin).map(|cause| text(cause.span)).collect::<Vec<_>>(),
        ["insertAfter a", "x", "override h", "h"]
    );
    assert!(
        matches!(expansion.chain(origin).last().unwrap().kind, CauseKind::Hook(hook) if hook.index() == 0)
    );
    let removed = expansion.removed.iter().map(|removed| {
        (text(removed.origin.span), removed.origin.removals[0].kind, removed.position.index())
    });
    assert_eq!(
        removed.collect::<Vec<_>>(),
        [("d", RemovalKind::Overridden, 0), ("q", RemovalKind::Disabled, 2)]
    );
}

#[test]
fn a_half_written_file_still_has_its_references() {
    let compilation = compile("level m; pass dce: m; pipeline main: m { dce; if opt > ; dce");
    assert_eq!(codes(&compilation), ["E0003", "E0001", "E0002"]);
    let definition = compilation.program.passes[0].decl.span;
    assert_eq!(
        compilation.program.references.iter().filter(|reference| reference.definition == definition).count(),
        2
    );
}

#[test]
fn a_splice_that_is_taken_out_asks_for_nothing() {
    let text = format!(
        "{ITEMS} property s; pass make: module provides s; pass lose: module destroys s;
        pipeline sub: module requires s provides s {{ make; }} pipeline bare: module {{ make; p; }}
        target first extends bare {{ replacePass p {{ sub; }} }}
        target last extends first {{ replacePass p {{ a; }} insertBefore p {{ lose; }} }}"
    );
    assert_eq!(schedule(&accept(&text), "last", ""), "make,lose,a");
}

#[test]
fn a_barrier_goes_even_if_its_steps_were_replaced() {
    let edits =
        ["replacePass p { barrier module { c; } }", "replacePass c { e; }", "if x { disablePass p; }"];
    check("function { a; p; b; }", &edits, &[("", "function(a),e,function(b)"), ("x=true", "function(a,b)")]);
}

#[test]
fn super_must_stand_at_its_hooks_level() {
    let with = |steps: &str| {
        compile(&format!(
            "{ITEMS} hook h: function {{ a; }} pipeline base: module {{ function {{ h; }} }}
            target t extends base {{ override h {{ {steps} }} }}"
        ))
    };
    assert_eq!(codes(&with("loop { super; }")), ["E0012"]);
    assert_eq!(codes(&with("barrier module { super; }")), ["E0012"]);
    assert_eq!(schedule(&with("barrier module { function { super; } }"), "t", ""), "function(a)");
}

#[test]
fn a_targets_own_pass_that_an_edit_always_takes_out_is_a_warning() {
    let with = |edits: &str| {
        let base = "hook h: module; pipeline base: module { p; h; } target u extends base { disablePass p; }";
        codes(&compile(&format!("{ITEMS} {base} target t extends u {{ {edits} }}")))
    };
    assert_eq!(with("override h { p(n = 1); }"), ["W0001"]);
    assert_eq!(with("replacePass p { a; } replacePass p { b; }"), ["W0001"]);
    assert_eq!(with("replacePass p { a; } if x { replacePass p { b; } }"), [""; 0]);
}

#[test]
fn enter_goes_to_the_walk_that_is_open() {
    let with = |steps: &str| {
        compile(&format!(
            "level m; level c in m, f; level d in m, c; level f in m, c, d, f; option x: bool = false;
            pass p, q: f; pipeline t: m {{ f {{ {steps} }} }}"
        ))
    };
    let nested = with("enter c; f { p; enter c; q; }");
    assert_eq!((codes(&nested), schedule(&nested, "t", "").as_str()), (vec![], "c(f(f(p)),f(f(q)))"));
    assert_eq!(codes(&with("enter c; repeat 2 { f { p; enter c; q; } }")), ["E0028"]);
    assert_eq!(codes(&with("if x { enter c; } f { p; enter c; q; }")), ["E0027"]);
    assert_eq!(codes(&with("enter c; p; enter d; q;")), ["E0027"]);
    assert_eq!(schedule(&with("enter c; p; barrier m; enter d; q;"), "t", ""), "c(f(p)),d(f(q))");
}
