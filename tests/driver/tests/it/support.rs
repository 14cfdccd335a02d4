//! Runs `toyc` in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;
pub use test_support::assert_has;

pub const TOYC: &str = env!("CARGO_BIN_EXE_toyc");
pub const PHASEC: &str = env!("CARGO_BIN_EXE_phasec");
pub const INPUT: &str = "main: 3 0 1 1\nempty: 0\nlucky: 13 5\n";
pub const OUTPUT: &str = "done\nmain: 3 5 8\nlucky: 7 15 22\n";

/// It holds `in.toy`.
pub struct Folder(TempDir);

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("in.toy", INPUT);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.0.path())
            .env("TOYC", TOYC)
            .env("PHASEC", PHASEC)
            .env("RUST_BACKTRACE", "0")
            .stdin(Stdio::null());
        command
    }

    /// `toyc in.toy` and these words.
    pub fn toyc(&self, words: &str) -> Ran {
        run(self.command(TOYC).arg("in.toy").args(words.split_whitespace()))
    }

    /// `phasec in.toy` and these words, in which `_` stands for a space.
    pub fn phasec(&self, words: &str) -> Ran {
        run(self
            .command(PHASEC)
            .arg("in.toy")
            .args(words.split_whitespace().map(|word| word.replace('_', " "))))
    }

    /// A script, in which `$TOYC` and `$PHASEC` are the compilers.
    pub fn sh(&self, script: &str) -> Ran {
        run(self.command("sh").args(["-c", script]))
    }

    /// Runs a loaded pipeline with these steps.
    pub fn steps(&self, steps: &str, words: &str) -> Ran {
        self.write("p.pipeline", &format!("import \"toy.pipeline\";\npipeline p: module {{ {steps} }}\n"));
        self.toyc(&format!("--pipeline p.pipeline:p {words}"))
    }
}

pub fn toyc(words: &str) -> Ran {
    Folder::new().toyc(words)
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// It ended with this status and no output, and said all this.
    #[track_caller]
    pub fn fails(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{}", self.stderr);
        assert_has(&self.stderr, parts);
        self
    }
}
