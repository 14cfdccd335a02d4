//! Finds the instances that an anchor means, and says why when it means none or several.

use std::collections::{HashMap, HashSet};

use pipeline_outline::quote_name;

use super::Expander;
use super::tree::{NodeId, Visit};
use crate::diagnostic::{Code, Diagnostic};
use crate::program::{Action, CauseKind, HookId, PipelineId, Reference};
use crate::resolve::body::{Anchor, AnchorName, Edit, Kind, Pick, Step};
use crate::source::Span;

/// An error lists no more instances than this.
const LISTED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Pass(usize),
    Label(&'a str),
}

type Key<'a> = (Name<'a>, Option<HookId>);

fn key(anchor: &Anchor) -> Key<'_> {
    match &anchor.name {
        AnchorName::Pass(pass) => (Name::Pass(*pass), anchor.hook),
        AnchorName::Label(label) => (Name::Label(label), anchor.hook),
    }
}

fn names(step: &Step) -> impl Iterator<Item = Name<'_>> {
    let call = if let Kind::Pass(call) = &step.kind { Some(call) } else { None };
    let label = call.and_then(|call| call.label.as_ref()).map(|label| Name::Label(&label.name));
    call.map(|call| Name::Pass(call.pass)).into_iter().chain(label)
}

/// The instances of each anchor that some edit has.
#[derive(Default)]
pub(super) struct Anchors<'a> {
    /// In the order of their making.
    instances: HashMap<Key<'a>, Vec<NodeId>>,
    any_in_hook: bool,
    /// For `[N]`: the instances from before the current target's edits, in the order of the text.
    numbered: HashMap<Key<'a>, Vec<NodeId>>,
    /// The first node with each label.
    labels: HashMap<&'a str, NodeId>,
    /// The labels that name several instances, as one does in a hook that is used twice.
    repeated_labels: HashSet<&'a str>,
}

impl<'a> Anchors<'a> {
    pub fn new(edits: impl Iterator<Item = &'a Edit>) -> Self {
        let instances: HashMap<_, _> = edits.map(|edit| (key(&edit.anchor), Vec::new())).collect();
        Self { any_in_hook: instances.keys().any(|(_, hook)| hook.is_some()), instances, ..Self::default() }
    }
}

impl<'a> Expander<'a> {
    /// Makes a new node known under each anchor that means it.
    pub(super) fn index(&mut self, id: NodeId) {
        let tree = &self.tree;
        for name in names(tree.nodes[id].step) {
            // In `replacePass p { p(n = 1); }` the new `p` answers to the old one's anchor, and is no second one.
            let namesake =
                tree.replaced_by(id).find(|&old| names(tree.nodes[old].step).any(|its| its == name));
            let hooks = tree.hooks_around(id).take_while(|_| self.anchors.any_in_hook).map(Some);
            for hook in hooks.chain([None]) {
                let covered = namesake
                    .is_some_and(|old| hook.is_none_or(|hook| tree.hooks_around(old).any(|its| its == hook)));
                if let Some(instances) = self.anchors.instances.get_mut(&(name, hook))
                    && !covered
                    && instances.last() != Some(&id)
                {
                    instances.push(id);
                }
            }
            if let (Name::Label(label), None) = (name, namesake) {
                let span = |id: NodeId| {
                    tree.nodes[id].call().and_then(|call| call.label.as_ref()).map(|label| label.span)
                };
                let first = *self.anchors.labels.entry(label).or_insert(id);
                self.anchors.repeated_labels.extend((first != id).then_some(label));
                if let Some((first, again)) =
                    span(first).zip(span(id)).filter(|(first, again)| first != again)
                {
                    self.reporter.report(
                        Diagnostic::new(Code::Duplicate, format!("the label `{label}` is given twice"))
                            .at(first.max(again), "again here")
                            .label(first.min(again), "first here")
                            .help("a label names one step; rename one of them"),
                    );
                }
            }
        }
    }

