//! Gives libFuzzer the mutations of whole names and statements.

use fastrand::Rng;
use invariants::mutated;

/// Changes `data[..size]` in place, to at most `most` bytes, and gives the new size.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().and_then(|text| mutated(text, &mut rng));
    match text.filter(|text| text.len() <= most) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}
