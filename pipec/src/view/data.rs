//! The JSON that the page works from. `schedule.js` describes its shape.

use std::collections::{BTreeMap, HashSet};

use pipeline_dsl::internal::{CauseId, CauseKind, Origin, PipelineId};
use pipeline_outline::{
    Arg, Effect, Expr, Idx, IndexVec, NameKind, OptLevel, OptionDecl, Outline, PredicateId, Runs, Settings,
    StepId, StepKind, Type, Value,
};
use serde_json::{Value as Json, json};

use crate::subject::{Instance, Subject};
use crate::{Failure, condition};

pub fn outline(subject: Subject<'_>, settings: &Settings, words: &[String]) -> Result<Json, Failure> {
    let (outline, Subject { compilation, expansion, .. }) = (&subject.expansion.outline, subject);
    let (values, _) = outline.evaluate(settings)?;
    let is_set = |option: &OptionDecl| settings.iter().any(|(name, _)| option.is_called(name));
    let settings = outline.options.values().zip(values).filter(|(option, _)| is_set(option));
    // A spliced target is in no lineage, and has steps of its own all the same.
    let (mut owners, mut seen) = (expansion.lineage.clone(), HashSet::new());
    let origins = expansion.origins.iter().chain(expansion.removed.iter().map(|old| &old.origin));
    owners.extend(origins.map(|origin| origin.owner));
    owners.retain(|&owner| seen.insert(owner));
    let page = Page { subject, parents: subject.parents(), owners };

    // The outline's steps keep their numbers. After them come those that only the page shows.
    let mut steps: Vec<_> = outline.steps.indices().map(|id| page.step(id)).collect();
    let mut places: Vec<_> = outline.steps.indices().map(|id| (id, page.parents[id], id.index())).collect();
    let mut removed = expansion.removed.iter();
    let (mut instances, mut texts) = (vec![], BTreeMap::new());
    for instance in subject.instances() {
        let id = instance.step.map_or(steps.len(), StepId::index);
        instances.push(id);
        if let Some(removed) = instance.step.is_none().then(|| removed.next()).flatten() {
            places.push((removed.position, removed.parent, id));
            steps.push(page.removed(&instance));
        }
        page.add_history(&mut steps[id], &instance);
        let terms =
            instance.step.map(|step| condition::terms(outline, &page.parents, step)).unwrap_or_default();
        for &term in &terms {
            texts.entry(term.index()).or_insert_with(|| condition::text(outline, term));
        }
        steps[id]["terms"] = terms.into_iter().map(Idx::index).collect();
    }
    for hook in &expansion.empty_hooks {
        places.push((hook.position, hook.parent, steps.len()));
        let splice = page.splice(hook.cause);
        let (name, docs, around) = (&splice["name"], &splice["docs"], &splice["parent"]);
        steps
            .push(json!({ "kind": "hook", "name": name, "docs": docs, "splice": around, "when": number(hook.when) }));
    }
    places.sort_by_key(|&(position, _, id)| (position, id < outline.steps.len()));
    let mut bodies = vec![vec![]; steps.len() + 1];
    places.into_iter().for_each(|(_, parent, id)| bodies[parent.map_or(steps.len(), StepId::index)].push(id));
    steps.iter_mut().zip(&bodies).for_each(|(step, body)| step["body"] = json!(body));

    let never = Expr::Const(Value::Bool(false));
    Ok(json!({
        "name": compilation.program.pipelines[subject.id].spellings[0],
        "words": words,
        "docs": outline.docs,
        "root": outline.root.index(),
        "levels": outline.levels.iter().map(|level| &level.name).collect::<Vec<_>>(),
        "properties": compilation.program.properties.iter().zip(&outline.properties).map(|(it, name)| json!({ "name": name, "docs": it.docs })).collect::<Json>(),
        "instances": instances,
        "texts": texts,
        "requires": outline.requires.iter().map(|id| id.index()).collect::<Json>(),
        "options": outline.options.values().map(option).collect::<Json>(),
        "settings": settings.map(|(option, value)| json!([option.name, value.to_string()])).collect::<Json>(),
        "exprs": outline.exprs.iter().chain([&never]).map(|it| expr(outline, it)).collect::<Json>(),
        "splices": expansion.causes.indices().map(|cause| page.splice(cause)).collect::<Json>(),
        "owners": page.owners.iter().map(|&owner| subject.name_of(owner)).collect::<Json>(),
        "steps": steps,
        "body": bodies.last(),
    }))
}

