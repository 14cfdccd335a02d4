//! `pipe-llc`: `llc`, with its passes ordered by `.pipeline` files.

use std::process::ExitCode;

fn main() -> ExitCode {
    let status = pipeline_llvm::Llc::new().main();
    if status == ExitCode::SUCCESS {
        // All is written, and destroying LLVM's thousands of flags would cost a thirtieth of a short run.
        signal_hook::low_level::exit(0);
    }
    status
}
