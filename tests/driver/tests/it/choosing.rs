//! The flags that decide what runs.

use crate::support::{Folder, OUTPUT, TOYC, assert_has, run, toyc};

/// Each pass of the pipeline, in order.
const ANCHORS: [&str; 7] = ["strip[1]", "offset", "dedup", "strip[2]", "prune", "sort", "emit"];

fn passes(words: &str) -> String {
    toyc(&format!("--print-pipeline=llvm {words}")).succeeds().stdout.trim_end().to_owned()
}

#[test]
fn with_no_flag_only_the_output_is_written() {
    let ran = toyc("").succeeds();
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), (OUTPUT, ""));
}

#[test]
fn set_wins_over_the_drivers_settings() {
    assert!(passes("").contains("dedup"));
    assert!(!passes("-O0").contains("dedup"));
    assert!(passes("-O0 --set opt=O1").contains("dedup"));
    assert!(passes("-O0 --set dedup=false --set dedup=true").contains("dedup"));
}

#[test]
fn a_wrong_setting_is_refused() {
    toyc("--set dedupe=true").fails(1, &["no option `dedupe`", "did you mean `dedup`?"]);
    toyc("--set fault=panik").fails(1, &["did you mean `panic`?"]);
    toyc("--set dedup").fails(2, &["write OPTION=VALUE"]);
}

#[test]
fn options_are_listed_with_their_values_and_docs() {
    let listed = toyc("--list-options -O0").succeeds().stdout;
    assert_has(&listed, &["Oz = O0\n", "dedup: bool = false\n    Whether to drop repeated numbers.\n"]);
}

#[test]
fn the_pipeline_is_printed_in_each_format_without_an_input() {
    assert_eq!(passes(""), "function(strip,add<amount=2>,dedup,strip),prune,function(sort,emit)");
    let print = |flag: &str| run(Folder::new().command(TOYC).arg(flag)).succeeds().stdout;
    assert!(print("--print-pipeline").starts_with("pipeline toyc: module {\n    parallel function {\n"));
    let json: serde_json::Value = serde_json::from_str(&print("--print-pipeline=json")).unwrap();
    assert_eq!(json["steps"][1]["name"], "prune");
    toyc("--print-pipeline=yaml").fails(2, &["text, llvm, json"]);
}

#[test]
fn a_bare_name_disables_every_instance() {
    assert_eq!(passes("--disable-pass strip"), "function(add<amount=2>,dedup),prune,function(sort,emit)");
    assert_eq!(
        passes("--disable-pass strip[1] --disable-pass strip[2] --disable-pass offset --disable-pass dedup"),
        "prune,function(sort,emit)"
    );
    assert_eq!(toyc("--disable-pass offset").succeeds().stdout, "done\nmain: 1 3 4\nlucky: 5 13 18\n");
}

#[test]
fn a_needed_pass_cannot_be_disabled() {
    toyc("--disable-pass sort").fails(1, &["cannot disable `sort`", "`sorted`", "`emit`"]);
    toyc("--disable-pass emit").fails(1, &["`emit`", "required"]);
}

#[test]
fn every_flag_refuses_a_misspelt_or_ambiguous_anchor() {
    for flag in ["start-before", "start-after", "stop-before", "stop-after", "print-before", "print-after"] {
        toyc(&format!("--{flag} srot")).fails(1, &["did you mean `sort`?", "The choices are"]);
        if !flag.starts_with("print") {
            toyc(&format!("--{flag} strip"))
                .fails(1, &["matches 2 instances", "strip[1]", "strip[2]", "in `late`"]);
        }
        toyc(&format!("--{flag} dedup -O0")).fails(1, &["does not run under these settings"]);
    }
    toyc("--disable-pass srot").fails(1, &["did you mean `sort`?"]);
}

#[test]
fn a_stop_and_a_later_start_give_the_whole_runs_output() {
    let folder = Folder::new();
    let resume = |stop: &str, start: &str| {
        folder.toyc(&format!("{stop} -o part.toy")).succeeds();
        run(folder.command(TOYC).arg("part.toy").args(start.split(' '))).succeeds().stdout
    };
    for anchor in ANCHORS {
        for side in ["before", "after"] {
            assert_eq!(
                resume(&format!("--stop-{side} {anchor}"), &format!("--start-{side} {anchor}")),
                OUTPUT
            );
        }
    }
    assert_ne!(resume("--stop-before offset", "--start-after offset"), OUTPUT);
}

#[test]
fn points_that_contradict_each_other_are_refused() {
    toyc("--start-before sort --stop-after offset")
        .fails(1, &["`offset` comes before the start point `sort`"]);
    toyc("--start-before sort --start-after sort").fails(2, &["cannot be used with"]);
    toyc("--stop-after offset --print-after sort").fails(1, &["nothing to print at `sort`"]);
}

#[test]
fn a_point_that_splits_a_repeat_gets_a_warning() {
    let stderr =
        |words: &str| Folder::new().steps("function { repeat 3 { strip; dedup; } }", words).succeeds().stderr;
    assert_has(
        &stderr("--stop-after strip"),
        &["warning: the point at `strip` splits the `repeat` at p.pipeline:2"],
    );
    assert_has(&stderr("--start-before dedup"), &["splits the `repeat`"]);
    assert_eq!(stderr("--start-before strip --stop-after dedup"), "");
}

#[test]
fn bisection_runs_a_prefix_of_the_optional_passes_and_all_essential_ones() {
    let trace = |ran: &str| -> Vec<String> {
        ran.lines()
            .filter_map(|line| line.strip_suffix("changed")?.split(':').next().map(str::to_owned))
            .collect()
    };
    let is_optional = |run: &&String| !run.starts_with("sort") && !run.starts_with("emit");
    let whole = trace(&toyc("--trace").stderr);
    let optional: Vec<&String> = whole.iter().filter(is_optional).collect();
    assert_eq!(optional.len(), 13);
    for limit in 0..=14 {
        let ran = toyc(&format!("--trace -j4 --bisect-limit {limit}")).succeeds();
        let runs = trace(&ran.stderr);
        assert_eq!(runs.iter().filter(is_optional).collect::<Vec<_>>(), optional[..limit.min(13)]);
        assert_has(&ran.stderr, &["sort on main", "emit on main", &format!("ran {} of 13", limit.min(13))]);
        assert_eq!(ran.stdout == OUTPUT, limit >= 13);
    }
    assert_has(&toyc("--bisect-limit 2").stderr, &["the last was `add` (", "toy.pipeline:29) on main"]);
}
