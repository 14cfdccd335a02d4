//! Where imports are found.

use std::fs;

use pipeline_dsl::internal::{Compilation, DiskLoader, Library, MemoryLoader, Request, Root, compile};

use crate::support::{codes, compile_files};

fn names(compilation: &Compilation) -> Vec<&str> {
    compilation.sources.iter().map(|(_, file)| file.name.as_str()).collect()
}

fn inline(text: &str) -> Request {
    Request::new(Root::Text { name: "inline".into(), text: text.into(), base: "src".into() })
}

fn library(name: &str, files: &[(&str, &str)]) -> Library {
    let files = files.iter().map(|&(name, text)| (name.into(), text.into())).collect();
    Library { name: name.into(), label: format!("::{name}"), files }
}

#[test]
fn a_file_is_read_once_however_it_is_spelt() {
    let compilation = compile_files(&[
        ("main.pipeline", br#"import "sub/a.pipeline"; import "./levels.pipeline"; pass p: m;"#),
        ("sub/a.pipeline", br#"import "../levels.pipeline";"#),
        ("levels.pipeline", b"level m;"),
    ]);
    assert_eq!(compilation.render(false), "");
    assert_eq!(names(&compilation), ["main.pipeline", "sub/a.pipeline", "levels.pipeline"]);
    assert_eq!(compilation.program.imports.iter().map(|import| import.file.0).collect::<Vec<_>>(), [2, 1, 2]);
}

#[test]
fn the_own_folder_comes_before_include_paths_and_those_before_libraries() {
    let mut loader = MemoryLoader::default();
    ["src/a", "inc/a", "inc/b"].iter().for_each(|path| loader.insert(path, ""));
    let libraries = vec![
        library(
            "base-crate",
            &[("a", ""), ("b", ""), ("dir/c", "import \"d\"; import \"e\";"), ("dir/d", "")],
        ),
        library("other", &[("d", ""), ("e", "")]),
    ];
    let request = inline(r#"import "a"; import "b"; import "c"; import "base_crate/a";"#);
    let compilation =
        compile(&Request { include_paths: vec!["inc".into()], libraries, ..request }, &mut loader);
    assert_eq!(compilation.render(false), "");
    assert_eq!(
        names(&compilation),
        ["inline", "src/a", "inc/b", "base-crate/dir/c", "base-crate/dir/d", "other/e", "base-crate/a"]
    );
    assert_eq!(compilation.sources.iter().nth(5).unwrap().1.library.as_deref(), Some("::other"));
}

#[test]
fn a_name_that_two_libraries_have_needs_the_crate() {
    let libraries = vec![library("one", &[("base", "")]), library("two", &[("base", "")])];
    let compilation =
        compile(&Request { libraries, ..inline(r#"import "base";"#) }, &mut MemoryLoader::default());
    assert_eq!(compilation.diagnostics[0].helps, ["write `one/base` or `two/base`"]);
}

#[test]
fn an_outline_has_the_options_that_its_file_can_see() {
    let compilation = compile_files(&[
        ("main", br#"import "a"; import "b";"#),
        ("a", br#"import "common"; option of-a: bool = true; pipeline a: m { }"#),
        ("b", br#"import "common"; option of-b: bool = true;"#),
        ("common", b"level m; option shared: int = 1;"),
    ]);
    let outline = &compilation.program.pipelines[0].expansion.as_ref().unwrap().outline;
    assert_eq!(
        outline.options.values().map(|option| &option.name).collect::<Vec<_>>(),
        ["opt", "shared", "of-a"]
    );
}

#[test]
fn one_target_can_be_compiled_alone() {
    let text = "level m; pass a: m; pipeline base: m { } target good extends base { } target bad extends base { disablePass a; }";
    let compilation =
        compile(&Request { only: Some("good".into()), ..inline(text) }, &mut MemoryLoader::default());
    assert_eq!(compilation.render(false), "");
    assert_eq!(
        compilation.program.pipelines.iter().map(|p| p.expansion.is_some()).collect::<Vec<_>>(),
        [false, true, false]
    );
}

#[test]
fn an_overlay_hides_the_disk_and_needs_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let main = folder.path().join("main.pipeline");
    fs::write(&main, "not a pipeline").unwrap();
    let mut loader = DiskLoader::default();
    loader.overlay(&main, r#"import "new.pipeline"; pass a: m;"#.into());
    loader.overlay(&folder.path().join("new.pipeline"), "level m;".into());
    assert_eq!(compile(&Request::new(Root::File(main)), &mut loader).render(false), "");
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_other_odd_files_refused() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("real")).unwrap();
    fs::write(at("real/base"), r#"import "levels";"#).unwrap();
    fs::write(at("real/levels"), "level m;").unwrap();
    std::os::unix::fs::symlink(at("real/base"), at("link")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(at("fifo")).status().unwrap().success());
    let check = |text: &str| {
        fs::write(at("main"), text).unwrap();
        compile(&Request::new(Root::File(at("main"))), &mut DiskLoader::default())
    };
    assert_eq!(check(r#"import "link"; import "real/base"; pass a: m;"#).render(false), "");
    assert_eq!(codes(&check(r#"import "fifo"; import "/dev/zero"; import "real";"#)), ["E0007"; 3]);
}
