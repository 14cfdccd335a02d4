//! Each back end is its `.pipeline` file, and a draft can stand in for that.

use crate::support::*;
use pipeline_llvm::Backend;
use pipeline_runtime::Settings;
use std::collections::BTreeSet;

/// The passes that cannot be made by name, each with LLVM's title.
const UNLISTED: &str = include_str!("../inputs/unlisted.txt");

#[test]
fn every_target_of_llc_has_a_back_end_and_a_triple_to_test_it() {
    let version = text(&succeed(LLC, "--version", &[]).stdout);
    let targets = version.split_once("Registered Targets:\n").unwrap().1.lines();
    let found: BTreeSet<&str> = targets
        .map(|line| backend(&format!("-march={}", line.split_whitespace().next().unwrap())).name())
        .collect();
    assert_eq!(found, Backend::ALL.iter().map(|backend| backend.name()).collect());
    assert_eq!(found, TRIPLES.iter().map(|triple| backend(&format!("-mtriple={triple}")).name()).collect());
}

#[test]
fn the_enum_says_what_the_files_say() {
    for backend in Backend::ALL {
        let schedule = backend.definition().schedule(Settings::new()).unwrap();
        assert_eq!(schedule.name(), backend.name());
        assert_eq!(schedule.option("architectures").unwrap().to_string(), backend.architectures().join(" "));
    }
    assert_eq!(
        [Backend::Aarch64 as usize, Backend::X86 as usize],
        [0, 6],
        "the released variants stay first"
    );
}

/// A pass with no registry entry takes the name of the step at its place, so no run would notice two swapped names.
#[test]
fn passes_that_llvm_does_not_name_keep_their_names() {
    let mut found = BTreeSet::new();
    for triple in TRIPLES {
        let listing = ask(&format!("-mtriple={triple} --list-passes"));
        let listed: BTreeSet<&str> = listing.lines().flat_map(|line| line.split(' ').next()).collect();
        for line in ask(&format!("-mtriple={triple} -O3 --print-declarations")).lines() {
            let name = line["pass ".len()..].split(':').next().unwrap();
            if !listed.contains(name) {
                found.insert(format!("{name}: {}", line.split_once(" // ").unwrap().1.trim()));
            }
        }
    }
    let expected: BTreeSet<String> = UNLISTED.lines().map(str::to_owned).collect();
    let differing: Vec<&str> = found.symmetric_difference(&expected).map(String::as_str).collect();
    assert!(differing.is_empty(), "unlisted.txt differs in:\n{}", differing.join("\n"));
}

/// The flag that loads a draft for this triple.
fn drafted(folder: &Folder, triple: &str, edit: impl Fn(String) -> String) -> String {
    let draft = succeed(PIPE_LLC, &format!("-mtriple={triple} --draft-backend"), &[]);
    assert_eq!(text(&draft.stderr), "", "{triple}");
    let draft = text(&draft.stdout);
    let name = draft.split_once("\ntarget ").unwrap().1.split(' ').next().unwrap().to_owned();
    format!("--backend={}:{name}", folder.write("draft.pipeline", edit(draft)))
}

/// Between them they have passes of every level, several allocators, and passes of `codegen` left out.
#[test]
fn drafts_give_llcs_bytes() {
    let folder = Folder::new();
    for (triple, level) in [(X86, "-O1"), (AMDGPU, "-O2"), (AARCH64, "-O0"), (POWERPC, "-O3")] {
        let ours = compile(PIPE_LLC, level, &[&drafted(&folder, triple, |text| text), &plain(triple)]);
        assert_eq!(difference(&ours, &compile(LLC, level, &[&plain(triple)])), None, "{triple}");
    }
}

#[test]
fn a_draft_that_does_not_load_comes_with_the_reason() {
    let draft = succeed(PIPE_LLC, &format!("-mtriple={NVPTX} --draft-backend"), &[]);
    assert_has(&text(&draft.stdout), &["replacePass", "nvptx-isel"]);
    assert_has(&text(&draft.stderr), &["warning: this draft needs an edit", "requires `NoVRegs`"]);
}

#[test]
fn a_back_end_must_list_llcs_passes_for_its_triple() {
    let folder = Folder::new();
    let refused = |from: &str, to: &str| {
        refusal("", &[&drafted(&folder, SPARC, |text| text.replacen(from, to, 1)), &plain(SPARC)])
    };
    assert_has(&refused("Filler;", ""), &["llc would run"]);
    assert_has(
        &refused("Filler;", "machine-cp;"),
        &["llc would run `Filler` where `sparcv9` has `machine-cp`"],
    );
    assert_has(&refused("= \"sparcv9\"", "= \"sparc\""), &["no back end for the triple", "lack `sparcv9`"]);
    assert_has(&refusal("--backend=draft.pipeline", &[&plain(SPARC)]), &["FILE:NAME"]);
}
