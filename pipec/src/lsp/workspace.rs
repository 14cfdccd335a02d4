//! The open documents, and what the front end makes of each.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pipeline_dsl::internal::{Compilation, DiskLoader, Request, Root, SourceMap, Span, compile};
use serde_json::{Value, json};

use super::position::{Lines, path_of, uri_of};
use crate::files;

pub struct Document {
    pub uri: String,
    /// The canonical path, as the front end has it.
    pub path: PathBuf,
    pub text: String,
    pub version: Option<i64>,
    compilation: OnceCell<Compilation>,
}

pub struct Workspace {
    folders: Vec<PathBuf>,
    include_paths: Vec<PathBuf>,
    documents: BTreeMap<String, Document>,
    /// The URIs whose diagnostics the client has not seen since the last change.
    pub stale: BTreeSet<String>,
}

impl Workspace {
    pub fn new(folders: Vec<PathBuf>, include_paths: Vec<PathBuf>) -> Self {
        Self { folders, include_paths, documents: BTreeMap::new(), stale: BTreeSet::new() }
    }

    pub fn document(&self, uri: &str) -> Option<&Document> {
        self.documents.get(uri)
    }

    pub fn open(&mut self, uri: &str, text: &str, version: Option<i64>) {
        // The front end would drop a byte-order mark, but the client counts it as a column.
        let text = text.strip_prefix('\u{feff}').map_or_else(|| text.to_owned(), |rest| format!(" {rest}"));
        let path = DiskLoader::identity(&path_of(uri));
        self.documents.insert(
            uri.to_owned(),
            Document { uri: uri.to_owned(), path, text, version, compilation: OnceCell::new() },
        );
        self.invalidate();
    }

    pub fn close(&mut self, uri: &str) {
        self.invalidate();
        self.documents.remove(uri);
    }

    /// Any document may import what has changed.
    pub fn invalidate(&mut self) {
        for document in self.documents.values_mut() {
            document.compilation.take();
            self.stale.insert(document.uri.clone());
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
        let request = Request {
            include_paths: self.include_paths.clone(),
            ..Request::new(Root::File(path.to_owned()))
        };
        compile(&request, &mut loader)
    }

    /// The files of the workspace, open or not, whose text holds `word`.
    pub fn files_mentioning(&self, word: &str) -> BTreeSet<PathBuf> {
        let on_disk =
            self.folders.iter().flat_map(|folder| files::pipelines_under(folder).unwrap_or_default());
        let on_disk = on_disk.filter(|path| files::read(path).is_ok_and(|text| text.contains(word)));
        let open = self.documents.values().filter(|document| document.text.contains(word));
        on_disk
            .map(|path| DiskLoader::identity(&path))
            .chain(open.map(|document| document.path.clone()))
            .collect()
    }

    /// A span as the protocol has it. An open file goes by the client's own spelling of its URI.
    pub fn location(&self, sources: &SourceMap, span: Span) -> Option<Value> {
        let file = &sources[span.file];
        let path = file.path.as_ref()?;
        let open = self.documents.values().find(|document| document.path == *path);
        let uri = open.map_or_else(|| uri_of(path), |document| document.uri.clone());
        Some(json!({ "uri": uri, "range": Lines::new(&file.text).range(span.range()) }))
    }
}
