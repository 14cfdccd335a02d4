//! The predicate and the adaptors that the toy IR lacks.

use pipeline_runtime::{Configure, Context, Level, Pass, PassResult, Predicate, PredicateResult, Site, Unit};
use toy::{Function, Toy};

/// Whether a unit's name has a digit. It logs each question, as a pass would.
pub struct Has(String);

impl<Args> Configure<Toy, Args> for Has {
    fn configure(_: Args, site: &Site<Toy>) -> Result<Self, String> {
        Ok(Self(site.instance().args().map(|(_, value)| value.to_string()).collect()))
    }
}

impl<L: Level<Ir = Toy>> Predicate<L> for Has {
    fn holds(&mut self, unit: &Unit<L>, cx: &mut Context<L>) -> PredicateResult<L> {
        let name = L::name(unit).unwrap_or_default();
        cx.env().push(format!("has({})@{name}", self.0));
        Ok(name.contains(&self.0))
    }
}

pub fn only_f1(
    unit: Unit<Function>,
    cx: &mut Context<Function>,
    body: &mut dyn Pass<Function>,
) -> PassResult<Function> {
    if <Function as Level>::name(&unit).unwrap_or_default() == "f1" {
        body.run(unit, cx)
    } else {
        Ok(false.into())
    }
}

pub fn framed(
    unit: Unit<Function>,
    cx: &mut Context<Function>,
    body: &mut dyn Pass<Function>,
) -> PassResult<Function> {
    cx.env().push(format!("framed@{}", <Function as Level>::name(&unit).unwrap_or_default()));
    body.run(unit, cx)
}
