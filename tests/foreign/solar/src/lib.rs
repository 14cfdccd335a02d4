//! Solar's MIR on our pass managers: a module that owns its functions, passes that implement Solar's traits, and an
//! environment that borrows from the compiler.

use std::convert::Infallible;
use std::marker::PhantomData;

use pipeline_runtime::{Context, Ir, Pass, PassResult, Unit, Walk, WalkResult, Walker, level};
use solar_codegen::analysis::{ValidationError, validate_function, validate_module};
use solar_codegen::pass::{FunctionPass, ModulePass};
use solar_codegen::sema::{Gcx, hir};
use solar_codegen::{lower, mir, transform};

include!(concat!(env!("OUT_DIR"), "/solar.rs"));

/// The IR.
pub struct Solar<'gcx>(PhantomData<Gcx<'gcx>>);

impl<'gcx> Ir for Solar<'gcx> {
    type Env = Gcx<'gcx>;
    type Error = Infallible;
}

level!(
    /// A contract of the source, and the place for its MIR.
    pub struct Contract<'gcx> in Solar<'gcx> = (&mut Option<mir::Module>, hir::ContractId)
);

level!(
    /// The MIR of a contract.
    pub struct Module<'gcx> in Solar<'gcx> = &mut mir::Module {
        fn name(module: &Unit<Self>) -> Option<String> {
            Some(module.name.to_string())
        }
        fn print(module: &Unit<Self>) -> Option<String> {
            Some(module.to_text().to_string())
        }
        fn verify(module: &Unit<Self>, _: &Gcx) -> Option<Result<(), String>> {
            Some(verdict(&validate_module(module)))
        }
    }
);

level!(
    /// A function that has a body.
    pub struct Function<'gcx> in Solar<'gcx> = &mut mir::Function {
        fn name(function: &Unit<Self>) -> Option<String> {
            Some(function.name.to_string())
        }
        fn print(function: &Unit<Self>) -> Option<String> {
            Some(function.to_text().to_string())
        }
        fn verify(function: &Unit<Self>, _: &Gcx) -> Option<Result<(), String>> {
            Some(verdict(&validate_function(function)))
        }
    }
);

fn verdict(errors: &[ValidationError]) -> Result<(), String> {
    errors.first().map_or(Ok(()), |error| Err(error.to_string()))
}

fn lower(module: &mut Option<mir::Module>, contract: hir::ContractId, cx: &mut Context<Contract>) {
    *module = Some(lower::lower_contract(*cx.env(), contract));
}

impl<'gcx> Walk<Contract<'gcx>> for Module<'gcx> {
    fn walk((module, _): Unit<Contract>, walker: &mut Walker<Contract<'gcx>, Self>) -> WalkResult<Self> {
        walker.visit_all(module.iter_mut().enumerate())
    }
}

impl<'gcx> Walk<Module<'gcx>> for Function<'gcx> {
    fn walk(module: &mut mir::Module, walker: &mut Walker<Module<'gcx>, Self>) -> WalkResult<Self> {
        let functions = module.functions.iter_mut().enumerate();
        walker.visit_all(functions.filter(|(_, function)| !function.blocks.is_empty()))
    }
}

/// Gives each of Solar's passes the type that its name in the `.pipeline` file stands for.
macro_rules! passes {
    ($level:ident, $run:path: $($ours:ident = $theirs:ident),* $(,)?) => {$(
        #[derive(Default)]
        struct $ours;

        impl<'gcx> Pass<$level<'gcx>> for $ours {
            fn run(&mut self, unit: Unit<$level>, _: &mut Context<$level<'gcx>>) -> PassResult<$level<'gcx>> {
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
