//! `pipec fmt`. It changes only the white space between tokens.

mod layout;
mod tree;

use pipeline_dsl::internal::{Diagnostic, FileId, SourceFile, parse};

use crate::tokens::tokens;

/// The formatted text, with the byte-order mark and the kind of line end that it had; or its syntax errors.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let source = SourceFile::new("", text).text;
    let (_, diagnostics) = parse(FileId::default(), &source);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(diagnostics);
    }
    let mut formatted = layout::file(&tree::file(&tokens(&source.replace("\r\n", "\n"))));
    if source.split_once('\n').is_some_and(|(first_line, _)| first_line.ends_with('\r')) {
        formatted = formatted.replace('\n', "\r\n");
    }
    if text.starts_with('\u{feff}') {
        formatted.insert(0, '\u{feff}');
    }
    Ok(formatted)
}
