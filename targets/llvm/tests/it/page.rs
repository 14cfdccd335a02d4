//! Runs the examples of a page of the manual.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

pub fn read(name: &str) -> String {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find_map(|folder| fs::read_to_string(folder.join("docs").join(name)).ok()).expect(name)
}

/// Writes each block that starts with its name in a comment, and checks the output of each command that runs
/// `program`. Gives their number.
pub fn check(page: &str, program: &str) -> usize {
    let (folder, program, mut commands) = (tempfile::tempdir().unwrap(), Path::new(program), 0);
    let path = format!("{}:{}", program.parent().unwrap().display(), env::var("PATH").unwrap());
    let prompt = format!("$ {} ", program.file_name().unwrap().display());
    for (language, text) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let first = text.lines().next().unwrap();
        if let Some(name) = first.strip_prefix("// ").or(first.strip_prefix("; ")) {
            fs::write(folder.path().join(name), text).unwrap();
        } else if language == "console" && first.starts_with(&prompt) {
            for (command, expected) in text.split("$ ").filter_map(|example| example.split_once('\n')) {
                let mut shell = Command::new("sh");
                shell.args(["-c", &format!("({command}) 2>&1")]).env("PATH", &path).current_dir(&folder);
                assert_eq!(String::from_utf8_lossy(&shell.output().unwrap().stdout), expected, "{command}");
                commands += 1;
            }
        }
    }
    commands
}
