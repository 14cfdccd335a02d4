use std::path::{Path, PathBuf};
use std::process::Command;

use pipeline_cranelift::{Error, Module, Target};
use pipeline_runtime::Settings;

pub const LEVELS: [&str; 4] = ["O0", "O1", "O2", "O3"];
pub const ARCHITECTURES: [&str; 4] = ["x86_64", "aarch64", "riscv64", "s390x"];

/// For x86_64 with `--set f16=legal`, Cranelift panics on this.
pub const PANICS: &str =
    "function %less(f16, f16) -> i8 {\nblock0(v0: f16, v1: f16):\nv2 = fcmp lt v0, v1\nreturn v2\n}";

pub fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

pub fn clif_files(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> =
        files.filter(|path| path.extension().is_some_and(|e| e == "clif")).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}

pub fn try_compile(text: &str, triple: Option<&str>, level: &str) -> Result<(Module, Target), Error> {
    let mut module = Module::parse("test.clif", text)?;
    let target = Target::new(&module, triple)?;
    pipeline_cranelift::compile(&mut module, &target, &Settings::new().with("opt", level))?;
    Ok((module, target))
}

/// Compiles for the host.
#[track_caller]
pub fn compile(text: &str, level: &str) -> (Module, Target) {
    try_compile(text, None, level).unwrap_or_else(|error| panic!("-{level}: {error}\n{text}"))
}

/// The IR of one function, as text.
pub fn body(module: &Module, symbol: &str) -> String {
    module.functions().iter().find(|function| function.symbol() == symbol).unwrap().ir.to_string()
}

/// What a command did.
#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn fails_with(self, expected: &[&str]) -> Self {
        assert_eq!(self.status, Some(1), "{self:?}");
        test_support::assert_has(&self.stderr, expected);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self
    }
}

/// A temporary folder to run commands in. It starts with copies of the examples.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for path in clif_files(&example("")) {
            std::fs::copy(&path, folder.path(path.file_name().unwrap())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Runs a shell command, with `pipe-clif` on the path.
    pub fn run(&self, command: &str) -> Ran {
        let programs = Path::new(env!("CARGO_BIN_EXE_pipe-clif")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let output =
            Command::new("sh").args(["-c", command]).env("PATH", path).current_dir(&self.0).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// An anchor for each pass that runs at `-O2`.
    pub fn anchors(&self) -> Vec<String> {
        let pipeline = self.run("pipe-clif --print-pipeline=llvm --target x86_64").ok().stdout;
        let steps =
            pipeline.trim().split([',', ')']).filter_map(|step| step.rsplit('(').next()?.split('<').next());
        let names: Vec<&str> = steps.filter(|name| !name.is_empty()).collect();
        let number = |index: usize| names[..=index].iter().filter(|&&name| name == names[index]).count();
        (0..names.len()).map(|index| format!("'{}[{}]'", names[index], number(index))).collect()
    }
}
