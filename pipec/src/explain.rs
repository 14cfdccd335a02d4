//! `pipec explain`: why a pass runs where it does, and what an error code means.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::Arc;

use pipeline_dsl::internal::{
    CauseKind, Code, Decl, MemoryLoader, Request, Root, compile, did_you_mean, word_list,
};
use pipeline_outline::{
    Anchor, Expr, ExprId, IndexVec, NameKind, Node, Pick, Schedule, Settings, StepId, StepKind, Value,
};

use crate::report::counted;
use crate::subject::{Instance, Subject};
use crate::{Failure, condition};

/// How many options and `let`s one instance traces.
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
    // What an override left out is explained too, but has no number.
    let is_counted = |instance: &Instance<'_>| instance.is_anchor() || !matches!(anchor.pick, Pick::Nth(_));
    let all = sites.instances(&anchor, instances.iter().filter(|it| is_counted(it)).map(|it| (it.site, it)));
    let found = anchor.pick.among(&all).concat();

    let declared = declaration(subject, anchor.name, &instances, &found);
    let is_label = sites.find(anchor.name, false).is_some_and(|id| sites.names[id].kind == NameKind::Label);
    if (declared.is_none() && !is_label) || (found.is_empty() && !all.is_empty()) {
        let passes = subject.compilation.program.passes.iter().map(|pass| pass.decl.name.as_str());
        let names = || sites.names.iter().flat_map(|name| &name.spellings).map(String::as_str);
        let prefixed = names().filter(|name| name.rsplit_once("::").is_some_and(|it| it.1 == anchor.name));
        let hint = match (all.len(), word_list(prefixed, "or")) {
            (0, prefixed) if !prefixed.is_empty() => Some(format!("did you mean {prefixed}?")),
            (0, _) => did_you_mean(anchor.name, names().chain(passes).filter(|&name| name != anchor.name)),
            (count, _) => Some(format!("`{}` has {}", anchor.name, counted(count, "instance", "instances"))),
        };
        let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        return Err(Failure::Input(format!("`{name}` has no pass or label `{query}`{hint}")));
    }

    let mut text = String::new();
    if let Some(declared) = declared {
        let _ = writeln!(text, "`{}` is declared at {}.", declared.name, sources.location(declared.span));
        for line in declared.docs.lines() {
            let _ = writeln!(text, "{}", format!("  /// {line}").trim_end());
        }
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
    for instance in found {
        explainer.instance(&mut text, instance);
    }
    Ok(text)
}

/// The item that an anchor's name stands for. The label of a block or a splice has none.
fn declaration<'a>(
    subject: Subject<'a>,
    name: &str,
    all: &[Instance<'a>],
    found: &[&Instance<'a>],
) -> Option<&'a Decl> {
    let (program, sites) = (&subject.compilation.program, &subject.expansion.outline.sites);
    let passes = program.passes.iter().map(|pass| &pass.decl);
    let hooks = program.hooks.iter().map(|hook| &hook.decl);
    let pipelines = program.pipelines.iter().map(|pipeline| &pipeline.decl);
    let phases = hooks.chain(pipelines).chain(program.adaptors.iter().map(|adaptor| &adaptor.decl));
    let Some(id) = sites.find(name, false) else {
        // It is declared and has no instance, unless this is a name that needs its prefix.
        let suffix = format!("::{name}");
        let is_prefixed = sites.names.iter().flat_map(|it| &it.spellings).any(|it| it.ends_with(&suffix));
        return passes.chain(phases).rfind(|decl| decl.name == name && !is_prefixed);
    };
    let is_called =
        |decl: &&Decl| name.strip_suffix(&decl.name).is_some_and(|it| it.is_empty() || it.ends_with("::"));
    let mut instances = found.iter().copied();
    match sites.names[id].kind {
        NameKind::Label => {
            instances.find(|it| sites.all[it.site].names.contains(&id)).map(|it| &it.pass.decl)
        }
        NameKind::Pass => {
            let own = all.iter().find(|it| sites.all[it.site].names[0] == id);
            own.map(|instance| &instance.pass.decl).or_else(|| passes.rev().find(is_called))
        }
        NameKind::Phase => {
            let causes = instances.take(1).flat_map(|instance| subject.expansion.chain(instance.origin));
            let used = causes.filter_map(|cause| match cause.kind {
                CauseKind::Hook(hook) => Some(&program.hooks[hook].decl),
                CauseKind::Pipeline(pipeline) => Some(&program.pipelines[pipeline].decl),
                _ => None,
            });
            used.chain(phases.rev()).find(is_called)
        }
    }
}

