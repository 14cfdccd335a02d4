//! A schedule as a `.pipeline` file: the steps first, then the declarations that make it self-contained.

use super::spelling::{literal, parenthesized, qualified, quote_name, quote_string};
use crate::{
    AdaptorId, Arg, Effect, EnumId, Idx, IndexVec, Instance, LevelId, Node, Param, PassId, PassUse,
    PredicateId, PropertyId, Schedule, StepId, StepKind, Type,
};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub(super) fn print(schedule: &Schedule) -> String {
    let outline = &schedule.outline;
    let mut printer = Printer {
        schedule,
        lines: Vec::new(),
        labels: HashMap::new(),
        uses: BTreeMap::new(),
        level_names: distinct(outline.levels.iter().map(|level| level.name.as_str())),
        property_names: distinct(outline.properties.iter().map(String::as_str)),
        properties: BTreeSet::new(),
        enums: BTreeMap::new(),
    };
    for label in schedule.passes().iter().filter_map(Instance::label) {
        *printer.labels.entry(label).or_default() += 1;
    }
    // A label from one file may have the name of an item from another, and here they would share a file.
    let items =
        outline.passes.values().map(|it| &it.name).chain(outline.adaptors.values().map(|it| &it.name));
    for name in items.chain([&outline.name]) {
        printer.labels.entry(name).and_modify(|count| *count += 1);
    }
    let clauses = printer.clause("requires ", "", &schedule.requires)
        + &printer.clause("provides ", "", &schedule.provides);
    let root = &printer.level_names[outline.root];
    printer.lines.push(format!("pipeline {}: {root}{clauses} {{", quote_name(&outline.name)));
    printer.nodes(&schedule.body, 1);
    printer.lines.extend(["}".to_owned(), String::new()]);
    printer.declarations();
    printer.lines.join("\n")
}

/// How to write each of a program's levels or properties. Of several with one name, the last hides the others.
fn distinct<'a, Id: Idx>(
    names: impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator,
) -> IndexVec<Id, String> {
    let mut seen = HashSet::new();
    let spell = |(id, name)| qualified((!seen.insert(name)).then(|| format!("hidden{id}")).as_deref(), name);
    names.enumerate().rev().map(spell).collect::<Vec<_>>().into_iter().rev().collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Declared {
    Level(LevelId),
    Adaptor(AdaptorId),
    Predicate(PredicateId),
    Pass(PassId),
}

/// A step, and the arguments that it gives to a declaration.
type Use<'a> = (StepId, &'a [Arg]);

struct Printer<'a> {
    schedule: &'a Schedule,
    lines: Vec<String>,
    /// How many instances carry each label. One in a hook that is used twice cannot be written twice.
    labels: HashMap<&'a str, usize>,
    uses: BTreeMap<Declared, Vec<Use<'a>>>,
    level_names: IndexVec<LevelId, String>,
    property_names: IndexVec<PropertyId, String>,
    properties: BTreeSet<PropertyId>,
    /// Each one's name, how that is written, and its alternatives.
    enums: BTreeMap<EnumId, (&'a str, String, String)>,
}

impl<'a> Printer<'a> {
    fn nodes(&mut self, nodes: &[Node], depth: usize) {
        let (indent, outline) = ("    ".repeat(depth), &self.schedule.outline);
        for node in nodes {
            let head = self.head(node.step);
            if outline.is_pass(node.step) {
                self.lines.push(format!("{indent}{head};"));
                continue;
            }
            self.lines.push(format!("{indent}{head} {{"));
            for inner in &node.body {
                match outline.steps[inner.step].kind {
                    StepKind::Then => self.nodes(&inner.body, depth + 1),
                    StepKind::Else => {
                        self.lines.push(format!("{indent}}} else {{"));
                        self.nodes(&inner.body, depth + 1);
                    }
                    _ => self.nodes(std::slice::from_ref(inner), depth + 1),
                }
            }
            self.lines.push(format!("{indent}}}"));
        }
    }

