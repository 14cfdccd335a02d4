//! Names and strings: from their spelling to their value.

use std::ops::Range;

/// The marks that open a string: `"`, and those that a word processor makes of it.
pub(super) const QUOTES: [char; 6] = ['"', '“', '”', '„', '‘', '’'];

/// What is between the quotes, if the token is a string.
pub(super) fn unquote(token: &str) -> Option<&str> {
    token.strip_prefix(QUOTES)?.strip_suffix(QUOTES)
}

/// The value of what is between a string's quotes, or else the bytes of an escape that Rust does not have.
pub(super) fn unescape(inside: &str) -> Result<String, Range<usize>> {
    let mut value = String::with_capacity(inside.len());
    let mut rest = inside;
    while let Some((plain, escape)) = rest.split_once('\\') {
        value.push_str(plain);
        let Some((c, length)) = read_escape(escape) else {
            let after = inside.len() - escape.len();
            return Err(after - 1..after + escape.chars().next().map_or(0, char::len_utf8));
        };
        value.push(c);
        rest = &escape[length..];
    }
    value.push_str(rest);
    Ok(value)
}

fn read_escape(escape: &str) -> Option<(char, usize)> {
    let from_hex = |digits: &str| {
        let digits = Some(digits).filter(|digits| !digits.starts_with('+'))?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    };
    Some(match escape.chars().next()? {
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        '0' => ('\0', 1),
        c @ ('\\' | '"' | '\'') => (c, 1),
        'x' => (from_hex(escape.get(1..3)?).filter(char::is_ascii)?, 3),
        'u' => {
            let (digits, _) = escape.strip_prefix("u{")?.split_once('}')?;
            (from_hex(digits)?, digits.len() + 3)
        }
        _ => return None,
    })
}
