//! Compiles the `.pipeline` files to Rust.

fn main() -> Result<(), pipeline_dsl::BuildError> {
    pipeline_dsl::Builder::new().file("pipelines/targets.pipeline").registry(true).export(true).generate()
}
