//! `pipec fmt`.

use fastrand::Rng;

use crate::random;
use crate::support::{PIPEC, Sandbox, assert_has, project};

#[track_caller]
fn check(input: &str, expected: &str) {
    assert_eq!(pipec::fmt::format(input).unwrap(), expected);
    assert_eq!(pipec::fmt::format(expected).unwrap(), expected, "not idempotent");
}

#[test]
fn spaces_and_indentation() {
    check(
        "\n\nlevel  f ( deep:bool=false )in m,c ;pass a ,b:f|m provides x if!(n>=-1&&y)=fn  a::b::<'ir, [u8;4]> ;\n\n\n\
         option r:x|y=if opt==O0{x}else{y};\n\
         target t extends p\n{\n\n\tinsertAfter a [ 2 ]in h{b(n=1)as l;}\n  if(a||b){\ndisablePass b;}\nelse{disablePass a;}\noverride h{\n}\n\n}",
        "\
level f(deep: bool = false) in m, c;
pass a, b: f | m provides x if !(n >= -1 && y) = fn a::b::<'ir, [u8;4]>;

option r: x | y = if opt == O0 { x } else { y };
target t extends p {
    insertAfter a[2] in h { b(n = 1) as l; }
    if (a || b) {
        disablePass b;
    } else {
        disablePass a;
    }
    override h { }
}
",
    );
}

#[test]
fn comments_stay_where_they_are() {
    check(
        "// top  \n\n/// docs\npipeline p: m { // opens\n// own line\na; // one\nlonger;/* two */\n\n/* in\n   verse */\nb(/* why */n=1, // because\nk=2);\nf{/* none */}\n// last\n} // end",
        "\
// top

/// docs
pipeline p: m { // opens
    // own line
    a;      // one
    longer; /* two */

    /* in
   verse */
    b(/* why */ n = 1, // because
        k = 2);
    f { /* none */ }
    // last
} // end
",
    );
}

#[test]
fn what_only_looks_like_syntax_is_left_alone() {
    check(
        "level m; // no-break\u{a0}\n/* a /* b */ ;; c */",
        "level m; // no-break\u{a0}\n/* a /* b */ ;; c */\n",
    );
    check("/* lib/*.c */ level  m;", "/* lib/*.c */ level m;\n");
    check(
        "hook h:m{if a{pass;}else;level;\"x  ;\";}pass a:m=r#type::A;",
        "hook h: m { if a { pass; } else; level; \"x  ;\"; }\npass a: m = r#type::A;\n",
    );
}

#[test]
fn long_lines_are_broken() {
    let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(45));
    check(&format!("pass {a}, {b}, {c}: m;"), &format!("pass {a}, {b},\n    {c}: m;\n"));
    check(
        &format!("hook h: m {{ {a}; f {{ {b}; {c}; }} }}"),
        &format!("hook h: m {{\n    {a};\n    f {{ {b}; {c}; }}\n}}\n"),
    );
}

#[test]
fn a_long_declaration_is_filled_anew() {
    let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(45));
    check(
        &format!("pass {a},\n{b}, {c}, d: function requires ssa = passes::D;"),
        &format!("pass {a}, {b},\n    {c}, d: function requires ssa = passes::D;\n"),
    );
    check(
        &format!("pass {a}, {b}: m requires ssa = D;"),
        &format!("pass {a}, {b}:\n    m requires ssa = D;\n"),
    );
}

#[test]
fn a_table_of_branches_keeps_its_lines() {
    let text = "hook h: m {\n    if a { x; }\n    else if b { y; }\n    else { z; }\n}\n";
    check(text, text);
}

#[test]
fn the_forms_for_reuse() {
    check(
        "import\"x.pipeline\"as  x;enum mode:a|b=crate::Mode;let y=opt>O1&&!x::z;let n:int=if y{1}else{2};\n\
         predicate big(n:int=1):m|f=fn big;required adaptor w(k:x::mode):f in m runs  at-most-once=W;\n\
         pass p:m requires!low,! x::high provides low;\n\
         pipeline c(n:int=2,):m|f requires !low{repeat n as r{required p as q;}when!big(n=n)&&(a||!(b)){x::\"a b\";}else when(c){}else{f as g{}}}\n\
         extension e for c{override h without a ,x::b{}disablePass x::p [ 1 ]in g;}target t extends x::c with e ,d ;",
        "\
import \"x.pipeline\" as x;
enum mode: a | b = crate::Mode;
let y = opt > O1 && !x::z;
let n: int = if y { 1 } else { 2 };
predicate big(n: int = 1): m | f = fn big;
required adaptor w(k: x::mode): f in m runs at-most-once = W;
pass p: m requires !low, !x::high provides low;
pipeline c(n: int = 2,): m | f requires !low {
    repeat n as r { required p as q; }
    when !big(n = n) && (a || !(b)) { x::\"a b\"; } else when (c) { } else { f as g { } }
}
extension e for c { override h without a, x::b { } disablePass x::p[1] in g; }
target t extends x::c with e, d;
",
    );
}

#[test]
fn long_forms_for_reuse_are_broken() {
    let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(50));
    for broken in [
        format!("enum e:\n    {a} | {b}\n    | {c};\n"),
        format!("let long-name = {a}\n    && {b} || c;\n"),
        format!("target t extends {a}\n    with {b}, c;\n"),
        format!("target t extends p with {a},\n    {b} {{ }}\n"),
        format!("adaptor w:\n    {a} in {b}\n    runs once;\n"),
        format!("hook h({a}: int,\n    {b}: int): m {{\n    p;\n}}\n"),
        format!("hook h: m {{\n    when {a}\n        && !{b} {{\n        p;\n    }}\n}}\n"),
        format!("extension e for p {{\n    override {a}\n        without {b} {{ }}\n}}\n"),
    ] {
        check(&broken.split_whitespace().collect::<Vec<_>>().join(" "), &broken);
    }
}

