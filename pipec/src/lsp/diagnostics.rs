//! The front end's errors and warnings, as the protocol has them.

use pipeline_dsl::internal::{Compilation, Diagnostic, FileId, Span};
use serde_json::{Value, json};

use super::position::Lines;
use super::workspace::{Document, Workspace};

/// The parameters of a `publishDiagnostics` for each document that needs one.
pub fn publish(workspace: &mut Workspace, capabilities: &Value) -> Vec<Value> {
    let stale = std::mem::take(&mut workspace.stale);
    let params = |uri: &String| {
        let document = workspace.documents.get(uri);
        let found = document.map(|it| of(workspace, it, capabilities["relatedInformation"] == true));
        let mut params = json!({ "uri": uri, "diagnostics": found.unwrap_or_default() });
        if let Some(version) =
            document.and_then(|it| it.version).filter(|_| capabilities["versionSupport"] == true)
        {
            params["version"] = version.into();
        }
        params
    };
    stale.iter().map(params).collect()
}

fn of(workspace: &Workspace, document: &Document, shows_related: bool) -> Vec<Value> {
    let compilation = workspace.compilation(document);
    let (sources, lines) = (&compilation.sources, Lines::new(&document.text));
    let locate = workspace.locator(sources);
    let root = compilation.program.roots.first().copied().unwrap_or_default();
    let convert = |diagnostic: &Diagnostic| {
        let labels = || diagnostic.primary.iter().chain(&diagnostic.labels);
        let foreign = diagnostic.span().filter(|span| span.file != root);
        // A target can break a step of the file that it imports, which then has no error when it is open alone.
        let span = match labels().find(|label| label.span.file == root) {
            Some(label) => label.span,
            None if diagnostic.is_error() => {
                foreign.and_then(|span| import_of(compilation, root, span.file)).unwrap_or_default()
            }
            None => return None,
        };
        let mut message = foreign.map(|span| format!("{}: ", sources.location(span))).unwrap_or_default()
            + &diagnostic.message;
        message.extend(
            diagnostic
                .primary
                .iter()
                .filter(|label| !label.message.is_empty())
                .map(|label| format!("\n{}", label.message)),
        );
        message.extend(diagnostic.notes.iter().map(|note| format!("\nnote: {note}")));
        message.extend(diagnostic.helps.iter().map(|help| format!("\nhelp: {help}")));
        let related = labels().filter(|label| label.span != span).filter_map(|label| {
            let message = if label.message.is_empty() { &diagnostic.message } else { &label.message };
            Some(json!({ "location": locate(label.span)?, "message": message }))
        });
        let mut converted = json!({
            "range": lines.range(span.range()),
            "severity": if diagnostic.is_error() { 1 } else { 2 },
            "code": diagnostic.code.id(),
            "source": "pipec",
            "message": message,
        });
        if shows_related {
            converted["relatedInformation"] = related.collect();
        }
        Some(converted)
    };
    compilation.diagnostics.iter().filter_map(convert).collect()
}

/// The `import` in `root` that first led to `file`.
fn import_of(compilation: &Compilation, root: FileId, file: FileId) -> Option<Span> {
    // Files are numbered as they are reached, so following earlier importers always ends.
    let importer = |file: FileId| {
        let imports = compilation.program.imports.iter();
        imports
            .filter(|import| import.file == file && import.span.file < file)
            .map(|import| import.span)
            .min()
    };
    std::iter::successors(importer(file), |span| importer(span.file)).find(|span| span.file == root)
}
