//! The message for a statement that the grammar does not match.

use super::grammar::Rule;
use super::tree::Node;
use crate::diagnostic::{Code, Diagnostic, nearest, shorten, word_list};

/// A place where the grammar could not go on.
pub(super) struct Failure<'t> {
    /// `item`, `step` or `edit`.
    pub statement: Rule,
    /// The statement's tokens before the one at fault.
    pub before: &'t [&'t Node<'t>],
    /// The token at fault, which is empty at the end of the file.
    pub found: &'t Node<'t>,
    pub expected: Vec<Rule>,
}

pub(super) fn unexpected(failure: &Failure<'_>) -> Diagnostic {
    let Node { text: found, span, .. } = *failure.found;
    if found.starts_with('"') && Rule::string.mismatch(found).is_some() {
        let error = Diagnostic::new(Code::Unclosed, "this string is never closed");
        return error.at(span, "").help("end it with `\"` on the same line");
    }
    // Where a whole statement can start, its first tokens say less than its kind.
    let expected = if failure.before.is_empty() { &[failure.statement][..] } else { &failure.expected };
    let shown = if found.is_empty() { "the end of the file".into() } else { format!("`{}`", shorten(found)) };
    let error =
        Diagnostic::new(Code::Syntax, format!("expected {}, found {shown}", any_of(expected))).at(span, "");
    let head = failure.before.first().unwrap_or(&failure.found);
    match advice_on_head(failure, head.text).filter(|_| head.is_word()) {
        Some(help) if head.span != span => error.label(head.span, "").help(help),
        Some(help) => error.help(help),
        None => error.maybe_help(advice_on_token(failure, head.text)),
    }
}

fn any_of(rules: &[Rule]) -> String {
    let mut phrases = Vec::new();
    for phrase in rules.iter().map(|rule| rule.phrase()) {
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    match phrases.split_last() {
        None => "something else".into(),
        Some((only, [])) => (*only).into(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn suggest<'a>(word: &str, keywords: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(word, keywords)
        .filter(|&keyword| keyword != word)
        .map(|keyword| format!("did you mean `{keyword}`?"))
}

/// Advice for a statement whose first word is the real mistake.
fn advice_on_head(failure: &Failure<'_>, head: &str) -> Option<String> {
    let keywords = || failure.statement.keywords().iter().copied();
    let (at_head, after_call) = (failure.before.is_empty(), failure.expected.contains(&Rule::kw_as));
    let is_edit = head != "if" && Rule::edit.keywords().contains(&head);
    match failure.statement {
        Rule::step | Rule::edit if Rule::item.keywords().contains(&head) => {
            Some(format!("`{head}` starts an item, which stands outside all braces"))
        }
        Rule::edit if head == "when" => Some(
            "edits are made before any unit is seen; ask among the new steps: `replacePass P { when … }`"
                .into(),
        ),
        Rule::edit if at_head => suggest(head, keywords()).or_else(|| {
            let by_prefix =
                word_list(keywords().filter(|keyword| head.len() > 3 && keyword.starts_with(head)), "or");
            Some(match by_prefix.is_empty() {
                true => format!("a target holds only edits: {}", word_list(keywords(), "and")),
                false => format!("did you mean {by_prefix}?"),
            })
        }),
        _ if is_edit && (at_head || after_call) => {
            Some(format!("`{head}` is an edit, which stands directly in a `target`"))
        }
        Rule::step if failure.before.len() == 1 && after_call => suggest(head, keywords().chain(["else"])),
        Rule::item if at_head => suggest(head, keywords()).or_else(|| {
            Some(format!("an item starts with one of `{}`", keywords().collect::<Vec<_>>().join("`, `")))
        }),
        _ => None,
    }
}

fn advice_on_token(failure: &Failure<'_>, head: &str) -> Option<String> {
    let (found, at_head) = (failure.found.text, failure.before.is_empty());
    let expects = |rule: Rule| failure.expected.contains(&rule);
    if let Some(help) = suggest(found, failure.expected.iter().flat_map(|rule| rule.keywords()).copied()) {
        return Some(help);
    }
    let in_argument =
        failure.before.iter().rfind(|it| matches!(it.text, "=" | "," | ")")).is_some_and(|it| it.text == "=");
    let advice = match found {
        "if" | "when" if head == "else" => {
            "`if` and `when` do not share a chain; nest the second one: `else { … }`"
        }
        "!" | "&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">="
            if in_argument && failure.statement == Rule::step =>
        {
            "an argument is one value; name this with `let`, or choose between two steps with `if`"
        }
        ";" if head == "target" && expects(Rule::kw_with) => "a target with no edits is written with `{ }`",
        "{" | "=" if head == "enum" && expects(Rule::colon) => "write `enum NAME: a | b;`",
        _ if failure.before.last().is_some_and(|it| it.text == "runs") && expects(Rule::name) => {
            "the counts are `once`, `at-most-once`, `at-least-once` and `any`"
        }
        ";" if at_head => "remove this `;`",
        "}" if at_head => "this `}` closes nothing; remove it",
        ";" if head == "option" && expects(Rule::equals) => "an option needs a default: `= VALUE`",
        ";" if head == "option" && expects(Rule::kw_else) => "a default's `if` needs an `else`",
        "=" if expects(Rule::comparison) => "write `==` to compare",
        "&" | "and" if expects(Rule::and) => "write `&&`",
        "|" | "or" if expects(Rule::or) => "write `||`",
        "," if expects(Rule::bar) && !expects(Rule::comma) => "separate them with `|`",
        "," if expects(Rule::kw_as) => "end each step with `;`",
        "if" if head == "pipeline" => "only a pass's clauses take a condition",
        "<" if expects(Rule::kw_as) => "arguments are written `pass(name = value)`",
        ":" if expects(Rule::equals) => "write `=` between a name and its value",
        "'" => "a string is written in double quotes",
        "-" | "." | "/" | "+" if !expects(Rule::string) => {
            "a name with this character is written as a string"
        }
        _ if expects(Rule::string) && head == "import" => "write the path in double quotes",
        _ if expects(Rule::name) && found.starts_with(|c: char| c.is_ascii_digit()) => {
            "a name that starts with a digit is written as a string"
        }
        _ if head == "repeat" => "write `repeat N { … }`, where N is a number, an option or a parameter",
        _ if head == "when" => "`when` asks predicates about the unit; options are tested with `if`",
        _ if expects(Rule::semicolon) && failure.found.is_word() => "is a `;` missing before this?",
        _ => return None,
    };
    Some(advice.into())
}
