//! Only the manifest matters. Without it, build scripts, tests and lints would each build `pipeline-dsl` anew.
