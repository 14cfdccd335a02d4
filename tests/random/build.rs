//! Writes random programs and compiles them, as any build script would.

#[allow(dead_code)]
#[path = "src/model/mod.rs"]
mod model;

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let programs = (0..model::COMPILED).map(|seed| model::Program::random(seed).text());
    let text = format!("import \"passes.pipeline\";\n{}", programs.collect::<String>());
    let file = out.join("random.pipeline");
    // Cargo is told to watch this file, so writing it anew each time would rerun the script each time.
    if fs::read_to_string(&file).ok().as_ref() != Some(&text) {
        fs::write(&file, text)?;
    }
    pipeline_dsl::Builder::new().file(file).include("pipelines").registry(true).warnings(false).generate()?;

    let rows = (0..model::COMPILED)
        .map(|seed| format!("[P{seed}t0::definition(), P{seed}t1::definition(), P{seed}t2::definition()],"));
    Ok(fs::write(out.join("definitions.rs"), format!("[{}]", rows.collect::<String>()))?)
}
