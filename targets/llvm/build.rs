//! Compiles the C++ layer against LLVM 22, and the `.pipeline` files to Rust.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const INSTALL: &str = "pipeline-llvm needs LLVM 22 with its headers, and a C++ compiler.
On Debian or Ubuntu: apt-get install llvm-22-dev g++
Elsewhere, set LLVM_CONFIG to the path of LLVM 22's llvm-config.";

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=cpp");
    // docs.rs has no LLVM, and documentation links nothing.
    if env::var_os("DOCS_RS").is_none() {
        compile_layer(&LlvmConfig::find()?)?;
    }
    // Each step is an `LlvmPass`, so a struct for each block of each back end would gain nothing.
    pipeline_dsl::Builder::new().file("pipelines/all.pipeline").typed(false).export(true).generate()?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("backends.rs"), backends()?)?)
}

/// The enum `Backend`, and a table by which a triple finds its back end without decoding any other.
fn backends() -> Result<String, Box<dyn Error>> {
    let between = |line: &str, start: &str, end: &str| {
        Some(line.trim().strip_prefix(start)?.strip_suffix(end)?.to_owned())
    };
    let (mut variants, mut all, mut table) = (String::new(), String::new(), String::new());
    for line in fs::read_to_string("pipelines/all.pipeline")?.lines() {
        let Some(name) = between(line, "import \"", ".pipeline\";") else { continue };
        let file = fs::read_to_string(format!("pipelines/{name}.pipeline"))?;
        let listed = file.lines().find_map(|line| between(line, "set architectures = \"", "\";"));
        let listed = listed.ok_or(format!("{name}.pipeline lacks a line `set architectures = \"…\";`"))?;
        let variant = name[..1].to_uppercase() + &name[1..];
        variants += &format!("    /// `{name}`, for {}.\n    {variant},\n", listed.replace(' ', ", "));
        all += &format!("Self::{variant}, ");
        table += &format!("    ({name:?}, &{:?}),\n", listed.split(' ').collect::<Vec<_>>());
    }
    Ok(format!(
        "/// One of LLVM's back ends. Each is the target of that name in the `.pipeline` file of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {{\n{variants}}}

impl Backend {{
    /// Every back end.
    pub const ALL: &'static [Self] = &[{all}];
}}

const STOCK: &[(&str, &[&str])] = &[\n{table}];\n"
    ))
}

fn compile_layer(llvm: &LlvmConfig) -> Result<(), Box<dyn Error>> {
    let headers = llvm.ask(&["--includedir"])?;
    if !Path::new(&headers).join("llvm/Pass.h").exists() {
        return Err(format!("{headers} does not hold LLVM's headers.\n{INSTALL}").into());
    }
    if llvm.ask(&["--has-rtti"])? != "YES" {
        return Err(format!("this LLVM was built without LLVM_ENABLE_RTTI.\n{INSTALL}").into());
    }

    // Nearly all the time goes into LLVM's headers, so the files are compiled as one.
    let mut files: Vec<PathBuf> =
        fs::read_dir("cpp")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "cpp"));
    files.sort();
    let layer = PathBuf::from(env::var("OUT_DIR")?).join("layer.cpp");
    fs::write(
        &layer,
        files.iter().map(|file| format!("#include \"{}\"\n", file.display())).collect::<String>(),
    )?;

    let mut compiler = cc::Build::new();
    compiler.cpp(true).file(layer).include(".").flag("-isystem").flag(&headers).debug(false);
    for flag in llvm.ask(&["--cxxflags"])?.split_whitespace() {
        if ["-std", "-D", "-f"].iter().any(|start| flag.starts_with(start)) {
            compiler.flag(flag);
        }
    }

    let libraries = llvm.ask(&["--libdir"])?;
    println!("cargo::rustc-link-search=native={libraries}");
    // The loader does not search the folder of an LLVM that is not the system's.
    if env::var_os("LLVM_CONFIG").is_some() {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{libraries}");
    }
    // Before the C++ library, because the loader searches in this order and most symbols are LLVM's.
    for library in llvm.ask(&["--link-shared", "--libs"])?.split_whitespace() {
        println!("cargo::rustc-link-lib=dylib={}", library.trim_start_matches("-l"));
    }
    let object = compile_if_changed(&compiler, &llvm.ask(&["--version"])?)?;
    Ok(cc::Build::new().cpp(true).object(object).try_compile("pipeline_llvm_layer")?)
}

/// Cargo also runs this script when a `.pipeline` file changes, which must not cost a compilation of the C++.
fn compile_if_changed(compiler: &cc::Build, llvm_version: &str) -> Result<PathBuf, Box<dyn Error>> {
    let tool = compiler.try_get_compiler()?;
    let mut inputs = DefaultHasher::new();
    (llvm_version, tool.path(), tool.args()).hash(&mut inputs);
    for entry in fs::read_dir("cpp")? {
        fs::read(entry?.path())?.hash(&mut inputs);
    }
    let object = PathBuf::from(env::var("OUT_DIR")?).join("layer.o");
    let (stamp, inputs) = (object.with_extension("inputs"), inputs.finish().to_string());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&inputs) {
        let made = compiler.try_compile_intermediates().map_err(|error| format!("{error}\n{INSTALL}"))?;
        fs::rename(&made[0], &object)?;
        fs::write(stamp, inputs)?;
    }
    Ok(object)
}

struct LlvmConfig(PathBuf);

impl LlvmConfig {
    fn find() -> Result<Self, String> {
        let candidates = match env::var_os("LLVM_CONFIG") {
            Some(path) => vec![PathBuf::from(path)],
            None => vec!["llvm-config-22".into(), "llvm-config".into()],
        };
        let tried: Vec<String> = candidates.iter().map(|path| path.display().to_string()).collect();
        candidates
            .into_iter()
            .map(Self)
            .find(|config| config.ask(&["--version"]).is_ok_and(|version| version.starts_with("22.")))
            .ok_or_else(|| format!("found no LLVM 22 through {}.\n{INSTALL}", tried.join(" or ")))
    }

    fn ask(&self, question: &[&str]) -> Result<String, String> {
        let output =
            Command::new(&self.0).args(question).output().ok().filter(|output| output.status.success());
        let output = output
            .ok_or_else(|| format!("`{} {}` failed.\n{INSTALL}", self.0.display(), question.join(" ")))?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}
