//! The example's passes show their effect in a program that is linked and run.

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::Page;

const TRACED_LLC: &str = env!("CARGO_BIN_EXE_traced-llc");

const PROGRAM: &str = "
__attribute__((noinline)) int leaf(int n) { return n + 1; }
__attribute__((noinline)) int twice(int n) { return leaf(leaf(n)); }
int main(int count, char **words) { return twice(count) - 3; }";

const TRACER: &str = "#include <stdio.h>\nvoid on_enter(const char *name) { puts(name); }";

fn run(folder: &Path, program: &str, arguments: &str) -> String {
    let output =
        Command::new(program).args(arguments.split_whitespace()).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{program} {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn sources() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("program.c"), PROGRAM).unwrap();
    fs::write(folder.path().join("tracer.c"), TRACER).unwrap();
    run(folder.path(), "clang-22", "-O1 -g -emit-llvm -c program.c");
    folder
}

#[test]
fn the_program_reports_its_calls() {
    let folder = sources();
    let trace = |compiler: &str, flags: &str| {
        run(folder.path(), compiler, &format!("{flags} -filetype=obj -relocation-model=pic program.bc"));
        run(folder.path(), "cc", "program.o tracer.c -o program");
        run(folder.path(), folder.path().join("program").to_str().unwrap(), "")
    };
    assert_eq!(trace("llc-22", ""), "");
    for flags in ["-O0", "-O2 --verify-each --check-passes --set fence-returns=true"] {
        assert_eq!(trace(TRACED_LLC, flags), "main\ntwice\nleaf\nleaf\n", "{flags}");
    }
}

#[test]
fn the_machine_pass_follows_its_option() {
    let folder = sources();
    let fences = |flags: &str| {
        run(folder.path(), TRACED_LLC, &format!("{flags} program.bc -o -")).matches("lfence").count()
    };
    assert_eq!((fences(""), fences("--set fence-returns=true")), (0, 3));
}

#[test]
fn a_loaded_file_can_use_the_rust_passes() {
    let folder = sources();
    let text =
        "import \"traced.pipeline\"; target more extends traced { insertAfter trace-calls { trace-calls; } }";
    fs::write(folder.path().join("more.pipeline"), text).unwrap();
    let assembly = run(folder.path(), TRACED_LLC, "--pipeline more.pipeline:more program.bc -o -");
    assert_eq!(assembly.matches("on_enter@PLT").count(), 6);
}

#[test]
fn the_manual_shows_these_files_and_what_they_do() {
    let (manual, folder) = (Page::read("docs/write-a-target.md"), tempfile::tempdir().unwrap());
    manual.check_in_shell(folder.path(), TRACED_LLC, |command| command.starts_with("traced-llc"));
    for file in
        [include_str!("../traced.pipeline"), include_str!("../build.rs"), include_str!("../src/main.rs")]
    {
        assert!(manual.text.contains(file), "the manual lacks:\n{file}");
    }
}
