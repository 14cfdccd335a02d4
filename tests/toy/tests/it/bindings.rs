//! Every shape of IR and of binding that the runtime claims to fit.

use pipeline_runtime::*;

mod owned {
    use super::*;
    use toy::{Function, Log, Loop, Module, Toy};

    fn plain(function: &mut Function) {
        function.code.push(1);
    }

    fn fallible(function: &mut Function) -> Result<bool, String> {
        if function.name == "f1" { Err("out of registers".to_owned()) } else { Ok(false) }
    }

    fn with_args(
        function: &mut Function,
        cx: &mut Context<Function>,
        n: i64,
        flag: bool,
        mode: &str,
    ) -> bool {
        cx.env().push(format!("{} {n} {flag} {mode}", function.name));
        false
    }

    fn unpacked(function: &mut Function, key: Key) -> Preserved {
        function.code.push(key.0 as i64);
        Preserved::NOTHING
    }

    #[derive(Default)]
    struct Printer(usize);

    impl Pass<Function> for Printer {
        fn start(&mut self, log: &Log) -> Result<(), RunError<String>> {
            log.push("header");
            Ok(())
        }

        fn run(&mut self, _: &mut Function, _: &mut Context<Function>) -> PassResult<Function> {
            self.0 += 1;
            Ok(false.into())
        }

        fn finish(&mut self, log: &Log) -> Result<(), RunError<String>> {
            log.push(format!("trailer after {}", self.0));
            if self.0 == 3 { Err("too many".to_owned().into()) } else { Ok(()) }
        }
    }

    struct Picky;

    impl Configure<Toy, (i64,)> for Picky {
        fn configure((n,): (i64,), _: &Site<Toy>) -> Result<Self, String> {
            if n < 0 { Err(format!("{n} is negative")) } else { Ok(Self) }
        }
    }

    impl Pass<Module> for Picky {
        fn run(&mut self, _: &mut Module, _: &mut Context<Module>) -> PassResult<Module> {
            Ok(false.into())
        }
    }

    #[derive(Default)]
    struct FirstLoopOnly;

    impl Adaptor<Function, Loop> for FirstLoopOnly {
        fn run(
            &mut self,
            function: &mut Function,
            cx: &mut Context<Function>,
            body: &mut dyn Pass<Loop>,
        ) -> PassResult<Function> {
            let first = function.loops.first().map(|&(key, _)| key);
            cx.walk_with(body, |walker| walker.visit_all(first.map(|key| (key, (function, key)))))
        }
    }

    pipelines! {
        #![library(toy)]
        #![registry]
        import "toy.pipeline";
        option n: int = -1;
        pass plain: function = fn plain;
        pass fallible: function = fn fallible;
        pass with-args(n: int, flag: bool = true, mode: a | b-c = a): function = fn with_args;
        pass unpacked: loop = fn unpacked;
        pass printer: function;
        pass picky(n: int): module;
        adaptor first-loop-only: loop in function;
        adaptor twice: function = fn toy::twice<Function>;

        pipeline functions: module {
            function { twice { plain; } with-args(n = n, mode = b-c); first-loop-only { unpacked; } }
        }
        pipeline failing: module { function { fallible; plain; } }
        pipeline printing: module { function { plain; barrier module; printer; barrier module; plain; } }
        pipeline choosy: module { if opt > O0 { picky(n = n); } }
    }

    #[test]
    fn functions_and_adaptors_get_their_arguments() {
        let (log, mut module) = (Log::default(), Module::with_calls(&[&[]]));
        module.at(0_u64).loops = vec![(Key(7), None), (Key(8), None)];
        assert!(
            Functions::new(&FunctionsOptions::default().with_n(5), &log).unwrap().run(&mut module).unwrap()
        );
        assert_eq!(module.at(0_u64).code, [1, 1, 7]);
        assert_eq!(log.take(), ["f0 5 true b-c"]);
    }

    #[test]
    fn a_failure_names_the_pass_and_the_unit_and_stops_the_run() {
        let (log, mut module) = (Log::default(), Module::with_calls(&[&[], &[], &[]]));
        let error = Failing::new(&FailingOptions::default(), &log).unwrap().run(&mut module).unwrap_err();
        assert_eq!(error.to_string(), "pass `fallible` failed on f1: out of registers");
        assert!(matches!(error.into_cause(), Cause::Pass(message) if message == "out of registers"));
        assert_eq!(module.0.values().map(|function| function.code.len()).collect::<Vec<_>>(), [1, 0, 0]);
    }

