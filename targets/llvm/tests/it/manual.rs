//! The manual shows what `pipe-llc` does. The example crate tests the commands that run it instead.

use crate::support::*;
use pipeline_llvm::PIPELINE_FILES;
use test_support::Page;

#[test]
fn every_command_gives_what_is_shown() {
    for name in ["docs/pipe-llc.md", "docs/write-a-target.md", "docs/add-a-back-end.md"] {
        let folder = tempfile::tempdir().unwrap();
        Page::read(name).check_in_shell(folder.path(), PIPE_LLC, |it| {
            !it.starts_with("traced-llc") && !it.starts_with("pipec")
        });
    }
}

#[test]
fn the_guide_lists_every_shared_hook() {
    let page = Page::read("docs/write-a-target.md").text;
    let (_, codegen) = PIPELINE_FILES.iter().find(|(name, _)| *name == "codegen.pipeline").unwrap();
    let hooks = codegen.lines().filter_map(|line| line.trim_start_matches("required ").strip_prefix("hook "));
    let hooks: Vec<String> =
        hooks.map(|hook| format!("`{}`", hook.split([':', '(']).next().unwrap())).collect();
    assert!(hooks.len() > 35, "{hooks:?}");
    assert_has(&page, &hooks.iter().map(String::as_str).collect::<Vec<_>>());
}
