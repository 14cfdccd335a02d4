//! Runs `pipec` in a scratch folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
pub use test_support::assert_has;

pub const PIPEC: &str = env!("CARGO_BIN_EXE_pipec");

/// The root of the checkout.
pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn amdgpu() -> String {
    project().join("targets/llvm/pipelines/amdgpu.pipeline").display().to_string()
}

/// A folder that holds the `.pipeline` files of `inputs`.
pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, after a success.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Standard error, after a failure with this status and no output.
    #[track_caller]
    pub fn fails(self, status: i32) -> String {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{}", self.stderr);
        self.stderr
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("pipec tést ").tempdir().unwrap());
        sandbox.write("base.pipeline", include_str!("../inputs/base.pipeline"));
        sandbox.write("gpu.pipeline", include_str!("../inputs/gpu.pipeline"));
        sandbox.write("phases.pipeline", include_str!("../inputs/phases.pipeline"));
        sandbox.write("safety.pipeline", include_str!("../inputs/safety.pipeline"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A command that runs in the folder, and finds `pipec` on its `PATH`.
    pub fn command(&self, program: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = Path::new(PIPEC)
            .parent()
            .map(Path::to_owned)
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("PATH", std::env::join_paths(folders).unwrap())
            .env("PIPEC_COMPILERS", self.path("bin/compiler"))
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, program: &str, args: &[&str], input: &str) -> Outcome {
        let mut command = self.command(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        // A program that refuses its arguments does not wait for its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn pipec(&self, args: &[&str]) -> Outcome {
        self.run(PIPEC, args, "")
    }

    pub fn shell(&self, script: &str) -> Outcome {
        self.run("sh", &["-c", script], "")
    }

    /// What `opt` says that it would run.
    pub fn spell_out(&self, passes: &str) -> Outcome {
        let passes = format!("-passes={passes}");
        self.run("opt-22", &[&passes, "-print-pipeline-passes", "-disable-verify", "-disable-output"], "")
    }

    /// `pipec print --format llvm`, without the newline.
    #[track_caller]
    pub fn passes(&self, file: &str, name: &str) -> String {
        self.pipec(&["print", file, name, "--format", "llvm"]).ok().trim_end().to_owned()
    }
}
