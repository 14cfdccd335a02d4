//! Finds and reads the files that a command names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pipeline_dsl::internal::{FILE_BYTES, FileId, decode};

use crate::Failure;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The text of a file, or of standard input.
pub fn read(path: &Path) -> Result<String, Failure> {
    let fail =
        |reason: &dyn std::fmt::Display| Failure::Input(format!("cannot read `{}`: {reason}", name(path)));
    let reader: Box<dyn Read> = if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(|error| fail(&error))?)
    };
    let mut bytes = vec![];
    reader.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| fail(&error))?;
    let (text, error) = decode(FileId::default(), bytes);
    let text = text.unwrap_or_default();
    let Some(error) = error else { return Ok(text) };
    let before =
        text.trim_start_matches('\u{feff}').bytes().take(error.span().map_or(0, |span| span.range().start));
    let line = 1 + before.filter(|&byte| byte == b'\n').count();
    Err(fail(&format!("line {line}: {}; {}", error.message, error.helps.join("; "))))
}

/// The `.pipeline` files under a folder, sorted. Links, hidden folders and build output are left out.
pub fn pipelines_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut found, mut folders) = (vec![], vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, kind, name) = (entry.path(), entry.file_type()?, entry.file_name());
            let is_skipped = || {
                name.to_string_lossy().starts_with('.')
                    || name == "node_modules"
                    || path.join("CACHEDIR.TAG").exists()
            };
            if kind.is_dir() && !is_skipped() {
                folders.push(path);
            } else if kind.is_file() && path.extension().is_some_and(|extension| extension == "pipeline") {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}
