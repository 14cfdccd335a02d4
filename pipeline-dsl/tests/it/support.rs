//! Compiles text and schedules it, as the front end's tests need.

use std::path::PathBuf;
use std::sync::Arc;

use pipeline_dsl::internal::outline::{Format, ScheduleError, Settings};
use pipeline_dsl::internal::{self, Compilation, MemoryLoader, Request, Root};

/// Compiles the first of these files.
pub fn compile_files(files: &[(&str, &[u8])]) -> Compilation {
    let mut loader = MemoryLoader::default();
    files.iter().for_each(|&(path, bytes)| loader.insert(path, bytes));
    internal::compile(&Request::new(Root::File(files[0].0.into())), &mut loader)
}

pub fn compile(text: &str) -> Compilation {
    compile_files(&[("example.pipeline", text.as_bytes())])
}

/// Compiles text that must have no error and no warning.
#[track_caller]
pub fn accept(text: &str) -> Compilation {
    let compilation = compile(text);
    assert_eq!(compilation.render(false), "");
    compilation
}

/// [`accept`], for edits that undo each other on purpose.
#[track_caller]
pub fn accept_undone_edits(text: &str) -> Compilation {
    let mut compilation = compile(text);
    compilation.diagnostics.retain(|found| {
        found.labels.iter().all(|label| label.message != "this takes it out") || found.is_error()
    });
    assert_eq!(compilation.render(false), "");
    compilation
}

pub fn codes(compilation: &Compilation) -> Vec<&'static str> {
    compilation.diagnostics.iter().map(|diagnostic| diagnostic.code.id()).collect()
}

/// What runs, in LLVM's syntax. `settings` is like `a=1 b=2`.
pub fn try_schedule(compilation: &Compilation, name: &str, settings: &str) -> Result<String, ScheduleError> {
    let expansion = compilation.program.pipeline(name).and_then(|pipeline| pipeline.expansion.as_ref());
    let mut all = Settings::new();
    settings.split_whitespace().try_for_each(|setting| all.assign(setting).map(drop))?;
    let schedule = Arc::new(expansion.expect("it is expanded").outline.clone()).select(&all)?;
    Ok(schedule.print(Format::Llvm).trim_end().to_owned())
}

#[track_caller]
pub fn schedule(compilation: &Compilation, name: &str, settings: &str) -> String {
    try_schedule(compilation, name, settings).unwrap()
}

pub fn in_crate(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Compares with a file of this crate. `UPDATE_EXPECT=1` writes the file instead.
#[track_caller]
pub fn assert_file(path: &str, actual: &str) {
    expect_test::expect_file![in_crate(path)].assert_eq(actual);
}
