//! What the documentation tests cannot see: the tutorial's length, its other files and its sessions.

#[path = "../../blocks.rs"]
mod blocks;

use std::process::Command;

use blocks::{blocks, versions};

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");
const RUNTIME: &str = include_str!("../../../../docs/runtime.md");

#[test]
fn the_first_pipeline_takes_under_60_lines() {
    let files = [
        blocks(TUTORIAL, "toml")[0],
        versions(TUTORIAL, "rust", "src/lib.rs")[0],
        versions(TUTORIAL, "pipeline", "tiny.pipeline")[0],
        versions(TUTORIAL, "rust", "src/main.rs")[0],
    ];
    let lines = files.iter().flat_map(|file| file.lines()).filter(|line| !line.trim().is_empty()).count();
    assert!(lines < 60, "{lines} lines");
}

#[test]
fn the_examples_run_on_the_tutorials_pipeline_file() {
    assert_eq!(versions(TUTORIAL, "pipeline", "tiny.pipeline"), [include_str!("../../tiny.pipeline")]);
}

#[test]
fn no_example_is_exempt_from_running() {
    for fence in
        [TUTORIAL, RUNTIME].iter().flat_map(|page| page.lines()).filter_map(|line| line.strip_prefix("```"))
    {
        assert!(["", "rust", "toml", "pipeline", "console"].contains(&fence), "```{fence}");
    }
}

#[test]
fn the_reference_lists_every_feature() {
    let manifest = include_str!("../../../../runtime/Cargo.toml");
    let (_, features) = manifest.split_once("[features]\n").unwrap();
    let features =
        features.lines().take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with('#'));
    let features: Vec<&str> = features.filter_map(|line| Some(line.split_once(" = ")?.0)).collect();
    assert!(features.contains(&"macros"), "{features:?}");
    for feature in features {
        assert!(RUNTIME.contains(&format!("\n| `{feature}` |")), "{feature}");
    }
}

#[test]
fn the_commands_print_what_the_tutorial_shows() {
    let programs = [env!("CARGO_BIN_EXE_tutorial-first"), env!("CARGO_BIN_EXE_tutorial-flags")];
    let mut shown = blocks(TUTORIAL, "console");
    shown.retain(|block| block.starts_with("$ cargo run"));
    assert_eq!(shown.len(), programs.len());
    for (program, shown) in programs.into_iter().zip(shown) {
        let mut actual = String::new();
        for command in shown.lines().filter(|line| line.starts_with("$ ")) {
            let arguments = command.split(' ').skip_while(|&word| word != "--").skip(1);
            let output = Command::new(program).args(arguments).output().unwrap();
            let (reports, result) =
                (String::from_utf8_lossy(&output.stderr), String::from_utf8_lossy(&output.stdout));
            assert_eq!(output.status.success(), !reports.starts_with("error"), "{command}");
            actual += &format!("{command}\n{reports}{result}");
        }
        assert_eq!(actual, shown);
    }
}
