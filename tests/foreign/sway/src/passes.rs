//! One type serves all of Sway's passes: it finds each by its name in Sway's registry.

use pipeline_runtime::{Configure, Context, Pass, PassResult, RunError, Site, Unit};
use sway_ir::{AnalysisResults, IrError, Options, PassGroup, PassManager, PassMutability, ScopedPass};

use crate::{Function, Module, Program, Sway};

/// Fails on IR that Sway's verifier refuses.
pub fn verify(arena: &mut sway_ir::Context) -> Result<bool, IrError> {
    arena.verify().map(|()| false)
}

fn manager() -> PassManager {
    let mut manager = PassManager::default();
    sway_ir::register_known_passes(&mut manager);
    manager
}

/// The pass that Sway has under the step's name.
pub struct SwayPass(Option<(&'static str, ScopedPass)>);

impl Configure<Sway<'_>> for SwayPass {
    fn configure((): (), site: &Site<Sway>) -> Result<Self, IrError> {
        let name = site.instance().name();
        Ok(Self(manager().lookup_registered_pass(name).map(|pass| (pass.name, pass.runner.clone()))))
    }
}

impl<'ir> Pass<Program<'ir>> for SwayPass {
    fn run(&mut self, arena: Unit<Program<'ir>>, _: &mut Context<Program<'ir>>) -> PassResult<Program<'ir>> {
        let mut group = PassGroup::default();
        group.append_pass(self.0.as_ref().ok_or_else(|| RunError::check("Sway has no such pass"))?.0);
        // A manager that was kept would not know what other passes did to its analyses.
        Ok(manager().run(arena, &group, &Options { rounds: 1, ..Options::default() })?.into())
    }
}

macro_rules! call_directly {
    ($($level:ident: $scope:ident),*) => {$(
        impl<'ir> Pass<$level<'ir>> for SwayPass {
            fn run(&mut self, unit: Unit<$level<'ir>>, _: &mut Context<$level<'ir>>) -> PassResult<$level<'ir>> {
                let Some((_, ScopedPass::$scope(PassMutability::Transform(run)))) = self.0 else {
                    return Err(RunError::check("Sway has no such pass at this level"));
                };
                Ok(run(unit.0, &AnalysisResults::default(), unit.1)?.into())
            }
        }
    )*};
}
call_directly!(Module: ModulePass, Function: FunctionPass);
