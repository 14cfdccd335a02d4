//! The toy compiler in three phases, two of which run once for each function.

use clap::Parser;
use pipeline_runtime::driver::{Flags, Phase};
use pipeline_runtime::output;
use std::path::PathBuf;
use toy_driver::Module;
use toy_driver::phases::{Clean, Finish, Optimize, function_registry, registry};

#[derive(Parser)]
struct Cli {
    input: PathBuf,
    #[arg(short, default_value = "-")]
    output: PathBuf,
    /// Functions to compile along with the input's.
    #[arg(long)]
    library: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cli = Cli::parse();
    let clean = Phase::new(Clean::definition()).registry(function_registry());
    let optimize = Phase::new(Optimize::definition()).registry(function_registry());
    let finish = Phase::new(Finish::definition()).registry(registry());
    let setup = cli.flags.session().phase(&clean).phase(&optimize).phase(&finish);
    let setup = setup.inputs(cli.library.iter().chain([&cli.input])).outputs([&cli.output]);
    let Some(mut session) = setup.prepare()? else { return Ok(()) };

    let mut text = std::fs::read_to_string(&cli.input)?;
    session.reproducer_input("toy", || text.clone());
    if let Some(library) = &cli.library {
        text += &std::fs::read_to_string(library)?;
        session.reproducer_file("--library=", library, "");
    }
    let mut module = Module::parse(&text)?;
    for function in &mut module.0 {
        session.run(&clean, function, &())?;
        session.run(&optimize, function, &())?;
    }
    session.run(&finish, &mut module, &())?;
    let heading = if session.finish()?.stopped { "" } else { "done\n" };
    Ok(output::file(&cli.output, format!("{heading}{}", module.text()))?)
}
