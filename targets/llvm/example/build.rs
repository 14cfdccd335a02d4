//! Compiles `traced.pipeline`, which imports a file of `pipeline-llvm`.

fn main() -> Result<(), pipeline_dsl::BuildError> {
    pipeline_dsl::Builder::new()
        .library("pipeline_llvm", pipeline_llvm::PIPELINE_FILES)
        .file("traced.pipeline")
        .registry(true)
        .generate()
}
