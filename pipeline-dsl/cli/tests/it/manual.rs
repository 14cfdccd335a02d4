//! The examples in `docs/pipec.md`.

use crate::support::{Sandbox, project};

/// `UPDATE_DOCS=1` rewrites the output under each command.
#[test]
fn each_command_prints_what_the_manual_shows() {
    let path = project().join("docs/pipec.md");
    let (manual, sandbox) = (std::fs::read_to_string(&path).unwrap(), Sandbox::new());
    let (mut actual, mut in_console) = (String::new(), false);
    for line in manual.split_inclusive('\n') {
        in_console &= !line.starts_with("```");
        if !in_console {
            actual += line;
        } else if let Some(command) = line.strip_prefix("$ ") {
            actual += line;
            actual += &sandbox.shell(&format!("exec 2>&1; {command}")).stdout;
        }
        in_console |= line == "```console\n";
    }
    assert!(actual.contains("$ pipec"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, actual).unwrap();
    } else {
        assert!(actual == manual, "the manual is out of date; it should read:\n{actual}");
    }
}
