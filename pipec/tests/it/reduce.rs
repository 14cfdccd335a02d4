//! `pipec reduce`.

use std::time::{Duration, Instant};

use crate::support::{Sandbox, amdgpu, assert_has};

/// A command that fails when the candidate runs all of `passes`.
fn fails_with(passes: &[&str]) -> String {
    let tests: Vec<_> =
        passes.iter().map(|pass| format!("grep -Eq '(^|[(,]){pass}($|[<,)])' seen")).collect();
    format!("pipec print {{}} --format llvm > seen || touch invalid; ! {{ {}; }}", tests.join(" && "))
}

#[track_caller]
fn reduce(sandbox: &Sandbox, file: &str, name: &str, test: &str, flags: &[&str]) -> String {
    let outcome =
        sandbox.pipec(&[&["reduce", file, name, "--test", test, "-o", "small.pipeline"], flags].concat());
    assert_has(&outcome.stderr, &["still fails with", "reduced to"]);
    outcome.ok();
    assert!(!sandbox.path("invalid").exists(), "the command was given an invalid pipeline");
    sandbox.passes("small.pipeline", name)
}

#[test]
fn required_passes_stay() {
    assert_eq!(
        reduce(
            &Sandbox::new(),
            "gpu.pipeline",
            "gpu",
            &fails_with(&["fold-operands", "number-globals"]),
            &[]
        ),
        "function(machine-function(gpu-isel,fold-operands,phi-elim)),number-globals,function(machine-function(gpu-printer))"
    );
}

#[test]
fn providers_stay_and_passes_that_need_each_other_go_together() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "knot.pipeline",
        "level m; property ssa, flat, ready;
        pass prepare: m provides ready; pass culprit: m requires ready, ssa; pass other, spare: m;
        pass flatten: m destroys ssa provides flat; pass rebuild: m requires flat provides ssa;
        pipeline p: m requires ssa { prepare; flatten; other; spare; rebuild; culprit; spare; }",
    );
    assert_eq!(
        reduce(&sandbox, "knot.pipeline", "p", &fails_with(&["culprit", "other"]), &[]),
        "prepare,other,culprit"
    );
}

#[test]
fn another_failure_can_be_ignored() {
    let sandbox = Sandbox::new();
    let test = "pipec print {} | grep -q machine-cse && exit 3; exit 4";
    assert!(!reduce(&sandbox, "gpu.pipeline", "gpu", test, &[]).contains("machine-cse"));
    assert_has(
        &reduce(&sandbox, "gpu.pipeline", "gpu", test, &["--same-status"]),
        &["(gpu-isel,machine-cse,phi-elim"],
    );
}

#[test]
fn a_command_that_shows_no_fault_is_an_error() {
    let sandbox = Sandbox::new();
    let run = |test: &str| sandbox.pipec(&["reduce", "gpu.pipeline", "gpu", "--test", test]);
    assert_has(&run("echo all is well {}").fails(1), &["succeeds on the whole pipeline", "all is well"]);
    assert_has(&run("no-such-compiler {}").fails(1), &["could not run", "no-such-compiler"]);
    assert_has(&run("false").fails(2), &["needs a `{}`"]);
}

#[test]
fn a_result_that_cannot_be_written_is_printed() {
    let args = ["reduce", "gpu.pipeline:gpu", "--test", "false {}", "-o", "no/such/folder.pipeline"];
    let outcome = Sandbox::new().pipec(&args);
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stderr, &["cannot write `no/such/folder.pipeline`"]);
    assert_has(&outcome.stdout, &["pipeline gpu: module"]);
}

