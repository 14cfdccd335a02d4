//! `inkwell`'s modules give the bytes of `LLVMTargetMachineEmitToMemoryBuffer`.

use crate::support::*;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetTriple};
use pipeline_llvm::{Compiler, Config, Conventions, Emit, OptLevel};

fn parse<'ctx>(context: &'ctx Context, contents: &[u8]) -> Module<'ctx> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(contents, "in");
    context.create_module_from_ir(buffer).unwrap()
}

/// A compiler for the triple must exist, because that starts the back end.
fn emit(module: &Module<'_>, triple: &str, level: OptLevel, emit: Emit) -> Vec<u8> {
    let triple = TargetTriple::create(triple);
    let level = if level == OptLevel::O0 { OptimizationLevel::None } else { OptimizationLevel::Default };
    let target = Target::from_triple(&triple).unwrap();
    let machine =
        target.create_target_machine(&triple, "", "", level, RelocMode::Default, CodeModel::Default);
    let file_type = if emit == Emit::Object { FileType::Object } else { FileType::Assembly };
    let buffer = machine.unwrap().write_to_memory_buffer(module, file_type).unwrap();
    buffer.as_slice().to_vec()
}

#[test]
fn modules_of_one_context_in_turn() {
    if !is_in_own_process("c_api::modules_of_one_context_in_turn") {
        return;
    }
    let context = Context::create();
    for (triple, level, kind) in [
        (X86, OptLevel::O0, Emit::Object),
        (X86, OptLevel::O2, Emit::Object),
        (X86, OptLevel::O2, Emit::Assembly),
        (AARCH64, OptLevel::O0, Emit::Object),
        (RISCV, OptLevel::O2, Emit::Object),
        (WASM, OptLevel::O2, Emit::Object),
    ] {
        let config = Config::new(triple).level(level).emit(kind).conventions(Conventions::CApi);
        let compiler = Compiler::new(config).unwrap();
        for input in [plain(triple), bitcode("exceptions.cpp", triple, "-g"), plain(triple)] {
            let contents = std::fs::read(&input).unwrap();
            let ours = compiler.compile(&parse(&context, &contents)).unwrap().bytes;
            let theirs = emit(&parse(&context, &contents), triple, level, kind);
            assert_eq!(difference(&ours, &theirs), None, "{input} {level} {kind:?}");
        }
    }
}

#[test]
fn the_conventions_differ_on_constructors() {
    if !is_in_own_process("c_api::the_conventions_differ_on_constructors") {
        return;
    }
    let text = "define void @start() { ret void }
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]";
    let (context, folder) = (Context::create(), Folder::new());
    let module = || parse(&context, format!("source_filename = \"in\"\n{text}").as_bytes());
    let [like_llc, like_c_api] = [Conventions::Llc, Conventions::CApi].map(|conventions| {
        Compiler::new(Config::new(X86).conventions(conventions)).unwrap().compile(&module()).unwrap().bytes
    });
    let input = folder.write("in.ll", module().to_string());
    assert_eq!(
        difference(&like_llc, &compile(LLC, &format!("-mtriple={X86} -filetype=obj"), &[&input])),
        None
    );
    assert_eq!(difference(&like_c_api, &emit(&module(), X86, OptLevel::O2, Emit::Object)), None);
    assert!(like_llc != like_c_api);
}

#[test]
fn a_context_outlives_a_fatal_error() {
    let (context, compiler) = (Context::create(), Compiler::new(Config::new(X86)).unwrap());
    let contents = std::fs::read(plain(X86)).unwrap();
    let before = compiler.compile(&parse(&context, &contents)).unwrap();
    let doomed = parse(&context, b"define void @f() { call void @llvm.aarch64.clrex()  ret void }");
    assert_has(&compiler.compile(&doomed).unwrap_err().to_string(), &["Cannot select"]);
    drop(doomed);
    assert_eq!(compiler.compile(&parse(&context, &contents)).unwrap(), before);
}
