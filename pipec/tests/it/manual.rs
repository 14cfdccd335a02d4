//! The examples in the README and in `docs/pipec.md`, and the links between the pages.

use std::fs;

use test_support::Page;

use crate::support::{PIPEC, Sandbox, project};

#[test]
fn each_command_prints_what_the_manual_shows() {
    Page::read("docs/pipec.md").check_in_shell(&Sandbox::new().path(""), PIPEC, |_| true);
}

#[test]
fn each_command_prints_what_the_readme_shows() {
    // The crates that the other commands run have tests for those.
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(project().join("examples"), sandbox.path("examples")).unwrap();
    Page::read("README.md").check_in_shell(&sandbox.path(""), PIPEC, |command| command.contains("pipec "));
}

#[test]
fn every_link_leads_somewhere() {
    let pages = project().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = pages
        .filter(|page| page.is_file())
        .chain(["README.md", "examples/README.md"].map(|page| project().join(page)));
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let prose: String = fs::read_to_string(&page).unwrap().split("```").step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in targets.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section =
                || fs::read_to_string(&file).unwrap().lines().any(|line| anchor(line) == section);
            if !(file.exists() && (section.is_empty() || has_section())) {
                broken.push(format!("{}: {link}", page.display()));
            }
            links += 1;
        }
    }
    assert!(links > 30 && broken.is_empty(), "{broken:#?}");
}

/// What a link to this line has after `#`, if the line is a heading.
fn anchor(line: &str) -> String {
    let title = line.strip_prefix('#').unwrap_or_default().trim_start_matches('#').trim();
    title.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}
