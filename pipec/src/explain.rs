//! `pipec explain`: why a pass runs where it does, and what an error code means.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::Arc;

use pipeline_dsl::internal::{Code, MemoryLoader, Request, Root, compile, did_you_mean};
use pipeline_outline::{
    Anchor, Expr, ExprId, IndexVec, Node, OptionId, Pick, Schedule, Settings, StepId, Value,
};

use crate::report::counted;
use crate::subject::{Instance, Subject};
use crate::{Failure, condition};

/// How many options one instance traces.
const OPTIONS: usize = 32;

/// The meaning of an error code, with an example and the message that it gets.
pub fn code(id: &str) -> Result<String, Failure> {
    let Some(code) = Code::from_id(id) else {
        let looks_like_one =
            id.strip_prefix(['E', 'W', 'e', 'w']).is_some_and(|digits| digits.parse::<u32>().is_ok());
        if !looks_like_one {
            return Err(Failure::Usage("give FILE NAME PASS, or an error code such as E0012".to_owned()));
        }
        let known: String =
            Code::ALL.iter().map(|code| format!("\n  {}  {}", code.id(), code.title())).collect();
        return Err(Failure::Input(format!("there is no code {id}; these are the codes:{known}")));
    };
    let mut text = format!("{}: {}\n\n{}\n", code.id(), code.title(), code.explanation());
    if let Some(example) = code.example() {
        let mut loader = MemoryLoader::default();
        loader.insert("example.pipeline", example);
        let report = compile(&Request::new(Root::File("example.pipeline".into())), &mut loader).render(false);
        let indented = |text: &str| {
            text.trim_end()
                .lines()
                .map(|line| format!("    {line}").trim_end().to_owned() + "\n")
                .collect::<String>()
        };
        let _ = write!(text, "\nFor example:\n\n{}\ngives:\n\n{}", indented(example), indented(&report));
    }
    Ok(text)
}

/// Each instance of `query`, which is an anchor as an edit would write it.
pub fn pass(subject: Subject<'_>, query: &str, settings: &Settings) -> Result<String, Failure> {
    let (sources, name) = (&subject.compilation.sources, subject.name_of(subject.id));
    let schedule = Arc::new(subject.expansion.outline.clone()).select(settings)?;
    let instances = subject.instances();
    let (anchor, sites) = (Anchor::parse(query)?, &subject.expansion.outline.sites);
    let mut counts = HashMap::<&str, usize>::new();
    let titled = instances.iter().map(|instance| {
        let pass = instance.pass.decl.name.as_str();
        let count = counts.entry(pass).or_default();
        *count += usize::from(instance.is_numbered());
        let title = if instance.is_anchor() { format!("{pass}[{count}]") } else { pass.to_owned() };
        (instance.site, (title, instance))
    });
    // What an override left out is explained too, but has no number.
    let is_counted = |instance: &Instance<'_>| instance.is_anchor() || !matches!(anchor.pick, Pick::Nth(_));
    let all = sites.instances(&anchor, titled.filter(|(_, (_, instance))| is_counted(instance)));
    let found = anchor.pick.among(&all).concat();

    let passes = &subject.compilation.program.passes;
    let program = &subject.compilation.program;
    let phases =
        program.hooks.iter().map(|hook| &hook.decl).chain(program.pipelines.iter().map(|it| &it.decl));
    let mut items = passes.iter().map(|pass| &pass.decl).chain(phases);
    let labelled = found.first().map(|(_, it)| it).filter(|it| it.label == Some(anchor.name));
    let declared = labelled.map(|it| &it.pass.decl).or_else(|| items.find(|decl| decl.name == anchor.name));
    let declared = declared.or(found.first().map(|(_, instance)| &instance.pass.decl));
    let Some(declared) = declared.filter(|_| all.is_empty() || !found.is_empty()) else {
        let names = passes
            .iter()
            .map(|pass| pass.decl.name.as_str())
            .chain(instances.iter().filter_map(|instance| instance.label));
        let hint = match all.len() {
            0 => did_you_mean(anchor.name, names.filter(|&name| name != anchor.name)),
            count => Some(format!("`{}` has {}", anchor.name, counted(count, "instance", "instances"))),
        };
        let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        return Err(Failure::Input(format!("`{name}` has no pass or label `{query}`{hint}")));
    };

    let mut text = format!("`{}` is declared at {}.\n", declared.name, sources.location(declared.span));
    for line in declared.docs.lines() {
        let _ = writeln!(text, "{}", format!("  /// {line}").trim_end());
    }
    let _ = writeln!(
        text,
        "`{query}` has {} in `{name}`.",
        counted(anchor.pick.among(&all).len(), "instance", "instances")
    );
    let explainer = Explainer {
        subject,
        settings,
        parents: subject.parents(),
        runs: runs(&schedule),
        culprits: condition::culprits(&schedule),
        schedule: &schedule,
    };
    for (title, instance) in found {
        explainer.instance(&mut text, &title, instance);
    }
    Ok(text)
}

