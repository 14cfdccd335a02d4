//! Replays what the fuzzers found, and shows that the invariants reach past the first error.

use std::fs;
use std::path::Path;

#[test]
fn each_finding_holds() {
    let findings = Path::new(env!("CARGO_MANIFEST_DIR")).join("findings");
    for folder in fs::read_dir(findings).unwrap().map(|entry| entry.unwrap().path()) {
        let (_, invariant) = invariants::ALL.iter().find(|(name, _)| folder.ends_with(name)).unwrap();
        for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            println!("{}", file.display());
            invariant(&fs::read(file).unwrap());
        }
    }
}

#[test]
fn valid_input_is_accepted_and_other_input_is_not() {
    for (name, invariant) in invariants::ALL {
        let valid = match name {
            "importer" => "globalopt,cgscc(devirt<4>(inline,function<eager-inv>(sroa<modify-cfg>)))",
            _ => include_str!("../../users/tests/inputs/names.pipeline"),
        };
        assert!(invariant(valid.as_bytes()), "{name}");
        assert!(!invariant(format!("{valid}(").as_bytes()), "{name}");
    }
}

/// Each seed is valid, and so are many of its mutants. `MUTANTS` gives their number for a longer search.
#[test]
fn the_seeds_and_their_mutants_hold() {
    let count = std::env::var("MUTANTS").map_or(16, |count| count.parse().unwrap());
    let (mut tried, mut accepted) = (0, 0);
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds")).unwrap() {
        let path = file.unwrap().path();
        let mut valid = fs::read_to_string(&path).unwrap();
        assert!(invariants::checker(valid.as_bytes()) && invariants::formatter(valid.as_bytes()), "{path:?}");
        let rng = &mut fastrand::Rng::with_seed(valid.len() as u64);
        let original = valid.clone();
        for round in 0..count {
            // A mutant that is accepted is mutated further, for a while.
            if round % 40 == 0 {
                valid.clone_from(&original);
            }
            let Some(mutant) = invariants::mutated(&valid, rng) else { continue };
            let holds = std::panic::catch_unwind(|| invariants::checker(mutant.as_bytes()));
            tried += 1;
            if holds.unwrap_or_else(|_| panic!("for this mutant of {path:?}:\n{mutant}")) {
                (valid, accepted) = (mutant, accepted + 1);
            }
        }
    }
    assert!(accepted * 10 > tried && accepted * 10 < tried * 9, "{accepted} of {tried} were accepted");
}

#[test]
fn damaged_files_keep_all_of_their_text_in_the_tree() {
    let source = include_str!("../../users/tests/inputs/names.pipeline");
    let scraps: Vec<_> =
        "{~}~;~(~)~<~[~\"~\\~/*~*/~// c\n~/* c */~#~\n~\npass ~ else ~ if ~“~\u{a0}~–~；~\x0c"
            .split('~')
            .collect();
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let mut accepted = 0;
    for seed in 0..400 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text: String = lines.iter().skip(rng.usize(..lines.len())).take(20).copied().collect();
        for _ in 0..rng.usize(..4) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..3));
            text.replace_range(start..end, scraps[rng.usize(..scraps.len())]);
        }
        println!("seed {seed}");
        let is_valid = invariants::parser(text.as_bytes());
        assert_eq!(invariants::formatter(text.as_bytes()), is_valid);
        accepted += usize::from(is_valid);
    }
    assert!((10..390).contains(&accepted), "only one kind of file was tried");
}

/// The grammar has to match any text, so no gap may be left between its tokens.
#[test]
fn every_short_text_has_a_tree() {
    let pieces = [
        "r", "#", "1", "-", "::", "\"", "\\", "'", "/", "*", "\n", "\r", " ", "{", "}", ";", "é", "“", "–",
        "\0",
    ];
    for start in ["\n", "hook h: m {\n"] {
        for (a, b) in pieces.iter().flat_map(|a| pieces.map(|b| (a, b))) {
            pieces.iter().for_each(|c| _ = invariants::parser(format!("{start}{a}{b}{c}").as_bytes()));
        }
    }
}
