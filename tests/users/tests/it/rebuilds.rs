//! A build is never stale, and never repeated for nothing.

use crate::support::{Crate, WAYS, Way};

const MAIN: &str = "
    use toy::Module;
    fn main() {
        let schedule = Mine::definition().schedule(&MineOptions::default()).unwrap();
        print!(\"{}\", schedule.print(pipeline_runtime::Format::Llvm));
    }";

fn passes(steps: &str) -> String {
    format!("level module; pass a, b, c: module = toy::Trace; pipeline base: module {{ {steps} }}")
}

#[test]
fn editing_a_file_or_one_of_its_imports_rebuilds() {
    for way in WAYS {
        let user = Crate::new(&format!("rebuilds-{way:?}"));
        user.file("src/main.rs", &(user.include(way, "mine") + MAIN));
        user.file("mine.pipeline", "import \"my parts/all.pipeline\"; target mine extends base {}");
        user.file("my parts/all.pipeline", "import \"base.pipeline\";");
        user.file("my parts/base.pipeline", &passes("a;"));
        assert_eq!(user.run(), "a");

        user.file("my parts/unused.pipeline", "");
        assert!(!user.cargo(&["build"]).clean().compiled(), "{way:?}");

        user.file("my parts/base.pipeline", &passes("a; b;"));
        assert_eq!(user.run(), "a,b");

        let edited = "import \"my parts/all.pipeline\"; target mine extends base { insertAfter a { c; } }";
        user.file("mine.pipeline", edited);
        assert_eq!(user.run(), "a,c,b");

        std::fs::remove_file(user.folder.join("my parts/base.pipeline")).unwrap();
        let build = user.cargo(&["build"]);
        assert!(!build.succeeded && build.transcript().contains("cannot find `base.pipeline`"), "{way:?}");
    }
}

#[test]
fn editing_an_import_of_inline_items_rebuilds() {
    let user = Crate::new("rebuilds-inline");
    let items = "pipeline_runtime::pipelines! { import \"base.pipeline\"; target mine extends base {} }";
    user.file("src/main.rs", &format!("{items}{MAIN}"));
    assert_eq!(user.file("base.pipeline", &passes("a;")).run(), "a");
    assert_eq!(user.file("base.pipeline", &passes("b;")).run(), "b");
}

/// A macro cannot do the same, because Cargo resolves the links in what `rustc` has read.
#[cfg(unix)]
#[test]
fn pointing_a_link_at_another_file_reruns_a_build_script() {
    let user = Crate::new("relinks");
    user.file("src/main.rs", &(user.include(Way::Script, "mine") + MAIN));
    user.file("mine.pipeline", "import \"base.pipeline\"; target mine extends base {}");
    let link = user.folder.join("base.pipeline");
    for pass in ["a", "b"] {
        user.file(&format!("{pass}.pipeline"), &passes(&format!("{pass};")));
        _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(format!("{pass}.pipeline"), &link).unwrap();
        assert_eq!(user.run(), pass);
    }
}
