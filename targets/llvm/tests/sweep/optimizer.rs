//! What is particular to a sweep of the optimizer, whose subject is a back end's joined target.

use pipeline_llvm::PIPELINE_FILES;
use pipeline_runtime::describe::Step;
use pipeline_runtime::{Schedule, Settings};
use std::process::Command;

/// The starts of the names of passes that are not added.
const LEFT_OUT: [&str; 3] = [
    // They are meant to change what the program does, or what it links with.
    "asan dfsan hwasan msan nsan rtsan tsan tysan memprof sancov insert-gcov pgo-instr instrprof ctx-instr \
     internalize hipstdpar lower-invoke sjlj-eh-prepare metarenamer",
    // They need a file, and say so.
    "sample-profile function-import inliner-ml-advisor require<ir2vec-vocab>",
    // They are for testing LLVM, or only show something.
    "free-machine unify-loop trigger- prof-inject prof-verify print dot- view-",
];

/// How many of the schedule's passes are the optimizer's, if it has one. They come first.
pub fn length(schedule: &Schedule) -> Option<usize> {
    fn count(step: Step<'_>) -> usize {
        if let Step::Block(block) = step { block.steps().map(count).sum() } else { 1 }
    }
    let first = schedule.steps().next()?;
    matches!(&first, Step::Block(block) if block.head().name() == "optimizer").then(|| count(first))
}

pub fn owns_file(name: &str) -> bool {
    name.starts_with("optimize")
}

/// A schedule for each pass that `opt` lists, at each level that it is declared for.
pub fn catalogue() -> Vec<Schedule> {
    let listed = Command::new("opt-22").arg("--print-passes").output().expect("see install-deps").stdout;
    let listed = String::from_utf8_lossy(&listed).to_lowercase();
    let has = |name: &str, level: &str| {
        let sections = listed.split_inclusive(":\n").collect::<Vec<_>>();
        let is_it = |line: &str| line.trim().split('<').next() == name.split('<').next();
        // Each piece ends with the heading of the next.
        sections.windows(2).any(|pair| {
            let heading = pair[0].lines().last().unwrap_or_default();
            heading.starts_with(level.trim_end_matches("-mssa"))
                && (name.contains('<') || heading.contains("passes") && pair[1].lines().any(is_it))
        })
    };
    let is_wanted = |(name, level): &(String, String)| {
        has(name, level)
            && !LEFT_OUT
                .iter()
                .flat_map(|names| names.split_whitespace())
                .any(|start| name.starts_with(start))
    };
    let steps = declared().filter(is_wanted).map(|(name, level)| match level.as_str() {
        "module" => format!("{name:?};"),
        "cgscc" | "function" => format!("{level} {{ {name:?}; }}"),
        _ => format!("function {{ {level} {{ {name:?}; }} }}"),
    });
    let (registry, steps) = (pipeline_llvm::registry(), steps.collect::<Vec<_>>());
    // Each has the input that it needs in a pipeline of its own, but few need anything.
    let load = |steps: &[String]| {
        let text =
            format!("import \"optimize-passes.pipeline\"; pipeline all: module {{ {} }}", steps.concat());
        registry.load_text(&text, "all").ok()?.schedule(Settings::new()).ok()
    };
    let (mut schedules, mut left) = (Vec::new(), vec![&steps[..]]);
    while let Some(part) = left.pop() {
        match load(part) {
            Some(schedule) => schedules.push(schedule),
            None if part.len() > 1 => left.extend(part.chunks(part.len().div_ceil(2))),
            None => println!("`{}` cannot stand alone, and is not added", part[0]),
        }
    }
    schedules
}

/// The name and level of each pass that the optimizer can see.
fn declared() -> impl Iterator<Item = (String, String)> {
    let files = ["passes.pipeline", "optimizer.pipeline", "optimize-passes.pipeline"];
    let texts = PIPELINE_FILES.iter().filter(move |(name, _)| files.contains(name)).map(|(_, text)| text);
    let code: String =
        texts.flat_map(|text| text.lines()).filter(|line| !line.trim().starts_with("//")).collect();
    // Without the parameters.
    let code: String = code.split(['(', ')']).step_by(2).collect();
    let mut found = Vec::new();
    for item in code.split(';').filter_map(|item| item.trim_start_matches("required ").strip_prefix("pass "))
    {
        let (names, rest) = item.split_once(':').expect("a pass has levels");
        for level in rest.split('|').filter_map(|part| part.split_whitespace().next()) {
            found.extend(names.split(',').map(|name| (name.trim().replace('"', ""), level.to_owned())));
        }
    }
    // That one is the back ends'.
    found.into_iter().filter(|(name, level)| (name.as_str(), level.as_str()) != ("licm", "loop"))
}

/// How to write a step of one level at a place of another. No barrier can split the adaptors that most places are in.
pub fn nested(step: &str, level: &str, place: &str) -> Option<String> {
    let depth = |level| ["module", "cgscc", "function"].iter().position(|&known| known == level).unwrap_or(3);
    match (depth(level), depth(place)) {
        _ if level == place => Some(step.to_owned()),
        (3, 0 | 1) => Some(format!("function {{ {level} {{ {step} }} }}")),
        (own, outer) => (own > outer).then(|| format!("{level} {{ {step} }}")),
    }
}
