//! Dumps, listings and times: `llc`'s with one dash, and the driver's with two.

use crate::support::*;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

/// What both programs write to standard error, without the addresses of metadata.
fn reports(flags: &str, input: &str) -> [String; 2] {
    let outputs = [PIPE_LLC, LLC].map(|program| succeed(program, flags, &[input, "-o", "-"]));
    assert_eq!(difference(&outputs[0].stdout, &outputs[1].stdout), None, "{flags}");
    outputs.map(|output| without_addresses(&text(&output.stderr)))
}

fn without_addresses(text: &str) -> String {
    let pieces = text.split("<0x").map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_hexdigit()));
    pieces.collect()
}

#[track_caller]
fn assert_same_report(flags: &str, input: &str) {
    let [ours, theirs] = reports(flags, input);
    assert!(!theirs.is_empty(), "llc {flags} reports nothing");
    assert_eq!(difference(ours.as_bytes(), theirs.as_bytes()), None, "{flags} {input}");
}

fn report(flags: &str, rest: &[&str]) -> String {
    text(&succeed(PIPE_LLC, flags, &[rest, &[&plain(X86), "-o", "/dev/null"]].concat()).stderr)
}

#[test]
fn dumps_with_one_dash_are_llcs() {
    for flags in [
        "-print-after-all",
        "-O0 -print-before-all -verify-machineinstrs",
        "-print-after=greedy,machine-cp -print-before greedy",
        "-print-after-all -filter-print-funcs=even,odd",
        "-print-after=loop-reduce -print-module-scope",
        "-print-after-isel",
        "-print-isel-input",
        "-debug-counter=machine-cp-fwd=0 -print-debug-counter",
        "-print-changed -filter-print-funcs=even",
        "--print-changed=diff-quiet -filter-passes=machine-scheduler,prologepilog",
        "-debugify-check-and-strip-all-safe -verify-machineinstrs",
    ] {
        assert_same_report(flags, &plain(X86));
    }
    assert_same_report("-O0 -print-after-all", &plain(AARCH64));
}

#[test]
fn the_comparison_sees_the_drivers_form() {
    let [ours, theirs] = reports("--print-after=greedy", &plain(X86));
    assert_has(&theirs, &["IR Dump After Greedy Register Allocator", "Machine code for function even"]);
    assert!(ours.starts_with("=== after greedy on ") && !ours.contains("IR Dump"), "{ours}");
}

#[test]
fn the_structure_is_llcs() {
    for (triple, level) in TRIPLES.into_iter().zip(LEVELS.into_iter().rev().cycle()) {
        assert_same_report(&format!("-mtriple={triple} {level} -debug-pass=Structure"), "/dev/null");
    }
    assert_same_report("-O0 -verify-machineinstrs -debug-pass=Arguments", &plain(X86));
    assert_has(
        &report("-debug-pass=Executions", &[]),
        &["Executing Pass 'Machine code sinking' on Function 'even'"],
    );
}

#[test]
fn one_dash_still_takes_anchors_and_names_what_it_cannot_find() {
    let dumps = report("-print-after=machine-cp[2],prologepilog,machine-csee -filter-print-funcs=even", &[]);
    assert_has(&dumps, &["=== after machine-cp on even", "(prologepilog) ***", "did you mean `machine-cse`"]);
    assert_eq!(dumps.matches("=== after").count(), 1);
}

#[test]
fn dumps_go_to_the_folder() {
    let folder = Folder::new();
    let flags = "-print-after=machine-cp -filter-print-funcs=even -ir-dump-directory";
    assert_eq!(report(flags, &[&folder.path("")]), "");
    assert_eq!(folder.names().len(), 2);
    assert_has(&fs::read_to_string(folder.path(&folder.names()[0])).unwrap(), &["bb.0"]);
}