/// The passes that run, in order, each with the walks that it runs in.
fn runs(schedule: &Schedule) -> Vec<(StepId, String)> {
    fn visit(schedule: &Schedule, nodes: &[Node], path: &str, runs: &mut Vec<(StepId, String)>) {
        for node in nodes {
            if schedule.outline().is_pass(node.step) {
                runs.push((node.step, path.to_owned()));
            } else {
                visit(
                    schedule,
                    &node.body,
                    &format!("{path} > {}", schedule.instance(node.step).name()),
                    runs,
                );
            }
        }
    }
    let (outline, mut runs) = (schedule.outline(), vec![]);
    visit(schedule, schedule.nodes(), &outline.levels[outline.root].name, &mut runs);
    runs
}

struct Explainer<'a> {
    subject: Subject<'a>,
    settings: &'a Settings,
    schedule: &'a Schedule,
    parents: IndexVec<StepId, Option<StepId>>,
    runs: Vec<(StepId, String)>,
    culprits: HashMap<ExprId, ExprId>,
}

impl Explainer<'_> {
    fn instance(&self, text: &mut String, title: &str, instance: &Instance<'_>) {
        let (outline, sources) = (self.schedule.outline(), &self.subject.compilation.sources);
        let label = instance.label.map(|label| format!(" as {label}")).unwrap_or_default();
        let index = instance.step.and_then(|step| self.runs.binary_search_by_key(&step, |run| run.0).ok());
        let verdict = index.map_or("does not run".to_owned(), |index| {
            format!("runs, as pass {} of {}", index + 1, self.runs.len())
        });
        let _ = writeln!(text, "\n{title}{label} {verdict}");
        let mut field = |name: &str, lines: Vec<String>| {
            for (index, line) in lines.iter().enumerate() {
                let _ = writeln!(text, "  {:9}{line}", if index == 0 { name } else { "" });
            }
        };
        field("where:", index.map(|index| self.place(index)).into_iter().collect());
        if let Some(step) = instance.step {
            field(
                "when:",
                vec![condition::conjunction(outline, &condition::terms(outline, &self.parents, step))],
            );
            field("why not:", self.obstacles(step));
        } else {
            let removals = instance.origin.removals.iter().filter(|removal| !removal.conditional);
            field(
                "why not:",
                removals
                    .map(|removal| {
                        format!("{} ({})", self.subject.removal(removal), sources.location(removal.span))
                    })
                    .collect(),
            );
        }
        let history = self.subject.history(instance.origin);
        let places: Vec<_> = history.iter().map(|event| sources.location(event.span)).collect();
        let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
        field(
            "how:",
            places
                .iter()
                .zip(&history)
                .map(|(place, event)| format!("{place:width$}  {}", event.text))
                .collect(),
        );
    }

    fn place(&self, index: usize) -> String {
        let neighbour = |word: &str, index: Option<usize>| {
            let run = index.and_then(|index| self.runs.get(index));
            run.map(|run| format!(", {word} `{}`", self.schedule.instance(run.0).name())).unwrap_or_default()
        };
        format!(
            "{}{}{}",
            self.runs[index].1,
            neighbour("after", index.checked_sub(1)),
            neighbour("before", Some(index + 1))
        )
    }

    /// The conditions that are false, and how each option that they read got its value.
    fn obstacles(&self, step: StepId) -> Vec<String> {
        let outline = self.schedule.outline();
        let mut terms = condition::terms(outline, &self.parents, step);
        terms.retain(|&term| *self.schedule.value(term) != Value::Bool(true));
        terms.iter_mut().for_each(|term| *term = *self.culprits.get(term).unwrap_or(term));
        let mut lines: Vec<_> =
            terms.iter().map(|&term| format!("`{}` is false", condition::text(outline, term))).collect();
        let mut pending: Vec<OptionId> =
            terms.iter().flat_map(|&term| condition::options(outline, term)).rev().collect();
        let mut seen = BTreeSet::new();
        while let Some(id) = pending.pop().filter(|_| seen.len() < OPTIONS) {
            let option = &outline.options[&id];
            let Some(value) = self.schedule.option(&option.name).filter(|_| seen.insert(id)) else {
                continue;
            };
            let reason = if let Some(place) = &option.fixed_at {
                format!("fixed by `set` at {place}")
            } else if self.settings.iter().any(|(name, _)| name == option.name) {
                "from --set".to_owned()
            } else if matches!(outline.exprs[option.default], Expr::Const(_)) {
                "by default".to_owned()
            } else {
                pending.extend(condition::options(outline, option.default).into_iter().rev());
                format!("from its default `{}`", condition::text(outline, option.default))
            };
            lines.push(format!("{} is {}, {reason}", option.name, condition::literal(value)));
        }
        lines
    }
}