/// Whatever the two tokens around it are, a comment stays between them, and the result is stable.
#[test]
fn a_comment_may_stand_between_any_two_tokens() {
    let words = |text: &str| {
        let tree = pipeline_dsl::internal::parse(Default::default(), text).0.unwrap();
        tree.written()
            .map(|token| (token.span.range().start, token.text.to_owned()))
            .unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let program = "import \"x\" as x; enum e: a | b = E; let y = !x::z; predicate q(n: e = a): m | f;
        required adaptor w: f runs any; pass p: m requires !a, !b;
        hook h(n: int): m | f { repeat n as r { required p as l; } when !q(n = a) || q { } else when q { p; } }
        extension d for c { override h without a, b { } } target t extends c with d, g;";
    for at in words(program).0 {
        for comment in ["/* c */", "// c\n", "\n// c\n"] {
            let before = format!("{} {comment} {}", &program[..at], &program[at..]);
            let after = pipec::fmt::format(&before).unwrap_or_else(|errors| panic!("{before}\n{errors:?}"));
            assert_eq!(words(&after).1, words(&before).1);
            check(&after, &after);
        }
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    check("\u{feff}level  m; // é\r\nlevel f in m;", "\u{feff}level m; // é\r\nlevel f in m;\r\n");
    check("", "");
}

#[test]
fn files_are_checked_or_rewritten() {
    let sandbox = Sandbox::new();
    sandbox.write("dir/deep/a.pipeline", "level   m;");
    sandbox.write("dir/broken.pipeline", "level   m");
    sandbox.write("dir/notes.txt", "level   m;");
    let checked = sandbox.pipec(&["fmt", "--check", "dir/deep"]);
    assert_eq!(checked.status, Some(1));
    assert_has(&checked.stdout, &["dir/deep/a.pipeline", "-level   m;", "+level m;"]);
    assert_eq!(sandbox.read("dir/deep/a.pipeline"), "level   m;");

    assert_has(&sandbox.pipec(&["fmt", "dir"]).fails(1), &["dir/broken.pipeline:1:"]);
    assert_eq!(sandbox.read("dir/deep/a.pipeline"), "level m;\n");
    assert_eq!(
        [sandbox.read("dir/broken.pipeline"), sandbox.read("dir/notes.txt")],
        ["level   m", "level   m;"]
    );
    assert_eq!(sandbox.list("dir/deep"), ["a.pipeline"]);
    assert_eq!(sandbox.run(PIPEC, &["fmt", "-"], "level   m;").ok(), "level m;\n");
}

#[test]
fn the_projects_own_files_are_formatted() {
    let sandbox = Sandbox::new();
    // The others are written badly on purpose, or must stay as they are.
    let folders = [
        "examples",
        "targets",
        "pipec",
        "tests/docs",
        "tests/driver",
        "tests/foreign",
        "tests/random",
        "tests/toy",
    ];
    let folders = folders.map(|folder| project().join(folder).display().to_string());
    let outcome = sandbox.pipec(&[&["fmt", "--check"], &folders.each_ref().map(String::as_str)[..]].concat());
    assert_eq!(outcome.status, Some(0), "run `pipec fmt` on these:\n{}{}", outcome.stdout, outcome.stderr);
}

/// The program with other white space, and numbered comments, between its tokens.
fn scramble(program: &str, rng: &mut Rng) -> (String, usize) {
    let (mut text, mut comments) = (String::new(), 0);
    let calm = rng.usize(10..200);
    for token in program.split_whitespace() {
        text += token;
        let choice = rng.usize(..calm);
        text += &match choice {
            0 => format!(" // <{comments}> \"{{ é\n"),
            1 => format!("/* <{comments}> // }} */"),
            2 => format!("\n\n/* <{comments}>\n ; */\n"),
            3 => format!("\n\t// <{comments}>\n"),
            4..=6 => "\n".repeat(choice - 3),
            7 => "\t ".to_owned(),
            _ => " ".to_owned(),
        };
        comments += usize::from(choice < 4);
    }
    (text, comments)
}

#[test]
fn formatting_never_changes_what_print_shows() {
    let sandbox = Sandbox::new();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (before, comments) = scramble(&random::program(rng), rng);
        let after =
            pipec::fmt::format(&before).unwrap_or_else(|error| panic!("seed {seed}: {error:?}\n{before}"));
        assert_eq!(pipec::fmt::format(&after).unwrap(), after, "seed {seed} is not idempotent");
        let places: Vec<_> = (0..comments).map(|comment| after.find(&format!("<{comment}>"))).collect();
        assert!(places.is_sorted() && !places.contains(&None), "seed {seed} lost or moved a comment");
        if seed % 3 == 0 {
            let flags: Vec<_> =
                random::settings(rng).iter().map(|setting| format!("--set={setting}")).collect();
            let args: Vec<_> =
                ["print", "-", "derived"].into_iter().chain(flags.iter().map(String::as_str)).collect();
            let print = |text: &str| sandbox.run(PIPEC, &args, text).ok();
            assert_eq!(print(&before), print(&after), "seed {seed}");
            if seed == 0 {
                assert_ne!(print(&before), print(&after.replace("f1", "f2")), "the comparison cannot fail");
            }
        }
    }
}
