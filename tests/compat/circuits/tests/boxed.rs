//! The types of `#![boxed]` are those of any other pipeline. See `../README.md` before changing anything here.

use compat_circuits::signs::Sign;
use compat_circuits::{Blind, Circuit, Field, Keyed, framed, legacy, longer, signs};

fn trim<F>(wires: Vec<F>, end: End) -> Vec<F> {
    let end = if end == End::Front { compat_circuits::End::Front } else { compat_circuits::End::Back };
    compat_circuits::trim(wires, end)
}

pipeline_runtime::include_pipelines!(
    #![boxed]
    "pipelines/circuits.pipeline"
);

#[test]
fn boxed_steps_run_as_typed_ones() {
    let (keys, mut wires) = (&[10][..], Some(vec![1, 2, 10]));
    let options = ProveOptions::default().with_rounds(1).with_end(End::Back).with_sign(Sign::Minus);
    assert!(Prove::new(&options, &keys).unwrap().run(&mut wires).unwrap());
    assert_eq!(wires.unwrap(), [0, -8, -9, 0]);
}
