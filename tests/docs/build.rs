//! Takes the tutorial's library, and its first and last programs, from the page itself.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../../docs/tutorial.md");
    let page = test_support::Page::read("docs/tutorial.md");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let (libraries, programs) = (page.versions("src/lib.rs"), page.versions("src/main.rs"));
    for (name, text) in
        [("lib.rs", libraries.first()), ("first.rs", programs.first()), ("flags.rs", programs.last())]
    {
        fs::write(out_dir.join(name), text.ok_or_else(|| format!("the tutorial has no block for {name}"))?)?;
    }
    Ok(pipeline_dsl::Builder::new().file("tiny.pipeline").generate()?)
}
