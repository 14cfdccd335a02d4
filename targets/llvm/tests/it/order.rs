//! The resolved passes are those of `llc -debug-pass=Structure`, in order and nesting.

use crate::support::*;
use std::collections::HashMap;

const MANAGERS: [(&str, &str); 4] = [
    ("FunctionPass Manager", "function"),
    ("Call Graph SCC Pass Manager", "cgscc"),
    ("Loop Pass Manager", "loop"),
    ("Region Pass Manager", "region"),
];

/// `llc` lists these wherever a pass requires them, as well as where a pipeline names them.
const ON_DEMAND: [&str; 6] =
    ["basic-aa", "lcssa", "loop-simplify", "machine-loops", "livevars", "unreachable-mbb-elimination"];

/// The titles of the analyses that `llc` lists among its passes.
const ANALYSES: &str = include_str!("../inputs/analyses.txt");

/// A line for each walk and each pass, indented by its depth.
fn ours(flags: &str) -> Vec<String> {
    let (mut lines, mut open) = (Vec::new(), Vec::new());
    for word in ask(&format!("{flags} --print-pipeline=llvm")).trim().split_inclusive([',', '(', ')']) {
        let name = word.split([',', '(', ')', '<']).next().unwrap();
        // A function has one machine function, so `llc` shows no walk for it.
        if !["", "machine-function"].contains(&name) && !ON_DEMAND.contains(&name) {
            lines.push(" ".repeat(open.iter().filter(|&&walk| walk != "machine-function").count()) + name);
        }
        match word.chars().last() {
            Some('(') => open.push(if name == "machine-function" { "machine-function" } else { "other" }),
            Some(')') => drop(open.pop()),
            _ => {}
        }
    }
    lines
}

fn theirs(flags: &str) -> Vec<String> {
    let declarations = ask(&format!("{flags} --print-declarations"));
    let mut names: HashMap<&str, Vec<&str>> = HashMap::new();
    for line in declarations.lines().rev() {
        let (name, title) =
            (line["pass ".len()..].split(':').next().unwrap(), line.split_once(" // ").unwrap().1);
        names.entry(title).or_default().push(name);
    }
    let listing =
        text(&succeed(LLC, &format!("{flags} -debug-pass=Structure /dev/null -o /dev/null"), &[]).stderr);
    let listing =
        listing.split_once("  ModulePass Manager\n").unwrap().1.split("Pass Arguments").next().unwrap();
    let (mut lines, mut deepest) = (Vec::<String>::new(), 0);
    for line in listing.lines() {
        let (title, depth) = (line.trim(), (line.len() - line.trim_start().len()) / 2 - 2);
        // Deeper than that are the analyses that a module pass asks for as it runs.
        if depth > deepest {
            continue;
        }
        let walk = MANAGERS.iter().find(|(manager, _)| *manager == title).map(|(_, walk)| *walk);
        deepest = depth + usize::from(walk.is_some());
        // Several passes can share a title. The last of them stands for any further ones.
        let pass = names
            .get_mut(title)
            .and_then(|names| if names.len() > 1 { names.pop() } else { names.last().copied() });
        match walk.or(pass) {
            Some(name) if ON_DEMAND.contains(&name) => {}
            // A second selector requires it again.
            Some("stack-protector") if lines.iter().any(|line| line.trim() == "stack-protector") => {}
            None if ANALYSES.lines().any(|analysis| analysis == title) || title == "DummyCGSCCPass" => {}
            name => lines.push(" ".repeat(depth) + name.unwrap_or(title)),
        }
    }
    lines
}

#[track_caller]
fn check(flags: &str) {
    let (ours, theirs) = (ours(flags), theirs(flags));
    assert!(theirs.len() > 30, "{flags}: {theirs:?}");
    let at = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at));
    assert_eq!(at.map(|at| (ours.get(at), theirs.get(at))), None, "{flags}");
}

#[test]
fn every_target_and_level() {
    for level in LEVELS {
        TRIPLES.iter().for_each(|triple| check(&format!("-mtriple={triple} {level}")));
        for triple in WITH_GLOBAL_ISEL {
            check(&format!("-mtriple={triple} {level} {FALLBACK}"));
            check(&format!("-mtriple={triple} {level} -global-isel -global-isel-abort=1"));
        }
        for cpu in ["gfx90a", "gfx1100"] {
            check(&format!("-mtriple={AMDGPU} -mcpu={cpu} {level}"));
        }
    }
}

#[test]
fn other_triples() {
    for triple in OTHER_TRIPLES {
        check(&format!("-mtriple={triple} -O0"));
        check(&format!("-mtriple={triple} -O2"));
    }
}

#[test]
fn flags_that_change_the_nesting() {
    for triple in TRIPLES {
        check(&format!("-mtriple={triple} -enable-ipra -split-static-data -emulated-tls"));
    }
    check(&format!("-mtriple={AMDGPU} -enable-ipra=false"));
    check(&format!("-mtriple={X86} -enable-machine-outliner -enable-ipra"));
    check(&format!(
        "-mtriple={AARCH64} -enable-machine-outliner=never -stack-tagging-use-stack-safety=false"
    ));
}

#[test]
fn the_comparison_sees_a_missing_pass_and_a_split_walk() {
    let (folder, flags) = (Folder::new(), format!("-mtriple={X86}"));
    assert_ne!(ours(&format!("{flags} --disable-pass machine-sink")), theirs(&flags));
    let split = folder.target("x86", "", "insertAfter machine-sink { barrier module; }");
    assert_ne!(ours(&format!("{flags} {split}")), theirs(&flags));
}
