//! Deep and long input, on the 2 MB stack that test threads have.

use pipeline_dsl::internal::Compilation;

use crate::support::{accept, accept_undone_edits, assert_file, codes, compile, compile_files, schedule};

const ITEMS: &str = "level m in m; option x: bool = true; pass a: m;\n";
/// Far more than the stack would take, if any stage recursed along a chain.
const LONG: usize = 6000;

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn pipeline(steps: &str) -> String {
    format!("{ITEMS}pipeline main: m {{\n{steps}\n}}\n")
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

/// Programs that nest `depth` deep, each in its own way.
fn deep(depth: usize) -> Vec<String> {
    let passes = each(depth + 1, |n| format!("pass p{n}: m;\n"));
    let replacements = each(depth, |n| format!("replacePass p{n} {{ p{}; }}\n", n + 1));
    vec![
        pipeline(&nested("m {\n", "a;", "}\n", depth)),
        pipeline(&nested("if x {\n", "a;", "}\n", depth)),
        pipeline(&format!("if {} {{ a; }}", nested("(\n", "x", ")\n", depth))),
        format!("{ITEMS}pass b: m = {};", nested("A<\n", "B", ">\n", depth)),
        pipeline("h1;")
            + &each(depth - 1, |n| format!("hook h{}: m {{ m {{ h{}; }} }}\n", n + 1, n + 2))
            + &format!("hook h{depth}: m {{ a; }}"),
        format!("{ITEMS}pipeline t0: m {{ a; }}\n")
            + &each(depth, |n| format!("target t{} extends t{n} {{ }}\n", n + 1)),
        pipeline("p0;") + &format!("{passes}target t extends main {{\n{replacements}}}"),
    ]
}

fn imports(depth: usize) -> Compilation {
    let files: Vec<_> = (0..=depth)
        .map(|n| (format!("f{n}"), if n < depth { format!("import \"f{}\";", n + 1) } else { String::new() }))
        .collect();
    compile_files(&files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect::<Vec<_>>())
}

#[test]
fn nesting_at_the_limit_is_accepted() {
    deep(64).iter().for_each(|text| _ = accept_undone_edits(text));
    accept(&pipeline(&nested("if x {", &format!("if {} {{ a; }}", nested("(", "x", ")", 64)), "}", 63)));
    assert_eq!(imports(64).render(false), "");
}

#[test]
fn each_limit_is_named() {
    let doubling = |leaf: &str| {
        pipeline("h0;")
            + &each(40, |n| format!("hook h{n}: m {{ h{0}; h{0}; }}\n", n + 1))
            + &format!("hook h40: m {{ {leaf} }}")
    };
    let params = each(4000, |n| format!("n{n}: int = 0,"));
    let mut texts = deep(65);
    texts.extend([
        doubling("a;"),
        doubling(""),
        pipeline(&"a;\n".repeat(100_001)),
        " ".repeat((16 << 20) + 1),
        ",\n".repeat(2_000_001),
        pipeline(&"wide;\n".repeat(4000)) + &format!("pass wide({params}): m;"),
    ]);
    let compilations = texts.iter().map(|text| compile(text)).chain([imports(65)]);
    let output = compilations
        .inspect(|compilation| assert_eq!(codes(compilation), ["E0009"]))
        .map(|c| c.render(false));
    assert_file("tests/errors/limits.stderr", &output.collect::<String>());
}

#[test]
fn large_files_add_up() {
    // Binary, so that they are read but not parsed.
    let large = [&[0xff][..], &vec![0; 12 << 20]].concat();
    let root = br#"import "a"; import "b"; import "c"; import "d";"#;
    let compilation = compile_files(&[("root", root), ("a", &large), ("b", &large), ("c", &large)]);
    assert_eq!(codes(&compilation), ["E0009", "E0006", "E0006"]);
    assert!(compilation.render(false).contains("all files together are larger than 32 MiB"));
}

#[test]
fn nesting_far_past_the_limit_is_one_error() {
    for text in deep(1000)
        .iter()
        .chain(&["{".repeat(100_000), format!("{ITEMS} pass b: m = A<{}", "[A<[u8; 1], ".repeat(10_000))])
    {
        assert_eq!(codes(&compile(text)), ["E0009"]);
    }
}

#[test]
fn long_conditions_are_not_deep() {
    let options = each(LONG, |n| format!("option o{n}: bool = true;"));
    let text = pipeline(&format!(
        "if x {} {{ a; }} if {}x {{ a; }}",
        each(LONG, |n| format!("&& o{n} ")),
        "!".repeat(2 * LONG)
    ));
    assert_eq!(schedule(&accept(&(text + &options)), "main", ""), "a,a");
}

#[test]
fn long_else_chains_are_not_deep() {
    let (steps, values) = (
        each(LONG, |n| format!("if n == {n} {{ a; }} else ")),
        each(LONG, |n| format!("if n < {n} {{ {n} }} else ")),
    );
    let text = pipeline(&format!("{steps} {{ a; a; }}"))
        + &format!("option n: int = -1; option v: int = {values} {{ 0 }};");
    assert_eq!(schedule(&accept(&text), "main", ""), "a,a");
}

#[test]
fn long_chains_of_defaults_are_not_deep() {
    let text = pipeline("if o0 { a; }") + &each(LONG, |n| format!("option o{n}: bool = o{};", n + 1));
    assert_eq!(schedule(&accept(&format!("{text} option o{LONG}: bool = true;")), "main", ""), "a");
    assert_eq!(codes(&compile(&format!("{text} option o{LONG}: bool = o0;"))), ["E0016"]);
}

#[test]
fn long_chains_of_edits_are_not_deep() {
    let edits = each(LONG, |n| format!("insertAfter l{n} {{ a as l{}; }}", n + 1));
    let text = pipeline("a as l0;") + &format!("target t extends main {{ {edits} }}");
    assert_eq!(schedule(&accept(&text), "t", "").split(',').count(), LONG + 1);
}

/// Forty pairs of options, any of which provides a property, after steps that read them in the worst order.
fn pairs(more_steps: &str) -> String {
    let options = each(40, |n| format!("option a{n}: bool = true; option b{n}: bool = true;"));
    let reads = each(40, |n| format!("if a{n} {{ a; }}")) + &each(40, |n| format!("if b{n} {{ a; }}"));
    let any = each(40, |n| format!("|| a{n} && b{n} "));
    let steps = format!("{reads} if x {any} {{ give; }}\n{more_steps}\nif a7 && b7 {{ need; }}");
    pipeline(&steps) + &options + "property p; pass give: m provides p; pass need: m requires p;"
}

#[test]
fn a_bad_order_of_options_is_no_obstacle() {
    accept(&pairs(""));
}

#[test]
fn options_that_exclude_each_other_in_pairs_are_accepted() {
    let options = each(200, |n| format!("option a{n}: bool = false; option b{n}: bool = false;"));
    let any = format!("if a0 {} {{ p; }}", each(200, |n| format!("|| a{n} ")));
    let alone = each(200, |n| format!("if a{n} {{ p; }}")) + &each(200, |n| format!("if b{n} {{ p; }}"));
    let flat = each(200, |n| format!("if a{n} && b{n} {{ reject \"no\"; }}"));
    let nested = each(200, |n| format!("if a{n} {{ if !b{n} {{ reject \"no\"; }} }}"));
    for steps in [format!("{any}{flat}"), format!("{alone}{any}{nested}"), format!("{flat}{any}")] {
        accept(&format!(
            "level m; property s; pass p: m requires s; {options} pipeline t: m requires s {{ {steps} }}"
        ));
    }
}

#[test]
fn a_long_name_or_string_counts_at_each_use() {
    let long = "x".repeat(100_000);
    for (items, step) in [
        (format!("pass {long}: m;"), format!("{long};")),
        (format!("pass p({long}: int = 1): m;"), "p;".to_owned()),
        (format!("pass p(s: string = \"{long}\"): m;"), "p;".to_owned()),
        (format!("option o: string = \"{long}\"; pass p(s: string): m;"), "p(s = o);".to_owned()),
        (format!("level {long} in m; pass p: {long};"), format!("{long} {{ p; }}")),
        (format!("pass p: m; hook {long}: m {{ p; }}"), format!("{long};")),
    ] {
        let text = |uses: usize| {
            format!("level m; {items} hook h: m {{ {step} }} pipeline t: m {{ {} }}", "h;".repeat(uses))
        };
        accept(&text(10));
        assert_eq!(codes(&compile(&text(5000))), ["E0009"]);
    }
}

#[test]
fn conditions_that_no_order_suits_are_an_error() {
    let shuffled = |step: usize| {
        format!("if x {} {{ a; }}", each(40, |n| format!("|| a{n} && b{} ", (n * step + 1) % 40)))
    };
    let compilation = compile(&pairs(&[3, 7, 11, 17].map(shuffled).concat()));
    assert_file("tests/errors/too-complex.stderr", &compilation.render(false));
}

#[test]
fn a_syntax_error_deep_in_keyword_blocks_is_found_at_once() {
    for head in ["if x { } else {", "if (x) {", "if ( true ) {", "sealed {"] {
        let steps = format!("{}a b c;{}", head.repeat(60), "}".repeat(60));
        let text = format!("level m; option x: bool = true; pass a: m; pipeline p: m {{ {steps} }}");
        assert!(codes(&compile(&text)).contains(&"E0001"), "{head}");
    }
}

#[test]
fn recovery_and_comments_take_linear_time_and_no_stack() {
    accept(&format!("{} {ITEMS}", nested("/*", "", "*/", LONG)));
    // Each would search to the end of the file for a second `*/`.
    accept(&pipeline(&"m { a; /* lib/*.c */ }\n".repeat(LONG)));
    // Each would search for the block's `}`.
    assert!(codes(&compile(&pipeline(&"pass b: m;\n".repeat(LONG)))).contains(&"E0001"));
    for open in ["a b {", "if x = 1 { } else {", "if x { a } else if ( {"] {
        assert!(codes(&compile(&pipeline(&nested(open, "", "}", 60)))).contains(&"E0001"), "{open}");
    }
    for text in [nested("(", "", "", LONG), nested("if x {", "", "", LONG)] {
        assert_eq!(codes(&compile(&format!("option o: int = {text}"))), ["E0009"]);
    }
    assert_eq!(codes(&compile(&format!("pass p: m = {}", "A<([".repeat(LONG)))), ["E0009"]);
}
