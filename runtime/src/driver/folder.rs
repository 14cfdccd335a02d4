//! `--print-dir`.

use super::unwind::lock;
use crate::output;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, io};

/// A folder that gets a numbered file for each dump.
pub(super) struct Folder {
    path: PathBuf,
    /// The last number used, once the folder has been read.
    last: Mutex<Option<u64>>,
}

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, last: Mutex::new(None) }
    }

    /// Writes `NUMBER-WORD-WORD….EXTENSION`.
    pub(super) fn write(&self, words: &[&str], extension: &str, text: &str) -> io::Result<()> {
        let mut last = lock(&self.last);
        let number = last.map_or_else(|| self.open(), Ok)?.saturating_add(1);
        *last = Some(number);
        let words: Vec<String> = words.iter().map(|word| file_word(word)).collect();
        output::file(self.path.join(format!("{number:06}-{}.{extension}", words.join("-"))), text)
    }

    /// Numbers go on from those in the folder, because an earlier dump may be the input of this run.
    fn open(&self) -> io::Result<u64> {
        let entries =
            fs::create_dir_all(&self.path).and_then(|()| fs::read_dir(&self.path)).map_err(|error| {
                io::Error::new(
                    error.kind(),
                    format!("cannot write dumps in `{}`: {error}", self.path.display()),
                )
            })?;
        let number = |entry: fs::DirEntry| entry.file_name().to_str()?.split_once('-')?.0.parse::<u32>().ok();
        Ok(entries.flatten().filter_map(number).max().unwrap_or(0).into())
    }
}

/// A name that is safe and short on any file system. The number keeps files apart, so it may lose detail.
fn file_word(name: &str) -> String {
    const LONGEST: usize = 80;

    let pieces = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let mut word = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(".");
    word.truncate(LONGEST);
    word
}