    fn head(&mut self, step: StepId) -> String {
        let (schedule, outline) = (self.schedule, &self.schedule.outline);
        let (prefix, declared) = match outline.steps[step].kind {
            StepKind::Repeat(count) => return format!("repeat {}", schedule.value(count)),
            StepKind::When(ref test) => {
                for (predicate, args) in test.questions() {
                    self.uses.entry(Declared::Predicate(predicate)).or_default().push((step, args));
                }
                return format!("when {}", schedule.test_text(test));
            }
            StepKind::Pass(PassUse { pass, required, .. }) => (
                if required && !outline.passes[&pass].required { "required " } else { "" },
                Declared::Pass(pass),
            ),
            StepKind::Adaptor { adaptor, .. } => ("", Declared::Adaptor(adaptor)),
            StepKind::Walk { level, parallel: true, .. } => ("parallel ", Declared::Level(level)),
            _ => ("", Declared::Level(outline.body_level(step))),
        };
        self.uses.entry(declared).or_default().push((step, outline.step_args(step).1));
        let label = schedule.instance(step).label().filter(|label| self.labels[label] == 1);
        let label = label.map(|label| format!(" as {}", quote_name(label))).unwrap_or_default();
        format!("{prefix}{}{}{label}", self.name(declared, step), schedule.args_text(outline.step_args(step)))
    }

    fn name(&self, declared: Declared, user: StepId) -> String {
        let outline = &self.schedule.outline;
        match declared {
            Declared::Level(level) => self.level_names[level].clone(),
            Declared::Predicate(id) => {
                qualified(outline.predicates[&id].qualifier.as_deref(), &outline.predicates[&id].name)
            }
            Declared::Adaptor(_) | Declared::Pass(_) => outline.printed_name(user),
        }
    }

    fn declarations(&mut self) {
        let outline = &*self.schedule.outline;
        let mut uses = std::mem::take(&mut self.uses);
        let mut levels = BTreeSet::from([outline.root]);
        levels.extend(uses.values().flatten().map(|&(step, _)| outline.body_level(step)));
        levels.iter().for_each(|&level| _ = uses.entry(Declared::Level(level)).or_default());
        let level_names = self.level_names.clone();
        let used = |ids: &[LevelId], separator: &str| {
            let used = ids.iter().filter(|level| levels.contains(level));
            used.map(|&level| level_names[level].as_str()).collect::<Vec<_>>().join(separator)
        };
        let required = |required: bool| if required { "required " } else { "" };
        let after_levels = self.lines.len() + levels.len();
        for (&declared, uses) in &uses {
            let name = self.name(declared, uses.first().map_or(StepId::END, |&(step, _)| step));
            let line = match declared {
                Declared::Level(level) => {
                    let params = self.params(&outline.levels[level].params, uses);
                    let parents = used(&outline.levels[level].parents, ", ");
                    format!("level {name}{params}{}{parents};", if parents.is_empty() { "" } else { " in " })
                }
                Declared::Adaptor(adaptor) => {
                    let adaptor = &outline.adaptors[&adaptor];
                    let (params, level) = (self.params(&adaptor.params, uses), &level_names[adaptor.level]);
                    let parent =
                        adaptor.parent.map(|it| format!(" in {}", level_names[it])).unwrap_or_default();
                    let runs = adaptor.runs.map(|runs| format!(" runs {}", runs.name())).unwrap_or_default();
                    format!("{}adaptor {name}{params}: {level}{parent}{runs};", required(adaptor.required))
                }
                Declared::Predicate(predicate) => {
                    let predicate = &outline.predicates[&predicate];
                    let params = self.params(&predicate.params, uses);
                    format!("predicate {name}{params}: {};", used(&predicate.levels, " | "))
                }
                Declared::Pass(pass) => {
                    let pass = &outline.passes[&pass];
                    let params = self.params(&pass.params, uses);
                    let effects = self.effects("requires ", "", uses, |pass| &pass.requires)
                        + &self.effects("requires ", "!", uses, |pass| &pass.forbids)
                        + &self.effects("provides ", "", uses, |pass| &pass.provides)
                        + &self.effects("destroys ", "", uses, |pass| &pass.destroys);
                    format!(
                        "{}pass {name}{params}: {}{effects};",
                        required(pass.required),
                        used(&pass.levels, " | ")
                    )
                }
            };
            self.lines.push(line);
        }
        let all: Vec<PropertyId> = self.properties.iter().copied().collect();
        let properties =
            (!all.is_empty()).then(|| format!("{};", self.clause("property ", "", &all).trim_start()));
        let enums = self.enums.values().map(|(_, name, choices)| format!("enum {name}: {choices};"));
        self.lines.splice(after_levels..after_levels, properties.into_iter().chain(enums));
    }

