//! A program that uses LLVM's optimizer through the library.
#![cfg(feature = "llvm")]

use pipeline_llvm::{Backend, Compiler, Config, Emit, Stages};

#[test]
fn the_optimizer_alone_and_before_a_back_end() {
    let module = "define i32 @twice(i32 %n) { %a = mul i32 %n, 3  %b = sub i32 %a, %n  ret i32 %b }";
    let run = |config: Config| {
        let bytes = Compiler::new(config.emit(Emit::Assembly)).unwrap().compile(module).unwrap().bytes;
        String::from_utf8(bytes).unwrap()
    };
    let (config, file) =
        (Config::new("riscv64"), concat!(env!("CARGO_MANIFEST_DIR"), "/commands/joined.pipeline"));
    assert!(
        run(config.clone().stages(Stages::Optimizer).pipeline(Backend::Riscv.optimizer()))
            .contains("shl i32")
    );
    assert!(run(config.clone().stages(Stages::Both).extension(file, "edited")).contains("slliw"));
    assert!(run(config.stages(Stages::Backend).pipeline(Backend::Riscv.joined())).contains("twice:"));
}
