//! 100 trivial passes that each write to the function that they are given, by hand and generated.

use std::hint::black_box;

use pipeline_runtime::pipelines;
use seq_macro::seq;

use crate::ir::{Function, Module};
use crate::round::{Round, timed};

seq!(N in 0..100 {
    #(
        #[inline(never)]
        #[allow(clippy::identity_op, reason = "N is 0 in one of them")]
        fn p~N(function: &mut Function) -> bool {
            // Each adds its own number, or the linker would merge them.
            function.runs += 1 + N;
            function.changes
        }
    )*

    #[inline(never)]
    fn by_hand(module: &mut Module) -> bool {
        let mut changed = false;
        for function in &mut module.0 {
            #(changed |= p~N(function);)*
        }
        changed
    }

    pipelines! {
        level module;
        level function in module;
        #(pass p~N: function = fn p~N;)*
        pipeline writing: module { function { #(p~N;)* } }
    }
});

/// The cases are `writing-hand` and `writing-generated`, each with `-changed` or `-unchanged`.
pub fn case(name: &str, functions: usize) -> Option<Round> {
    let (manager, report) = name.strip_prefix("writing-")?.split_once('-')?;
    let (changes, is_generated) = (report == "changed", manager == "generated");
    let pipeline = Writing::new(&WritingOptions::default(), &()).unwrap();
    let mut module = Module::new(functions, changes);
    Some(Box::new(move || {
        let module = black_box(&mut module);
        let (changed, time) =
            timed(|| if is_generated { pipeline.run(module).unwrap() } else { by_hand(module) });
        assert_eq!(changed, changes);
        let all_ran =
            module.0.iter_mut().all(|function| std::mem::take(&mut function.runs) == (1..=100).sum());
        assert!(all_ran, "each pass runs once on each function");
        time
    }))
}
