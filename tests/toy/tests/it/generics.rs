//! IRs and environments with lifetimes and type parameters.

use pipeline_runtime::*;

/// An environment that borrows as `rustc`'s does, in two ways at once.
mod borrowed {
    use super::*;

    #[derive(Clone, Copy)]
    struct Session<'env, 'tcx> {
        interned: &'tcx str,
        suffix: &'env str,
    }

    struct Mir<'env, 'tcx>(std::marker::PhantomData<Session<'env, 'tcx>>);

    impl<'env, 'tcx> Ir for Mir<'env, 'tcx> {
        type Env = Session<'env, 'tcx>;
        type Error = &'tcx str;
    }

    level!(struct Krate<'env, 'tcx> in Mir<'env, 'tcx> = &mut Vec<Vec<&'tcx str>>);
    level!(struct Body<'env, 'tcx> in Mir<'env, 'tcx> = &mut Vec<&'tcx str>);

    impl<'env, 'tcx> Walk<Krate<'env, 'tcx>> for Body<'env, 'tcx> {
        fn walk(
            krate: Unit<Krate<'env, 'tcx>>,
            walker: &mut Walker<Krate<'env, 'tcx>, Self>,
        ) -> WalkResult<Self> {
            walker.visit_all(krate.iter_mut().enumerate())
        }
    }

    impl<'env, 'tcx> ParallelWalk<Krate<'env, 'tcx>> for Body<'env, 'tcx> {
        fn walk(
            krate: Unit<Krate<'env, 'tcx>>,
            walker: &mut ParallelWalker<Krate<'env, 'tcx>, Self>,
        ) -> WalkResult<Self> {
            walker.visit_all(krate.iter_mut().enumerate())
        }
    }

    fn intern<'tcx>(body: &mut Vec<&'tcx str>, cx: &mut Context<Body<'_, 'tcx>>) {
        body.push(cx.env().interned);
    }

    /// Keeps a borrow from the environment for the run.
    struct Strip<'env>(&'env str);

    impl<'env, 'tcx> Configure<Mir<'env, 'tcx>> for Strip<'env> {
        fn configure((): (), site: &Site<Mir<'env, 'tcx>>) -> Result<Self, &'tcx str> {
            Ok(Self(site.env().suffix))
        }
    }

    impl<'env, 'tcx> Pass<Body<'env, 'tcx>> for Strip<'env> {
        fn run(
            &mut self,
            body: &mut Vec<&'tcx str>,
            _: &mut Context<Body<'env, 'tcx>>,
        ) -> PassResult<Body<'env, 'tcx>> {
            body.iter_mut().for_each(|word| *word = word.trim_end_matches(self.0));
            Ok(true.into())
        }
    }

    pipelines! {
        #![registry]
        level krate = Krate<'env, 'tcx>;
        level body in krate = Body<'env, 'tcx>;
        pass intern: body = fn intern;
        pass strip: body = Strip<'env>;
        pipeline lower: krate { body { intern; barrier krate; strip; } parallel body { intern; } }
    }

    #[test]
    fn the_environment_borrows_by_each_way_in() {
        let interned = String::from("ab");
        let mut krate = vec![vec![]];
        {
            let suffix = String::from("b");
            let env = Session { interned: &interned, suffix: &suffix };
            Lower::new(&LowerOptions::default(), &env).unwrap().run(&mut krate).unwrap();

            let text = r#"import "inline.pipeline"; target short extends lower { disablePass strip; }"#;
            let loaded = registry().load_text(text, "short").unwrap();
            loaded.build(Settings::new(), &env).unwrap().run(&mut krate).unwrap();

            pipeline!(Krate { Body { intern; } }).run(&mut krate, &env).unwrap();
        }
        assert_eq!(krate, [["a", "ab", "ab", "ab", "ab"]]);
    }
}

/// One pipeline for every field that a circuit can be over.
mod circuit {
    use super::*;
    use std::ops::Add;

    trait Field: Copy + PartialEq + From<u8> + Add<Output = Self> {}
    impl Field for u8 {}
    impl Field for f64 {}

    struct Circuit<F>(Vec<Vec<F>>);

    impl<F: Field> Ir for Circuit<F> {
        type Env = F;
        type Error = String;
    }

