//! Completion of anchors: those that the edit would be accepted with.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use pipeline_dsl::internal::{Cause, CauseKind, Decl, Span};
use pipeline_outline::{LevelId, Name, NameId, NameKind, SiteId, StepKind};

use super::offers::{Completer, Kind};
use crate::subject::{Instance, Subject};

impl<'a> Completer<'a> {
    pub(super) fn passes_as_anchors(&mut self, subject: Subject<'a>, action: &str) {
        let is_insertion = action.starts_with("insert");
        let is_sealed = |instance: &&Instance<'_>| {
            instance.step.is_some_and(|step| subject.expansion.outline.steps[step].sealed)
        };
        let allows = |instance: &&Instance<'_>| {
            !is_sealed(instance)
                && (action != "disablePass" || (instance.step.is_some() && !is_required(subject, instance)))
        };
        // `[N]` does not count what this target has inserted.
        let is_counted = |instance: &&&Instance<'_>| {
            let is_own =
                |kind: &CauseKind| matches!(kind, CauseKind::Edit { target, .. } if *target == subject.id);
            instance.is_numbered()
                && !subject.expansion.chain(instance.origin).any(|cause| is_own(&cause.kind))
        };
        let instances = subject.instances();
        let mut by_pass = BTreeMap::<Span, Vec<&Instance<'a>>>::new();
        for instance in instances.iter().filter(|instance| instance.is_anchor()) {
            by_pass.entry(instance.pass.decl.span).or_default().push(instance);
        }
        for all in by_pass.into_values() {
            let (name, mut anchors) = (self.names.item(&all[0].pass.decl), BTreeSet::new());
            let takes_all = all.iter().any(allows) && !all.iter().any(is_sealed);
            let is_ambiguous = is_insertion && all.iter().filter(|one| one.is_numbered()).count() > 1;
            if let Some(name) = &name
                && takes_all
            {
                anchors.insert(if is_ambiguous { format!("{name}[*]") } else { name.clone() });
            }
            if let Some(name) = &name
                && (is_ambiguous || !takes_all)
            {
                let numbered = (1..).zip(all.iter().filter(is_counted));
                anchors.extend(
                    numbered
                        .filter(|(_, one)| allows(one) && one.label.is_none())
                        .map(|(number, _)| format!("{name}[{number}]")),
                );
            }
            anchors.extend(
                all.iter().copied().filter(allows).filter_map(|instance| self.names.label(instance.label?)),
            );
            self.offers
                .extend(anchors.into_iter().map(|anchor| (anchor, Kind::Anchor, Some(&all[0].pass.decl))));
        }
    }

    pub(super) fn phases_as_anchors(&mut self, subject: Subject<'a>, action: &str) {
        let outline = &subject.expansion.outline;
        let sites = &outline.sites;
        let mut phases = BTreeMap::<NameId, Vec<SiteId>>::new();
        for (id, site) in sites.all.iter_enumerated() {
            if site.names.iter().all(|&name| sites.names[name].kind != NameKind::Pass) {
                let names = site.names.iter().filter(|&&name| sites.is_instance(id, name, None));
                names.for_each(|&name| phases.entry(name).or_default().push(id));
            }
        }
        // The sites that this edit cannot take, for what they are or for what they hold.
        let mut refused = self.sealed_splices(subject);
        for step in &outline.steps {
            let is_required = match &step.kind {
                StepKind::Pass(used) => used.required,
                StepKind::Adaptor { adaptor, .. } => outline.adaptors[adaptor].required,
                _ => false,
            };
            if step.sealed || (is_required && action == "disablePass") {
                refused.insert(step.site);
                refused.extend(sites.around(step.site).filter(|_| !action.starts_with("insert")));
            }
        }
        for (name, all) in phases.into_iter().filter(|(_, all)| !all.iter().any(|it| refused.contains(it))) {
            let name = &sites.names[name];
            let is_ambiguous = all.len() > 1 && name.kind == NameKind::Phase && action != "disablePass";
            let Some((text, decl)) = self.phase(name) else { continue };
            self.offers.push((if is_ambiguous { text + "[*]" } else { text }, Kind::Anchor, decl));
        }
    }

    /// The uses of each hook and pipeline that is used among sealed steps somewhere.
    fn sealed_splices(&self, subject: Subject<'a>) -> BTreeSet<SiteId> {
        let (causes, sites) = (&subject.expansion.causes, &subject.expansion.outline.sites);
        let is_sealed = |cause: &&Cause| {
            successors(cause.parent, |&id| causes[id].parent)
                .any(|id| matches!(causes[id].kind, CauseKind::Sealed))
        };
        let decls: Vec<_> = (causes.iter().filter(is_sealed))
            .filter_map(|cause| match cause.kind {
                CauseKind::Hook(hook) => Some(&self.program.hooks[hook].decl),
                CauseKind::Pipeline(pipeline) => Some(&self.program.pipelines[pipeline].decl),
                _ => None,
            })
            .collect();
        let is_called = |name: &NameId| {
            decls.iter().any(|decl| {
                sites.names[*name].spellings.iter().any(|it| it.rsplit("::").next() == Some(&decl.name))
            })
        };
        sites.all.indices().filter(|&site| sites.all[site].names.iter().any(is_called)).collect()
    }

    /// What can follow `ANCHOR in`.
    pub(super) fn phases_holding(&mut self, subject: Subject<'a>, anchor: &str) {
        let sites = &subject.expansion.outline.sites;
        let overridden = subject.instances().into_iter().filter(|instance| !instance.is_anchor());
        let overridden: BTreeSet<_> = overridden.map(|instance| instance.site).collect();
        let found = instances(subject, anchor).filter(|site| !overridden.contains(site));
        let around: BTreeSet<_> =
            found.flat_map(|site| sites.around(site)).flat_map(|it| &sites.all[it].names).collect();
        for name in around.into_iter().map(|&name| &sites.names[name]) {
            self.offers.extend(self.phase(name).map(|(text, decl)| (text, Kind::Anchor, decl)));
        }
    }

    /// How the file writes a phase, if it can; and its item, unless it is a label.
    fn phase(&self, name: &Name) -> Option<(String, Option<&'a Decl>)> {
        if name.kind == NameKind::Label {
            return Some((self.names.label(&name.spellings[0])?, None));
        }
        let program = self.program;
        let decl = (program.hooks.iter().map(|hook| &hook.decl))
            .chain(program.pipelines.iter().filter(|it| !it.is_extension).map(|it| &it.decl))
            .chain(program.adaptors.iter().map(|adaptor| &adaptor.decl))
            .find(|decl| name.spellings.iter().any(|it| self.names.means(it, decl)))?;
        Some((self.names.item(decl)?, Some(decl)))
    }

    /// The levels that the steps of an edit at this anchor may be at.
    pub(super) fn levels_of_anchor(&self, subject: Subject<'a>, anchor: &str) -> Vec<LevelId> {
        let (program, outline) = (self.program, &subject.expansion.outline);
        let Some(site) = instances(subject, anchor).next() else { return vec![] };
        let is_inside = |inner| inner == site || outline.sites.around(inner).any(|outer| outer == site);
        if let Some(step) = outline.steps.iter().find(|step| is_inside(step.site)) {
            return vec![step.level];
        }
        // It has no step left, so only its declaration tells.
        let item = &outline.sites.names[outline.sites.all[site].names[0]].spellings[0];
        let mut declared = (program.passes.iter().map(|it| (&it.decl, &it.levels)))
            .chain(program.hooks.iter().map(|it| (&it.decl, &it.levels)))
            .chain(program.pipelines.iter().map(|it| (&it.decl, &it.levels)));
        declared.find(|(decl, _)| self.names.means(item, decl)).map_or(vec![], |(_, levels)| levels.clone())
    }
}

fn instances<'a>(subject: Subject<'a>, anchor: &str) -> impl Iterator<Item = SiteId> + use<'a> {
    let sites = &subject.expansion.outline.sites;
    let name = sites.find(&anchor.replace('"', ""), false);
    sites.all.indices().filter(move |&site| name.is_some_and(|name| sites.is_instance(site, name, None)))
}

fn is_required(subject: Subject<'_>, instance: &Instance<'_>) -> bool {
    let kind = instance.step.map(|step| &subject.expansion.outline.steps[step].kind);
    matches!(kind, Some(StepKind::Pass(used)) if used.required)
}
