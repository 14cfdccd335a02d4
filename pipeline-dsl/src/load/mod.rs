//! Follows imports from the root files, and parses each file once.

mod loader;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

pub use loader::{DiskLoader, Loader, MemoryLoader};

use self::loader::normalize;
use crate::diagnostic::{Code, Diagnostic, Reporter, did_you_mean, word_list};
use crate::limits;
use crate::program::{Import, Program};
use crate::source::{FileId, SourceFile, SourceMap, Span};
use crate::syntax::{self, ast};

/// What to compile.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The files. They make one program, with one set of names.
    pub roots: Vec<Root>,
    /// The folders where imports are looked for, after the importing file's own.
    pub include_paths: Vec<PathBuf>,
    /// Where imports are looked for last.
    pub libraries: Vec<Library>,
    /// Expand and check only the pipeline or target with this name. It is no error if there is none.
    pub only: Option<String>,
    /// With `only`: check all that are not in a library as well, so that the warnings about them are complete.
    pub and_own: bool,
    /// Extensions, each with its file and its name there. With `only`, they are applied to that one, in order.
    pub with: Vec<(Root, String)>,
}

impl Request {
    /// A request for one root and nothing else.
    pub fn new(root: Root) -> Self {
        Self { roots: vec![root], ..Self::default() }
    }
}

/// A file that is asked for.
#[derive(Clone, Debug)]
pub enum Root {
    /// A file from the loader. Messages show the path as it is given here.
    File(PathBuf),
    /// Text that is in no file.
    Text {
        /// What messages call it.
        name: String,
        /// The text.
        text: String,
        /// The folder that its imports are relative to.
        base: PathBuf,
    },
    /// A file of one of the request's libraries, named as an import would name it.
    Library(String),
}

/// Files that ship in a crate, or are compiled into a program.
#[derive(Clone, Debug, Default)]
pub struct Library {
    /// The name for `import "NAME/FILE"`: the crate's, in which `-` and `_` are the same.
    pub name: String,
    /// Anything; each of its files has this as [`SourceFile::library`].
    pub label: String,
    /// Each file's name, which may have folders, and its text.
    pub files: Vec<(String, String)>,
}

/// The files of a program.
pub(crate) struct Loaded {
    pub sources: SourceMap,
    /// Has its files, roots and imports.
    pub program: Program,
    /// The file and the name of each extension that was asked for.
    pub with: Vec<(FileId, String)>,
    /// Each file, after those that it imports.
    pub order: Vec<FileId>,
    /// Whether some text was not read, so that any name may be declared there.
    pub incomplete: bool,
}

pub(crate) fn load(request: &Request, loader: &mut dyn Loader, reporter: &mut Reporter) -> Loaded {
    let out = Loaded {
        sources: SourceMap::default(),
        program: Program::default(),
        with: Vec::new(),
        order: Vec::new(),
        incomplete: false,
    };
    let (known, open) = (HashMap::new(), Vec::new());
    let (tokens_left, bytes_read, of_roots) = (limits::TOKENS, 0, 0);
    let mut walk = Walk { request, loader, reporter, out, known, open, tokens_left, bytes_read, of_roots };
    for root in &request.roots {
        if let Some(file) = walk.root(root).filter(|file| !walk.out.program.roots.contains(file)) {
            walk.out.program.roots.push(file);
        }
    }
    walk.of_roots = walk.out.program.files.len();
    for (root, name) in &request.with {
        let file = walk.extension_file(root);
        walk.out.with.extend(file.map(|file| (file, name.clone())));
    }
    walk.out
}

/// What tells files apart.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Disk(PathBuf),
    Library { library: usize, file: usize },
}

/// What a file's imports are relative to.
enum Folder {
    Disk(PathBuf),
    Library(usize, PathBuf),
}

struct Found {
    identity: Identity,
    name: String,
    folder: Folder,
    /// Whether it was found beside the importing file.
    is_beside: bool,
}

struct Walk<'a> {
    request: &'a Request,
    loader: &'a mut dyn Loader,
    reporter: &'a mut Reporter,
    out: Loaded,
    known: HashMap<Identity, FileId>,
    /// The files whose imports are being followed, outermost first.
    open: Vec<FileId>,
    tokens_left: usize,
    bytes_read: usize,
    /// How many files the roots have, once they are all read and the extensions' files follow.
    of_roots: usize,
}

