//! Takes the tutorial's library, and its first and last programs, from the page itself.

mod blocks;

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let page = include_str!("../../docs/tutorial.md");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let (libraries, programs) =
        (blocks::versions(page, "rust", "src/lib.rs"), blocks::versions(page, "rust", "src/main.rs"));
    for (name, text) in
        [("lib.rs", libraries.first()), ("first.rs", programs.first()), ("flags.rs", programs.last())]
    {
        fs::write(out_dir.join(name), text.ok_or_else(|| format!("the tutorial has no block for {name}"))?)?;
    }
    Ok(pipeline_dsl::Builder::new().file("tiny.pipeline").generate()?)
}