    /// A parameter gets the default that its uses relied on.
    fn params(&mut self, params: &'a [Param], uses: &[Use<'_>]) -> String {
        let param = |(index, param): (usize, &'a Param)| {
            let default = uses.iter().map(|(_, args)| &args[index]).find(|arg| arg.written.is_none());
            let default = default.map(|arg| format!(" = {}", literal(param, self.schedule.value(arg.value))));
            format!("{}: {}{}", quote_name(&param.name), self.ty(&param.ty), default.unwrap_or_default())
        };
        parenthesized(params.iter().enumerate().map(param).collect())
    }

    fn ty(&mut self, ty: &'a Type) -> String {
        let list =
            |names: &[String]| names.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(" | ");
        match ty {
            // Alone and bare, it would be read as the name of a type.
            Type::Choice(names) if names.len() == 1 => quote_string(&names[0]),
            Type::Choice(names) => list(names),
            Type::Enum { id, name, choices } => {
                let is_taken = self.enums.iter().any(|(other, (its, ..))| other != id && its == name);
                let written = qualified(is_taken.then(|| format!("hidden{}", id.index())).as_deref(), name);
                self.enums.entry(*id).or_insert((name, written, list(choices))).1.clone()
            }
            Type::Opt => "opt".to_owned(),
            other => other.to_string(),
        }
    }

    /// One clause if all uses of a pass agree, and else one for each set of arguments.
    fn effects(
        &mut self,
        keyword: &str,
        sign: &str,
        uses: &[Use<'_>],
        of: fn(&PassUse) -> &Vec<Effect>,
    ) -> String {
        let schedule = self.schedule;
        let mut cases: BTreeMap<String, Vec<PropertyId>> = BTreeMap::new();
        for &(step, args) in uses {
            let tests = schedule.outline.step_args(step).0.iter().zip(args).map(|(param, arg)| {
                format!("{} == {}", quote_name(&param.name), literal(param, schedule.value(arg.value)))
            });
            let effects = schedule.instance(step).pass().map_or(&[][..], |pass| of(pass));
            cases.insert(tests.collect::<Vec<_>>().join(" && "), schedule.effective(effects).collect());
        }
        let Some(first) = cases.values().next() else { return String::new() };
        if cases.values().all(|properties| properties == first) {
            return self.clause(keyword, sign, first);
        }
        let cases = cases.iter().filter(|(_, properties)| !properties.is_empty());
        cases
            .map(|(test, properties)| format!("{} if {test}", self.clause(keyword, sign, properties)))
            .collect()
    }

    fn clause(&mut self, keyword: &str, sign: &str, properties: &[PropertyId]) -> String {
        self.properties.extend(properties);
        let unique: BTreeSet<&PropertyId> = properties.iter().collect();
        let names: Vec<String> =
            unique.iter().map(|&&id| format!("{sign}{}", self.property_names[id])).collect();
        if names.is_empty() { String::new() } else { format!(" {keyword}{}", names.join(", ")) }
    }
}
