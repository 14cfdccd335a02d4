//! Between byte offsets and the protocol's positions, and between paths and its URIs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

/// The lines of one text. Columns count UTF-16 code units, which every client supports.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let ends_line = |&(at, end): &(usize, &str)| end == "\n" || !text[at..].starts_with("\r\n");
        let starts = text.match_indices(['\n', '\r']).filter(ends_line).map(|(at, _)| at + 1);
        Self { text, starts: std::iter::once(0).chain(starts).collect() }
    }

    pub fn range(&self, span: Range<usize>) -> Value {
        json!({ "start": self.position(span.start), "end": self.position(span.end) })
    }

    fn position(&self, offset: usize) -> Value {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        json!({ "line": line, "character": self.text[self.starts[line]..offset].encode_utf16().count() })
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
    let Some(path) = uri.strip_prefix("file://") else { return uri.into() };
    let path = percent_decode_str(path.trim_start_matches("localhost")).decode_utf8_lossy();
    Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }).to_owned()
}

pub fn uri_of(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}
