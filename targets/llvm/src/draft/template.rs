//! `codegen`, with a mark at the start and the end of each hook, so that a schedule shows where the hooks lie.

use crate::error::{Error, Result};
use crate::{Module, PIPELINE_FILES, generated};
use pipeline_runtime::{Definition, Instance, Schedule};

/// Where a target can put steps.
#[derive(Clone, Debug, PartialEq)]
pub enum Slot {
    /// In a hook, before `super`.
    Start(String),
    /// In a hook, after `super`.
    End(String),
    /// After the pass with this anchor.
    After(String),
    /// In place of the pass with this anchor.
    Instead(String),
}

/// A mark or a pass of `codegen`.
pub struct Place {
    /// For a pass, the slot after it.
    pub slot: Slot,
    pub pass: Option<String>,
    pub level: String,
}

fn source(file: &str) -> &'static str {
    PIPELINE_FILES.iter().find(|(name, _)| *name == file).map_or("", |(_, text)| text)
}

/// The words of a stock file, outside its comments.
fn words(file: &str) -> impl Iterator<Item = &'static str> {
    let code = source(file).lines().flat_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)))
}

/// The names in the file that declares the passes which every back end can use.
pub fn shared_names() -> impl Iterator<Item = &'static str> {
    words("passes.pipeline")
}

/// Each hook in written order: its name, its level, and whether it has steps.
pub fn hooks() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    source("codegen.pipeline").lines().filter_map(|line| {
        let (name, rest) = line.trim_start_matches("required ").strip_prefix("hook ")?.split_once(": ")?;
        // One with parameters is for targets to use, and is no place in `codegen`.
        (!name.contains('(')).then_some((name, rest.split([' ', ';']).next()?, rest.contains('{')))
    })
}

pub fn load() -> Result<Definition<Module>> {
    let (mut marks, mut overrides) = (String::new(), String::new());
    for (hook, level, _) in hooks() {
        // The marks stand in for the target's selector and printer.
        let provides = match hook {
            "addInstSelector" => "provides IsSSA",
            "addAsmPrinter" => "provides emitted",
            _ => "",
        };
        marks += &format!("pass start-{hook}, end-{hook}: {level} {provides};\n");
        overrides += &format!("override {hook} {{ start-{hook}; super; end-{hook}; }}\n");
    }
    let text =
        format!("import \"codegen.pipeline\";\n{marks}target marked extends codegen {{\n{overrides}}}");
    generated::registry().load_text(&text, "marked").map_err(|error| Error::new(error.to_string()))
}

pub fn places(schedule: &Schedule) -> Vec<Place> {
    let mut open = Vec::new();
    let place = |step: Instance<'_>| {
        let (slot, pass) = if let Some(hook) = step.name().strip_prefix("start-") {
            open.push(hook.to_owned());
            (Slot::Start(hook.to_owned()), None)
        } else if step.name().starts_with("end-") {
            (Slot::End(open.pop().unwrap_or_default()), None)
        } else {
            (Slot::After(anchor(schedule, &step, open.last())), Some(step.name().to_owned()))
        };
        Place { slot, pass, level: step.level().to_owned() }
    };
    schedule.passes().into_iter().map(place).collect()
}

/// An edit's anchor counts the written instances, whether they run or not, and those that the target adds.
fn anchor(schedule: &Schedule, step: &Instance<'_>, hook: Option<&String>) -> String {
    let name = step.name();
    let (None, Some(hook)) = (step.label(), hook) else { return step.label().unwrap_or(name).to_owned() };
    let all = format!("{name}[*] in {hook}");
    let running = schedule.find(&all).unwrap_or_default();
    match running.iter().position(|other| other.id() == step.id()) {
        Some(index) if running.len() > 1 => format!("{name}[{}] in {hook}", index + 1),
        _ if words("codegen.pipeline").filter(|word| *word == name).count() == 1 => {
            format!("{name} in {hook}")
        }
        _ => all,
    }
}