    #[test]
    fn each_run_starts_and_finishes_fresh_passes_once() {
        let log = Log::default();
        let pipeline = Printing::new(&PrintingOptions::default(), &log).unwrap();
        for _ in 0..2 {
            pipeline.run(&mut Module::with_calls(&[&[], &[]])).unwrap();
            assert_eq!(log.take(), ["header", "trailer after 2"]);
        }
        let error = pipeline.run(&mut Module::with_calls(&[&[], &[], &[]])).unwrap_err();
        assert_eq!(error.to_string(), "pass `printer` failed: too many");
    }

    #[test]
    fn a_pass_is_built_only_if_it_will_run() {
        let log = Log::default();
        let run = |opt| {
            Choosy::new(&ChoosyOptions::default().with_opt(opt), &log).unwrap().run(&mut Module::default())
        };
        assert!(run(OptLevel::O0).is_ok());
        assert_eq!(run(OptLevel::O1).unwrap_err().to_string(), "pass `picky` failed: -1 is negative");
    }

    #[test]
    fn an_expression_takes_paths_values_and_closures() {
        let (log, mut module) = (Log::default(), Module::with_calls(&[&[], &[]]));
        let (extra, mut rounds) = (vec![4, 5], 0);
        let mut passes = pipeline!(Module {
            Function {
                plain;
                Printer::default();
                if extra.is_empty() { plain; } else if extra.len() == 2 { (|function| function.code.extend(&extra)); }
            }
            repeat 5 { |_, cx| { rounds += 1; cx.env().push("round"); rounds < 2 }; }
            parallel Function { |function| function.code.push(extra[0]); }
        });
        assert!(passes.run(&mut module, &log).unwrap());
        assert_eq!(module.at(1_u64).code, [1, 4, 5, 4]);
        assert_eq!(log.take(), ["header", "round", "round", "trailer after 2"]);

        let error = pipeline!(Module { Function { required fallible as "allocate"; } })
            .run(&mut module, &log)
            .unwrap_err();
        assert_eq!((error.pass(), error.unit()), (Some("allocate"), Some("f1")));
    }
}

/// Handles into an arena with a lifetime, an analysis that borrows from it, and a type that is not `Send`.
mod arena {
    use super::*;
    use std::rc::Rc;

    struct Arena<'ir> {
        names: Vec<&'ir str>,
        seen: Rc<std::cell::RefCell<Vec<&'ir str>>>,
    }

    struct Handles<'ir>(std::marker::PhantomData<&'ir ()>);

    impl Ir for Handles<'_> {
        type Env = ();
        type Error = std::fmt::Error;
    }

    level!(Arena<'ir> in Handles<'ir>);
    level!(struct Function<'ir> in Handles<'ir> = (&mut Arena<'ir>, usize));

    impl<'ir> Walk<Arena<'ir>, (bool,)> for Function<'ir> {
        fn walk(
            arena: &mut Arena<'ir>,
            walker: &mut Walker<Arena<'ir>, Self, (bool,)>,
        ) -> WalkResult<Arena<'ir>> {
            let mut order: Vec<usize> = (0..arena.names.len()).collect();
            if walker.args().0 {
                order.reverse();
            }
            order.into_iter().try_for_each(|index| walker.visit(index, (arena, index)).map(drop))
        }
    }

    struct Initial;

    impl<'ir> Analysis<Handles<'ir>> for Initial {
        type Level = Function<'ir>;
        type Output = &'ir str;

        fn compute((arena, index): &Unit<Function<'ir>>, _: &mut Context<Function<'ir>>) -> &'ir str {
            &arena.names[*index][..1]
        }
    }

    #[derive(Default)]
    struct Note<'ir>(Option<&'ir str>);

    impl<'ir> Pass<Function<'ir>> for Note<'ir> {
        fn run(
            &mut self,
            unit: Unit<Function<'ir>>,
            cx: &mut Context<Function<'ir>>,
        ) -> PassResult<Function<'ir>> {
            self.0 = Some(*cx.analysis::<Initial>(&unit));
            unit.0.seen.borrow_mut().extend(self.0);
            Ok(false.into())
        }
    }

    fn shorten(arena: &mut Arena, index: usize) -> Result<bool, std::fmt::Error> {
        arena.names[index] = &arena.names[index][1..];
        Ok(true)
    }

    pipelines! {
        #![registry]
        level module = Arena<'ir>;
        level function(backwards: bool = false) in module = Function<'ir>;
        pass note: function = Note<'ir>;
        pass shorten: function = fn shorten;
        pipeline both: module {
            function { note; shorten; barrier module; note; }
            function(backwards = true) { note; }
        }
    }

    #[test]
    fn results_and_passes_borrow_from_the_ir() {
        let text = String::from("ab cd");
        let mut arena = Arena { names: text.split(' ').collect(), seen: Rc::default() };
        Both::new(&BothOptions::default(), &()).unwrap().run(&mut arena).unwrap();
        assert_eq!(*arena.seen.borrow(), ["a", "c", "b", "d", "d", "b"]);
    }
}

