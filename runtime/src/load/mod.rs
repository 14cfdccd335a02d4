//! Pipelines loaded at run time: the front end's checks, and then those against what is compiled in.

mod fit;
mod link;

use crate::pass::Level;
use crate::pipeline::{Definition, Input, Origin, Registry};
use pipeline_dsl::internal::{Compilation, Diagnostic, DiskLoader, Library, Request, Root, compile};
use pipeline_outline::{Outline, did_you_mean};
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
        Ok(self.load_origin(Origin::new(Input::Text("<text>".to_owned(), text.to_owned()), name))?.0)
    }

    /// [`load`](Self::load), with the file's warnings as text to show. That is empty if there are none.
    pub fn load_with_warnings(&self, file: &Path, name: &str) -> Result<(Definition<L>, String), LoadError> {
        self.load_origin(Origin::new(Input::File(file.to_owned()), name))
    }

    /// Loads the pipeline or target `name` from one of the program's own files, such as one of `Builder::ship`, and
    /// applies extensions to it. It also gives their warnings, as text to show.
    pub fn load_own(
        &self,
        file: &str,
        name: &str,
        extensions: &[(PathBuf, String)],
    ) -> Result<(Definition<L>, String), LoadError> {
        self.load_origin(Origin::new(Input::Own(file.to_owned()), name).with_files(extensions))
    }

    /// Applies the extension `name` of a `.pipeline` file to a definition, as `--with` does. The result can be
    /// extended again.
    ///
    /// The definition is one that was loaded, or one that is compiled in from this registry's files. Its files are
    /// read again. What the extension's file imports and does not have beside it, it takes from those.
    pub fn extend(
        &self,
        definition: &Definition<L>,
        file: impl AsRef<Path>,
        name: &str,
    ) -> Result<Definition<L>, LoadError> {
        Ok(self.extend_with_warnings(definition, &[(file.as_ref().to_owned(), name.to_owned())])?.0)
    }

    /// The same from text, which messages call `file`.
    pub fn extend_text(
        &self,
        definition: &Definition<L>,
        file: &str,
        text: &str,
        name: &str,
    ) -> Result<Definition<L>, LoadError> {
        let mut origin = self.extended(&definition.outline, definition.origin.as_deref(), &[])?;
        origin.with.push((Input::Text(file.to_owned(), text.to_owned()), name.to_owned()));
        Ok(self.load_origin(origin)?.0)
    }

    /// [`extend`](Self::extend) for several extensions in order, each with its file. It also gives the warnings, as
    /// text to show.
    pub fn extend_with_warnings(
        &self,
        definition: &Definition<L>,
        extensions: &[(PathBuf, String)],
    ) -> Result<(Definition<L>, String), LoadError> {
        self.load_origin(self.extended(&definition.outline, definition.origin.as_deref(), extensions)?)
    }

    /// What to load for a pipeline with further extensions.
    pub(crate) fn extended(
        &self,
        outline: &Outline,
        origin: Option<&Origin>,
        extensions: &[(PathBuf, String)],
    ) -> Result<Origin, LoadError> {
        let origin = origin.cloned().or_else(|| self.own_origin(outline)).ok_or_else(|| {
            LoadError(format!(
                "cannot extend `{}`: its file is not in this program's registry\n\
                 Its author can pass the `registry` that was generated with it",
                outline.name
            ))
        })?;
        Ok(origin.with_files(extensions))
    }

    /// Which of the registry's files has a compiled-in pipeline. The name alone could be that of another crate's.
    fn own_origin(&self, outline: &Outline) -> Option<Origin> {
        let namesakes = || {
            let Compilation { sources, program, .. } = self.compile_own_files();
            let namesakes = program.pipelines.iter().filter(|pipeline| pipeline.decl.name == outline.name);
            namesakes.map(|pipeline| sources[pipeline.decl.span.file].name.clone()).collect::<Vec<_>>()
        };
        // Most are in the file of their name, and then the other files need not be read.
        let likely = format!("{}.pipeline", outline.name);
        let likely = self.sources.iter().any(|&(file, _)| file == likely).then_some(likely);
        let files = likely.into_iter().chain(std::iter::once_with(namesakes).flatten());
        files.map(|file| Origin::new(Input::Own(file), &outline.name)).find(|origin| {
            let program = self.compile_origin(origin).program;
            let expansion = program.pipeline(&outline.name).and_then(|found| found.expansion.as_ref());
            expansion.is_some_and(|found| outward_form(&found.outline).eq(outward_form(outline)))
        })
    }

    /// For each extension of `origin`, whether it is for that pipeline. Errors are left for the load to report.
    #[cfg(feature = "driver")]
    pub(crate) fn fitting(&self, origin: &Origin) -> Vec<bool> {
        let program = self.compile_origin(origin).program;
        let expansion = program.pipeline(&origin.name).and_then(|found| found.expansion.as_ref());
        let fitting = expansion.map(|expansion| program.fitting(expansion));
        fitting.filter(|fitting| fitting.len() == origin.with.len()).unwrap_or(vec![true; origin.with.len()])
    }

    /// `name`, and then what it extends, nearest first.
    #[cfg(feature = "driver")]
    pub(crate) fn lineage(&self, file: &Path, name: &str) -> Vec<String> {
        let program = self.compile(vec![Root::File(file.to_owned())], name, &[]).program;
        let parent = |child: &pipeline_dsl::internal::Pipeline| Some(&program.pipelines[child.parent?]);
        let ancestors =
            std::iter::successors(program.pipeline(name).and_then(parent), |&child| parent(child));
        std::iter::once(name)
            .chain(ancestors.map(|found| found.decl.name.as_str()))
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn load_origin(&self, origin: Origin) -> Result<(Definition<L>, String), LoadError> {
        let (task, name) = (origin.task(), origin.name.as_str());
        let refuse = |why: String| LoadError(format!("cannot {task}{}", why.trim_end()));
        let mut compilation = self.compile_origin(&origin);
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
                let (outline, origin) = (Arc::new(found.outline), Some(Arc::new(origin)));
                Ok((Definition { outline, root: self.root, files, origin }, rendered))
            }
            None => Err(refuse(format!("\n\n{rendered}"))),
        }
    }

    fn compile_origin(&self, Origin { input, name, with }: &Origin) -> Compilation {
        self.compile(vec![input.root()], name, with)
    }

    fn compile(&self, roots: Vec<Root>, only: &str, with: &[(Input, String)]) -> Compilation {
        // A pass that an extension takes out of its one target would be reported as one that nothing reaches.
        let and_own = with.is_empty();
        let with = with.iter().map(|(input, name)| (input.root(), name.clone())).collect();
        let files = self.sources.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        let libraries = vec![Library { files, ..Library::default() }];
        let only = Some(only.to_owned());
        let request = Request { roots, libraries, only, and_own, with, ..Request::default() };
        compile(&request, &mut DiskLoader::default())
    }

    /// The declarations of the program's own files, with their bindings.
    fn compile_own_files(&self) -> Compilation {
        self.compile(self.sources.iter().map(|&(name, _)| Root::Library(name.to_owned())).collect(), "", &[])
    }
}

