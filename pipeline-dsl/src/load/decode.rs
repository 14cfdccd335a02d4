//! Bytes to text.

use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::{FileId, Span};

/// The text of a file, and what is wrong with its bytes. After a wrong encoding the text is a best guess, so that
/// the rest can still be checked. A file that is too large or binary has no text.
pub fn decode(file: FileId, bytes: Vec<u8>) -> (Option<String>, Option<Diagnostic>) {
    let start = Span::new(file, 0..0);
    let wrong =
        |message: &str| Diagnostic::new(Code::Encoding, message).at(start, "").help("save the file as UTF-8");
    if bytes.len() > limits::FILE_BYTES {
        let error = Diagnostic::new(Code::Limit, "the file is larger than 16 MiB").at(start, "");
        return (None, Some(error.help("the limit is for each file; split it, and `import` the parts")));
    }
    let utf16: Option<fn([u8; 2]) -> u16> = match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return (None, Some(wrong("the file is UTF-32, not UTF-8")));
        }
        [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] => Some(u16::from_be_bytes),
        _ => None,
    };
    if let Some(unit) = utf16 {
        let units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
        return (Some(String::from_utf16_lossy(&units)), Some(wrong("the file is UTF-16, not UTF-8")));
    }
    let error = match String::from_utf8(bytes) {
        Ok(text) => return (Some(text), None),
        Err(error) if error.as_bytes().contains(&0) => {
            return (None, Some(wrong("the file is binary, not UTF-8 text")));
        }
        Err(error) => error,
    };
    let (bytes, valid) = (error.as_bytes(), error.utf8_error().valid_up_to());
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    let at = valid - if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let label = format!("byte 0x{:02X} is not valid UTF-8", bytes[valid]);
    let error = wrong("the file is not UTF-8; it may be Latin-1 or Windows-1252");
    (Some(text), Some(error.at(Span::new(file, at..at + char::from(bytes[valid]).len_utf8()), label)))
}
