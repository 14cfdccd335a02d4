//! Finds the files that other crates ship, as a build would, but without building them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pipeline_dsl::internal::{Code, Compilation, DiskLoader, Library, Request, Root, compile, named_files};
use serde_json::Value;

/// The crates that export files, each with its path in Rust and a request that loads them; or why Cargo failed.
type Exports = Result<Vec<(String, Request)>, String>;

/// What Cargo said of each package's folder.
#[derive(Default)]
pub struct Cargo(RefCell<HashMap<PathBuf, Exports>>);

impl Cargo {
    /// Compiles a root that lies at `file`. Cargo is asked only if an import is not found without it.
    pub fn compile(&self, file: &Path, mut request: Request, loader: &mut DiskLoader) -> Compilation {
        let (mut own, file) = (compile(&request, loader), DiskLoader::identity(file));
        let lost = own.diagnostics.iter_mut().find(|it| it.code == Code::Unreadable && it.span().is_some());
        let package = file.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
        let Some((lost, package)) = lost.zip(package) else { return own };
        let mut on_disk = HashMap::new();
        match self.0.borrow_mut().entry(package.to_owned()).or_insert_with(|| exports(package)) {
            Err(why) => lost.notes.push(format!("to search other crates, run `cargo fetch` ({why})")),
            Ok(exports) => exports.iter().for_each(|(path, export)| {
                let name = path.rsplit(':').next().unwrap_or(path);
                let mut library = Library { name: name.to_owned(), label: path.clone(), files: vec![] };
                for (file, source) in named_files(&compile(export, loader).sources, false) {
                    on_disk.insert(Path::new(name).join(&file), source.path.clone());
                    library.files.push((file, source.text.clone()));
                }
                request.libraries.push(library);
            }),
        }
        let mut compilation = if on_disk.is_empty() { own } else { compile(&request, loader) };
        // An editor can go to a shipped file, and no command may overwrite one.
        for file in compilation.sources.iter_mut().filter(|file| file.library.is_some()) {
            file.path = on_disk.remove(Path::new(&file.name)).flatten();
        }
        compilation
    }
}

/// The dependencies of the package in `folder` that export files. One that is not direct goes by the nearest way.
fn exports(folder: &Path) -> Exports {
    // Optional dependencies count too, unless they have never been downloaded.
    let metadata = metadata(folder, &["--all-features"]).or_else(|_| metadata(folder, &[]))?;
    let (packages, nodes) = (by_id(&metadata["packages"]), by_id(&metadata["resolve"]["nodes"]));
    let root = nodes.get(&metadata["resolve"]["root"]).map(|root| (String::new(), *root));
    let (mut queue, mut seen, mut found) = (VecDeque::from_iter(root), HashSet::new(), vec![]);
    while let Some((parent, node)) = queue.pop_front() {
        for dependency in list(&node["deps"]).filter(|dependency| seen.insert(&dependency["name"])) {
            let path = parent.clone() + dependency["name"].as_str().unwrap_or_default();
            queue.push_back((format!("{path}::"), nodes[&dependency["pkg"]]));
            found.extend(export(packages[&dependency["pkg"]]).map(|request| (path, request)));
        }
    }
    Ok(found)
}

/// Loads the files that a package names in `export_pipelines!` or in a build script that exports them.
fn export(package: &Value) -> Option<Request> {
    let folder = Path::new(package["manifest_path"].as_str()?).parent()?;
    let mut code = String::new();
    let is_built = |kind: &Value| !matches!(kind.as_str(), Some("bin" | "test" | "bench" | "example"));
    for target in list(&package["targets"]).filter(|target| is_built(&target["kind"][0])) {
        let text = std::fs::read_to_string(target["src_path"].as_str()?).unwrap_or_default();
        code.extend(text.split("export_pipelines!").skip(1).filter_map(|call| call.split(';').next()));
        code.extend((target["kind"][0] == "custom-build" && text.contains(".export(")).then_some(text));
    }
    let named = |end| code.split('"').filter(move |it| it.ends_with(end)).map(|it| folder.join(it));
    let mut files: Vec<_> = named(".pipeline").filter(|path| path.is_file()).collect();
    if files.is_empty() {
        // A script may compute their names.
        files = code.contains(".export(").then(|| crate::files::pipelines_under(folder))?.ok()?;
    }
    let roots = files.into_iter().map(Root::File).collect();
    let include_paths = named("").filter(|path| path.is_dir()).collect();
    // No pipeline has an empty name, so none is expanded.
    Some(Request { roots, include_paths, only: Some(String::new()), ..Request::default() })
}

/// `--frozen` and the variables keep Cargo and rustup off the network, and from writing any file of the user's.
fn metadata(folder: &Path, flags: &[&str]) -> Result<Value, String> {
    let line = "metadata --frozen --quiet --color=never --format-version=1 --filter-platform=host-tuple";
    let variables = [("CARGO_CACHE_RUSTC_INFO", "0"), ("RUSTUP_AUTO_INSTALL", "0")];
    let mut cargo = Command::new("cargo");
    let ran = cargo.args(line.split(' ')).args(flags).envs(variables).current_dir(folder).output();
    let Output { stdout, stderr, .. } = ran.map_err(|error| format!("cannot run Cargo: {error}"))?;
    serde_json::from_slice(&stdout).map_err(|_| String::from_utf8_lossy(&stderr).lines().take(1).collect())
}

fn by_id(items: &Value) -> HashMap<&Value, &Value> {
    list(items).map(|item| (&item["id"], item)).collect()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
