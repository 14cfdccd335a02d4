//! Valgrind finds no invalid access.

use crate::support::*;

fn check(triple: &str, flags: &str) {
    // Tracking undefined values would double the time, and only addresses are in question.
    let valgrind = "-q --error-exitcode=99 --undef-value-errors=no --read-inline-info=no";
    let output = succeed("valgrind", valgrind, &[PIPE_LLC, &bitcode("kernels.cl", triple, flags), "-o", "-"]);
    assert!(text(&output.stdout).contains("histogram"));
}

#[test]
fn amdgpu() {
    check(AMDGPU, "-mcpu=gfx90a");
}

#[test]
fn spirv() {
    check(SPIRV, "");
}

#[test]
fn x86() {
    check(X86, "");
}

#[test]
fn valgrind_sees_a_use_after_free() {
    let folder = Folder::new();
    let source =
        "#include <stdlib.h>\nint main(void) { volatile char *p = malloc(1); free((void *)p); *p = 1; }";
    succeed("cc", "-w", &[&folder.write("bad.c", source), "-o", &folder.path("bad")]);
    let status =
        run("valgrind", "-q --error-exitcode=99 --undef-value-errors=no", &[&folder.path("bad")]).status;
    assert_eq!(status.code(), Some(99));
}
