//! A name for each instance of a schedule, which the flags take back as an anchor.

use pipeline_outline::{Instance, Node, Schedule, StepId};
use std::collections::{BTreeMap, HashMap};

/// For each pass and block: its label if that names it alone, else its name if that does, else `NAME[N]`.
pub(crate) fn instances(schedule: &Schedule) -> HashMap<StepId, String> {
    let mut namesakes: BTreeMap<(&str, bool), Vec<(StepId, Instance<'_>)>> = BTreeMap::new();
    let mut waiting: Vec<&Node> = schedule.nodes().iter().rev().collect();
    while let Some(node) = waiting.pop() {
        let instance = schedule.instance(node.step);
        namesakes.entry((instance.name(), node.body.is_empty())).or_default().push((node.step, instance));
        waiting.extend(node.body.iter().rev());
    }
    let is_unique = |anchor: &String| schedule.find_all(anchor).is_ok_and(|found| found.len() == 1);
    let mut names = HashMap::new();
    for ((name, is_pass), instances) in namesakes {
        let name = quote(name);
        let is_alone = if is_pass { is_unique(&name) } else { instances.len() == 1 };
        // What has replaced a pass still answers to its name, so the resolver is asked for the numbers.
        let matches =
            (1..).map_while(|number| Some((schedule.find(&format!("{name}[{number}]")).ok()?, number)));
        let numbers: HashMap<usize, usize> = matches
            .flat_map(|(found, number)| found.into_iter().map(move |pass| (pass.id(), number)))
            .collect();
        for (index, (step, instance)) in instances.into_iter().enumerate() {
            let number = numbers.get(&instance.id()).copied().unwrap_or(index + 1);
            let unlabelled = || if is_alone { name.clone() } else { format!("{name}[{number}]") };
            let label = instance.label().map(quote).filter(|label| !is_pass || is_unique(label));
            names.insert(step, label.unwrap_or_else(unlabelled));
        }
    }
    names
}

/// A name as an anchor must spell it.
pub(crate) fn quote(name: &str) -> String {
    let is_plain = !name.contains(|c: char| c.is_whitespace() || c == '[' || c == ',');
    if is_plain { name.to_owned() } else { format!("\"{name}\"") }
}
