//! Finds and reads the files that a command names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pipeline_dsl::internal::FILE_BYTES;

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
    if bytes.len() > FILE_BYTES {
        return Err(fail(&"it is larger than 16 MiB"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        fail(&format!("line {line} is not UTF-8; save the file as UTF-8"))
    })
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
