//! Completion among a target's edits.

use std::collections::{BTreeMap, BTreeSet};

use pipeline_dsl::internal::{CauseKind, HookId, quote_name};

use super::{Completer, Kind};
use crate::subject::{Instance, Subject};

impl<'a> Completer<'a> {
    /// The target around the cursor; or, if it has too many errors to be expanded, its parent.
    pub(super) fn target(&self) -> Option<Subject<'a>> {
        let ["target", name, "extends", parent] = self.cursor.headings.first()?[..] else { return None };
        Subject::find(self.compilation, name).or_else(|| Subject::find(self.compilation, parent))
    }

    pub(super) fn edit(&mut self, statement: &[&str]) {
        match *statement {
            ["set" | "default"] => {
                self.offer(Kind::Option, self.program.options.iter().map(|option| &option.decl))
            }
            ["set" | "default", option, "="] => self.values_of(option),
            ["default", ..] => self.expression(statement),
            ["override"] => self.target().into_iter().for_each(|target| self.overridable(target)),
            [action @ ("insertBefore" | "insertAfter" | "disablePass" | "replacePass")] => {
                self.target().into_iter().for_each(|target| self.anchors(target, action));
            }
            [_, pass, .., "in"] => {
                self.target().into_iter().for_each(|target| self.hooks_holding(target, pass))
            }
            _ => {}
        }
    }

    fn hooks(&mut self, hooks: BTreeSet<HookId>) {
        let program = self.program;
        self.offer(Kind::Hook, hooks.into_iter().map(|hook| &program.hooks[hook].decl));
    }

    fn overridable(&mut self, subject: Subject<'a>) {
        let kinds = || subject.expansion.causes.iter().map(|cause| &cause.kind);
        let mut hooks: BTreeSet<_> = kinds().filter_map(hook_of).collect();
        for kind in kinds() {
            if let CauseKind::Override { hook, target } = kind
                && subject.name_of(*target) == self.cursor.headings[0][1]
            {
                hooks.remove(hook);
            }
        }
        self.hooks(hooks);
    }

    fn hooks_holding(&mut self, subject: Subject<'a>, pass: &str) {
        let instances = subject.instances();
        let named =
            instances.iter().filter(|instance| instance.is_anchor() && instance.pass.decl.name == pass);
        self.hooks(
            named
                .flat_map(|instance| subject.expansion.chain(instance.origin))
                .filter_map(|cause| hook_of(&cause.kind))
                .collect(),
        );
    }

    fn anchors(&mut self, subject: Subject<'a>, action: &str) {
        let is_insertion = action.starts_with("insert");
        let is_sealed = |instance: &&Instance<'_>| {
            instance.step.is_some_and(|step| subject.expansion.outline.steps[step].sealed)
        };
        let allows = |instance: &&Instance<'_>| {
            !is_sealed(instance)
                && (action != "disablePass" || (instance.step.is_some() && !instance.pass.required))
        };
        // `[N]` does not count what this target has inserted.
        let is_counted = |instance: &&&Instance<'_>| {
            let is_own =
                |kind: &CauseKind| matches!(kind, CauseKind::Edit { target, .. } if *target == subject.id);
            instance.is_numbered()
                && !subject.expansion.chain(instance.origin).any(|cause| is_own(&cause.kind))
        };
        let instances = subject.instances();
        let mut by_pass = BTreeMap::<&str, Vec<&Instance<'a>>>::new();
        for instance in instances.iter().filter(|instance| instance.is_anchor()) {
            by_pass.entry(&instance.pass.decl.name).or_default().push(instance);
        }
        for (name, all) in by_pass {
            let (name, mut anchors) = (quote_name(name), BTreeSet::new());
            let takes_all = all.iter().any(allows) && !all.iter().any(is_sealed);
            let is_ambiguous = is_insertion && all.iter().filter(|one| one.is_numbered()).count() > 1;
            if takes_all {
                anchors.insert(if is_ambiguous { format!("{name}[*]") } else { name.to_string() });
            }
            if is_ambiguous || !takes_all {
                let numbered = (1..).zip(all.iter().filter(is_counted));
                anchors.extend(
                    numbered
                        .filter(|(_, one)| allows(one) && one.label.is_none())
                        .map(|(number, _)| format!("{name}[{number}]")),
                );
            }
            anchors.extend(
                all.iter().copied().filter(allows).filter_map(|instance| Some(quote_name(instance.label?))),
            );
            self.offers
                .extend(anchors.into_iter().map(|anchor| (anchor, Kind::Anchor, Some(&all[0].pass.decl))));
        }
    }
}

fn hook_of(kind: &CauseKind) -> Option<HookId> {
    if let CauseKind::Hook(hook) = kind { Some(*hook) } else { None }
}
