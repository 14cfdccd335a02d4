//! The flags that watch a run.

use crate::support::{Folder, OUTPUT, assert_has, toyc};

#[test]
fn the_trace_has_a_line_for_each_pass_run() {
    let ran = toyc("--trace --start-before prune").succeeds();
    let expected = [
        "prune on Module: unchanged",
        "sort on main: changed",
        "emit on main: changed",
        "sort on empty: unchanged",
        "emit on empty: changed",
        "sort on lucky: changed",
        "emit on lucky: changed",
    ];
    assert_eq!(ran.stderr.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_trace_names_a_pass_that_fails_panics_or_aborts() {
    toyc("--trace --set fault=fail")
        .fails(1, &["fault on lucky: failed\nerror: pass `fault` failed on lucky: 13 is unlucky\n"]);
    for threads in ["-j1", "-j4"] {
        toyc(&format!("--trace --set fault=panic {threads}"))
            .fails(101, &["\nfault on lucky\n", "error: pass `fault` panicked on lucky\n"]);
    }
    let aborted = toyc("--trace --set fault=abort");
    assert!(aborted.status != Some(0) && aborted.stderr.ends_with("\nfault on lucky"), "{aborted:?}");
}

#[test]
fn dumps_show_the_unit_around_one_instance() {
    let ran = toyc("--print-before offset --print-after strip[2] --only-unit main").succeeds();
    assert_eq!(
        ran.stderr,
        "=== before add on main ===\nmain: 3 1 1\n=== after strip on main ===\nmain: 5 3\n"
    );
    assert_eq!(ran.stdout, OUTPUT);
}

#[test]
fn changes_are_shown_as_diffs() {
    let ran = toyc("--print-changed --start-before strip[2] --stop-after prune").succeeds();
    let expected = "=== changed by strip on main ===\n@@ -1 +1 @@\n-main: 3 0 1 1\n+main: 3 1 1\n\
        === changed by strip on empty ===\n@@ -1 +1 @@\n-empty: 0\n+empty:\n\
        === changed by prune on Module ===\n@@ -1,3 +1,2 @@\n main: 3 1 1\n-empty:\n lucky: 13 5\n";
    assert_eq!(ran.stderr, expected);
    assert_has(&toyc("--print-changed --set fault=lie").stderr, &["changed by fault on lucky"]);
}

#[test]
fn only_unit_covers_inner_units_and_reports_a_miss() {
    let folder = Folder::new();
    folder.write("in.toy", "%f: 1\n%g: 2\n");
    let ran = folder
        .steps("function { cycle { unroll; } }", "--print-before unroll --print-after unroll --only-unit g");
    assert_eq!(
        ran.succeeds().stderr,
        "=== before unroll on Cycle #0 ===\n%g: 2\n=== after unroll on Cycle #0 ===\n(removed)\n"
    );
    toyc("--print-changed --only-unit mian").fails(1, &["matches no unit; did you mean `main`?", "lucky"]);
    toyc("--print-after prune --only-unit main").fails(1, &["no pass to be printed ran on or in that unit"]);
    toyc("--only-unit main").fails(1, &["add --print-before"]);
}

#[test]
fn the_verifier_names_the_pass_that_broke_the_ir() {
    assert_eq!(toyc("--verify-each").succeeds().stdout, OUTPUT);
    toyc("--set fault=corrupt").succeeds();
    toyc("--verify-each --set fault=corrupt --print-after fault")
        .fails(1, &["lucky: 13 5 -9\n", "pass `fault` failed on lucky", "-9 is negative"]);
}

#[test]
fn the_verifier_blames_no_pass_for_what_it_was_given() {
    let folder = Folder::new();
    folder.write("in.toy", "f: -1\n");
    folder.toyc("--verify-each").fails(1, &["error: the IR does not verify before the first pass: -1"]);

    // `bump` has no verifier of its own.
    folder.write("in.toy", "f: 1\n");
    let ran = folder.steps("function { op { bump; } strip; }", "--verify-each").succeeds();
    assert_has(
        &ran.stderr,
        &["warning: --verify-each missed some passes: the units of `bump` cannot be verified"],
    );
}

#[test]
fn passes_that_misreport_are_caught() {
    assert_eq!(toyc("--check-passes").succeeds().stdout, OUTPUT);
    for fault in ["lie", "stale"] {
        toyc(&format!("--set fault={fault}")).succeeds();
    }
    toyc("--check-passes --set fault=lie")
        .fails(1, &["`fault` failed on lucky", "\"unchanged\"", "+lucky: 13 5 7"]);
    toyc("--check-passes --set fault=stale").fails(1, &["`fault`", "lucky", "Sum"]);

    let folder = Folder::new();
    folder.steps("slot { trespass; }", "").succeeds();
    folder
        .steps("slot { trespass; }", "--check-passes")
        .fails(1, &["`trespass` failed on Slot #1", "outside its unit", "+main: 3 0 1 1 1 1"]);
}

#[test]
fn a_flag_that_a_level_cannot_serve_is_an_error() {
    let run = |flag: &str| Folder::new().steps("function { op { bump; } }", flag);
    for flag in ["--verify-each", "--check-passes", "--print-changed"] {
        run(flag).fails(1, &[&format!("{flag} does not work on this IR"), "`bump`"]);
    }
    for flag in ["--print-before bump", "--print-after bump"] {
        run(flag).fails(1, &["`bump`", "does not print units of its level"]);
    }
}

#[test]
fn counters_add_up_over_instances_and_units() {
    assert_eq!(toyc("--stats").succeeds().stderr, "     Count  Pass   Counter\n         2  strip  zeros\n");
    assert_eq!(toyc("--stats --disable-pass strip").stderr, "No pass counted anything.\n");
}

#[test]
fn times_list_passes_and_analyses_apart() {
    let report = toyc("--time-passes").succeeds().stderr;
    let (passes, analyses) = report.split_once("Analysis\n").unwrap();
    assert_has(passes, &[" 6  strip\n", " 2  emit\n", " 17  (total)\n"]);
    assert_has(analyses, &[" 2  Sum\n"]);
    assert!(!passes.contains("Sum"));
}

#[test]
fn the_revisit_limit_is_reported() {
    let ran = Folder::new().steps("function { cycle { again; } }", "").succeeds();
    assert_has(&ran.stderr, &["warning: Cycle #0 reached the limit of 32 revisits"]);
}

/// The Trace Event Format asks for `ts` and `dur` in microseconds, and that a thread's complete events nest.
#[test]
fn the_chrome_trace_is_well_formed() {
    let folder = Folder::new();
    let odd = "a\"b\\c\t</script>é";
    folder.write("in.toy", &format!("{odd}: 13 1\ng: 2\n"));
    folder.toyc("--time-trace t.json -j2").succeeds();
    let trace: serde_json::Value = serde_json::from_str(&folder.read("t.json")).unwrap();
    let all = trace["traceEvents"].as_array().unwrap();
    let events: Vec<_> = all.iter().filter(|event| event["ph"] == "X").collect();
    assert_eq!(events.iter().filter(|event| event["cat"] == "pass").count(), 13);
    assert_eq!(events.iter().filter(|event| event["args"]["unit"] == odd).count(), 7);

    let span = |event: &serde_json::Value| {
        let nanoseconds = |field: &str| (event[field].as_f64().unwrap() * 1e3).round() as u64;
        (nanoseconds("ts"), nanoseconds("ts") + nanoseconds("dur"))
    };
    for (index, event) in events.iter().enumerate() {
        assert!(
            all.iter()
                .any(|name| name["ph"] == "M" && name["tid"] == event["tid"] && name["pid"] == event["pid"])
        );
        let earlier = events[..index].iter().filter(|other| other["tid"] == event["tid"]);
        let open: Vec<_> = earlier.filter(|other| span(other).1 > span(event).0).collect();
        assert!(open.iter().all(|outer| span(outer).1 >= span(event).1));
        let around: Vec<&str> = open.iter().map(|outer| outer["name"].as_str().unwrap()).collect();
        assert_eq!(around, if event["cat"] == "analysis" { &["emit"][..] } else { &[] });
    }

    folder.toyc("--time-trace t.json --set fault=panic").fails(101, &[]);
    assert_has(&folder.read("t.json"), &[r#""name":"fault""#]);
    folder.toyc("--time-trace no/t.json").fails(1, &["cannot write `no/t.json`"]);
}

#[test]
fn reports_and_the_first_error_do_not_depend_on_the_threads() {
    let folder = Folder::new();
    // Sizes differ, so that threads finish out of order. Several functions hold a 13.
    let function = |index: usize| {
        let ops = (0..index * 37 % 200).map(|op| format!(" {}", (op * index) % 13));
        format!("f{index}:{}{}\n", ops.collect::<String>(), if index % 40 == 39 { " 13" } else { "" })
    };
    folder.write("in.toy", &(0..150).map(function).collect::<String>());
    for (fault, status) in [("none", 0), ("fail", 1), ("corrupt", 1), ("lie", 1), ("stale", 1)] {
        let flags = "--trace --print-changed --print-before sort --stats --verify-each --check-passes";
        let run = |threads: usize| folder.toyc(&format!("{flags} --set fault={fault} -j{threads}"));
        let one = run(1);
        assert_eq!(one.status, Some(status));
        let (_, end) = one.stderr.split_once("strip  zeros\n").unwrap();
        assert!(if status == 0 { end.is_empty() } else { end.contains(" f39: ") }, "{end}");
        for threads in [0, 2, 7] {
            assert!(run(threads) == one, "-j{threads} differs with the fault `{fault}`");
        }
    }
}

/// util-linux's `script` gives the compiler a terminal. The pass waits until the test has seen the line.
#[cfg(target_os = "linux")]
#[test]
fn a_long_run_shows_its_progress_only_on_a_terminal() {
    use std::io::{BufRead, BufReader, Read};
    use std::process::Stdio;

    let folder = Folder::new();
    let on_terminal = |script: &str| {
        let mut command = folder.command("script");
        command.args(["-qec", script, "/dev/null"]).env("TERM", "xterm").env("SHELL", "/bin/sh");
        command
    };
    assert_eq!(crate::support::run(&mut on_terminal("\"$TOYC\" in.toy -o out")).succeeds().stdout, "");

    // The second compiler, whose standard error is a file, waits for the first.
    let slow = "timeout --foreground 60 \"$TOYC\" in.toy -j1 -o /dev/null --set fault=hang";
    let script = format!("{slow} | {slow} 2>log");
    let mut child = on_terminal(&script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut screen, mut seen) = (BufReader::new(child.stdout.take().unwrap()), Vec::new());
    while !seen.ends_with(b"fault on lucky") {
        assert_ne!(screen.read_until(b'y', &mut seen).unwrap(), 0, "no progress was shown");
    }
    drop(child.stdin.take());
    screen.read_to_end(&mut seen).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(seen.ends_with(b"\r\x1b[K"), "the line is not erased: {:?}", String::from_utf8_lossy(&seen));
    assert_eq!(folder.read("log"), "");
}