struct Page<'a> {
    subject: Subject<'a>,
    parents: IndexVec<StepId, Option<StepId>>,
    owners: Vec<PipelineId>,
}

impl Page<'_> {
    /// The innermost use of a hook or a pipeline, from this link of a chain outwards.
    fn splice_at(&self, cause: Option<CauseId>) -> Option<CauseId> {
        let causes = &self.subject.expansion.causes;
        std::iter::successors(cause, |&id| causes[id].parent)
            .find(|&id| matches!(causes[id].kind, CauseKind::Hook(_) | CauseKind::Pipeline(_)))
    }

    fn splice(&self, id: CauseId) -> Json {
        let (cause, program) = (&self.subject.expansion.causes[id], &self.subject.compilation.program);
        let decl = match cause.kind {
            CauseKind::Hook(hook) => &program.hooks[hook].decl,
            CauseKind::Pipeline(pipeline) => &program.pipelines[pipeline].decl,
            _ => return Json::Null,
        };
        // As it is written, with its prefix, its arguments and its label.
        let name = Some(self.subject.quote(cause.span)).filter(|text| text.trim_matches('"') != decl.name);
        json!({ "name": name.as_ref().unwrap_or(&decl.name), "docs": decl.docs, "parent": number(self.splice_at(cause.parent)) })
    }

    fn step(&self, id: StepId) -> Json {
        let (expansion, outline) = (self.subject.expansion, &self.subject.expansion.outline);
        let step = &outline.steps[id];
        let (params, args) = outline.step_args(id);
        let args = params.iter().zip(args).map(|(param, arg)| json!({ "name": param.name, "value": arg.value.index(), "written": arg.written.is_some() }));
        let is_parallel = matches!(step.kind, StepKind::Walk { parallel: true, .. });
        let effects = |effects: &[Effect]| {
            effects
                .iter()
                .map(|effect| json!({ "property": effect.property.index(), "when": number(effect.when) }))
                .collect::<Json>()
        };
        let mut json = match &step.kind {
            StepKind::Pass(pass) => json!({
                "kind": "pass",
                "requires": effects(&pass.requires),
                "forbids": effects(&pass.forbids),
                "provides": effects(&pass.provides),
                "destroys": effects(&pass.destroys),
            }),
            StepKind::Adaptor { adaptor, .. } => {
                let adaptor = &outline.adaptors[adaptor];
                let skips = adaptor.runs.is_some_and(Runs::may_skip);
                json!({ "kind": "block", "text": outline.anchor_name(id), "required": adaptor.required, "skips": skips })
            }
            StepKind::Walk { .. } => {
                json!({ "kind": "block", "text": is_parallel.then(|| format!("parallel {}", outline.step_name(id))) })
            }
            StepKind::Repeat(count) => {
                json!({ "kind": "block", "rounds": count.index(), "place": step.location })
            }
            StepKind::When(test) => {
                let text = test.text(&|predicate, args| question(outline, predicate, args));
                json!({ "kind": "when", "text": format!("when {text}") })
            }
            StepKind::Then | StepKind::Else => json!({ "kind": "block" }),
            StepKind::Barrier(_) => json!({ "kind": "barrier" }),
            StepKind::Enter { above, .. } => json!({ "kind": "enter", "above": above.index() }),
            StepKind::Reject(message) => {
                json!({ "kind": "reject", "text": format!("{message} ({})", step.location) })
            }
        };
        json["path"] = match step.kind {
            StepKind::Pass(_) | StepKind::Then => Json::Null,
            StepKind::When(_) => json["text"].clone(),
            StepKind::Repeat(count) if !matches!(outline.exprs[count], Expr::Const(_)) => {
                json!(format!("repeat {}", condition::text(outline, count)))
            }
            _ => json!(outline.anchor_name(id)),
        };
        json["name"] = json!(outline.step_name(id));
        let names = outline.sites.all[step.site].names.iter().map(|&name| &outline.sites.names[name]);
        json["label"] =
            json!(names.filter(|name| name.kind == NameKind::Label).find_map(|it| it.spellings.first()));
        json["inner"] = json!(outline.body_level(id).index());
        json["when"] = json!(number(step.when));
        json["args"] = args.collect();
        json["splice"] = json!(number(self.splice_at(expansion.origins[id].cause)));
        json
    }

    /// An instance that no setting runs.
    fn removed(&self, Instance { pass, origin, .. }: &Instance<'_>) -> Json {
        json!({
            "kind": "pass",
            "name": pass.decl.name,
            "inner": number(pass.levels.first().copied()),
            "when": self.subject.expansion.outline.exprs.len(),
            "args": [],
            "splice": number(self.splice_at(origin.cause)),
        })
    }

    fn add_history(&self, json: &mut Json, instance: &Instance<'_>) {
        let (sources, Origin { owner, .. }) = (&self.subject.compilation.sources, instance.origin);
        let is_sealed = instance.step.is_some_and(|step| self.subject.expansion.outline.steps[step].sealed);
        let is_required = instance.step.is_some_and(|step| self.subject.expansion.outline.is_required(step));
        let tags =
            [(is_required || instance.pass.required).then_some("required"), is_sealed.then_some("sealed")];
        let history = self.subject.history(instance.origin).into_iter();
        json["history"] = history
            .map(|event| json!({ "text": event.text, "place": sources.location(event.span) }))
            .collect();
        json["owner"] = json!(self.owners.iter().position(|id| id == owner).unwrap_or(0));
        json["tags"] = tags.into_iter().flatten().collect();
        json["text"] = json!(instance.name);
        json["title"] = json!(instance.title);
        json["label"] = json!(instance.label);
        json["docs"] = json!(instance.pass.decl.docs);
    }
}