#[test]
fn switches_take_llvms_words_for_true_and_false() {
    assert_eq!(
        report("-time-passes -time-passes=false -stats=true -print-after-all=0 -time-trace=false", &[]),
        ""
    );
    assert_has(&report("--time-passes=1", &[]), &["Time (ms)"]);
    assert_has(
        &report("-time-passes=true", &[]),
        &["Pass execution timing report", "Greedy Register Allocator"],
    );
    assert_has(&refusal("--trace=perhaps", &[&plain(X86)]), &["perhaps"]);
}

#[test]
fn times_are_added_to_the_info_file() {
    let folder = Folder::new();
    let file = folder.write("info", "earlier\n");
    for flag in ["-time-passes", "--time-passes"] {
        assert_eq!(report(flag, &["-info-output-file", &file]), "");
    }
    assert_has(
        &fs::read_to_string(&file).unwrap(),
        &["earlier\n", "Pass execution timing report", "Time (ms)"],
    );
    assert_has(
        &refusal("-time-passes -info-output-file", &[&file, &folder.write("info", "")]),
        &["info", "input"],
    );
}

#[test]
fn a_bare_time_trace_is_written_beside_the_output() {
    let folder = Folder::new();
    for name in ["in.ll", "in"] {
        let input = folder.write(name, "define void @f() {\n  ret void\n}\n");
        succeed(PIPE_LLC, "-time-trace-granularity=0 -time-trace", &[&input]);
        assert_has(&fs::read_to_string(&input).unwrap(), &["define"]);
        assert_has(&fs::read_to_string(folder.path("in.s.time-trace")).unwrap(), &["traceEvents", "RunPass"]);
        fs::remove_file(folder.path("in.s.time-trace")).unwrap();
    }
    report("-time-trace -time-trace-file", &[&folder.path("chosen")]);
    assert_has(&fs::read_to_string(folder.path("chosen")).unwrap(), &["Total RunPass"]);
    succeed(PIPE_LLC, "-save-stats=obj", &[&folder.path("in.ll")]);
    assert_has(&fs::read_to_string(folder.path("in.stats")).unwrap(), &["{"]);
}

#[test]
fn options_and_the_version_are_printed() {
    let options = text(&compile(PIPE_LLC, "-print-options -disable-lsr", &[&plain(X86)]));
    assert!(options.lines().any(|line| line.contains("-disable-lsr ") && line.contains("= 1")), "{options}");
    assert_has(&ask("--version"), &["pipe-llc ", "LLVM version 22", "Default target", "x86-64"]);
    assert_has(&report("-pass-remarks-analysis=size-info", &[]), &["IR instruction count changed"]);
}

#[test]
fn a_file_name_need_not_be_utf8() {
    let folder = Folder::new();
    let path = |name: &[u8]| folder.0.path().join(OsStr::from_bytes(name));
    fs::write(path(b"\xff.txt"), "v1\nf even\nc 0\n").unwrap();
    fs::write(path(b"\xff.pipeline"), "import \"x86.pipeline\"; target mine extends x86 {}").unwrap();
    fs::write(path(b"\xff.rsp"), b"-basic-block-sections=\xff.txt").unwrap();
    let object = |program: &str, own: &[&[u8]]| {
        let words: [&[u8]; 6] = [
            b"@\xff.rsp",
            b"-filetype=obj",
            b"-o=\xff.o",
            b"-split-dwarf-file",
            b"\xfe.dwo",
            b"-split-dwarf-output=\xfe.dwo",
        ];
        let words = words.iter().chain(own).map(|word| OsStr::from_bytes(word));
        let mut command = Command::new(program);
        command.current_dir(folder.0.path()).arg(bitcode("plain.c", X86, "-g")).args(words);
        assert!(command.status().unwrap().success(), "{program}");
        [b"\xff.o".as_slice(), b"\xfe.dwo"]
            .map(|name| (fs::read(path(name)).unwrap(), fs::remove_file(path(name)).unwrap()))
    };
    assert!(object(PIPE_LLC, &[b"--pipeline=\xff.pipeline:mine"]) == object(LLC, &[]));
}
