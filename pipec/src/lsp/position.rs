//! Between byte offsets and the protocol's positions, and between paths and its URIs.

use std::ops::Range;
use std::path::PathBuf;

use serde_json::{Value, json};
use url::Url;

/// The lines of one text. Columns count UTF-16 code units, which every client supports.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// The offset of each byte that has no code unit of its own, so that a long line costs no more than a short one.
    surplus: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let ends_line = |&(at, end): &(usize, &str)| end == "\n" || !text[at..].starts_with("\r\n");
        let starts = text.match_indices(['\n', '\r']).filter(ends_line).map(|(at, _)| at + 1);
        let surplus = text.char_indices().flat_map(|(at, c)| at + c.len_utf16()..at + c.len_utf8());
        Self { text, starts: std::iter::once(0).chain(starts).collect(), surplus: surplus.collect() }
    }

    pub fn range(&self, span: Range<usize>) -> Value {
        json!({ "start": self.position(span.start), "end": self.position(span.end) })
    }

    fn position(&self, offset: usize) -> Value {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let units = |offset: usize| offset - self.surplus.partition_point(|&at| at < offset);
        json!({ "line": line, "character": units(offset) - units(self.starts[line]) })
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let (line, column) = (position["line"].as_u64()?, position["character"].as_u64()?);
        let Some(&start) = self.starts.get(usize::try_from(line).ok()?) else { return Some(self.text.len()) };
        let mut units = 0;
        let length = self.text[start..].find(|c: char| {
            units += c.len_utf16() as u64;
            units > column || matches!(c, '\r' | '\n')
        });
        Some(length.map_or(self.text.len(), |length| start + length))
    }
}

/// The file that a URI names. An unsaved buffer has none, and goes by its URI.
pub fn path_of(uri: &str) -> PathBuf {
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file");
    url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| uri.into())
}
