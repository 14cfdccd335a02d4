//! `docs/drivers.md` tells the truth. Its Rust examples are this crate's doc tests.

use crate::support::{Folder, toyc};

const MANUAL: &str = include_str!("../../../../docs/drivers.md");

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    let fence = format!("{language}\n");
    MANUAL.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(&fence))
}

#[test]
fn the_manual_names_every_flag() {
    let help = toyc("--help").succeeds().stdout;
    let flags =
        help.lines().filter_map(|line| line.trim_start().strip_prefix("--")?.split([' ', '[']).next());
    let flags: Vec<&str> = flags.collect();
    assert_eq!(flags.len(), 26);
    for flag in flags {
        assert!(MANUAL.contains(&format!("`--{flag}")), "--{flag}");
    }
}

#[cfg(unix)]
#[test]
fn the_manuals_commands_give_what_it_shows() {
    let folder = Folder::new();
    folder.write("mine.pipeline", blocks("pipeline").next().unwrap());
    let sessions: Vec<&str> = blocks("console").flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(sessions.len() >= 5);
    for session in sessions {
        let (command, expected) = session.split_once('\n').unwrap();
        let ran = folder.sh(&format!(
            "toyc() {{ \"$TOYC\" \"$@\"; }}; phasec() {{ \"$PHASEC\" \"$@\"; }}; {command} 2>&1"
        ));
        assert_eq!(ran.stdout, expected, "{command}");
    }
}
