//! The way in for build scripts.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use proc_macro2::{Span, TokenStream};

use crate::compile::{Compilation, compile};
use crate::emit::{self, Items};
use crate::load::{DiskLoader, Library, Request, Root};
use crate::source::SourceMap;

const DEFAULT_RUNTIME: &str = "::pipeline_runtime";

/// Compiles `.pipeline` files from a build script.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), pipeline_dsl::BuildError> {
///     pipeline_dsl::Builder::new().file("pipelines/gpu.pipeline").generate()
/// }
/// ```
///
/// The crate then has `include!(concat!(env!("OUT_DIR"), "/gpu.rs"));` where the passes and levels are in scope.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    files: Vec<PathBuf>,
    include_paths: Vec<PathBuf>,
    /// The label of each is its path in Rust.
    libraries: Vec<Library>,
    runtime: Option<String>,
    out_dir: Option<PathBuf>,
    registry: bool,
    untyped: bool,
    export: bool,
    quiet: bool,
}

impl Builder {
    /// A builder with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, relative to the package's folder. `NAME.pipeline` is compiled on its own to `NAME.rs`, which
    /// has a type for each pipeline and target that the file itself declares. A file that declares none, but only
    /// imports, gets the types of what it imports.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// Adds a folder in which imports are looked for, after the importing file's own.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_paths.push(folder.into());
        self
    }

    /// Makes another crate's files importable: `.library("base", base::PIPELINE_FILES)`. The name is the path by
    /// which your code knows that crate, such as `middle::base` for one that is re-exported. Its files' bindings
    /// are looked up from its root.
    pub fn library(mut self, crate_name: &str, files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        self.libraries.push(Library {
            name: crate_name.rsplit("::").next().unwrap_or(crate_name).to_owned(),
            label: crate_name.replace('-', "_"),
            files,
        });
        self
    }

    /// Also generates `registry()` in each file, for pipelines that are loaded at run time. Then every declared
    /// pass needs its Rust type, used or not.
    pub fn registry(mut self, registry: bool) -> Self {
        self.registry = registry;
        self
    }

    /// Whether each pipeline gets its types, as it does by default. With `false` a file gives only `registry()` and
    /// `definition(name)`, and its steps are boxed like those of a loaded pipeline. That costs a dynamic call for each
    /// pass, and makes many large targets far quicker to compile.
    pub fn typed(mut self, typed: bool) -> Self {
        self.untyped = !typed;
        self
    }

    /// Also writes `pipeline_files.rs`. Included at the crate's root, it lets other crates import these files.
    pub fn export(mut self, export: bool) -> Self {
        self.export = export;
        self
    }

    /// The path of `pipeline-runtime` in the generated code, if the dependency is renamed or re-exported.
    pub fn runtime(mut self, path: &str) -> Self {
        self.runtime = Some(path.to_owned());
        self
    }

    /// Whether warnings are passed on to Cargo, as they are by default.
    pub fn warnings(mut self, show: bool) -> Self {
        self.quiet = !show;
        self
    }

    /// Writes to this folder instead of `OUT_DIR`.
    pub fn out_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.out_dir = Some(folder.into());
        self
    }

    /// Checks the files and writes their Rust, or nothing if any has an error. Tells Cargo of the warnings, and to
    /// run the script again when a file or one of its imports changes.
    pub fn generate(&self) -> Result<(), BuildError> {
        let out_dir = self.out_dir.clone().or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let out_dir = out_dir
            .ok_or_else(|| BuildError::new("OUT_DIR is not set: outside a build script, call `out_dir`"))?;
        if self.files.is_empty() {
            return Err(BuildError::new("there is nothing to generate: call `file`"));
        }
        let runtime = rust_path(self.runtime.as_deref().unwrap_or(DEFAULT_RUNTIME))?;
        self.libraries.iter().try_for_each(|library| rust_path(&library.label).map(drop))?;

        let mut outputs: Vec<(PathBuf, String)> = Vec::new();
        let (mut errors, mut all_sources) = (String::new(), SourceMap::default());
        for file in &self.files {
            let compilation = self.compile(file);
            if compilation.has_errors() {
                errors += &compilation.render(false);
                continue;
            }
            let mut name = file.file_stem().unwrap_or_default().to_owned();
            name.push(".rs");
            outputs.push((name.into(), format(tokens(&compilation, runtime.clone(), self.items()))?));
            compilation.sources.iter().for_each(|(_, source)| _ = all_sources.add(source.clone()));
        }
        if !errors.is_empty() {
            return Err(BuildError(errors.trim_end().to_owned()));
        }
        if self.export {
            outputs.push(("pipeline_files.rs".into(), format(emit::export(&all_sources))?));
        }
        for (index, (name, _)) in outputs.iter().enumerate() {
            if outputs[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(BuildError::new(format!(
                    "two files would be written to `{}`: rename one",
                    name.display()
                )));
            }
        }
        outputs.iter().try_for_each(|(name, text)| write(&out_dir.join(name), text))
    }

    fn items(&self) -> Items {
        if self.untyped { Items::Definitions } else { Items::Types { registry: self.registry } }
    }

    fn compile(&self, file: &Path) -> Compilation {
        let (include_paths, libraries) = (self.include_paths.clone(), self.libraries.clone());
        let request = Request { include_paths, libraries, ..Request::new(Root::File(file.to_owned())) };
        let compilation = compile(&request, &mut DiskLoader::default());
        // As it was named, so that pointing a link elsewhere counts as a change too.
        for (_, source) in compilation.sources.iter().filter(|(_, source)| source.path.is_some()) {
            // Cargo reads a line at a time. It runs the script again for a path that does not exist.
            println!("cargo::rerun-if-changed={}", source.name.replace(['\n', '\r'], "?"));
        }
        if !compilation.has_errors() && !self.quiet {
            compilation.render(false).trim_end().lines().for_each(|line| println!("cargo::warning={line}"));
        }
        compilation
    }
}

