//! What the runtime's debugging aids need of each level. `optnone` is left to LLVM's passes, which test for it.

use crate::ir::{Block, Cgscc, Function, Loop, LoopMssa, MachineFunction, Module, Region};
use crate::{Llvm, LlvmPass, Session, ffi};
use pipeline_runtime::{Constructor, Unit, level};

macro_rules! llvm_level {
    ($level:ident, |$unit:ident| name: $name:expr, print: $print:expr, alone: $alone:expr, faults: $faults:expr) => {
        level!($level in Llvm {
            fn name($unit: &Unit<'_, Self>) -> Option<String> {
                Some($name)
            }

            fn print($unit: &Unit<'_, Self>) -> Option<String> {
                Some($print)
            }

            fn print_alone($unit: &Unit<'_, Self>) -> Option<String> {
                Some($alone)
            }

            fn verify($unit: &Unit<'_, Self>, _: &Session) -> Option<Result<(), String>> {
                let faults: String = $faults;
                Some(if faults.is_empty() { Ok(()) } else { Err(faults.trim().to_owned()) })
            }

            fn find_pass(name: &str) -> Option<Constructor<Self>> {
                LlvmPass::find(name)
            }
        });
    };
}

llvm_level!(Module, |module|
    name: module.name(),
    print: module_text(module),
    alone: ffi::pl_print_module(module.raw).text() + &all_machine_code(module),
    faults: ffi::pl_verify_module(module.raw).text());

llvm_level!(Cgscc, |unit|
    name: format!("({})", unit.members.iter().map(|&member| name(member)).collect::<Vec<_>>().join(", ")),
    print: unit.members.iter().map(|&member| ffi::pl_print_function(member).text()).collect(),
    alone: unit.members.iter().map(|&member| ffi::pl_print_function_alone(member).text()).collect(),
    faults: unit.members.iter().map(|&member| ffi::pl_verify_function(member).text()).collect());

llvm_level!(Function, |function|
    name: function.name(),
    print: ffi::pl_print_function(function.raw).text(),
    alone: ffi::pl_print_function_alone(function.raw).text(),
    faults: ffi::pl_verify_function(function.raw).text());

// Loop and region passes also change the blocks around their unit, so the whole function is shown.
llvm_level!(Loop, |unit|
    name: loop_name(unit),
    print: ffi::pl_print_function(unit.function).text(),
    alone: ffi::pl_print_function_alone(unit.function).text(),
    faults: ffi::pl_verify_function(unit.function).text());

llvm_level!(LoopMssa, |unit|
    name: loop_name(unit),
    print: ffi::pl_print_function(unit.function).text(),
    alone: ffi::pl_print_function_alone(unit.function).text(),
    faults: ffi::pl_verify_function(unit.function).text());

llvm_level!(Region, |unit|
    name: format!("region {} of {}", Block::new(ffi::pl_region_entry(unit.raw)).label(), name(unit.function)),
    print: ffi::pl_print_function(unit.function).text(),
    alone: ffi::pl_print_function_alone(unit.function).text(),
    faults: ffi::pl_verify_function(unit.function).text());

// Machine code is not valid between all of LLVM's passes. `--verify-each` turns on `-verify-machineinstrs`, which
// knows where it is; what is left to verify here is the work of passes written in Rust.
llvm_level!(MachineFunction, |unit|
    name: unit.name(),
    print: unit.code().map(|code| body(ffi::pl_print_machine_function(code))).unwrap_or_default(),
    alone: unit.code().map(|code| body(ffi::pl_print_machine_function_alone(code))).unwrap_or_default(),
    faults: unit.code().filter(|_| unit.unverified.take()).map(|code| ffi::pl_verify_machine_function(code).text()).unwrap_or_default());

fn loop_name(unit: &Loop) -> String {
    format!(
        "loop {} of {}",
        unit.blocks().next().map_or("(deleted)".into(), Block::label),
        name(unit.function)
    )
}

fn name(function: ffi::Function) -> String {
    ffi::pl_function_name(function).text()
}

fn module_text(module: &Module) -> String {
    if module.session.has_machine_code() {
        String::from_utf8_lossy(&module.session.snapshot(true)).into_owned()
    } else {
        ffi::pl_print_module(module.raw).text()
    }
}

fn all_machine_code(module: &Module) -> String {
    let functions = module.raw.definitions().filter(|_| module.session.has_machine_code());
    let codes = functions.filter_map(|function| ffi::pl_machine_function(module.session.raw, function));
    codes.map(|code| body(ffi::pl_print_machine_function_alone(code))).collect()
}

/// Machine code without its heading, whose properties change even when a pass rightly reports no change.
fn body(text: ffi::Reply<u8>) -> String {
    text.text().split_once('\n').map_or(String::new(), |(_, body)| body.to_owned())
}
