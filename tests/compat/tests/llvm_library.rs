//! A program that uses `pipeline-llvm` as a library.
#![cfg(feature = "llvm")]

use pipeline_llvm::{
    Backend, CodeModel, Compiler, Config, Conventions, Diagnostic, Emit, Input, Location, OptLevel, Output,
    Relocation, Setup, Severity,
};
use pipeline_runtime::Runner;

#[test]
fn a_compiler_from_plain_configuration() {
    Setup::new().flag("-x86-asm-syntax=intel").init().unwrap();
    let config = Config::new("x86_64-linux-gnu")
        .cpu("x86-64-v2")
        .features("+avx2")
        .level(OptLevel::O1)
        .relocation(Relocation::Pic)
        .code_model(CodeModel::Small)
        .function_sections(true)
        .data_sections(false)
        .emit(Emit::Assembly)
        .verify(true)
        .remarks("prologepilog")
        .conventions(Conventions::Llc)
        .pipeline(Backend::X86.definition())
        .option("regalloc", "basic");
    let compiler = Compiler::new(config).unwrap();
    assert_eq!(compiler.triple(), "x86_64-unknown-linux-gnu");
    assert!(compiler.data_layout().starts_with("e-") && compiler.schedule().find("regallocbasic").is_ok());

    let text = "define i32 @seven() { ret i32 7 }";
    let Output { bytes, diagnostics, .. } =
        std::thread::scope(|scope| scope.spawn(|| compiler.compile(text)).join().unwrap().unwrap());
    assert!(String::from_utf8_lossy(&bytes).contains("mov\teax, 7"));
    assert_eq!(
        (diagnostics[0].severity, diagnostics[0].pass.as_deref()),
        (Severity::Remark, Some("prologepilog"))
    );
    assert_eq!(compiler.compile_with(text.as_bytes(), &mut Runner::new()).unwrap().bytes, bytes);

    let error = compiler.compile(Input::named("bad.ll", "\nnonsense")).unwrap_err();
    let [Diagnostic { severity: Severity::Error, location: Some(Location { file, line: 2, .. }), .. }] =
        error.diagnostics()
    else {
        panic!("{error:?}")
    };
    assert_eq!(file, "bad.ll");
}
