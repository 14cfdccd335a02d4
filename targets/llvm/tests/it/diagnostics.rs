//! All of `llc`'s diagnostics, in its format.

use crate::support::*;
use pipeline_llvm::{Compiler, Config, Severity};

/// Errors from the assembler, the selector and a call, among warnings, in three functions.
const MANY: &str = r#"
define void @f() { call void asm sideeffect "bogus", ""(), !srcloc !0  ret void }
define void @g() { call void asm sideeffect "wrong\0A.warning \22hm\22", ""(), !srcloc !1  ret void }
define void @h() "warn-stack-size"="1" {
  %room = alloca [100 x i8]
  call void @banned(ptr %room), !srcloc !2
  call void asm sideeffect "", "{nowhere}"(i32 1), !srcloc !3
  ret void
}
declare void @banned(ptr) "dontcall-error"="no"
!0 = !{i64 42}
!1 = !{i64 43, i64 44}
!2 = !{i64 45}
!3 = !{i64 46}
"#;
/// The assembler meets these before the first function, and after the last.
const EARLY: &str = "module asm \"bogus\"\nmodule asm \"wrong\"\n";
const LATE: &str = "module asm \".long a-b\"\nmodule asm \".long c-d\"\n";

#[test]
fn errors_are_those_of_llc() {
    let folder = Folder::new();
    for (source, errors) in [(MANY, 4), (EARLY, 2), (LATE, 2)] {
        let input = folder.write("in.ll", source);
        for flags in ["-mtriple=x86_64 -filetype=obj", "-mtriple=aarch64 -O0 -filetype=obj"] {
            let theirs = text(&run(LLC, flags, &[&input, "-o", "/dev/null"]).stderr);
            assert!(theirs.matches("error: ").count() >= errors, "{theirs}");
            assert_eq!(refusal(flags, &[&input]), theirs, "{flags}");
        }
    }
}

#[test]
fn the_errors_that_end_a_run_have_llcs_words() {
    let folder = Folder::new();
    let invalid = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n";
    let fatal = "define void @f() { call void @llvm.aarch64.clrex()  ret void }";
    for source in ["define i32 @f() { ret i32 %x }", invalid, fatal] {
        let input = folder.write("in.ll", source);
        let theirs =
            text(&run("env", "LLVM_DISABLE_SYMBOLIZATION=1", &[LLC, "-mtriple=x86_64", &input]).stderr);
        let lines = theirs.lines().take_while(|line| !line.starts_with("PLEASE"));
        let lines =
            lines.map(|line| line.trim_start_matches("llc-22: error: llc-22: ").trim_start_matches("llc: "));
        let (ours, theirs) = (refusal("-mtriple=x86_64", &[&input]), lines.collect::<Vec<_>>().join("\n"));
        assert!(!theirs.is_empty() && ours.starts_with(&theirs), "{ours}\n{theirs}");
    }
}

#[test]
fn a_crash_that_follows_an_error_is_that_error() {
    let folder = Folder::new();
    let flags = ["-load", plugin(), "-edit=first:crash", "-crash-in=finish", &folder.write("in.ll", EARLY)];
    assert_has(&refusal("-mtriple=x86_64", &flags), &["'bogus'", "after the errors above"]);
}

#[test]
fn a_late_error_leaves_a_reproducer() {
    let folder = Folder::new();
    let input = folder.write("in.ll", LATE);
    refusal("-mtriple=x86_64 -filetype=obj --reproducer", &[&folder.path("kept"), &input]);
    assert_has(&text(&run("sh", "", &[&folder.path("kept/reproducer.sh")]).stderr), &["'b'", "'d'"]);
}

#[test]
fn the_library_gives_an_error_with_its_srcloc() {
    let compiler = Compiler::new(Config::new(X86)).unwrap();
    let error = compiler.compile(MANY).unwrap_err();
    let errors = error.diagnostics().iter().filter(|it| it.severity == Severity::Error);
    let errors: Vec<_> = errors.map(|it| (it.function.as_deref().unwrap(), it.srcloc.unwrap())).collect();
    assert_eq!(errors, [("f", 42)]);
    let calls = MANY
        .lines()
        .filter(|line| !line.starts_with("define void @f") && !line.starts_with("define void @g"));
    let error = compiler.compile(calls.collect::<Vec<_>>().join("\n").as_str()).unwrap_err();
    assert_eq!(error.diagnostics().iter().map(|it| it.srcloc).collect::<Vec<_>>(), [Some(45), Some(46)]);
}