    /// Fixes what `[N]` means in a target's edits, before the first applies.
    pub(super) fn number_instances(&mut self, edits: &'a [Edit]) {
        self.anchors.numbered.clear();
        let mut ranks = None;
        for anchor in
            edits.iter().map(|edit| &edit.anchor).filter(|anchor| matches!(anchor.pick, Pick::Nth(_)))
        {
            if !self.anchors.numbered.contains_key(&key(anchor)) {
                let ranks = ranks.get_or_insert_with(|| self.ranks());
                let mut instances = self.anchors.instances[&key(anchor)].clone();
                instances.sort_by_key(|&id| ranks[id]);
                self.anchors.numbered.insert(key(anchor), instances);
            }
        }
        self.inherited_nodes = self.tree.nodes.len();
    }

    /// Each node's place in the text.
    fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![0; self.tree.nodes.len()];
        for (rank, visit) in self.tree.walk().enumerate() {
            if let Visit::Open(id) = visit {
                ranks[id] = rank;
            }
        }
        ranks
    }

    /// `None` after an error.
    pub(super) fn instances(&mut self, edit: &'a Edit, target: PipelineId) -> Option<Vec<NodeId>> {
        let anchor = &edit.anchor;
        let found = match anchor.pick {
            Pick::Nth(n) => self.anchors.numbered[&key(anchor)].get(n - 1..n).unwrap_or_default(),
            _ => &self.anchors.instances[&key(anchor)],
        };
        let needs_one = matches!(edit.action, Action::InsertBefore | Action::InsertAfter)
            && anchor.pick == Pick::Bare
            && matches!(anchor.name, AnchorName::Pass(_));
        if found.is_empty() || (needs_one && found.len() > 1) {
            // Wording the error takes a look at the whole tree, so it is done only if it will be shown.
            let is_empty = found.is_empty();
            let is_muted = self.reporter.is_full() || (is_empty && self.is_doubted(anchor));
            if !is_muted && self.is_first_failure(edit.span) {
                let error = if is_empty { self.no_match(edit, target) } else { self.ambiguous(edit) };
                self.reporter.report(error);
            }
            return None;
        }
        let found = found.to_vec();
        let label = self.tree.nodes[found[0]].call().and_then(|call| call.label.as_ref());
        match (label, &anchor.name) {
            (Some(label), AnchorName::Label(_)) => {
                self.shared.references.push(Reference { span: anchor.name_span, definition: label.span });
            }
            (Some(label), AnchorName::Pass(_))
                if matches!(anchor.pick, Pick::Nth(_))
                    && !self.anchors.repeated_labels.contains(label.name.as_str()) =>
            {
                self.reporter.report(
                    Diagnostic::new(
                        Code::PreferLabel,
                        format!("this instance has the label `{}`", label.name),
                    )
                    .at(anchor.span, "this moves if an instance is added before it")
                    .label(label.span, "labelled here")
                    .help(format!(
                        "write `{} {}`",
                        edit.action.keyword(),
                        quote_name(&label.name)
                    )),
                );
            }
            _ => {}
        }
        Some(found)
    }

    /// Whether an edit fails for the first time along this chain of targets.
    fn is_first_failure(&mut self, edit: Span) -> bool {
        let inherited = self.chain.iter().any(|&target| self.shared.failed_edits.contains(&(target, edit)));
        !inherited && self.shared.failed_edits.insert((self.id(), edit))
    }

    fn is_doubted(&self, anchor: &Anchor) -> bool {
        self.doubts.anything
            || match &anchor.name {
                AnchorName::Pass(pass) => self.doubts.passes.contains(pass),
                AnchorName::Label(label) => self.doubts.labels.contains(label),
            }
    }

    fn anchor_name(&self, anchor: &'a Anchor) -> &'a str {
        match &anchor.name {
            AnchorName::Pass(pass) => &self.program.passes[*pass].decl.name,
            AnchorName::Label(label) => label,
        }
    }

    fn no_match(&self, edit: &'a Edit, target: PipelineId) -> Diagnostic {
        let (anchor, name) = (&edit.anchor, self.anchor_name(&edit.anchor));
        let (wanted, hook) = key(anchor);
        let text = self.sources.text(anchor.span);
        let error = Diagnostic::new(
            Code::AnchorNotFound,
            format!("the anchor `{text}` matches nothing in `{}`", self.name()),
        );
        let error = error.at(anchor.span, "");

        let is_wanted =
            |pass, label: Option<&str>| wanted == Name::Pass(pass) || label.map(Name::Label) == Some(wanted);
        let mut shadowed = self.tree.shadowed.iter().map(|(_, removed)| removed);
        let matching = &self.anchors.instances[&key(anchor)];
        let inherited = matching.iter().filter(|&&id| id < self.inherited_nodes).count();
        let error = if let Pick::Nth(_) = anchor.pick
            && !matching.is_empty()
        {
            error.note(format!(
                "`{name}` has {inherited} instance{} before this target's edits",
                if inherited == 1 { "" } else { "s" }
            ))
        } else {
            error
        };
        if matching.len() > inherited {
            return error
                .help("`[N]` does not count what this target inserts; give that a label: `PASS as LABEL;`");
        }
        if let Some(removed) = shadowed.rfind(|removed| is_wanted(removed.pass, removed.label.as_deref())) {
            let removal = removed.origin.removals[0];
            let by = &self.program.pipelines[removal.target].decl.name;
            return error
                .label(removal.span, format!("this override in `{by}` removed it"))
                .label(removed.origin.span, "it stood here")
                .help("keep it with `super;` in the override, or name it there");
        }
        if inherited > 0 {
            return error.help(format!("the last one is `{}[{inherited}]`", quote_name(name)));
        }
        if let Some(hook) = hook
            && let Some(node) = self.tree.nodes.iter().find(|node| names(node.step).any(|its| its == wanted))
        {
            let hook = &self.program.hooks[hook].decl.name;
            return error
                .label(node.step.span, format!("this is not in `{hook}`"))
                .help(format!("remove `in {hook}`"));
        }
        let edits = self
            .chain
            .iter()
            .skip_while(|&&id| id != target)
            .flat_map(|&id| &self.bodies.pipelines[id].edits);
        let mut later = edits.skip_while(|other| other.span != edit.span).skip(1);
        match later.find(|other| mentions(&other.steps, wanted)) {
            Some(other) => error
                .label(other.span, "this inserts it, but later")
                .help("an edit sees only what earlier edits inserted; swap the two"),
            None => {
                error.help(format!("the pipeline does not have `{name}`; `pipec print` shows what it has"))
            }
        }
    }

    fn ambiguous(&self, edit: &'a Edit) -> Diagnostic {
        let (anchor, name) = (&edit.anchor, quote_name(self.anchor_name(&edit.anchor)));
        let (mut instances, ranks) = (self.anchors.instances[&key(anchor)].clone(), self.ranks());
        instances.sort_by_key(|&id| ranks[id]);
        let text = self.sources.text(anchor.span);
        let message =
            format!("the anchor `{text}` matches {} instances in `{}`", instances.len(), self.name());
        let mut error =
            Diagnostic::new(Code::AnchorAmbiguous, message).at(anchor.span, "an insertion needs one");
        let scope =
            anchor.hook.map(|hook| format!(" in {}", self.program.hooks[hook].decl.name)).unwrap_or_default();
        let mut number = 0;
        for &id in instances.iter().take(LISTED) {
            let node = &self.tree.nodes[id];
            let mut facts = Vec::new();
            if id < self.inherited_nodes {
                number += 1;
                facts.push(format!("`{name}[{number}]{scope}`"));
            } else {
                facts.push("inserted by this target".into());
            }
            let mut causes = std::iter::successors(node.place.cause, |&cause| self.tree.causes[cause].parent);
            facts.extend(causes.find_map(|cause| match self.tree.causes[cause].kind {
                CauseKind::Hook(hook) => {
                    let at = self.sources.location(self.tree.causes[cause].span);
                    Some(format!("through `{}` at {at}", self.program.hooks[hook].decl.name))
                }
                _ => None,
            }));
            facts.extend(node.edits().removals.first().map(|_| "taken out, but still an anchor".to_owned()));
            error = error.label(node.step.span, facts.join(", "));
        }
        error.help(format!(
            "choose one with a label, `{name} in HOOK` or `{name}[N]`, or all with `{name}[*]`"
        ))
    }
}

fn mentions(steps: &[Step], name: Name<'_>) -> bool {
    steps.iter().any(|step| names(step).any(|its| its == name) || mentions(&step.body, name))
}
