//! Which files each file imports, directly or through others.

use crate::program::Import;
use crate::source::FileId;

#[derive(Clone, Debug)]
pub(crate) struct Visibility {
    /// For each file, a bit for each file.
    rows: Vec<Vec<u64>>,
}

impl Visibility {
    /// `order` has each file after those that it imports.
    pub fn new<'a>(order: &[FileId], imports: impl Iterator<Item = &'a Import>) -> Self {
        let mut direct = vec![Vec::new(); order.len()];
        imports.for_each(|import| direct[import.span.file.0 as usize].push(import.file.0 as usize));
        let mut rows = vec![Vec::new(); order.len()];
        for file in order.iter().map(|file| file.0 as usize) {
            let mut row = vec![0; order.len().div_ceil(64)];
            for &seen in direct[file].iter().chain([&file]) {
                row[seen / 64] |= 1 << (seen % 64);
                row.iter_mut().zip(&rows[seen]).for_each(|(word, its)| *word |= its);
            }
            rows[file] = row;
        }
        Self { rows }
    }

    pub fn sees(&self, from: FileId, to: FileId) -> bool {
        self.rows[from.0 as usize][to.0 as usize / 64] >> (to.0 % 64) & 1 == 1
    }
}
