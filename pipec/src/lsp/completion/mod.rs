//! Completion: only what would be valid at the cursor.

mod anchors;
mod edits;
mod items;
mod names;
mod offers;
mod steps;
mod values;

use std::collections::HashSet;

use pipeline_dsl::internal::{Decl, Rule};
use serde_json::{Value, json};

use self::names::Names;
use self::offers::{Completer, Kind};
use super::cursor::{self, Cursor};
use super::navigation::signature;
use super::position::Lines;
use super::workspace::{Document, Workspace};

pub fn complete(workspace: &Workspace, document: &Document, offset: usize) -> Value {
    let Some(cursor) = cursor::locate(&document.text, offset) else { return json!([]) };
    let compilation = workspace.compile(&document.path, Some(cursor.mended.clone()));
    let mut completer = Completer {
        compilation: &compilation,
        program: &compilation.program,
        cursor: &cursor,
        names: Names::new(&compilation, cursor.prefix),
        offers: vec![],
    };
    collect(&mut completer);
    // What comes first hides the rest, as a parameter does an option.
    let mut seen = HashSet::new();
    completer.offers.retain(|(label, kind, _)| {
        label.starts_with(cursor.prefix) && seen.insert((label.clone(), *kind as u8))
    });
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

fn collect(completer: &mut Completer<'_>) {
    let Cursor { among, statement, keywords, headings, .. } = completer.cursor;
    let in_override = headings.iter().any(|heading| heading.first() == Some(&"override"));
    // The grammar takes these in more places than the language does.
    let fits = |keyword: &&&str| match **keyword {
        "super" => in_override,
        "override" | "set" | "default" => headings.len() == 1,
        _ => true,
    };
    keywords.iter().filter(fits).for_each(|keyword| completer.words(Kind::Keyword, &[keyword]));
    match (among, &statement[..]) {
        (Rule::item, _) => completer.item(statement),
        (Rule::expr, _) | (_, ["if", ..] | ["else", "if", ..]) => completer.expression(statement),
        (Rule::edit, _) => completer.edit(statement),
        _ => completer.step(statement),
    }
}
