//! Tells a gain from noise.

/// How much lower one side measures than another.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub before: f64,
    pub after: f64,
    /// Noise alone makes a gain this large about once in a hundred comparisons.
    pub noise: f64,
}

impl Comparison {
    pub fn exact(before: f64, after: f64) -> Self {
        Self { before, after, noise: 0.0 }
    }

    /// From samples that were taken in the order of [`turns`], two pairs at least. This is Student's paired test.
    pub fn of(samples: &[f64]) -> Self {
        let side =
            |after| turns(samples.len() / 2).zip(samples).filter(move |it| it.0 == after).map(|it| *it.1);
        let (before, after): (Vec<f64>, Vec<f64>) = (side(false).collect(), side(true).collect());
        let gains: Vec<f64> = before.iter().zip(&after).map(|(before, after)| before - after).collect();
        let pairs = gains.len() as f64;
        // Within a tenth of the 99th percentile of Student's distribution.
        let t = 2.33 + 4.7 / (pairs - 1.84);
        Self { before: mean(&before), after: mean(&after), noise: t * deviation(&gains) / pairs.sqrt() }
    }

    pub fn gain(self) -> f64 {
        self.before - self.after
    }
}

/// For each sample of so many pairs, whether it is of the second side. The sides take turns at going first, so that a
/// machine that is warming up or slowing down favours neither.
pub fn turns(pairs: usize) -> impl Iterator<Item = bool> {
    [false, true, true, false].into_iter().cycle().take(2 * pairs)
}

pub fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

/// The standard deviation of two samples or more.
pub fn deviation(samples: &[f64]) -> f64 {
    let mean = mean(samples);
    (samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (samples.len() - 1) as f64).sqrt()
}

/// How far the highest sample is from the lowest.
pub fn range(samples: &[f64]) -> f64 {
    let samples = || samples.iter().copied();
    samples().fold(f64::MIN, f64::max) - samples().fold(f64::MAX, f64::min)
}

/// A measurement, with no more digits than anyone reads.
pub fn shown(number: f64) -> String {
    let decimals = (5.0 - number.abs().log10().floor()).clamp(0.0, 15.0) as usize;
    let text = format!("{number:.decimals$}");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// An amount, and what share of `whole` that is.
pub fn share(amount: f64, whole: f64) -> String {
    if whole == 0.0 {
        shown(amount)
    } else {
        format!("{} ({:.2}%)", shown(amount), 100.0 * amount / whole.abs())
    }
}
