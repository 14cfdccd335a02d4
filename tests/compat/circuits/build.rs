//! Generates the pipelines, and ships their files.

fn main() -> Result<(), pipeline_dsl::BuildError> {
    pipeline_dsl::Builder::new().file("pipelines/circuits.pipeline").registry(true).export(true).generate()
}
