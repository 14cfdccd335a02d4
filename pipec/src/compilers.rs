//! Finds the files that are compiled into installed compilers, by asking each for `--export-pipelines`.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use pipeline_dsl::internal::{
    Code, Compilation, Diagnostic, DiskLoader, Library, Request, Root, compile, did_you_mean,
};
use tempfile::TempDir;

use crate::files;

/// Lists the programs to ask, as `PATH` lists folders. A file cannot name one, so opening a file runs nothing new.
const VARIABLE: &str = "PIPEC_COMPILERS";
const OURS: [&str; 4] = ["pipe-llc", "pipe-opt", "pipe-clif", "pipe-cc"];

/// Each program, and its answer once it has been asked.
pub struct Compilers(Vec<(PathBuf, OnceCell<Option<Export>>)>);

struct Export {
    /// It has the program's name.
    library: Library,
    /// Where an editor can open the files, for as long as this lives.
    folder: TempDir,
}

impl Default for Compilers {
    fn default() -> Self {
        let programs: Vec<PathBuf> = match env::var_os(VARIABLE) {
            Some(list) => env::split_paths(&list).collect(),
            None => OURS.map(PathBuf::from).into(),
        };
        Self(programs.into_iter().map(|program| (program, OnceCell::new())).collect())
    }
}

impl Compilers {
    /// If `own`, which `request` gave, lacks an import: the same with the files of the compiler that supplies the most.
    pub fn complete(&self, mut own: Compilation, request: &Request, loader: &mut DiskLoader) -> Compilation {
        let lacking =
            |compilation: &Compilation| compilation.diagnostics.iter().filter(|it| is_lost(it)).count();
        let mut exports =
            self.0.iter().filter_map(|(program, answer)| answer.get_or_init(|| ask(program)).as_ref());
        let mut asked = Vec::new();
        while lacking(&own) > 0
            && let Some(export) = exports.next()
        {
            let with_export = export.compile(request, loader);
            if lacking(&with_export) < lacking(&own) {
                own = with_export;
            }
            asked.push(&export.library);
        }
        for lost in own.diagnostics.iter_mut().filter(|it| is_lost(it)) {
            let path = lost.span().map_or("", |span| own.sources.text(span).trim_matches('"'));
            lost.notes.extend(asked.iter().find_map(|library| {
                let hint = did_you_mean(path, library.files.iter().map(|(name, _)| name.as_str()))?;
                Some(format!("of the files in `{}`, {hint}", library.name))
            }));
        }
        if let Some(Root::File(root)) = request.roots.first()
            && !root.exists()
            && let Some(error) = own.diagnostics.iter_mut().find(|it| it.code == Code::Unreadable)
            && let Some(library) = exports
                .map(|export| &export.library)
                .find(|library| library.files.iter().any(|(name, _)| Path::new(name) == root))
        {
            error.helps.push(format!(
                "for the compiler's own file, write `{}/{}`",
                library.name,
                root.display()
            ));
        }
        own
    }

    /// Compiles a root that is written `PROGRAM/FILE`, unless that is on disk.
    pub fn compile_own_file(&self, file: &Path, request: &Request) -> Option<Compilation> {
        let (first, _) = file.to_str().filter(|_| !file.exists())?.split_once('/')?;
        let (program, answer) = self.0.iter().find(|(program, _)| name_of(program) == Some(first))?;
        let request = Request { roots: vec![Root::Library(file.display().to_string())], ..request.clone() };
        Some(answer.get_or_init(|| ask(program)).as_ref()?.compile(&request, &mut DiskLoader::default()))
    }
}

impl Export {
    fn compile(&self, request: &Request, loader: &mut DiskLoader) -> Compilation {
        let mut request = request.clone();
        request.libraries.push(self.library.clone());
        let mut compilation = compile(&request, loader);
        let on_disk = |(name, _): &(String, String)| {
            (Path::new(&self.library.name).join(name), self.folder.path().join(name))
        };
        let mut on_disk: HashMap<_, _> = self.library.files.iter().map(on_disk).collect();
        for file in compilation.sources.iter_mut().filter(|file| file.library.is_some()) {
            file.path = on_disk.remove(Path::new(&file.name));
        }
        compilation
    }
}

fn is_lost(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == Code::Unreadable && diagnostic.span().is_some()
}

fn name_of(program: &Path) -> Option<&str> {
    program.file_stem()?.to_str()
}

/// `None` if the program is not installed, or is no such compiler.
fn ask(program: &Path) -> Option<Export> {
    let name = name_of(program)?.to_owned();
    let folder = tempfile::Builder::new().prefix(&format!("{name}-")).tempdir().ok()?;
    let run = |program: &Path| Command::new(program).arg("--export-pipelines").arg(folder.path()).output();
    // An editor may have the whole path of `pipec`, and not its folder on the `PATH`.
    let ran = run(program).or_else(|_| run(&env::current_exe()?.with_file_name(program)));
    ran.ok().filter(|output| output.status.success())?;
    let read = |path: &PathBuf| {
        Some((path.strip_prefix(&folder).ok()?.to_str()?.to_owned(), files::read(path).ok()?))
    };
    let files = files::pipelines_under(folder.path()).ok()?.iter().map(read).collect::<Option<_>>()?;
    Some(Export { library: Library { label: name.clone(), name, files }, folder })
}
