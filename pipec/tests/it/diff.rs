//! `pipec diff`.

use crate::support::{Sandbox, assert_has};

#[track_caller]
fn differences(sandbox: &Sandbox, args: &[&str]) -> String {
    let outcome = sandbox.pipec(&[&["diff"], args].concat());
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(1), ""));
    outcome.stdout
}

#[test]
fn two_targets() {
    insta::assert_snapshot!(differences(&Sandbox::new(), &["gpu.pipeline", "gpu", "small-gpu", "-U", "1"]));
}

#[test]
fn one_target_at_two_levels() {
    let args = ["gpu.pipeline", "gpu", "gpu", "--set", "opt=O3", "--set-left", "opt=O0"];
    insta::assert_snapshot!(differences(&Sandbox::new(), &args));
}

#[test]
fn a_split_walk_moves_no_pass() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "split.pipeline",
        "level m; level f in m; pass a, b, c, d: f;
        pipeline whole: m { f { a; b; c; d; } } pipeline split: m { f { a; b; barrier m; c; d; } }",
    );
    insta::assert_snapshot!(differences(&sandbox, &["split.pipeline", "whole", "split", "-U", "0"]));
}

#[test]
fn a_printed_pipeline_pins_the_real_one() {
    let sandbox = Sandbox::new();
    sandbox.pipec(&["print", "gpu.pipeline", "gpu", "-o", "pinned.pipeline"]).ok();
    let args = ["diff", "pinned.pipeline", "gpu", "gpu.pipeline", "gpu"];
    assert_eq!(sandbox.pipec(&args).ok(), "");
    sandbox.write("base.pipeline", sandbox.read("base.pipeline").replace("inline(threshold = 50)", "inline"));
    assert_has(
        &differences(&sandbox, &args[1..]),
        &["-         inline(threshold = 50);", "+         inline(threshold = 225);"],
    );
}

#[test]
fn a_default_that_is_written_out_is_no_difference() {
    let sandbox = Sandbox::new();
    let text = "level m; pass o(f: bool = false): m; pipeline a: m { o; } pipeline b: m { o(f = false); }";
    sandbox.write("same.pipeline", text);
    assert_eq!(sandbox.pipec(&["diff", "same.pipeline", "a", "b"]).ok(), "");
}
