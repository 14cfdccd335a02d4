//! The instances of passes in one pipeline, and how each got there. `explain`, `view` and completion share this.

use std::collections::HashMap;

use pipeline_dsl::internal::{
    Action, Cause, CauseKind, Compilation, Expansion, HookId, Origin, Pass, PipelineId, Removal, RemovalKind,
    Span, ast,
};
use pipeline_outline::{IndexVec, PassId, SiteId, StepId, StepKind};

/// A longer condition is cut short, because each step under it quotes it again.
const QUOTED_BYTES: usize = 400;

/// A pipeline or target that has been expanded.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub compilation: &'a Compilation,
    pub id: PipelineId,
    pub expansion: &'a Expansion,
}

/// One place where a pass is written, whether or not it can run.
pub struct Instance<'a> {
    pub pass: &'a Pass,
    /// What an anchor calls the pass.
    pub name: &'a str,
    /// The name with the instance's number, if an anchor can name it.
    pub title: String,
    pub label: Option<&'a str>,
    pub origin: &'a Origin,
    pub site: SiteId,
    /// Whether it replaces an instance of the same pass, and so has that one's number.
    takes_over: bool,
    /// `None` if an edit or an override took it out for every setting.
    pub step: Option<StepId>,
}

impl Instance<'_> {
    /// Whether an anchor can name it. A disabled or replaced pass keeps its place; an overridden one does not.
    pub fn is_anchor(&self) -> bool {
        self.origin.removals.iter().all(|removal| removal.kind != RemovalKind::Overridden)
    }

    /// Whether `PASS[N]` counts it.
    pub fn is_numbered(&self) -> bool {
        self.is_anchor() && !self.takes_over
    }
}

/// One line of an instance's history.
pub struct Event {
    pub text: String,
    pub span: Span,
}

impl<'a> Subject<'a> {
    pub fn find(compilation: &'a Compilation, name: &str) -> Option<Self> {
        let pipelines = &compilation.program.pipelines;
        let id = compilation.program.find(name)?;
        Some(Self { compilation, id, expansion: pipelines[id].expansion.as_ref()? })
    }

