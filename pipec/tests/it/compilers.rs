//! Files that are compiled into an installed compiler. A script stands in for one.

use crate::support::{Sandbox, assert_has};

pub const MINE: &str = "import \"shipped.pipeline\";\ntarget mine extends stock { disablePass fold; }\n";
const SHIPPED: &str = "level module;\npass fold, emit: module;\npipeline stock: module { fold; emit; }\n";

/// Installs `bin/pipe-llc`, which logs each call.
pub fn install(sandbox: &Sandbox) {
    let script = format!("#!/bin/sh\necho \"$1\" >> ran\nprintf '{SHIPPED}' > \"$2/shipped.pipeline\"\n");
    sandbox.write("bin/pipe-llc", script);
    sandbox.write("mine.pipeline", MINE);
    sandbox.shell("chmod +x bin/pipe-llc").ok();
}

fn pipec(sandbox: &Sandbox, arguments: &str) -> crate::support::Outcome {
    sandbox.shell(&format!("unset PIPEC_COMPILERS; PATH=$PWD/bin:$PATH pipec {arguments}"))
}

#[test]
fn an_edit_is_checked_explained_and_drawn_with_no_include_path() {
    let sandbox = Sandbox::new();
    install(&sandbox);
    pipec(&sandbox, "check gpu.pipeline").ok();
    assert!(!sandbox.path("ran").exists(), "no import was missing");

    pipec(&sandbox, "check mine.pipeline mine.pipeline").ok();
    assert_eq!(sandbox.read("ran"), "--export-pipelines\n");
    assert_has(
        &pipec(&sandbox, "explain mine.pipeline mine fold").ok(),
        &["pipe-llc/shipped.pipeline:2", "disabled"],
    );
    assert_has(&pipec(&sandbox, "view mine.pipeline mine -o -").ok(), &["emit"]);
    assert_has(&sandbox.pipec(&["check", "mine.pipeline"]).fails(1), &["cannot find `shipped.pipeline`"]);
}

#[test]
fn a_compilers_file_is_a_root_only_under_its_name() {
    let sandbox = Sandbox::new();
    install(&sandbox);
    sandbox.write(
        "less.pipeline",
        "import \"shipped.pipeline\"; extension less for stock { disablePass fold; }",
    );
    let print = "print pipe-llc/shipped.pipeline stock --with less.pipeline:less --format llvm";
    assert_eq!(pipec(&sandbox, print).ok(), "emit\n");
    assert_has(
        &pipec(&sandbox, "check shipped.pipeline").fails(1),
        &["no such file", "write `pipe-llc/shipped.pipeline`"],
    );
    assert_has(&pipec(&sandbox, "check pipe-llc/other.pipeline").fails(1), &["other.pipeline"]);
}

#[test]
fn a_file_beside_the_importer_wins_and_a_slip_gets_a_hint() {
    let sandbox = Sandbox::new();
    install(&sandbox);
    sandbox.write("slip.pipeline", "import \"shiped.pipeline\";");
    let refusal =
        sandbox.shell("PIPEC_COMPILERS=false:absent:bin/pipe-llc pipec check slip.pipeline").fails(1);
    assert_has(&refusal, &["cannot find `shiped.pipeline`", "`pipe-llc`", "`shipped.pipeline`"]);
    sandbox.write("shipped.pipeline", SHIPPED.replace("fold; emit;", "emit; fold; emit;"));
    assert_eq!(pipec(&sandbox, "print mine.pipeline mine --format llvm").ok(), "emit,emit\n");
}
