//! Solar's MIR on our pass managers: a module that owns its functions, and passes that implement Solar's traits.

use std::convert::Infallible;

use pipeline_runtime::{Context, Ir, Pass, PassResult, Unit, Walk, WalkResult, Walker, level};
use solar_codegen::analysis::{ValidationError, validate_function, validate_module};
use solar_codegen::pass::{FunctionPass, ModulePass};
use solar_codegen::{mir, transform};

include!(concat!(env!("OUT_DIR"), "/solar.rs"));

/// The IR.
pub struct Solar;

impl Ir for Solar {
    type Env = ();
    type Error = Infallible;
}

level!(
    /// A contract.
    pub struct Module in Solar = &mut mir::Module {
        fn name(module: &Unit<Self>) -> Option<String> {
            Some(module.name.to_string())
        }
        fn print(module: &Unit<Self>) -> Option<String> {
            Some(module.to_text().to_string())
        }
        fn verify(module: &Unit<Self>, _: &()) -> Option<Result<(), String>> {
            Some(verdict(&validate_module(module)))
        }
    }
);

level!(
    /// A function that has a body.
    pub struct Function in Solar = &mut mir::Function {
        fn name(function: &Unit<Self>) -> Option<String> {
            Some(function.name.to_string())
        }
        fn print(function: &Unit<Self>) -> Option<String> {
            Some(function.to_text().to_string())
        }
        fn verify(function: &Unit<Self>, _: &()) -> Option<Result<(), String>> {
            Some(verdict(&validate_function(function)))
        }
    }
);

fn verdict(errors: &[ValidationError]) -> Result<(), String> {
    errors.first().map_or(Ok(()), |error| Err(error.to_string()))
}

impl Walk<Module> for Function {
    fn walk(module: &mut mir::Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        let functions = module.functions.iter_mut().enumerate();
        walker.visit_all(functions.filter(|(_, function)| !function.blocks.is_empty()))
    }
}

/// Gives each of Solar's passes the type that its name in the `.pipeline` file stands for.
macro_rules! passes {
    ($level:ty, $run:path: $($ours:ident = $theirs:ident),* $(,)?) => {$(
        #[derive(Default)]
        struct $ours;

        impl Pass<$level> for $ours {
            fn run(&mut self, unit: Unit<$level>, _: &mut Context<$level>) -> PassResult<$level> {
                Ok($run(&mut transform::$theirs, unit).into())
            }
        }
    )*};
}

passes!(Module, ModulePass::run: Inline = InlinePass, FunctionDce = FunctionDcePass);
passes!(Function, FunctionPass::run_on_function:
    Sccp = SccpTransformPass, PureEval = PureEvalPass, InstSimplify = InstSimplifyPass, Cse = CsePass,
    Gvn = GvnPass, Pre = PrePass, StorageLoadCse = StorageLoadCsePass, StorageDse = StorageDsePass,
    StoragePromotion = StorageScalarPromotionPass, LoadPre = LoadPrePass, MemoryDse = MemoryDsePass,
    FrameSlotPromotion = FrameSlotPromotionPass, LoopCanonicalize = LoopCanonicalizePass, Licm = LicmPass,
    IndvarSimplify = IndVarSimplifyPass, CheckElim = CheckElimPass, JumpThreading = JumpThreadingPass,
    CfgSimplify = CfgSimplifyPass, Adce = AdcePass, Dce = DcePass,
);
