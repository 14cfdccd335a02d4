//! Gives each comment of the syntax tree to the statement that its author put it with.

use pipeline_dsl::internal::{Node, Rule};

/// What stands between two braces, or the whole file.
pub struct Block<'a> {
    /// The comments on the line of the `{`.
    pub opening_comments: &'a [Node<'a>],
    pub statements: Vec<Statement<'a>>,
    /// Whether the author wrote it on several lines.
    pub is_tall: bool,
}

/// An item, a step, an edit, or a comment on a line of its own.
pub struct Statement<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// The comments after it on its last line.
    pub comments: &'a [Node<'a>],
    pub after_blank_line: bool,
}

pub enum Piece<'a> {
    Token(&'a Node<'a>),
    /// A token of a Rust binding, whose spacing is the author's.
    Rust(&'a Node<'a>),
    Block(Block<'a>),
}

/// `node` is the file, or braces.
pub fn block<'a>(node: &'a Node<'a>) -> Block<'a> {
    let mut rest = &node.children[usize::from(node.is_braced())..node.children.len() - 1];
    let opening_comments = if node.is_braced() { comments_on_this_line(&mut rest) } else { &[] };
    let mut statements = vec![];
    while let Some(first) = rest.first() {
        // Comments belong to a statement that starts on their line.
        let leading =
            rest.chunk_by(|left, right| left.is_comment() && !right.starts_line()).next().unwrap_or(rest);
        rest = &rest[leading.len()..];
        let after_blank_line = !statements.is_empty() && first.gap.matches('\n').count() > 1;
        let mut pieces = vec![];
        add_pieces(leading, &mut pieces);
        statements.push(Statement { pieces, comments: comments_on_this_line(&mut rest), after_blank_line });
    }
    Block { opening_comments, statements, is_tall: node.text.contains('\n') }
}

fn comments_on_this_line<'a>(rest: &mut &'a [Node<'a>]) -> &'a [Node<'a>] {
    let count = rest.iter().take_while(|node| node.is_comment() && !node.starts_line()).count();
    rest.split_off(..count).unwrap_or_default()
}

fn add_pieces<'a>(nodes: &'a [Node<'a>], pieces: &mut Vec<Piece<'a>>) {
    for node in nodes {
        match node.rule {
            Rule::binding => {
                pieces.push(Piece::Token(&node.children[0]));
                pieces.extend(node.written().skip(1).map(Piece::Rust));
            }
            _ if node.is_braced() => pieces.push(Piece::Block(block(node))),
            _ if node.children.is_empty() => pieces.push(Piece::Token(node)),
            _ => add_pieces(&node.children, pieces),
        }
    }
}
