//! From the lossless tree to what the compiler reads. Broken statements are left out.

use pipeline_outline::{Comparison, parse_int};

use super::ast::*;
use super::grammar::Rule;
use super::text::{QUOTES, unescape, unquote};
use super::tree::Node;
use crate::diagnostic::MOST_REPORTS;

pub(super) fn file(tree: &Node<'_>) -> File {
    let broken = tree.descendants().filter(|node| is_broken(node)).take(MOST_REPORTS + 1).map(|node| {
        let words =
            node.tokens().filter(|token| token.is_word()).map(|word| word.text.trim_matches('"').into());
        Broken { span: node.span, is_item: node.rule == Rule::broken_item, words: words.collect() }
    });
    let broken: Vec<_> = broken.collect();
    let items = documented(tree).filter(|(node, _)| !is_broken(node) && node.rule != Rule::EOI);
    let items = items.map(|(node, docs)| Item {
        kind: item(node),
        enclosure: enclosure(node),
        docs,
        span: node.span,
    });
    File { items: items.collect(), truncated: broken.len() > MOST_REPORTS, broken }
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
    let (name, own_signature) = (|| first_name(node), || signature(the(node, Rule::signature)));
    let levels = node.child(Rule::levels).map_or_else(Vec::new, names);
    match node.rule {
        Rule::import => ItemKind::Import { path: name_after(node, Rule::kw_import), alias: label(node) },
        Rule::enumeration => ItemKind::Enum { name: name(), choices: ty(node), binding },
        Rule::let_item => ItemKind::Let {
            name: name(),
            ty: node.child(Rule::ty).map(|_| ty(node)),
            value: inner_expr(node),
        },
        Rule::level => {
            let parents = node.child(Rule::names).map_or_else(Vec::new, names);
            ItemKind::Level { signature: signature(node), parents, binding }
        }
        Rule::property => ItemKind::Property(names(the(node, Rule::names))),
        Rule::option => ItemKind::Option { name: name(), ty: ty(node), default: inner_expr(node) },
        Rule::pass => {
            let signatures = node.all(Rule::signature).map(signature).collect();
            ItemKind::Pass { required, signatures, levels, clauses, binding }
        }
        Rule::adaptor => {
            let [parent, runs] =
                [Rule::kw_in, Rule::kw_runs].map(|keyword| after(node, keyword).map(self::name));
            let (signature, level) = (own_signature(), name_after(node, Rule::colon));
            ItemKind::Adaptor { required, signature, level, parent, runs, binding }
        }
        Rule::predicate => ItemKind::Predicate { signature: own_signature(), levels, binding },
        Rule::hook => {
            ItemKind::Hook { required, signature: own_signature(), levels, body: optional_body(node) }
        }
        Rule::pipeline => {
            ItemKind::Pipeline { signature: own_signature(), levels, clauses, body: body(node) }
        }
        Rule::target | Rule::extension => {
            let is_extension = node.rule == Rule::extension;
            let parent = name_after(node, if is_extension { Rule::kw_for } else { Rule::kw_extends });
            let edits = node.child(Rule::edits).map_or(Braced { body: Vec::new(), span: node.span }, edits);
            let with = node.child(Rule::names).map_or_else(Vec::new, names);
            ItemKind::Target { is_extension, name: name(), parent, with, edits }
        }
        Rule::tune if node.child(Rule::kw_option).is_some() => ItemKind::TuneOptions(knobs(node)),
        Rule::tune if node.child(Rule::kw_pass).is_some() => ItemKind::TunePasses {
            steps: node.all(Rule::tuned).map(|it| (first_name(it), knobs(it))).collect(),
            within: after(node, Rule::kw_in).map(self::name),
        },
        Rule::tune => ItemKind::TuneExcept(names(the(node, Rule::names))),
        rule => unreachable!("{rule:?} is no item"),
    }
}

fn enclosure(item: &Node<'_>) -> Option<Enclosure<Name>> {
    let node = item.child(Rule::enclosure)?;
    Some(Enclosure {
        adaptor: first_name(node),
        inside: node.child(Rule::kw_inside).is_some(),
        span: node.span,
    })
}

