//! The wording of syntax errors.

use super::Rule;
use super::text::is_name_char;
use crate::diagnostic::{Code, Diagnostic, nearest, shorten, word_list};
use crate::source::Span;

/// The words that an item can start with.
pub const ITEM_KEYWORDS: &[&str] =
    &["import", "level", "property", "option", "pass", "adaptor", "hook", "pipeline", "target", "required"];
const STEP_KEYWORDS: &[&str] = &["if", "else", "repeat", "parallel", "barrier", "enter", "reject", "sealed"];
const EDIT_KEYWORDS: &[&str] =
    &["override", "insertBefore", "insertAfter", "disablePass", "replacePass", "set", "default", "if"];

/// A place where the grammar could not go on.
pub(super) struct Failure<'a> {
    /// The statement's tokens, up to the one at fault. That is empty at the end of the file.
    pub words: &'a [&'a str],
    /// The statement's first token.
    pub head: Span,
    /// The token at fault.
    pub span: Span,
    pub expected: &'a [Rule],
    pub in_block: bool,
}

pub(super) fn missing_semicolon(after: Span) -> Diagnostic {
    Diagnostic::new(Code::MissingSemicolon, "missing `;`").at(after, "add `;` after this")
}

pub(super) fn unclosed_brace(brace: Span, last: Span) -> Diagnostic {
    let error = Diagnostic::new(Code::Unclosed, "this `{` is never closed").at(brace, "it opens here");
    if brace == last { error } else { error.label(last, "the item ends here") }.help("add the missing `}`")
}

pub(super) fn unexpected(failure: &Failure<'_>) -> Diagnostic {
    let found = failure.words[failure.words.len() - 1];
    if found.starts_with('"') && (found.len() == 1 || !found.ends_with('"')) {
        return Diagnostic::new(Code::Unclosed, "this string is never closed")
            .at(failure.span, "")
            .help("end it with `\"` on the same line");
    }
    let expected = describe_all(failure.expected);
    let shown = if found.is_empty() { "the end of the file".into() } else { format!("`{}`", shorten(found)) };
    let error = Diagnostic::new(Code::Syntax, format!("expected {expected}, found {shown}"));
    match advice_on_head(failure) {
        Some(help) if failure.head != failure.span => {
            error.at(failure.span, "").label(failure.head, "").help(help)
        }
        Some(help) => error.at(failure.span, "").help(help),
        None => error.at(failure.span, "").maybe_help(advice_on_token(failure, found)),
    }
}

/// Advice for a statement whose first word is the real mistake.
fn advice_on_head(failure: &Failure<'_>) -> Option<String> {
    let head = failure.words[0];
    let at_head = failure.words.len() == 1;
    let in_edits = at_head && failure.expected.contains(&Rule::kw_override);
    let suggest = |keywords: &[&str]| {
        let keyword = nearest(head, keywords.iter().copied()).filter(|&keyword| keyword != head);
        keyword.map(|keyword| format!("did you mean `{keyword}`?"))
    };
    if !head.starts_with(is_name_char) {
        None
    } else if failure.in_block && ITEM_KEYWORDS.contains(&head) {
        Some(format!("`{head}` starts an item, which stands outside all braces"))
    } else if in_edits {
        let by_prefix = EDIT_KEYWORDS.iter().filter(|keyword| head.len() > 3 && keyword.starts_with(head));
        let by_prefix: Vec<&str> = by_prefix.copied().collect();
        let by_prefix =
            (!by_prefix.is_empty()).then(|| format!("did you mean {}?", word_list(by_prefix, "or")));
        suggest(EDIT_KEYWORDS).or(by_prefix).or_else(|| {
            Some(format!("a target holds only edits: {}", word_list(EDIT_KEYWORDS.iter().copied(), "and")))
        })
    } else if head != "if"
        && EDIT_KEYWORDS.contains(&head)
        && (at_head || failure.expected.contains(&Rule::kw_as))
    {
        Some(format!("`{head}` is an edit, which stands directly in a `target`"))
    } else if failure.in_block {
        (failure.words.len() == 2 && failure.expected.contains(&Rule::kw_as))
            .then(|| suggest(STEP_KEYWORDS))?
    } else if at_head {
        suggest(ITEM_KEYWORDS).or_else(|| {
            Some(format!("an item starts with {}", word_list(ITEM_KEYWORDS.iter().copied(), "or")))
        })
    } else {
        None
    }
}

