//! The start as a search sees it: the passes and phases that run, and the places where steps can be inserted.

use std::collections::HashMap;
use std::iter::successors;
use std::rc::Rc;

use pipeline_dsl::internal::{Action, Cause, CauseKind, Span};
use pipeline_outline::{LevelId, NameId, NameKind, Schedule, SiteId, Sites, StepId, StepKind, Value};

use super::edit::Anchor;
use super::names::{Call, Names};
use crate::subject::Subject;

/// One instance of a pass, or one use of a phase.
pub struct Part {
    /// The spelling of the item that it uses, or else of its label.
    pub name: String,
    pub is_pass: bool,
    pub anchor: Rc<Anchor>,
    pub level: LevelId,
    /// The spellings of its own names, and of those of all that is around it.
    pub scope: Vec<String>,
    /// The passes in it that run.
    pub passes: Vec<StepId>,
    /// Whether a search may change each step in it, under any setting.
    pub is_free: bool,
    /// How to write it again. An adaptor or a labelled block cannot be.
    pub call: Option<Call>,
}

/// Where steps can be inserted.
pub struct Place {
    pub action: Action,
    pub anchor: Rc<Anchor>,
    pub level: LevelId,
    /// The spellings of the phases that it is in or beside.
    pub scope: Vec<String>,
    /// The number of the step that follows it.
    pub position: usize,
    /// Whether it is beside a phase, where the pipeline's authors saw a boundary.
    pub is_seam: bool,
}

pub struct Layout {
    pub parts: Vec<Part>,
    /// In the order of the text.
    pub places: Vec<Place>,
}

/// For a name, and perhaps a phase around it, the instances in the order in which `[N]` counts them.
type Numbering = HashMap<(NameId, Option<NameId>), Vec<SiteId>>;

struct Survey<'a> {
    subject: Subject<'a>,
    schedule: &'a Schedule,
    names: &'a Names<'a>,
    sites: &'a Sites,
    numbering: Numbering,
}

/// `except` has the spellings of what the user wants left alone.
pub fn layout(subject: Subject<'_>, schedule: &Schedule, names: &Names<'_>, except: &[String]) -> Layout {
    let (outline, excepted) = (schedule.outline(), &subject.compilation.program.tuning.excepted);
    let survey = Survey { subject, schedule, names, sites: &outline.sites, numbering: number(subject) };
    let mut runs = vec![false; outline.steps.len()];
    schedule.passes().iter().for_each(|pass| runs[pass.id()] = true);

    let (mut parts, mut indices) = (Vec::<Part>::new(), HashMap::new());
    for (id, step) in outline.steps.iter_enumerated() {
        let is_fixed = step.sealed
            || outline.is_required(id)
            || matches!(&step.kind, StepKind::Pass(used) if excepted.contains(&used.pass))
            || survey.scope(step.site, true).iter().any(|name| except.contains(name));
        for owner in owners(survey.sites, step.site) {
            let index = *indices.entry(owner).or_insert_with(|| {
                parts.push(survey.part(owner, id).filter(|_| !step.sealed)?);
                Some(parts.len() - 1)
            });
            if let Some(part) = index.map(|index| &mut parts[index]) {
                part.is_free &= !is_fixed;
                part.passes.extend(runs[id.index()].then_some(id));
            }
        }
    }
    let mut sites: Vec<_> = indices.into_iter().filter_map(|(site, index)| Some((index?, site))).collect();
    sites.sort_unstable();

    let mut places = survey.empty_hooks();
    for (part, (_, site)) in parts.iter_mut().zip(sites) {
        let (Some(&first), Some(&last)) = (part.passes.first(), part.passes.last()) else { continue };
        part.call = survey.call(part, first);
        for (action, position) in [(Action::InsertBefore, first), (Action::InsertAfter, last.next())] {
            let (anchor, level, scope) = (part.anchor.clone(), part.level, survey.scope(site, !part.is_pass));
            places.push(Place {
                action,
                anchor,
                level,
                scope,
                position: position.index(),
                is_seam: !part.is_pass,
            });
        }
    }
    parts.retain(|part| !part.passes.is_empty());
    places.retain(|place| !place.scope.iter().any(|name| except.contains(name)));
    places.sort_by_key(|place| place.position);
    Layout { parts, places }
}

/// A site, those that it stands in for, and those around it.
fn owners(sites: &Sites, site: SiteId) -> impl Iterator<Item = SiteId> {
    [site].into_iter().chain(sites.replaced_by(site)).chain(sites.around(site))
}

fn number(subject: Subject<'_>) -> Numbering {
    let (sites, mut numbering) = (&subject.expansion.outline.sites, Numbering::new());
    for pass in subject.instances().iter().filter(|pass| pass.is_anchor()) {
        for owner in owners(sites, pass.site) {
            for &name in sites.all[owner].names.iter().filter(|&&name| sites.is_instance(owner, name, None)) {
                let around = sites.around(owner).flat_map(|outer| &sites.all[outer].names).copied();
                for within in around.map(Some).chain([None]) {
                    let known = numbering.entry((name, within)).or_default();
                    known.extend((!known.iter().rev().any(|&it| it == owner)).then_some(owner));
                }
            }
        }
    }
    numbering
}

