//! 100 trivial passes under pliron. The arguments are `changed` or `unchanged`, FUNCTIONS and ROUNDS; it prints the
//! CPU nanoseconds of the best round.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cpu_time::ThreadTime;
use pliron::builtin::op_interfaces::SingleBlockRegionInterface;
use pliron::builtin::ops::{FuncOp, ModuleOp};
use pliron::builtin::types::FunctionType;
use pliron::context::{Context, Ptr};
use pliron::irbuild::IRStatus;
use pliron::op::Op;
use pliron::operation::Operation;
use pliron::pass::{AnalysisManager, NestedOpsPass, Pass, PassResult, Passes};
use pliron::result::Result;
use seq_macro::seq;

static RUNS: [AtomicUsize; 100] = [const { AtomicUsize::new(0) }; 100];

struct Trivial<const N: usize>(IRStatus);

impl<const N: usize> Pass for Trivial<N> {
    fn name(&self) -> &str {
        "trivial"
    }

    fn run(&mut self, _: Ptr<Operation>, _: &mut Context, _: &mut AnalysisManager) -> Result<PassResult> {
        RUNS[N].store(RUNS[N].load(Relaxed) + 1, Relaxed);
        let mut result = PassResult::default();
        result.ir_changed = self.0;
        Ok(result)
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [case, functions, rounds] = &arguments[..] else { panic!("the arguments are CASE FUNCTIONS ROUNDS") };
    let (functions, rounds): (usize, usize) = (functions.parse().unwrap(), rounds.parse().unwrap());
    let status = if case == "changed" { IRStatus::Changed } else { IRStatus::Unchanged };

    let context = &mut Context::new();
    let module = ModuleOp::new(context, "module".try_into().unwrap());
    let signature = FunctionType::get(context, vec![], vec![]);
    for index in 0..functions {
        let function = FuncOp::new(context, format!("f{index}").try_into().unwrap(), signature);
        module.append_operation(context, function.get_operation(), 0);
    }
    let mut passes = Passes::default();
    seq!(N in 0..100 { passes.add_pass(Trivial::<N>(status)); });
    let mut passes = NestedOpsPass::new(passes);

    let round = |_| {
        let start = ThreadTime::now();
        let result = passes.run(module.get_operation(), context, &mut AnalysisManager::default()).unwrap();
        let time = start.elapsed();
        assert!(result.ir_changed == status);
        assert!(RUNS.iter().all(|runs| runs.swap(0, Relaxed) == functions));
        time
    };
    println!("{}", (0..rounds).map(round).min().unwrap_or_default().as_nanos());
}
