//! An `llc` whose X86 code calls `on_enter` at the start of each function.

use pipeline_llvm::{Backend, Error, Function, Llc, MachineFunction};

include!(concat!(env!("OUT_DIR"), "/traced.rs"));

fn trace_calls(function: &mut Function) {
    let name = function.name();
    function.call_on_entry("on_enter", &[&name]);
}

fn fence_returns(code: &mut MachineFunction) -> Result<bool, Error> {
    Ok(code.insert_before("LFENCE", |instruction| instruction.is_return())? > 0)
}

fn main() -> std::process::ExitCode {
    Llc::new().target(Backend::X86, Traced::definition()).registry(registry).main()
}
