//! From the lossless tree to what the compiler reads. Broken statements are left out.

use pipeline_outline::{Comparison, parse_int};

use super::ast::*;
use super::grammar::Rule;
use super::text::{unescape, unquote};
use super::tree::Node;
use crate::limits;

pub(super) fn file(tree: &Node<'_>) -> File {
    let broken =
        tree.descendants().filter(|node| is_broken(node)).take(limits::DIAGNOSTICS + 1).map(|node| {
            let words =
                node.tokens().filter(|token| token.is_word()).map(|word| word.text.trim_matches('"').into());
            Broken { span: node.span, is_item: node.rule == Rule::broken_item, words: words.collect() }
        });
    let broken: Vec<_> = broken.collect();
    let items = documented(tree).filter(|(node, _)| !is_broken(node) && node.rule != Rule::EOI);
    let items = items.map(|(node, docs)| Item { kind: item(node), docs, span: node.span }).collect();
    File { items, truncated: broken.len() > limits::DIAGNOSTICS, broken }
}

fn is_broken(node: &Node<'_>) -> bool {
    matches!(node.rule, Rule::broken | Rule::broken_item)
}

/// A child that the grammar always gives.
fn the<'t, 'a>(node: &'t Node<'a>, rule: Rule) -> &'t Node<'a> {
    node.child(rule).expect("the grammar has this part")
}

/// The part that follows a token.
fn after<'t, 'a>(node: &'t Node<'a>, token: Rule) -> Option<&'t Node<'a>> {
    node.parts().skip_while(|part| part.rule != token).nth(1)
}

fn name_after(node: &Node<'_>, token: Rule) -> Name {
    name(after(node, token).expect("the grammar has this part"))
}

/// Each part, with the doc comment before it.
fn documented<'t, 'a>(node: &'t Node<'a>) -> impl Iterator<Item = (&'t Node<'a>, String)> {
    node.children.split_inclusive(|child| !child.is_comment()).filter_map(|run| {
        let (part, comments) = run.split_last()?;
        let lines = comments.iter().filter_map(|comment| comment.text.strip_prefix("///"));
        let lines = lines.filter(|line| !line.starts_with('/'));
        let lines: Vec<_> = lines.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
        Some((part, lines.join("\n")))
    })
}

fn item(node: &Node<'_>) -> ItemKind {
    let (required, binding) =
        (node.child(Rule::kw_required).is_some(), node.child(Rule::binding).map(binding));
    let clauses = node.all(Rule::clause).chain(node.all(Rule::contract)).map(clause).collect();
    let (name, level) = (|| first_name(node), || name_after(node, Rule::colon));
    match node.rule {
        Rule::import => ItemKind::Import(name_after(node, Rule::kw_import)),
        Rule::level => {
            let parents = node.child(Rule::names).map_or_else(Vec::new, names);
            ItemKind::Level { signature: signature(node), parents, binding }
        }
        Rule::property => ItemKind::Property(names(the(node, Rule::names))),
        Rule::option => ItemKind::Option { name: name(), ty: ty(node), default: inner_expr(node) },
        Rule::pass => {
            let signatures = node.all(Rule::signature).map(signature).collect();
            ItemKind::Pass { required, signatures, levels: names(the(node, Rule::levels)), clauses, binding }
        }
        Rule::adaptor => {
            let parent = after(node, Rule::kw_in).map(self::name);
            ItemKind::Adaptor {
                signature: signature(the(node, Rule::signature)),
                level: level(),
                parent,
                binding,
            }
        }
        Rule::hook => ItemKind::Hook { required, name: name(), level: level(), body: optional_body(node) },
        Rule::pipeline => ItemKind::Pipeline { name: name(), level: level(), clauses, body: body(node) },
        Rule::target => {
            let parent = name_after(node, Rule::kw_extends);
            ItemKind::Target { name: name(), parent, edits: edits(the(node, Rule::edits)) }
        }
        rule => unreachable!("{rule:?} is no item"),
    }
}

