//! Finds the Clang that belongs to an LLVM, for `pipe-cc`.

use crate::llvm::{Llvm, make_findable};
use std::error::Error;
use std::path::{Path, PathBuf};

const INSTALL: &str = "The feature `clang` of pipeline-llvm needs Clang 22, with its headers and libclang-cpp, where LLVM 22 is.
On Debian or Ubuntu: apt-get install clang-22 libclang-22-dev libclang-cpp22-dev";

/// Lets a compiler from [`Llvm::compiler`] find Clang's headers, and links Clang's library.
pub fn add(llvm: &Llvm, mut compiler: cc::Build, out: &Path) -> Result<cc::Build, Box<dyn Error>> {
    let find = |folder, name: &str| {
        let path = PathBuf::from(llvm.ask(&[folder])?).join(name);
        path.canonicalize().map_err(|error| format!("cannot find {}: {error}\n{INSTALL}", path.display()))
    };
    for headers in ["clang", "clang-c"] {
        std::os::unix::fs::symlink(find("--includedir", headers)?, out.join("include").join(headers))?;
    }
    // Clang finds its own headers and libraries from the place where it really is.
    compiler.define("CLANG_PROGRAM", format!("{:?}", find("--bindir", "clang")?).as_str());

    let library = find("--libdir", &format!("libclang-cpp{}", std::env::consts::DLL_SUFFIX))?;
    // That is `clang::noteBottomOfStack`.
    make_findable(&library, &llvm.ask(&["--libdir"])?, "_ZN5clang17noteBottomOfStackEb", out)?;
    println!("cargo::rustc-link-lib=dylib=clang-cpp");
    Ok(compiler)
}
