//! The same pipelines by each way in. See `../README.md` before changing anything here.

use compat_circuits::signs::Sign;
use compat_circuits::{Circuit, End, Field, Plain, Prove, ProveOptions, registry};
use pipeline_runtime::{Definition, Settings};

/// The crate's own file, through the macro. Its enum is generated anew, so `trim` is too.
mod file {
    use compat_circuits::{Blind, Circuit, Field, Keyed, framed, legacy, longer, signs};

    fn trim<F>(wires: Vec<F>, end: End) -> Vec<F> {
        let front = end == End::Front;
        compat_circuits::trim(
            wires,
            if front { compat_circuits::End::Front } else { compat_circuits::End::Back },
        )
    }

    pipeline_runtime::include_pipelines!("pipelines/circuits.pipeline");
}

/// Another crate's target, which uses that crate's enums and hides one of its passes.
mod inline {
    use compat_circuits::{Circuit, End, Field};
    use pipeline_runtime::Context;

    fn trim<F: Field>(mut wires: Vec<F>, cx: &mut Context<Circuit<F>>, end: End) -> Result<Vec<F>, String> {
        wires.extend(if end == End::Front { cx.env().first() } else { cx.env().last() });
        Ok(wires)
    }

    pipeline_runtime::pipelines! {
        #![library(compat_circuits)]
        import "circuits.pipeline";
        import "passes.pipeline";
        pass trim(end: end): circuit = fn trim;
        target same extends prove {}
        pipeline more: circuit { prove; trim(end = back); }
    }
}

fn run<'keys, F: Field>(
    definition: &Definition<Circuit<'keys, F>>,
    settings: impl Into<Settings>,
    keys: &'keys [F],
    wires: &[F],
) -> Vec<F> {
    let mut wires = Some(wires.to_vec());
    definition.build(settings, &keys).unwrap().run(&mut wires).unwrap();
    wires.unwrap()
}

fn each_way<'keys, F: Field>() -> [Definition<Circuit<'keys, F>>; 4] {
    let loaded = registry().load_text(r#"import "circuits.pipeline";"#, "prove").unwrap();
    [Prove::definition(), file::Prove::definition(), inline::Same::definition(), loaded]
}

#[test]
fn each_way_in_runs_the_same_passes() {
    let (keys, halves) = (vec![10], vec![0.5]);
    let options = ProveOptions::default().with_rounds(1).with_end(End::Back).with_sign(Sign::Minus);
    for definition in each_way() {
        assert_eq!(run(&definition, Settings::new(), &keys, &[1, 2, 3]), [13, 12, 0]);
        assert_eq!(run(&definition, &options, &keys, &[1, 2, 3]), [-9, -8, 0]);
        assert_eq!(run(&definition, &options, &keys, &[1, 2, 10]), [0, -8, -9, 0]);
    }
    for definition in each_way() {
        assert_eq!(run(&definition, Settings::new(), &halves, &[1.0, 2.0, 3.0, 4.0]), [3.5, 4.5, 0.0]);
    }
}

#[test]
fn a_generated_type_borrows_its_environment() {
    let (keys, mut wires) = (vec![10, 20], Some(vec![1]));
    let env = &keys[..];
    let prove: Prove<'_, '_, i32> = Prove::new(&ProveOptions::default(), &env).unwrap();
    prove.run(&mut wires).unwrap();
    assert_eq!(wires, Some(vec![11, 0]));
}

#[test]
fn a_required_adaptor_outlasts_its_passes() {
    for definition in [Plain::definition(), file::Plain::definition()] {
        assert_eq!(run(&definition, Settings::new(), &[], &[1]), [1, 0]);
    }
}

#[test]
fn a_pass_of_our_own_hides_the_imported_one_only_from_us() {
    let options = inline::MoreOptions::default().with_end(End::Back);
    assert_eq!(run(&inline::More::definition(), &options, &[10, 20], &[1, 2, 3, 4]), [11, 12, 0, 20]);
}
