//! The blocks of LLVM's optimizer that are no walks, as adaptors of the runtime.

use crate::error::Error;
use crate::ffi::{self, Kind};
use crate::ir::Followed;
use crate::optimizing::OPTIMIZER;
use crate::{Cgscc, Function, Llvm, Loop, Module};
use pipeline_runtime::{Adaptor, Configure, Context, Level, Pass, PassResult, Site, View};

/// The adaptor of LLVM's optimizer that has the declared name, such as `devirt`. `optimizer.pipeline` has them all.
pub struct LlvmAdaptor {
    id: usize,
    /// `None` for `optimizer` itself.
    block: Option<ffi::Runnable>,
}

impl<Args> Configure<Llvm, Args> for LlvmAdaptor {
    fn configure(_: Args, site: &Site<'_, Llvm>) -> Result<Self, Error> {
        let (optimizing, head) = (&site.env().optimizing, site.instance());
        if head.name() != OPTIMIZER {
            return Ok(Self { id: head.id(), block: Some(optimizing.make_adaptor(&head)?) });
        }
        optimizing.claim(site.schedule(), &head);
        Ok(Self { id: head.id(), block: None })
    }
}

impl LlvmAdaptor {
    fn wrap<L, U: Followed + 'static>(
        &self,
        unit: &mut U,
        cx: &mut Context<'_, L>,
        body: &mut dyn Pass<L>,
    ) -> PassResult<L>
    where
        L: Level<Ir = Llvm> + for<'a> View<'a, Unit = &'a mut U>,
    {
        let session = cx.env();
        let Some(block) = self.block else {
            // In the midst of a back end, the steps change the module behind the back of its analyses.
            session.forget(Kind::Module);
            session.forget_visits();
            let preserved = session.optimizing.enter(|| body.run(unit, cx))?;
            session.offer_optimized(self.id)?;
            return Ok(preserved);
        };
        if !session.optimizing.is_running() {
            return Err(Error::new(
                "this block is the optimizer's, so it must stand in an `optimizer` block",
            )
            .into());
        }
        let mut changed = false;
        session.optimizing.run_block(block, || {
            unit.follow(cx);
            body.run(unit, cx).map(|preserved| changed |= preserved.changed())
        })?;
        unit.follow(cx);
        Ok(changed.into())
    }
}

macro_rules! llvm_adaptor {
    ($($level:ident),*) => {$(
        impl Adaptor<$level> for LlvmAdaptor {
            fn run(
                &mut self,
                unit: &mut $level,
                cx: &mut Context<'_, $level>,
                body: &mut dyn Pass<$level>,
            ) -> PassResult<$level> {
                self.wrap(unit, cx, body)
            }
        }
    )*};
}
llvm_adaptor!(Module, Cgscc, Function, Loop);
