//! `pipec tune`, on measures that are functions of the schedule's text.

use std::collections::HashSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Outcome, Sandbox, assert_has};

/// From 1,000: each `bloat` costs 30, and the changes named here gain. Without `dce` it is far worse.
const SIZE: &str = r#"{
    size = 1000 + 30 * gsub(/bloat/, "&") - 50 * /outline/ - 20 * /threshold=25/ - 10 * /hoist/ - 5 * /peephole/
    print "size", size + 200 * !/dce/ + 15 * /merge/ + extra
}"#;

/// Each schedule is added to the file `seen`.
const MEASURE: &str = "pipec print {} --format llvm 2> /dev/null | tee -a seen | awk -f size.awk";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.pipeline", include_str!("../inputs/tunable.pipeline"));
    sandbox.write("size.awk", SIZE);
    sandbox
}

fn arguments<'a>(measure: &'a str, flags: &'a str) -> Vec<&'a str> {
    let fixed = ["tune", "main.pipeline", "main", "-o", "tuned.pipeline", "--measure", measure];
    fixed.into_iter().chain(flags.split_whitespace()).collect()
}

fn run(sandbox: &Sandbox, measure: &str, flags: &str) -> Outcome {
    sandbox.pipec(&arguments(measure, flags))
}

/// Gives the tuned file, which must be valid and formatted.
#[track_caller]
fn tune(sandbox: &Sandbox, measure: &str, flags: &str) -> String {
    run(sandbox, measure, flags).ok();
    sandbox.shell("pipec check --deny-warnings tuned.pipeline && pipec fmt --check tuned.pipeline").ok();
    sandbox.read("tuned.pipeline")
}

