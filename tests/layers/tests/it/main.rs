//! No module imports one that imports it, directly or through others.
//!
//! A module imports the one that defines an item that it names, whatever re-exports lie between. A folder imports
//! what its files do. Declaring a module, or only re-exporting from it, is no import.

mod modules;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use modules::{Crate, Name};
use walkdir::{DirEntry, WalkDir};

/// A line for each import that is part of a circle.
fn circles(modules: &Crate) -> Vec<String> {
    // An import is an edge between two parts of the innermost module that holds both ends. That module's own file
    // is the part `self`.
    let mut edges: BTreeMap<Name, BTreeMap<Name, String>> = BTreeMap::new();
    for (from, to, path) in modules.imports().filter(|(from, to, _)| from != to) {
        let shared = from.iter().zip(to).take_while(|(from, to)| from == to).count();
        let part = |name: &Name| name.iter().cloned().chain(["self".to_owned()]).take(shared + 1).collect();
        let reason =
            format!("`{}` in {}", path.join("::"), [&["crate".to_owned()], &from[..]].concat().join("::"));
        edges.entry(part(from)).or_default().entry(part(to)).or_insert(reason);
    }
    let reaches = |from: &Name, goal: &Name| {
        let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
        while let Some(part) = next.pop() {
            next.extend(edges.get(part).into_iter().flat_map(BTreeMap::keys).filter(|&to| seen.insert(to)));
        }
        seen.contains(goal)
    };
    let all = edges.iter().flat_map(|(from, tos)| tos.iter().map(move |(to, reason)| (from, to, reason)));
    all.filter(|(from, to, _)| reaches(to, from))
        .map(|(from, to, reason)| format!("{} -> {}: {reason}", from.join("::"), to.join("::")))
        .collect()
}

#[test]
fn no_module_imports_one_that_imports_it() {
    let is_source =
        |entry: &DirEntry| !entry.path().join("CACHEDIR.TAG").exists() && entry.file_name() != "target";
    let files = WalkDir::new("../..").sort_by_file_name().into_iter().filter_entry(is_source);
    let files = files.map(|entry| entry.unwrap().into_path());
    let (mut imports, mut report) = (0, String::new());
    for root in files.filter(|path| path.ends_with("src/lib.rs") || path.ends_with("src/main.rs")) {
        let modules = Crate::parse(&root, &|path| fs::read_to_string(path).ok());
        imports += modules.imports().filter(|(from, to, _)| from != to).count();
        let folder = root.parent().unwrap().strip_prefix("../..").unwrap().display();
        report.extend(circles(&modules).iter().map(|line| format!("{folder}: {line}\n")));
    }
    assert!(imports > 1000, "only {imports} imports were found");
    assert!(report.is_empty(), "these imports form circles:\n{report}");
}

/// The edges in circles, for a crate whose files are each `NAME = TEXT` on a line.
fn found(files: &str) -> String {
    let read = |path: &Path| {
        let mut files = files.lines().filter_map(|line| line.trim().split_once(" = "));
        files.find(|(name, _)| path == Path::new(name).with_extension("rs")).map(|(_, text)| text.to_owned())
    };
    let lines = circles(&Crate::parse(Path::new("lib.rs"), &read));
    lines.iter().map(|line| line.split_once(": ").unwrap().0).collect::<Vec<_>>().join(", ")
}

#[test]
fn every_way_to_name_an_item_is_an_import() {
    for a in [
        "use crate::b::B;",
        "use super::b::{self as other};",
        "use crate::b::*;",
        "use crate::Renamed;",
        "use crate::inline::B;",
        "fn f() { crate::b::B::new(); }",
        "fn f() { use crate::{b::B}; }",
        "fn f() { json!({ 1: crate::b::B }); }",
        "fn f() { crate::exported!(); }",
        "pub use crate::b::B; struct Uses(B);",
    ] {
        let files = format!(
            "lib = mod a; mod b; pub use b::B as Renamed; mod inline {{ pub use crate::b::*; }}
             a = pub struct A; {a}
             b = use crate::a::A; pub struct B; #[macro_export] macro_rules! exported {{ () => {{}} }}"
        );
        assert_eq!(found(&files), "a -> b, b -> a", "{a}");
    }
}

#[test]
fn circles_may_be_long_or_pass_through_folders() {
    let long = "lib = mod a; mod b; mod c; mod d;
        a = use crate::b;
        b = use crate::c;
        c = use crate::{a, d};
        d = struct D;";
    assert_eq!(found(long), "a -> b, b -> c, c -> a");
    let folder = "lib = mod a; mod b;
        a/mod = mod low; mod high; pub use low::Low;
        a/low = pub struct Low;
        a/high = use crate::b::B;
        b = pub struct B(crate::a::Low);";
    assert_eq!(found(folder), "a -> b, b -> a");
    let parent = "lib = mod a; struct Shared; fn f() { a::f() }
        a = use super::Shared; pub fn f() {}";
    assert_eq!(found(parent), "a -> self, self -> a");
}

#[test]
fn a_re_export_is_no_circle() {
    let files = "lib = mod a; mod b; pub use a::A; pub use b::B; fn f(a: u8) { a; }
        a = pub struct A(crate::B);
        b = pub struct B; #[cfg(test)] mod tests { use crate::A; }";
    assert_eq!(found(files), "");
}
