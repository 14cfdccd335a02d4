//! Runs the user's commands on a candidate, for `reduce` and `tune`.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use pipeline_runtime::output::interrupt;
use tempfile::TempDir;

use crate::report::Failure;

/// How much of the end of each of a command's outputs is read.
const KEPT_BYTES: u64 = 1 << 16;
/// How long a command that is being stopped has for its own cleaning up.
const GRACE: Duration = Duration::from_secs(1);

/// A pipeline in a temporary folder of its own, which commands may fill. Defer interrupts while one lives.
pub struct Candidate<'a> {
    folder: TempDir,
    file: PathBuf,
    name: &'a str,
}

/// How a command ended.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Exited(ExitStatus),
    TimedOut(Duration),
}

/// A finished command.
pub struct Ran {
    pub end: End,
    pub took: Duration,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Candidate<'a> {
    /// `text` is a file that has the pipeline `name`.
    pub fn new(text: &str, name: &'a str) -> Result<Self, Failure> {
        let folder = tempfile::Builder::new().prefix("pipec-").tempdir().map_err(cannot_run)?;
        let file = folder.path().join("candidate.pipeline");
        fs::write(&file, text).map_err(cannot_run)?;
        Ok(Self { folder, file, name })
    }

    /// An interrupt stops the command, and gives [`Failure::Reported`].
    pub fn run(&self, command: &str, timeout: Option<Duration>) -> Result<Ran, Failure> {
        self.try_run(command, timeout).map_err(cannot_run)?.ok_or(Failure::Reported)
    }

    fn try_run(&self, command: &str, timeout: Option<Duration>) -> io::Result<Option<Ran>> {
        let mut candidate = self.file.as_os_str().to_owned();
        candidate.push(format!(":{}", self.name));
        // Unlike pipes, files keep nobody waiting for a process that the command left behind.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &script(command)])
            .env("PIPEC_CANDIDATE", candidate)
            .env("PIPEC_FILE", &self.file)
            .env("PIPEC_NAME", self.name)
            .env("PIPEC_DIR", self.folder.path())
            .stdin(Stdio::null())
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        // What hangs is seldom the shell, but a compiler some processes below it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        let (mut child, start) = (shell.spawn()?, Instant::now());
        let end = match wait(&mut child, timeout, interrupt::received)? {
            Some(status) => End::Exited(status),
            None => {
                stop(&mut child)?;
                End::TimedOut(timeout.unwrap_or_default())
            }
        };
        let ran = Ran { end, took: start.elapsed(), stdout: tail(stdout)?, stderr: tail(stderr)? };
        Ok((!interrupt::received()).then_some(ran))
    }
}

impl End {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => status.fmt(f),
            Self::TimedOut(limit) => write!(f, "stopped after {}", humantime::format_duration(*limit)),
        }
    }
}

impl Ran {
    /// The last lines of each output, to follow a message.
    pub fn last_output(&self) -> String {
        let last = |text| str::lines(text).skip(str::lines(text).count().saturating_sub(10));
        last(&self.stdout).chain(last(&self.stderr)).flat_map(|line| ["\n  | ", line]).collect()
    }
}

fn wait(child: &mut Child, limit: Option<Duration>, give_up: fn() -> bool) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || give_up() || limit.is_some_and(|limit| start.elapsed() >= limit) {
            return Ok(status);
        }
        sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
}

/// Ends the shell and all that it started.
fn stop(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};

        // These fail only if the group is empty.
        let group = Pid::from_child(child);
        _ = kill_process_group(group, Signal::TERM);
        wait(child, Some(GRACE), || false)?;
        _ = kill_process_group(group, Signal::KILL);
    }
    child.kill()?;
    child.wait().map(drop)
}

fn tail(mut file: File) -> io::Result<String> {
    let mut bytes = vec![];
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(KEPT_BYTES)))?;
    file.take(KEPT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn cannot_run(error: io::Error) -> Failure {
    Failure::Input(format!("cannot run the command in a temporary folder: {error}"))
}

/// `command` with each `{}` replaced by a variable that holds `FILE:NAME`, quoted to suit the place.
///
/// The shell never reads a variable's value as code, so no file or pipeline name can add to the command.
fn script(command: &str) -> String {
    let mut script = String::new();
    let mut open: Vec<char> = vec![];
    let mut chars = command.chars().peekable();
    while let Some(c) = chars.next() {
        let inside = open.last().copied();
        if c == '{' && chars.next_if_eq(&'}').is_some() {
            script += match inside {
                Some('\'') => r#"'"${PIPEC_CANDIDATE}"'"#,
                Some('"') => "${PIPEC_CANDIDATE}",
                _ => r#""${PIPEC_CANDIDATE}""#,
            };
            continue;
        }
        match (inside, c) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('`'), '`') | (Some('('), ')') => _ = open.pop(),
            (Some('\''), _) => {}
            (_, '\\') => {
                script.extend([Some(c), chars.next()].into_iter().flatten());
                continue;
            }
            (Some('"'), '(') if script.ends_with('$') => open.push(c),
            (_, '`') | (None | Some('(' | '`'), '\'' | '"' | '(') => open.push(c),
            _ => {}
        }
        script.push(c);
    }
    script
}
