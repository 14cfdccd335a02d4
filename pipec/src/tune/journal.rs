//! Every try's result, on disk. A search depends only on its seed and these results, so to resume it is to run it again.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

/// A hash of a schedule.
pub type Key = u64;

/// The result of one try.
#[derive(Clone, Copy)]
pub struct Sample {
    /// `None` if a command failed.
    pub value: Option<f64>,
    pub is_tested: bool,
    /// How long the commands took.
    pub seconds: f64,
}

pub struct Journal {
    pub folder: PathBuf,
    file: File,
    /// The first line, which says what the samples are of.
    header: String,
    /// By the schedule, and how many samples of it the search had taken before.
    samples: HashMap<(Key, usize), Sample>,
}

impl Journal {
    /// Opens the journal of the search for `output`. One of other `commands` is emptied.
    pub fn open(output: &Path, commands: [Option<&str>; 2]) -> io::Result<Self> {
        let mut folder = output.as_os_str().to_owned();
        folder.push(".search");
        let folder = PathBuf::from(folder);
        Self::read(&folder, json!({ "commands": commands }).to_string())
            .map_err(|error| about(&folder, error))
    }

    fn read(folder: &Path, header: String) -> io::Result<Self> {
        if !folder.is_dir() {
            fs::create_dir(folder)?;
        }
        let mut file = File::options().read(true).append(true).create(true).open(folder.join("journal"))?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(io::Error::other("another search is using it"));
        }
        let mut bytes = vec![];
        file.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let (is_ours, samples) =
            (text.lines().next() == Some(&header), text.lines().filter_map(entry).collect());
        let mut journal = Self { folder: folder.to_owned(), file, header, samples };
        if !is_ours {
            journal.clear()?;
        }
        Ok(journal)
    }

    pub fn len(&self) -> usize {
        self.samples.len()
    }

    pub fn clear(&mut self) -> io::Result<()> {
        self.samples.clear();
        self.file.set_len(0)?;
        self.file.write_all(self.header.as_bytes())
    }

    pub fn get(&self, key: Key, number: usize) -> Option<Sample> {
        self.samples.get(&(key, number)).copied()
    }

    pub fn add(&mut self, key: Key, number: usize, sample: Sample) -> io::Result<()> {
        self.samples.insert((key, number), sample);
        let Sample { value, is_tested, seconds } = sample;
        // As text, a number comes back to the last bit.
        let value = value.map(|value| value.to_string());
        let entry = json!({ "schedule": key, "sample": number, "value": value, "tested": is_tested, "seconds": seconds });
        // The line break comes first, so that a line which a crash cut short spoils no other.
        self.file.write_all(format!("\n{entry}").as_bytes()).map_err(|error| about(&self.folder, error))
    }

    /// Keeps a candidate on which a command failed, with the `log` beside it. Gives the candidate's path.
    pub fn keep_failure(&self, key: Key, candidate: &str, log: &str) -> io::Result<PathBuf> {
        let (folder, name) = (self.folder.join("failed"), format!("{key:016x}.pipeline"));
        let path = folder.join(name);
        let written = fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&path, candidate))
            .and_then(|()| fs::write(path.with_extension("log"), log));
        written.map(|()| path).map_err(|error| about(&self.folder, error))
    }
}

fn entry(line: &str) -> Option<((Key, usize), Sample)> {
    let entry: Value = serde_json::from_str(line).ok()?;
    let value = match &entry["value"] {
        Value::Null => None,
        value => Some(value.as_str()?.parse().ok().filter(|value: &f64| value.is_finite())?),
    };
    let sample = Sample { value, is_tested: entry["tested"].as_bool()?, seconds: entry["seconds"].as_f64()? };
    Some(((entry["schedule"].as_u64()?, entry["sample"].as_u64()? as usize), sample))
}

fn about(folder: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot keep the journal in `{}`: {error}", folder.display()))
}
