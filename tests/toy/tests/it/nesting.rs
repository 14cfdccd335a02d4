//! What is written is what runs.

use pipeline_runtime::{Format, Key, OptLevel, pipelines};
use toy::{Log, Module, Trace};

pipelines! {
    #![library(toy)]
    #![registry]
    import "toy.pipeline";

    pass m1, m2: module = Trace;
    pass s1, s2: cgscc = Trace;
    pass f1, f2: function = Trace;
    pass l1, l2: loop = Trace;

    pipeline nested: module {
        m1;
        cgscc {
            s1;
            function { f1; loop { l1; l2; } f2; }
            s2;
        }
        m2;
    }

    /// Whether to split the walk.
    option split-walk: bool = opt >= O2;
    option order: written | callees-first = written;

    pipeline split: module {
        function {
            f1;
            if order == callees-first { enter cgscc { s1; } }
            loop { l1; if split-walk { barrier module { m1; } } l2; }
            f2;
        }
    }
}

/// `f0` calls `f1`, which is in a cycle with `f2`. `f1` has a loop in a loop.
fn module() -> Module {
    let mut module = Module::with_calls(&[&[1], &[2], &[1]]);
    module.at(1_u64).loops = vec![(Key(1), None), (Key(2), Some(Key(1)))];
    module
}

#[test]
fn four_levels_run_in_the_written_nesting() {
    let log = Log::default();
    Nested::new(&NestedOptions::default(), &log).unwrap().run(&mut module()).unwrap();
    assert_eq!(
        log.take().join(", "),
        "m1@module, \
         s1@(f1 f2), f1@f1, l1@f1.l2, l2@f1.l2, l1@f1.l1, l2@f1.l1, f2@f1, f1@f2, f2@f2, s2@(f1 f2), \
         s1@(f0), f1@f0, f2@f0, s2@(f0), \
         m2@module"
    );
}

#[test]
fn only_a_barrier_that_is_reached_splits_a_walk() {
    let log = Log::default();
    let printed = |options: SplitOptions| Split::new(&options, &log).unwrap().schedule().print(Format::Llvm);
    let options = SplitOptions::default;
    assert_eq!(printed(options().with_opt(OptLevel::O1)), "function(f1,loop(l1,l2),f2)");
    assert_eq!(printed(options()), "function(f1,loop(l1)),m1,function(loop(l2),f2)");
    assert_eq!(
        printed(options().with_split_walk(false).with_order(SplitOrder::CalleesFirst)),
        "function(f1),cgscc(s1,function(loop(l1,l2),f2))"
    );

    Split::new(&options().with_order(SplitOrder::CalleesFirst), &log).unwrap().run(&mut module()).unwrap();
    assert_eq!(
        log.take().join(", "),
        "f1@f0, f1@f1, f1@f2, s1@(f1 f2), l1@f1.l2, l1@f1.l1, s1@(f0), m1@module, f2@f0, l2@f1.l2, l2@f1.l1, f2@f1, f2@f2"
    );
}
