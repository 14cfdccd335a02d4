//! Exactly what runs under some settings.

use crate::nesting::{Node, nest, rounds};
use crate::{
    Arg, Effect, ExprId, IndexVec, Outline, Param, PassUse, PredicateDecl, PropertyId, ScheduleError,
    Settings, StepId, StepKind, Test, Value,
};
use std::sync::Arc;

/// Exactly what runs: a pipeline with its options set, its barriers placed and its empty blocks dropped.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub(crate) outline: Arc<Outline>,
    /// In the order of the outline's.
    pub(crate) options: Vec<Value>,
    pub(crate) values: IndexVec<ExprId, Value>,
    pub(crate) body: Vec<Node>,
    /// What holds before the first pass; a start point changes it.
    pub(crate) requires: Vec<PropertyId>,
    /// What may hold there or not, as the branches before a start point went.
    pub(crate) uncertain: Vec<PropertyId>,
    /// What must hold after the last pass; a stop point clears it.
    pub(crate) provides: Vec<PropertyId>,
}

impl Outline {
    /// What runs under `settings`.
    pub fn select(self: &Arc<Self>, settings: &Settings) -> Result<Schedule, ScheduleError> {
        let (options, values) = self.evaluate(settings)?;
        let body = nest(self, &values, StepId::new(0))?;
        let (requires, provides) = (self.requires.clone(), self.provides.clone());
        Ok(Schedule {
            outline: Arc::clone(self),
            options,
            values,
            body,
            requires,
            uncertain: Vec::new(),
            provides,
        })
    }

    /// The name of the pass, level or adaptor that a step uses, or else its keyword.
    pub fn step_name(&self, step: StepId) -> &str {
        match &self.steps[step].kind {
            StepKind::Pass(pass) => &self.passes[&pass.pass].name,
            StepKind::Walk { level, .. } | StepKind::Enter { level, .. } => &self.levels[*level].name,
            StepKind::Adaptor { adaptor, .. } => &self.adaptors[adaptor].name,
            StepKind::Repeat(_) => "repeat",
            StepKind::When(_) => "when",
            StepKind::Then => "then",
            StepKind::Else => "else",
            StepKind::Barrier(_) => "barrier",
            StepKind::Reject(_) => "reject",
        }
    }

    /// What an anchor calls the pass or adaptor that a step uses, or else its [name](Self::step_name).
    pub fn anchor_name(&self, step: StepId) -> &str {
        let step_site = &self.sites.all[self.steps[step].site];
        let is_item = matches!(self.steps[step].kind, StepKind::Pass(_) | StepKind::Adaptor { .. });
        let name = step_site.names.first().filter(|_| is_item);
        let spelling = name.and_then(|&name| self.sites.names[name].spellings.first());
        spelling.map_or(self.step_name(step), String::as_str)
    }

    /// A step's parameters, and its arguments in the same order.
    pub fn step_args(&self, step: StepId) -> (&[Param], &[Arg]) {
        match &self.steps[step].kind {
            StepKind::Pass(pass) => (&self.passes[&pass.pass].params, &pass.args),
            StepKind::Walk { level, args, .. } | StepKind::Enter { level, args, .. } => {
                (&self.levels[*level].params, args)
            }
            StepKind::Adaptor { adaptor, args } => (&self.adaptors[adaptor].params, args),
            _ => (&[], &[]),
        }
    }
}

impl Schedule {
    /// The name of the pipeline or target.
    pub fn name(&self) -> &str {
        &self.outline.name
    }

    /// The value of an option, set or not.
    pub fn option(&self, name: &str) -> Option<&Value> {
        self.outline.options.values().position(|option| option.is_called(name)).map(|id| &self.options[id])
    }

