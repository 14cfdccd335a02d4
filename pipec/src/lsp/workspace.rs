//! The open documents, and what the front end makes of each.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pipeline_dsl::internal::{Compilation, DiskLoader, Request, Root, SourceFile, SourceMap, Span};
use serde_json::{Value, json};
use url::Url;

use super::position::{Lines, path_of};
use crate::cargo::Cargo;
use crate::compilers::Compilers;
use crate::files;

pub struct Document {
    /// The canonical path, as the front end has it.
    pub path: PathBuf,
    pub text: String,
    pub version: Option<i64>,
    compilation: OnceCell<Compilation>,
}

#[derive(Default)]
pub struct Workspace {
    pub folders: Vec<PathBuf>,
    pub include_paths: Vec<PathBuf>,
    pub cargo: Cargo,
    pub compilers: Compilers,
    /// The open documents, by their URIs.
    pub documents: BTreeMap<String, Document>,
    /// The URIs whose diagnostics the client has not seen since the last change.
    pub stale: BTreeSet<String>,
}

impl Workspace {
    /// A document that is not open under this URI: its text under another, or else on disk.
    pub fn closed(&self, uri: &str) -> Option<Document> {
        let path = DiskLoader::identity(&path_of(uri));
        let compilation = self.compile(&path, None);
        let text = compilation.sources[*compilation.program.roots.first()?].text.clone();
        Some(Document { path, text, version: None, compilation: compilation.into() })
    }

    pub fn open(&mut self, uri: &str, text: &str, version: Option<i64>) {
        // The front end would drop a byte-order mark, but the client counts it as a column.
        let text = text.strip_prefix('\u{feff}').map_or_else(|| text.to_owned(), |rest| format!(" {rest}"));
        let path = DiskLoader::identity(&path_of(uri));
        self.documents.insert(uri.to_owned(), Document { path, text, version, compilation: OnceCell::new() });
        self.invalidate();
    }

    pub fn close(&mut self, uri: &str) {
        self.invalidate();
        self.documents.remove(uri);
    }

    /// Any document may import what has changed.
    pub fn invalidate(&mut self) {
        for (uri, document) in &mut self.documents {
            document.compilation.take();
            self.stale.insert(uri.clone());
        }
    }

    /// The document and what it imports.
    pub fn compilation<'a>(&self, document: &'a Document) -> &'a Compilation {
        document.compilation.get_or_init(|| self.compile(&document.path, None))
    }

    /// Compiles a file, with `text` in place of its own if that is given.
    pub fn compile(&self, path: &Path, text: Option<String>) -> Compilation {
        let mut loader = DiskLoader::default();
        for document in self.documents.values() {
            loader.overlay(&document.path, document.text.clone());
        }
        if let Some(text) = text {
            loader.overlay(path, text);
        }
        let (root, include_paths) = (Root::File(path.to_owned()), self.include_paths.clone());
        let request = Request { include_paths, ..Request::new(root) };
        self.compilers.complete(self.cargo.compile(path, request.clone(), &mut loader), &request, &mut loader)
    }

    /// The files of the workspace, open or not, whose text holds `word`.
    pub fn files_mentioning(&self, word: &str) -> BTreeSet<PathBuf> {
        let all = self.folders.iter().flat_map(|folder| files::pipelines_under(folder).unwrap_or_default());
        let on_disk = all.filter(|path| files::read(path).is_ok_and(|text| text.contains(word)));
        let open = self.documents.values().filter(|document| document.text.contains(word));
        on_disk.map(|path| DiskLoader::identity(&path)).chain(open.map(|it| it.path.clone())).collect()
    }

    /// Gives spans as the protocol has them. An open file goes by the client's own spelling of its URI.
    pub fn locator<'a>(&self, sources: &'a SourceMap) -> impl Fn(Span) -> Option<Value> + use<'a> {
        let uri = |path: &PathBuf| {
            let open = self.documents.iter().find(|(_, document)| document.path == *path);
            open.map(|(uri, _)| uri.clone()).or_else(|| Some(Url::from_file_path(path).ok()?.into()))
        };
        let file = |file: &'a SourceFile| Some((uri(file.path.as_ref()?)?, Lines::new(&file.text)));
        let files: BTreeMap<_, _> = sources.iter().map(|(id, source)| (id, file(source))).collect();
        move |span| {
            let (uri, lines) = files[&span.file].as_ref()?;
            Some(json!({ "uri": uri, "range": lines.range(span.range()) }))
        }
    }
}
