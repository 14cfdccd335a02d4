//! Time and peak heap at one size, and at ten times that size.

use anyhow::Result;

use super::managers::case;
use crate::comparison::{Comparison, Target, Unit, interleave};
use crate::process::release;

const CASES: [(&str, &str, usize); 7] = [
    ("steps", "steps", 1000),
    ("edits", "edits", 1000),
    ("options", "options", 1000),
    ("functions", "functions", 10_000),
    ("depth", "calls deep", 10_000),
    ("updates", "inlined calls", 10_000),
    ("updates-in-one", "calls removed from one function", 10_000),
];

pub fn measure() -> Result<Vec<Comparison>> {
    let (timed, counted) = (release("timed")?, release("counted")?);
    let mut all = Vec::new();
    for (name, noun, small) in CASES {
        let sizes = [10 * small, small];
        // One round a process, so that both sizes pay for fresh memory.
        let times = interleave(5, sizes, |&size| Ok(case::<1>(&timed, name, size, 1)?[0]))?;
        let heaps = interleave(1, sizes, |&size| Ok(case::<2>(&counted, name, size, 1)?[1]))?;
        let [large_size, small_size] = sizes.map(|size| format!("{},000", size / 1000));
        for (what, unit, [large, small], limit) in
            [("time", Unit::Nanoseconds, times, 15.0), ("heap", Unit::Bytes, heaps, 12.0)]
        {
            let large = Comparison::of(format!("{large_size} {noun}, {what}"), unit, &large);
            all.push(large.beside(&small_size, &small, Target::AtMost(limit)));
        }
    }
    Ok(all)
}
