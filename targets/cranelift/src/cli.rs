//! The command line of `pipe-clif`.

use std::error::Error;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use clap::builder::{PathBufValueParser, TypedValueParser};
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Definition, Registry, output};

use crate::{Arch, Module, Target, levels, pipelines, triple};

const LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];

/// Compiles and runs Cranelift IR, in the order that .pipeline files give
#[derive(Parser)]
#[command(name = "pipe-clif", version)]
struct Arguments {
    /// The .clif file, or - for standard input
    #[arg(required_unless_present_any = ["print-pipeline", "list-options", "pipeline-export-pipelines"])]
    file: Option<PathBuf>,

    /// The optimization level [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = LEVELS, overrides_with = "level")]
    level: Option<String>,

    /// x86_64, aarch64, riscv64 or s390x, alone or in a triple, then any features: "riscv64 has_zfh" [default: the host]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,

    /// Write an object file, or after a stop point the IR; - is standard output
    #[arg(short, long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(not_a_level))]
    output: Option<PathBuf>,

    /// Execute the file's `; run:` lines, and exit with 1 if any fails
    #[arg(long, conflicts_with_all = ["stop-before", "stop-after"])]
    run: bool,

    #[command(flatten)]
    flags: Flags,
}

/// `-o2` is a slip for `-O2`, and would write a file called `2`.
fn not_a_level(path: PathBuf) -> Result<PathBuf, String> {
    match LEVELS.iter().find(|&&level| path.as_os_str() == level) {
        Some(level) => Err(format!("write -O{level} for that level, or ./{level} for a file of that name")),
        None => Ok(path),
    }
}

/// All of `pipe-clif`, for a program that has its own passes or pipelines. `definition` chooses the pipeline,
/// and `registry` is what `--pipeline` loads against; the stock ones are in [`pipelines`].
pub fn main(definition: fn(Arch) -> Definition<Module>, registry: fn() -> Registry<Module>) -> ExitCode {
    run(&Arguments::parse(), definition, registry).unwrap_or_else(|error| {
        output::stderr(format!("error: {error}\n"));
        ExitCode::FAILURE
    })
}

fn run(
    arguments: &Arguments,
    definition: fn(Arch) -> Definition<Module>,
    registry: fn() -> Registry<Module>,
) -> Result<ExitCode, Box<dyn Error>> {
    let module = arguments.file.as_ref().map_or_else(|| Module::parse("", ""), Module::read)?;
    // The process is about to end, and freeing a large module piece by piece would only delay that.
    let mut module = ManuallyDrop::new(module);
    let target = arguments.target(&module)?;
    module.adapt(&target);

    let mut settings = pipelines::settings(&module, &target);
    if let Some(level) = &arguments.level {
        settings.set("opt", format!("O{level}"));
    }
    let setup = arguments.flags.setup(definition(target.arch())).registry(registry).settings(settings);
    let setup = setup.inputs(&arguments.file).outputs(&arguments.output);
    let prepared = setup.prepare_with(|flags, _| {
        // `main` will do for `%main`.
        let name = |unit: &str| match module.by_symbol.get(unit) {
            Some(&index) => module.functions[index].ir.name.to_string(),
            None => unit.to_owned(),
        };
        for list in &mut flags.only_unit {
            *list = list.split(',').map(name).collect::<Vec<_>>().join(",");
        }
        Ok(())
    });
    let Some(mut driver) = prepared? else { return Ok(ExitCode::SUCCESS) };
    driver.reproducer_input("clif", || module.to_string()).reproducer_args(arguments.for_reproducer());

    // The start point skips the `verify` step, and the IR may have been edited since it was written.
    if arguments.flags.start.is_some() && target.isa(false).flags().enable_verifier() {
        levels::verify_all(&module.functions, &target)?;
    }
    if driver.run(&mut *module, &target)?.stopped {
        output::file(arguments.output.as_deref().unwrap_or(Path::new("-")), module.to_string())?;
        return Ok(ExitCode::SUCCESS);
    }

    if let Some(path) = &arguments.output {
        output::file(path, module.object(&target)?)?;
    }
    if arguments.run {
        let report = module.run(&target)?;
        output::stdout(format!("{report}\n"))?;
        if report.failed > 0 {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn target(&self, module: &Module) -> Result<Target, crate::Error> {
        let target = Target::new(module, self.target.as_deref())?;
        if self.run {
            // The JIT has no global offset table, and the C library may be far from its code.
            target.with_setting("is_pic", "false")?.with_setting("use_colocated_libcalls", "false")
        } else if triple::has_only_absolute_addresses(target.isa(false).triple()) {
            target.with_setting("is_pic", "false")
        } else if self.output.is_some() && module.setting("is_pic", target.arch()).is_none() {
            // `cc` links position-independent executables by default.
            target.with_setting("is_pic", "true")
        } else {
            Ok(target)
        }
    }

    /// What decides the target and its settings.
    fn for_reproducer(&self) -> impl Iterator<Item = String> {
        let target = self.target.as_ref().map(|target| format!("--target={target}"));
        let output = self.output.as_ref().map(|_| "--output=/dev/null".to_owned());
        [target, output, self.run.then(|| "--run".to_owned())].into_iter().flatten()
    }
}
