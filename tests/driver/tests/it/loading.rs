//! `--pipeline`.

use crate::support::{Folder, OUTPUT, Ran, assert_has, toyc};

const LEVELS: &str = "level module; level function in module;";

fn load(text: &str) -> Ran {
    Folder::new().write("p.pipeline", text).toyc("--pipeline p.pipeline:p")
}

#[test]
fn a_target_extends_the_drivers_pipeline_from_any_folder() {
    let folder = Folder::new();
    folder.write("a:b/edits.pipeline", "import \"toy.pipeline\"; option more: int = 10;");
    folder.write(
        "a:b/mine.pipeline",
        "import \"edits.pipeline\";
        target mine extends toy { disablePass offset; override late { twice { add(amount = more); } op { bump; } } }",
    );
    let output =
        |words: &str| folder.toyc(&format!("--pipeline a:b/mine.pipeline:mine {words}")).succeeds().stdout;
    assert_eq!(output(""), "done\nmain: 22 24 46\nlucky: 26 34 60\n");
    assert_eq!(output("--set more=0 -O0"), "done\nmain: 2 2 4 8\nlucky: 6 14 20\n");
}

#[test]
fn a_printed_pipeline_loads_as_the_same_pipeline() {
    let folder = Folder::new();
    for words in
        ["", "-O0", "--set fault=lie", "--disable-pass strip", "--start-after sort", "--start-after emit"]
    {
        let printed = folder.toyc(&format!("--print-pipeline {words}")).succeeds().stdout;
        folder.write("printed.pipeline", &printed);
        let loaded = |flag: &str| folder.toyc(&format!("--pipeline printed.pipeline:toyc {flag}")).succeeds();
        assert_eq!(loaded("--print-pipeline").stdout, printed);
        assert_eq!(loaded("--trace --stats"), folder.toyc(&format!("--trace --stats {words}")));
    }
}

#[test]
fn an_edited_copy_of_the_drivers_files_keeps_its_bindings() {
    let (folder, toy) = (Folder::new(), include_str!("../../pipelines/toy.pipeline"));
    let run = |text: &str| folder.write("toy.pipeline", text).toyc("--pipeline toy.pipeline:toy");
    assert_eq!(run(toy).succeeds().stdout, OUTPUT);
    assert_eq!(
        run(&toy.replace("amount = 2", "amount = 1")).succeeds().stdout,
        "done\nmain: 2 4 6\nlucky: 6 14 20\n"
    );
    run(&toy.replace("fn prune", "fn other"))
        .fails(1, &["cannot give `prune` a Rust binding", "toy.pipeline:16"]);
}

#[test]
fn a_level_may_find_passes_that_no_file_declares() {
    let ran =
        load(&format!("{LEVELS} pass reverse: function; pipeline p: module {{ function {{ reverse; }} }}"));
    assert_eq!(ran.succeeds().stdout, "done\nmain: 1 1 0 3\nempty: 0\nlucky: 5 13\n");
    load("level module; pass reverse: module; pipeline p: module { reverse; }")
        .fails(1, &["no pass `reverse`"]);
}

#[test]
fn the_checks_of_a_build_apply() {
    let steps = |steps: &str| Folder::new().steps(steps, "--trace");
    steps("function { emit; }").fails(1, &["E0025", "p.pipeline:2:", "sorted"]);
    steps("function { prune; stirp; }").fails(1, &["E0012", "E0011", "`strip`"]);
    steps("function { strip }  function").fails(1, &["p.pipeline:2:"]);
    assert_has(&steps("if opt > O3 { prune; }").succeeds().stderr, &["warning[W0001]"]);
}

#[test]
fn what_is_not_compiled_in_is_refused_at_its_place() {
    let cases: [(&str, &[&str]); 12] = [
        ("pass stirp: function;", &["no pass `stirp` is compiled", "did you mean `strip`?"]),
        ("pass strip: module;", &["compiled in for `function`, not for `module`"]),
        ("pass add(amount: bool): function;", &["other parameters", "`add(amount: int)`"]),
        ("pass add: function;", &["`add(amount: int)`"]),
        ("pass strip(all: bool): function;", &["it has no parameters"]),
        ("pass strip: function = my::Strip;", &["cannot give `strip` a Rust binding"]),
        ("level cylce in function;", &["no level `cylce`", "did you mean `cycle`?"]),
        ("level op in module;", &["no walk from `module` to `op`", "walked from `function`"]),
        ("level op(fast: bool = true) in function;", &["`op` has other parameters"]),
        ("level op in function = u8;", &["cannot give `op` a Rust binding"]),
        ("adaptor twise: function;", &["no adaptor `twise`", "did you mean `twice`?"]),
        ("adaptor twice: function in module;", &["for `function`, not for `function in module`"]),
    ];
    for (item, parts) in cases {
        let ran = load(&format!("{LEVELS}\n{item}\npipeline p: module {{}}")).fails(1, parts);
        assert_has(&ran.stderr, &["error: cannot load `p` from `p.pipeline`", "p.pipeline:2:"]);
    }
}

#[test]
fn the_pipeline_must_be_one_that_this_program_can_run() {
    let import = "import \"toy.pipeline\";\n";
    Folder::new()
        .steps("function { parallel op { bump; } }", "")
        .fails(1, &["in parallel", "p.pipeline:2:33"]);
    load(&format!("{import}pipeline p: function {{ strip; }}"))
        .fails(1, &["runs on a `function`", "`module`"]);
    load(&format!("{import}required hook h: module; pipeline p: module {{ h; }}"))
        .fails(1, &["required hook empty"]);
}

#[test]
fn a_wrong_file_or_name_is_explained() {
    toyc("--pipeline none.pipeline:p").fails(1, &["cannot read `none.pipeline`"]);
    toyc("--pipeline .:p").fails(1, &["it is a folder"]);
    toyc("--pipeline p.pipeline").fails(2, &["write FILE:NAME"]);
    load("").fails(1, &["it has no pipeline or target"]);
    load("import \"tyo.pipeline\";").fails(1, &["did you mean `toy.pipeline`?"]);
    load("level module; pipeline q: module {}")
        .fails(1, &["no such pipeline or target", "The choices are: q"]);
}
