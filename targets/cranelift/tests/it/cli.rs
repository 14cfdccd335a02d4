//! `pipe-clif`'s own flags.

use crate::support::{Folder, PANICS};

#[test]
fn the_demo_runs() {
    let ran = Folder::new().run("pipe-clif demo.clif --run").ok();
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("8 passed, 0 failed\n", ""));
    assert_eq!(Folder::new().run("pipe-clif - --run -Os < demo.clif"), ran);
}

#[test]
fn wrong_answers_traps_and_crashes_each_fail_one_line() {
    let text = "function %divide(i32, i32) -> i32 {
                block0(v0: i32, v1: i32):
                    v2 = udiv v0, v1
                    return v2
                }
                ; run: %divide(6, 3) == 3
                ; run: %divide(6, 0) == 0
                ; run: %other(6, 3) != 2
                ; print: %divide(9, 3)
                ; run: %divide(6, 3) == 2
                function %forever() {
                    fn0 = colocated %forever()
                block0:
                    call fn0()
                    return
                }
                ; print";
    let ran = Folder::new().write("t.clif", text).run("pipe-clif t.clif --run");
    let expected = [
        "t.clif:6: run: %divide(6, 3) == 3: got 2",
        "t.clif:7: run: %divide(6, 0) == 0: trapped",
        "t.clif:8: run: %other(6, 3) != 2: got 2 (a line calls the function above it, here %divide)",
        "%divide(9, 3) -> 3",
        "t.clif:17: print: crashed",
        "1 passed, 4 failed",
    ];
    assert_eq!((ran.status, ran.stderr.as_str(), ran.stdout.lines().count()), (Some(1), "", expected.len()));
    assert!(ran.stdout.lines().zip(expected).all(|(line, start)| line.starts_with(start)), "{}", ran.stdout);
}

#[test]
fn objects_link_with_cc_and_run() {
    let folder = Folder::new();
    folder.write(
        "main.c",
        r#"#include <stdio.h>
           extern int offset; int offset = 100;
           int sum_of_squares(int), collatz(long), u0_3(void);
           int main(void) { printf("%d %d %d\n", sum_of_squares(10), collatz(27), u0_3()); }"#,
    );
    let data = "function u0:3() -> i32 system_v {
                    gv0 = symbol %offset
                block0:
                    v0 = symbol_value.i64 gv0
                    v1 = load.i32 v0
                    return v1
                }";
    folder.write("data.clif", data);
    for level in ["-O0", "-O2"] {
        folder
            .run(&format!(
                "for f in hello demo loops data; do pipe-clif $f.clif {level} -o $f.o || exit; done"
            ))
            .ok();
        let ran = folder
            .run("cc hello.o -o hello && ./hello && cc main.c demo.o loops.o data.o -o main && ./main")
            .ok();
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("Hello, world!\n385 111 100\n", ""));
    }
    assert_eq!(folder.run("pipe-clif hello.clif --run").ok().stdout, "Hello, world!\n1 passed, 0 failed\n");
}

#[test]
fn the_pipeline_follows_the_level_the_file_and_the_target() {
    let folder = Folder::new();
    folder.write(
        "set.clif",
        "set opt_level=none enable_verifier=false enable_nan_canonicalization\ntarget riscv64 has_zfh",
    );
    let pipeline =
        |arguments: &str| folder.run(&format!("pipe-clif --print-pipeline=llvm {arguments}")).ok().stdout;
    let tidy = "eliminate-unreachable-code,remove-constant-phis,resolve-aliases";
    assert_eq!(
        pipeline("-O1"),
        format!("function(verify,{tidy},egraph,legalize-f16<mode=promote>,codegen<optimize>)\n")
    );
    assert_eq!(
        pipeline("set.clif --target riscv64"),
        format!("function(canonicalize-nans,{tidy},legalize-f16<mode=legal>,codegen<no-optimize>)\n")
    );
    assert!(pipeline("set.clif -O3").contains("cgscc(inline<threshold=150>"));
    assert!(!pipeline("-O3 --set opt=O1").contains("inline"));
    assert!(!pipeline("-Os").contains("unroll"));
}

#[test]
fn failures_name_the_pass_and_the_function_and_write_nothing() {
    let folder = Folder::new();
    let invalid = "\nfunction %f() -> i32 {\nblock0:\nv0 = iconst.i64 1\nreturn v0\n}";
    folder.write("invalid.clif", invalid).write("out.o", "before");
    folder.run("pipe-clif invalid.clif -o out.o").fails_with(&["`verify`", "%f", "line 2", "return v0"]);
    folder.run("pipe-clif invalid.clif --start-before codegen -o out.o").fails_with(&["%f", "return v0"]);
    let unsupported = "pipe-clif panics.clif --target x86_64 --set f16=legal -o out.o";
    folder.write("panics.clif", PANICS);
    folder.run(unsupported).fails_with(&["`codegen`", "%less", "Cranelift cannot handle"]);
    folder.run("pipe-clif demo.clif --start-after codegen -o out.o").fails_with(&[]);
    assert_eq!(folder.bytes("out.o"), b"before");
}

#[test]
fn what_cannot_work_is_refused() {
    let folder = Folder::new();
    folder.run("pipe-clif missing.clif").fails_with(&["cannot read missing.clif"]);
    for words in [
        "demo.clif -o ./demo.clif",
        "demo.clif --stop-after egraph -o demo.clif",
        "demo.clif --time-trace demo.clif",
        "- -o demo.clif < demo.clif",
    ] {
        folder.run(&format!("pipe-clif {words}")).fails_with(&["overwrite the input"]);
    }
    folder.run("pipe-clif demo.clif -o /dev/full").fails_with(&["/dev/full"]);
    folder
        .run("pipe-clif demo.clif --target aarch64 --set f16=legal")
        .fails_with(&["f16", "aarch64.pipeline"]);
    let foreign = if cfg!(target_arch = "s390x") { "x86_64" } else { "s390x" };
    folder.run(&format!("pipe-clif demo.clif --target {foreign} --run")).fails_with(&["cannot run", foreign]);
    folder.run("sed s/putchar/nowhere/ hello.clif | pipe-clif - --run").fails_with(&["nowhere"]);
    assert!(folder.run("pipe-clif demo.clif -o2").stderr.contains("write -O2"));
    for usage in ["", "demo.clif -O7", "demo.clif -o2", "demo.clif --run --stop-after egraph"] {
        assert_eq!(folder.run(&format!("pipe-clif {usage}")).status, Some(2));
    }
}

#[test]
fn a_closed_pipe_and_a_full_disk_leave_no_panic_and_no_partial_file() {
    let folder = Folder::new();
    for arguments in ["--run", "-o -", "--stop-after egraph", "--print-pipeline", "--print-changed --stats"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_pipe-clif"));
        command.arg(folder.path("demo.clif")).args(arguments.split(' '));
        assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
    }
    folder.run("pipe-clif demo.clif --run > /dev/full").fails_with(&["No space left"]);
    folder
        .run("mkdir out; echo before > out/o; ulimit -f 1; pipe-clif demo.clif -o out/o")
        .fails_with(&["out/o"]);
    assert_eq!(folder.run("ls -A out; cat out/o").ok().stdout, "o\nbefore\n");
}

#[test]
fn its_files_are_exported_with_no_input() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_pipe-clif"));
    assert!(command.arg("--export-pipelines").arg(folder.path()).status().unwrap().success());
    assert!(folder.path().join("x86_64.pipeline").exists());
}
