//! From pest's pairs to the syntax tree.

use std::iter::Peekable;
use std::num::IntErrorKind;

use pest::iterators::Pairs;
use pipeline_outline::{Comparison, parse_int};

use super::Rule;
use super::ast::*;
use super::text::unescape;
use crate::diagnostic::{Code, Diagnostic, shorten};
use crate::limits;
use crate::source::{FileId, Span};

type Pair<'i> = pest::iterators::Pair<'i, Rule>;

/// The children of a pair, to be taken in the order of the grammar.
struct Parts<'i>(Peekable<Pairs<'i, Rule>>);

impl<'i> Parts<'i> {
    fn of(pair: Pair<'i>) -> Self {
        Self(pair.into_inner().peekable())
    }

    fn next(&mut self) -> Pair<'i> {
        self.0.next().expect("the grammar has this part")
    }

    /// The next part, if it is of this rule.
    fn eat(&mut self, rule: Rule) -> Option<Pair<'i>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }

    /// Skips to a part of this rule, if there is one.
    fn find(&mut self, rule: Rule) -> Option<Pair<'i>> {
        self.0.find(|pair| pair.as_rule() == rule)
    }

    fn take(&mut self, rule: Rule) -> Pair<'i> {
        self.find(rule).expect("the grammar has this part")
    }
}

