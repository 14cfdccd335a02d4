//! At `-O0` and `-O1` the pipelines are `Context::compile`, step by step.

use cranelift_reader::{IsaSpec, ParseOptions};
use pipeline_cranelift::cranelift_codegen::{CompiledCode, Context};

use crate::support::{ARCHITECTURES, example, read, try_compile};

/// What Cranelift alone makes of the file, or `None` if it has no `target` line for `arch`.
fn stock(text: &str, arch: &str, opt_level: &str) -> Option<Vec<CompiledCode>> {
    let text =
        text.replace("\ntarget ", &format!("\nset opt_level={opt_level} enable_verifier=false\ntarget "));
    // The reader skips targets that are not built in, and would find their `set` lines dangling.
    let text = text.replace(&format!("set opt_level={opt_level} enable_verifier=false\ntarget pulley"), "; ");
    let file = cranelift_reader::parse_test(&text, ParseOptions::default()).unwrap();
    let IsaSpec::Some(isas) = file.isa_spec else { return None };
    let isa = isas.iter().find(|isa| isa.triple().to_string().starts_with(arch))?;
    let mut context = Context::new();
    let compile = |(function, _)| {
        context.clear();
        context.func = function;
        context.compile(&**isa, &mut Default::default()).unwrap().clone()
    };
    Some(file.functions.into_iter().map(compile).collect())
}

/// How many functions were compared, and the symbols of those whose code, relocations or traps differ.
pub fn differences(text: &str, arch: &str, level: &str, opt_level: &str) -> (usize, Vec<String>) {
    let Some(expected) = stock(text, arch, opt_level) else { return (0, Vec::new()) };
    let (module, _) = try_compile(text, Some(arch), level).unwrap();
    assert_eq!(module.functions().len(), expected.len());
    let different = module.functions().iter().zip(&expected).filter(|(function, expected)| {
        let (ours, theirs) = (&function.code().unwrap().buffer, &expected.buffer);
        (ours.data(), ours.relocs(), ours.traps()) != (theirs.data(), theirs.relocs(), theirs.traps())
    });
    (expected.len(), different.map(|(function, _)| function.symbol()).collect())
}

fn for_target(name: &str, arch: &str) -> String {
    read(example(name)).replacen("\nfunction", &format!("\ntarget {arch}\nfunction"), 1)
}

#[test]
fn the_examples_compile_as_with_stock_cranelift() {
    for arch in ARCHITECTURES {
        for name in ["calls.clif", "loops.clif", "hello.clif"] {
            for (level, opt_level) in [("O0", "none"), ("O1", "speed")] {
                let (compared, different) = differences(&for_target(name, arch), arch, level, opt_level);
                assert!(compared > 1 && different.is_empty(), "{name} for {arch} at -{level}: {different:?}");
            }
        }
    }
}

#[test]
fn nan_canonicalization_follows_its_setting() {
    let text = |setting: &str| {
        format!(
            "{setting}\ntarget x86_64\nfunction %f(f32) -> f32 {{\nblock0(v0: f32):\nv1 = sqrt v0\nreturn v1\n}}"
        )
    };
    let on = text("set enable_nan_canonicalization");
    assert_eq!(differences(&on, "x86_64", "O1", "speed"), (1, vec![]));
    let size = |text: &str| {
        try_compile(text, Some("x86_64"), "O1").unwrap().0.functions()[0].code().unwrap().code_buffer().len()
    };
    assert!(size(&on) > size(&text("")));
}

#[test]
fn the_comparison_notices_other_code() {
    let text = for_target("loops.clif", "x86_64");
    assert!(differences(&text, "x86_64", "O2", "speed").1.contains(&"nested".to_owned()));
    assert!(!differences(&text, "x86_64", "O0", "speed").1.is_empty());
}
