//! Inline items as text for the one grammar, and the way back from a byte to its token.

use proc_macro2::{Delimiter, Spacing, Span, TokenTree};

use super::header::string;
use super::host::{Error, Host};
use crate::limits;
use pipeline_outline::quote_string;

pub(super) struct Flat {
    /// Each token is on the line that it has in the Rust file, so that `FILE:LINE` holds for both.
    pub(super) text: String,
    /// Where each token starts.
    tokens: Vec<(usize, Span)>,
    line: usize,
    /// Whether the next token continues the last.
    glued: bool,
    host: Host,
}

pub(super) fn flatten(tokens: Vec<TokenTree>, host: Host) -> Result<Flat, Error> {
    let mut flat = Flat { text: String::new(), tokens: Vec::new(), line: 1, glued: true, host };
    flat.add(&tokens, 0)?;
    Ok(flat)
}

impl Flat {
    /// The span of the token at a byte.
    pub(super) fn span(&self, offset: u32) -> Span {
        let after = self.tokens.partition_point(|&(start, _)| start <= offset as usize);
        self.tokens.get(after.saturating_sub(1)).map_or(Span::call_site(), |&(_, span)| span)
    }

    fn add(&mut self, mut tokens: &[TokenTree], depth: usize) -> Result<(), Error> {
        while let [token, rest @ ..] = tokens {
            tokens = rest;
            match (token, rest.first().and_then(doc_comment)) {
                (TokenTree::Punct(hash), Some(doc)) if hash.as_char() == '#' => {
                    tokens = &rest[1..];
                    for line in doc.split('\n') {
                        self.push(&format!("///{line}\n"), hash.span());
                        self.line += 1;
                    }
                }
                (TokenTree::Group(group), _) => {
                    // The grammar words the limit; this only keeps our own stack safe.
                    if depth > 4 * limits::NESTING {
                        return Err(Error::new(
                            group.span_open(),
                            format!("nested more than {} deep", limits::NESTING),
                        ));
                    }
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::None => ("", ""),
                    };
                    self.push(open, group.span_open());
                    self.add(&group.stream().into_iter().collect::<Vec<_>>(), depth + 1)?;
                    self.push(close, group.span_close());
                }
                (TokenTree::Punct(punct), _) => {
                    // There is no minus operator, so a hyphen joins what is around it.
                    let symbol = punct.as_char();
                    self.glued |= matches!(symbol, '-' | ':' | '<' | '>' | ',' | ';')
                        && self.text.ends_with(|c: char| c.is_alphanumeric() || c == '_');
                    self.push(&symbol.to_string(), punct.span());
                    self.glued =
                        symbol == '-' || punct.spacing() == Spacing::Joint || self.text.ends_with("::");
                }
                // Rust has more kinds of string than the language.
                (token, _) => self.push(
                    &string(token).map_or_else(|_| token.to_string(), |text| quote_string(&text)),
                    token.span(),
                ),
            }
        }
        Ok(())
    }

    fn push(&mut self, text: &str, span: Span) {
        if !std::mem::take(&mut self.glued) || self.text.is_empty() {
            let line = (self.host.line)(span).max(self.line);
            self.text.push_str(&if line > self.line {
                "\n".repeat(line - self.line)
            } else {
                " ".to_owned()
            });
            self.line = line;
        }
        self.tokens.push((self.text.len(), span));
        self.text.push_str(text);
    }
}

/// The text of `[doc = "…"]`, which is how a macro sees `///`.
fn doc_comment(token: &TokenTree) -> Option<String> {
    let TokenTree::Group(group) = token else { return None };
    match &group.stream().into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Ident(doc), TokenTree::Punct(_), text] if doc == "doc" => string(text).ok(),
        _ => None,
    }
}
