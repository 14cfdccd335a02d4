//! One pipeline or target to its outline: first hooks and overrides, then each target's edits from the base down.

mod ambiguity;
mod anchors;
mod bind;
mod contexts;
mod declarations;
pub(crate) mod draft;
mod edits;
mod expander;
mod exprs;
mod flatten;
mod options;
mod overrides;
mod spellings;
mod splice;
mod tree;

use pipeline_outline::{Expr, ExprId, IndexVec, OptLevel, OptionId, Type, Value};

use self::bind::{Binder, ROOT};
use self::draft::Draft;
use self::expander::Expander;
pub(crate) use self::expander::Shared;
use self::tree::Place;
use crate::diagnostic::Reporter;
use crate::program::{Param, PipelineId};
use crate::resolve::body::Input;

/// Reports the cycles among the options' own defaults, which are errors even if there is no pipeline.
pub(crate) fn check_defaults(input: Input<'_>, reporter: &mut Reporter) {
    let mut binder = Binder::new(input);
    binder.add_context(Default::default(), None);
    input.program.options.indices().for_each(|option| _ = binder.add_option(option, reporter));
}

/// Expands `id`, and applies the extensions `with` to it. `None` if an error leaves nothing to expand, or a limit is
/// passed.
pub(crate) fn expand(
    id: PipelineId,
    with: &[PipelineId],
    input: Input<'_>,
    shared: &mut Shared,
    reporter: &mut Reporter,
) -> Option<Draft> {
    let Input { sources, program, bodies } = input;
    let pipeline = &program.pipelines[id];
    let level = pipeline.level.filter(|_| !shared.budget.is_spent())?;
    let chain = [&program.lineage(id), with].concat();
    if chain.iter().any(|id| shared.too_large.contains(id)) {
        return None;
    }
    let mut expander = Expander {
        sources,
        program,
        bodies,
        shared,
        reporter,
        binder: Binder::new(input),
        contexts: IndexVec::new(),
        own: chain[chain.len() - with.len() - 1 - pipeline.with.len()..].to_vec(),
        doubts: Default::default(),
        tree: Default::default(),
        open_hooks: Vec::new(),
        shadowed_hooks: Default::default(),
        shadowed_pipelines: Default::default(),
        bare_edits: Default::default(),
        checked_levels: Default::default(),
        ambiguities: Vec::new(),
        step_count: 0,
        substance: 0,
    };
    expander.open_context(id, chain, None, pipeline.decl.span).ok()?;
    let files: Vec<_> =
        with.iter().rev().chain([&id]).map(|&id| program.pipelines[id].decl.span.file).collect();
    for (option, item) in program.options.iter_enumerated() {
        if option == OptionId::OPT
            || files.iter().any(|&file| bodies.scopes.any.sees(file, item.decl.span.file))
        {
            expander.binder.add_option(option, expander.reporter);
        }
    }
    expander.spend(program.options.len(), pipeline.decl.span).ok()?;

    let base = program.base(id);
    let defaults = base.params.iter().zip(&bodies.pipelines[expander.contexts[ROOT].chain[0]].defaults);
    let args = defaults.map(|(param, &default)| match default {
        Some(default) => expander.bind(Default::default(), default),
        None => expander.any_value(param),
    });
    let (args, place) = (args.collect(), Place { level: Some(level), ..Place::default() });
    expander.doubts.arguments = base.params.iter().any(|param| param.default.is_none());
    expander.fill_context(ROOT, args, place).ok()?;
    expander.check_overrides_are_used();
    let ambiguities = std::mem::take(&mut expander.ambiguities);
    let draft = expander.flatten(&files).ok()?;
    ambiguity::say_which_run(&ambiguities, &draft.expansion.outline, reporter);
    Some(draft)
}

impl Expander<'_> {
    /// Stands in for the argument that a root lacks. Its anchors can be checked all the same.
    fn any_value(&mut self, param: &Param) -> ExprId {
        self.binder.exprs.add(Expr::Const(match &param.ty {
            Type::Bool => Value::Bool(false),
            Type::Int => Value::Int(1),
            Type::Opt => Value::Opt(OptLevel::default()),
            other => Value::Text(other.choices().and_then(<[_]>::first).cloned().unwrap_or_default()),
        }))
    }
}
