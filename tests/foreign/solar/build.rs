//! Compiles the pipeline.

fn main() -> Result<(), pipeline_dsl::BuildError> {
    pipeline_dsl::Builder::new().file("solar.pipeline").generate()
}