fn children(pair: Pair<'_>, rule: Rule) -> impl Iterator<Item = Pair<'_>> {
    pair.into_inner().filter(move |child| child.as_rule() == rule)
}

pub(super) struct Builder<'a> {
    pub file: FileId,
    pub source: &'a str,
    pub comments: &'a [Span],
    /// Where in the file the parsed text starts.
    pub offset: usize,
    /// Where in the file it stops. Anything later was added to mend it.
    pub limit: usize,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl Builder<'_> {
    /// `previous_end` is the end of the token before the item.
    pub fn item(&mut self, pair: Pair<'_>, previous_end: u32) -> Item {
        let span = self.span(&pair);
        let pair = Parts::of(pair).next();
        let rule = pair.as_rule();
        let parts = &mut Parts::of(pair);
        let required = parts.eat(Rule::kw_required).is_some();
        parts.next();
        let kind = match rule {
            Rule::import => ItemKind::Import(self.name(parts.next())),
            Rule::level => ItemKind::Level {
                signature: self.signature(parts),
                parents: parts.eat(Rule::kw_in).map_or_else(Vec::new, |_| self.names(parts.next())),
                binding: self.binding(parts),
            },
            Rule::property => ItemKind::Property(self.names(parts.next())),
            Rule::option => {
                let (name, ty) = (self.name(parts.next()), Type(self.names(parts.take(Rule::ty))));
                parts.next();
                ItemKind::Option { name, ty, default: self.expr(parts.next()) }
            }
            Rule::pass => {
                let mut signatures = Vec::new();
                while let Some(signature) = parts.eat(Rule::signature) {
                    signatures.push(self.signature(&mut Parts::of(signature)));
                    parts.next();
                }
                let (levels, clauses) = (self.names(parts.next()), self.clauses(parts, Rule::clause));
                ItemKind::Pass { required, signatures, levels, clauses, binding: self.binding(parts) }
            }
            Rule::adaptor => ItemKind::Adaptor {
                signature: self.signature(&mut Parts::of(parts.next())),
                level: self.name(parts.take(Rule::name)),
                parent: parts.eat(Rule::kw_in).map(|_| self.name(parts.next())),
                binding: self.binding(parts),
            },
            Rule::hook => ItemKind::Hook {
                required,
                name: self.name(parts.next()),
                level: self.name(parts.take(Rule::name)),
                body: self.optional_block(parts),
            },
            Rule::pipeline => ItemKind::Pipeline {
                name: self.name(parts.next()),
                level: self.name(parts.take(Rule::name)),
                clauses: self.clauses(parts, Rule::contract),
                body: self.block(parts.next()),
            },
            _ => ItemKind::Target {
                name: self.name(parts.next()),
                parent: self.name(parts.take(Rule::name)),
                edits: self.edits(parts.next()),
            },
        };
        Item { kind, docs: self.docs(previous_end, span.start), span }
    }

    fn span(&self, pair: &Pair<'_>) -> Span {
        let start = self.offset + pair.as_span().start();
        // A rule that ends in something optional takes in the white space where that would have been.
        let end = start + pair.as_str().trim_ascii_end().len();
        let on_boundary = |at: usize| self.source.floor_char_boundary(at.min(self.limit));
        Span::new(
            self.file,
            on_boundary(start)..self.source.ceil_char_boundary(end.min(self.limit).min(self.source.len())),
        )
    }

    /// The doc comment between two tokens.
    fn docs(&self, from: u32, to: u32) -> String {
        let first = self.comments.partition_point(|comment| comment.start < from);
        let between = self.comments[first..].iter().take_while(|comment| comment.end <= to);
        let lines = between.filter_map(|comment| self.source[comment.range()].strip_prefix("///"));
        let lines = lines.filter(|line| !line.starts_with('/'));
        lines.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect::<Vec<_>>().join("\n")
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.len() <= limits::DIAGNOSTICS {
            self.diagnostics.push(diagnostic);
        }
    }

    fn name(&mut self, pair: Pair<'_>) -> Name {
        let span = self.span(&pair);
        let Some(inside) = pair.as_str().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            return Name { text: pair.as_str().into(), quoted: false, span };
        };
        let text = unescape(inside).unwrap_or_else(|escape| {
            let start = self.offset + pair.as_span().start() + 1;
            self.report(
                Diagnostic::new(Code::BadLiteral, "unknown escape in a string")
                    .at(Span::new(self.file, start + escape.start..start + escape.end), "")
                    .help(r#"write `\\` for a backslash; the other escapes are `\"`, `\n`, `\r`, `\t` and `\u{…}`"#),
            );
            inside.into()
        });
        Name { text, quoted: true, span }
    }

    fn names(&mut self, pair: Pair<'_>) -> Vec<Name> {
        children(pair, Rule::name).map(|name| self.name(name)).collect()
    }

    fn int(&mut self, pair: Pair<'_>) -> Int {
        let span = self.span(&pair);
        let value = parse_int(pair.as_str()).unwrap_or_else(|error| {
            let (problem, help) = match error.kind() {
                IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => {
                    ("is too large", "an `int` is a signed 64-bit number")
                }
                _ => ("is not a number", "a name that starts with a digit is written as a string"),
            };
            let message = format!("`{}` {problem}", shorten(pair.as_str()));
            self.report(Diagnostic::new(Code::BadLiteral, message).at(span, "").help(help));
            // Right wherever a number can stand, so no second error follows.
            1
        });
        Int { value, span }
    }

    fn value(&mut self, pair: Pair<'_>) -> Value {
        if pair.as_rule() == Rule::int { Value::Int(self.int(pair)) } else { Value::Name(self.name(pair)) }
    }

    fn signature(&mut self, parts: &mut Parts<'_>) -> Signature {
        let name = self.name(parts.next());
        let (mut params, mut previous_end) = (Vec::new(), 0);
        for pair in parts.eat(Rule::params).into_iter().flat_map(Pair::into_inner) {
            let span = self.span(&pair);
            if pair.as_rule() == Rule::param {
                let mut parts = Parts::of(pair);
                params.push(Param {
                    name: self.name(parts.next()),
                    ty: Type(self.names(parts.take(Rule::ty))),
                    default: parts.eat(Rule::equals).map(|_| self.value(parts.next())),
                    docs: self.docs(previous_end, span.start),
                });
            }
            previous_end = span.end;
        }
        Signature { name, params }
    }

    fn binding(&mut self, parts: &mut Parts<'_>) -> Option<Binding> {
        let mut parts = Parts::of(parts.eat(Rule::binding)?);
        parts.next();
        let is_fn = parts.eat(Rule::kw_fn).is_some();
        let path = parts.next();
        let words: Vec<&str> = path.as_str().split_ascii_whitespace().collect();
        Some(Binding { path: words.join(" "), is_fn, span: self.span(&path) })
    }

    fn clauses(&mut self, parts: &mut Parts<'_>, rule: Rule) -> Vec<Clause> {
        let mut clauses = Vec::new();
        while let Some(pair) = parts.eat(rule) {
            let span = self.span(&pair);
            let mut parts = Parts::of(pair);
            let kind = match parts.next().as_rule() {
                Rule::kw_requires => ClauseKind::Requires,
                Rule::kw_provides => ClauseKind::Provides,
                _ => ClauseKind::Destroys,
            };
            let properties = self.names(parts.next());
            let condition = parts.find(Rule::condition).map(|condition| self.expr(condition));
            clauses.push(Clause { kind, properties, condition, span });
        }
        clauses
    }

    fn braced<T>(&mut self, pair: Pair<'_>, element: fn(&mut Self, Pair<'_>) -> T) -> Braced<T> {
        let span = self.span(&pair);
        let inside =
            pair.into_inner().filter(|p| !matches!(p.as_rule(), Rule::open_brace | Rule::close_brace));
        let mut body: Vec<T> = inside.map(|pair| element(self, pair)).collect();
        body.shrink_to_fit();
        Braced { body, span }
    }

    fn block(&mut self, pair: Pair<'_>) -> Block {
        self.braced(pair, Self::step)
    }

    fn optional_block(&mut self, parts: &mut Parts<'_>) -> Option<Block> {
        parts.eat(Rule::block).map(|block| self.block(block))
    }

    fn edits(&mut self, pair: Pair<'_>) -> Edits {
        self.braced(pair, Self::edit)
    }

    fn if_chain<T>(&mut self, parts: &mut Parts<'_>, body: fn(&mut Self, Pair<'_>) -> T) -> If<T> {
        let mut chain = If { arms: Vec::new(), otherwise: None };
        while parts.eat(Rule::kw_if).is_some() {
            chain.arms.push((self.expr(parts.next()), body(self, parts.next())));
            parts.eat(Rule::kw_else);
        }
        chain.otherwise = parts.0.next().map(|pair| body(self, pair));
        chain
    }

    fn step(&mut self, pair: Pair<'_>) -> Step {
        let (span, rule) = (self.span(&pair), pair.as_rule());
        let parts = &mut Parts::of(pair);
        let kind = match rule {
            Rule::if_step => StepKind::If(self.if_chain(parts, Self::block)),
            Rule::repeat => {
                StepKind::Repeat { rounds: self.int(parts.take(Rule::int)), body: self.block(parts.next()) }
            }
            Rule::barrier | Rule::enter => {
                let (level, body) = (self.name(parts.take(Rule::name)), self.optional_block(parts));
                if rule == Rule::enter {
                    StepKind::Enter { level, body }
                } else {
                    StepKind::Barrier { level, body }
                }
            }
            Rule::reject => StepKind::Reject(self.name(parts.take(Rule::string))),
            Rule::sealed => StepKind::Sealed(self.block(parts.take(Rule::block))),
            Rule::super_step => StepKind::Super,
            _ => {
                let name = self.name(parts.take(Rule::name));
                let args = parts.eat(Rule::args).map_or_else(Vec::new, |args| self.args(args));
                match self.optional_block(parts) {
                    Some(body) => StepKind::Nest { parallel: rule == Rule::parallel, name, args, body },
                    None => {
                        StepKind::Call { name, args, label: parts.find(Rule::name).map(|l| self.name(l)) }
                    }
                }
            }
        };
        Step { kind, span }
    }

    fn args(&mut self, pair: Pair<'_>) -> Vec<Arg> {
        let arg = |pair| {
            let mut parts = Parts::of(pair);
            let first = parts.next();
            match parts.eat(Rule::equals) {
                Some(_) => Arg { name: Some(self.name(first)), value: self.value(parts.next()) },
                None => Arg { name: None, value: self.value(first) },
            }
        };
        children(pair, Rule::arg).map(arg).collect()
    }

    fn edit(&mut self, pair: Pair<'_>) -> Edit {
        let (span, rule) = (self.span(&pair), pair.as_rule());
        let parts = &mut Parts::of(pair);
        if rule == Rule::if_edit {
            return Edit { kind: EditKind::If(self.if_chain(parts, Self::edits)), span };
        }
        let keyword = parts.next().as_rule();
        let kind = match rule {
            Rule::override_hook => {
                EditKind::Override { hook: self.name(parts.next()), body: self.block(parts.next()) }
            }
            Rule::set_option => {
                let option = self.name(parts.next());
                parts.next();
                let value = self.expr(parts.next());
                if keyword == Rule::kw_set {
                    EditKind::Set { option, value }
                } else {
                    EditKind::Default { option, value }
                }
            }
            _ => {
                let action = match keyword {
                    Rule::kw_insert_before => Action::InsertBefore,
                    Rule::kw_insert_after => Action::InsertAfter,
                    Rule::kw_disable_pass => Action::Disable,
                    _ => Action::Replace,
                };
                EditKind::Anchored {
                    action,
                    anchor: self.anchor(parts.next()),
                    body: self.optional_block(parts),
                }
            }
        };
        Edit { kind, span }
    }

    fn anchor(&mut self, pair: Pair<'_>) -> Anchor {
        let span = self.span(&pair);
        let mut parts = Parts::of(pair);
        let name = self.name(parts.next());
        let index = parts.eat(Rule::open_bracket).map(|_| match parts.eat(Rule::int) {
            Some(int) => Index::Nth(self.int(int)),
            None => Index::All,
        });
        Anchor { name, index, hook: parts.find(Rule::name).map(|hook| self.name(hook)), span }
    }

    fn expr(&mut self, pair: Pair<'_>) -> Expr {
        let (span, rule) = (self.span(&pair), pair.as_rule());
        let parts = &mut Parts::of(pair);
        if rule == Rule::if_expr {
            return Expr { kind: ExprKind::If(Box::new(self.if_chain(parts, Self::arm))), span };
        }
        let mut alternatives = Vec::new();
        loop {
            let mut operands = vec![self.operand(parts)];
            while parts.eat(Rule::and).is_some() {
                operands.push(self.operand(parts));
            }
            alternatives.push(chain(operands, ExprKind::And));
            if parts.eat(Rule::or).is_none() {
                return chain(alternatives, ExprKind::Or);
            }
        }
    }

    fn arm(&mut self, pair: Pair<'_>) -> Expr {
        let mut parts = Parts::of(pair);
        parts.next();
        self.expr(parts.next())
    }

    fn operand(&mut self, parts: &mut Parts<'_>) -> Expr {
        let first_not = parts.eat(Rule::not).map(|not| self.span(&not));
        let more_nots = std::iter::from_fn(|| parts.eat(Rule::not)).count();
        let first = parts.next();
        let start = self.span(&first);
        let (kind, end) = if first.as_rule() == Rule::open_paren {
            (ExprKind::Parenthesized(Box::new(self.expr(parts.next()))), self.span(&parts.next()))
        } else if let Some(operator) = parts.eat(Rule::comparison) {
            let (left, right) = (self.value(first), self.value(parts.next()));
            let end = right.span();
            (ExprKind::Compare(left, comparison(operator.as_str()), right), end)
        } else {
            (ExprKind::Value(self.value(first)), start)
        };
        let operand = Expr { kind, span: start.to(end) };
        match first_not {
            Some(not) => Expr { kind: ExprKind::Not(1 + more_nots, Box::new(operand)), span: not.to(end) },
            None => operand,
        }
    }
}

fn chain(mut operands: Vec<Expr>, kind: fn(Vec<Expr>) -> ExprKind) -> Expr {
    let span = operands[0].span.to(operands[operands.len() - 1].span);
    if operands.len() == 1 { operands.remove(0) } else { Expr { kind: kind(operands), span } }
}

fn comparison(operator: &str) -> Comparison {
    match operator {
        "==" => Comparison::Equal,
        "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        _ => Comparison::GreaterOrEqual,
    }
}