impl Input {
    fn root(&self) -> Root {
        match self.clone() {
            Self::File(file) => Root::File(file),
            Self::Text(name, text) => Root::Text { name, text, base: PathBuf::new() },
            Self::Own(file) => Root::Library(file),
        }
    }
}

impl Origin {
    fn new(input: Input, name: &str) -> Self {
        Self { input, name: name.to_owned(), with: Vec::new() }
    }

    fn with_files(mut self, extensions: &[(PathBuf, String)]) -> Self {
        self.with.extend(extensions.iter().map(|(file, name)| (Input::File(file.clone()), name.clone())));
        self
    }

    /// What loading it is, to follow "cannot".
    fn task(&self) -> String {
        let extensions: Vec<&str> = self.with.iter().map(|(_, name)| name.as_str()).collect();
        match &self.input {
            _ if !extensions.is_empty() => format!("apply `{}` to `{}`", extensions.join("`, `"), self.name),
            Input::File(file) => format!("load `{}` from `{}`", self.name, file.display()),
            Input::Text(..) | Input::Own(_) => format!("load `{}` from the text", self.name),
        }
    }
}

/// What two compilations of one pipeline share, though they number its declarations and name its files differently.
fn outward_form(outline: &Outline) -> impl Iterator<Item = (&str, usize)> {
    outline.steps.iter_enumerated().map(|(id, step)| (outline.step_name(id), step.body.len()))
}

fn no_such_pipeline(compilation: &Compilation, name: &str) -> String {
    let names: Vec<&str> =
        compilation.program.pipelines.iter().map(|found| found.spellings[0].as_str()).collect();
    if names.is_empty() {
        return ": it has no pipeline or target".to_owned();
    }
    let prefixed = compilation.program.pipelines.iter().find(|found| found.decl.name == name);
    let hint = did_you_mean(prefixed.map_or(name, |found| &found.spellings[0]), names.iter().copied());
    format!(": it has no such pipeline or target{hint}\nThe choices are: {}", names.join(", "))
}
