//! Writes random programs and compiles them, as any build script would.

#[allow(dead_code)]
#[path = "src/model/mod.rs"]
mod model;

use std::{env, error::Error, fs, path::PathBuf};

use model::program::{Program, ROOTS};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let programs = (0..model::COMPILED).map(|seed| Program::random(seed).text());
    let text = model::text::IMPORTS.to_owned() + &programs.collect::<String>();
    let file = out.join("random.pipeline");
    // Cargo is told to watch this file, so writing it anew each time would rerun the script each time.
    if fs::read_to_string(&file).ok().as_ref() != Some(&text) {
        fs::write(&file, text)?;
    }
    let builder = pipeline_dsl::Builder::new().file(file).include("pipelines").warnings(false);
    builder.clone().registry(true).generate()?;
    fs::create_dir_all(out.join("boxed"))?;
    builder.boxed(true).out_dir(out.join("boxed")).generate()?;

    let [pipeline, parent, child] = ROOTS;
    let rows = (0..model::COMPILED).map(|seed| {
        format!("[P{pipeline}s{seed}::definition(), T{parent}s{seed}::definition(), T{child}s{seed}::definition()],")
    });
    Ok(fs::write(out.join("definitions.rs"), format!("[{}]", rows.collect::<String>()))?)
}
