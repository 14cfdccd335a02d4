//! What the inliner and the unroller do, and what they leave alone.

use pipeline_cranelift::cranelift_codegen::Context;
use pipeline_cranelift::{Function, Module};

use crate::support::{ARCHITECTURES, LEVELS, body, clif_files, compile, example, read, try_compile};

pub fn loops(function: &Function) -> usize {
    let mut context = Context::for_function(function.ir.clone());
    context.flowgraph();
    context.compute_loop_analysis();
    context.loop_analysis.loops().count()
}

fn calls(module: &Module, symbol: &str) -> usize {
    body(module, symbol).matches("call fn").count()
}

#[test]
fn every_example_passes_at_every_level() {
    for path in clif_files(&example("")).into_iter().filter(|path| !path.ends_with("hello.clif")) {
        let text = read(&path);
        for level in LEVELS {
            let (module, target) = compile(&text, level);
            let expected = format!("{} passed, 0 failed", text.matches("\n; run:").count());
            assert_eq!(module.run(&target).unwrap().to_string(), expected, "{} at -{level}", path.display());
        }
    }
}

#[test]
fn every_example_becomes_an_object_for_every_target() {
    for path in clif_files(&example("")) {
        for (arch, machine) in ARCHITECTURES.into_iter().zip([[62, 0], [183, 0], [243, 0], [0, 22]]) {
            let (module, target) =
                try_compile(&read(&path), Some(&format!("{arch}-unknown-linux-gnu")), "O2").unwrap();
            assert_eq!(module.object(&target).unwrap()[18..20], machine, "e_machine of {}", path.display());
        }
    }
}

#[test]
fn inlining_and_unrolling_fold_the_demo() {
    let (module, _) = compile(&read(example("demo.clif")), "O2");
    let pyramid = body(&module, "pyramid");
    assert!(pyramid.contains("iconst.i32 55") && !pyramid.contains("brif"), "{pyramid}");
    assert_eq!(calls(&module, "pyramid"), 0);
    assert_eq!(calls(&module, "fibonacci"), 2);
}

#[test]
fn only_loops_with_a_constant_count_go() {
    let counts = |level| {
        compile(&read(example("loops.clif")), level).0.functions().iter().map(loops).collect::<Vec<_>>()
    };
    assert_eq!(counts("O1"), [0, 2, 1, 1, 1]);
    assert_eq!(counts("O2"), [0, 0, 0, 0, 1]);
}

#[test]
fn long_and_endless_loops_stay() {
    for (start, step) in [(1000, -1), (1, 2), (1, 0)] {
        let text = format!(
            "function %f() {{
             block0:
                 v0 = iconst.i32 {start}
                 jump block1(v0)
             block1(v1: i32):
                 v2 = iconst.i32 {step}
                 v3 = iadd v1, v2
                 brif v3, block1(v3), block2
             block2:
                 return
             }}"
        );
        assert_eq!(loops(&compile(&text, "O3").0.functions()[0]), 1, "from {start} by {step}");
    }
}

#[test]
fn a_cycle_takes_in_its_helper_but_not_itself() {
    let (module, _) = compile(&read(example("calls.clif")), "O2");
    assert_eq!(
        [calls(&module, "is_even"), calls(&module, "is_odd"), calls(&module, "difference")],
        [1, 1, 0]
    );
}

#[test]
fn callees_that_need_their_frame_or_do_not_match_are_not_inlined() {
    let remaining_calls = |signature: &str, preamble: &str, instruction: &str| {
        let text = format!(
            "set preserve_frame_pointers
             function %callee({signature}) -> i64 {{
                 {preamble}
             block0(v0: i64):
                 v1 = {instruction}
                 return v1
             }}
             function %caller(i64) -> i64 {{
                 fn0 = %callee({}) -> i64
             block0(v0: i64):
                 v1 = call fn0(v0)
                 return v1
             }}",
            signature.replace(" uext", "")
        );
        calls(&try_compile(&text, Some("x86_64"), "O2").unwrap().0, "caller")
    };
    assert_eq!(remaining_calls("i64", "", "ineg v0"), 0);
    assert_eq!(remaining_calls("i64 uext", "", "ineg v0"), 1);
    assert_eq!(remaining_calls("i64 sarg(16)", "", "load.i64 v0"), 1);
    assert_eq!(remaining_calls("i64 vmctx", "gv0 = vmctx", "ineg v0"), 1);
    assert_eq!(remaining_calls("i64", "", "get_return_address.i64"), 1);
    assert_eq!(remaining_calls("i64", "ss0 = explicit_slot 4096", "stack_addr.i64 ss0"), 1);
    assert_eq!(remaining_calls("i64", "gv0 = symbol u1:7", "symbol_value.i64 gv0"), 1);
}