fn name(node: &Node<'_>) -> Name {
    let inside = unquote(node.text);
    let text =
        inside.map_or_else(|| node.text.into(), |inside| unescape(inside).unwrap_or_else(|_| inside.into()));
    Name { text, quoted: inside.is_some(), span: node.span }
}

fn first_name(node: &Node<'_>) -> Name {
    name(the(node, Rule::name))
}

fn names(node: &Node<'_>) -> Vec<Name> {
    node.all(Rule::name).map(name).collect()
}

fn ty(node: &Node<'_>) -> Type {
    Type(names(the(node, Rule::ty)))
}

fn int(node: &Node<'_>) -> Int {
    // A bad number is reported. 1 is right wherever a number can stand, so no second error follows.
    Int { value: parse_int(node.text).unwrap_or(1), span: node.span }
}

fn value(node: &Node<'_>) -> Value {
    if node.rule == Rule::int { Value::Int(int(node)) } else { Value::Name(name(node)) }
}

fn signature(node: &Node<'_>) -> Signature {
    let params = node.all(Rule::params).flat_map(documented).filter(|(part, _)| part.rule == Rule::param);
    let params = params.map(|(param, docs)| {
        let default = after(param, Rule::equals).map(value);
        Param { name: first_name(param), ty: ty(param), default, docs }
    });
    Signature { name: first_name(node), params: params.collect() }
}

fn binding(node: &Node<'_>) -> Binding {
    let path = the(node, Rule::rust_path);
    let tokens: Vec<_> = path.tokens().collect();
    let words = tokens.chunk_by(|left, right| left.span.end == right.span.start);
    let words: Vec<String> = words.map(|word| word.iter().map(|token| token.text).collect()).collect();
    Binding { path: words.join(" "), is_fn: node.child(Rule::kw_fn).is_some(), span: path.span }
}

fn clause(node: &Node<'_>) -> Clause {
    let kind = match node.children[0].rule {
        Rule::kw_requires => ClauseKind::Requires,
        Rule::kw_provides => ClauseKind::Provides,
        _ => ClauseKind::Destroys,
    };
    let condition = node.child(Rule::condition).map(condition);
    Clause { kind, properties: names(the(node, Rule::names)), condition, span: node.span }
}

fn braced<T>(node: &Node<'_>, lower: fn(&Node<'_>) -> T) -> Braced<T> {
    let statements = node.children.iter().filter(|child| !child.children.is_empty() && !is_broken(child));
    let mut body: Vec<T> = statements.map(lower).collect();
    body.shrink_to_fit();
    Braced { body, span: node.span }
}

fn block(node: &Node<'_>) -> Block {
    braced(node, |node| Step { kind: step(node), span: node.span })
}

fn edits(node: &Node<'_>) -> Edits {
    braced(node, |node| Edit { kind: edit(node), span: node.span })
}

fn body(node: &Node<'_>) -> Block {
    block(the(node, Rule::block))
}

fn optional_body(node: &Node<'_>) -> Option<Block> {
    node.child(Rule::block).map(block)
}

fn if_chain<T>(node: &Node<'_>, lower: fn(&Node<'_>) -> T) -> If<T> {
    let mut bodies = node.parts().filter(|part| part.is_braced()).map(lower);
    let arms = node.all(Rule::condition).map(condition).zip(&mut bodies).collect();
    If { arms, otherwise: bodies.next() }
}

