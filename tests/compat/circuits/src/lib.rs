//! An IR over any field, whose passes take it by value and whose environment borrows its keys.

use pipeline_runtime::{
    Configure, Context, Ir, Pass, PassResult, Predicate, PredicateResult, Site, Unit, level,
};
use std::marker::PhantomData;
use std::ops::{Add, Sub};

include!(concat!(env!("OUT_DIR"), "/circuits.rs"));
include!(concat!(env!("OUT_DIR"), "/pipeline_files.rs"));

/// What wires carry.
pub trait Field: Copy + PartialEq + From<u8> + Add<Output = Self> + Sub<Output = Self> {}

impl Field for i32 {}
impl Field for f64 {}

/// The IR.
pub struct Zk<'keys, F>(PhantomData<&'keys F>);

impl<'keys, F> Ir for Zk<'keys, F> {
    type Env = &'keys [F];
    type Error = String;
}

level!(
    /// All wires.
    pub struct Circuit<'keys, F: Field + 'keys> in Zk<'keys, F> = &mut Option<Vec<F>>
);

/// An enum of our own.
pub mod signs {
    /// Whether keys are added or taken away.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Sign {
        /// Added.
        Plus,
        /// Taken away.
        Minus,
    }
}

/// Drops a wire.
pub fn trim<F>(mut wires: Vec<F>, end: End) -> Vec<F> {
    wires.remove(if end == End::Front { 0 } else { wires.len() - 1 });
    wires
}

/// Another file's passes.
pub mod legacy {
    /// Only turns the wires around.
    pub fn trim<F>(mut wires: Vec<F>) -> Vec<F> {
        wires.reverse();
        wires
    }
}

/// Whether there are more wires than this.
#[allow(clippy::ptr_arg)]
pub fn longer<F>(wires: &Vec<F>, than: i64) -> bool {
    wires.len() as i64 > than
}

/// Whether a wire is one of the keys.
#[derive(Default)]
pub struct Keyed;

impl<'keys, F: Field> Predicate<Circuit<'keys, F>> for Keyed {
    fn holds(
        &mut self,
        wires: &Unit<Circuit<'keys, F>>,
        cx: &mut Context<Circuit<'keys, F>>,
    ) -> PredicateResult<Circuit<'keys, F>> {
        Ok(wires.iter().flatten().any(|wire| cx.env().contains(wire)))
    }
}

/// Shifts each wire by the first key.
pub struct Blind<F>(F);

impl<F: Field> Configure<Zk<'_, F>, (signs::Sign,)> for Blind<F> {
    fn configure((sign,): (signs::Sign,), site: &Site<Zk<F>>) -> Result<Self, String> {
        let key = *site.env().first().ok_or("no key")?;
        Ok(Self(if sign == signs::Sign::Plus { key } else { F::from(0) - key }))
    }
}

impl<'keys, F: Field> Pass<Circuit<'keys, F>> for Blind<F> {
    fn run(
        &mut self,
        wires: &mut Option<Vec<F>>,
        _: &mut Context<Circuit<'keys, F>>,
    ) -> PassResult<Circuit<'keys, F>> {
        wires.iter_mut().flatten().for_each(|wire| *wire = *wire + self.0);
        Ok(true.into())
    }
}

/// Adds a zero after its body has run.
pub fn framed<'keys, F: Field + 'keys>(
    wires: &mut Option<Vec<F>>,
    cx: &mut Context<Circuit<'keys, F>>,
    body: &mut dyn Pass<Circuit<'keys, F>>,
) -> PassResult<Circuit<'keys, F>> {
    body.run(wires, cx)?;
    wires.get_or_insert_default().push(F::from(0));
    Ok(true.into())
}
