//! `docs/drivers.md` tells the truth. Its Rust examples are this crate's doc tests.

use test_support::Page;

use crate::support::{Folder, TOYC, toyc};

const MANUAL: &str = "docs/drivers.md";

#[test]
fn the_manual_names_every_flag() {
    let help = toyc("--help").succeeds().stdout;
    let flags =
        help.lines().filter_map(|line| line.trim_start().strip_prefix("--")?.split([' ', '[']).next());
    let flags: Vec<&str> = flags.collect();
    assert_eq!(flags.len(), 28);
    let manual = Page::read(MANUAL).text;
    for flag in flags {
        assert!(manual.contains(&format!("`--{flag}")), "--{flag}");
    }
}

#[cfg(unix)]
#[test]
fn the_manuals_commands_give_what_it_shows() {
    let (manual, folder) = (Page::read(MANUAL), Folder::new());
    folder.write("mine.pipeline", manual.blocks("pipeline")[0]);
    folder.write("extras.pipeline", manual.blocks("pipeline")[1]);
    assert!(manual.check_in_shell(&folder.path(""), TOYC, |_| true) >= 5);
}
