//! Runs the user's test command on a candidate.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use pipeline_runtime::output::interrupt;

/// `command` with each `{}` replaced by a variable that holds `FILE:NAME`, quoted to suit the place.
///
/// The shell never reads a variable's value as code, so no file or pipeline name can add to the command.
pub fn script(command: &str) -> String {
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

/// Runs `script` on the pipeline `name` in `file`, with its output in `log`. `None` means an interrupt.
pub fn run(script: &str, file: &Path, name: &str, log: &Path) -> io::Result<Option<ExitStatus>> {
    let mut candidate = file.as_os_str().to_owned();
    candidate.push(format!(":{name}"));
    let log = File::create(log)?;
    let mut child = Command::new("sh")
        .args(["-c", script])
        .env("PIPEC_CANDIDATE", candidate)
        .env("PIPEC_FILE", file)
        .env("PIPEC_NAME", name)
        .stdin(std::process::Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        if interrupt::received() {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        }
        if status.is_some() {
            return Ok(status);
        }
        sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
}
