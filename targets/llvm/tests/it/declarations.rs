//! Each pass is declared with the level and the properties that LLVM's pass object reports. It may require more.

use crate::support::*;
use pipeline_llvm::Backend;
use pipeline_runtime::{Instance, Schedule, Settings};
use std::collections::BTreeSet;

const OF_LLVM: [&str; 7] =
    ["IsSSA", "NoPHIs", "TracksLiveness", "NoVRegs", "Legalized", "RegBankSelected", "Selected"];

/// What a pass does to those without LLVM declaring it.
fn undeclared(pass: &str) -> &'static [&'static str] {
    match pass {
        "phi-node-elimination" => &["destroys IsSSA"],
        "wasm-cfg-sort" | "mips-delay-slot-filler" | "sparc-delay-slot-filler" => {
            &["destroys TracksLiveness"]
        }
        _ if pass == "irtranslator" || pass.ends_with("-isel") && pass != "finalize-isel" => {
            &["provides IsSSA", "provides TracksLiveness"]
        }
        _ => &[],
    }
}

/// A pass's name and level, and each of its effects.
type Facts = BTreeSet<String>;

fn reported(line: &str) -> Facts {
    let (head, rest) = line.split(';').next().unwrap().split_once(": ").unwrap();
    let mut words = rest.split([' ', ',']).filter(|word| !word.is_empty());
    let mut facts = Facts::from([format!("{head}: {}", words.next().unwrap())]);
    let mut clause = "";
    for word in words {
        match word {
            "requires" | "provides" | "destroys" => clause = word,
            _ => drop(facts.insert(format!("{clause} {word}"))),
        }
    }
    facts.extend(undeclared(&head["pass ".len()..]).iter().map(|&fact| fact.to_owned()));
    facts
}

/// Without our own properties, and without the requirements that are not among the `reported` ones.
fn declared(pass: &Instance<'_>, reported: &Facts) -> Facts {
    let mut facts = Facts::new();
    facts.extend(pass.requires().map(|property| format!("requires {property}")));
    facts.retain(|fact| reported.contains(fact));
    facts.extend(pass.provides().map(|property| format!("provides {property}")));
    facts.extend(pass.destroys().map(|property| format!("destroys {property}")));
    facts.retain(|fact| fact.split(' ').any(|word| OF_LLVM.contains(&word)));
    facts.insert(format!("pass {}: {}", pass.name(), pass.level()));
    facts
}

fn schedule(triple: &str, flags: &str) -> Schedule {
    let mut settings = Settings::new();
    for line in ask(&format!("-mtriple={triple} {flags} --list-options"))
        .lines()
        .filter(|line| !line.starts_with(' '))
    {
        let rest = line.split_once(" = ").unwrap().1;
        let value = rest.strip_prefix('"').map_or(rest.split(' ').next(), |text| text.split('"').next());
        settings.set(line.split(':').next().unwrap(), value.unwrap());
    }
    let family = settings.iter().find(|(option, _)| *option == "triple-family").unwrap().1;
    let backend = Backend::ALL.iter().find(|backend| backend.architectures().contains(&family)).unwrap();
    backend.definition().schedule(settings).unwrap()
}

