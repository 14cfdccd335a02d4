//! Finds LLVM 22, and tells the compiler and the linker where it is.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const INSTALL: &str = "pipeline-llvm needs LLVM 22 with its headers, and a C++ compiler.
On Debian or Ubuntu: apt-get install llvm-22-dev g++
Elsewhere, set LLVM_CONFIG to the path of LLVM 22's llvm-config.";

pub struct Llvm(PathBuf);

impl Llvm {
    pub fn find() -> Result<Self, String> {
        println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
        let candidates = match env::var_os("LLVM_CONFIG") {
            Some(path) => vec![PathBuf::from(path)],
            None => vec!["llvm-config-22".into(), "llvm-config".into()],
        };
        let tried: Vec<String> = candidates.iter().map(|path| path.display().to_string()).collect();
        let llvm = candidates
            .into_iter()
            .map(Self)
            .find(|config| config.ask(&["--version"]).is_ok_and(|version| version.starts_with("22.")))
            .ok_or_else(|| format!("found no LLVM 22 through {}.\n{INSTALL}", tried.join(" or ")))?;
        if llvm.ask(&["--has-rtti"])? != "YES" {
            return Err(format!("this LLVM was built without LLVM_ENABLE_RTTI.\n{INSTALL}"));
        }
        Ok(llvm)
    }

    pub fn ask(&self, question: &[&str]) -> Result<String, String> {
        let output =
            Command::new(&self.0).args(question).output().ok().filter(|output| output.status.success());
        let output = output
            .ok_or_else(|| format!("`{} {}` failed.\n{INSTALL}", self.0.display(), question.join(" ")))?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// A C++ compiler that finds LLVM's headers.
    pub fn compiler(&self, out: &Path) -> Result<cc::Build, Box<dyn Error>> {
        let headers = PathBuf::from(self.ask(&["--includedir"])?);
        if !headers.join("llvm/Pass.h").exists() {
            return Err(format!("{} does not hold LLVM's headers.\n{INSTALL}", headers.display()).into());
        }
        // Naming `/usr/include` itself would put it before the C++ library's folder, whose headers then miss C's.
        let links = out.join("include");
        let _ = fs::remove_dir_all(&links);
        fs::create_dir(&links)?;
        for folder in ["llvm", "llvm-c"] {
            std::os::unix::fs::symlink(headers.join(folder), links.join(folder))?;
        }
        let mut compiler = cc::Build::new();
        compiler.cpp(true).flag("-isystem").flag(links).debug(false);
        for flag in self.ask(&["--cxxflags"])?.split_whitespace() {
            if ["-std", "-D", "-f"].iter().any(|start| flag.starts_with(start)) {
                compiler.flag(flag);
            }
        }
        Ok(compiler)
    }

    pub fn link(&self, out: &Path) -> Result<(), Box<dyn Error>> {
        let folder = self.ask(&["--libdir"])?;
        let Ok(files) = self.ask(&["--link-shared", "--libfiles"]) else {
            return Err(format!(
                "the LLVM in {folder} has only static libraries, but pipeline-llvm needs the shared library libLLVM. \
                 Build LLVM with -DLLVM_BUILD_LLVM_DYLIB=ON.\n{INSTALL}"
            )
            .into());
        };
        // Set-up calls this function.
        make_findable(files.as_ref(), &folder, "LLVMResetFatalErrorHandler", out)?;
        println!("cargo::rustc-link-search=native={folder}");
        // Before the C++ library, because the loader searches in this order and most symbols are LLVM's.
        for library in self.ask(&["--link-shared", "--libs"])?.split_whitespace() {
            println!("cargo::rustc-link-lib=dylib={}", library.trim_start_matches("-l"));
        }
        Ok(())
    }
}

/// Lets programs find a library in `folder` when they start. They must call the function `used` in it.
pub fn make_findable(library: &Path, folder: &str, used: &str, out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=PIPELINE_LLVM_RELOCATABLE");
    if env::var_os("PIPELINE_LLVM_RELOCATABLE").is_none() {
        match fs::canonicalize(library) {
            Ok(library) if env::var("CARGO_CFG_TARGET_OS")? == "linux" => record_path(&library, used, out)?,
            // There are several libraries, or this is no ELF system. Only this package's programs get this.
            _ => println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}"),
        }
    }
    Ok(())
}

/// Makes every program that links this crate find an LLVM that the loader would not.
///
/// Cargo passes libraries on to dependents, but no search path for the loader. So this links a stub whose own name
/// is LLVM's whole path: the linker records that name, and the loader then opens LLVM itself.
fn record_path(library: &Path, used: &str, out: &Path) -> Result<(), Box<dyn Error>> {
    let folder = library.parent().and_then(Path::to_str).unwrap_or_default();
    let is_searched = ["/usr/lib", "/usr/lib64"].contains(&folder)
        || folder
            .strip_prefix("/usr/lib/")
            .is_some_and(|rest| rest.contains("-linux-") && !rest.contains('/'));
    if is_searched {
        return Ok(());
    }
    // The linker drops a library from which nothing is used.
    let source = out.join("stub.c");
    fs::write(&source, format!("void {used}(void) {{}}\n"))?;
    let mut command = cc::Build::new().try_get_compiler()?.to_command();
    command.args(["-shared", "-Xlinker", "-soname", "-Xlinker"]).arg(library).arg(source);
    if !command.arg("-o").arg(out.join(format!("libpath_for_{used}.so"))).status()?.success() {
        return Err(format!("{command:?} failed").into());
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=dylib=path_for_{used}");
    Ok(())
}