impl Walk<'_> {
    fn root(&mut self, root: &Root) -> Option<FileId> {
        match root {
            Root::File(path) => match self.on_disk(path) {
                Ok(found) => self.visit(found, None),
                Err(error) => self.fail(unreadable(path, &error), None),
            },
            Root::Text { name, text, base } => {
                Some(self.add(name, None, text.clone().into_bytes(), &Folder::Disk(base.clone())))
            }
            Root::Library(name) => self.import(name, None, None).map(|(file, _)| file),
        }
    }

    /// An extension's file that is not on disk may be one of the roots' or of a library.
    fn extension_file(&mut self, root: &Root) -> Option<FileId> {
        if let Root::File(path) = root
            && self.on_disk(path).is_err_and(|error| is_absent(&error))
            && let Some(path) = path.to_str()
            && (self.roots_file(path).is_some() || !self.in_libraries(path).is_empty())
        {
            return self.import(path, None, None).map(|(file, _)| file);
        }
        self.root(root)
    }

    /// The files of the roots whose names end in `path`.
    fn roots_files(&self, path: &Path) -> impl Iterator<Item = (FileId, &SourceFile)> {
        let (files, path) = (self.out.sources.iter().take(self.of_roots), normalize(path));
        files.filter(move |(_, file)| path.file_name().is_some() && Path::new(&file.name).ends_with(&path))
    }

    fn roots_file(&self, path: &str) -> Option<FileId> {
        let mut files = self.roots_files(Path::new(path));
        files.next().filter(|_| files.next().is_none()).map(|(file, _)| file)
    }

    fn import(&mut self, path: &str, from: Option<&Folder>, span: Option<Span>) -> Option<(FileId, bool)> {
        let found = self.find(path, from);
        // An extension is for the target's own `codegen.pipeline`, wherever that came from.
        if !matches!(from, Some(Folder::Library(..)))
            && !found.as_ref().is_ok_and(|found| found.is_beside)
            && let Some(file) = self.roots_file(path)
        {
            return Some((file, false));
        }
        match found {
            Ok(found @ Found { is_beside, .. }) => Some((self.visit(found, span)?, is_beside)),
            Err(error) => self.fail(*error, span).map(|file| (file, false)),
        }
    }

    fn find(&mut self, path: &str, from: Option<&Folder>) -> Result<Found, Box<Diagnostic>> {
        let mut tried = Vec::new();
        match from {
            Some(Folder::Disk(folder)) => {
                for (index, folder) in std::iter::once(folder).chain(&self.request.include_paths).enumerate()
                {
                    let candidate = folder.join(path);
                    match self.on_disk(&candidate) {
                        Ok(found) => return Ok(Found { is_beside: index == 0, ..found }),
                        Err(error) if is_absent(&error) => tried.push(candidate.display().to_string()),
                        Err(error) => return Err(unreadable(&candidate, &error).into()),
                    }
                }
            }
            Some(Folder::Library(library, folder)) => {
                let in_own = |path: &Path| self.in_library(*library, path);
                if let Some(found) = in_own(&folder.join(path)).or_else(|| in_own(Path::new(path))) {
                    return Ok(found);
                }
            }
            None => {}
        }
        let mut matches = self.in_libraries(path);
        if matches.len() > 1 {
            let names = word_list(matches.iter().map(|found| found.name.as_str()), "or");
            let error = Diagnostic::new(Code::Unreadable, format!("several libraries have a file `{path}`"));
            return Err(error.help(format!("write {names}")).into());
        }
        // A macro's items import from the crate's folder, and shipped names lack the folders that all files share.
        let shortened = || {
            let Some(&Folder::Library(library, _)) = from else { return None };
            path.match_indices('/').find_map(|(at, _)| self.in_library(library, Path::new(&path[at + 1..])))
        };
        matches.pop().or_else(shortened).ok_or_else(|| self.not_found(path, &tried).into())
    }

    fn not_found(&self, path: &str, tried: &[String]) -> Diagnostic {
        let mut error = Diagnostic::new(Code::Unreadable, format!("cannot find `{path}`"));
        if !tried.is_empty() {
            error = error.note(format!("looked for {}", word_list(tried.iter().map(String::as_str), "and")));
        }
        let shipped = || {
            self.request.libraries.iter().flat_map(|library| &library.files).map(|(name, _)| name.as_str())
        };
        if shipped().next().is_some() {
            error = error.note(format!("the libraries have {}", word_list(shipped(), "and")));
        }
        error.help(match did_you_mean(path, shipped()) {
            Some(help) => help,
            // Only a shipped file's imports are not looked for on disk.
            None if tried.is_empty() && shipped().next().is_some() => {
                "if the file ships in another crate, add that crate as a library".into()
            }
            None => {
                "a path is relative to the importing file, or else to an include path, such as pipec's `-I`"
                    .into()
            }
        })
    }

    fn on_disk(&mut self, path: &Path) -> io::Result<Found> {
        let canonical = self.loader.canonicalize(path)?;
        // The short spelling is for messages, and is used only if links do not make it another file.
        let short = normalize(path);
        let is_same = short == path || self.loader.canonicalize(&short).is_ok_and(|other| other == canonical);
        let path =
            if is_same && path.components().any(|part| part.as_os_str() == "..") { &short } else { path };
        // The imports of a linked file are beside the real one.
        let folder = path.parent().unwrap_or(Path::new(""));
        let real_folder = canonical.parent().unwrap_or(Path::new(""));
        let is_link = self.loader.canonicalize(&folder.join(".")).is_ok_and(|folder| folder != real_folder);
        let folder = Folder::Disk(if is_link { real_folder } else { folder }.to_owned());
        Ok(Found {
            identity: Identity::Disk(canonical),
            name: path.display().to_string(),
            folder,
            is_beside: false,
        })
    }

    fn in_library(&self, library: usize, path: &Path) -> Option<Found> {
        let path = normalize(path);
        let files = &self.request.libraries[library].files;
        let position = |spell: fn(&Path) -> PathBuf| {
            files.iter().position(|(name, _)| spell(&normalize(Path::new(name))) == spell(&path))
        };
        // A program's registry is one library, in which another crate's files are under that crate's name.
        let file = position(Path::to_owned).or_else(|| position(with_plain_crate_name))?;
        let path = normalize(Path::new(&files[file].0));
        let name = Path::new(&self.request.libraries[library].name).join(&path).display().to_string();
        let folder = Folder::Library(library, path.parent().unwrap_or(Path::new("")).to_owned());
        Some(Found { identity: Identity::Library { library, file }, name, folder, is_beside: false })
    }

    /// The library files that a path can mean: by their whole name, or else by its end.
    fn in_libraries(&self, path: &str) -> Vec<Found> {
        let libraries = &self.request.libraries;
        let is_called =
            |library: &Library, name: &str| library.name.replace('-', "_") == name.replace('-', "_");
        let named = path.split_once('/').filter(|(first, _)| libraries.iter().any(|l| is_called(l, first)));
        let path = normalize(Path::new(named.map_or(path, |(_, rest)| rest)));
        let mut matches = Vec::new();
        for (index, library) in libraries.iter().enumerate() {
            // A library that reaches the request by two ways is still one.
            let is_repeat =
                libraries[..index].iter().any(|l| l.name == library.name && l.files == library.files);
            if is_repeat || named.is_some_and(|(name, _)| !is_called(library, name)) {
                continue;
            }
            match self.in_library(index, &path) {
                Some(found) => matches.push(found),
                None => {
                    let names = library.files.iter().map(|(name, _)| Path::new(name));
                    let by_end = names.filter(|name| path.file_name().is_some() && name.ends_with(&path));
                    matches.extend(by_end.filter_map(|name| self.in_library(index, name)));
                }
            }
        }
        matches
    }

    fn visit(&mut self, found: Found, import: Option<Span>) -> Option<FileId> {
        if let Some(&file) = self.known.get(&found.identity) {
            if let (Some(start), Some(span)) = (self.open.iter().position(|&open| open == file), import) {
                let cycle = self.open[start..].iter().chain([&file]);
                let names: Vec<&str> = cycle.map(|&file| self.out.sources[file].name.as_str()).collect();
                self.reporter.report(
                    Diagnostic::new(Code::ImportCycle, format!("`{}` imports itself", names[0]))
                        .at(span, "this closes the cycle")
                        .note(format!("the cycle is {}", names.join(" -> ")))
                        .help("move what the files share to one that imports none of them"),
                );
            }
            return Some(file);
        }
        if let Some(span) = import.filter(|_| self.open.len() > limits::NESTING) {
            return self.fail(limits::too_deep("imports", span), None);
        }
        if self.known.len() >= limits::FILES {
            return self.fail(Diagnostic::new(Code::Limit, "more than 10,000 files are imported"), import);
        }
        let bytes = match &found.identity {
            Identity::Library { library, file } => {
                self.request.libraries[*library].files[*file].1.clone().into_bytes()
            }
            Identity::Disk(path) => match self.loader.read(path) {
                Ok(bytes) => bytes,
                Err(error) => return self.fail(unreadable(Path::new(&found.name), &error), import),
            },
        };
        // To an extension, a copy of one of the target's files is that file.
        let name = Path::new(Path::new(&found.name).file_name().unwrap_or_default());
        let original = self.roots_files(name).find(|(_, file)| file.text.as_bytes() == bytes);
        if let Some(file) = original.map(|(file, _)| file) {
            if let (Identity::Disk(path), Some(source)) =
                (&found.identity, self.out.sources.iter_mut().nth(file.0 as usize))
            {
                source.path.get_or_insert_with(|| path.clone());
            }
            self.known.insert(found.identity, file);
            return Some(file);
        }
        self.bytes_read += bytes.len();
        if self.bytes_read > limits::PROGRAM_BYTES {
            return self
                .fail(Diagnostic::new(Code::Limit, "all files together are larger than 32 MiB"), import);
        }
        Some(self.add(&found.name, Some(found.identity), bytes, &found.folder))
    }

    fn add(&mut self, name: &str, identity: Option<Identity>, bytes: Vec<u8>, folder: &Folder) -> FileId {
        let file = FileId(self.out.program.files.len() as u32);
        let text = std::str::from_utf8(&bytes).map_err(|error| error.valid_up_to());
        let (mut source, fault) = match text {
            _ if bytes.len() > limits::FILE_BYTES => {
                let error = Diagnostic::new(Code::Limit, "the file is larger than 16 MiB");
                (
                    SourceFile::new(name, ""),
                    Some(error.help("the limit is for each file; split it, and `import` the parts")),
                )
            }
            Ok(text) => (SourceFile::new(name, text), None),
            // The text up to the fault is kept, to show the place.
            Err(valid) => {
                let error =
                    Diagnostic::new(Code::Encoding, "the file is not UTF-8").help("save the file as UTF-8");
                (SourceFile::new(name, &String::from_utf8_lossy(&bytes[..valid])), Some(error))
            }
        };
        let end = Span::new(file, source.text.len()..source.text.len());
        match &identity {
            Some(Identity::Disk(path)) => source.path = Some(path.clone()),
            Some(Identity::Library { library, .. }) => {
                source.library = Some(self.request.libraries[*library].label.clone())
            }
            None => {}
        }
        let (tree, errors) = syntax::parse_within(
            file,
            if fault.is_none() { &source.text } else { "" },
            &mut self.tokens_left,
        );
        self.out.incomplete |= fault.is_some();
        fault
            .map(|fault| fault.at(end, ""))
            .into_iter()
            .chain(errors)
            .for_each(|error| self.reporter.report(error));
        let lost_import = tree.broken.iter().any(|broken| broken.words.iter().any(|word| word == "import"));
        self.out.incomplete |= tree.truncated || lost_import;

        let imports = tree.items.iter().filter_map(|item| match &item.kind {
            ast::ItemKind::Import { path, alias } => Some((path.clone(), alias.clone())),
            _ => None,
        });
        let imports: Vec<_> = imports.collect();
        self.out.sources.add(source);
        self.out.program.files.push(tree);
        self.known.extend(identity.map(|identity| (identity, file)));
        self.open.push(file);
        for (ast::Name { text: path, span, .. }, alias) in imports {
            if self.reporter.is_full() || self.bytes_read > limits::PROGRAM_BYTES {
                self.out.incomplete = true;
            } else if let Some((file, is_beside)) = self.import(&path, Some(folder), Some(span)) {
                self.out.program.imports.push(Import { path, span, file, alias, is_beside });
            }
        }
        self.open.pop();
        self.out.order.push(file);
        file
    }

    fn fail(&mut self, error: Diagnostic, import: Option<Span>) -> Option<FileId> {
        self.out.incomplete = true;
        self.reporter.report(match import {
            Some(span) => error.at(span, ""),
            None => error,
        });
        None
    }
}

fn with_plain_crate_name(path: &Path) -> PathBuf {
    match path.to_str().and_then(|path| path.split_once('/')) {
        Some((name, rest)) => Path::new(&name.replace('-', "_")).join(rest),
        None => path.to_owned(),
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let reason = if is_absent(error) { "there is no such file".into() } else { error.to_string() };
    Diagnostic::new(Code::Unreadable, format!("cannot read `{}`: {reason}", path.display()))
}
