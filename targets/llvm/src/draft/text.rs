//! A draft as a `.pipeline` file.

use super::edits::{Declaration, Edit, Edits, LEVELS, Step};
use super::template::{self, Slot};

/// Conditions with the levels at which they hold.
const CONDITIONS: [(&str, u8); 4] =
    [("opt > O0", 0b1110), ("opt > O1", 0b1100), ("opt < O2", 0b0011), ("opt < O3", 0b0111)];

pub fn write(architecture: &str, triple: &str, edits: &Edits) -> String {
    let mut body = vec![format!("set architectures = \"{architecture}\";"), String::new()];
    let mut overridden = Vec::new();
    for edit in edits.slots.iter().filter(|edit| !edit.steps.is_empty() || edit.removed != 0) {
        body.extend(match &edit.slot {
            Slot::Start(hook) | Slot::End(hook) if overridden.contains(&hook) => continue,
            Slot::Start(hook) | Slot::End(hook) => {
                overridden.push(hook);
                block(&format!("override {hook}"), hook_steps(hook, edits))
            }
            Slot::After(anchor) => block(&format!("insertAfter {anchor}"), steps(&edit.steps, edit.reached)),
            Slot::Instead(anchor) => {
                let replacement = block(&format!("replacePass {anchor}"), steps(&edit.steps, edit.removed));
                only_at(edit.removed, edit.reached, replacement)
            }
        });
    }
    let target = block(&format!("target {architecture} extends codegen"), body).join("\n");
    let declarations: String = edits.declarations.iter().map(declaration).collect();
    format!(
        "// Drafted from the passes that LLVM lists for {triple:?} at each level. It knows nothing of
// other triples and flags. Passes that run at O0 are taken to be `required`.
import \"codegen.pipeline\";\n\n{target}\n\n{declarations}"
    )
}

fn declaration(Declaration { name, title, signature, selects, levels }: &Declaration) -> String {
    let required = if levels & 1 == 1 { "required " } else { "" };
    let provides = if *selects { " provides IsSSA, TracksLiveness" } else { "" };
    format!(
        "/// {}\n{required}pass {name}: {signature}{provides};\n",
        title.replace(['\n', '\r'], " ").trim()
    )
}

fn hook_steps(hook: &str, edits: &Edits) -> Vec<String> {
    let at = |slot: Slot| {
        let here = edits.slots.iter().filter(move |edit| edit.slot == slot);
        here.flat_map(|Edit { steps: list, reached, .. }| steps(list, *reached))
    };
    let inherited = template::hooks().any(|(name, _, has_steps)| name == hook && has_steps);
    let inherited = inherited.then(|| "super;".to_owned());
    at(Slot::Start(hook.to_owned())).chain(inherited).chain(at(Slot::End(hook.to_owned()))).collect()
}

/// Blocks stand outside conditions, because `llc` has one walk for the passes that follow each other at a level.
fn steps(list: &[Step], reached: u8) -> Vec<String> {
    let plain = |list: &[Step], reached: u8| -> Vec<String> {
        let lines = |run: &[Step]| run.iter().map(|step| format!("{};", step.text)).collect();
        let runs = list.chunk_by(|a, b| a.levels == b.levels);
        runs.flat_map(|run| only_at(run[0].levels, reached, lines(run))).collect()
    };
    let lines = |run: &[Step]| match run[0].block {
        None => plain(run, reached),
        Some(head) => {
            let levels = run.iter().fold(0, |levels, step| levels | step.levels);
            only_at(levels, reached, block(head, plain(run, levels)))
        }
    };
    list.chunk_by(|a, b| a.block == b.block).flat_map(lines).collect()
}

/// Under the simplest condition that picks `levels` out of those at which the place is `reached`.
fn only_at(levels: u8, reached: u8, lines: Vec<String>) -> Vec<String> {
    if levels == reached {
        return lines;
    }
    let each = LEVELS.iter().enumerate().filter(|(bit, _)| levels >> bit & 1 == 1);
    let condition = match CONDITIONS.iter().find(|(_, holds)| holds & reached == levels) {
        Some((condition, _)) => (*condition).to_owned(),
        None => each.map(|(_, level)| format!("opt == {level}")).collect::<Vec<_>>().join(" || "),
    };
    block(&format!("if {condition}"), lines)
}

fn block(head: &str, lines: Vec<String>) -> Vec<String> {
    match &lines[..] {
        [] => vec![format!("{head} {{ }}")],
        [line] if head.len() + line.len() < 90 => vec![format!("{head} {{ {line} }}")],
        _ => {
            let inner = lines.iter().map(|line| format!("    {line}").trim_end().to_owned());
            [format!("{head} {{")].into_iter().chain(inner).chain(["}".to_owned()]).collect()
        }
    }
}
