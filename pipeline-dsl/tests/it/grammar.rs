//! The parser is checked in, so that users need not build pest's generator. This keeps it true to the grammar.

use pest_meta::ast::{Expr, Rule};
use pest_meta::parser;

use crate::support::assert_file;

const GRAMMAR: &str = include_str!("../../src/syntax/grammar.pest");

struct Rules(Vec<Rule>);

impl Rules {
    fn read() -> Self {
        let pairs =
            parser::parse(parser::Rule::grammar_rules, GRAMMAR).unwrap_or_else(|error| panic!("{error}"));
        Self(parser::consume_rules(pairs).unwrap_or_else(|errors| panic!("{}", errors[0])))
    }

    /// The literals that a rule can start with, in order.
    fn starts(&self, rule: &str) -> Vec<String> {
        let mut literals = Vec::new();
        self.add_starts(&Expr::Ident(rule.to_owned()), &mut literals);
        literals
    }

    /// Tells whether `expr` can match nothing, so that what follows it is a start too.
    fn add_starts(&self, expr: &Expr, literals: &mut Vec<String>) -> bool {
        match expr {
            Expr::Str(text) if !literals.contains(text) => literals.push(text.clone()),
            Expr::Ident(name) if name == "new_line" => return true,
            Expr::Ident(name) => {
                let rule = self.0.iter().find(|rule| rule.name == *name);
                return rule.is_some_and(|rule| self.add_starts(&rule.expr, literals));
            }
            Expr::Seq(first, rest) => {
                return self.add_starts(first, literals) && self.add_starts(rest, literals);
            }
            Expr::Choice(one, other) => {
                return self.add_starts(one, literals) | self.add_starts(other, literals);
            }
            Expr::Opt(inner) | Expr::Rep(inner) => return self.add_starts(inner, literals) | true,
            Expr::NegPred(_) | Expr::PosPred(_) => return true,
            _ => {}
        }
        false
    }

    fn keywords(&self, rule: &str) -> Vec<String> {
        let is_keyword = |word: &String| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphabetic());
        self.starts(rule).into_iter().filter(is_keyword).collect()
    }

    /// What messages call a rule: the words after `// is` on its line, or else its first token.
    fn phrase(&self, rule: &str) -> String {
        let line = GRAMMAR.lines().find(|line| line.split(' ').next() == Some(rule));
        match (line.and_then(|line| line.split_once(" // is ")), self.starts(rule).first()) {
            (Some((_, phrase)), _) => phrase.to_owned(),
            (None, Some(token)) if token != "_" => format!("`{token}`"),
            _ => "a name".to_owned(),
        }
    }

    /// What pest's generator does not give: the keywords, and each rule's phrase.
    fn tables(&self) -> String {
        let names = || self.0.iter().map(|rule| rule.name.as_str());
        let arms = |value: &dyn Fn(&str) -> String| -> String {
            names().map(|name| format!("Rule::r#{name} => {},\n", value(name))).collect()
        };
        let all: Vec<_> =
            names().filter(|name| name.starts_with("kw_")).flat_map(|name| self.keywords(name)).collect();
        let keywords = arms(&|name| format!("&{:?}", self.keywords(name)));
        let phrases = arms(&|name| format!("{:?}", self.phrase(name)));
        format!(
            "/// Every keyword.\npub const KEYWORDS: &[&str] = &{all:?};\nimpl Rule {{\n\
             /// The keywords that it can start with.\n\
             pub fn keywords(self) -> &'static [&'static str] {{ match self {{\n{keywords}Rule::EOI => &[] }} }}\n\
             /// What messages call it.\n\
             pub fn phrase(self) -> &'static str {{ match self {{\n{phrases}Rule::EOI => \"the end of the file\" }} }}\n}}"
        )
    }
}

#[test]
fn the_parser_is_generated_from_the_grammar() {
    let tables = Rules::read().tables();
    let input = format!("#[grammar_inline = {GRAMMAR:?}] pub struct Grammar;");
    let code = pest_generator::derive_parser(input.parse().unwrap(), false).to_string();
    // The generator names `std` or `alloc` as its features say, and other crates of a build can switch those.
    let code =
        code.replace(":: alloc ::", ":: std ::").replace("# [inline]", "\n# [inline]").replace(" \n", "\n");
    let header = "// @generated from grammar.pest by `UPDATE_EXPECT=1 cargo test -p pipeline-dsl grammar`";
    assert_file("src/syntax/grammar.rs", &format!("{header}\npub struct Grammar;\n{code}\n{tables}\n"));
}

#[test]
fn recovery_stops_at_every_kind_of_item() {
    let rules = Rules::read();
    assert_eq!(rules.keywords("item_keyword"), rules.keywords("item"));
}
