//! What the documentation tests cannot see: the tutorial's length, its other files and its sessions.

use std::process::Command;

use test_support::Page;

const TUTORIAL: &str = "docs/tutorial.md";
const RUNTIME: &str = "docs/runtime.md";

#[test]
fn the_first_pipeline_takes_under_60_lines() {
    let page = Page::read(TUTORIAL);
    let files = [
        page.blocks("toml")[0],
        page.versions("src/lib.rs")[0],
        page.versions("tiny.pipeline")[0],
        page.versions("src/main.rs")[0],
    ];
    let lines = files.iter().flat_map(|file| file.lines()).filter(|line| !line.trim().is_empty()).count();
    assert!(lines < 60, "{lines} lines");
}

#[test]
fn the_examples_run_on_the_tutorials_pipeline_file() {
    assert_eq!(Page::read(TUTORIAL).versions("tiny.pipeline"), [include_str!("../../tiny.pipeline")]);
}

#[test]
fn no_example_is_exempt_from_running() {
    let pages = [TUTORIAL, RUNTIME].map(Page::read);
    for fence in pages.iter().flat_map(|page| page.text.lines()).filter_map(|line| line.strip_prefix("```")) {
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
        assert!(Page::read(RUNTIME).text.contains(&format!("\n| `{feature}` |")), "{feature}");
    }
}

#[test]
fn the_commands_print_what_the_tutorial_shows() {
    // The first command runs the first program, and the others the last.
    let mut programs = [env!("CARGO_BIN_EXE_tutorial-first")].into_iter();
    let commands = Page::read(TUTORIAL).check(|command| {
        let arguments =
            command.strip_prefix("cargo run")?.split(' ').skip_while(|&word| word != "--").skip(1);
        let program = programs.next().unwrap_or(env!("CARGO_BIN_EXE_tutorial-flags"));
        let output = Command::new(program).args(arguments).output().unwrap();
        assert_eq!(output.status.success(), !output.stderr.starts_with(b"error"), "{command}");
        Some(String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
    });
    assert!(commands >= 5);
}
