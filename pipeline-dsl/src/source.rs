//! The text of the files that were read, and places in it.

use std::ops::{Index, Range};
use std::path::PathBuf;

/// A file of a [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A range of bytes in [`SourceFile::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// The span of these bytes. Files are far smaller than 4 GiB.
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// Its bytes.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Self {
        Self { end: last.end, ..self }
    }

    /// Whether `inner` lies within this span.
    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// One file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path that messages show.
    pub name: String,
    /// Its canonical path, if it came through the loader.
    pub path: Option<PathBuf>,
    /// The label of the library that it came from.
    pub library: Option<String>,
    /// Its text, without a byte-order mark. Line ends are as written, except that a lone CR is an LF.
    pub text: String,
    line_starts: Vec<u32>,
}

impl SourceFile {
    /// A file that is neither on disk nor in a library.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = with_plain_line_ends(text.strip_prefix('\u{feff}').unwrap_or(text));
        let later_lines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(later_lines).collect();
        Self { name: name.into(), path: None, library: None, text, line_starts }
    }

    /// Its name without folders and extension, as a word of the language.
    pub fn stem(&self) -> String {
        let stem = std::path::Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy();
        let words: Vec<&str> =
            stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let stem = words.join("-");
        if stem.starts_with(|c: char| c.is_ascii_alphabetic()) { stem } else { format!("_{stem}") }
    }

    /// The line of a byte, from 1.
    pub fn line(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The line and column of a byte, from 1. Columns count characters.
    pub fn line_column(&self, offset: u32) -> (usize, usize) {
        let line = self.line(offset);
        (line, self.text[self.line_starts[line - 1] as usize..offset as usize].chars().count() + 1)
    }

    /// The bytes of a line, which counts from 1, without its end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts[line - 1] as usize;
        let end = self.line_starts.get(line).map_or(self.text.len(), |&next| next as usize);
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    /// The number of lines, with the empty one after a last newline.
    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }
}

fn with_plain_line_ends(text: &str) -> String {
    let mut pieces = text.split('\r');
    let mut plain = String::with_capacity(text.len());
    plain.extend(pieces.next());
    for piece in pieces {
        plain.push(if piece.starts_with('\n') { '\r' } else { '\n' });
        plain.push_str(piece);
    }
    plain
}

/// Every file of a compilation.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
}

impl SourceMap {
    /// Adds a file.
    pub fn add(&mut self, file: SourceFile) -> FileId {
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    /// The files, in the order in which they were first reached.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), file))
    }

    /// The files, to be changed.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut SourceFile> {
        self.files.iter_mut()
    }

    /// The text of a span.
    pub fn text(&self, span: Span) -> &str {
        &self[span.file].text[span.range()]
    }

    /// `FILE:LINE` of a span's start.
    pub fn location(&self, span: Span) -> String {
        let file = &self[span.file];
        format!("{}:{}", file.name, file.line(span.start))
    }
}

impl Index<FileId> for SourceMap {
    type Output = SourceFile;

    fn index(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }
}
