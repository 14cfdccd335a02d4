//! Edits that would crash LLVM or give wrong code are errors that give the reason. `tests/sweep` looks for more.

use crate::support::*;

const LIFETIMES: &str = "declare void @use(ptr)
    define void @f() {
      %buffer = alloca [32 x i8]
      call void @llvm.lifetime.start.p0(ptr %buffer)
      call void @use(ptr %buffer)
      call void @llvm.lifetime.end.p0(ptr %buffer)
      ret void
    }";

fn check(items: &str, edits: &str) -> Result<(), String> {
    let text = format!("import \"x86.pipeline\";\n{items}\ntarget mine extends x86 {{ {edits} }}");
    pipeline_llvm::registry().load_text(&text, "mine").map(drop).map_err(|error| error.to_string())
}

#[test]
fn each_is_refused_with_its_reason() {
    let expected: [(&str, &[&str]); 8] = [
        ("late-sink", &["`machine-sink` requires `IsSSA`", "has one definition"]),
        (
            "no-super",
            &["requires `ReturnsThunked`", "Spectre", "`x86-return-thunks` is removed by this override"],
        ),
        ("early-scheduler", &["`machine-scheduler` requires `TwoAddress`", "provides it, but only later"]),
        ("early-placement", &["`block-placement` requires `NoPHIs`"]),
        ("before-rewrite", &["`dead-mi-elimination` requires `!Assigned`", "wait for `virtregrewriter`"]),
        ("no-allocator", &["`virtregrewriter` requires `Allocated`", "`greedy` is replaced"]),
        ("no-frame", &["requires `FrameLaidOut`", "`prologepilog` is replaced"]),
        ("early-rewrite", &["`virtregrewriter` requires `Allocated`", "provides it, but only later"]),
    ];
    let targets =
        include_str!("../inputs/unsafe-edits.pipeline").lines().filter(|line| line.starts_with("target"));
    assert_eq!(targets.clone().count(), expected.len());
    for (target, (name, parts)) in targets.zip(expected) {
        let refusal =
            pipeline_llvm::registry().load_text(&format!("import \"x86.pipeline\";\n{target}"), name);
        assert_has(&refusal.err().expect(name).to_string(), parts);
    }
}

#[test]
fn a_mitigation_goes_only_if_the_target_says_that_its_input_needs_none() {
    let removal = "replacePass x86-return-thunks { }";
    assert_has(&check("", removal).unwrap_err(), &["ReturnsThunked", "any-input=true"]);
    assert_eq!(check("", &format!("set any-input = false; {removal}")), Ok(()));
    assert_has(
        &check("", "set any-input = false; replacePass prologepilog { }").unwrap_err(),
        &["FrameLaidOut"],
    );
}

#[test]
fn a_pass_of_ones_own_can_stand_in_for_a_stock_one() {
    let own = "required pass machineverifier: machine-function provides ReturnsThunked;";
    assert_eq!(check(own, "replacePass x86-return-thunks { machineverifier; }"), Ok(()));
}

#[test]
fn lifetime_markers_need_no_optional_pass() {
    let folder = Folder::new();
    let input = folder.write("in.ll", LIFETIMES);
    for flags in [
        "--bisect-limit 0",
        "--bisect-limit 0 -disable-machine-dce",
        "--disable-pass stack-coloring,dead-mi-elimination",
    ] {
        let code = compile(PIPE_LLC, &format!("-mtriple={X86} -verify-machineinstrs {flags}"), &[&input]);
        assert_has(&text(&code), &["use@PLT"]);
    }
}

#[test]
fn a_thunk_that_is_made_after_a_barrier_has_a_block() {
    for (back_end, triple, feature, pass) in [
        ("x86", X86, "+retpoline-indirect-calls", "x86-indirect-thunks"),
        ("aarch64", "aarch64", "+harden-sls-blr", "aarch64-sls-hardening"),
    ] {
        let folder = Folder::new();
        let input = folder.write("in.ll", "define void @f(ptr %callee) { call void %callee()  ret void }");
        let edit = format!("insertBefore {pass} {{ barrier module {{ barrier; }} machine-loops; }}");
        let edited = folder.target(back_end, "", &edit);
        for flags in ["-O0", "-O2", "-global-isel -global-isel-abort=0"] {
            let flags =
                format!("-mtriple={triple} -mattr={feature} -verify-machineinstrs -filetype=obj {flags}");
            let expected = compile(LLC, &flags, &[&input]);
            assert_has(&String::from_utf8_lossy(&expected), &["__llvm_"]);
            assert_eq!(compile(PIPE_LLC, &flags, &[&input]), expected);
            assert_eq!(compile(PIPE_LLC, &flags, &[&input, &edited]), expected);
        }
    }
}
