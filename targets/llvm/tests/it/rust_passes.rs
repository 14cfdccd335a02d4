//! Passes in Rust among the optimizer's. LLVM's passes after them must see what they did.

use crate::support::*;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, RelocMode, Target, TargetTriple};
use inkwell::values::FunctionValue;
use pipeline_llvm::{Cgscc, Compiler, Config, Conventions, Emit, Error, Function, Module, Stages};
use pipeline_runtime::Definition;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `main` returns 1 only as long as `quiet` leaves `@flag` alone.
const PROGRAM: &str = "@flag = internal global i32 0
define void @quiet() noinline nosync nocallback { ret void }
define i32 @main() { store i32 1, ptr @flag  call void @quiet()  %v = load i32, ptr @flag  ret i32 %v }";

fn raise_flag<'ctx>(module: &inkwell::module::Module<'ctx>, function: FunctionValue<'ctx>) {
    let (context, flag) = (module.get_context(), module.get_global("flag").unwrap());
    let builder = context.create_builder();
    builder.position_before(&function.get_first_basic_block().unwrap().get_first_instruction().unwrap());
    builder.build_store(flag.as_pointer_value(), context.i32_type().const_int(2, false)).unwrap();
}

fn in_module(module: &mut Module) {
    let module = module.as_inkwell();
    raise_flag(&module, module.get_function("quiet").unwrap());
}

fn in_function(function: &mut Function) {
    if function.name() == "quiet" {
        let (function, module) = function.as_inkwell();
        raise_flag(&module, function);
    }
}

/// Makes each `ret` a branch to a new block, which a dominator tree from before lacks.
fn split_exits(function: &mut Function) {
    let (function, module) = function.as_inkwell();
    let (context, last) = (module.get_context(), function.get_last_basic_block().unwrap());
    let (builder, exit) = (context.create_builder(), last.get_terminator().unwrap());
    let block = context.append_basic_block(function, "exit");
    exit.remove_from_basic_block();
    builder.position_at_end(block);
    builder.insert_instruction(&exit, None);
    builder.position_at_end(last);
    builder.build_unconditional_branch(block).unwrap();
}

fn split_members(unit: &mut Cgscc) {
    unit.for_each_function(split_exits);
}

/// Deletes functions, whose analyses LLVM has cached.
fn own_manager(module: &mut Module, cx: &mut pipeline_runtime::Context<Module>) -> Result<(), Error> {
    let machine = cx.env().inkwell_target_machine();
    let ran = module.as_inkwell().run_passes("default<O2>", &machine, PassBuilderOptions::create());
    ran.map_err(|error| Error::new(error.to_string()))
}

fn give_up(function: &mut Function) -> Result<(), Error> {
    match function.name().as_str() {
        "fails" => Err(Error::new("no way")),
        "panics" => panic!("on purpose"),
        _ => Ok(()),
    }
}

pipeline_runtime::pipelines! {
    #![library(pipeline_llvm)]
    import "optimize-passes.pipeline";
    pass in-module: module = fn in_module;
    pass in-function: function = fn in_function;
    pass split-exits: function = fn split_exits;
    pass split-members: cgscc = fn split_members;
    pass give-up: function = fn give_up;
    pass own-manager: module = fn own_manager;
    option writer: nobody | whole | each = nobody;

    pipeline forward: module {
        "require<globals-aa>";
        if writer == whole { in-module; }
        if writer == each { function { in-function; } }
        function { gvn; }
    }
    pipeline reshape: module {
        function { "require<domtree>"; split-exits; early-cse; "print<domtree>"; }
        cgscc { function { "require<domtree>"; } split-members; function { "print<domtree>"; } }
    }
    pipeline around: module { cgscc { function { gvn; } } own-manager; cgscc { inline; function { gvn; } } }
    pipeline deep: module { cgscc { devirt(1) { function { instcombine; give-up; } } } }
}

fn config(pipeline: Definition<Module>) -> Config {
    Config::new(X86).stages(Stages::Optimizer).emit(Emit::Assembly).pipeline(pipeline)
}

#[test]
fn facts_about_globals_do_not_outlive_a_change() {
    for (writer, result) in [("nobody", "ret i32 1"), ("whole", "ret i32 %v"), ("each", "ret i32 %v")] {
        let compiler = Compiler::new(config(Forward::definition()).option("writer", writer)).unwrap();
        assert_has(&text(&compiler.compile(PROGRAM).unwrap().bytes), &[result]);
    }
}

#[test]
fn a_functions_analyses_do_not_outlive_a_change() {
    let output = Compiler::new(config(Reshape::definition()))
        .unwrap()
        .compile("define void @f() { ret void }")
        .unwrap();
    let printed: String = output.diagnostics.iter().map(|note| note.message.as_str()).collect();
    assert_eq!(
        [printed.matches("[2] %exit").count(), printed.matches("[3] %exit").count()],
        [2, 1],
        "{printed}"
    );
}

#[test]
fn a_call_graph_does_not_outlive_its_functions() {
    let program = "define internal i32 @seven() { ret i32 7 }\ndefine i32 @main() { %v = call i32 @seven()  ret i32 %v }";
    let ours = text(&Compiler::new(config(Around::definition())).unwrap().compile(program).unwrap().bytes);
    assert!(ours.contains("ret i32 7") && !ours.contains("@seven"), "{ours}");
}

#[test]
fn a_failure_inside_llvms_walks_concerns_one_module() {
    let compiler = Compiler::new(config(Deep::definition())).unwrap();
    let module =
        |name: &str| format!("define void @{name}() {{ ret void }}\ndefine void @later() {{ ret void }}");
    let error = compiler.compile(module("fails").as_str()).unwrap_err();
    assert_eq!(error.to_string(), "pass `give-up` failed on fails: no way");
    let panicked = catch_unwind(AssertUnwindSafe(|| compiler.compile(module("panics").as_str())));
    assert!(!matches!(panicked, Ok(Ok(_))));
    compiler.compile(module("works").as_str()).unwrap();
}

#[test]
fn an_inkwell_module_is_optimized_in_place_as_by_the_c_api() {
    if !is_in_own_process("rust_passes::an_inkwell_module_is_optimized_in_place_as_by_the_c_api") {
        return;
    }
    let config =
        Config::new(X86).stages(Stages::Optimizer).emit(Emit::Nothing).conventions(Conventions::CApi);
    let (compiler, context, triple) =
        (Compiler::new(config).unwrap(), Context::create(), TargetTriple::create(X86));
    let target = Target::from_triple(&triple).unwrap();
    let machine = target.create_target_machine(
        &triple,
        "",
        "",
        Default::default(),
        RelocMode::Default,
        CodeModel::Default,
    );
    let contents = std::fs::read(bitcode("plain.c", X86, "-Xclang -disable-llvm-passes")).unwrap();
    let parse = || {
        context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(&contents, "in")).unwrap()
    };
    let (ours, theirs) = (parse(), parse());
    assert!(compiler.compile(&ours).unwrap().bytes.is_empty());
    assert!(ours.to_string() != theirs.to_string());
    theirs.run_passes("default<O2>", &machine.unwrap(), PassBuilderOptions::create()).unwrap();
    assert_eq!(difference(ours.to_string().as_bytes(), theirs.to_string().as_bytes()), None);
}
