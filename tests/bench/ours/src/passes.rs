//! 100 trivial passes over many functions: by hand, generated, and loaded at run time.

use std::hint::black_box;

use pipeline_runtime::{Definition, Settings, pipelines};
use seq_macro::seq;

use crate::ir::{Function, Module, Tally};
use crate::round::{Round, timed};

/// Each pass has its own count. A shared one would make each pass wait for the last, and hide a manager's work.
static RUNS: [Tally; 100] = [const { Tally::new() }; 100];

seq!(N in 0..100 {
    #(
        #[inline(never)]
        fn p~N(function: &mut Function) -> bool {
            RUNS[N].bump();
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
        #![registry]
        level module;
        level function in module;
        #(pass p~N: function = fn p~N;)*
        pipeline trivial: module { function { #(p~N;)* } }
    }
});

fn loaded() -> Definition<Module> {
    let passes: Vec<String> = (0..RUNS.len()).map(|pass| format!("p{pass}")).collect();
    let text = format!(
        "level module; level function in module; pass {}: function; pipeline loaded: module {{ function {{ {}; }} }}",
        passes.join(", "),
        passes.join("; ")
    );
    registry().load_text(&text, "loaded").unwrap()
}

/// The cases are `hand`, `generated` and `loaded`, each with `-changed` or `-unchanged`.
pub fn case(name: &str, functions: usize) -> Option<Round> {
    let (manager, report) = name.split_once('-')?;
    let changes = report == "changed";
    let build = |definition: Definition<Module>| -> Box<dyn Fn(&mut Module) -> bool> {
        let pipeline = definition.build(Settings::new(), &()).unwrap();
        Box::new(move |module| pipeline.run(module).unwrap())
    };
    let run = match manager {
        "hand" => Box::new(by_hand),
        "generated" => build(Trivial::definition()),
        "loaded" => build(loaded()),
        _ => return None,
    };
    let mut module = Module::new(functions, changes);
    Some(Box::new(move || {
        let (changed, time) = timed(|| run(black_box(&mut module)));
        assert_eq!(changed, changes && functions > 0);
        assert!(RUNS.iter().all(|runs| runs.take() == functions), "each pass runs once on each function");
        time
    }))
}
