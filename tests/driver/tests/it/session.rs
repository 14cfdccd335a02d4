//! Several pipelines and many runs in one session, through `phasec` and through the API.

use crate::support::{Folder, INPUT, Ran, assert_has};
use pipeline_runtime::driver::{Flags, Phase, Session};
use pipeline_runtime::{Instrument, PassRun, Settings};
use std::sync::{Barrier, OnceLock, Weak};
use toy_driver::phases::{Clean, Optimize};
use toy_driver::{Function, Module};

const OUTPUT: &str = "done\nmain: 3 5 8\nlucky: 7 15 22\n";

fn phasec(words: &str) -> Ran {
    Folder::new().phasec(words)
}

/// `PASS on UNIT` of each pass run, with the instance's anchor.
fn runs(words: &str) -> Vec<String> {
    let trace = phasec(&format!("--trace --show-instances {words}")).succeeds().stderr;
    trace
        .lines()
        .filter_map(|line| Some(line.strip_suffix("changed")?.split_once(':')?.0.to_owned()))
        .collect()
}

fn function(line: &str) -> Function {
    Module::parse(line).unwrap().0.remove(0)
}

#[test]
fn an_anchor_need_match_in_one_phase_only() {
    assert_eq!(phasec("").succeeds().stdout, OUTPUT);
    assert_eq!(phasec("--disable-pass add").succeeds().stdout, "done\nmain: 1 3 4\nlucky: 5 13 18\n");
    assert_eq!(
        phasec("--print-after prune").stderr,
        "=== after prune on Module ===\nmain: 5 3\nlucky: 15 7\n"
    );
    phasec("--disable-pass sort").fails(1, &["cannot disable `sort`"]);
    for flag in ["disable-pass", "print-before", "print-after", "start-before", "stop-after"] {
        phasec(&format!("--{flag} srot"))
            .fails(1, &["`srot` matches in no phase", "in `finish`", "did you mean `sort`?"]);
    }
}

#[test]
fn a_bare_name_reaches_every_phase_and_in_picks_one() {
    let strips = |words: &str| {
        let mut runs = runs(&format!("--only-unit main {words}"));
        runs.retain(|run| run.starts_with("strip") || run.starts_with("tidy"));
        runs
    };
    let all = ["strip in clean on main", "tidy in optimize on main", "strip[2] in optimize on main"];
    assert_eq!(strips(""), all);
    assert_eq!(strips("--disable-pass strip"), [""; 0]);
    assert_eq!(strips("--disable-pass strip_in_optimize"), all[..1]);
    assert_eq!(strips("--disable-pass strip_in_late_in_clean"), all[1..]);
    phasec("--disable-pass add_in_clean").fails(1, &["`clean` has no pass or label `add`"]);
}

/// Instances are numbered alike in each phase, so a dump must also tell the phases apart.
#[test]
fn each_anchor_dumps_its_own_instance() {
    let all = runs("--only-unit main");
    for run in &all {
        let anchor = run.strip_suffix(" on main").unwrap().replace(' ', "_");
        let dumps =
            phasec(&format!("--show-instances --only-unit main --print-after {anchor}")).succeeds().stderr;
        let headings: Vec<&str> = dumps.lines().filter(|line| line.starts_with("===")).collect();
        let times = all.iter().filter(|other| *other == run).count();
        assert_eq!(headings, vec![format!("=== after {run} ==="); times]);
    }
}

#[test]
fn a_bisection_counts_through_all_runs_of_all_phases() {
    let optional = |mut runs: Vec<String>| {
        runs.retain(|run| !run.starts_with("sort") && !run.starts_with("emit"));
        runs
    };
    let whole = optional(runs(""));
    assert_eq!(whole.len(), 19);
    for limit in 0..=19 {
        assert_eq!(optional(runs(&format!("--bisect-limit {limit}"))), whole[..limit]);
    }
    assert_eq!(phasec("--bisect-limit 7").stderr.matches("bisect: ran 7 of 19").count(), 1);
}

