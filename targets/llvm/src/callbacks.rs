//! What the callbacks of `RegisterTargetPassConfigCallback` do to a target's passes, as an extension.
//!
//! LLVM does not tell which edits a callback made. So the target's passes are listed with the callbacks and without,
//! and the difference is written down. The added passes are then steps like any other, which the flags trace and bisect.

use crate::Module;
use crate::draft::{align, hooks};
use crate::error::{Error, Result};
use crate::factory::Batch;
use crate::ffi::{self, Kind};
use crate::object::PassObject;
use crate::plugins::UNREGISTERED;
use pipeline_runtime::{Definition, Instance, Registry, Schedule, Settings, output};
use std::collections::{BTreeMap, BTreeSet};

/// The options that list, as anchors with commas between them, the passes that the target and the callbacks have added
/// with `insertPass`.
pub const ATTACHED: [&str; 2] = ["attached-passes", "attached-by-callbacks"];

/// The extension, before it is fitted to a pipeline.
#[derive(Default)]
pub struct Callbacks {
    head: String,
    /// Each with the pass that it is anchored at.
    edits: BTreeSet<(String, String)>,
    /// The passes that the back end does not have.
    new: BTreeMap<String, String>,
    /// Those of them that were added with `insertPass`.
    attached: BTreeSet<String>,
}

/// What has become of one of the stock passes: the steps, as text.
#[derive(Clone, Default, PartialEq)]
struct Fate {
    before: String,
    instead: Option<String>,
    after: String,
}

impl Callbacks {
    /// `batch` has the callbacks' edits, and `schedule` is of `stock`. `None` if they made none, or if the passes are not
    /// those of `schedule` even without them.
    pub fn find(
        session: ffi::Session,
        batch: &Batch,
        stock: &Definition<Module>,
        schedule: &Schedule,
    ) -> Result<Option<Self>> {
        let plain = Batch::without_callbacks(session)?;
        if plain.difference(schedule).is_some() {
            return Ok(None);
        }
        let file = stock.files().first().and_then(|file| file.file_name());
        let file = file.map_or(format!("{}.pipeline", stock.name()), |file| file.display().to_string());
        let head = format!("import {file:?};\nextension callbacks for {:?}", stock.name());
        let mut callbacks = Self { head, ..Self::default() };
        let fates = callbacks.follow(&plain, batch, stock, schedule);
        for (step, fate) in schedule.passes().iter().zip(&fates).filter(|(_, fate)| **fate != Fate::default())
        {
            let anchor = anchor(schedule, &fates, step, fate)?;
            let insertions = [("insertBefore", &fate.before), ("insertAfter", &fate.after)];
            let insertions = insertions.into_iter().filter(|(_, steps)| !steps.is_empty());
            for (verb, steps) in insertions.chain(fate.instead.iter().map(|steps| ("replacePass", steps))) {
                callbacks
                    .edits
                    .insert((step.name().to_owned(), format!("    {verb} {anchor} {{ {steps}}}\n")));
            }
        }
        Ok((!callbacks.edits.is_empty()).then_some(callbacks))
    }

    /// As in LLVM, an edit at a pass that the pipeline lacks does nothing.
    pub fn apply(&self, registry: &Registry<Module>, to: &Definition<Module>) -> Result<Definition<Module>> {
        let edits = self.edits.iter().filter(|(anchor, _)| to.pass_names().any(|name| name == anchor));
        let edits: String = edits.map(|(_, edit)| edit.as_str()).collect();
        let passes: String =
            self.new.iter().map(|(name, rest)| format!("pass {name:?}: {rest};\n")).collect();
        let attached = Vec::from_iter(self.attached.iter().cloned()).join(",");
        let text =
            format!("{} {{\n{edits}}}\n{passes}option {}: string = {attached:?};", self.head, ATTACHED[1]);
        registry.extend_text(to, "<callbacks>", &text, "callbacks").map_err(|error| {
            Error::new(format!("a plugin's callback makes these edits:\n{edits}But: {error}"))
        })
    }

    /// `None` for a pipeline that lists its passes itself. A reproducer does, and has the edits in it already.
    pub fn apply_to_own(
        &self,
        registry: &Registry<Module>,
        own: &Definition<Module>,
        settings: &Settings,
        warns: bool,
    ) -> Result<Option<Definition<Module>>> {
        let schedule = own.schedule(settings)?;
        if hooks().any(|(hook, ..)| schedule.find_all(hook).is_ok()) {
            return self.apply(registry, own).map(Some);
        }
        if let Some(lost) = self.new.keys().find(|new| warns && own.pass_names().all(|name| name != *new)) {
            let name = own.name();
            output::stderr(format!(
                "warning: a plugin's callback adds `{lost}`, but `{name}` extends no back end\n"
            ));
        }
        Ok(None)
    }

