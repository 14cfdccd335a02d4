//! What a command writes beside its output: times, statistics, traces and the command of a reproducer.

use crate::error::{Error, Result};
use crate::setup::Flag;
use crate::{Module, ffi};
use pipeline_runtime::driver::Driver;
use pipeline_runtime::output;
use std::cell::RefCell;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Flags that write files of their own, which a reproducer must not do.
const WRITERS: [&str; 7] = [
    "time-trace",
    "time-trace-file",
    "info-output-file",
    "save-stats",
    "ir-dump-directory",
    "debugify-export",
    "verify-di-preserve-export",
];

/// The files that LLVM's flags write, in a run whose main output is `output`.
pub fn files(llvm: &[Flag], output: &Path) -> impl Iterator<Item = PathBuf> {
    let named = ["info-output-file", "debugify-export", "verify-di-preserve-export"];
    time_trace(llvm, output).into_iter().chain(named.into_iter().filter_map(|name| file(llvm, name)))
}

/// Writes the driver's reports, and LLVM's.
pub fn finish(mut driver: Driver<'_, Module>, llvm: &[Flag], output: &Path) -> Result<()> {
    let (file, report) = (file(llvm, "info-output-file"), Shared::default());
    if file.is_some() {
        driver.output(report.clone());
    }
    let finished = driver.finish().map_err(|error| Error::new(error.to_string()));
    if let Some(file) = file.filter(|_| !report.0.borrow().is_empty()) {
        append(&file, &report.0.borrow())?;
    }
    ffi::pl_finish_reports(output.as_os_str().as_encoded_bytes().into()).check()?;
    if let Some(file) = time_trace(llvm, output) {
        output::file(file, ffi::pl_time_trace().take()).map_err(|error| Error::new(error.to_string()))?;
    }
    finished.map(drop)
}

/// Gives a reproducer LLVM's flags and the files that they read, and no output.
pub fn repeat_flags(driver: &mut Driver<'_, Module>, llvm: &[Flag]) {
    for flag in llvm.iter().filter(|flag| !WRITERS.contains(&flag.name.as_str())) {
        match file_read(flag) {
            Some(file) => driver.reproducer_file(&format!("-{}=", flag.name), file, ""),
            None => driver.reproducer_args([flag.word()]),
        };
    }
    driver.reproducer_args(["-o", "/dev/null"]);
}

/// The file that one of LLVM's flags names.
fn file(llvm: &[Flag], name: &str) -> Option<PathBuf> {
    Flag::last(llvm, name)?.value.clone().filter(|file| !file.is_empty()).map(PathBuf::from)
}

/// Where a bare `-time-trace` writes.
fn time_trace(llvm: &[Flag], output: &Path) -> Option<PathBuf> {
    Flag::last(llvm, "time-trace").filter(|flag| flag.is_on())?;
    let stem = if output == "-" { Path::new("out") } else { output };
    Some(file(llvm, "time-trace-file").unwrap_or_else(|| stem.with_added_extension("time-trace")))
}

/// Adds to the file of `-info-output-file`, as LLVM does.
fn append(path: &Path, report: &[u8]) -> Result<()> {
    let written = match path == "-" {
        true => output::stdout(report),
        false => std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut it| it.write_all(report)),
    };
    written.map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))
}

/// Text that a driver writes, and that outlives it.
#[derive(Clone, Default)]
struct Shared(Rc<RefCell<Vec<u8>>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The file that LLVM reads because of a flag, which a reproducer must bring along.
fn file_read(flag: &Flag) -> Option<&OsStr> {
    match (flag.name.as_str(), flag.text()) {
        (_, Some("")) | ("basic-block-sections", Some("all" | "none")) => None,
        ("load" | "load-pass-plugin", _) => flag.value.as_deref().filter(|file| Path::new(file).is_file()),
        (
            "basic-block-sections"
            | "fs-profile-file"
            | "fs-remapping-file"
            | "ir2vec-vocab-path"
            | "mir2vec-vocab-path",
            _,
        ) => flag.value.as_deref(),
        _ => None,
    }
}
