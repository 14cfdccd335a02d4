//! Our samples beside a peer's, and the target for their ratio.

use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Unit {
    Nanoseconds,
    Instructions,
    Bytes,
    Allocations,
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        let scales: &[&str] = match self {
            Self::Nanoseconds => &["ns", "µs", "ms", "s"],
            Self::Instructions => &["instr.", "k instr.", "M instr.", "G instr."],
            Self::Bytes => &["B", "kB", "MB", "GB"],
            Self::Allocations => return format!("{value} allocations"),
        };
        let scale = ((value.log10() / 3.0) as usize).min(scales.len() - 1);
        let value = value / 1000_f64.powi(scale as i32);
        let decimals = 2_usize.saturating_sub(value.log10() as usize);
        format!("{value:.decimals$} {}", scales[scale])
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Target {
    /// The peer is there for comparison only.
    None,
    /// Ours is at most this multiple of the peer.
    AtMost(f64),
    /// The peer is at least this multiple of ours.
    Faster(f64),
}

/// The samples of one contestant. Noise only ever adds, so the least is the one that counts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    pub fn best(&self) -> f64 {
        self.0.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

/// Samples each contestant in turn, again and again, so that all meet the same noise.
pub fn interleave<T, const N: usize>(
    turns: usize,
    contestants: [T; N],
    mut sample: impl FnMut(&T) -> Result<f64>,
) -> Result<[Samples; N]> {
    let mut all = [const { Samples(Vec::new()) }; N];
    for _ in 0..turns {
        for (contestant, samples) in contestants.iter().zip(&mut all) {
            samples.0.push(sample(contestant)?);
        }
    }
    Ok(all)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub what: String,
    pub beside: String,
    pub unit: Unit,
    pub target: Target,
    pub ours: Samples,
    pub peer: Samples,
}

impl Comparison {
    /// Ours, in a unit, waiting for peers.
    pub fn of(what: impl Into<String>, unit: Unit, ours: &Samples) -> Self {
        let (what, ours, peer) = (what.into(), ours.clone(), Samples(Vec::new()));
        Self { what, beside: String::new(), unit, target: Target::None, ours, peer }
    }

    pub fn beside(&self, name: impl Into<String>, peer: &Samples, target: Target) -> Self {
        Self { beside: name.into(), peer: peer.clone(), target, ..self.clone() }
    }

    /// Ours as a multiple of the peer. Two zeros are alike.
    pub fn ratio(&self) -> f64 {
        let (ours, peer) = (self.ours.best(), self.peer.best());
        if ours == peer { 1.0 } else { ours / peer }
    }

    /// The highest ratio that meets the target.
    pub fn limit(&self) -> Option<f64> {
        match self.target {
            Target::None => None,
            Target::AtMost(limit) => Some(limit),
            Target::Faster(times) => Some(1.0 / times),
        }
    }

    pub fn holds(&self) -> Option<bool> {
        self.limit().map(|limit| self.ratio() <= limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_samples_decide() {
        let ours = Comparison::of("", Unit::Nanoseconds, &Samples(vec![9.0, 4.0]));
        let holds = |peer: &[f64], target| ours.beside("", &Samples(peer.to_vec()), target).holds();
        assert_eq!(holds(&[3.0, 100.0], Target::AtMost(1.25)), Some(false));
        assert_eq!(holds(&[3.3], Target::AtMost(1.25)), Some(true));
        assert_eq!(holds(&[11.0, 100.0], Target::Faster(3.0)), Some(false));
        assert_eq!(holds(&[13.0], Target::Faster(3.0)), Some(true));
        assert_eq!(holds(&[1.0], Target::None), None);
    }
}
