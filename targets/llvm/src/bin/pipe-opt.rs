//! `pipe-opt`: `opt`, with its passes ordered by `.pipeline` files.

use std::process::ExitCode;

fn main() -> ExitCode {
    let status = pipeline_llvm::Opt::new().main();
    if status == ExitCode::SUCCESS {
        // All is written, so LLVM's thousands of flags need not be destroyed.
        signal_hook::low_level::exit(0);
    }
    status
}