    level!(Circuit<F: Field + Add<F, Output = F>> in Circuit<F>);
    level!(struct Gate<F: Field + From<u8>> in Circuit<F> = &mut Vec<F>);

    impl<F: Field> Walk<Circuit<F>> for Gate<F> {
        fn walk(circuit: &mut Circuit<F>, walker: &mut Walker<Circuit<F>, Self>) -> WalkResult<Self> {
            walker.visit_all(circuit.0.iter_mut().enumerate())
        }
    }

    struct Sum;

    impl<F: Field> Analysis<Circuit<F>> for Sum {
        type Level = Gate<F>;
        type Output = F;

        fn compute(gate: &Unit<Gate<F>>, _: &mut Context<Gate<F>>) -> F {
            gate.iter().fold(F::from(0), |sum, &term| sum + term)
        }
    }

    fn fold<F: Field>(gate: &mut Vec<F>, cx: &mut Context<Gate<F>>) {
        *gate = vec![*cx.analysis::<Sum>(&gate)];
    }

    fn prune<F: Field>(circuit: &mut Circuit<F>) {
        circuit.0.retain(|gate| !gate.is_empty());
    }

    struct Offset<F>(F);

    impl<F: Field> Configure<Circuit<F>, (i64,)> for Offset<F> {
        fn configure((by,): (i64,), site: &Site<Circuit<F>>) -> Result<Self, String> {
            Ok(Self(*site.env() + F::from(by as u8)))
        }
    }

    impl<F: Field> Pass<Gate<F>> for Offset<F> {
        fn run(&mut self, gate: &mut Vec<F>, _: &mut Context<Gate<F>>) -> PassResult<Gate<F>> {
            gate.push(self.0);
            Ok(true.into())
        }
    }

    pipelines! {
        #![registry]
        level circuit = Circuit<V: Field + Add<V, Output = V>>;
        level gate in circuit = Gate<V>;
        pass prune: circuit = fn prune;
        pass fold: gate = fn fold<V>;
        pass offset(by: int): gate = Offset<V>;
        pipeline simplify: circuit { prune; gate { offset(by = 1); barrier circuit; fold; } }
    }

    /// The field need not be `'static`.
    fn simplified<F: Field>(mut circuit: Circuit<F>, env: F) -> Vec<Vec<F>> {
        Simplify::new(&SimplifyOptions::default(), &env).unwrap().run(&mut circuit).unwrap();
        let loaded = registry().load_text(r#"import "inline.pipeline";"#, "simplify").unwrap();
        loaded.build(Settings::new(), &env).unwrap().run(&mut circuit).unwrap();
        pipeline!(Circuit<F> { Gate<F> { Offset(env); fold; } }).run(&mut circuit, &env).unwrap();
        circuit.0
    }

    #[test]
    fn one_pipeline_serves_each_type_by_each_way_in() {
        assert_eq!(simplified(Circuit(vec![vec![], vec![1_u8, 2]]), 10), [[35]]);
        assert_eq!(simplified(Circuit(vec![vec![0.25]]), 0.5), [[3.75]]);
    }
}

/// Every kind of generic parameter, in one level.
#[test]
fn a_level_takes_lifetimes_types_and_constants() {
    struct Lanes<'a, T, const N: usize>([&'a T; N]);

    impl<T, const N: usize> Ir for Lanes<'_, T, N> {
        type Env = ();
        type Error = String;
    }

    level!(Lanes<'a, T: Ord + AsRef<Vec<Vec<u8>>>, const N: usize,> in Lanes<'a, T, N>);
    level!(struct Marked<'a, T: 'a + Into<Vec<u8>>> in Lanes<'a, T, 1> = &mut u8);

    let words = [vec![vec![2]], vec![vec![1]]];
    let mut lanes = Lanes([&words[0], &words[1]]);
    type Two<'a> = Lanes<'a, Vec<Vec<u8>>, 2>;
    pipeline!(Two { |lanes| lanes.0.sort(); }).run(&mut lanes, &()).unwrap();
    assert_eq!(lanes.0, [&words[1], &words[0]]);

    let mut byte = 1;
    pipeline!(Marked<String> { |byte| *byte += 1; }).run(&mut byte, &()).unwrap();
    assert_eq!(byte, 2);
}