#[test]
fn every_declared_pass_matches_llvm() {
    let mut cases: Vec<(&str, String)> =
        OTHER_TRIPLES.iter().map(|&triple| (triple, "-O3".to_owned())).collect();
    for level in LEVELS {
        cases.extend(TRIPLES.map(|triple| (triple, level.to_owned())));
        cases.extend(WITH_GLOBAL_ISEL.map(|triple| (triple, format!("{level} {FALLBACK}"))));
    }
    let rare = [
        (X86, "-regalloc=basic -enable-implicit-null-checks -early-live-intervals -enable-fs-discriminator"),
        (X86, "-regalloc=pbqp -basic-block-sections=/dev/null -split-machine-functions -split-static-data"),
        (
            X86,
            "-exception-model=sjlj -gc-empty-basic-blocks -enable-global-merge-func -enable-jmc-instrument",
        ),
        (AMDGPU, "-global-isel -new-reg-bank-select -amdgpu-set-wave-priority -sgpr-regalloc=fast"),
        (
            AARCH64,
            "-aarch64-new-sme-abi=0 -aarch64-enable-simd-scalar -aarch64-enable-pipeliner -homogeneous-prolog-epilog",
        ),
        (ARM, "-thread-model=single"),
        (POWERPC, "-O3 -enable-ppc-gen-scalar-mass -enable-ppc-prefetching -enable-ppc-branch-coalesce"),
        (MIPS, "-mattr=+mips16 -mips-os16 -mfix4300"),
        (HEXAGON, "-enable-hexagon-vector-print"),
        (WASM, "-wasm-enable-sjlj -exception-model=wasm"),
    ];
    cases.extend(rare.map(|(triple, flags)| (triple, flags.to_owned())));

    let mut compared = BTreeSet::new();
    for (triple, flags) in cases {
        let schedule = schedule(triple, &flags);
        let lines = ask(&format!("-mtriple={triple} {flags} --print-declarations"));
        assert_eq!(lines.lines().count(), schedule.passes().len());
        for (line, pass) in lines.lines().zip(schedule.passes()) {
            let reported = reported(line);
            assert_eq!(declared(&pass, &reported), reported, "{triple} {flags}");
            compared.insert(pass.name().to_owned());
        }
    }
    let definitions: Vec<_> = Backend::ALL.iter().map(|backend| backend.definition()).collect();
    let all: BTreeSet<String> =
        definitions.iter().flat_map(|each| each.pass_names()).map(str::to_owned).collect();
    assert_eq!(all.difference(&compared).collect::<Vec<_>>(), [""; 0], "never compared");
    assert!(compared.len() > 550, "{}", compared.len());
}

#[test]
fn the_comparison_sees_a_wrong_level_and_a_wrong_property() {
    let schedule = schedule(X86, "");
    let agrees =
        |line| declared(&schedule.find("machine-cse").unwrap()[0], &reported(line)) == reported(line);
    assert!(agrees("pass machine-cse: machine-function requires IsSSA;"));
    assert!(!agrees("pass machine-cse: function requires IsSSA;"));
    assert!(!agrees("pass machine-cse: machine-function provides IsSSA;"));
    assert!(!agrees("pass machine-cse: machine-function requires IsSSA, NoVRegs;"));
}

/// Each pass of a stock file, with its first level and the rest of its declaration.
fn passes_of(file: &str) -> Vec<(String, String, String)> {
    let texts = pipeline_llvm::PIPELINE_FILES.iter().filter(|(name, _)| *name == format!("{file}.pipeline"));
    let lines = texts.flat_map(|(_, text)| text.lines()).filter(|line| !line.trim().starts_with("//"));
    // Without the parameters.
    let code: String = lines.collect::<Vec<_>>().join(" ").split(['(', ')']).step_by(2).collect();
    let items = code.split([';', '}']).map(|item| item.trim().trim_start_matches("required "));
    let mut found = Vec::new();
    for (names, rest) in items.filter_map(|item| item.strip_prefix("pass ")?.split_once(':')) {
        let words: Vec<_> = rest.split_whitespace().collect();
        let pass = |name: &str| (name.trim().replace('"', ""), words[0].to_owned(), words.join(" "));
        found.extend(names.split(',').map(pass));
    }
    found
}

#[test]
fn a_pass_that_one_manager_lacks_is_declared_on_the_others_side() {
    let back_ends = Backend::ALL.iter().map(|backend| (backend.name(), backend.architectures()[0]));
    let mut counts = [0; 4];
    for (file, triple) in back_ends.chain([("passes", X86)]) {
        for (name, level, rest) in passes_of(file).into_iter().filter(|pass| pass.1 != "machine-function") {
            let text = if level == "loop" { format!("loop({name})") } else { name.clone() };
            let flags = format!("-mtriple={triple} -passes={text} -disable-output /dev/null");
            let is_lacking = self::text(&run("opt-22", &flags, &[]).stderr).contains("unknown");
            assert_eq!(rest.contains("outside optimizer"), is_lacking, "{name} in {file}");
            counts[usize::from(is_lacking)] += 1;
        }
        let passes = passes_of(&format!("optimize-{file}"));
        let listed =
            if passes.is_empty() { String::new() } else { ask(&format!("-mtriple={triple} --list-passes")) };
        // The level says it for those.
        for (name, _, rest) in passes.into_iter().filter(|pass| pass.1 != "loop-mssa") {
            let is_lacking = !listed.lines().any(|line| line.split(' ').next() == Some(&name));
            assert_eq!(rest.contains("inside optimizer"), is_lacking, "{name} in optimize-{file}");
            counts[2 + usize::from(is_lacking)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 15), "{counts:?}");
}
