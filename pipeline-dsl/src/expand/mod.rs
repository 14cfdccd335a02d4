//! One pipeline or target to its outline: first hooks and overrides, then each target's edits from the base down.

mod anchors;
mod declarations;
mod edits;
mod flatten;
pub(crate) mod flow;
mod options;
mod splice;
mod tree;

use self::anchors::Anchors;
use self::flow::{Doubts, Flow};
use self::options::Copier;
use self::splice::OpenHook;
use self::tree::{NodeId, Place, Tree};
use crate::diagnostic::{Code, Diagnostic, Reporter};
use crate::exprs::Exprs;
use crate::hash::{IdMap, IdSet};
use crate::limits::Budget;
use crate::program::{Expansion, HookId, PipelineId, Program, Reference};
use crate::resolve::body::{Bodies, Edit, Override};
use crate::source::{SourceMap, Span};

/// What all expansions of a program read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub sources: &'a SourceMap,
    pub program: &'a Program,
    pub bodies: &'a Bodies,
}

/// What they add to.
pub(crate) struct Shared {
    pub exprs: Exprs,
    pub budget: Budget,
    /// From anchors to labels.
    pub references: Vec<Reference>,
    /// Each edit whose anchor has been reported, with the target that was being expanded.
    failed_edits: IdSet<(PipelineId, Span)>,
    /// What went past a limit, and so would take those that extend it there too.
    too_large: IdSet<PipelineId>,
}

impl Shared {
    pub fn new(exprs: Exprs, budget: Budget) -> Self {
        Self {
            exprs,
            budget,
            references: Vec::new(),
            failed_edits: IdSet::default(),
            too_large: IdSet::default(),
        }
    }
}

/// Reports the cycles among the options' own defaults, which are errors even if there is no pipeline.
pub(crate) fn check_defaults(input: Input<'_>, shared: &mut Shared, reporter: &mut Reporter) {
    let mut copier = Copier::new(input.program, &input.bodies.defaults, IdMap::default());
    (0..input.program.options.len()).for_each(|option| _ = copier.add_option(option));
    copier.declarations(&mut shared.exprs, input.sources, reporter);
}

/// `None` if an error leaves nothing to expand, or a limit is passed.
pub(crate) fn expand(
    id: PipelineId,
    input: Input<'_>,
    shared: &mut Shared,
    reporter: &mut Reporter,
) -> Option<(Expansion, Flow)> {
    let Input { sources, program, bodies } = input;
    let level = program.pipelines[id].level.filter(|_| !shared.budget.is_spent())?;
    let mut chain: Vec<PipelineId> =
        std::iter::successors(Some(id), |&id| program.pipelines[id].parent).collect();
    chain.reverse();
    if chain.iter().any(|id| shared.too_large.contains(id)) {
        return None;
    }

    let (mut overrides, mut doubts) = (IdMap::<HookId, Vec<_>>::default(), Doubts::default());
    let mut work = program.options.len();
    for (target, definition) in chain.iter().map(|&id| (id, &bodies.pipelines[id])) {
        definition
            .overrides
            .iter()
            .for_each(|edit| overrides.entry(edit.hook).or_default().push((target, edit)));
        doubts.add(&definition.doubt);
        work += definition.overrides.len() + definition.settings.len() + definition.doubt.passes.len();
    }
    let mut copier =
        Copier::new(program, &bodies.defaults, options::settings(&chain, program, bodies, reporter));
    let decl = &program.pipelines[id].decl;
    for (option, item) in program.options.iter().enumerate() {
        if option == 0 || bodies.visibility.sees(decl.span.file, item.decl.span.file) {
            copier.add_option(option);
        }
    }

    let mut expander = Expander {
        sources,
        program,
        bodies,
        shared,
        reporter,
        anchors: Anchors::new(chain.iter().flat_map(|&id| &bodies.pipelines[id].edits)),
        chain,
        overrides,
        doubts,
        tree: Tree::default(),
        open_hooks: Vec::new(),
        used_hooks: IdSet::default(),
        shadowed_hooks: IdSet::default(),
        shadowed_pipelines: IdSet::default(),
        bare_edits: IdMap::default(),
        inherited_nodes: 0,
        step_count: 0,
        substance: 0,
    };
    expander.spend(work, decl.span).ok()?;
    expander.build(level).ok()?;
    expander.check_overrides_are_used();
    expander.flatten(copier).ok()
}

/// A limit is passed, and that has been reported.
struct Stop;

struct Expander<'a> {
    sources: &'a SourceMap,
    program: &'a Program,
    bodies: &'a Bodies,
    shared: &'a mut Shared,
    reporter: &'a mut Reporter,
    /// The pipeline, and then each target down to the one that is expanded.
    chain: Vec<PipelineId>,
    /// Each hook's overrides, from the base down.
    overrides: IdMap<HookId, Vec<(PipelineId, &'a Override)>>,
    tree: Tree<'a>,
    anchors: Anchors<'a>,
    doubts: Doubts,
    open_hooks: Vec<OpenHook>,
    used_hooks: IdSet<HookId>,
    shadowed_hooks: IdSet<HookId>,
    shadowed_pipelines: IdSet<PipelineId>,
    /// The edits of each instance that stand in an `if` and have no steps.
    bare_edits: IdMap<NodeId, Vec<&'a Edit>>,
    /// How many nodes there were before the current target's edits.
    inherited_nodes: usize,
    step_count: usize,
    /// Grows with each node that keeps a hook from being empty.
    substance: usize,
}

impl<'a> Expander<'a> {
    fn build(&mut self, level: usize) -> Result<(), Stop> {
        let base = self.chain[0];
        let place = Place {
            level: Some(level),
            owner: base,
            cause: None,
            splice: None,
            sealed: None,
            replaces: None,
            blocks: 0,
            splices: 0,
            replacements: 0,
        };
        self.tree.root = self.steps(&self.bodies.pipelines[base].steps, place)?;
        self.chain.clone().into_iter().try_for_each(|target| self.apply_edits(target))
    }

    /// A parent's override may fall out of use here, since a derived one may replace what used it.
    fn check_overrides_are_used(&mut self) {
        let own = &self.bodies.pipelines[self.id()].overrides;
        for edit in own.iter().filter(|edit| !self.used_hooks.contains(&edit.hook) && !self.doubts.anything) {
            let hook = &self.program.hooks[edit.hook].decl;
            let message = format!("`{}` never uses the hook `{}`", self.name(), hook.name);
            let help = if self.shadowed_hooks.contains(&edit.hook) {
                "another override removed its use; keep that with `super;`, or remove this override"
            } else {
                "remove the override, or insert the steps at an anchor"
            };
            let error =
                Diagnostic::new(Code::UnusedOverride, message).at(edit.span, "these steps would never run");
            self.reporter.report(error.label(hook.span, "declared here").help(help));
        }
    }

    fn id(&self) -> PipelineId {
        self.chain[self.chain.len() - 1]
    }

    fn name(&self) -> &'a str {
        &self.program.pipelines[self.id()].decl.name
    }

    fn overrides_of(&self, hook: HookId) -> &[(PipelineId, &'a Override)] {
        self.overrides.get(&hook).map_or(&[], Vec::as_slice)
    }

    fn spend(&mut self, work: usize, span: Span) -> Result<(), Stop> {
        if self.shared.budget.spend(work, span, self.reporter) { Ok(()) } else { Err(Stop) }
    }

    fn stop(&mut self, error: Diagnostic) -> Stop {
        self.reporter.report(error);
        self.shared.too_large.insert(self.id());
        Stop
    }
}
