//! The examples in `docs/pipe-clif.md` do what the page shows.

use test_support::Page;

use crate::support::Folder;

#[test]
fn the_manual_is_right() {
    let (page, folder) = (Page::read("docs/pipe-clif.md"), Folder::new());
    assert!(page.check_in_shell(&folder.path(""), env!("CARGO_BIN_EXE_pipe-clif"), |_| true) > 4);
}