#[test]
fn the_candidate_is_one_word_however_it_is_quoted() {
    let sandbox = Sandbox::new();
    let name = "it's \"$(touch ran)\" `touch ran`; *";
    sandbox.write("odd.pipeline", format!("level m; pipeline {name:?}: m {{ }}"));
    sandbox.write("t m p/.keep", "");
    let test = r#"printf '%s\n' {} '{}' "{}" "$(printf %s {})" > words; false"#;
    let mut command = sandbox.command("pipec");
    command.env("TMPDIR", sandbox.path("t m p")).args(["reduce", "odd.pipeline", name, "--test", test]);
    assert!(command.output().unwrap().status.success());
    let words = sandbox.read("words");
    let first = words.lines().next().unwrap();
    assert!(first.contains("/t m p/") && first.ends_with(&format!(".pipeline:{name}")), "{first}");
    assert_eq!(words, format!("{first}\n").repeat(4));
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("tmp/.keep", "");
    let mut command = sandbox.command("pipec");
    let test = ": {}; touch started; exec sleep 60";
    command.env("TMPDIR", sandbox.path("tmp")).args([
        "reduce",
        "gpu.pipeline",
        "gpu",
        "-o",
        "small.pipeline",
        "--test",
        test,
    ]);
    let child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let start = Instant::now();
    while !sandbox.path("started").exists() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(10));
    }
    sandbox.shell(&format!("kill -INT {}", child.id())).ok();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(130), vec![]));
    assert_eq!(sandbox.list("tmp"), [".keep"]);
    assert!(!sandbox.path("small.pipeline").exists());
}

#[test]
fn amdgpu_shrinks_to_the_two_passes_that_the_command_looks_for() {
    let sandbox = Sandbox::new();
    let wanted = ["amdgpu-promote-alloca", "si-load-store-opt"];
    reduce(&sandbox, &amdgpu(), "amdgpu", &fails_with(&wanted), &[]);

    // Any other optional pass must be one without which the pipeline is refused.
    let small = sandbox.read("small.pipeline");
    let mut removable = vec![];
    for (index, line) in
        small.lines().enumerate().filter(|(_, line)| line.starts_with(' ') && line.ends_with(';'))
    {
        let pass = line.trim().split([';', '(', ' ']).next().unwrap();
        let others: Vec<_> =
            small.lines().enumerate().filter(|&(other, _)| other != index).map(|(_, line)| line).collect();
        sandbox.write("smaller.pipeline", others.join("\n"));
        let is_required =
            [':', '('].iter().any(|next| small.contains(&format!("required pass {pass}{next}")));
        if !is_required && sandbox.pipec(&["check", "smaller.pipeline"]).status == Some(0) {
            removable.push(pass);
        }
    }
    assert_eq!(removable, wanted);
}

/// Each of 1,000 passes needs the one before it.
fn chain(first: &str, last: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let link = |n: usize| format!("property q{n}; pass x{n}: m requires q{} provides q{n};\n", n - 1);
    let (links, steps): (String, String) = (1..1000).map(|n| (link(n), format!("x{n}; "))).unzip();
    sandbox.write(
        "chain.pipeline",
        format!(
            "level m; property q0, ssa; pass x0: m provides q0 {first}; {links} pass x1000: m requires q999 {last};
            pass culprit: m requires ssa; pipeline p: m requires ssa {{ x0; {steps} x1000; culprit; }}"
        ),
    );
    sandbox
}

#[test]
fn a_long_chain_takes_few_tests() {
    for (sandbox, wanted, left) in [
        (chain("", ""), "x1000", 1001),
        (chain("", ""), "x499", 500),
        // The whole chain is one knot.
        (chain("destroys ssa", "provides ssa"), "culprit", 1),
    ] {
        let test = format!(": {{}}; echo >> runs; ! grep -q '^ *{wanted};' \"$PIPEC_FILE\"");
        assert_eq!(reduce(&sandbox, "chain.pipeline", "p", &test, &[]).split(',').count(), left);
        assert!(sandbox.read("runs").len() < 30, "{wanted}: {} tests", sandbox.read("runs").len());
    }
}

#[test]
fn a_hang_is_a_failure_once_there_is_a_timeout() {
    let sandbox = Sandbox::new();
    let test = r#": {}; if grep -q ' machine-cse;' "$PIPEC_FILE"; then sleep 60; touch invalid; fi"#;
    let left = reduce(&sandbox, "gpu.pipeline", "gpu", test, &["--timeout", "500ms", "--same-status"]);
    assert_has(&left, &["(gpu-isel,machine-cse,phi-elim"]);
}
