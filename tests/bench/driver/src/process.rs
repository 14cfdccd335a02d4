//! Building programs, and measuring their runs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// `tests/bench`.
pub fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the driver lies in tests/bench")
}

/// The project's root.
pub fn project() -> &'static Path {
    home().ancestors().nth(2).expect("the driver lies in tests/bench")
}

/// A path in the folder for whatever can be made again.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = home().join("target/scratch");
    fs::create_dir_all(&folder)?;
    Ok(folder.join(name))
}

/// The folder that an environment variable names.
pub fn folder_from(variable: &str, holds: &str) -> Result<PathBuf> {
    let folder = std::env::var_os(variable).with_context(|| format!("set {variable} to {holds}"))?;
    fs::canonicalize(&folder).with_context(|| format!("{variable} is {}", folder.display()))
}

pub fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", home().join("target"));
    cargo
}

/// Builds a program of this workspace, and gives its path.
pub fn release(program: &str) -> Result<PathBuf> {
    // With `--workspace` all programs get the same features, so that nothing is built twice.
    run(cargo(home()).args(["build", "--release", "--workspace", "--bin", program]))?;
    Ok(home().join("target/release").join(program))
}

/// What a process and its children used, and what they printed.
pub struct Usage {
    cpu: Duration,
    wall: Duration,
    pub peak_bytes: f64,
    pub stdout: String,
    pub stderr: String,
}

impl Usage {
    pub fn cpu_nanoseconds(&self) -> f64 {
        self.cpu.as_nanos() as f64
    }

    pub fn wall_nanoseconds(&self) -> f64 {
        self.wall.as_nanos() as f64
    }

    /// The numbers on the last line of standard output.
    pub fn numbers<const N: usize>(&self) -> Result<[f64; N]> {
        let line = self.stdout.lines().last().unwrap_or_default();
        let numbers: Vec<f64> = line.split(' ').map_while(|word| word.parse().ok()).collect();
        numbers.try_into().ok().with_context(|| format!("expected {N} numbers, not `{line}`"))
    }
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<Usage> {
    let (out, err) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
    command.stdin(Stdio::null()).stdout(File::create(&out)?).stderr(File::create(&err)?);
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let ended = child.wait4()?;
    let wall = start.elapsed();
    let read = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let (stdout, stderr, used) = (read(&out)?, read(&err)?, ended.rusage);
    ensure!(ended.status.success(), "{command:?} failed ({}):\n{stderr}", ended.status);
    Ok(Usage { cpu: used.utime + used.stime, wall, peak_bytes: used.maxrss as f64, stdout, stderr })
}

/// How many instructions a command runs, from its first to its exit.
pub fn instructions(command: &Command) -> Result<f64> {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]);
    let report = run(valgrind.arg(command.get_program()).args(command.get_args()))?.stderr;
    let count =
        report.lines().find_map(|line| line.split_once(" refs:")).context("valgrind gave no count")?.1;
    Ok(count.trim().replace(',', "").parse()?)
}

/// Fails unless the files hold the same bytes, and some. Then removes them, so that no later run passes on them.
pub fn take_same_bytes(files: &[PathBuf]) -> Result<()> {
    let read = |file: &PathBuf| fs::read(file).with_context(|| format!("{} was not written", file.display()));
    let first = read(&files[0])?;
    for file in files {
        let same = !first.is_empty() && read(file)? == first;
        ensure!(same, "{} and {} differ, or are empty", files[0].display(), file.display());
    }
    Ok(files.iter().try_for_each(fs::remove_file)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_was_not_done_is_an_error() {
        assert!(run(&mut Command::new("false")).is_err());
        assert!(run(&mut Command::new("true")).unwrap().numbers::<1>().is_err());
        let folder = tempfile::tempdir().unwrap();
        let files = ["a", "b"].map(|name| folder.path().join(name));
        for (texts, same) in [(["", ""], false), (["x", "y"], false), (["x", "x"], true)] {
            files.iter().zip(texts).for_each(|(file, text)| fs::write(file, text).unwrap());
            assert_eq!(take_same_bytes(&files).is_ok(), same);
        }
        assert!(take_same_bytes(&files).is_err(), "the same files must not count twice");
    }
}
