//! What passes written in Rust see at each level. A process compiles once, so this is a test program of its own.

use pipeline_llvm::{Backend, Block, Cgscc, Function, Llc, Loop, MachineFunction, Module, Region};
use std::process::ExitCode;
use std::sync::Mutex;

pipeline_runtime::pipelines! {
    #![library(pipeline_llvm)]
    import "x86.pipeline";

    pass see-module: module = fn see_module;
    pass see-cgscc: cgscc = fn see_cgscc;
    pass see-function: function = fn see_function;
    pass see-loop: loop = fn see_loop;
    pass see-region: region = fn see_region;
    pass see-code: machine-function = fn see_code;

    target watched extends x86 {
        insertAfter verify-input {
            barrier module { see-module; }
            see-function;
            loop { see-loop; }
            region { see-region; }
            barrier module { cgscc { see-cgscc; } }
        }
        override addPreRegAlloc { see-code; super; }
    }
}

const INPUT: &str = "declare i1 @more()
define void @spin() {
entry:
  br label %body
body:
  %again = call i1 @more()
  br i1 %again, label %body, label %done
done:
  ret void
}
";

static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn note(line: String) {
    SEEN.lock().unwrap().push(line);
}

fn labels<'a>(blocks: impl Iterator<Item = Block<'a>>) -> String {
    blocks.map(Block::label).collect::<Vec<_>>().join(" ")
}

fn see_module(module: &mut Module) {
    assert!(module.name().ends_with("spin.ll") && !module.as_raw().is_null());
    module.for_each_function(|function| note(format!("module: {}", function.name())));
}

fn see_cgscc(component: &mut Cgscc) {
    component.for_each_function(|function| function.call_on_entry("announce", &[]));
}

fn see_function(function: &mut Function) {
    assert!(!function.as_raw().is_null());
    note(format!("function: {}", labels(function.blocks())));
    let mut instructions = function.blocks().flat_map(Block::instructions);
    let call = instructions.find(|instruction| instruction.opcode() == "call").unwrap();
    note(format!("{call} calls {}", call.callee().unwrap()));
}

fn see_loop(unit: &mut Loop) {
    note(format!("loop: {}", labels(unit.blocks())));
}

fn see_region(region: &mut Region) {
    note(format!("region: {}", labels(region.blocks())));
}

fn see_code(code: &mut MachineFunction) {
    let calls: Vec<String> =
        code.instructions().filter(|one| one.is_call()).map(|one| one.opcode()).collect();
    note(format!("{}: {}", code.name(), calls.join(" ")));
    note(code.insert_before("MOV32ri", |_| true).unwrap_err().to_string());
    // This drops the analyses that the next passes were planned to read.
    assert!(!code.as_raw().is_null());
}

#[test]
fn rust_passes_run_at_every_level() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("spin.ll");
    std::fs::write(&input, INPUT).unwrap();
    let arguments = ["llc", "-mtriple=x86_64", "--verify-each", input.to_str().unwrap()];
    let compile = || Llc::new().target(Backend::X86, Watched::definition()).main_with(arguments);

    assert_eq!(compile(), ExitCode::SUCCESS);
    let expected = [
        "module: spin",
        "function: %entry %body %done",
        "%again = call i1 @more() calls more",
        "loop: %body",
        "region: %body",
        "region: %entry %body %done",
        "spin: CALL64pcrel32 CALL64pcrel32",
        "the target has no instruction `MOV32ri` without operands",
    ];
    assert_eq!(*SEEN.lock().unwrap(), expected);
    assert!(std::fs::read_to_string(input.with_extension("s")).unwrap().contains("announce"));
    assert_eq!(compile(), ExitCode::FAILURE, "a second compilation must be refused");
}
