//! Compiles the C++ layer against LLVM 22, and the `.pipeline` files to Rust.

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

    // Nearly all the time goes into LLVM's headers, so the files are compiled as one.
    let mut files: Vec<PathBuf> =
        fs::read_dir("cpp")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "cpp"));
    files.sort();
    let includes: String = files.iter().map(|file| format!("#include \"{}\"\n", file.display())).collect();
    let layer = includes + &mirror::assertions(&fs::read_to_string("src/ffi.rs")?)?;
    fs::write(out.join("layer.cpp"), &layer)?;

    let mut compiler = llvm.compiler(&out)?;
    compiler.file(out.join("layer.cpp")).include(".");
    let object = compile_if_changed(&compiler, &(llvm.ask(&["--version", "--includedir"])? + &layer))?;
    Ok(cc::Build::new().cpp(true).object(object).try_compile("pipeline_llvm_layer")?)
}

/// Cargo also runs this script when a `.pipeline` file changes, which must not cost a compilation of the C++.
fn compile_if_changed(compiler: &cc::Build, other_inputs: &str) -> Result<PathBuf, Box<dyn Error>> {
    let tool = compiler.try_get_compiler()?;
    let mut inputs = DefaultHasher::new();
    (other_inputs, tool.path(), tool.args()).hash(&mut inputs);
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
