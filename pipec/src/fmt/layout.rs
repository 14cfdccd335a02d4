//! Decides the spaces, the line breaks and the indentation.

use pipeline_dsl::internal::{Node, Rule};

use super::statements::{Block, Piece, Statement};

const WIDTH: usize = 110;
const INDENT: usize = 4;

/// One line of output. Only a block comment puts a line break inside it.
#[derive(Default)]
struct Line {
    indent: usize,
    code: String,
    comment: String,
}

impl Line {
    fn width(&self) -> usize {
        self.indent + self.code.chars().count()
    }
}

/// The text of a file.
pub fn file(file: &Block<'_>) -> String {
    let mut lines = vec![];
    statements(file, 0, &mut lines);
    let mut text = String::new();
    let aligned = |a: &Line, b: &Line| {
        a.indent == b.indent
            && [a, b].iter().all(|line| !line.comment.is_empty() && !line.code.contains('\n'))
    };
    for group in lines.chunk_by(aligned) {
        let column = group.iter().map(Line::width).max().unwrap_or(0);
        for line in group {
            text += &" ".repeat(line.indent);
            text += &line.code;
            if !line.comment.is_empty() {
                text += &" ".repeat(column - line.width() + 1);
                text += &line.comment;
            }
            text.push('\n');
        }
    }
    text
}

fn statements(block: &Block<'_>, indent: usize, lines: &mut Vec<Line>) {
    for statement in &block.statements {
        if statement.after_blank_line {
            lines.push(Line::default());
        }
        // The blocks of one `if … else` stay on their line together, or not at all.
        let is_tall = statement
            .pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Block(block) if block.is_tall && !is_empty(block)));
        let flat = (!is_tall).then(|| lay_out(statement, indent, true));
        let flat = flat.filter(|lines| lines.iter().all(|line| line.width() <= WIDTH));
        lines.extend(flat.unwrap_or_else(|| lay_out(statement, indent, false)));
        add_comments(lines, statement.comments);
    }
}

fn is_empty(block: &Block<'_>) -> bool {
    block.statements.is_empty() && block.opening_comments.is_empty()
}

