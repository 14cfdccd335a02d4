//! A failure gives a message, a non-zero exit and no output file. [`refusal`] checks the last two.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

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
    assert_has(
        &refused("invalid.ll", invalid),
        &["invalid.ll': input module cannot be verified", "does not dominate"],
    );
    assert_has(&refused("cut.bc", &std::fs::read(plain(X86)).unwrap()[..1000]), &["cut.bc"]);
    assert_has(
        &refused("bad.mir", b"---\nname: f\nbody: |\n  bb.0:\n    NO_SUCH\n...\n"),
        &["bad.mir:5", "NO_SUCH"],
    );
    assert_has(&refusal("", &[&folder.path("absent.ll")]), &["cannot read", "absent.ll"]);
}

#[test]
fn an_unknown_triple() {
    assert_has(&refusal("-mtriple=vax-dec-vms", &[&plain(X86)]), &["error: unable to get target for 'vax"]);
}

#[test]
fn a_fatal_error_names_the_pass_and_the_function() {
    let folder = Folder::new();
    let message = refusal(&format!("-mtriple={SPIRV}"), &[&folder.write("in.ll", INDIRECT_CALL)]);
    assert_has(&message, &["`irtranslator`", "dispatch", "indirect call"]);
}

#[test]
fn an_old_output_outlives_a_failure() {
    let folder = Folder::new();
    let (input, old) = (folder.write("in.ll", INDIRECT_CALL), folder.write("in.s", "old"));
    assert!(!run(PIPE_LLC, &format!("-mtriple={SPIRV}"), &[&input]).status.success());
    assert_eq!(std::fs::read(old).unwrap(), b"old");
}

#[test]
fn a_failure_leaves_no_side_files() {
    let folder = Folder::new();
    let (input, remarks) = (folder.write("in.ll", INDIRECT_CALL), folder.path("remarks.yaml"));
    refusal(&format!("-mtriple={SPIRV} -pass-remarks-output"), &[&remarks, &input]);
    assert_eq!(folder.names(), ["in.ll"]);
}

#[test]
fn a_full_disk() {
    let input = plain(X86);
    assert_has(&refusal("-pass-remarks-output=/dev/full", &[&input]), &["cannot write `/dev/full`"]);
    for flags in ["-o /dev/full", "-o -", "--print-pipeline", "--help", "--help-hidden"] {
        let output = shell(&format!("\"$0\" {flags} \"$1\" > /dev/full"), &input);
        assert_eq!(output.status.code(), Some(1), "{flags}");
        assert_has(&text(&output.stderr), &["No space left"]);
    }
}

#[test]
fn a_limit_on_the_size_of_files() {
    let folder = Folder::new();
    let input = folder.write("in.bc", std::fs::read(plain(X86)).unwrap());
    let output = shell("ulimit -f 1; \"$0\" \"$1\"", &input);
    assert_eq!(output.status.code(), Some(1));
    assert_has(&text(&output.stderr), &["cannot write", "too large"]);
    assert_eq!(folder.names(), ["in.bc"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let pipe_llc = |flags: &str| {
        let mut command = Command::new(PIPE_LLC);
        command.args(flags.split(' ')).arg(plain(X86));
        command
    };
    for flags in ["-o -", "--print-pipeline", "--print-declarations", "--help", "--help-hidden"] {
        let output = pipe_llc(flags).stdout(closed()).output().unwrap();
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()), "{flags}");
    }
    let output = pipe_llc("-o - --trace -pass-remarks-analysis=.*").stderr(closed()).output().unwrap();
    assert!(output.status.success() && output.stdout == compile(LLC, "", &[&plain(X86)]));
}

#[test]
fn an_interrupt_leaves_nothing() {
    let folder = Folder::new();
    let input = folder.write("in.bc", std::fs::read(plain(X86)).unwrap());
    for (name, number) in [("-HUP", 1), ("-INT", 2), ("-TERM", 15)] {
        // The dumps fill the pipe, so the run cannot end before the signal comes.
        let mut command = Command::new("env");
        command.args(["--default-signal", PIPE_LLC, &input, "--print-after=x86-isel", "--print-changed"]);
        command.arg("-pass-remarks-output").arg(folder.path("remarks.yaml"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut reports = BufReader::new(child.stderr.take().unwrap());
        reports.read_line(&mut String::new()).unwrap();
        succeed("sh", "-c", &[&format!("kill {name} {}", child.id())]);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        let rest = std::io::read_to_string(reports).unwrap();
        assert!(!rest.contains("panicked") && !rest.contains("error:"), "{rest}");
        assert_eq!(folder.names(), ["in.bc"]);
    }
}

#[test]
fn a_trace_does_not_overwrite_the_input() {
    let folder = Folder::new();
    let input = folder.write("in.ll", INDIRECT_CALL);
    assert_has(&refusal(&format!("-time-trace={input}"), &[]), &["would overwrite", "in.ll"]);
}

#[test]
fn no_output_overwrites_the_input_or_a_loaded_file() {
    let folder = Folder::new();
    let input = folder.write("in.ll", INDIRECT_CALL);
    let text = "import \"x86.pipeline\"; target mine extends x86 { }";
    let loaded = folder.write("mine.pipeline", text);
    for file in [&input, &loaded] {
        for flags in ["-o", "-o /dev/null -pass-remarks-output"] {
            let flags = format!("-mtriple=x86_64 --pipeline {loaded}:mine {flags}");
            let output = run(PIPE_LLC, &flags, &[file, &input]);
            assert_has(&String::from_utf8_lossy(&output.stderr), &["would overwrite the input"]);
        }
    }
    assert_eq!([input, loaded].map(|file| std::fs::read_to_string(file).unwrap()), [INDIRECT_CALL, text]);
}

#[test]
fn a_reproducer_repeats_a_fatal_error_under_a_loaded_pipeline() {
    let folder = Folder::new();
    let (input, target) =
        (folder.write("in.ll", INDIRECT_CALL), folder.target("spirv", "", "disablePass consthoist;"));
    refusal(&format!("-mtriple={SPIRV} -O1 --reproducer"), &[&folder.path("kept"), &target, &input]);
    let again = text(&run("sh", "", &[&folder.path("kept/reproducer.sh"), "--trace"]).stderr);
    assert_has(&again, &["`irtranslator`", "dispatch", "indirect call", "expand-memcmp on"]);
    assert!(!again.contains("consthoist"));
}

/// `$0` is `pipe-llc`, and `$1` the input.
fn shell(script: &str, input: &str) -> std::process::Output {
    run("sh", "-c", &[script, PIPE_LLC, input])
}

#[test]
fn a_machine_pass_before_the_selector_is_refused() {
    let folder = Folder::new();
    // The stock declaration says what the pass needs, so that the checks refuse this. One's own may not.
    let own = "pass dead-mi-elimination: machine-function;";
    let early =
        folder.target("x86", own, "override addPreISel { super; machine-function { dead-mi-elimination; } }");
    for (flags, selector) in [("-O2", "`x86-isel`"), (FALLBACK, "`irtranslator`")] {
        assert_has(
            &refusal(flags, &[&early, &plain(X86)]),
            &["`dead-mi-elimination`", "mine.pipeline:3", selector],
        );
    }
}
