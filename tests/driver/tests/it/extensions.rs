//! `--with`, and `Registry::extend`.

use crate::support::{Folder, OUTPUT, assert_has};
use pipeline_runtime::{Format, Settings};
use toy_driver::phases::Finish;
use toy_driver::{Toyc, registry};

const EXTENSIONS: &str = "import \"toy.pipeline\";
    option boost: int = 10;
    extension boosted for toy { override late { super; add(amount = boost); } }
    extension plain for toy { disablePass offset; }";

const OF_PHASES: &str = "import \"phases.pipeline\";
    option boost: int = 10;
    extension boosted for optimize { insertAfter tidy { add(amount = boost); } }
    extension unlucky for clean { override late { super; add(amount = 10); } }
    extension stray for toy { disablePass offset; }";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("x/e.pipeline", EXTENSIONS).write("x/p.pipeline", OF_PHASES);
    folder
}

#[test]
fn extensions_change_a_built_in_target_and_a_loaded_one() {
    let folder = folder();
    let output = |words: &str| folder.toyc(&format!("--with x/e.pipeline:boosted {words}")).succeeds().stdout;
    assert_eq!(output(""), "done\nmain: 13 15 28\nlucky: 17 25 42\n");
    assert_eq!(output("--set boost=0"), OUTPUT);
    assert_eq!(output("--with x/e.pipeline:plain --set boost=2"), OUTPUT);
    folder.write("mine.pipeline", "import \"toy.pipeline\"; target mine extends toy { disablePass offset; }");
    assert_eq!(output("--pipeline mine.pipeline:mine --set boost=2"), OUTPUT);
    assert_has(&output("--list-options"), &["boost: int = 10"]);
}

#[test]
fn an_extension_is_for_the_loaded_copy_of_a_file() {
    let folder = folder();
    let edited = include_str!("../../pipelines/toy.pipeline").replace("amount = 2", "amount = 7");
    folder.write("toy.pipeline", &edited);
    let printed =
        folder.toyc("--pipeline toy.pipeline:toy --with x/e.pipeline:boosted --print-pipeline=llvm");
    assert_has(&printed.succeeds().stdout, &["add<amount=7>", "add<amount=10>"]);
}

#[test]
fn mistakes_are_refused() {
    let folder = folder();
    folder.toyc("--with x/e.pipeline:bosted").fails(1, &["did you mean `boosted`?"]);
    folder.write("o.pipeline", "import \"toy.pipeline\"; pipeline p: module { prune; } extension e for p {}");
    folder.toyc("--with o.pipeline:e").fails(1, &["does not apply to `toyc`"]);
    folder.toyc("--with boosted").fails(2, &["FILE:NAME"]);
    folder.toyc("--with x/e.pipeline:plain -o x/e.pipeline").fails(1, &["x/e.pipeline"]);
    assert_eq!(folder.read("x/e.pipeline"), EXTENSIONS);
    let unknown =
        "import \"toy.pipeline\"; pass fence: function; extension e for toy { override late { fence; } }";
    folder
        .write("u.pipeline", unknown)
        .toyc("--with u.pipeline:e")
        .fails(1, &["no pass `fence` is compiled"]);
}

#[test]
fn in_a_session_an_extension_goes_to_the_phases_that_it_fits() {
    let folder = folder();
    let boosted = folder.phasec("--with x/p.pipeline:boosted --set boost=1").succeeds().stdout;
    assert_eq!(boosted, "done\nmain: 4 6 10\nlucky: 8 16 24\n");
    folder.phasec("--with x/p.pipeline:stray").fails(1, &["`stray` applies to no phase", "clean, optimize"]);
    folder.phasec("--with x/p.pipeline:bosted").fails(1, &["did you mean `boosted`?"]);
}

#[cfg(unix)]
#[test]
fn a_reproducer_needs_no_extensions_file() {
    let folder = folder();
    let flags = "--set fault=fail --set boost=3 --trace";
    let lone = folder.toyc(&format!("--with x/e.pipeline:boosted {flags} --reproducer a"));
    let with = "--with x/p.pipeline:unlucky --with x/p.pipeline:boosted --disable-pass dedup";
    let session = folder.phasec(&format!("{with} {flags} --reproducer b"));
    std::fs::remove_dir_all(folder.path("x")).unwrap();
    for (failed, name) in [(lone, "a"), (session, "b")] {
        let failed = failed.fails(1, &["`fault` failed", "add on"]);
        let again = folder.sh(&format!("sh {name}/reproducer.sh --trace")).fails(1, &["`fault` failed"]);
        let trace = |text: &str| text.lines().filter(|line| line.ends_with("changed")).collect::<String>();
        assert_eq!(trace(&again.stderr), trace(&failed.stderr));
    }
}

#[cfg(unix)]
#[test]
fn an_option_that_hides_another_takes_neither_its_settings_nor_its_place() {
    let folder = Folder::new();
    let text = "import \"toy.pipeline\" as t;
        enum speed: slow | \"very-fast\"; option speed: speed = \"very-fast\";
        option fault: int = 4;
        target mine extends t::toy { insertAfter t::sort { t::add(amount = fault); } }";
    folder.write("m.pipeline", text);
    let flags = "--pipeline m.pipeline:mine --set t::fault=fail --trace --show-instances --reproducer r";
    folder.toyc(flags).fails(1, &["t::strip[1] on main", "t::fault on lucky"]);
    folder.sh("sh r/reproducer.sh").fails(1, &["`fault` failed"]);
    let listed = folder.sh("sh r/reproducer.sh --list-options").succeeds().stdout;
    assert_has(&listed, &["\nfault: int = 4", "t::fault: none | ", "= very-fast"]);
}

#[test]
fn a_library_extends_a_definition() {
    let (folder, registry) = (folder(), registry());
    let file = folder.path("x/e.pipeline");
    let boosted = registry.extend(&Toyc::definition(), &file, "boosted").unwrap();
    let both = registry.extend(&boosted, &file, "plain").unwrap();
    let passes = both.schedule(Settings::new().with("boost", 3)).unwrap().print(Format::Llvm);
    assert_eq!(passes, "function(strip,dedup,strip,add<amount=3>),prune,function(sort,emit)");
    assert_eq!(both.files(), [file.canonicalize().unwrap()]);
    let foreign = registry.extend(&Finish::definition(), &file, "plain").err().unwrap();
    assert_has(&foreign.to_string(), &["`finish`", "not in this program's registry"]);
}

#[test]
fn an_adaptor_is_called_by_its_label() {
    let trace = Folder::new()
        .steps(
            "function { twice as first { add; } twice { add; } }",
            "--trace --show-instances --show-adaptors",
        )
        .succeeds()
        .stderr;
    assert_has(&trace, &["first on main", "twice[2] on main", "add[2] on main"]);
}