    pub fn name_of(&self, pipeline: PipelineId) -> &'a str {
        &self.compilation.program.pipelines[pipeline].decl.name
    }

    /// A pipeline, target or extension, with the word for what it is.
    fn cite(&self, id: PipelineId) -> String {
        let pipeline = &self.compilation.program.pipelines[id];
        let kind = match (pipeline.is_extension, pipeline.is_target) {
            (true, _) => "extension",
            (_, true) => "target",
            _ => "pipeline",
        };
        format!("{kind} `{}`", pipeline.decl.name)
    }

    /// Every instance, in the order of the text.
    pub fn instances(&self) -> Vec<Instance<'a>> {
        let (expansion, passes) = (self.expansion, &self.compilation.program.passes);
        let sites = &expansion.outline.sites;
        let instance = |pass: PassId, label: &'a Option<String>, origin, site: SiteId, step| {
            let name = sites.all[site].names[0];
            let (takes_over, name) = (!sites.is_instance(site, name, None), &sites.names[name].spellings[0]);
            Instance {
                pass: &passes[pass],
                name,
                title: name.clone(),
                label: label.as_deref(),
                origin,
                site,
                takes_over,
                step,
            }
        };
        let removed = (expansion.removed.iter())
            .map(|old| (old.position, instance(old.pass, &old.label, &old.origin, old.site, None)));
        let present = expansion.outline.steps.iter_enumerated().filter_map(|(id, step)| {
            let StepKind::Pass(used) = &step.kind else { return None };
            Some((id, instance(used.pass, &used.label, &expansion.origins[id], step.site, Some(id))))
        });
        let mut instances: Vec<_> = removed.chain(present).collect();
        instances.sort_by_key(|(position, _)| *position);
        let mut counts = HashMap::<&str, usize>::new();
        for (_, instance) in instances.iter_mut().filter(|(_, instance)| instance.is_anchor()) {
            let count = counts.entry(instance.name).or_default();
            *count += usize::from(instance.is_numbered());
            instance.title += &format!("[{count}]");
        }
        instances.into_iter().map(|(_, instance)| instance).collect()
    }

    /// For each step, the step around it.
    pub fn parents(&self) -> IndexVec<StepId, Option<StepId>> {
        let steps = &self.expansion.outline.steps;
        let mut parents = IndexVec::from_vec(vec![None; steps.len()]);
        for (id, step) in steps.iter_enumerated() {
            step.body.iter().for_each(|&inner| parents[inner] = Some(id));
        }
        parents
    }

    /// From the pipeline at the base down to the step, and then what takes the step out.
    pub fn history(&self, origin: &Origin) -> Vec<Event> {
        let base = &self.compilation.program.pipelines[self.expansion.lineage[0]].decl;
        let mut events = vec![Event { text: format!("pipeline `{}`", base.name), span: base.span }];
        let chain: Vec<_> = self.expansion.chain(origin).collect();
        for cause in chain.into_iter().rev() {
            if let CauseKind::Edit { instance, .. } = cause.kind {
                events.push(Event { text: format!("the anchor `{}`", self.quote(instance)), span: instance });
            }
            events.push(Event { text: self.describe(cause), span: cause.span });
        }
        events.push(Event { text: format!("the step `{}`", self.quote(origin.span)), span: origin.span });
        events.extend(
            origin.removals.iter().map(|removal| Event { text: self.removal(removal), span: removal.span }),
        );
        events
    }

    fn describe(&self, cause: &Cause) -> String {
        let hook_name = |hook: HookId| &self.compilation.program.hooks[hook].decl.name;
        // A use says more than the name if it has arguments, a label or a prefix.
        let used = |name: &str| match self.quote(cause.span) {
            text if text.trim_matches('"') == name => String::new(),
            text => format!(", used as `{text}`"),
        };
        match cause.kind {
            CauseKind::Hook(hook) => format!("hook `{}`{}", hook_name(hook), used(hook_name(hook))),
            CauseKind::Pipeline(pipeline) => self.cite(pipeline) + &used(self.name_of(pipeline)),
            CauseKind::Override { hook, target } => {
                format!("`override {}` in {}", hook_name(hook), self.cite(target))
            }
            CauseKind::Super => "`super`".to_owned(),
            CauseKind::Edit { action, target, anchor, .. } => {
                format!("`{} {}` in {}", Action::keyword(action), self.quote(anchor), self.cite(target))
            }
            CauseKind::Branch { is_else } => self.branch(cause.span, is_else),
            CauseKind::Sealed => "`sealed`".to_owned(),
        }
    }

    pub fn removal(&self, removal: &Removal) -> String {
        let verb = match removal.kind {
            RemovalKind::Disabled => "disabled",
            RemovalKind::Replaced => "replaced",
            RemovalKind::Overridden => "left out",
        };
        let (edit, target) = (self.quote(removal.span), self.cite(removal.target));
        let branches: String =
            self.branches_around(removal.span).iter().map(|branch| format!(", under {branch}")).collect();
        format!("{verb} by `{edit}` in {target}{branches}")
    }

    /// The branches that an edit stands in, outermost first.
    fn branches_around(&self, edit: Span) -> Vec<String> {
        let items = &self.compilation.program.files[edit.file.0 as usize].items;
        let mut inside = match items.iter().find(|item| item.span.contains(edit)).map(|item| &item.kind) {
            Some(ast::ItemKind::Target { edits, .. }) => Some(edits),
            _ => None,
        };
        let mut branches = vec![];
        while let Some(around) =
            inside.and_then(|edits| edits.body.iter().find(|around| around.span.contains(edit)))
            && let ast::EditKind::If(chain) = &around.kind
        {
            let arm = chain.arms.get(chain.arms.partition_point(|(_, edits)| edits.span.end < edit.end));
            branches.extend(
                arm.or(chain.arms.last()).map(|(condition, _)| self.branch(condition.span, arm.is_none())),
            );
            inside = arm.map(|(_, edits)| edits).or(chain.otherwise.as_ref());
        }
        branches
    }

    fn branch(&self, condition: Span, is_else: bool) -> String {
        format!("{}`if {}`", if is_else { "the `else` of " } else { "" }, self.quote(condition))
    }

    /// The text at a span, on one line.
    pub fn quote(&self, span: Span) -> String {
        let text = self.compilation.sources.text(span).trim_end_matches(';');
        let shown = &text[..text.floor_char_boundary(QUOTED_BYTES)];
        let lines = shown.lines().map(str::trim).chain((shown.len() < text.len()).then_some("…"));
        lines.collect::<Vec<_>>().join(" ")
    }
}
