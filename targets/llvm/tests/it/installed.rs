//! Someone who has only the commands can read and edit the stock pipelines.

use crate::support::*;
use pipeline_llvm::PIPELINE_FILES;
use std::fs;

#[test]
fn the_stock_files_are_exported_over_no_edited_copy() {
    let folder = Folder::new();
    let export = || run(PIPE_LLC, "--export-pipelines", &[&folder.path("stock")]);
    assert!(export().status.success() && export().status.success());
    for name in ["x86.pipeline", "codegen.pipeline"] {
        let exported = fs::read_to_string(folder.path(&format!("stock/{name}"))).unwrap();
        assert!(PIPELINE_FILES.contains(&(name, &exported)), "{name}");
    }
    let edited = folder.write("stock/x86.pipeline", "edited");
    assert_has(&text(&export().stderr), &["x86.pipeline` is there already"]);
    assert_eq!(fs::read(edited).unwrap(), b"edited");
}

mod external {
    use super::*;
    use test_support::Page;

    #[test]
    #[ignore = "needs pipec"]
    fn the_guides_commands_for_pipec_need_no_checkout() {
        let folder = Folder::new();
        let page = Page::read("docs/write-a-target.md");
        assert!(page.check_in_shell(folder.0.path(), &pipec(), |command| command.starts_with("pipec")) >= 4);
    }
}
