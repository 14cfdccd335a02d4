//! `check`, `print` and `gen`, and what all commands share: help, exit statuses, input and output.

use serde_json::Value;

use crate::support::{PIPEC, Sandbox, assert_has};

#[test]
fn print_shows_what_runs() {
    let printed =
        Sandbox::new().pipec(&["print", "gpu.pipeline", "gpu", "--set", "opt=O0", "--format", "llvm"]);
    assert_eq!(
        printed.ok(),
        "function(machine-function(gpu-isel,phi-elim,lower-control-flow,fast-alloc)),number-globals,function(machine-function(gpu-printer))\n"
    );
}

#[test]
fn print_names_what_is_wrong() {
    let sandbox = Sandbox::new();
    let print = |args: &[&str]| sandbox.pipec(&[&["print", "gpu.pipeline"], args].concat());
    assert_has(&print(&["gpuu"]).fails(1), &["did you mean `gpu`"]);
    assert_has(&print(&["codegen"]).stderr, &["warning", "abstract", "`gpu`"]);
    assert_has(&print(&["gpu", "--set", "opt=o2"]).fails(1), &["did you mean `O2`"]);
    assert_has(&print(&["small-gpu", "--set", "verify=false"]).fails(1), &["gpu.pipeline:17"]);
    assert_has(&print(&["gpu", "--set", "opt"]).fails(2), &["OPTION=VALUE"]);
    assert_has(&print(&[]).fails(2), &["NAME"]);
}

#[test]
fn gen_writes_rust_for_each_target() {
    let sandbox = Sandbox::new();
    let rust = sandbox.pipec(&["gen", "gpu.pipeline"]).ok();
    assert_has(&rust, &["struct Gpu", "struct SmallGpu", "gpu.pipeline:12"]);
    assert!(!rust.contains("struct Codegen"), "an abstract pipeline gets no code");
}

/// Formatting all of this code at once takes 300 MB.
#[test]
fn gen_holds_little_more_than_its_output_in_memory() {
    let sandbox = Sandbox::new();
    let steps = "dce;\n".repeat(2_000);
    let targets: String = (0..9).map(|index| format!("target t{index} extends all {{}}\n")).collect();
    sandbox.write("big.pipeline", format!("level m; pass dce: m; pipeline all: m {{ {steps} }} {targets}"));
    let rust = sandbox.shell("ulimit -d 80000 && pipec gen big.pipeline").ok();
    assert_eq!(rust.matches("visitor.pass(").count(), 20_000);
}

#[test]
fn check_reports_every_file_and_each_error_once() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.pipec(&["check", "base.pipeline", "gpu.pipeline"]).ok(), "");
    sandbox.write("a.pipeline", "level m;\npipeline p: m { nothing; }");
    sandbox.write("b.pipeline", "import \"a.pipeline\";");
    sandbox.write("latin-1.pipeline", b"// caf\xe9");
    let report = sandbox
        .pipec(&["check", "missing.pipeline", "a.pipeline", "b.pipeline", "latin-1.pipeline"])
        .fails(1);
    assert_has(&report, &["missing.pipeline", "latin-1.pipeline", "UTF-8"]);
    assert_eq!(report.matches("a.pipeline:2:17").count(), 1, "{report}");
}

#[test]
fn warnings_fail_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write("w.pipeline", "level m; pass a: m; pipeline p: m { if opt < O0 { a; } }");
    let outcome = sandbox.pipec(&["check", "w.pipeline"]);
    assert_has(&outcome.stderr, &["warning"]);
    outcome.ok();
    sandbox.pipec(&["check", "w.pipeline", "--deny-warnings"]).fails(1);
}

#[test]
fn imports_are_found_in_include_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/t.pipeline", "import \"gpu.pipeline\";");
    sandbox.pipec(&["check", "elsewhere/t.pipeline"]).fails(1);
    sandbox.pipec(&["check", "elsewhere/t.pipeline", "-I", "."]).ok();
}

