//! Definitions, references, hovers and the outline of a file.

use std::collections::BTreeMap;

use pipeline_dsl::internal::{
    Compilation, Decl, Import, Param, Program, Reference, Rule, SourceMap, Span, parse,
};
use serde_json::{Value, json};

use super::position::Lines;
use super::workspace::{Document, Workspace};

/// The protocol's `SymbolKind`s. Every client knows the first 18.
mod kind {
    pub const MODULE: u8 = 2;
    pub const NAMESPACE: u8 = 3;
    pub const CLASS: u8 = 5;
    pub const PROPERTY: u8 = 7;
    pub const ENUM: u8 = 10;
    pub const INTERFACE: u8 = 11;
    pub const FUNCTION: u8 = 12;
    pub const VARIABLE: u8 = 13;
    pub const CONSTANT: u8 = 14;
    pub const BOOLEAN: u8 = 17;
}

pub fn definition(workspace: &Workspace, document: &Document, offset: usize) -> Option<Vec<Value>> {
    let compilation = workspace.compilation(document);
    let cursor = cursor(compilation, offset)?;
    let target = match import_at(&compilation.program, cursor) {
        Some(import) => Span::new(import.file, 0..0),
        None => name_at(compilation, offset).filter(|name| !is_built_in(name))?.definition,
    };
    Some(vec![workspace.locator(&compilation.sources)(target)?])
}

pub fn hover(workspace: &Workspace, document: &Document, offset: usize, markdown: bool) -> Option<Value> {
    let compilation = workspace.compilation(document);
    let name = name_at(compilation, offset)?;
    let decl = declarations(&compilation.program).find(|decl| decl.span == name.definition);
    let sources = &compilation.sources;
    let fenced = |code: &str| if markdown { fenced(code) } else { code.to_owned() };
    let text = match decl {
        Some(_) if is_built_in(&name) => {
            "The optimization level: `O0` to `O3`, `Os` or `Oz`. `size` is 1 at `Os` and 2 at `Oz`."
                .to_owned()
        }
        Some(decl) => format!("{}\n\n{}", fenced(&signature(sources, decl)), decl.docs),
        // A label, or one of an option's values.
        None => {
            let file = &sources[name.definition.file];
            fenced(file.text[file.line_range(file.line(name.definition.start))].trim())
        }
    };
    let range = Lines::new(&document.text).range(name.span.range());
    let kind = if markdown { "markdown" } else { "plaintext" };
    Some(json!({ "contents": { "kind": kind, "value": text.trim_end() }, "range": range }))
}

/// The uses in the document's imports, and in every file of the workspace that imports the same declaration.
pub fn references(
    workspace: &Workspace,
    document: &Document,
    offset: usize,
    with_declaration: bool,
) -> Option<Vec<Value>> {
    let own = workspace.compilation(document);
    let name = name_at(own, offset)?;
    let identity = |sources: &SourceMap, span: Span| (sources[span.file].path.clone(), span.start, span.end);
    let wanted = identity(&own.sources, name.definition);
    let paths = workspace.files_mentioning(own.sources.text(name.definition).trim_matches('"'));
    let others: Vec<_> =
        paths.iter().filter(|_| !is_built_in(&name)).map(|path| workspace.compile(path, None)).collect();
    let mut found = BTreeMap::new();
    for Compilation { sources, program, .. } in others.iter().chain([own]) {
        let uses =
            program.references.iter().filter(|reference| identity(sources, reference.definition) == wanted);
        let locate = workspace.locator(sources);
        found.extend(uses.map(|reference| (identity(sources, reference.span), locate(reference.span))));
    }
    if with_declaration && !is_built_in(&name) {
        found.insert(wanted, workspace.locator(&own.sources)(name.definition));
    }
    Some(found.into_values().flatten().collect())
}

