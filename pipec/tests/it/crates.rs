//! Imports of the files that other crates ship.

use pipeline_dsl::Builder;

use crate::support::{Sandbox, assert_has};

const LEVELS: &str = "level module;";
const BASE: &str = "import \"parts/levels.pipeline\"; pass first: module = fn crate::first;
hook late: module; pipeline base: module { first; late; }";
const MIDDLE: &str = "import \"base/base.pipeline\"; pass second: module = fn crate::second;
target middle extends base { insertAfter first { second; } }";
const TOP: &str =
    "import \"known-as/middle.pipeline\"; target top extends middle { override late { second; } }";

/// `top` depends on `middle` under another name, which depends on `base`. Both also hold files that they do not export.
pub fn write(sandbox: &Sandbox) {
    for (name, dependency, code) in [
        ("base", "", ""),
        ("middle", "base.path = '../base'", "pipeline_runtime::export_pipelines!(\"middle.pipeline\");"),
        ("top", "known-as = { package = 'middle', path = '../middle', optional = true }", ""),
    ] {
        let manifest =
            format!("package = {{ name = '{name}', edition = '2024' }}\n[dependencies]\n{dependency}");
        sandbox.write(&format!("{name}/Cargo.toml"), manifest);
        sandbox.write(&format!("{name}/src/lib.rs"), code);
        sandbox.write(&format!("{name}/tests/{name}.pipeline"), "not exported");
        sandbox.write(&format!("{name}/tests/private.pipeline"), "");
    }
    sandbox
        .write("base/build.rs", r#"Builder::new().file("pipelines/base.pipeline").export(true).generate()"#);
    sandbox.write("base/pipelines/base.pipeline", BASE);
    sandbox.write("base/pipelines/parts/levels.pipeline", LEVELS);
    sandbox.write("middle/middle.pipeline", MIDDLE);
    sandbox.write("top/top.pipeline", TOP);
    sandbox.shell("cd top && cargo generate-lockfile --offline").ok();
}

fn crates() -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox);
    sandbox
}

#[test]
fn gen_writes_what_the_build_script_does() {
    let sandbox = crates();
    let (file, before) = (sandbox.path("top/top.pipeline"), sandbox.shell("ls -AR; cat top/Cargo.lock").ok());
    let generated = sandbox.pipec(&["gen", file.to_str().unwrap()]).ok();
    assert_eq!(sandbox.shell("ls -AR; cat top/Cargo.lock").ok(), before);
    let builder = Builder::new()
        .library("known_as", &[("middle.pipeline", MIDDLE)])
        .library("known_as::base", &[("base.pipeline", BASE), ("parts/levels.pipeline", LEVELS)]);
    builder.file(file).out_dir(sandbox.path("")).generate().unwrap();
    assert_eq!(generated, sandbox.read("top.rs"));
    assert_has(&generated, &["known_as::base::first"]);
}

#[test]
fn only_exported_files_are_found() {
    let sandbox = crates();
    assert_eq!(sandbox.passes("top/top.pipeline", "top"), "first,second,second");
    let check = |import: &str| sandbox.shell(&format!("cd top; echo 'import \"{import}\";' | pipec check -"));
    for import in ["middle.pipeline", "base.pipeline", "levels.pipeline", "base/parts/levels.pipeline"] {
        check(import).ok();
    }
    for import in ["base/private.pipeline", "middle/middle.pipeline", "base/pipelines/base.pipeline"] {
        assert_has(&check(import).fails(1), &["cannot find", "the libraries have"]);
    }
}

#[test]
fn a_script_may_compute_the_names() {
    let sandbox = crates();
    sandbox.shell("rm -r base/tests").ok();
    sandbox
        .write("base/build.rs", r#"Builder::new().file(format!("pipelines/{name}.pipeline")).export(true)"#);
    assert_eq!(sandbox.passes("top/top.pipeline", "top"), "first,second,second");
}

#[test]
fn no_lock_file_is_written() {
    let sandbox = crates();
    let refused = sandbox.shell("rm top/Cargo.lock; pipec check top/top.pipeline").fails(1);
    assert_has(&refused, &["cannot find `known-as/middle.pipeline`", "run `cargo fetch`", "lock file"]);
    assert_eq!(sandbox.list("top"), ["Cargo.toml", "src", "tests", "top.pipeline"]);
}

#[cfg(unix)]
#[test]
fn cargo_runs_only_for_an_import_that_is_not_found() {
    let sandbox = crates();
    sandbox.write("bin/cargo", "#!/bin/sh\necho \"$@\" >> ../ran");
    let check =
        |file: &str| sandbox.shell(&format!("chmod +x bin/cargo; PATH=$PWD/bin:$PATH pipec check {file}"));
    check("base/pipelines/base.pipeline").ok();
    check("top/tests/top.pipeline").fails(1);
    check("top/missing.pipeline").fails(1);
    assert!(!sandbox.path("ran").exists());
    check("top/top.pipeline").fails(1);
    assert!(sandbox.read("ran").lines().all(|arguments| arguments.contains("--frozen")));
}
