//! `pipe-cc`: `clang`, with its passes ordered by `.pipeline` files.

use std::process::ExitCode;

fn main() -> ExitCode {
    let status = pipeline_llvm::Cc::new().main();
    if status == ExitCode::SUCCESS {
        // All is written, and destroying the flags of LLVM and Clang would only cost time.
        signal_hook::low_level::exit(0);
    }
    status
}
