//! waffle's IR on our pass managers: functions in a `parallel` block, with `CFGInfo` as a cached analysis.

use std::marker::PhantomData;

use pipeline_runtime::{
    Analysis, Context, Ir, ParallelWalk, ParallelWalker, Preserved, Unit, WalkResult, level, preserve,
};
use waffle::cfg::CFGInfo;
use waffle::{Block, FuncDecl, FunctionBody, OptOptions};

pipeline_runtime::include_pipelines!("waffle.pipeline");

/// The IR. A module borrows the bytes that it was read from.
pub struct Waffle<'ir>(PhantomData<&'ir ()>);

impl Ir for Waffle<'_> {
    type Env = ();
    type Error = String;
}

level!(
    /// A WebAssembly module.
    pub struct Module<'ir> in Waffle<'ir> = &mut waffle::Module<'ir>
);

level!(
    /// The body of a function.
    pub struct Function<'ir> in Waffle<'ir> = &mut FunctionBody {
        fn print(body: &Unit<Self>) -> Option<String> {
            Some(body.display("", None).to_string())
        }
        fn verify(body: &Unit<Self>, _: &()) -> Option<Result<(), String>> {
            Some(body.validate().map_err(|error| error.to_string()))
        }
    }
);

impl<'ir> ParallelWalk<Module<'ir>> for Function<'ir> {
    fn walk(module: Unit<Module<'ir>>, walker: &mut ParallelWalker<Module<'ir>, Self>) -> WalkResult<Self> {
        let bodies = module.funcs.values_mut().map(FuncDecl::body_mut).enumerate();
        walker.visit_all(bodies.filter_map(|(index, body)| Some((index, body?))))
    }
}

impl<'ir> Analysis<Waffle<'ir>> for CFGInfo {
    type Level = Function<'ir>;
    type Output = Self;

    fn compute(body: &Unit<Function<'ir>>, _: &mut Context<Function<'ir>>) -> Self {
        Self::new(body)
    }

    fn same(cached: &Self, fresh: &Self) -> Option<bool> {
        Some(format!("{cached:?}") == format!("{fresh:?}"))
    }
}

/// The blocks that a back edge leads to.
pub fn loop_headers(cfg: &CFGInfo) -> impl Iterator<Item = Block> {
    cfg.rpo.values().copied().filter(|&block| cfg.preds[block].iter().any(|&pred| cfg.dominates(block, pred)))
}

fn expand(module: &mut waffle::Module) -> Result<(), String> {
    module.expand_all_funcs().map_err(|error| error.to_string())
}

fn basic_opt(body: &mut FunctionBody, _: &mut Context<Function>, gvn: bool) {
    body.optimize(&OptOptions { gvn, ..OptOptions::default() });
}

fn count_loops(body: &mut FunctionBody, cx: &mut Context<Function>) -> bool {
    let cfg = cx.analysis::<CFGInfo>(&body);
    cx.count("loops", loop_headers(&cfg).count() as u64);
    false
}

fn resolve_aliases(body: &mut FunctionBody) -> Preserved {
    waffle::passes::resolve_aliases::run(body);
    preserve![CFGInfo]
}

fn max_ssa(body: &mut FunctionBody, cx: &mut Context<Function>, only_loops: bool) {
    let cut = only_loops.then(|| loop_headers(&cx.analysis::<CFGInfo>(&body)).collect());
    body.convert_to_max_ssa(cut);
}
