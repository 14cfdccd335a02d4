//! Groups tokens into statements and blocks, with each comment where its author put it.

use crate::tokens::{Kind, Token};

/// What stands between two braces, or the whole file.
#[derive(Default)]
pub struct Block<'a> {
    /// The comments on the line of the `{`.
    pub opening_comments: Vec<Token<'a>>,
    pub statements: Vec<Statement<'a>>,
    /// Whether the author wrote it on several lines.
    pub is_tall: bool,
}

/// An item, a step, an edit, or a comment on a line of its own.
pub struct Statement<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// The comments after it on its last line.
    pub comments: Vec<Token<'a>>,
    pub after_blank_line: bool,
}

pub enum Piece<'a> {
    Token(Token<'a>),
    /// A token of a Rust binding, whose spacing is the author's.
    Rust(Token<'a>),
    Block(Block<'a>),
}

/// The statements of a file that parses, which bounds the depth.
pub fn file<'a>(tokens: &[Token<'a>]) -> Block<'a> {
    Reader { rest: tokens }.block(true)
}

struct Reader<'t, 'a> {
    rest: &'t [Token<'a>],
}

impl<'a> Reader<'_, 'a> {
    fn next_if(&mut self, wanted: impl Fn(&Token<'a>) -> bool) -> Option<Token<'a>> {
        let (first, rest) = self.rest.split_first().filter(|(first, _)| wanted(first))?;
        self.rest = rest;
        Some(*first)
    }

    /// The next tokens that are no comments.
    fn ahead(&self) -> [&'a str; 2] {
        let mut code = self.rest.iter().filter(|token| !token.is_comment());
        [(); 2].map(|()| code.next().map_or("", |token| token.text))
    }

    fn comments_on_this_line(&mut self) -> Vec<Token<'a>> {
        std::iter::from_fn(|| self.next_if(|token| token.is_comment() && !token.starts_line())).collect()
    }

    fn block(&mut self, is_file: bool) -> Block<'a> {
        let start = self.rest;
        let opening_comments = if is_file { vec![] } else { self.comments_on_this_line() };
        let mut statements = vec![];
        while let Some(first) = self.rest.first().filter(|token| token.text != "}") {
            let after_blank_line = !statements.is_empty() && first.gap.matches('\n').count() > 1;
            let pieces = self.pieces(is_file);
            statements.push(Statement { pieces, comments: self.comments_on_this_line(), after_blank_line });
        }
        self.next_if(|_| true);
        let inside = &start[..start.len() - self.rest.len()];
        let is_tall = inside.iter().any(|token| token.starts_line() || token.text.contains('\n'));
        Block { opening_comments, statements, is_tall }
    }

    fn pieces(&mut self, is_item: bool) -> Vec<Piece<'a>> {
        let mut pieces = vec![];
        while let Some(comment) = self.next_if(Token::is_comment) {
            pieces.push(Piece::Token(comment));
            if self.rest.first().is_none_or(|next| next.starts_line() || next.text == "}") {
                return pieces;
            }
        }
        let has_binding =
            is_item && matches!(self.ahead(), ["level" | "pass" | "adaptor", _] | ["required", "pass"]);

        let mut parentheses = 0;
        // The value in `if a { b }` has no `;`, and the comments after it are not its own.
        while !matches!(self.ahead()[0], "}" | "")
            && let Some(token) = self.next_if(|_| true)
        {
            if token.text == "{" {
                pieces.push(Piece::Block(self.block(false)));
                if matches!(self.ahead(), ["else", "{" | "if"] | [";", _]) {
                    continue;
                }
                break;
            }
            pieces.push(Piece::Token(token));
            match token.text {
                ";" => break,
                "(" => parentheses += 1,
                ")" => parentheses -= 1,
                "=" if has_binding && parentheses == 0 => self.binding(&mut pieces),
                _ => {}
            }
        }
        pieces
    }

    fn binding(&mut self, pieces: &mut Vec<Piece<'a>>) {
        let mut depth = 0;
        while let Some(token) = self.next_if(|token| depth > 0 || token.text != ";") {
            match (token.kind, token.text) {
                (Kind::Symbol, "(" | "[" | "{") => depth += 1,
                (Kind::Symbol, ")" | "]" | "}") => depth -= 1,
                _ => {}
            }
            pieces.push(Piece::Rust(token));
        }
    }
}
