//! Completion: only what would be valid at the cursor.

mod edits;
mod steps;

use pipeline_dsl::internal::{Compilation, Decl, Program, Rule, quote_name};
use pipeline_outline::{LevelId, OptLevel, Type};
use serde_json::{Value, json};

use super::cursor::{self, Cursor};
use super::navigation::signature;
use super::position::Lines;
use super::workspace::{Document, Workspace};

/// The protocol's `CompletionItemKind`s. Every client knows the first 18.
#[derive(Clone, Copy)]
enum Kind {
    Pass = 3,
    Option = 6,
    Pipeline = 7,
    Hook = 8,
    Level = 9,
    Property = 10,
    Value = 12,
    Keyword = 14,
    Anchor = 18,
}

pub fn complete(workspace: &Workspace, document: &Document, offset: usize) -> Value {
    let Some(cursor) = cursor::locate(&document.text, offset) else { return json!([]) };
    let compilation = workspace.compile(&document.path, Some(cursor.mended.clone()));
    let mut completer = Completer {
        compilation: &compilation,
        program: &compilation.program,
        cursor: &cursor,
        offers: vec![],
    };
    completer.complete();
    let range = Lines::new(&document.text).range(cursor.word.clone());
    let item = |(label, kind, decl): (String, Kind, Option<&Decl>)| {
        let mut item =
            json!({ "label": label, "kind": kind as u8, "textEdit": { "range": range, "newText": label } });
        if let Some(decl) = decl {
            item["detail"] = json!(signature(&compilation.sources, decl));
            item["documentation"] = json!(decl.docs);
        }
        item
    };
    completer.offers.into_iter().map(item).collect()
}

struct Completer<'a> {
    compilation: &'a Compilation,
    program: &'a Program,
    cursor: &'a Cursor<'a>,
    offers: Vec<(String, Kind, Option<&'a Decl>)>,
}

impl<'a> Completer<'a> {
    fn offer(&mut self, kind: Kind, decls: impl IntoIterator<Item = &'a Decl>) {
        self.offers.extend(decls.into_iter().map(|decl| (quote_name(&decl.name), kind, Some(decl))));
    }

    fn words(&mut self, kind: Kind, words: &[&str]) {
        self.offers.extend(words.iter().map(|&word| (word.to_owned(), kind, None)));
    }

    fn levels(&mut self, wanted: impl Fn(LevelId) -> bool) {
        let levels = self.program.levels.iter_enumerated();
        self.offer(Kind::Level, levels.filter(|(id, _)| wanted(*id)).map(|(_, level)| &level.decl));
    }

    fn complete(&mut self) {
        let Cursor { among, statement, keywords, headings, .. } = self.cursor;
        let in_override = headings.iter().any(|heading| heading.first() == Some(&"override"));
        // The grammar takes these in more places than the language does.
        let fits = |keyword: &&&str| match **keyword {
            "super" => in_override,
            "override" | "set" | "default" => headings.len() == 1,
            _ => true,
        };
        keywords.iter().filter(fits).for_each(|keyword| self.words(Kind::Keyword, &[keyword]));
        match (among, &statement[..]) {
            (Rule::item, _) => self.item(statement),
            (Rule::expr, _) | (_, ["if", ..] | ["else", "if", ..]) => self.expression(statement),
            (Rule::edit, _) => self.edit(statement),
            _ => self.step(statement),
        }
    }

    fn item(&mut self, statement: &[&str]) {
        let program = self.program;
        let in_params = statement.iter().rev().find(|word| matches!(**word, "(" | ")")) == Some(&"(");
        let clause = statement
            .iter()
            .rev()
            .find(|word| matches!(**word, "requires" | "provides" | "destroys" | "in" | "if" | "="));
        match (statement, clause.copied()) {
            (["target", _, "extends"], _) => {
                self.offer(Kind::Pipeline, program.pipelines.iter().map(|pipeline| &pipeline.decl))
            }
            ([first, .., ":"], _) if in_params || *first == "option" => {
                self.words(Kind::Keyword, &["bool", "int", "string"])
            }
            (["option", ..], Some(_)) => self.expression(statement),
            (["option" | "property", ..], _) => {}
            _ if in_params => {}
            ([.., ":" | "|" | "in"], _) | ([.., ","], Some("in")) => self.levels(|_| true),
            (
                [.., "," | "requires" | "provides" | "destroys"],
                Some("requires" | "provides" | "destroys"),
            ) => {
                self.offer(Kind::Property, &program.properties);
            }
            _ => {}
        }
    }

    fn expression(&mut self, statement: &[&str]) {
        match statement {
            [.., option, "==" | "!=" | "<" | "<=" | ">" | ">="] => self.values_of(option),
            [] | [.., "if" | "&&" | "||" | "!" | "(" | "="] => {
                self.offer(Kind::Option, self.program.options.iter().map(|option| &option.decl));
                self.words(Kind::Option, &["size"]);
            }
            _ => {}
        }
    }

    fn values_of(&mut self, option: &str) {
        if let Some(option) = self.program.options.iter().find(|candidate| candidate.decl.name == option) {
            self.values(&option.ty);
        }
    }

    fn values(&mut self, ty: &Type) {
        match ty {
            Type::Bool => self.words(Kind::Value, &["true", "false"]),
            Type::Opt => OptLevel::ALL.iter().for_each(|level| self.words(Kind::Value, &[level.name()])),
            Type::Choice(names) | Type::Enum { choices: names, .. } => {
                names.iter().for_each(|name| self.words(Kind::Value, &[&quote_name(name)]))
            }
            Type::Int | Type::String => {}
        }
    }
}
