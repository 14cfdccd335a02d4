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
