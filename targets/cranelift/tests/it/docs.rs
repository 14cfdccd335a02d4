//! The examples in `docs/pipe-clif.md` do what the page shows.

use crate::support::{Folder, read};

#[test]
fn the_manual_is_right() {
    let page = read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/pipe-clif.md"));
    let (folder, mut commands) = (Folder::new(), 0);
    for (language, text) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if let Some(name) = text.lines().next().and_then(|line| line.strip_prefix("// ")) {
            folder.write(name, text);
        } else if language == "console" {
            for (command, expected) in text.split("$ ").filter_map(|example| example.split_once('\n')) {
                assert_eq!(folder.run(&format!("({command}) 2>&1")).stdout, expected, "{command}");
                commands += 1;
            }
        }
    }
    assert!(commands > 4);
}
