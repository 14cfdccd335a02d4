//! Runs the transcripts in `commands`. A `$` line must succeed, and print the lines after it.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

fn replay(transcript: &str) {
    let (package, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    for inputs in ["commands", "pipelines", "base/pipelines"] {
        let copy =
            Command::new("cp").arg("-R").arg(package.join(inputs).join(".")).arg(folder.path()).status();
        assert!(copy.unwrap().success());
    }
    for name in ["pipec", "pipe-clif", "pipe-llc", "pipe-opt", "pipe-cc"] {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_compat-commands"), folder.path().join(name)).unwrap();
    }
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let text = format!("\n{}", fs::read_to_string(folder.path().join(transcript)).unwrap());
    let mut wrong = String::new();
    for case in text.split("\n$ ").skip(1) {
        let (command, expected) = case.split_once('\n').unwrap_or((case, ""));
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", command]).current_dir(&folder).env("PATH", &path);
        let output = shell.output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if !output.status.success() || stdout.trim_end() != expected.trim_end() {
            wrong +=
                &format!("$ {command}\n{stdout}{stderr}{}, and expected:\n{expected}\n\n", output.status);
        }
    }
    assert!(text.contains("\n$ ") && wrong.is_empty(), "{wrong}");
}

#[test]
fn pipec() {
    replay("pipec.txt");
    replay("pipec-writing.txt");
}

#[test]
fn pipe_clif() {
    replay("pipe-clif.txt");
}

#[cfg(feature = "llvm")]
#[test]
fn pipe_llc() {
    replay("pipe-llc.txt");
    replay("pipe-llc-flags.txt");
    replay("backends.txt");
    replay("installed.txt");
    replay("edited-back-ends.txt");
    replay("own-properties.txt");
    replay("joined.txt");
    replay("sides.txt");
}

#[cfg(feature = "llvm")]
#[test]
fn pipe_opt() {
    replay("pipe-opt.txt");
}

#[cfg(feature = "llvm")]
#[test]
fn pipe_cc() {
    replay("pipe-cc.txt");
}

#[test]
fn pipe_clif_dumps() {
    replay("pipe-clif-dumps.txt");
}

#[cfg(feature = "llvm")]
#[test]
fn pipe_llc_dumps() {
    replay("pipe-llc-dumps.txt");
}

#[test]
fn tune() {
    replay("tune.txt");
    replay("tune-edits.txt");
}

#[test]
fn with() {
    replay("with.txt");
    if cfg!(feature = "llvm") {
        replay("with-llvm.txt");
    }
}
