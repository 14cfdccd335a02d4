//! `pipec fmt`. It changes only the white space between tokens.

mod layout;
mod statements;

use pipeline_dsl::internal::{Diagnostic, FileId, SourceFile, parse};

/// The formatted text, with the byte-order mark and the kind of line end that it had; or its syntax errors.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let source = SourceFile::new("", text).text;
    let plain = source.replace("\r\n", "\n");
    let mut formatted = match parse(FileId::default(), &plain) {
        (Some(tree), errors) if errors.is_empty() => layout::file(&statements::block(&tree)),
        // The caller shows them in the text as it is written.
        _ => return Err(parse(FileId::default(), &source).1),
    };
    if source.split_once('\n').is_some_and(|(first_line, _)| first_line.ends_with('\r')) {
        formatted = formatted.replace('\n', "\r\n");
    }
    if text.starts_with('\u{feff}') {
        formatted.insert(0, '\u{feff}');
    }
    Ok(formatted)
}
