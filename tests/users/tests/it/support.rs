//! A user's crate on disk, and what Cargo says of it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The ways from a `.pipeline` file to Rust.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    Script,
    Macro,
}

pub const WAYS: [Way; 2] = [Way::Script, Way::Macro];

/// A crate outside the workspace. All share one target folder and one set of features, so that their dependencies
/// are built once. `tests/install` builds with each feature alone.
pub struct Crate {
    name: String,
    pub folder: PathBuf,
}

impl Crate {
    pub fn new(name: &str) -> Self {
        let name = name.to_lowercase();
        let this = Self { folder: scratch().join(&name), name };
        _ = fs::remove_dir_all(&this.folder);
        this.file("Cargo.lock", &fs::read_to_string(checkout().join("Cargo.lock")).unwrap());
        this.manifest("", "");
        this
    }

    /// Rewrites the manifest, with more dependencies and more tables.
    pub fn manifest(&self, dependencies: &str, tables: &str) -> &Self {
        let path = |folder: &str| format!("path = '{}'", checkout().join(folder).display());
        let (runtime, toy, dsl) = (path("runtime"), path("tests/toy"), path("pipeline-dsl"));
        let name = &self.name;
        self.file(
            "Cargo.toml",
            &format!(
                "[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false\n\
                 [dependencies]\npipeline-runtime = {{ {runtime} }}\ntoy = {{ {toy} }}\n{dependencies}\n\
                 [build-dependencies]\npipeline-dsl = {{ {dsl} }}\n{tables}\n"
            ),
        )
    }

    /// Writes a file, without the indentation and first line end of the literal that it comes from.
    pub fn file(&self, name: &str, text: &str) -> &Self {
        let text = text.strip_prefix('\n').unwrap_or(text);
        let indent = &text[..text.len() - text.trim_start_matches(' ').len()];
        let lines = text.split_inclusive('\n').map(|line| line.strip_prefix(indent).unwrap_or(line));
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, lines.collect::<String>()).unwrap();
        self
    }

    /// Writes a `build.rs` that makes these calls on a `Builder`.
    pub fn script(&self, calls: &str) -> &Self {
        let body = format!("pipeline_dsl::Builder::new(){calls}.generate()");
        self.file("build.rs", &format!("fn main() -> Result<(), pipeline_dsl::BuildError> {{ {body} }}"))
    }

    /// The line of Rust that brings in `STEM.pipeline`.
    pub fn include(&self, way: Way, stem: &str) -> String {
        match way {
            Way::Script => {
                self.script(&format!(".file(\"{stem}.pipeline\")"));
                format!("include!(concat!(env!(\"OUT_DIR\"), \"/{stem}.rs\"));")
            }
            Way::Macro => format!("pipeline_runtime::include_pipelines!(\"{stem}.pipeline\");"),
        }
    }

    pub fn cargo(&self, args: &[&str]) -> Build {
        let mut command = Command::new(env!("CARGO"));
        command.args(args).args(["--offline", "--message-format=json"]).current_dir(&self.folder);
        command
            .env("CARGO_TARGET_DIR", target())
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_INCREMENTAL", "0");
        let output = command.env_remove("RUSTFLAGS").env_remove("RUSTDOCFLAGS").output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let events = stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let manifest = self.folder.join("Cargo.toml");
        let events = events.filter(|event| event["manifest_path"].as_str() == manifest.to_str()).collect();
        Build {
            succeeded: output.status.success(),
            events,
            stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Builds the program, which must have no warning, and gives what it prints.
    pub fn run(&self) -> String {
        let output = Command::new(self.cargo(&["build"]).clean().program()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The one thing that `rustc` says of a crate that must not build.
    pub fn error(&self) -> String {
        let build = self.cargo(&["build"]);
        assert!(!build.succeeded, "it builds");
        let messages = build.messages();
        assert_eq!(messages.len(), 1, "{}", build.transcript());
        summary(messages[0])
    }
}

pub struct Build {
    pub succeeded: bool,
    /// Cargo's events about the crate itself.
    events: Vec<Value>,
    pub stdout: String,
    pub stderr: String,
}

impl Build {
    /// Asserts success with no warning from `rustc`.
    pub fn clean(self) -> Self {
        assert!(self.succeeded && self.messages().is_empty(), "{}", self.transcript());
        self
    }

    /// `rustc`'s errors and warnings.
    pub fn messages(&self) -> Vec<&Value> {
        let messages = self.events.iter().map(|event| &event["message"]);
        messages.filter(|message| message["level"] == "error" || message["level"] == "warning").collect()
    }

    /// Whether anything of the crate was compiled.
    pub fn compiled(&self) -> bool {
        self.events.iter().any(|event| event["fresh"] == false)
    }

    pub fn program(&self) -> &str {
        self.events.iter().find_map(|event| event["executable"].as_str()).unwrap()
    }

    pub fn transcript(&self) -> String {
        let events = self.stdout.lines().map(|line| match serde_json::from_str::<Value>(line) {
            Ok(event) => event["message"]["rendered"].as_str().unwrap_or_default().to_owned(),
            Err(_) => format!("{line}\n"),
        });
        events.collect::<String>() + &self.stderr
    }
}

/// A message and what it underlines. How `rustc` lays it out and what it suggests change with each release.
pub fn summary(message: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut summary = format!("{}: {}\n", text(&message["level"]), text(&message["message"]));
    let span = message["spans"].as_array().unwrap().iter().find(|span| span["is_primary"] == true).unwrap();
    let (file, line) = (text(&span["file_name"]), &span["text"][0]);
    let column = |key: &str| line[key].as_u64().unwrap() as usize - 1;
    let underlined: String =
        text(&line["text"]).chars().take(column("highlight_end")).skip(column("highlight_start")).collect();
    if Path::new(&file).is_relative() {
        writeln!(summary, "[underlines `{underlined}` at {file}:{}]", span["line_start"]).unwrap();
    } else if file.starts_with(target().to_str().unwrap()) {
        summary += "[underlines generated code]\n";
    } else {
        summary += "[underlines the whole macro]\n";
    }
    summary
}

pub fn target() -> PathBuf {
    scratch().join("target")
}

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("users")
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}