fn add_comments(lines: &mut [Line], comments: &[Node<'_>]) {
    if let (Some(line), [_, ..]) = (lines.last_mut(), comments) {
        line.comment = comments.iter().map(|comment| comment.text).collect::<Vec<_>>().join(" ");
    }
}

/// One statement. With `flat`, its blocks stay on their lines and no line is wrapped.
fn lay_out(statement: &Statement<'_>, indent: usize, flat: bool) -> Vec<Line> {
    let pieces = &statement.pieces;
    let mut lines = vec![Line { indent, ..Line::default() }];
    let mut width = indent;
    let gaps = gaps(pieces, flat);
    for (index, (piece, &gap)) in pieces.iter().zip(&gaps).enumerate() {
        let may_wrap = !flat && matches!(gap, Gap::Wrap | Gap::Tail);
        if gap == Gap::Line
            || (may_wrap && width + unbreakable_width(&pieces[index..], &gaps[index..]) > WIDTH)
        {
            let goes_on = !matches!(text(piece), ")" | "else" | "{");
            width = indent + if goes_on { INDENT } else { 0 };
            lines.push(Line { indent: width, ..Line::default() });
        }
        let last = lines.len() - 1;
        let line = &mut lines[last];
        let space = if gap != Gap::None && !line.code.is_empty() { " " } else { "" };
        let code = match piece {
            Piece::Block(block) if flat || is_empty(block) => flat_block(block),
            _ => text(piece).to_owned(),
        };
        width += space.len() + code.chars().count();
        line.code.extend([space, &code]);
        if let Piece::Block(block) = piece
            && !flat
            && !is_empty(block)
        {
            // `=` on one line and `if a {` on the next: the block belongs to the second.
            let is_value = index > 0 && line.code.starts_with("if ") || line.code.starts_with("} else");
            let indent = if is_value { line.indent } else { indent };
            add_comments(&mut lines, block.opening_comments);
            statements(block, indent + INDENT, &mut lines);
            lines.push(Line { indent, code: "}".to_owned(), comment: String::new() });
            width = indent + 1;
        }
    }
    lines
}

fn flat_block(block: &Block<'_>) -> String {
    let comments =
        |comments: &[Node<'_>]| comments.iter().map(|comment| comment.text.to_owned()).collect::<Vec<_>>();
    let mut words = vec!["{".to_owned()];
    words.extend(comments(block.opening_comments));
    for statement in &block.statements {
        words.extend(lay_out(statement, 0, true).into_iter().map(|line| line.code));
        words.extend(comments(statement.comments));
    }
    words.join(" ") + " }"
}

fn text<'a>(piece: &Piece<'a>) -> &'a str {
    match piece {
        Piece::Token(token) | Piece::Rust(token) => token.text,
        Piece::Block(_) => "{",
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Gap {
    None,
    Space,
    /// A space, or a line break if the next word does not fit.
    Wrap,
    /// A space, or a line break if the rest of the declaration does not fit.
    Tail,
    Line,
}

fn gap(previous: &Piece<'_>, next: &Piece<'_>) -> Gap {
    let (before, after) = (text(previous), text(next));
    if before.starts_with("//") {
        return Gap::Line;
    }
    let (Piece::Token(token) | Piece::Rust(token)) = next else { return Gap::Space };
    let is_call = matches!(previous, Piece::Token(token) if token.is_word() && !matches!(token.rule, Rule::kw_if | Rule::kw_when));
    match (previous, next) {
        (Piece::Rust(_), Piece::Rust(_)) if token.gap.is_empty() && !token.is_comment() => Gap::None,
        (_, Piece::Token(_)) if matches!(after, ";" | ",") => Gap::None,
        _ if token.starts_line() => Gap::Line,
        (_, Piece::Rust(_)) => Gap::Space,
        _ if token.is_comment() && (after.starts_with("//") || before != "(") => Gap::Space,
        _ if matches!(after, ")" | "]" | "[" | ":") || matches!(before, "(" | "[" | "!") => Gap::None,
        _ if after == "(" && is_call => Gap::None,
        _ => Gap::Space,
    }
}

/// The gap before each piece. A statement that is too long and has no block is filled anew, like a paragraph.
fn gaps(pieces: &[Piece<'_>], flat: bool) -> Vec<Gap> {
    let refills = !flat && !pieces.iter().any(|piece| matches!(piece, Piece::Block(_)));
    let mut parentheses = 0;
    let between = pieces.windows(2).map(|pair| {
        let (before, after) = (text(&pair[0]), text(&pair[1]));
        parentheses += i32::from(before == "(") - i32::from(before == ")");
        let is_code = pair.iter().all(|piece| matches!(piece, Piece::Token(token) if !token.is_comment()));
        let is_operator = matches!(after, "&&" | "||" | "|")
            || Rule::clause.keywords().contains(&after)
            || matches!(&pair[1], Piece::Token(token) if matches!(token.rule, Rule::kw_with | Rule::kw_without | Rule::kw_runs | Rule::kw_inside | Rule::kw_outside));
        match gap(&pair[0], &pair[1]) {
            Gap::Line if !flat && matches!(pair[0], Piece::Block(_)) && after == "else" => Gap::Space,
            gap if gap == Gap::None || !is_code || (gap == Gap::Line && !refills) => gap,
            _ if before == ":" && parentheses == 0 && refills => Gap::Tail,
            _ if before == "," || is_operator => Gap::Wrap,
            gap => gap,
        }
    });
    std::iter::once(Gap::None).chain(between).collect()
}

/// The width of what must fit on the line, for it not to break before the first of these pieces.
fn unbreakable_width(pieces: &[Piece<'_>], gaps: &[Gap]) -> usize {
    let mut width = 0;
    for (index, (piece, &gap)) in pieces.iter().zip(gaps).enumerate() {
        let may_break = gap == Gap::Line || (matches!(gap, Gap::Wrap | Gap::Tail) && gaps[0] != Gap::Tail);
        if (index > 0 && may_break) || text(piece).starts_with("//") {
            break;
        }
        width += usize::from(gap != Gap::None) + text(piece).chars().count();
        if matches!(piece, Piece::Block(_)) {
            break;
        }
    }
    width
}