    /// The fate of each pass of `schedule`.
    fn follow(
        &mut self,
        plain: &Batch,
        batch: &Batch,
        stock: &Definition<Module>,
        schedule: &Schedule,
    ) -> Vec<Fate> {
        let steps = schedule.passes();
        let (mut fates, mut next) = (vec![Fate::default(); steps.len()], (0, 0));
        for (old, new) in align(&plain.passes, &batch.passes, |old, new| old.pass.id == new.pass.id) {
            let lost = next.0..old;
            fates[lost.clone()].iter_mut().for_each(|fate| fate.instead = Some(String::new()));
            // LLVM's own insertions follow a plugin's, but ours were applied first.
            let leads = lost.is_empty()
                && (old == 0 || steps.get(old).is_some_and(|step| is_attached(schedule, step)));
            let at = if lost.is_empty() && !leads { old - 1 } else { next.0 };
            for (index, made) in batch.passes[next.1..new].iter().enumerate() {
                let twin = plain.passes.iter().position(|other| other.pass.id == made.pass.id);
                let replaced = steps[lost.clone()].first().filter(|_| index == 0);
                let name = match twin {
                    Some(twin) => steps[twin].name().to_owned(),
                    None => self.declare(&made.pass, stock, replaced),
                };
                if old > 0 && replaced.is_none() && self.new.contains_key(&name) {
                    self.attached.insert(format!("{name}[*]"));
                }
                let Fate { before, instead, after } = &mut fates[at];
                let list = instead.as_mut().filter(|_| !lost.is_empty()).unwrap_or(if leads {
                    before
                } else {
                    after
                });
                *list += &enclose(steps[at].level(), made.pass.kind, format!("{name:?}; "));
            }
            if batch.call_graph_walks.contains(&new) && !plain.call_graph_walks.contains(&old) {
                fates[old].before += "enter cgscc; ";
            }
            next = (old + 1, new + 1);
        }
        fates
    }

    /// A pass that stands in for another is taken to do that one's work.
    fn declare(
        &mut self,
        pass: &PassObject,
        stock: &Definition<Module>,
        replaced: Option<&Instance<'_>>,
    ) -> String {
        let name =
            if pass.is_registered { pass.name.clone() } else { format!("{UNREGISTERED}{}", pass.name) };
        if !stock.pass_names().any(|known| known == name) {
            let clause = |keyword: &str, properties: Vec<&str>| match &properties[..] {
                [] => String::new(),
                _ => format!(" {keyword} {}", properties.join(", ")),
            };
            let effects = replaced.map(|step| {
                clause("provides", step.provides().collect()) + &clause("destroys", step.destroys().collect())
            });
            self.new.entry(name.clone()).or_insert(format!(
                "{}{}",
                pass.kind.level(),
                effects.unwrap_or_default()
            ));
        }
        name
    }
}

/// Whether the target has inserted this step after the one before it.
fn is_attached(schedule: &Schedule, step: &Instance<'_>) -> bool {
    let attached = schedule.option(ATTACHED[0]).map(ToString::to_string).unwrap_or_default();
    let mut steps = attached.split(',').flat_map(|anchor| schedule.find_all(anchor).unwrap_or_default());
    steps.any(|other| other.id() == step.id())
}

/// An anchor that names `step`, and only such running steps as share its fate. One in a hook comes first, because a
/// joined target may have the pass in its optimizer too.
fn anchor(schedule: &Schedule, fates: &[Fate], step: &Instance<'_>, fate: &Fate) -> Result<String> {
    let (all, steps) = (format!("{:?}[*]", step.name()), schedule.passes());
    let in_hooks = hooks().map(|(hook, ..)| format!("{all} in {hook}"));
    let fits = |anchor: &String| {
        let found = schedule.find_all(anchor).unwrap_or_default();
        let is_found = |other: &Instance<'_>| found.iter().any(|it| it.id() == other.id());
        is_found(step) && steps.iter().zip(fates).all(|(other, its)| !is_found(other) || its == fate)
    };
    let mut anchors = in_hooks.chain(step.label().map(str::to_owned)).chain([all.clone()]);
    anchors.find(fits).ok_or_else(|| {
        Error::new(format!(
            "a plugin's callback edits only some instances of `{}` in one hook ({}): write that edit in an extension",
            step.name(),
            step.location()
        ))
    })
}

/// The step of a pass of this kind, in the blocks that lead there from `level`.
fn enclose(level: &str, kind: Kind, step: String) -> String {
    let head = match (level, kind) {
        _ if level == kind.level() => return step,
        (_, Kind::Module) => "barrier module",
        ("module", Kind::Cgscc) | ("module" | "cgscc", Kind::Function) => kind.level(),
        (_, Kind::Cgscc) => "enter cgscc",
        (_, Kind::Function) => "barrier function",
        ("function", _) => kind.level(),
        _ => return enclose(level, Kind::Function, enclose("function", kind, step)),
    };
    format!("{head} {{ {step}}} ")
}