impl Survey<'_> {
    fn write(&self, name: NameId) -> Option<&str> {
        self.sites.names[name].spellings.iter().find_map(|spelling| self.names.write(spelling))
    }

    /// The spellings of what is around a site, and `with_own` of the site itself.
    fn scope(&self, site: SiteId, with_own: bool) -> Vec<String> {
        let sites = with_own.then_some(site).into_iter().chain(self.sites.around(site));
        let names = sites.flat_map(|site| &self.sites.all[site].names);
        let lineage = self.subject.expansion.lineage.iter();
        let whole = lineage.flat_map(|&id| &self.subject.compilation.program.pipelines[id].spellings);
        names.flat_map(|&name| &self.sites.names[name].spellings).chain(whole).cloned().collect()
    }

    /// `None` if no anchor can name the site. `first` is the first step in it.
    fn part(&self, site: SiteId, first: StepId) -> Option<Part> {
        let names = &self.sites.all[site].names;
        // A label comes last, and is what an anchor should use.
        let last = *names.last()?;
        let item = names.iter().rfind(|&&name| self.sites.names[name].kind != NameKind::Label);
        let item = &self.sites.names[*item.unwrap_or(&last)];

        let (written, all) = (self.write(last)?, self.numbering.get(&(last, None))?);
        let exact = format!("{written}[{}]", all.iter().position(|&it| it == site)? + 1);
        let is_alone = |within| self.numbering[&(last, within)].len() == 1;
        let phases = self.sites.around(site).filter_map(|outer| self.sites.all[outer].names.last().copied());
        let narrowed = phases.filter(|&phase| is_alone(Some(phase))).filter_map(|phase| self.write(phase));
        let narrowed = narrowed.map(|phase| format!("{written} in {phase}"));
        let plainer = is_alone(None).then(|| written.to_owned()).into_iter().chain(narrowed).collect();
        Some(Part {
            name: item.spellings.first()?.clone(),
            is_pass: item.kind == NameKind::Pass,
            anchor: Rc::new(Anchor { exact, plainer }),
            level: self.schedule.outline().steps[first].level,
            scope: self.scope(site, true),
            passes: vec![],
            is_free: true,
            call: None,
        })
    }

    /// `first` is the first pass in the part that runs.
    fn call(&self, part: &Part, first: StepId) -> Option<Call> {
        let (name, expansion) = (self.names.write(&part.name)?, self.subject.expansion);
        if part.is_pass {
            // Other steps may have replaced it.
            let is_itself = part.passes.len() == 1 && expansion.outline.anchor_name(first) == part.name;
            return is_itself.then(|| self.names.call(name, self.schedule, first));
        }
        let definition = self.names.item(&part.name)?.definition;
        let used =
            expansion.chain(&expansion.origins[first]).find(|it| self.phase(it) == Some(definition))?;
        Some(Call::like(name, self.subject.compilation.sources.text(used.span)))
    }

    /// Where the hook or pipeline that a link splices in is declared.
    fn phase(&self, cause: &Cause) -> Option<Span> {
        let program = &self.subject.compilation.program;
        match cause.kind {
            CauseKind::Hook(hook) => Some(program.hooks[hook].decl.span),
            CauseKind::Pipeline(pipeline) => Some(program.pipelines[pipeline].decl.span),
            _ => None,
        }
    }

    /// One place for each hook in which no pass runs. It stands for all of the hook's uses.
    fn empty_hooks(&self) -> Vec<Place> {
        let (expansion, outline, parents) =
            (self.subject.expansion, self.schedule.outline(), self.subject.parents());
        let holds = |when: Option<_>| when.is_none_or(|when| *self.schedule.value(when) == Value::Bool(true));
        let mut places = Vec::<Place>::new();
        for hook in &expansion.empty_hooks {
            let mut around = successors(hook.parent, |&step| parents[step]).map(|step| &outline.steps[step]);
            let links = successors(Some(hook.cause), |&cause| expansion.causes[cause].parent);
            let phases = links.filter_map(|cause| self.phase(&expansion.causes[cause]));
            let whole =
                expansion.lineage.iter().map(|&id| self.subject.compilation.program.pipelines[id].decl.span);
            let scope: Vec<String> =
                phases.chain(whole).filter_map(|it| self.names.spelling(it)).map(Into::into).collect();
            let own = self.phase(&expansion.causes[hook.cause]).and_then(|it| self.names.spelling(it));
            let Some(name) = own.and_then(|own| self.names.write(own)) else { continue };
            let anchor = Rc::new(Anchor { exact: format!("{name}[*]"), plainer: vec![name.to_owned()] });
            if holds(hook.when)
                && around.all(|step| holds(step.when))
                && !places.iter().any(|it| it.anchor == anchor)
            {
                let level = hook.parent.map_or(outline.root, |parent| outline.body_level(parent));
                let position = hook.position.index();
                places.push(Place {
                    action: Action::InsertAfter,
                    anchor,
                    level,
                    scope,
                    position,
                    is_seam: true,
                });
            }
        }
        places
    }
}
