//! `pipe-llc`: `llc`, with its passes ordered by `.pipeline` files.

fn main() -> std::process::ExitCode {
    pipeline_llvm::Llc::new().main()
}