fn advice_on_token(failure: &Failure<'_>, found: &str) -> Option<String> {
    let expects = |rule: Rule| failure.expected.contains(&rule);
    let mut keywords: Vec<String> = failure.expected.iter().filter_map(|&rule| keyword(rule)).collect();
    if expects(Rule::clause) || expects(Rule::contract) {
        keywords.extend(["requires", "provides"].map(String::from));
        keywords.extend(expects(Rule::clause).then(|| "destroys".into()));
    }
    if let Some(keyword) = nearest(found, keywords.iter().map(String::as_str)) {
        return Some(format!("did you mean `{keyword}`?"));
    }
    let advice = match found {
        ";" if failure.words.len() == 1 => "remove this `;`",
        "}" if failure.words.len() == 1 => "this `}` closes nothing; remove it",
        ";" if failure.words[0] == "option" && expects(Rule::equals) => {
            "an option needs a default: `= VALUE`"
        }
        ";" if failure.words[0] == "option" && expects(Rule::kw_else) => "a default's `if` needs an `else`",
        "=" if expects(Rule::comparison) => "write `==` to compare",
        "&" | "and" if expects(Rule::and) => "write `&&`",
        "|" | "or" if expects(Rule::or) => "write `||`",
        "," if expects(Rule::bar) && !expects(Rule::comma) => "separate them with `|`",
        "," if expects(Rule::kw_as) => "end each step with `;`",
        "if" if failure.words[0] == "pipeline" => "only a pass's clauses take a condition",
        "<" if expects(Rule::kw_as) => "arguments are written `pass(name = value)`",
        ":" if expects(Rule::equals) => "write `=` between a name and its value",
        "'" => "a string is written in double quotes",
        "-" | "." | "/" | "+" if !expects(Rule::string) => {
            "a name with this character is written as a string"
        }
        _ if expects(Rule::string) && failure.words[0] == "import" => "write the path in double quotes",
        _ if expects(Rule::name) && found.starts_with(|c: char| c.is_ascii_digit()) => {
            "a name that starts with a digit is written as a string"
        }
        _ if failure.words[0] == "repeat" => "write `repeat N { … }`, where N is a number",
        _ if expects(Rule::semicolon) && found.starts_with(is_name_char) => "is a `;` missing before this?",
        _ => return None,
    };
    Some(advice.into())
}

fn describe_all(expected: &[Rule]) -> String {
    // Where a whole statement can start, its first tokens say less than its kind.
    for (rule, kind) in
        [(Rule::item, "an item"), (Rule::kw_override, "an edit or `}`"), (Rule::kw_sealed, "a step or `}`")]
    {
        if expected.contains(&rule) {
            return kind.into();
        }
    }
    let mut phrases: Vec<String> = Vec::new();
    for phrase in expected.iter().map(|&rule| describe(rule)) {
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    match phrases.split_last() {
        None => "something else".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

/// The word that a `kw_` rule matches.
fn keyword(rule: Rule) -> Option<String> {
    format!("{rule:?}").strip_prefix("kw_").map(str::to_owned)
}

fn describe(rule: Rule) -> String {
    if let Some(keyword) = keyword(rule) {
        return format!("`{keyword}`");
    }
    let phrase = match rule {
        Rule::string => "a string",
        Rule::int => "a number",
        Rule::ty => "a type",
        Rule::pass_levels => "a level",
        Rule::param => "a parameter",
        Rule::arg => "an argument",
        Rule::anchor => "a pass or a label",
        Rule::clause | Rule::contract => "a property clause",
        Rule::condition | Rule::if_expr | Rule::not => "an expression",
        Rule::comparison => "a comparison",
        Rule::rust_path | Rule::rust_name | Rule::rust_lifetime => "a Rust path",
        Rule::and => "`&&`",
        Rule::or => "`||`",
        Rule::bar => "`|`",
        Rule::equals | Rule::binding => "`=`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::semicolon => "`;`",
        Rule::star => "`*`",
        Rule::open_brace | Rule::block | Rule::edits | Rule::arm => "`{`",
        Rule::close_brace => "`}`",
        Rule::open_paren | Rule::params | Rule::args => "`(`",
        Rule::close_paren => "`)`",
        Rule::open_bracket => "`[`",
        Rule::close_bracket => "`]`",
        _ => "a name",
    };
    phrase.into()
}