fn knobs(node: &Node<'_>) -> Vec<Knob> {
    let knob = |node: &Node<'_>| {
        let values = node.parts().skip(1).filter(|part| matches!(part.rule, Rule::int | Rule::name));
        Knob { name: first_name(node), values: values.map(value).collect() }
    };
    node.all(Rule::knob).map(knob).collect()
}

fn name(node: &Node<'_>) -> Name {
    let bare = node.text.split(|c| c == '"' || QUOTES.contains(&c)).next().unwrap_or_default();
    let (qualifier, last) = match bare.rfind("::") {
        Some(at) => (Some(node.text[..at].into()), &node.text[at + 2..]),
        None => (None, node.text),
    };
    let inside = unquote(last);
    let text =
        inside.map_or_else(|| last.into(), |inside| unescape(inside).unwrap_or_else(|_| inside.into()));
    Name { qualifier, text, quoted: inside.is_some(), span: node.span }
}

fn label(node: &Node<'_>) -> Option<Name> {
    node.child(Rule::label).map(first_name)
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
    let facts: Vec<_> = the(node, Rule::facts).parts().collect();
    let facts = facts.split(|part| part.rule == Rule::comma);
    let properties = facts.map(|fact| ((fact.len() > 1).then_some(fact[0].span), name(fact[fact.len() - 1])));
    Clause { kind, properties: properties.collect(), condition, span: node.span }
}

fn braced<T>(node: &Node<'_>, lower: fn(&Node<'_>) -> T) -> Braced<T> {
    let statements = node.children.iter().filter(|child| !child.children.is_empty() && !is_broken(child));
    let mut body: Vec<T> = statements.map(lower).collect();
    body.shrink_to_fit();
    Braced { body, span: node.span }
}

fn block(node: &Node<'_>) -> Block {
    braced(node, |node| Step { kind: step(node), label: label(node), span: node.span })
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
    let arms =
        node.all(Rule::condition).chain(node.all(Rule::test)).map(condition).zip(&mut bodies).collect();
    If { arms, otherwise: bodies.next() }
}

fn step(node: &Node<'_>) -> StepKind {
    let name = || first_name(node);
    match node.rule {
        Rule::if_step => StepKind::If(if_chain(node, block)),
        Rule::when_step => StepKind::When(if_chain(node, block)),
        Rule::repeat => StepKind::Repeat {
            rounds: value(after(node, Rule::kw_repeat).expect("the grammar has this part")),
            body: body(node),
        },
        Rule::barrier => StepKind::Barrier { level: name(), body: optional_body(node) },
        Rule::enter => StepKind::Enter { level: name(), body: optional_body(node) },
        Rule::reject => StepKind::Reject(name_after(node, Rule::kw_reject)),
        Rule::sealed => StepKind::Sealed(body(node)),
        Rule::super_step => StepKind::Super,
        Rule::call | Rule::parallel | Rule::required => match optional_body(node) {
            Some(body) => {
                StepKind::Nest { parallel: node.rule == Rule::parallel, name: name(), args: args(node), body }
            }
            None => StepKind::Call { required: node.rule == Rule::required, name: name(), args: args(node) },
        },
        rule => unreachable!("{rule:?} is no step"),
    }
}

fn args(node: &Node<'_>) -> Vec<Arg> {
    node.all(Rule::args).flat_map(|args| args.all(Rule::arg)).map(arg).collect()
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
        Rule::kw_override => EditKind::Override {
            hook: first_name(node),
            without: node.child(Rule::names).map_or_else(Vec::new, names),
            body: body(node),
        },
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
    Anchor { name: first_name(node), index, within: after(node, Rule::kw_in).map(name), span: node.span }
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
        chain(
            parts
                .iter()
                .filter(|part| matches!(part.rule, Rule::operand | Rule::question))
                .map(operand)
                .collect(),
            ExprKind::And,
        )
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
        [_, inner, _] if matches!(inner.rule, Rule::condition | Rule::test) => {
            ExprKind::Parenthesized(Box::new(condition(inner)))
        }
        [left, operator, right] => ExprKind::Compare(value(left), comparison(operator.text), value(right)),
        _ if node.rule == Rule::question => ExprKind::Ask(name(parts[0]), args(node)),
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
