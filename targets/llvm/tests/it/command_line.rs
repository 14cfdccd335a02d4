//! `llc`'s habits, and the flags that every driver has.

use crate::support::*;
use std::fs::{self, File};
use std::process::Command;

#[test]
fn one_dash_or_two_and_values_joined_or_apart() {
    let (folder, input) = (Folder::new(), plain(X86));
    let theirs = compile(LLC, "-O1 -mcpu=znver3 -filetype=obj -disable-cgp", &[&input]);
    let response = format!("@{}", folder.write("flags", "-O1 '-mcpu=znver3'\n-filetype obj -disable-cgp"));
    for flags in [
        "--O1 --mcpu znver3 --filetype=obj --disable-cgp=true",
        "-O3 -O=1 -mcpu=znver3 -filetype obj -disable-pass codegenprepare -j2 -x ir",
        &response,
    ] {
        assert_eq!(difference(&compile(PIPE_LLC, flags, &[&input]), &theirs), None, "{flags}");
    }
}

#[test]
fn standard_input_goes_to_standard_output() {
    let piped =
        |program| Command::new(program).stdin(File::open(plain(X86)).unwrap()).output().unwrap().stdout;
    assert!(text(&piped(PIPE_LLC)).contains("interpret:"));
    assert_eq!(difference(&piped(PIPE_LLC), &piped(LLC)), None);
}

#[test]
fn the_output_is_named_after_the_input() {
    let folder = Folder::new();
    let source = "define void @f() {\n  ret void\n}\n";
    for (input, flags, output) in [
        ("a.ll", "", "a.s"),
        ("b.txt", "-filetype=obj", "b.txt.o"),
        ("c.ll", "-filetype=obj -mtriple=x86_64-pc-windows-msvc", "c.obj"),
    ] {
        succeed(PIPE_LLC, flags, &[&folder.write(input, source)]);
        assert!(fs::metadata(folder.path(output)).unwrap().len() > 0);
    }
    assert!(succeed(PIPE_LLC, "-filetype=null", &[&folder.path("a.ll")]).stdout.is_empty());
    assert_eq!(folder.names().len(), 6);
}

#[test]
fn an_empty_module() {
    for triple in TRIPLES {
        let flags = format!("-mtriple={triple}");
        assert_eq!(
            difference(&compile(PIPE_LLC, &flags, &["/dev/null"]), &compile(LLC, &flags, &["/dev/null"])),
            None
        );
    }
}

#[test]
fn wrong_flags_are_named() {
    let input = plain(X86);
    assert_has(
        &refusal("-disable-machine-csee", &[&input]),
        &["-disable-machine-csee", "-disable-machine-cse'"],
    );
    assert_has(&refusal("-O7", &[&input]), &["'7'"]);
    assert_has(&refusal("-filetype=exe", &[&input]), &["filetype", "exe"]);
    assert_has(&refusal("--set regaloc=fast", &[&input]), &["did you mean `regalloc`"]);
}

#[test]
fn help_needs_no_input() {
    assert_has(&ask("-help"), &["--pipeline", "-mtriple"]);
    assert_has(&ask("--help-hidden"), &["-x86-asm-syntax"]);
    assert_has(&text(&succeed(PIPE_LLC, "-mtriple=x86_64 -mcpu=help", &[]).stderr), &["znver3"]);
}

#[test]
fn watching_does_not_change_the_bytes() {
    let folder = Folder::new();
    for triple in [X86, AMDGPU] {
        let input = plain(triple);
        let flags = "-o - --trace --verify-each --check-passes --time-passes --print-changed --print-after machine-cse[1] --only-unit even,multiply";
        let output = succeed(PIPE_LLC, flags, &[&input, "--time-trace", &folder.path("trace.json")]);
        assert_eq!(difference(&output.stdout, &compile(LLC, "", &[&input])), None);
        assert_has(&text(&output.stderr), &["machine-cse on even", "loop-reduce on loop %", "bb.0"]);
        assert_has(&fs::read_to_string(folder.path("trace.json")).unwrap(), &["prologepilog"]);
    }
}

#[test]
fn remarks_are_llcs() {
    let folder = Folder::new();
    let remarks = |program| {
        let path = folder.path("remarks.yaml");
        compile(program, "", &["-pass-remarks-output", &path, &plain(X86)]);
        fs::read_to_string(path).unwrap()
    };
    let ours = remarks(PIPE_LLC);
    assert!(ours.contains("StackSize") && ours == remarks(LLC));
}
