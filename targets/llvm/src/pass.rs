//! Any of LLVM's passes, as a pass of the runtime.

use crate::analyses::Place;
use crate::error::Error;
use crate::ir::Followed;
use crate::{
    Backend, Cgscc, Function, Llvm, Loop, LoopMssa, MachineFunction, Module, Region, Session, crash, ffi,
    plugins,
};
use pipeline_runtime::{Configure, Constructor, Context, Level, Pass, PassResult, RunError, Site, Unit};
use std::collections::HashSet;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

static ANY_NAME: AtomicBool = AtomicBool::new(false);

static BACK_ENDS_PASSES: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let names = |backend: &Backend| backend.definition().pass_names().map(str::to_owned).collect::<Vec<_>>();
    Backend::ALL.iter().flat_map(names).collect()
});

/// The pass of LLVM's that has the declared name. Every declaration of one binds to this type:
///
/// ```text
/// pass dce: function = pipeline_llvm::LlvmPass;
/// ```
pub struct LlvmPass {
    id: usize,
    /// A back end's engine keeps its own.
    optimizing: Option<OptimizerPass>,
}

struct OptimizerPass {
    made: ffi::Runnable,
    name: String,
    /// LLVM's own passes say "unchanged" after they have added a flag or sorted a phi, which no analysis notices.
    /// `--check-passes` would stop at the first, and never reach the user's own passes.
    counts_as_changed: bool,
}

impl LlvmPass {
    fn new(site: &Site<'_, Llvm>) -> Result<Self, Error> {
        let (session, step) = (site.env(), site.instance());
        let optimizing = session.make(site.schedule(), &step)?.map(|made| OptimizerPass {
            made,
            name: step.name().to_owned(),
            counts_as_changed: session.checks_passes && !ffi::pl_is_foreign(session.raw, step.name().into()),
        });
        Ok(Self { id: step.id(), optimizing })
    }

    /// For a loaded pipeline's own declarations.
    pub(crate) fn find<L: Level<Ir = Llvm>>(name: &str) -> Option<Constructor<L>>
    where
        Self: Pass<L>,
    {
        ffi::pl_register_passes(true);
        let may_exist = ANY_NAME.load(Ordering::Relaxed)
            || name.starts_with(plugins::UNREGISTERED)
            // A pass plugin has no list of its passes.
            || ffi::pl_has_callbacks()
            || ffi::pl_is_registered(name.into())
            // A stored schedule may declare it without parameters that it has gained since.
            || BACK_ENDS_PASSES.contains(name);
        may_exist.then_some(|site| Ok(Box::new(Self::new(site)?)))
    }

    /// Lets loaded files declare passes that are in no registry, as a back end's file must. A wrong name is then an
    /// error when its pass is made.
    pub(crate) fn find_any_name() {
        ANY_NAME.store(true, Ordering::Relaxed);
    }

    fn run_at(&self, session: &Session, place: Place<'_>) -> Result<bool, Error> {
        crash::in_step(self.id, || session.engine()?.run_step(self.id, place))
    }

    /// `None` if it is a back end's pass.
    fn optimize<L: Level<Ir = Llvm>>(
        &self,
        unit: &mut impl Followed,
        cx: &mut Context<'_, L>,
    ) -> Option<Result<bool, Error>> {
        let (session, pass) = (cx.env(), self.optimizing.as_ref()?);
        let changed = crash::in_step(self.id, || session.optimizing.run_pass(pass.made, &pass.name));
        Some(changed.inspect(|_| unit.follow(cx)).map(|changed| changed || pass.counts_as_changed))
    }
}

impl<Args> Configure<Llvm, Args> for LlvmPass {
    fn configure(_: Args, site: &Site<'_, Llvm>) -> Result<Self, Error> {
        Self::new(site)
    }
}

macro_rules! llvm_pass {
    ($level:ident, |$this:ident, $unit:ident, $cx:ident| $changed:expr) => {
        impl Pass<$level> for LlvmPass {
            fn run(&mut self, $unit: Unit<'_, $level>, $cx: &mut Context<'_, $level>) -> PassResult<$level> {
                if let Some(changed) = self.optimize($unit, $cx) {
                    return Ok(changed?.into());
                }
                let $this = self;
                let changed: bool = $changed;
                Ok(changed.into())
            }

            fn start(&mut self, session: &Session) -> Result<(), RunError<Error>> {
                // A back end's passes read the module when they start, so they wait for the optimizer.
                if session.optimizing.has_steps() { Ok(()) } else { Ok(session.engine().map(drop)?) }
            }
        }
    };
}

llvm_pass!(Module, |pass, module, cx| {
    // The pass may delete functions.
    cx.env().forget_visits();
    pass.run_at(cx.env(), Place::Module)?
});

llvm_pass!(Cgscc, |pass, unit, cx| pass.run_at(cx.env(), Place::Component(unit.graph(), &unit.members))?);

llvm_pass!(Function, |pass, function, cx| pass.run_at(cx.env(), Place::Function(function.raw))?);

llvm_pass!(MachineFunction, |pass, code, cx| {
    // Many of these say "unchanged" after a change, on which nothing in LLVM relies. `--check-passes` would stop at
    // the first, and never reach the user's own passes.
    pass.run_at(cx.env(), Place::Function(code.function))? || cx.env().checks_passes
});

llvm_pass!(Loop, |pass, unit, cx| {
    let header = ffi::pl_loop_header(unit.raw);
    let changed = pass.run_at(cx.env(), Place::Loop(unit.function, unit.raw))?;
    if changed && unit.forest.is_some_and(|forest| !ffi::pl_loop_exists(forest, unit.raw, header)) {
        unit.deleted = true;
        cx.loops().remove(unit.key);
    }
    changed
});

llvm_pass!(LoopMssa, |pass, unit, cx| pass.run_at(cx.env(), Place::Loop(unit.function, unit.raw))?);

llvm_pass!(Region, |pass, unit, cx| {
    let changed = pass.run_at(cx.env(), Place::Region(unit.function, unit.raw))?;
    ffi::pl_forget_region_nodes(unit.forest);
    changed
});
