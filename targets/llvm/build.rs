//! Compiles the C++ layer against LLVM 22, and the `.pipeline` files to Rust.

#[path = "build/clang.rs"]
mod clang;
#[path = "build/llvm.rs"]
mod llvm;
#[path = "build/mirror.rs"]
mod mirror;

use llvm::{INSTALL, Llvm};
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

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
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=clang");
    println!("cargo::rerun-if-changed=src/ffi.rs");
    // docs.rs has no LLVM, and documentation links nothing.
    if env::var_os("DOCS_RS").is_none() {
        compile_layer(&Llvm::find()?)?;
    }
    // Each step is an `LlvmPass`, so a struct for each block of each back end would gain nothing.
    let stock = pipeline_dsl::Builder::new().file("pipelines/stock.pipeline").typed(false).export(true);
    let joined = backend_names()?.into_iter().map(|name| format!("pipelines/compile-{name}.pipeline"));
    joined.fold(stock, pipeline_dsl::Builder::ship).generate()?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("backends.rs"), backends()?)?)
}

fn between(line: &str, start: &str, end: &str) -> Option<String> {
    Some(line.trim().strip_prefix(start)?.strip_suffix(end)?.to_owned())
}

fn backend_names() -> std::io::Result<Vec<String>> {
    let all = fs::read_to_string("pipelines/all.pipeline")?;
    Ok(all.lines().filter_map(|line| between(line, "import \"", ".pipeline\";")).collect())
}

/// The enum `Backend`, and a table by which a triple finds its back end without decoding any other.
fn backends() -> Result<String, Box<dyn Error>> {
    let (mut variants, mut all, mut table) = (String::new(), String::new(), String::new());
    for name in backend_names()? {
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

fn compile_layer(llvm: &Llvm) -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    llvm.link(&out)?;
    let (compiler, version) = (llvm.compiler(&out)?, llvm.ask(&["--version", "--includedir"])?);
    let assertions = mirror::assertions(&fs::read_to_string("src/ffi.rs")?)?;
    let mut archive = cc::Build::new();
    archive.cpp(true).object(compile_folder(compiler.clone(), "cpp", &assertions, &version)?);
    if env::var_os("CARGO_FEATURE_CLANG").is_some() {
        // An object of its own, so that a program which does not use it need not load Clang.
        let border = fs::read_to_string("cpp/clang.h")? + &fs::read_to_string("cpp/text.h")?;
        archive.object(compile_folder(clang::add(llvm, compiler, &out)?, "clang", "", &(version + &border))?);
    }
    Ok(archive.try_compile("pipeline_llvm_layer")?)
}

/// Nearly all the time goes into LLVM's headers, so a folder's files are compiled as one, with `last` at its end.
///
/// Cargo also runs this script when a `.pipeline` file changes, which must not cost a compilation of the C++.
fn compile_folder(
    mut compiler: cc::Build,
    folder: &str,
    last: &str,
    other_inputs: &str,
) -> Result<PathBuf, Box<dyn Error>> {
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.sort();
    let sources = files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "cpp"));
    let whole = sources.map(|file| format!("#include \"{}\"\n", file.display())).collect::<String>() + last;
    let source = PathBuf::from(env::var("OUT_DIR")?).join(folder).with_extension("cpp");
    fs::write(&source, &whole)?;
    let tool = compiler.file(&source).include(".").try_get_compiler()?;

    let mut inputs = DefaultHasher::new();
    (other_inputs, whole, tool.path(), tool.args()).hash(&mut inputs);
    for file in &files {
        fs::read(file)?.hash(&mut inputs);
    }
    let object = source.with_extension("o");
    let (stamp, inputs) = (source.with_extension("inputs"), inputs.finish().to_string());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&inputs) {
        let made = compiler.try_compile_intermediates().map_err(|error| format!("{error}\n{INSTALL}"))?;
        fs::rename(&made[0], &object)?;
        fs::write(stamp, inputs)?;
    }
    Ok(object)
}