#[test]
fn there_is_one_report_even_after_a_failure_or_a_panic() {
    let folder = Folder::new();
    let report = folder.phasec("--time-passes --stats --time-trace t.json").succeeds().stderr;
    assert_has(&report, &[" 9  strip\n", " 23  (total)\n", " 2  strip  zeros\n"]);
    assert_eq!(folder.read("t.json").matches(r#""cat":"pass""#).count(), 23);
    for (fault, status) in [("fail", 1), ("panic", 101)] {
        let ran = phasec(&format!("--time-passes --set fault={fault}")).fails(status, &[" 7  strip\n"]);
        assert_eq!(ran.stderr.matches("Runs  Pass").count(), 1);
    }
}

#[test]
fn a_stop_and_a_later_start_give_the_whole_output_across_phases() {
    for point in ["strip_in_clean", "dedup", "tidy", "prune", "sort"] {
        for side in ["before", "after"] {
            let folder = Folder::new();
            let part = folder.phasec(&format!("--stop-{side} {point}")).succeeds().stdout;
            assert!(!part.contains("done") && !part.contains("22"), "{part}");
            let rest = folder.write("in.toy", &part).phasec(&format!("--start-{side} {point}"));
            assert_eq!(rest.succeeds().stdout, OUTPUT, "{side} {point}");
        }
    }
    phasec("--stop-after strip")
        .fails(1, &["matches in 2 phases", "\n  strip in clean\n  strip in optimize"]);
    phasec("--start-before prune --stop-after dedup").fails(1, &["the phase `clean` is before `finish`"]);
    phasec("--stop-after dedup --print-after emit").fails(1, &["nothing to print at `emit`"]);
}

#[test]
fn questions_are_answered_for_each_phase() {
    let printed = phasec("--print-pipeline=llvm --set grow=false --stop-after tidy").succeeds().stdout;
    let lines: Vec<&str> = printed.lines().collect();
    assert!(lines.len() == 2 && lines[0].contains("strip,dedup") && !lines[1].contains("add"), "{printed}");
    let json: serde_json::Value = serde_json::from_str(&phasec("--print-pipeline=json").stdout).unwrap();
    assert_eq!(json[2]["steps"][0]["name"], "prune");
    assert_has(
        &phasec("--list-options").succeeds().stdout,
        &["Phase clean:\n", "Phase finish:\n", "grow: bool = true"],
    );
}

#[test]
fn a_loaded_pipeline_replaces_the_phase_that_it_extends_or_is_named_after() {
    let load = |name: &str, text: &str| {
        let folder = Folder::new();
        folder.write("p.pipeline", text).phasec(&format!("--pipeline p.pipeline:{name}"))
    };
    let unoptimized = "done\nmain: 1 3 4\nlucky: 5 13 18\n";
    let extended =
        "import \"phases.pipeline\"; target a extends optimize { disablePass add; } target b extends a {}";
    assert_eq!(load("b", extended).succeeds().stdout, unoptimized);
    assert_eq!(
        load("optimize", "level function; pipeline optimize: function {}").succeeds().stdout,
        unoptimized
    );
    load("p", "level function; pipeline p: function {}")
        .fails(1, &["cannot tell which phase `p` replaces", "clean, opt"]);
    load("p", "pipeline p: function { srot; }").fails(1, &["cannot load `p`", "p.pipeline:1"]);
}

#[test]
fn no_output_overwrites_an_input() {
    let folder = Folder::new();
    folder.write("p.pipeline", "level function; pipeline clean: function {}");
    for words in ["-o in.toy", "--time-trace in.toy", "--pipeline p.pipeline:clean -o p.pipeline"] {
        folder.phasec(words).fails(1, &[words.rsplit(' ').next().unwrap()]);
    }
    assert_eq!(folder.read("in.toy"), INPUT);
}

#[test]
fn one_definition_can_be_two_phases_with_their_own_settings() {
    let tier = |grow: bool| Phase::new(Optimize::definition()).settings(Settings::new().with("grow", grow));
    let (quick, full, stranger) = (tier(false).named("quick"), tier(true), tier(true));
    let session = Flags::default().session().phase(&quick).phase(&full).prepare().unwrap().unwrap();
    assert!(!session.run(&quick, &mut function("f: 1"), &()).unwrap());
    assert!(session.run(&full, &mut function("f: 1"), &()).unwrap());
    assert_has(
        &session.run(&stranger, &mut function("f: 1"), &()).unwrap_err().to_string(),
        &["was not added"],
    );
    assert!(session.finish().unwrap().changed);

    let twins = Flags::default().session().phase(&full).phase(&stranger).prepare();
    assert_has(&twins.err().unwrap().to_string(), &["two phases are called `optimize`"]);
}

#[test]
fn threads_share_a_session() {
    /// Keeps both threads inside their passes at once.
    struct Meet(Barrier);
    impl Instrument for Meet {
        fn analysis(&self, _: &mut pipeline_runtime::AnalysisRun) {
            self.0.wait();
        }
    }
    let mut flags = Flags::default();
    (flags.trace, flags.stats) = (true, true);
    let finish = Phase::new(toy_driver::phases::Finish::definition());
    let (meet, mut text) = (Meet(Barrier::new(2)), Vec::new());
    let mut session = flags.session().phase(&finish).prepare().unwrap().unwrap();
    session.instrument(&meet).output(&mut text);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| session.run(&finish, &mut Module::parse(INPUT).unwrap(), &()).unwrap());
        }
    });
    session.finish().unwrap();

    let text = String::from_utf8(text).unwrap();
    let (ended, cut): (Vec<&str>, _) =
        text.lines().filter(|line| line.contains(" on ")).partition(|line| line.contains(':'));
    assert_eq!(ended.len(), 14, "{text}");
    assert!(ended.iter().all(|line| line.ends_with("changed") && line.split(' ').count() == 4), "{text}");
    assert!(cut.len() >= 3 && cut.iter().all(|line| line.split(' ').count() == 3), "{text}");
}

/// As an inliner does when it asks for the optimized body of a callee.
#[test]
fn a_run_can_start_another() {
    struct Demand(OnceLock<Weak<Session<'static>>>, Phase<Function>);
    impl Instrument for Demand {
        fn pass(&self, run: &mut PassRun) {
            if run.anchor() == "tidy in optimize" {
                self.0
                    .get()
                    .unwrap()
                    .upgrade()
                    .unwrap()
                    .run(&self.1, &mut function("callee: 0"), &())
                    .unwrap();
            }
            run.proceed();
        }
    }
    static DEMAND: OnceLock<Demand> = OnceLock::new();
    let demand = DEMAND.get_or_init(|| Demand(OnceLock::new(), Phase::new(Clean::definition())));
    let (folder, mut flags, optimize) = (Folder::new(), Flags::default(), Phase::new(Optimize::definition()));
    (flags.trace, flags.only_unit) = (true, vec!["callee".into()]);
    let mut session = flags.session().phase(&demand.1).phase(&optimize).prepare().unwrap().unwrap();
    session.instrument(demand).output(std::fs::File::create(folder.path("trace")).unwrap());
    let session = std::sync::Arc::new(session);
    demand.0.set(std::sync::Arc::downgrade(&session)).unwrap();
    session.run(&optimize, &mut function("caller: 1"), &()).unwrap();
    assert_eq!(folder.read("trace"), "strip on callee: changed\ndedup on callee: unchanged\n");
}