/// The formatted Rust for a compilation that has no errors, as `pipec gen` shows it.
pub fn generate(compilation: &Compilation) -> Result<String, BuildError> {
    format(tokens(compilation, rust_path(DEFAULT_RUNTIME)?, Items::Types { registry: false }))
}

fn tokens(compilation: &Compilation, runtime: TokenStream, items: Items) -> TokenStream {
    let library = &|label: &str| label.parse().ok();
    let is_type = |tokens: &TokenStream| syn::parse2::<syn::TypePath>(tokens.clone()).is_ok();
    emit::emit(
        compilation,
        &emit::Options { runtime, library, items, span: &|_| Span::call_site(), is_type, is_read: true },
    )
}

fn format(tokens: TokenStream) -> Result<String, BuildError> {
    let file = syn::parse2(tokens).map_err(|error| {
        BuildError::new(format!("the generated Rust does not parse, which is a bug in pipeline-dsl: {error}"))
    })?;
    Ok(format!(
        "// @generated by pipeline-dsl. Edit the .pipeline files instead.\n\n{}",
        prettyplease::unparse(&file)
    ))
}

fn rust_path(path: &str) -> Result<TokenStream, BuildError> {
    let tokens = syn::parse_str::<syn::Path>(path).ok().and_then(|_| path.parse().ok());
    tokens.ok_or_else(|| BuildError::new(format!("`{path}` is not the path of a crate")))
}

/// Replaces a file in one step, so that an interrupted build leaves no half of one.
fn write(path: &Path, text: &str) -> Result<(), BuildError> {
    let partial = path.with_extension("partial");
    fs::write(&partial, text).and_then(|()| fs::rename(&partial, path)).map_err(|error| {
        _ = fs::remove_file(&partial);
        BuildError::new(format!("cannot write `{}`: {error}", path.display()))
    })
}

/// Why nothing was generated. Both `Display` and `Debug` show the diagnostics, so `?` and `unwrap` read well.
pub struct BuildError(String);

impl BuildError {
    fn new(message: impl fmt::Display) -> Self {
        Self(format!("error: {message}"))
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pipelines could not be generated\n\n{}", self.0)
    }
}

impl std::error::Error for BuildError {}
