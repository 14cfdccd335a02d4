//! Messages on standard input and output. `lsp-server` cannot read on after a bad message, nor look ahead.

use std::io::{self, BufRead, Read, Write};

use regex_lite::{Captures, Regex};
use serde_json::Value;

/// The client's messages, and an error for each that is not JSON.
pub fn messages() -> impl Iterator<Item = serde_json::Result<Value>> {
    // An editor's text can hold half a surrogate pair. U+FFFD takes its place, and keeps the columns.
    let escape = Regex::new(r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)").expect("it is valid");
    let mend = |found: &Captures| if found.get(1).is_some() { r"\ufffd" } else { &found[0] }.to_owned();
    std::iter::from_fn(move || {
        let (mut input, mut length, mut body) = (io::stdin().lock(), None, vec![]);
        for line in input.by_ref().split(b'\n') {
            let line = String::from_utf8_lossy(&line.ok()?).trim().to_lowercase();
            // Looking anywhere in the line finds the next message after one whose length was too short.
            match line.rsplit_once("content-length:") {
                Some((_, number)) => length = number.trim().parse().ok(),
                None if line.is_empty() && length.is_some() => break,
                None => {}
            }
        }
        input.take(length?).read_to_end(&mut body).ok()?;
        Some(serde_json::from_str(&escape.replace_all(&String::from_utf8_lossy(&body), mend)))
    })
}

pub fn send(mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    let (text, mut output) = (message.to_string(), io::stdout().lock());
    write!(output, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| output.flush())
}
