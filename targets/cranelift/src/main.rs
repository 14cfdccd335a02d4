//! `pipe-clif`: compiles and runs Cranelift IR.

use pipeline_cranelift::pipelines::{definition, registry};

fn main() -> std::process::ExitCode {
    pipeline_cranelift::main(definition, registry)
}
