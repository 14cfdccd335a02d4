//! A quick map for the keys of units, which come from the IR's author and not from its input.

use crate::ir::Key;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

pub(crate) type KeyMap<V> = HashMap<Key, V, BuildHasherDefault<KeyHasher>>;

/// Keys are often indices, and visited in order. So runs of eight stay side by side in memory, and only the runs
/// are scattered.
#[derive(Default)]
pub(crate) struct KeyHasher(u64);

impl Hasher for KeyHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = self.0.rotate_left(8) ^ u64::from(byte));
    }

    #[inline]
    fn write_u64(&mut self, number: u64) {
        self.0 = number;
    }

    #[inline]
    fn finish(&self) -> u64 {
        let product = u128::from(self.0 >> 3) * 0x9e37_79b9_7f4a_7c15;
        let scattered = (product as u64).rotate_left(26) ^ (product >> 64) as u64;
        // The table takes its place from the low bits, and tells neighbours apart by the high ones.
        scattered ^ ((self.0 & 7) * (1 << 61 | 1))
    }
}
