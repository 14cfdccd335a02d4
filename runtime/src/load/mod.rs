//! Pipelines loaded at run time: the front end's checks, and then those against what is compiled in.

mod fit;
mod link;

use crate::pass::Level;
use crate::pipeline::{Definition, Registry};
use pipeline_dsl::internal::{Compilation, Diagnostic, DiskLoader, Library, Request, Root, compile};
use pipeline_outline::did_you_mean;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Why a pipeline could not be loaded. It displays as a line, and then the diagnostics with their source lines.
#[derive(Clone, PartialEq, Eq)]
pub struct LoadError(String);

/// The same text, so that `?` in `main` and `unwrap` read well.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

/// These need the `load` feature.
impl<L: Level> Registry<L> {
    /// Loads the pipeline or target `name` from a `.pipeline` file, with all the checks of a build.
    ///
    /// The file can import the program's own `.pipeline` files by name, or declare again the levels and passes that it
    /// uses. It cannot add levels or Rust bindings.
    pub fn load(&self, file: impl AsRef<Path>, name: &str) -> Result<Definition<L>, LoadError> {
        Ok(self.load_with_warnings(file.as_ref(), name)?.0)
    }

    /// The same from text, whose imports are relative to the working folder.
    pub fn load_text(&self, text: &str, name: &str) -> Result<Definition<L>, LoadError> {
        let root = Root::Text { name: "<text>".to_owned(), text: text.to_owned(), base: PathBuf::new() };
        Ok(self.load_root(root, "the text", name)?.0)
    }

    /// [`load`](Self::load), with the file's warnings as text to show. That is empty if there are none.
    pub fn load_with_warnings(&self, file: &Path, name: &str) -> Result<(Definition<L>, String), LoadError> {
        self.load_root(Root::File(file.to_owned()), &format!("`{}`", file.display()), name)
    }

    /// `name`, and then what it extends, nearest first.
    #[cfg(feature = "driver")]
    pub(crate) fn lineage(&self, file: &Path, name: &str) -> Vec<String> {
        let program = self.compile(vec![Root::File(file.to_owned())], name).program;
        let parent = |child: &pipeline_dsl::internal::Pipeline| Some(&program.pipelines[child.parent?]);
        let ancestors =
            std::iter::successors(program.pipeline(name).and_then(parent), |&child| parent(child));
        std::iter::once(name)
            .chain(ancestors.map(|found| found.decl.name.as_str()))
            .map(str::to_owned)
            .collect()
    }

    fn load_root(&self, root: Root, origin: &str, name: &str) -> Result<(Definition<L>, String), LoadError> {
        let refuse = |why: String| LoadError(format!("cannot load `{name}` from {origin}{}", why.trim_end()));
        let mut compilation = self.compile(vec![root], name);
        let mut expansion = None;
        if !compilation.has_errors() {
            let Some(pipeline) = compilation.program.find(name) else {
                return Err(refuse(no_such_pipeline(&compilation, name)));
            };
            expansion = compilation.program.pipelines[pipeline].expansion.take();
            if let Some(expansion) = &mut expansion {
                let misfits = fit::link(self, &compilation, pipeline, expansion, || self.compile_own_files());
                compilation.diagnostics.extend(misfits);
            }
        }
        // Warnings about the program's own files are for its authors.
        let Compilation { diagnostics, sources, .. } = &mut compilation;
        let is_ours =
            |found: &Diagnostic| found.span().is_some_and(|span| sources[span.file].library.is_some());
        diagnostics.retain(|found| found.is_error() || !is_ours(found));

        let (rendered, failed) = (compilation.render(false), compilation.has_errors());
        let files = compilation.sources.iter().filter_map(|(_, file)| file.path.clone()).collect();
        match expansion.filter(|_| !failed) {
            Some(found) => {
                Ok((Definition { outline: Arc::new(found.outline), root: self.root, files }, rendered))
            }
            None => Err(refuse(format!("\n\n{rendered}"))),
        }
    }

    fn compile(&self, roots: Vec<Root>, only: &str) -> Compilation {
        let files = self.sources.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        let libraries = vec![Library { files, ..Library::default() }];
        let only = Some(only.to_owned());
        let request = Request { roots, libraries, only, and_own: true, ..Request::default() };
        compile(&request, &mut DiskLoader::default())
    }

    /// The declarations of the program's own files, with their bindings.
    fn compile_own_files(&self) -> Compilation {
        self.compile(self.sources.iter().map(|&(name, _)| Root::Library(name.to_owned())).collect(), "")
    }
}

fn no_such_pipeline(compilation: &Compilation, name: &str) -> String {
    let names: Vec<&str> =
        compilation.program.pipelines.iter().map(|found| found.decl.name.as_str()).collect();
    if names.is_empty() {
        return ": it has no pipeline or target".to_owned();
    }
    let hint = did_you_mean(name, names.iter().copied());
    format!(": it has no such pipeline or target{hint}\nThe choices are: {}", names.join(", "))
}
