//! Completion among the edits of a target or an extension.

use std::collections::BTreeSet;

use pipeline_dsl::internal::{CauseKind, HookId};

use super::offers::{Completer, Kind};
use crate::subject::{Instance, Subject};

impl<'a> Completer<'a> {
    /// The target around the cursor; or, if it has too many errors to be expanded, its parent.
    pub(super) fn target(&self) -> Option<Subject<'a>> {
        let ["target" | "extension", name, _, parent, ..] = self.cursor.headings.first()?[..] else {
            return None;
        };
        Subject::find(self.compilation, name).or_else(|| Subject::find(self.compilation, parent))
    }

    pub(super) fn edit(&mut self, statement: &[&str]) {
        match (statement, self.target()) {
            (["set" | "default"], _) => {
                let options = self.program.options.iter().filter(|option| !option.is_let);
                self.offer(Kind::Option, options.map(|option| &option.decl));
            }
            (["set" | "default", option, "="], _) => self.values_of(option),
            (["default", ..], _) => self.expression(statement),
            (["override"], Some(target)) => self.overridable(target),
            (["override", hook, "without", listed @ ..], Some(target))
                if matches!(listed, [] | [.., ","]) =>
            {
                self.hook(hook).into_iter().for_each(|hook| self.losable(target, hook, listed));
            }
            ([action @ ("insertBefore" | "insertAfter" | "disablePass" | "replacePass")], Some(target)) => {
                self.passes_as_anchors(target, action);
                self.phases_as_anchors(target, action);
            }
            ([_, anchor, .., "in"], Some(target)) => self.phases_holding(target, anchor),
            _ => {}
        }
    }

    fn overridable(&mut self, subject: Subject<'a>) {
        let kinds = || subject.expansion.causes.iter().map(|cause| &cause.kind);
        let hook_of = |kind: &CauseKind| if let CauseKind::Hook(hook) = kind { Some(*hook) } else { None };
        let mut hooks: BTreeSet<_> = kinds().filter_map(hook_of).collect();
        for kind in kinds() {
            if let CauseKind::Override { hook, target } = kind
                && subject.name_of(*target) == self.cursor.headings[0][1]
            {
                hooks.remove(hook);
            }
        }
        let program = self.program;
        self.offer(Kind::Hook, hooks.into_iter().map(|hook| &program.hooks[hook].decl));
    }

    /// The passes in the body that an override would replace. What an edit put beside them is no part of it.
    fn losable(&mut self, subject: Subject<'a>, hook: HookId, listed: &[&str]) {
        let is_in_body = |instance: &Instance<'_>| {
            let mut chain = subject.expansion.chain(instance.origin).map(|cause| &cause.kind);
            let found = chain.find(|kind| match kind {
                CauseKind::Hook(other) => *other == hook,
                kind => matches!(kind, CauseKind::Edit { .. }),
            });
            instance.is_anchor() && matches!(found, Some(CauseKind::Hook(_)))
        };
        let passes = subject.instances().into_iter().filter(is_in_body).map(|instance| &instance.pass.decl);
        let passes: Vec<_> =
            passes.filter(|decl| !listed.iter().any(|it| self.names.means(it, decl))).collect();
        self.offer(Kind::Pass, passes);
    }
}
