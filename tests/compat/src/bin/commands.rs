//! Is the command whose name it is called by, since Cargo gives a test only its own package's programs.

use std::path::PathBuf;
use std::process::ExitCode;

use pipeline_cranelift::pipelines::{definition, registry};

fn main() -> ExitCode {
    let called = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    match called.file_name().and_then(|name| name.to_str()) {
        Some("pipec") => pipec::main(),
        Some("pipe-clif") => pipeline_cranelift::main(definition, registry),
        #[cfg(feature = "llvm")]
        Some("pipe-llc") => pipeline_llvm::Llc::new().main(),
        #[cfg(feature = "llvm")]
        Some("pipe-opt") => pipeline_llvm::Opt::new().main(),
        #[cfg(feature = "llvm")]
        Some("pipe-cc" | "pipe-c++") => pipeline_llvm::Cc::new().main(),
        _ => panic!("`{}` is none of the commands", called.display()),
    }
}
