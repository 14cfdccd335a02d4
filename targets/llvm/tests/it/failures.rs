//! A failure gives a message, a non-zero exit and no output file. [`refusal`] checks the last two.

use crate::support::*;

const INDIRECT_CALL: &str = "define void @dispatch(ptr %callee) {\n  call void %callee()\n  ret void\n}\n";

#[test]
fn broken_input() {
    let folder = Folder::new();
    let refused = |name: &str, contents: &[u8]| refusal("", &[&folder.write(name, contents)]);
    assert_has(
        &refused("syntax.ll", b"define i32 @f() {\n  ret i32 %nothing\n}\n"),
        &["syntax.ll:2:11", "%nothing"],
    );
    let invalid = b"define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n";
    assert_has(&refused("invalid.ll", invalid), &["invalid.ll is not valid IR", "does not dominate"]);
    assert_has(&refused("cut.bc", &std::fs::read(plain(X86)).unwrap()[..1000]), &["cut.bc"]);
    assert_has(
        &refused("bad.mir", b"---\nname: f\nbody: |\n  bb.0:\n    NO_SUCH\n...\n"),
        &["bad.mir:5", "NO_SUCH"],
    );
    assert_has(&refusal("", &[&folder.path("absent.ll")]), &["cannot read", "absent.ll"]);
}

#[test]
fn unknown_and_undescribed_triples() {
    assert_has(&refusal("-mtriple=vax-dec-vms", &[&plain(X86)]), &["unknown target triple", "vax"]);
    assert_has(&refusal("-mtriple=armv7-linux-gnueabi", &[&plain(X86)]), &["no pipeline", "armv7"]);
    assert_has(&refusal("-mtriple=r600", &[&plain(X86)]), &["no pipeline", "r600"]);
}

#[test]
fn a_fatal_error_names_the_pass_and_the_function() {
    let folder = Folder::new();
    let message = refusal(&format!("-mtriple={SPIRV}"), &[&folder.write("in.ll", INDIRECT_CALL)]);
    assert_has(&message, &["`irtranslator`", "dispatch", "indirect call"]);
}

#[test]
fn an_error_in_inline_assembly() {
    let folder = Folder::new();
    let input =
        folder.write("in.ll", "define void @f() {\n  call void asm \"frobnicate\", \"\"()\n  ret void\n}\n");
    assert_has(&refusal("-mtriple=x86_64 -filetype=obj", &[&input]), &["x86-asm-printer", "frobnicate"]);
}

#[test]
fn an_old_output_outlives_a_failure() {
    let folder = Folder::new();
    let (input, old) = (folder.write("in.ll", INDIRECT_CALL), folder.write("in.s", "old"));
    assert!(!run(PIPE_LLC, &format!("-mtriple={SPIRV}"), &[&input]).status.success());
    assert_eq!(std::fs::read(old).unwrap(), b"old");
}

#[test]
fn a_full_disk() {
    let output = run(PIPE_LLC, "-o /dev/full", &[&plain(X86)]);
    assert_eq!(output.status.code(), Some(1));
    assert_has(&text(&output.stderr), &["cannot write `/dev/full`"]);
}

#[test]
fn a_reproducer_repeats_a_fatal_error() {
    let folder = Folder::new();
    let input = folder.write("in.ll", INDIRECT_CALL);
    refusal(&format!("-mtriple={SPIRV} -O1 --reproducer"), &[&folder.path("kept"), &input]);
    let again = run("sh", "", &[&folder.path("kept/reproducer.sh")]);
    assert_has(&text(&again.stderr), &["`irtranslator`", "dispatch", "indirect call"]);
}
