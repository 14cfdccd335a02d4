//! Compiles the pipeline.
#![deny(warnings, clippy::pedantic)]
#![forbid(unsafe_code)]

fn main() -> Result<(), pipeline_dsl::BuildError> {
    pipeline_dsl::Builder::new()
        .file("pipelines/chip.pipeline")
        .runtime("::pipeline_runtime")
        .registry(true)
        .export(true)
        .generate()
}
