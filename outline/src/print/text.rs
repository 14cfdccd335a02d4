//! A schedule as a `.pipeline` file: the steps first, then the declarations that make it self-contained.

use crate::{
    AdaptorId, Effect, Instance, LevelId, Node, Param, PassId, PassUse, PropertyId, Schedule, StepId,
    StepKind, Type, Value,
};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Words that could be read as syntax where a name stands.
const KEYWORDS: &[&str] = &[
    "as", "barrier", "destroys", "else", "enter", "false", "if", "in", "parallel", "provides", "reject",
    "repeat", "requires", "sealed", "super", "true",
];

/// A name as the language spells it: bare if it can be, and else as a string.
pub fn quote_name(name: &str) -> String {
    let bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .split('-')
            .all(|part| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
    if bare && !KEYWORDS.contains(&name) { name.to_owned() } else { quote_string(name) }
}

/// A string literal of the language.
pub fn quote_string(text: &str) -> String {
    let escape = |c: char| if c == '\'' { c.to_string() } else { c.escape_debug().to_string() };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub(super) fn print(schedule: &Schedule) -> String {
    let outline = &schedule.outline;
    let mut printer = Printer {
        schedule,
        lines: Vec::new(),
        labels: HashMap::new(),
        uses: BTreeMap::new(),
        properties: BTreeSet::new(),
    };
    for label in schedule.passes().iter().filter_map(Instance::label) {
        *printer.labels.entry(label).or_default() += 1;
    }
    let clauses =
        printer.clause("requires", &schedule.requires) + &printer.clause("provides", &schedule.provides);
    let root = quote_name(&outline.levels[outline.root].name);
    printer.lines.push(format!("pipeline {}: {root}{clauses} {{", quote_name(&outline.name)));
    printer.nodes(&schedule.body, 1);
    printer.lines.extend(["}".to_owned(), String::new()]);
    printer.declarations();
    printer.lines.join("\n")
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Declared {
    Level(LevelId),
    Adaptor(AdaptorId),
    Pass(PassId),
}

struct Printer<'a> {
    schedule: &'a Schedule,
    lines: Vec<String>,
    /// How many instances carry each label. One in a hook that is used twice cannot be written twice.
    labels: HashMap<&'a str, usize>,
    uses: BTreeMap<Declared, Vec<StepId>>,
    properties: BTreeSet<PropertyId>,
}

impl Printer<'_> {
    fn nodes(&mut self, nodes: &[Node], depth: usize) {
        let indent = "    ".repeat(depth);
        for node in nodes {
            let head = self.head(node.step);
            if node.body.is_empty() {
                self.lines.push(format!("{indent}{head};"));
            } else {
                self.lines.push(format!("{indent}{head} {{"));
                self.nodes(&node.body, depth + 1);
                self.lines.push(format!("{indent}}}"));
            }
        }
    }

    fn head(&mut self, step: StepId) -> String {
        let schedule = self.schedule;
        let (prefix, declared) = match schedule.outline.steps[step].kind {
            StepKind::Repeat(rounds) => return format!("repeat {rounds}"),
            StepKind::Pass(PassUse { pass, .. }) => ("", Declared::Pass(pass)),
            StepKind::Adaptor { adaptor, .. } => ("", Declared::Adaptor(adaptor)),
            StepKind::Walk { level, parallel: true, .. } => ("parallel ", Declared::Level(level)),
            _ => ("", Declared::Level(schedule.outline.body_level(step))),
        };
        self.uses.entry(declared).or_default().push(step);
        let argument = |(param, value): (&Param, &Value)| {
            format!("{} = {}", quote_name(&param.name), literal(param, value))
        };
        let args = parenthesized(schedule.written_args(step).into_iter().map(argument).collect());
        let instance = schedule.instance(step);
        let label = instance.label().filter(|label| self.labels[label] == 1);
        let label = label.map(|label| format!(" as {}", quote_name(label))).unwrap_or_default();
        format!("{prefix}{}{args}{label}", quote_name(instance.name()))
    }

    fn declarations(&mut self) {
        let outline = &*self.schedule.outline;
        let level_name = |level: &LevelId| quote_name(&outline.levels[*level].name);
        let uses = std::mem::take(&mut self.uses);
        let mut levels = BTreeSet::from([outline.root]);
        levels.extend(uses.values().flatten().map(|&step| outline.body_level(step)));
        let used = |ids: &[LevelId], separator: &str| {
            ids.iter()
                .filter(|level| levels.contains(level))
                .map(level_name)
                .collect::<Vec<_>>()
                .join(separator)
        };
        for level in &levels {
            let steps = uses.get(&Declared::Level(*level)).map_or(&[][..], Vec::as_slice);
            let params = self.params(&outline.levels[*level].params, steps);
            let parents = used(&outline.levels[*level].parents, ", ");
            let parents = if parents.is_empty() { parents } else { format!(" in {parents}") };
            self.lines.push(format!("level {}{params}{parents};", level_name(level)));
        }
        let after_levels = self.lines.len();
        for (&declared, steps) in &uses {
            let line = match declared {
                Declared::Level(_) => continue,
                Declared::Adaptor(adaptor) => {
                    let adaptor = &outline.adaptors[&adaptor];
                    let parent = adaptor
                        .parent
                        .map(|parent| format!(" in {}", level_name(&parent)))
                        .unwrap_or_default();
                    let params = self.params(&adaptor.params, steps);
                    format!(
                        "adaptor {}{params}: {}{parent};",
                        quote_name(&adaptor.name),
                        level_name(&adaptor.level)
                    )
                }
                Declared::Pass(pass) => {
                    let pass = &outline.passes[&pass];
                    let required = if pass.required { "required " } else { "" };
                    let params = self.params(&pass.params, steps);
                    let effects = self.effects("requires", steps, |pass| &pass.requires)
                        + &self.effects("provides", steps, |pass| &pass.provides)
                        + &self.effects("destroys", steps, |pass| &pass.destroys);
                    format!(
                        "{required}pass {}{params}: {}{effects};",
                        quote_name(&pass.name),
                        used(&pass.levels, " | ")
                    )
                }
            };
            self.lines.push(line);
        }
        if !self.properties.is_empty() {
            let all: Vec<PropertyId> = self.properties.iter().copied().collect();
            let line = format!("{};", self.clause("property", &all).trim_start());
            self.lines.insert(after_levels, line);
        }
    }

    /// A parameter gets the default that its uses relied on.
    fn params(&self, params: &[Param], steps: &[StepId]) -> String {
        let param = |(index, param): (usize, &Param)| {
            let mut args = steps.iter().map(|&step| &self.schedule.outline.step_args(step).1[index]);
            let default = args.find(|arg| arg.written.is_none()).map(|arg| self.schedule.value(arg.value));
            let default = default.map(|value| format!(" = {}", literal(param, value))).unwrap_or_default();
            let ty = match &param.ty {
                // Alone and bare, it would be read as the name of a type.
                Type::Choice(names) if names.len() == 1 => quote_string(&names[0]),
                Type::Choice(names) => {
                    names.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(" | ")
                }
                Type::Opt => "opt".to_owned(),
                other => other.to_string(),
            };
            format!("{}: {ty}{default}", quote_name(&param.name))
        };
        parenthesized(params.iter().enumerate().map(param).collect())
    }

    /// One clause if all uses of a pass agree, and else one for each set of arguments.
    fn effects(&mut self, keyword: &str, steps: &[StepId], of: fn(&PassUse) -> &Vec<Effect>) -> String {
        let schedule = self.schedule;
        let mut cases: BTreeMap<String, Vec<PropertyId>> = BTreeMap::new();
        for &step in steps {
            let (params, args) = schedule.outline.step_args(step);
            let tests = params.iter().zip(args).map(|(param, arg)| {
                format!("{} == {}", quote_name(&param.name), literal(param, schedule.value(arg.value)))
            });
            let effects = schedule.instance(step).pass().map_or(&[][..], |pass| of(pass));
            cases.insert(tests.collect::<Vec<_>>().join(" && "), schedule.effective(effects).collect());
        }
        let Some(first) = cases.values().next() else { return String::new() };
        if cases.values().all(|properties| properties == first) {
            return self.clause(keyword, first);
        }
        let cases = cases.iter().filter(|(_, properties)| !properties.is_empty());
        cases.map(|(test, properties)| format!("{} if {test}", self.clause(keyword, properties))).collect()
    }

    fn clause(&mut self, keyword: &str, properties: &[PropertyId]) -> String {
        self.properties.extend(properties);
        let unique: BTreeSet<&PropertyId> = properties.iter().collect();
        let names: Vec<String> =
            unique.iter().map(|&&id| quote_name(&self.schedule.outline.properties[id])).collect();
        if names.is_empty() { String::new() } else { format!(" {keyword} {}", names.join(", ")) }
    }
}

fn literal(param: &Param, value: &Value) -> String {
    match (&param.ty, value) {
        (Type::String, _) => quote_string(&value.to_string()),
        (_, Value::Text(name)) => quote_name(name),
        _ => value.to_string(),
    }
}

fn parenthesized(items: Vec<String>) -> String {
    if items.is_empty() { String::new() } else { format!("({})", items.join(", ")) }
}