/// Passes that take the IR by value, and passes that also change globals.
mod by_value {
    use super::*;

    struct Plain;

    impl Ir for Plain {
        type Env = ();
        type Error = String;
    }

    level!(struct Ssa in Plain = &mut Option<Vec<u8>>);
    level!(struct WithGlobals in Plain = (&mut Vec<u8>, &mut usize));

    fn grow(ssa: Vec<u8>) -> Vec<u8> {
        [ssa, vec![1]].concat()
    }

    fn limit(ssa: Vec<u8>) -> Result<Vec<u8>, String> {
        if ssa.len() > 2 { Err("too long".to_owned()) } else { Ok(ssa) }
    }

    fn pad(mut ssa: Vec<u8>, length: i64, text: &str) -> Vec<u8> {
        ssa.resize(length as usize, text.as_bytes()[0]);
        ssa
    }

    fn tally(ssa: Vec<u8>, cx: &mut Context<Ssa>) -> Vec<u8> {
        cx.count("bytes", ssa.len() as u64);
        ssa
    }

    fn cut(mut ssa: Vec<u8>, cx: &mut Context<Ssa>, length: i64) -> Result<Vec<u8>, String> {
        cx.count("cut", ssa.drain(usize::try_from(length).map_err(|_| "negative")?..).count() as u64);
        Ok(ssa)
    }

    fn add(_: &mut Vec<u8>, globals: &mut usize, _: &mut Context<WithGlobals>, amount: i64) {
        *globals += amount as usize;
    }

    fn count(function: &mut Vec<u8>, globals: &mut usize) {
        *globals += std::mem::take(function).len();
    }

    pipelines! {
        #![registry]
        level ssa;
        level with-globals;
        pass grow: ssa = fn grow;
        pass limit: ssa = fn limit;
        pass count: with-globals = fn count;
        pipeline rounds: ssa { repeat 2 { grow; } limit; }
        pipeline counting: with-globals { count; add(amount = 10); }

        option length: int = 1;
        pass pad(length: int, text: string): ssa = fn pad;
        pass tally: ssa = fn tally;
        pass cut(length: int): ssa = fn cut;
        pass add(amount: int): with-globals = fn add;
        pipeline sized: ssa { pad(length = 3, text = "x"); tally; cut(length = length); }
    }

    #[test]
    fn a_pass_that_takes_the_ir_by_value_has_parameters_and_a_context() {
        let loaded = registry().load_text(r#"import "inline.pipeline";"#, "sized").unwrap();
        for definition in [Sized::definition(), loaded] {
            let (mut ssa, mut runner) = (Some(Vec::new()), Runner::new());
            let pipeline = definition.build(Settings::new(), &()).unwrap();
            pipeline.run_with(&mut ssa, runner.keep_counters(true)).unwrap();
            assert_eq!(ssa.as_deref(), Some(&b"x"[..]));
            let counters: Vec<_> = runner.counters().map(|counter| (counter.pass, counter.value)).collect();
            assert_eq!(counters, [("cut", 2), ("tally", 3)]);

            let failing = definition.build(Settings::new().with("length", -1), &()).unwrap();
            assert_eq!(failing.run(&mut ssa).unwrap_err().to_string(), "pass `cut` failed on Ssa: negative");
            assert_eq!(ssa, None);
        }

        let (mut ssa, mut runner) = (Some(vec![5]), Runner::new());
        runner.keep_counters(true).run(&mut pipeline!(Ssa { grow; tally; }), &mut ssa, &()).unwrap();
        assert_eq!(runner.counters().map(|counter| counter.value).collect::<Vec<_>>(), [2]);
    }

    #[test]
    fn existing_functions_are_passes_as_they_stand() {
        let pipeline = Rounds::new(&RoundsOptions::default(), &()).unwrap();
        let mut ssa = Some(Vec::new());
        pipeline.run(&mut ssa).unwrap();
        assert_eq!(ssa, Some(vec![1, 1]));
        assert_eq!(pipeline.run(&mut ssa).unwrap_err().to_string(), "pass `limit` failed on Ssa: too long");

        let mut globals = 1;
        Counting::new(&CountingOptions::default(), &())
            .unwrap()
            .run((&mut vec![7, 8], &mut globals))
            .unwrap();
        assert_eq!(globals, 13);
    }
}
