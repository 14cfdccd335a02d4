//! Extends another crate's pipeline through a build script.

fn main() -> Result<(), pipeline_dsl::BuildError> {
    pipeline_dsl::Builder::new()
        .file("pipelines/chips.pipeline")
        .include("pipelines/parts")
        .library("compat_base", compat_base::PIPELINE_FILES)
        .runtime("::pipeline_runtime")
        .registry(true)
        .warnings(true)
        .generate()
}
