//! The manual shows what `pipe-llc` does. The example crate tests the commands that run it instead.

use crate::page;
use crate::support::*;
use pipeline_llvm::PIPELINE_FILES;

#[test]
fn every_command_gives_what_is_shown() {
    for name in ["pipe-llc.md", "write-a-target.md"] {
        let page = page::read(name);
        let commands = page.matches("\n$ ").count() - page.matches("\n$ traced-llc").count();
        assert_eq!(page::check(&page, PIPE_LLC), commands, "{name}");
    }
}

#[test]
fn the_guide_lists_every_shared_hook() {
    let page = page::read("write-a-target.md");
    let (_, codegen) = PIPELINE_FILES.iter().find(|(name, _)| *name == "codegen.pipeline").unwrap();
    let hooks = codegen.lines().filter_map(|line| line.trim_start_matches("required ").strip_prefix("hook "));
    let hooks: Vec<String> = hooks.map(|hook| format!("`{}`", hook.split(':').next().unwrap())).collect();
    assert!(hooks.len() > 35, "{hooks:?}");
    assert_has(&page, &hooks.iter().map(String::as_str).collect::<Vec<_>>());
}
