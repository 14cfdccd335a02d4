//! An option that is set for one `Compiler` does what `llc`'s flag does, or says that it is fixed at set-up.

use crate::library::compile_file;
use crate::support::*;
use pipeline_llvm::{Backend, Compiler, Config, Emit, OptLevel};
use pipeline_runtime::describe::{OptionInfo, OptionType};
use std::collections::{BTreeSet, HashSet};

fn is_fixed(option: &OptionInfo<'_>) -> bool {
    option.docs().trim_end().ends_with("Fixed at set-up.")
}

/// Tries one in `stride` of the options' other values. Options that back ends share are tried on the first.
fn sweep(level: OptLevel, stride: usize) -> usize {
    let known = text(&succeed(LLC, "--help-hidden", &[]).stdout);
    let (mut seen, mut faults, mut tried, mut effects) = (HashSet::new(), Vec::new(), 0, 0);
    for triple in TRIPLES {
        let (definition, input) = (backend(&format!("-mtriple={triple}")).definition(), plain(triple));
        let config = Config::new(triple).level(level).emit(Emit::Assembly);
        let stock = Compiler::new(config.clone()).unwrap();
        let stock_bytes = std::cell::LazyCell::new(|| compile_file(&stock, &input).unwrap());
        for option in definition.options().filter(|option| !is_fixed(option) && option.fixed_at().is_none()) {
            let name = option.name();
            let is_flag = [" ", "="].iter().any(|end| known.contains(&format!("-{name}{end}")));
            let values = match option.ty() {
                _ if !is_flag || !seen.insert(name.to_owned()) => continue,
                OptionType::Bool => vec!["false".to_owned(), "true".to_owned()],
                OptionType::Choice(choices) => choices.to_vec(),
                _ => continue,
            };
            let default = stock.schedule().option(name).unwrap().to_string();
            for value in values.iter().filter(|value| **value != default) {
                tried += 1;
                let spelt = match (name, value.as_str()) {
                    _ if tried % stride != 0 => continue,
                    ("global-isel-abort", "fallback") => "0",
                    ("global-isel-abort", _) => "2",
                    // The flag has no word for this.
                    ("exception-model", "none") => continue,
                    _ => value,
                };
                let theirs = run(LLC, &format!("-mtriple={triple} -{level} -{name}={spelt} -o -"), &[&input]);
                if !theirs.status.success() {
                    continue;
                }
                effects += usize::from(theirs.stdout != *stock_bytes);
                let ours = Compiler::new(config.clone().option(name, value));
                let fault = match ours.and_then(|compiler| compile_file(&compiler, &input)) {
                    Ok(bytes) => difference(&bytes, &theirs.stdout),
                    Err(error) => Some(error.to_string()),
                };
                faults.extend(fault.map(|fault| format!("{triple} {level} {name}={value}: {fault}")));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    effects
}

#[test]
fn a_sample_of_the_options() {
    assert!(sweep(OptLevel::O2, 4) > 5);
}

#[test]
#[ignore = "takes long; run it with compare-all"]
fn every_option() {
    for level in [OptLevel::O2, OptLevel::O1, OptLevel::O0] {
        assert!(sweep(level, 1) > 5);
    }
}

#[test]
fn the_manual_lists_the_options_that_are_fixed() {
    let manual = include_str!("../../../../docs/llvm-library.md");
    let listed = manual.split_once("They are").unwrap().1.split_once("\n\n").unwrap().0;
    let listed: BTreeSet<String> = listed.split('`').skip(1).step_by(2).map(str::to_owned).collect();
    let mut fixed = BTreeSet::new();
    for backend in Backend::ALL {
        fixed.extend(backend.definition().options().filter(is_fixed).map(|option| option.name().to_owned()));
    }
    assert_eq!(listed, fixed);
}
