//! The `.pipeline` file decides what runs.

use crate::support::*;

#[test]
fn a_disabled_pass_gives_the_bytes_of_llcs_flag() {
    let (folder, input) = (Folder::new(), plain(X86));
    let stock = compile(LLC, "", &[&input]);
    for (pass, flag) in [
        ("machine-cse", "-disable-machine-cse"),
        ("early-machinelicm", "-disable-machine-licm"),
        ("block-placement", "-disable-block-placement"),
        ("codegenprepare", "-disable-cgp"),
        ("branch-folder", "-disable-branch-fold"),
    ] {
        let theirs = compile(LLC, flag, &[&input]);
        assert!(theirs != stock, "{flag} changes nothing");
        let target = folder.target("x86", "", &format!("disablePass {pass};"));
        for ours in [target, format!("--disable-pass={pass}"), flag.to_owned()] {
            assert_eq!(difference(&compile(PIPE_LLC, "", &[&ours, &input]), &theirs), None, "{ours}");
        }
    }
}

#[test]
fn moving_machine_cse_after_register_allocation_is_refused() {
    let folder = Folder::new();
    let target =
        folder.target("x86", "", "disablePass machine-cse; insertAfter prologepilog { machine-cse; }");
    assert_has(&refusal("", &[&target, &plain(X86)]), &["machine-cse", "IsSSA", "mine.pipeline:3"]);
}

/// The passes that run on the function `even`.
fn trace(target: &str, input: &str) -> Vec<String> {
    let trace =
        text(&succeed(PIPE_LLC, "--trace -verify-machineinstrs -o /dev/null", &[target, input]).stderr);
    trace.lines().filter_map(|line| Some(line.split_once(" on even")?.0.trim().to_owned())).collect()
}

#[test]
fn passes_can_be_moved_and_repeated() {
    let folder = Folder::new();
    let edits = "disablePass machine-sink;
        insertBefore machine-cse { machine-sink; repeat 3 { peephole-opt; machine-cse; } }
        insertAfter x86-fixup-leas { x86-pad-short-functions; machine-cp(target-copies = true); }";
    let passes = trace(&folder.target("x86", "", edits), &plain(X86)).join(" ");
    assert_has(
        &passes,
        &["early-machinelicm machine-sink peephole-opt machine-cse ", "machine-cse peephole-opt dead-mi"],
    );
    assert_has(&passes, &["x86-pad-short-functions x86-fixup-leas x86-pad-short-functions machine-cp "]);
}

#[test]
fn any_registered_pass_can_be_added_by_name() {
    let folder = Folder::new();
    let input = folder.write(
        "in.ll",
        "define i32 @f(i32 %x) {\n  %a = xor i32 %x, 77\n  %b = xor i32 %a, 77\n  ret i32 %b\n}\n",
    );
    let target =
        folder.target("x86", "pass instcombine: function;", "insertAfter verify-input { instcombine; }");
    assert!(text(&compile(PIPE_LLC, "-O0 -mtriple=x86_64", &[&input])).contains("$77"));
    assert!(!text(&compile(PIPE_LLC, "-O0 -mtriple=x86_64", &[&target, &input])).contains("$77"));
}

#[test]
fn a_loop_that_a_pass_deletes_is_left() {
    let folder = Folder::new();
    let source = "declare void @g(i32)
        define void @f() {
        entry:
          br label %body
        body:
          %i = phi i32 [ 0, %entry ], [ %next, %body ]
          call void @g(i32 %i)
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, 3
          br i1 %more, label %body, label %done
        done:
          ret void
        }";
    let edits = "insertAfter verify-input { loop { loop-unroll; loop-unroll; } }";
    let target = folder.target("x86", "pass loop-unroll: loop;", edits);
    let output =
        succeed(PIPE_LLC, "-mtriple=x86_64 --trace -o -", &[&target, &folder.write("in.ll", source)]);
    assert_eq!(text(&output.stdout).matches("g@PLT").count(), 3);
    assert_eq!(text(&output.stderr).matches("loop-unroll on").count(), 1);
}

#[test]
fn declarations_that_do_not_fit_llvm_are_refused() {
    let (folder, input) = (Folder::new(), plain(X86));
    let refused = |items: &str, edits: &str| refusal("", &[&folder.target("x86", items, edits), &input]);
    assert_has(
        &refused("pass no-such: function;", "insertAfter verify-input { no-such; }"),
        &["no-such", "mine.pipeline:2"],
    );
    assert_has(
        &refused("pass dce: loop;", "insertAfter loop-reduce { dce; }"),
        &["`dce`", "a `function` pass"],
    );
    assert_has(&refused("", "insertAfter x86-tile-config { greedy(class = \"odd\"); }"), &["class = odd"]);
    let printer = "pass x86-asm-printer: machine-function;";
    assert_has(&refused(printer, "insertAfter x86-lvi-ret { x86-asm-printer; }"), &["one assembly printer"]);
    let unchecked =
        refused("pass if-converter: machine-function;", "insertAfter machine-cse { if-converter; }");
    assert_has(&unchecked, &["`if-converter` requires NoVRegs"]);
    assert_has(&refused("", "insertAfter loop-reduce { licm; }"), &["`licm`", "two `loop` blocks"]);
}

#[test]
fn a_printed_pipeline_loads_and_gives_the_same_bytes() {
    let folder = Folder::new();
    for triple in TRIPLES {
        let name = backend(&format!("-mtriple={triple}")).name();
        let file = folder.write("flat.pipeline", ask(&format!("-mtriple={triple} --print-pipeline")));
        let ours = compile(PIPE_LLC, "", &[&format!("--pipeline={file}:{name}"), &plain(triple)]);
        assert_eq!(difference(&ours, &compile(LLC, "", &[&plain(triple)])), None, "{triple}");
    }
}

#[test]
fn a_target_must_fit_the_triple() {
    let folder = Folder::new();
    let message = refusal("", &[&folder.target("x86", "", ""), &plain(SPIRV)]);
    assert_has(&message, &["`mine` is for another back end", SPIRV, "extends `spirv`"]);
}

#[test]
fn spirv_needs_its_barrier() {
    let folder = Folder::new();
    let target = folder.target("spirv", "", "override addAsmPrinter { spirv-asm-printer; }");
    assert_has(
        &refusal("", &[&target, &plain(SPIRV)]),
        &["`spirv-asm-printer` needs the module analysis", "barrier module;"],
    );
}