/// The passes that run, in order, each with the walks that it runs in.
fn runs(schedule: &Schedule) -> Vec<(StepId, String)> {
    fn visit(schedule: &Schedule, nodes: &[Node], path: &str, runs: &mut Vec<(StepId, String)>) {
        for node in nodes {
            if schedule.outline().is_pass(node.step) {
                runs.push((node.step, path.to_owned()));
                continue;
            }
            let outline = schedule.outline();
            let block = match outline.steps[node.step].kind {
                StepKind::When(ref test) => format!(" > when {}", schedule.test_text(test)),
                StepKind::Then => String::new(),
                StepKind::Repeat(count) if !matches!(outline.exprs[count], Expr::Const(_)) => {
                    format!(" > repeat {} (= {})", condition::text(outline, count), schedule.value(count))
                }
                _ => format!(" > {}", outline.anchor_name(node.step)),
            };
            visit(schedule, &node.body, &format!("{path}{block}"), runs);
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
    fn instance(&self, text: &mut String, instance: &Instance<'_>) {
        let (outline, sources) = (self.schedule.outline(), &self.subject.compilation.sources);
        let label = instance.label.map(|label| format!(" as {label}")).unwrap_or_default();
        let index = instance.step.and_then(|step| self.runs.binary_search_by_key(&step, |run| run.0).ok());
        let verdict = index.map_or("does not run".to_owned(), |index| {
            format!("runs, as pass {} of {}", index + 1, self.runs.len())
        });
        let _ = writeln!(text, "\n{}{label} {verdict}", instance.title);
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
            let forbidden = self.schedule.instance(step).forbids();
            field("needs:", forbidden.map(|property| format!("that `{property}` does not hold")).collect());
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
            run.map(|run| format!(", {word} `{}`", self.schedule.instance(run.0).anchor_name()))
                .unwrap_or_default()
        };
        format!(
            "{}{}{}",
            self.runs[index].1,
            neighbour("after", index.checked_sub(1)),
            neighbour("before", Some(index + 1))
        )
    }

    /// The conditions that are false, and how each option and `let` that they read got its value.
    fn obstacles(&self, step: StepId) -> Vec<String> {
        let outline = self.schedule.outline();
        let mut terms = condition::terms(outline, &self.parents, step);
        terms.retain(|&term| *self.schedule.value(term) != Value::Bool(true));
        terms.iter_mut().for_each(|term| *term = *self.culprits.get(term).unwrap_or(term));
        let falsehood = |&term: &ExprId| match outline.exprs[term] {
            Expr::Const(_) => {
                "a condition under `how` is never true here: an argument or a `set` decides it".to_owned()
            }
            _ => format!("`{}` is false", condition::text(outline, term)),
        };
        let mut lines: Vec<_> = terms.iter().map(falsehood).collect();
        let mut pending: Vec<ExprId> =
            terms.iter().flat_map(|&term| condition::names(outline, term)).rev().collect();
        let mut seen = BTreeSet::new();
        while let Some(id) = pending.pop().filter(|_| seen.len() < OPTIONS) {
            let mut follow = |from: ExprId| {
                pending.extend(condition::names(outline, from).into_iter().rev());
                condition::text(outline, from)
            };
            let (name, reason) = match outline.exprs[id] {
                _ if !seen.insert(id) => continue,
                Expr::Let(ref name, value) => (name, format!("from its definition `{}`", follow(value))),
                // In a spliced target, an option may have another default than it has in the root.
                Expr::Option(option, default) => {
                    let option = &outline.options[&option];
                    let reason = if let Some(place) = &option.fixed_at {
                        format!("fixed by `set` at {place}")
                    } else if self.settings.iter().any(|(name, _)| option.is_called(name)) {
                        "from --set".to_owned()
                    } else if matches!(outline.exprs[default], Expr::Const(_)) {
                        "by default".to_owned()
                    } else {
                        format!("from its default `{}`", follow(default))
                    };
                    (&option.name, reason)
                }
                _ => continue,
            };
            lines.push(format!("{name} is {}, {reason}", condition::literal(self.schedule.value(id))));
        }
        lines
    }
}