fn step(node: &Node<'_>) -> StepKind {
    let args = node.all(Rule::args).flat_map(|args| args.all(Rule::arg)).map(arg).collect();
    let name = || first_name(node);
    match node.rule {
        Rule::if_step => StepKind::If(if_chain(node, block)),
        Rule::repeat => StepKind::Repeat { rounds: int(the(node, Rule::int)), body: body(node) },
        Rule::barrier => StepKind::Barrier { level: name(), body: optional_body(node) },
        Rule::enter => StepKind::Enter { level: name(), body: optional_body(node) },
        Rule::reject => StepKind::Reject(name_after(node, Rule::kw_reject)),
        Rule::sealed => StepKind::Sealed(body(node)),
        Rule::super_step => StepKind::Super,
        Rule::call | Rule::parallel => match optional_body(node) {
            Some(body) => StepKind::Nest { parallel: node.rule == Rule::parallel, name: name(), args, body },
            None => StepKind::Call { name: name(), args, label: node.child(Rule::label).map(first_name) },
        },
        rule => unreachable!("{rule:?} is no step"),
    }
}

fn arg(node: &Node<'_>) -> Arg {
    match after(node, Rule::equals) {
        Some(given) => Arg { name: Some(first_name(node)), value: value(given) },
        None => Arg { name: None, value: value(&node.children[0]) },
    }
}

fn edit(node: &Node<'_>) -> EditKind {
    let anchored = |action| EditKind::Anchored {
        action,
        anchor: anchor(the(node, Rule::anchor)),
        body: optional_body(node),
    };
    match node.children[0].rule {
        Rule::kw_if => EditKind::If(if_chain(node, edits)),
        Rule::kw_override => EditKind::Override { hook: first_name(node), body: body(node) },
        Rule::kw_set => EditKind::Set { option: first_name(node), value: inner_expr(node) },
        Rule::kw_default => EditKind::Default { option: first_name(node), value: inner_expr(node) },
        Rule::kw_insert_before => anchored(Action::InsertBefore),
        Rule::kw_insert_after => anchored(Action::InsertAfter),
        Rule::kw_disable_pass => anchored(Action::Disable),
        Rule::kw_replace_pass => anchored(Action::Replace),
        rule => unreachable!("{rule:?} starts no edit"),
    }
}

fn anchor(node: &Node<'_>) -> Anchor {
    let index = node.child(Rule::int).map(int).map(Index::Nth).or(node.child(Rule::star).map(|_| Index::All));
    Anchor { name: first_name(node), index, hook: after(node, Rule::kw_in).map(name), span: node.span }
}

/// The `expr` among a node's children.
fn inner_expr(node: &Node<'_>) -> Expr {
    match node.child(Rule::if_expr) {
        Some(chain) => Expr { kind: ExprKind::If(Box::new(if_chain(chain, inner_expr))), span: chain.span },
        None => condition(the(node, Rule::condition)),
    }
}

fn condition(node: &Node<'_>) -> Expr {
    let alternatives = node.children.split(|child| child.rule == Rule::or).map(|parts| {
        chain(parts.iter().filter(|part| part.rule == Rule::operand).map(operand).collect(), ExprKind::And)
    });
    chain(alternatives.collect(), ExprKind::Or)
}

fn chain(mut operands: Vec<Expr>, kind: fn(Vec<Expr>) -> ExprKind) -> Expr {
    let span = operands[0].span.to(operands[operands.len() - 1].span);
    if operands.len() == 1 { operands.remove(0) } else { Expr { kind: kind(operands), span } }
}

fn operand(node: &Node<'_>) -> Expr {
    let parts: Vec<_> = node.parts().filter(|part| part.rule != Rule::not).collect();
    let kind = match parts[..] {
        [_, inner, _] if inner.rule == Rule::condition => ExprKind::Parenthesized(Box::new(condition(inner))),
        [left, operator, right] => ExprKind::Compare(value(left), comparison(operator.text), value(right)),
        _ => ExprKind::Value(value(parts[0])),
    };
    let operand = Expr { kind, span: parts[0].span.to(node.span) };
    match node.all(Rule::not).count() {
        0 => operand,
        nots => Expr { kind: ExprKind::Not(nots, Box::new(operand)), span: node.span },
    }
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