    /// The passes that run, in written order.
    pub fn passes(&self) -> Vec<Instance<'_>> {
        fn collect<'a>(schedule: &'a Schedule, nodes: &[Node], passes: &mut Vec<Instance<'a>>) {
            for node in nodes {
                if schedule.outline.is_pass(node.step) {
                    passes.push(schedule.instance(node.step));
                }
                collect(schedule, &node.body, passes);
            }
        }
        let mut passes = Vec::new();
        collect(self, &self.body, &mut passes);
        passes
    }

    #[doc(hidden)]
    pub fn outline(&self) -> &Arc<Outline> {
        &self.outline
    }

    #[doc(hidden)]
    pub fn nodes(&self) -> &[Node] {
        &self.body
    }

    #[doc(hidden)]
    pub fn value(&self, expr: ExprId) -> &Value {
        &self.values[expr]
    }

    #[doc(hidden)]
    pub fn instance(&self, step: StepId) -> Instance<'_> {
        self.question(step, None)
    }

    /// The same, or for one of the [leaves](Test::leaves) of a `when` its predicate.
    #[doc(hidden)]
    pub fn question<'a>(&'a self, step: StepId, leaf: Option<&'a Test>) -> Instance<'a> {
        Instance { schedule: self, step, leaf }
    }

    /// Keeps only the passes that `keep` accepts, the blocks that still hold one, and `required` adaptors. Nothing
    /// is checked.
    #[doc(hidden)]
    pub fn retain(&mut self, keep: &dyn Fn(StepId) -> bool) {
        let outline = Arc::clone(&self.outline);
        let is_kept = |step| if outline.is_pass(step) { keep(step) } else { true };
        retain(&mut self.body, &is_kept, &|step| outline.is_required(step));
    }

    /// How many rounds a `repeat` that runs has; `None` for another step.
    #[doc(hidden)]
    pub fn rounds(&self, step: StepId) -> Option<u32> {
        let StepKind::Repeat(count) = self.outline.steps[step].kind else { return None };
        rounds(&self.values[count])
    }

    pub(crate) fn effective<'a>(&'a self, effects: &'a [Effect]) -> impl Iterator<Item = PropertyId> + 'a {
        effects.iter().filter(|effect| self.holds(effect.when)).map(|effect| effect.property)
    }

    pub(crate) fn holds(&self, when: Option<ExprId>) -> bool {
        when.is_none_or(|when| self.values[when] == Value::Bool(true))
    }
}

/// Keeps the nodes with no body that `keep` accepts. A block that this empties stays if `stays` says so.
pub(crate) fn retain(nodes: &mut Vec<Node>, keep: &dyn Fn(StepId) -> bool, stays: &dyn Fn(StepId) -> bool) {
    nodes.retain_mut(|node| {
        if node.body.is_empty() {
            return keep(node.step);
        }
        retain(&mut node.body, keep, stays);
        !node.body.is_empty() || stays(node.step)
    });
}

/// One use of a pass, an adaptor or a predicate in a [`Schedule`].
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub(crate) schedule: &'a Schedule,
    pub(crate) step: StepId,
    leaf: Option<&'a Test>,
}

impl<'a> Instance<'a> {
    /// A number that tells this instance from the others of its schedule, and grows in written order. The predicates of
    /// one `when` share theirs.
    pub fn id(&self) -> usize {
        self.step.index()
    }

    /// The declared name.
    pub fn name(&self) -> &'a str {
        self.predicate().map_or_else(|| self.schedule.outline.step_name(self.step), |(decl, _)| &decl.name)
    }

    /// What an anchor calls it. This has a prefix, as in `x86::isel`, if it came through `import … as` or is hidden.
    pub fn anchor_name(&self) -> &'a str {
        self.schedule.outline.anchor_name(self.step)
    }

    /// The name of the level that it runs at.
    pub fn level(&self) -> &'a str {
        let outline = &self.schedule.outline;
        &outline.levels[outline.steps[self.step].level].name
    }

    /// The label given with `as`.
    pub fn label(&self) -> Option<&'a str> {
        self.pass()?.label.as_deref()
    }

    /// Where it is written, as `FILE:LINE`.
    pub fn location(&self) -> &'a str {
        &self.schedule.outline.steps[self.step].location
    }

    /// Whether it is `required`, by its declaration or as this instance.
    pub fn is_required(&self) -> bool {
        self.schedule.outline.is_required(self.step)
    }

    /// Each parameter's name and value, in declared order.
    pub fn args(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let schedule = self.schedule;
        let asked = self.predicate().map(|(decl, args)| (&decl.params[..], args));
        let (params, args) = asked.unwrap_or_else(|| schedule.outline.step_args(self.step));
        params.iter().zip(args).map(|(param, arg)| (param.name.as_str(), schedule.value(arg.value)))
    }

    /// The same for the arguments that the step has in its text, in the order in which they stand there.
    pub fn written_args(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let asked = self.predicate().map(|(decl, args)| (&decl.params[..], args));
        let written =
            self.schedule.written(asked.unwrap_or_else(|| self.schedule.outline.step_args(self.step)));
        written.into_iter().map(|(param, value)| (param.name.as_str(), value))
    }

    fn predicate(&self) -> Option<(&'a PredicateDecl, &'a [Arg])> {
        self.leaf?.question().map(|(id, args)| (&self.schedule.outline.predicates[&id], args))
    }

    pub(crate) fn pass(&self) -> Option<&'a PassUse> {
        match &self.schedule.outline.steps[self.step].kind {
            StepKind::Pass(pass) => Some(pass),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Instance<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.name(), self.location())
    }
}