/// The lines of the target's body, with single spaces.
fn edits(file: &str) -> Vec<String> {
    let body = file.lines().filter(|line| line.starts_with(' '));
    body.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn it_finds_each_gain_and_tries_only_what_is_allowed() {
    let sandbox = sandbox();
    let file = tune(&sandbox, MEASURE, "--tries 70 --repeat 1");
    assert_has(&file, &["goes from 1060 to 915, a gain of 145 (13.68%)", "import \"main.pipeline\";"]);
    assert_has(&file, &["target tuned extends main {"]);
    let edits = edits(&file);
    assert_has(
        &edits.join("\n"),
        &[
            "default unroll = true; // gains 10 (0.94%)",
            "replacePass inline { inline(threshold = 25); } // gains 20 (1.89%)",
            "disablePass bloat; // gains 60 (5.66%)",
            " late { peephole; } // gains 5 (0.47%)",
            "{ outline; } // gains 50 (4.72%)",
        ],
    );
    assert_eq!(edits.len(), 5, "{file}");

    let seen = sandbox.read("seen");
    assert_eq!(seen.lines().count(), seen.lines().collect::<HashSet<_>>().len(), "a schedule ran twice");
    assert!((60..=75).contains(&seen.lines().count()), "{seen}");
    for schedule in seen.lines() {
        let counts = ["verify", "lower<cpu=small>", "pad", "instrument", "wild"]
            .map(|it| schedule.matches(it).count());
        assert_eq!(counts, [1, 1, 1, 0, 0], "{schedule}");
    }
}

#[test]
fn passes_and_phases_are_moved_and_repeated() {
    let sandbox = sandbox();
    sandbox.write("size.awk", r#"{ print 100 - 10 * (gsub(/fold,dce/, "&") == 2) + 50 * !/sink/ }"#);
    let file = tune(&sandbox, MEASURE, "--tries 30 --repeat 1 --only cleanup");
    assert_has(&file, &["found 1 edit", "{ cleanup; } // gains 10"]);

    sandbox.write(
        "size.awk",
        r#"{ print 200 - 10 * /dce.*fold/ + 50 * (gsub(/fold/, "&") * gsub(/dce/, "&") != 1) }"#,
    );
    let file = tune(&sandbox, MEASURE, "--tries 20 --repeat 1 --only fold");
    assert_has(&edits(&file).join("\n"), &["disablePass fold; // moves", "{ fold; } // gains 10"]);
}

#[test]
fn the_search_can_be_limited() {
    for (flags, best) in [("--only last-bloat,unroll", 1020), ("--only bloat,late --except peephole", 1000)] {
        let sandbox = sandbox();
        assert_has(
            &tune(&sandbox, MEASURE, &format!("--tries 20 --repeat 1 {flags}")),
            &[&format!("to {best},")],
        );
        assert!(
            sandbox.read("seen").lines().all(|it| it.starts_with("inline,function(") && it.contains("dce"))
        );
    }
}

#[test]
fn only_the_kinds_of_edit_that_are_named_are_tried() {
    for (kinds, best) in [("option,disable", 990), ("argument", 1040), ("insert", 985)] {
        let file = tune(&sandbox(), MEASURE, &format!("--tries 30 --repeat 1 --edits {kinds}"));
        assert_has(&file, &[&format!("to {best},")]);
    }
    let nothing = run(&sandbox(), MEASURE, "--only unroll --edits disable");
    assert_has(&nothing.fails(1), &["nothing to search", "`--edits`"]);
}

#[test]
fn a_seed_gives_one_result_however_many_jobs_run() {
    let search = |flags: &str| {
        let sandbox = sandbox();
        let file = tune(&sandbox, MEASURE, &format!("--tries 20 {flags}"));
        (file, sandbox.read("seen").lines().map(str::to_owned).collect::<HashSet<_>>())
    };
    let first = search("--seed 5");
    assert_eq!(first, search("--seed 5 -j 2"));
    assert_ne!(first.1, search("--seed 6 -j 2").1);
}

#[test]
fn a_gain_counts_only_if_the_test_succeeds() {
    let sandbox = sandbox();
    let measure = r#"pipec print {} --format llvm 2> /dev/null | tee "$PIPEC_DIR/built" | awk -f size.awk"#;
    let test = r#"awk -f size.awk "$PIPEC_DIR/built" >> tested; ! grep outline "$PIPEC_DIR/built""#;
    let validate = r#"pipec print {} --format llvm 2> /dev/null | awk '{ print 10 + gsub(/bloat/, "") }'"#;
    let flags = "--tries 25 --only outline,bloat,dce";
    sandbox.pipec(&[&arguments(measure, flags)[..], &["--test", test, "--validate", validate]].concat()).ok();
    let file = sandbox.read("tuned.pipeline");
    assert_eq!(edits(&file), ["disablePass bloat; // gains 60 (5.66%)"]);
    assert_has(&file, &["The validation goes from 12 to 10, a gain of 2 (16.67%)"]);
    let tested = sandbox.read("tested");
    assert!(tested.lines().all(|line| line[5..].parse::<u32>().unwrap() <= 1060), "{tested}");
    assert_has(&sandbox.shell("cat tuned.pipeline.search/failed/*.log").ok(), &["the test fails", "outline"]);
}

#[test]
fn if_nothing_gains_the_target_is_empty() {
    let sandbox = sandbox();
    // The space is small, so this ends long before the ten minutes.
    let outcome = run(&sandbox, ": {}; echo 7", "--only unroll,rounds");
    assert_has(&outcome.stderr, &["found nothing that beats the start"]);
    assert_has(&sandbox.read("tuned.pipeline"), &["found nothing", "target tuned extends main { }"]);
}

#[test]
fn a_time_budget_ends_the_search() {
    assert_has(&tune(&sandbox(), ": {}; sleep 0.1; echo 7", "--budget 1s"), &["found nothing"]);
}

#[test]
fn a_crash_or_a_hang_costs_a_try_and_is_kept() {
    let sandbox = sandbox();
    let measure = r#": {}; echo >> runs
        if grep -q outline "$PIPEC_FILE"; then echo 'bad outline' >&2; kill -SEGV $$; fi
        if grep -q 'unroll = true' "$PIPEC_FILE"; then sh -c 'echo $$ >> sleepers; exec sleep 600'; fi
        if grep -q 'disablePass last-bloat' "$PIPEC_FILE"; then echo 1; else echo 2; fi"#;
    let file =
        tune(&sandbox, measure, "--tries 16 --repeat 1 -j 2 --timeout 2 --only outline,unroll,last-bloat");
    assert_has(&file, &["disablePass last-bloat;", "goes from 2 to 1"]);
    assert!(sandbox.read("runs").len() <= 18);

    let logs = sandbox.shell("cd tuned.pipeline.search/failed && pipec check . && cat *.log").ok();
    assert_has(&logs, &["SIGSEGV", "bad outline", "the measure fails (stopped after 2s)"]);
    for sleeper in sandbox.read("sleepers").lines() {
        let command = std::fs::read(format!("/proc/{sleeper}/cmdline")).unwrap_or_default();
        assert!(command.is_empty(), "the hung process is still there");
    }
}

/// A measure with a noise of about 9, which is the same in each run of the test, and a drift.
fn noisy(gain: u32) -> String {
    let count = r#"$(echo >> runs; wc -l < runs)"#;
    let is_changed = r#"$(grep -c 'unroll = true' "$PIPEC_FILE")"#;
    format!(
        ": {{}}; n={count}; echo $((1000 + $(echo $n | cksum | cut -d' ' -f1) % 31 - n / 8 - {gain} * {is_changed}))"
    )
}

#[test]
fn noise_is_no_gain_and_hides_no_large_one() {
    let file = tune(&sandbox(), &noisy(0), "--tries 150");
    assert_has(&file, &["found nothing that beats the start by more than the noise", "extends main { }"]);

    let file = tune(&sandbox(), &noisy(60), "--tries 150");
    let edits = edits(&file);
    assert_eq!(edits.len(), 1, "{file}");
    assert_has(&edits[0], &["default unroll = true;", "give or take"]);

    // Taken at its word, the same measure does show gains.
    assert_has(&tune(&sandbox(), &noisy(0), "--tries 40 --repeat 1"), &["a gain of"]);
}

#[test]
fn an_interrupt_writes_the_best_so_far_and_a_second_run_resumes() {
    let measure =
        format!("if [ -e slow ] && [ $(wc -l < seen) -ge 14 ]; then touch started; sleep 600; fi; {MEASURE}");
    let (whole, sandbox, flags) = (sandbox(), sandbox(), "--tries 30 --repeat 1");
    let expected = tune(&whole, &measure, flags);

    ["slow", "seen", "tmp/.keep"].iter().for_each(|file| sandbox.write(file, ""));
    let mut command = sandbox.command("pipec");
    command.env("TMPDIR", sandbox.path("tmp")).args(arguments(&measure, flags)).stderr(Stdio::null());
    let (mut child, start) = (command.spawn().unwrap(), Instant::now());
    while !sandbox.path("started").exists() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_has(&run(&sandbox, &measure, flags).fails(1), &["another search is using it"]);
    sandbox.shell(&format!("kill -INT {}", child.id())).ok();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.list("tmp"), [".keep"]);
    assert_has(&sandbox.read("tuned.pipeline"), &["was interrupted", "a gain of"]);
    assert_ne!(sandbox.passes("tuned.pipeline", "tuned"), sandbox.passes("main.pipeline", "main"));

    // A crash may leave half a line.
    sandbox.shell(r#"rm slow; printf '\n{"sample":0,"sche' >> tuned.pipeline.search/journal"#).ok();
    assert_eq!(tune(&sandbox, &measure, flags), expected);
    // Only the start ran twice.
    assert_eq!(sandbox.read("seen").lines().count(), whole.read("seen").lines().count() + 1);

    // The program has changed, so what was measured is of no use.
    sandbox.write("size.awk", SIZE.replace("1000", "2000"));
    let outcome = run(&sandbox, &measure, "--tries 4");
    assert_has(&outcome.stderr, &["begins anew", "the start measures 2060"]);
}

#[test]
fn settings_and_extensions_are_part_of_the_start() {
    let sandbox = sandbox();
    sandbox.write(
        "more/o'dd.pipeline",
        "import \"../main.pipeline\"; extension \"a b\" for main { override late { bloat; } }",
    );
    sandbox.write("out/.keep", "");
    let flags = [
        "--set",
        "cpu=large",
        "--set",
        "unroll=false",
        "--with",
        "more/o'dd.pipeline:a b",
        "--name",
        "small",
    ];
    let search =
        ["tune", "main.pipeline:main", "--measure", MEASURE, "--tries", "9", "--only", "bloat,unroll"];
    sandbox.pipec(&[&search[..], &flags, &["-o", "out/small.pipeline"]].concat()).ok();
    assert_has(&sandbox.read("out/small.pipeline"), &["import \"../main.pipeline\";", "from 1090 to 1000"]);
    assert_eq!(
        sandbox.passes("out/small.pipeline", "small"),
        "inline,function(verify,fold,dce,repeat<2>(sink),lower<cpu=large>,pad)"
    );
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let sandbox = sandbox();
    for (measure, flags, status, message) in [
        ("echo 1", "", 2, "needs a `{}`"),
        (
            "echo {} is 12 bytes",
            "",
            1,
            "on the start, the measure's standard output does not end in a number",
        ),
        (": {}; echo NaN", "", 1, "does not end in a number"),
        ("no-such-compiler {}", "", 1, "no-such-compiler"),
        (MEASURE, "--test false", 1, "on the start, the test fails"),
        (MEASURE, "--validate no-such-compiler{}", 1, "on the start, the validation fails"),
        (MEASURE, "--only claenup", 1, "did you mean `cleanup`?"),
        (MEASURE, "--only verify,pad,cpu,lower,instrument", 1, "nothing to search"),
        (MEASURE, "--set cpu=huge", 1, "`huge` is not a value of `cpu`"),
        (MEASURE, "--name main", 2, "choose another `--name`"),
        (MEASURE, "--budget soon", 2, "such as `90s`"),
        (MEASURE, "--budget 1m --tries 3", 2, "cannot be used with"),
        (MEASURE, "--tries 0", 2, "--tries"),
        (MEASURE, "--min-gain NaN", 2, "from 0 to below 100"),
    ] {
        assert_has(&run(&sandbox, measure, flags).fails(status), &[message]);
        assert!(!sandbox.path("tuned.pipeline").exists(), "{flags}");
    }
    for (start, output, status, message) in [
        ("main.pipeline:main", "main.pipeline", 1, "would overwrite the input"),
        ("main.pipeline:main", "-", 2, "must name a file"),
        ("main.pipeline:main", "no/such/folder.pipeline", 1, "cannot keep the journal"),
        ("base.pipeline:codegen", "tuned.pipeline", 1, "cannot run"),
    ] {
        assert_has(
            &sandbox.pipec(&["tune", start, "--measure", MEASURE, "-o", output]).fails(status),
            &[message],
        );
    }
}

/// Of 150 passes, 60 do nothing, 60 are needed, 20 gain a little by going and 10 gain much.
#[test]
fn it_beats_random_search() {
    let passes: Vec<String> = (0..150).map(|number| format!("p{number}")).collect();
    let size = r#"{ if ($1 ~ /^p[0-9]+;/) { n = substr($1, 2) % 15; size += n < 6 ? 0 : n < 12 ? -3 ^ (n - 6) : n < 14 ? 5 : 100
        if (seen[$1]++) size += 300 } } END { print 100000 + size }"#;
    let gain = |flags: &str| {
        let sandbox = Sandbox::new();
        let (list, steps) = (passes.join(", "), passes.join("; "));
        sandbox.write("main.pipeline", format!("level m; pass {list}: m; pipeline main: m {{ {steps}; }}"));
        sandbox.write("size.awk", size);
        let file =
            tune(&sandbox, "pipec print {} | awk -f size.awk", &format!("--tries 60 --repeat 1 {flags}"));
        let (_, rest) = file.split_once("a gain of ").unwrap_or(("", "0 "));
        rest.split(' ').next().unwrap().parse::<u32>().unwrap()
    };
    let (ours, random) = (gain(""), gain("--random"));
    assert!(ours > 2 * random, "{ours} against {random}");
}

#[test]
fn an_installed_compilers_file_is_imported_by_its_name() {
    let sandbox = Sandbox::new();
    crate::compilers::install(&sandbox);
    let measure = r#"grep -q '^import "shipped.pipeline"' $PIPEC_FILE && { ! grep -q disablePass $PIPEC_FILE; echo -$?; }"#;
    let tune = "pipec tune pipe-llc/shipped.pipeline stock --tries 5 -o tuned.pipeline --measure \"$M\"";
    let mut shell = sandbox.command("sh");
    assert!(
        shell
            .env("M", measure)
            .env("PIPEC_COMPILERS", "bin/pipe-llc")
            .args(["-c", tune])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_has(
        &sandbox.read("tuned.pipeline"),
        &["import \"shipped.pipeline\";", "disablePass fold; // gains 1"],
    );
    assert_eq!(sandbox.read("ran"), "--export-pipelines\n");
}
