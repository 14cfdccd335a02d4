//! A name for each instance of a schedule, which the flags take back as an anchor.

use pipeline_outline::{NameKind, Node, Outline, Schedule, StepId};
use std::collections::{BTreeMap, HashMap};

/// For each pass and block: its label if that names it alone, else its name if that does, else `NAME[N]`.
pub(crate) fn instances(schedule: &Schedule) -> HashMap<StepId, String> {
    let outline = schedule.outline();
    let mut namesakes: BTreeMap<(&str, bool), Vec<&Node>> = BTreeMap::new();
    let mut waiting: Vec<&Node> = schedule.nodes().iter().rev().collect();
    while let Some(node) = waiting.pop() {
        namesakes.entry((outline.anchor_name(node.step), outline.is_pass(node.step))).or_default().push(node);
        waiting.extend(node.body.iter().rev());
    }
    let is_unique = |anchor: &String| schedule.find_all(anchor).is_ok_and(|found| found.len() == 1);
    let mut names = HashMap::new();
    for ((name, is_pass), mut nodes) in namesakes {
        let name = quote(name);
        let is_alone = if is_pass { is_unique(&name) } else { nodes.len() == 1 };
        // What has replaced a pass still answers to its name, so the resolver is asked for the numbers.
        let matches =
            (1..).map_while(|number| Some((schedule.find(&format!("{name}[{number}]")).ok()?, number)));
        let numbers: HashMap<usize, usize> = matches
            .flat_map(|(found, number)| found.into_iter().map(move |pass| (pass.id(), number)))
            .collect();
        // No anchor counts a `required` adaptor that holds no pass, so those come last.
        nodes.sort_by_cached_key(|node| !holds_pass(outline, node));
        let mut labels = HashMap::<&str, usize>::new();
        nodes
            .iter()
            .filter_map(|node| label(outline, node.step))
            .for_each(|it| *labels.entry(it).or_default() += 1);
        for (index, &Node { step, .. }) in nodes.into_iter().enumerate() {
            let number = numbers.get(&step.index()).copied().unwrap_or(index + 1);
            let unlabelled = || if is_alone { name.clone() } else { format!("{name}[{number}]") };
            let label = label(outline, step).filter(|label| labels[label] == 1).map(quote);
            names.insert(step, label.filter(|label| !is_pass || is_unique(label)).unwrap_or_else(unlabelled));
        }
    }
    names
}

fn holds_pass(outline: &Outline, node: &Node) -> bool {
    outline.is_pass(node.step) || node.body.iter().any(|inner| holds_pass(outline, inner))
}

fn label(outline: &Outline, step: StepId) -> Option<&str> {
    let name = &outline.sites.names[*outline.sites.all[outline.steps[step].site].names.last()?];
    name.spellings.first().filter(|_| name.kind == NameKind::Label).map(String::as_str)
}

/// A name as an anchor must spell it.
pub(crate) fn quote(name: &str) -> String {
    let is_plain = !name.contains(|c: char| c.is_whitespace() || c == '[' || c == ',');
    if is_plain { name.to_owned() } else { format!("\"{name}\"") }
}
