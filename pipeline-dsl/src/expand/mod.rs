//! One pipeline or target to its outline: first hooks and overrides, then each target's edits from the base down.

mod anchors;
mod bind;
mod declarations;
pub(crate) mod draft;
mod edits;
mod expander;
mod exprs;
mod flatten;
mod options;
mod splice;
mod tree;

use pipeline_outline::{LevelId, OptionId};

use self::bind::Binder;
use self::draft::{Doubts, Draft};
pub(crate) use self::expander::Shared;
use self::expander::{Expander, Stop};
use self::tree::{Place, Tree};
use crate::diagnostic::{Code, Diagnostic, Reporter};
use crate::hash::{IdMap, IdSet};
use crate::program::{HookId, PipelineId};
use crate::resolve::body::Input;

/// Reports the cycles among the options' own defaults, which are errors even if there is no pipeline.
pub(crate) fn check_defaults(input: Input<'_>, reporter: &mut Reporter) {
    let mut binder = Binder::new(input, IdMap::default());
    input.program.options.indices().for_each(|option| binder.add_option(option, reporter));
}

/// `None` if an error leaves nothing to expand, or a limit is passed.
pub(crate) fn expand(
    id: PipelineId,
    input: Input<'_>,
    shared: &mut Shared,
    reporter: &mut Reporter,
) -> Option<Draft> {
    let Input { sources, program, bodies } = input;
    let level = program.pipelines[id].level.filter(|_| !shared.budget.is_spent())?;
    let chain = program.lineage(id);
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
    let mut binder = Binder::new(input, options::settings(&chain, program, bodies, reporter));
    let decl = &program.pipelines[id].decl;
    for (option, item) in program.options.iter_enumerated() {
        if option == OptionId::OPT || bodies.visibility.sees(decl.span.file, item.decl.span.file) {
            binder.add_option(option, reporter);
        }
    }

    let mut expander = Expander {
        sources,
        program,
        bodies,
        shared,
        reporter,
        binder,
        anchors: Default::default(),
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
    expander.flatten().ok()
}

impl<'a> Expander<'a> {
    fn build(&mut self, level: LevelId) -> Result<(), Stop> {
        let base = self.chain[0];
        let place = Place { level: Some(level), owner: base, ..Place::default() };
        self.expect_anchors();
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
}
