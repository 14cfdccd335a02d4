//! The forms for reuse in each command, and `--with`.

use fastrand::Rng;

use crate::random;
use crate::support::{PIPEC, Sandbox, assert_has};

const HARDENED: &str = "--with=safety.pipeline:hardened";

/// It hides a pass and an option of a file that it also imports with a prefix, and names itself after a pass.
const HIDING: &str = "import \"gpu.pipeline\" as g;
    import \"base.pipeline\";
    option verify: int = 3;
    pass machine-cse(n: int): machine-function;
    target mine extends g::gpu { insertAfter g::machine-cse { machine-cse(n = verify); } }
    pipeline inline: module { g::small-gpu as back-end; function { verifier as gpu-isel; } }";

/// The words of `line`, in which `_` stands for a space.
fn pipec(sandbox: &Sandbox, line: &str) -> crate::support::Outcome {
    let words: Vec<String> = line.split(' ').map(|word| word.replace('_', " ")).collect();
    sandbox.pipec(&words.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn with_is_a_target_that_has_the_extension() {
    let sandbox = Sandbox::new();
    let written =
        "import \"gpu.pipeline\"; import \"safety.pipeline\"; target safe extends gpu with hardened;";
    sandbox.write("safe.pipeline", written);
    pipec(&sandbox, &format!("diff safe.pipeline safe gpu.pipeline gpu --with-right={}", &HARDENED[7..]))
        .ok();
    assert_eq!(pipec(&sandbox, "diff safe.pipeline safe gpu.pipeline gpu").status, Some(1));
    let passes =
        |flags: &str| pipec(&sandbox, &format!("print gpu.pipeline:small-gpu --format=llvm {flags}")).ok();
    assert_has(&passes(HARDENED), &["fence"]);
    assert_eq!(passes(&format!("{HARDENED} --set=fences=false")), passes("--set=opt=O2"));
    assert_has(
        &pipec(&sandbox, &format!("explain gpu.pipeline gpu fence {HARDENED}")).ok(),
        &["`insertAfter phi-elim` in extension `hardened`"],
    );
    assert_has(&pipec(&sandbox, &format!("view gpu.pipeline gpu {HARDENED}")).ok(), &["\"fence\""]);
    let test = "--test=!_pipec_print_{}_|_grep_-q_fence";
    let reduced = pipec(&sandbox, &format!("reduce gpu.pipeline gpu {HARDENED} {test}")).ok();
    assert!(reduced.contains("fence;") && !reduced.contains("machine-cse"), "{reduced}");
}

#[test]
fn an_extension_takes_its_imports_from_the_target() {
    let sandbox = Sandbox::new();
    let print = || pipec(&sandbox, "print gpu.pipeline gpu --with=far/safety.pipeline:hardened");
    sandbox.write("far/safety.pipeline", sandbox.read("safety.pipeline"));
    assert_has(&print().ok(), &["fence;"]);
    sandbox.write("far/base.pipeline", sandbox.read("base.pipeline"));
    assert_has(&print().ok(), &["fence;"]);
    sandbox.write("far/base.pipeline", sandbox.read("base.pipeline") + "// Edited.\n");
    assert_has(
        &print().fails(1),
        &["`codegen` of `far/base.pipeline`, and the target has that of `base.pipeline`"],
    );
}

#[test]
fn a_wrong_extension_is_refused() {
    let sandbox = Sandbox::new();
    for (line, message) in [
        ("print gpu.pipeline gpu --with=safety.pipeline:hardend", "did you mean `hardened`?"),
        ("print gpu.pipeline gpu --with=lost.pipeline:hardened", "cannot read `lost.pipeline`"),
        (&format!("print gpu.pipeline gpu {HARDENED} {HARDENED}"), "applied twice"),
        (&format!("print phases.pipeline main {HARDENED}"), "does not apply to `main`"),
        (&format!("print gpu.pipeline gpu {HARDENED} -o safety.pipeline"), "safety.pipeline"),
        (&format!("check phases.pipeline {HARDENED}"), "applies to nothing"),
    ] {
        assert_has(&pipec(&sandbox, line).fails(1), &[message]);
    }
    assert_has(&sandbox.read("safety.pipeline"), &["extension hardened"]);
    assert_has(&pipec(&sandbox, "print gpu.pipeline gpu --with=hardened").fails(2), &["FILE:NAME"]);
}

#[test]
fn check_tries_an_extension_on_each_target() {
    let sandbox = Sandbox::new();
    pipec(&sandbox, &format!("check gpu.pipeline phases.pipeline {HARDENED}")).ok();
    let lean = "import \"gpu.pipeline\"; extension lean for gpu { disablePass number-globals; }";
    sandbox.write("lean.pipeline", lean);
    pipec(&sandbox, "check gpu.pipeline --with=lean.pipeline:lean --deny-warnings").ok();
    // Only `small-gpu` fixes this option, so the extension is sound alone and on `gpu`.
    sandbox
        .write("lax.pipeline", "import \"base.pipeline\"; extension lax for codegen { set verify = false; }");
    pipec(&sandbox, "print gpu.pipeline gpu --with=lax.pipeline:lax").ok();
    assert_has(
        &pipec(&sandbox, "check gpu.pipeline --with=lax.pipeline:lax").fails(1),
        &["`verify` is fixed"],
    );
}

/// What `print` gives is the same pipeline, and prints as itself.
#[track_caller]
fn assert_round_trip(sandbox: &Sandbox, file: &str, name: &str, settings: &[String]) {
    let set = |flag: &str| settings.iter().map(|setting| format!(" {flag}={setting}")).collect::<String>();
    let printed = pipec(sandbox, &format!("print {file} {name}{}", set("--set"))).ok();
    let plain = name.rsplit("::").next().unwrap();
    let again = sandbox.run(PIPEC, &["print", "-", plain], &printed);
    assert_eq!(again.stdout, printed, "{file} {name} {settings:?}: {}", again.stderr);
    sandbox.write("printed.pipeline", printed);
    pipec(sandbox, &format!("diff {file} {name} printed.pipeline {plain}{}", set("--set-left"))).ok();
}

#[test]
fn what_print_gives_is_the_same_pipeline() {
    let sandbox = Sandbox::new();
    sandbox.write("hiding.pipeline", HIDING);
    for name in ["mine", "inline", "g::gpu"] {
        assert_round_trip(&sandbox, "hiding.pipeline", name, &[]);
    }
    for setting in ["gc=true", "rounds=5", "effort=low"] {
        assert_round_trip(&sandbox, "phases.pipeline", "main", &[setting.to_owned()]);
    }
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        sandbox.write("random.pipeline", random::program(rng));
        assert_round_trip(&sandbox, "random.pipeline", "derived", &random::settings(rng));
    }
}

#[test]
fn explain_knows_each_form() {
    let sandbox = Sandbox::new();
    let cases: [(&str, &[&str]); 8] = [
        ("strip", &["function > when !tainted && larger(than = 2) > else,"]),
        (
            "statepoints --set=gc=true --set=opt=O1",
            &["use-gc is false, from its definition `gc && opt > O1`", "opt is O1, from --set"],
        ),
        (
            "simplify_in_early --set=rounds=4",
            &["has 1 instance", "> repeat rounds (= 4)", "used as `cleanup as early`"],
        ),
        ("sink[1]", &["does not run", "an argument or a `set` decides it", "`if late`"]),
        ("early", &["`early` has 1 instance", "simplify[1] runs", "sink[1] does not run"]),
        ("cleanup", &["`cleanup` is declared at phases.pipeline:22", "has 2 instances"]),
        ("maybe", &["`maybe` is declared at phases.pipeline:15", "dce[2] runs"]),
        ("layout", &["that `relaxed` does not hold"]),
    ];
    for (query, parts) in cases {
        assert_has(&pipec(&sandbox, &format!("explain phases.pipeline main {query}")).ok(), parts);
    }
}

#[test]
fn hidden_and_prefixed_names_are_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("hiding.pipeline", HIDING);
    let explain = |query: &str| pipec(&sandbox, &format!("explain hiding.pipeline {query}"));
    assert_has(
        &explain("mine machine-cse").ok(),
        &["declared at hiding.pipeline:4", "\nmachine-cse[1] runs"],
    );
    assert_has(
        &explain("mine g::machine-cse").ok(),
        &["declared at base.pipeline:18", "\ng::machine-cse[1] runs"],
    );
    assert_has(&explain("mine verifier --set=g::verify=false").ok(), &["g::verify is false, from --set"]);
    assert_has(&explain("mine fold-operands").fails(1), &["did you mean `g::fold-operands`?"]);
    assert_has(&explain("gpu inline").fails(1), &["did you mean `g::gpu`?"]);
    assert_has(
        &explain("inline g::wave-alloc").ok(),
        &["target `small-gpu`, used as `g::small-gpu as back-end`"],
    );
    // An extension that imports the hidden items changes no name.
    assert_has(
        &explain(&format!("mine machine-cse --set=verify=4 {HARDENED}")).ok(),
        &["at hiding.pipeline:4"],
    );
    let diff = pipec(&sandbox, "diff hiding.pipeline g::gpu mine --set=g::verify=false -U1").stdout;
    assert_has(&diff, &["  base::machine-cse;\n+ ", " machine-cse(n = 3);"]);
}

#[test]
fn diff_shows_the_branch_of_a_change() {
    let sandbox = Sandbox::new();
    let other = "import \"phases.pipeline\"; target other extends main { insertAfter strip { sink; } }";
    sandbox.write("other.pipeline", other);
    let diff = pipec(&sandbox, "diff other.pipeline main other -U0").stdout;
    assert_has(&diff, &["  when !tainted && larger(than = 2) {\n", "  } else {\n", "+             sink;\n"]);
}

#[test]
fn reduce_keeps_what_is_required_and_the_branch() {
    let sandbox = Sandbox::new();
    let reduced = pipec(&sandbox, "reduce phases.pipeline main --test=!_pipec_print_{}_|_grep_-q_strip").ok();
    let steps: Vec<&str> = reduced.split("\n\n").next().unwrap().split_whitespace().collect();
    let expected = "pipeline main: module { function { when !tainted && larger(than = 2) { } else { strip; } \
        session { } required dce as final-dce; } }";
    assert_eq!(steps.join(" "), expected);
}