#[test]
fn with_json_every_line_of_standard_error_is_json() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pipeline", "level m;\npipeline p: m { nothing; }");
    sandbox.write("passes.txt", "dce,inline");
    let first = |args: &[&str]| {
        let report = sandbox.pipec(&[args, &["--message-format", "json"]].concat()).fails(1);
        report.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Vec<_>>().remove(0)
    };
    let place = |message: Value| {
        format!("{} {}:{}:{}", message["severity"], message["file"], message["line"], message["column"])
    };
    assert_eq!(place(first(&["check", "a.pipeline"])), r#""error" "a.pipeline":2:17"#);
    assert_eq!(place(first(&["import-llvm", "passes.txt"])), r#""error" "passes.txt":1:5"#);
    assert_has(first(&["print", "gpu.pipeline", "gpuu"])["message"].as_str().unwrap(), &["gpuu"]);
}

#[test]
fn a_closed_pipe_and_a_full_disk_give_no_panic() {
    let sandbox = Sandbox::new();
    for args in [&["view", "gpu.pipeline", "gpu"][..], &["completions", "bash"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(PIPEC).args(args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{args:?}");
    }
    assert_has(&sandbox.shell("pipec print gpu.pipeline gpu > /dev/full").fails(1), &["No space left"]);
    assert_eq!(sandbox.shell("pipec check missing.pipeline 2> /dev/full").fails(1), "");
}

#[test]
fn a_failed_write_keeps_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox.write("out/page.html", "old");
    let outcome = sandbox.shell("trap '' XFSZ; ulimit -f 1; pipec view gpu.pipeline gpu -o out/page.html");
    assert_has(&outcome.fails(1), &["cannot write `out/page.html`"]);
    assert_eq!(
        (sandbox.list("out"), sandbox.read("out/page.html")),
        (vec!["page.html".to_owned()], "old".to_owned())
    );
}

#[test]
fn endless_input_is_refused_within_a_gibibyte() {
    let sandbox = Sandbox::new();
    let hooks: String = (0..40).map(|n| format!("hook h{n}: m {{ h{0}; h{0}; }}", n + 1)).collect();
    sandbox.write("doubles.pipeline", format!("level m; pass h40: m; pipeline p: m {{ h0; }} {hooks}"));
    for (command, limit) in [
        ("pipec check doubles.pipeline", "100,000 steps"),
        ("pipec check - < /dev/zero", "16 MiB"),
        ("pipec fmt /dev/zero", "16 MiB"),
        ("yes dce, | head -n 200000 | pipec import-llvm -", "25,000 names"),
    ] {
        assert_has(&sandbox.shell(&format!("ulimit -v 1048576; {command}")).fails(1), &[limit]);
    }
}

#[test]
fn every_command_has_examples_that_parse() {
    let sandbox = Sandbox::new();
    let help = sandbox.pipec(&["--help"]).ok();
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|&command| command != "help").collect();
    assert_eq!(commands.len(), 12);
    for command in commands {
        let help = sandbox.pipec(&[command, "--help"]).ok();
        let examples = help.split("Examples:\n").nth(1).unwrap().lines();
        let plain: Vec<_> = examples
            .filter_map(|line| line.split_once("pipec "))
            .map(|(_, args)| args.split(" > ").next().unwrap())
            .collect();
        assert!(!plain.is_empty(), "{command}");
        for args in plain.iter().filter(|args| !args.ends_with("input.ll")) {
            let outcome = sandbox.shell(&format!("pipec {args}"));
            assert!(matches!(outcome.status, Some(0 | 1)), "pipec {args}: {}", outcome.stderr);
        }
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"eval "$(pipec completions bash)"
        COMP_WORDS=(pipec imp); COMP_CWORD=1; _pipec pipec imp pipec; echo "${COMPREPLY[@]}"
        COMP_WORDS=(pipec print --format l); COMP_CWORD=3; _pipec pipec l --format; echo "${COMPREPLY[@]}""#;
    assert_eq!(Sandbox::new().run("bash", &["-c", script], "").ok(), "import-llvm\nllvm\n");
}

#[test]
fn fmt_says_where_a_file_is_not_utf8() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.pipeline", b"\xff\xfel\0");
    sandbox.write("latin.pipeline", b"level m;\n// caf\xe9\n");
    assert_has(
        &sandbox.pipec(&["fmt", "wide.pipeline"]).fails(1),
        &["line 1 is not UTF-8", "save the file as UTF-8"],
    );
    assert_has(&sandbox.pipec(&["fmt", "latin.pipeline"]).fails(1), &["line 2 is not UTF-8"]);
}

#[test]
fn a_choice_of_one_is_printed_so_that_it_checks() {
    let sandbox = Sandbox::new();
    sandbox.write("one.pipeline", "level m; pass o(k: \"only\" = only): m; pipeline p: m { o; }");
    sandbox.shell("pipec print one.pipeline p | pipec check -").ok();
}