/// A predicate, with the arguments that are written.
fn question(outline: &Outline, predicate: PredicateId, args: &[Arg]) -> String {
    let predicate = &outline.predicates[&predicate];
    let written = predicate.params.iter().zip(args).filter(|(_, arg)| arg.written.is_some());
    let args: Vec<_> = written
        .map(|(param, arg)| format!("{} = {}", param.name, condition::text(outline, arg.value)))
        .collect();
    if args.is_empty() { predicate.name.clone() } else { format!("{}({})", predicate.name, args.join(", ")) }
}

fn number(id: Option<impl Idx>) -> Option<usize> {
    id.map(Idx::index)
}

fn option(option: &OptionDecl) -> Json {
    let (ty, choices): (_, Vec<&str>) = match &option.ty {
        Type::Bool => ("bool", vec!["true", "false"]),
        Type::Int => ("int", vec![]),
        Type::String => ("string", vec![]),
        Type::Choice(names) | Type::Enum { choices: names, .. } => {
            ("choice", names.iter().map(String::as_str).collect())
        }
        Type::Opt => ("choice", OptLevel::ALL.iter().map(|level| level.name()).collect()),
    };
    json!({ "name": option.name, "aliases": option.aliases, "docs": option.docs, "type": ty, "choices": choices, "default": option.default.index(), "fixedAt": option.fixed_at })
}

fn expr(outline: &Outline, expr: &Expr) -> Json {
    match &expr.map(Idx::index) {
        Expr::Const(value) => json!(["const", value.to_string()]),
        Expr::Option(option, default) => json!(["option", outline.options[option].name, default]),
        Expr::Let(_, a) => json!(["let", a]),
        Expr::Size(a) => json!(["size", a]),
        Expr::Not(a) => json!(["not", a]),
        Expr::And(a, b) => json!(["and", a, b]),
        Expr::Or(a, b) => json!(["or", a, b]),
        Expr::If(condition, a, b) => json!(["if", condition, a, b]),
        Expr::Compare(a, comparison, b) => {
            let ty = match b {
                Value::Int(_) => "int",
                Value::Opt(_) => "opt",
                _ => "text",
            };
            json!(["compare", ty, a, condition::operator(*comparison, false), b.to_string()])
        }
    }
}