pub fn symbols(workspace: &Workspace, document: &Document) -> Value {
    let Compilation { sources, program, .. } = workspace.compilation(document);
    let prefixes = program.imports.iter().filter_map(|import| import.alias.as_ref());
    let mut own: Vec<_> = (items(program).map(|(decl, kind)| (decl.span, &decl.name, kind, decl.item)))
        .chain(prefixes.map(|prefix| (prefix.span, &prefix.text, kind::MODULE, prefix.span)))
        .filter(|(span, ..)| program.roots.contains(&span.file) && span.end > 0)
        .collect();
    own.sort_unstable();
    let locate = workspace.locator(sources);
    let symbol = |(_, name, kind, item)| json!({ "name": name, "kind": kind, "location": locate(item) });
    own.into_iter().map(symbol).collect()
}

/// A declaration as it is written, without its body.
pub fn signature(sources: &SourceMap, decl: &Decl) -> String {
    let text = sources.text(decl.item);
    let tree = parse(decl.item.file, text).0;
    let body = tree
        .iter()
        .flat_map(|tree| tree.descendants())
        .find(|node| matches!(node.rule, Rule::block | Rule::edits));
    text[..body.map_or(text.len(), |body| body.span.start as usize)]
        .trim_end()
        .trim_end_matches(';')
        .to_owned()
}

fn fenced(code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}pipeline\n{code}\n{fence}")
}

fn is_built_in(name: &Reference) -> bool {
    name.definition.range().is_empty()
}

fn cursor(compilation: &Compilation, offset: usize) -> Option<Span> {
    Some(Span::new(*compilation.program.roots.first()?, offset..offset))
}

/// The import whose path or prefix is under the cursor.
fn import_at(program: &Program, cursor: Span) -> Option<&Import> {
    let whole =
        |import: &Import| import.alias.as_ref().map_or(import.span, |alias| import.span.to(alias.span));
    program.imports.iter().find(|import| whole(import).contains(cursor))
}

/// The name under the cursor, whether it is a use or the declaration itself.
fn name_at(compilation: &Compilation, offset: usize) -> Option<Reference> {
    let (program, cursor) = (&compilation.program, cursor(compilation, offset)?);
    let declared = declarations(program)
        .map(|decl| decl.span)
        .chain(program.references.iter().map(|name| name.definition));
    let names =
        program.references.iter().copied().chain(declared.map(|span| Reference { span, definition: span }));
    names.filter(|name| name.span.end > 0).find(|name| name.span.contains(cursor))
}

fn items(program: &Program) -> impl Iterator<Item = (&Decl, u8)> {
    (program.levels.iter().map(|level| (&level.decl, kind::NAMESPACE)))
        .chain(program.properties.iter().map(|decl| (decl, kind::PROPERTY)))
        .chain(program.enums.iter().map(|item| (&item.decl, kind::ENUM)))
        .chain(
            program
                .options
                .iter()
                .map(|it| (&it.decl, if it.is_let { kind::CONSTANT } else { kind::VARIABLE })),
        )
        .chain(program.predicates.iter().map(|predicate| (&predicate.decl, kind::BOOLEAN)))
        .chain(program.passes.iter().map(|pass| (&pass.decl, kind::FUNCTION)))
        .chain(program.adaptors.iter().map(|adaptor| (&adaptor.decl, kind::FUNCTION)))
        .chain(program.hooks.iter().map(|hook| (&hook.decl, kind::INTERFACE)))
        .chain(program.pipelines.iter().map(|pipeline| (&pipeline.decl, kind::CLASS)))
}

fn declarations(program: &Program) -> impl Iterator<Item = &Decl> {
    let params = with_params(program).flat_map(|(_, params)| params);
    items(program).map(|(decl, _)| decl).chain(params.map(|param| &param.decl))
}

/// Each item that can take arguments, with its parameters. A target has those of its pipeline.
pub fn with_params(program: &Program) -> impl Iterator<Item = (&Decl, &[Param])> {
    (program.passes.iter().map(|it| (&it.decl, &it.params[..])))
        .chain(program.hooks.iter().map(|it| (&it.decl, &it.params[..])))
        .chain(program.pipelines.iter_enumerated().map(|(id, it)| (&it.decl, &program.base(id).params[..])))
        .chain(program.adaptors.iter().map(|it| (&it.decl, &it.params[..])))
        .chain(program.levels.iter().map(|it| (&it.decl, &it.params[..])))
        .chain(program.predicates.iter().map(|it| (&it.decl, &it.params[..])))
}
