//! The toy compiler. Its output is the IR; after a whole run, under the line `done`.

use clap::Parser;
use pipeline_runtime::{Settings, driver::Flags, output};
use std::{path::PathBuf, process::ExitCode};
use toy_driver::{Module, Toyc, registry};

#[derive(Parser)]
struct Cli {
    input: Option<PathBuf>,
    #[arg(short, default_value = "-")]
    output: PathBuf,
    #[arg(short = 'O', default_value_t = 2)]
    opt: u8,
    #[command(flatten)]
    flags: Flags,
}

fn compile(cli: &Cli) -> Result<(), Box<dyn std::error::Error>> {
    let settings = Settings::new().with("opt", format!("O{}", cli.opt));
    let setup = cli.flags.setup(Toyc::definition()).registry(registry).settings(settings);
    let setup = setup.inputs(&cli.input).outputs([&cli.output]);
    let Some(mut driver) = setup.prepare()? else { return Ok(()) };

    let text = std::fs::read_to_string(cli.input.as_ref().ok_or("no input file")?)?;
    let mut module = Module::parse(&text)?;
    driver.reproducer_input("toy", || text).reproducer_args(["-o", "/dev/null"]);
    let heading = if driver.run(&mut module, &())?.stopped { "" } else { "done\n" };
    Ok(output::file(&cli.output, format!("{heading}{}", module.text()))?)
}

fn main() -> ExitCode {
    let Err(error) = compile(&Cli::parse()) else { return ExitCode::SUCCESS };
    output::stderr(format!("error: {error}\n"));
    ExitCode::FAILURE
}
