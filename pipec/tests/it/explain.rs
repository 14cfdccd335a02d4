//! `pipec explain`.

use pipeline_dsl::internal::Code;

use crate::support::{Sandbox, amdgpu, assert_has};

fn explain(args: &[&str]) -> String {
    Sandbox::new().pipec(&[&["explain", "gpu.pipeline"], args].concat()).ok()
}

#[test]
fn instances_from_an_override_and_from_a_chain_of_insertions() {
    insta::assert_snapshot!(explain(&["small-gpu", "fold-operands"]));
}

#[test]
fn a_disabled_pass() {
    insta::assert_snapshot!(explain(&["gpu", "licm"]));
}

#[test]
fn a_false_condition_is_traced_through_defaults() {
    insta::assert_snapshot!(explain(&["small-gpu", "wave-alloc", "--set", "opt=O0"]));
}

#[test]
fn a_barrier_moves_a_pass_to_another_level() {
    assert_has(
        &explain(&["gpu", "number-globals"]),
        &["where:   module, after `greedy-alloc`, before `gpu-printer`"],
    );
}

#[test]
fn it_takes_every_anchor_that_an_edit_takes() {
    let sandbox = Sandbox::new();
    let text = "level m; pass dce, gvn, a, b: m; hook late: m { gvn; dce; dce; } pipeline t: m { dce; late; }
        target u extends t { replacePass gvn { a; b; } }";
    sandbox.write("x.pipeline", text);
    let explain = |anchor| sandbox.pipec(&["explain", "x.pipeline", "u", anchor]).ok();
    assert_has(&explain("dce in late"), &["has 2 instances", "dce[2] runs", "dce[3] runs"]);
    assert_has(&explain("dce[2] in late"), &["has 1 instance", "dce[3] runs"]);
    assert_has(&explain("\"dce\"[*]"), &["has 3 instances"]);
    assert_has(&explain("gvn"), &["has 1 instance", "gvn[1] does not run", "a[1] runs", "b[1] runs"]);
}

#[test]
fn labels_and_numbers_pick_instances() {
    assert_has(&explain(&["small-gpu", "late-fold"]), &["1 instance", "fold-operands[2] as late-fold runs"]);
    assert_has(
        &explain(&["small-gpu", "fold-operands[1]", "--set", "opt=O3"]),
        &["1 instance", "fold-operands[1] runs"],
    );
    assert_has(&explain(&["gpu", "wave-alloc"]), &["0 instances"]);
    let sandbox = Sandbox::new();
    let refusal = |pass: &str| sandbox.pipec(&["explain", "gpu.pipeline", "gpu", pass]).fails(1);
    assert_has(&refusal("lcim"), &["did you mean `licm`"]);
    assert_has(&refusal("licm[2]"), &["`licm` has 1 instance"]);
}

#[test]
fn amdgpus_control_flow_lowering_names_the_insertion_and_its_anchor() {
    let text = Sandbox::new().pipec(&["explain", &amdgpu(), "amdgpu", "si-lower-control-flow"]).ok();
    // The line of the file that an entry of the history points at.
    let cited = |event: &str| {
        let entry = text
            .lines()
            .find(|line| line.contains(event))
            .unwrap_or_else(|| panic!("no {event} in:\n{text}"));
        let (file, line) = entry.trim().split("  ").next().unwrap().rsplit_once(':').unwrap();
        std::fs::read_to_string(file)
            .unwrap()
            .lines()
            .nth(line.parse::<usize>().unwrap() - 1)
            .unwrap()
            .to_owned()
    };
    assert_has(&cited("`insertAfter phi-node-elimination"), &["insertAfter phi-node-elimination"]);
    let anchor = cited("the anchor `phi-node-elimination");
    assert!(anchor.contains("phi-node-elimination") && !anchor.contains("insertAfter"), "{anchor}");
}

#[test]
fn every_code_is_explained_and_its_example_gets_it() {
    let sandbox = Sandbox::new();
    for code in Code::ALL {
        let text = sandbox.pipec(&["explain", code.id()]).ok();
        assert_has(&text, &[code.title(), code.explanation()]);
        assert_eq!(text.contains(&format!("[{}]: ", code.id())), code.example().is_some(), "{text}");
    }
    assert_has(&sandbox.pipec(&["explain", "E9999"]).fails(1), &["no code E9999", "E0012"]);
    assert_has(&sandbox.pipec(&["explain", "gpu.pipeline"]).fails(2), &["FILE NAME PASS"]);
}

#[test]
fn a_replacement_by_the_same_pass_takes_no_number() {
    let sandbox = Sandbox::new();
    let text = "level m; pass p(n: int): m; pipeline base: m { p(n = 1); p(n = 3); }
        target t extends base { replacePass p[1] { p(n = 2); } }";
    sandbox.write("same.pipeline", text);
    let text = sandbox.pipec(&["explain", "same.pipeline", "t", "p[2]"]).ok();
    assert_has(&text, &["has 1 instance", "the step `p(n = 3)`"]);
}

/// `arms` branches, each with its own instance of one pass.
fn else_if_chain(arms: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let chain: String = (0..arms).map(|arm| format!("if n == {arm} {{ a; }} else\n")).collect();
    sandbox.write(
        "p.pipeline",
        format!("level m; option n: int = 3; pass a: m; pipeline p: m {{ {chain} {{ }} }}"),
    );
    sandbox
}

#[test]
fn what_is_said_of_a_chain_of_else_ifs_grows_with_its_length() {
    let (short, long) = (else_if_chain(300), else_if_chain(3000));
    for args in [&["explain", "p.pipeline", "p", "a"][..], &["view", "p.pipeline", "p"]] {
        let [short, long] = [&short, &long].map(|sandbox| sandbox.pipec(args).ok().len());
        assert!(long < 12 * short, "{args:?}: {short} bytes, then {long}");
    }
}

#[test]
fn the_arm_that_is_taken_is_named_however_far_up_it_is() {
    let text = else_if_chain(300).pipec(&["explain", "p.pipeline", "p", "a[300]"]).ok();
    assert_has(
        &text,
        &["if … && n != 276 &&", "n != 298 && n == 299\n", "why not: `n != 3` is false", "n is 3"],
    );
}
