//! The command line.

use super::dialect::{self, Handed};
use super::words::{self, is_ir};
use crate::error::{Error, Result};
use crate::setup::Flag;
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Args as _, Command, FromArgMatches, value_parser};
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Cut, OptLevel};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const LLVM_FLAGS: &str = "\
LLVM's flags:
  -mtriple, -march, -mcpu, -mattr     The target; -mcpu=help lists the choices
  -filetype=asm|obj|null              What to write
  -relocation-model, -code-model      How code reaches addresses
  -split-dwarf-file NAME              The name of the .dwo file in the debug information
  -global-isel, -global-isel-abort=N  The instruction selector, and its fallback
  -regalloc=NAME                      The register allocator
  -verify-machineinstrs               Verify the machine code between passes
  -run-pass=PASS,...                  Run only these passes, on MIR
  -debug-pass=Structure               List the passes and their analyses
  --help-hidden                       List all of them

Every flag takes one dash or two. With one, dumps, times and statistics are in llc's form.
A start or stop point may also be PASS,N, which counts from 0.";

pub struct Args {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub dwo_output: Option<PathBuf>,
    pub remarks_output: Option<PathBuf>,
    pub level: Option<OptLevel>,
    pub list_passes: bool,
    pub print_declarations: bool,
    pub draft_backend: bool,
    /// The file and the name of a target.
    pub backend: Option<(PathBuf, String)>,
    pub pipeline: Flags,
    pub llvm: Vec<Flag>,
    pub handed: Handed,
    /// What `-x` or else the input's name says. Without either, the contents tell.
    pub language: Option<String>,
    /// Whether the stop point has one dash.
    pub stops_like_llc: bool,
}

fn command() -> Command {
    let path = |name: &'static str| Arg::new(name).value_name("FILE").value_parser(value_parser!(PathBuf));
    let level = PossibleValuesParser::new(["0", "1", "2", "3"])
        .map(|digit| OptLevel::from_name(&format!("O{digit}")));
    let command = Command::new("pipe-llc")
        .about("Compiles LLVM IR as llc does, with the passes ordered by .pipeline files")
        .version(concat!(env!("CARGO_PKG_VERSION"), " (LLVM 22)"))
        .args_override_self(true)
        .after_help(LLVM_FLAGS)
        .args([
            path("input").help("LLVM IR as text or bitcode, or MIR [default: standard input]"),
            path("output")
                .short('o')
                .help("Where to write, or - for standard output [default: beside the input]"),
            Arg::new("level")
                .short('O')
                .value_name("LEVEL")
                .value_parser(level)
                .help("How hard to optimize [default: 2]"),
            path("split-dwarf-output").long("split-dwarf-output").help("Where to write the .dwo file"),
            path("pass-remarks-output")
                .long("pass-remarks-output")
                .help("Where to write optimization remarks"),
            Arg::new("list-passes")
                .long("list-passes")
                .action(ArgAction::SetTrue)
                .help("Print the passes in LLVM's registry, which a .pipeline file can add, and exit"),
            Arg::new("print-declarations")
                .long("print-declarations")
                .action(ArgAction::SetTrue)
                .help("Print what LLVM says of each pass that llc would run, and exit"),
            Arg::new("draft-backend")
                .long("draft-backend")
                .action(ArgAction::SetTrue)
                .help("Print a .pipeline file that runs what llc runs for this triple, and exit"),
            Arg::new("backend")
                .long("backend")
                .value_name("FILE:NAME")
                .value_parser(OsStringValueParser::new().try_map(|text| {
                    let mut parts = text.as_bytes().rsplitn(2, |&byte| byte == b':').map(OsStr::from_bytes);
                    let (name, file) = parts.next().zip(parts.next()).ok_or("write FILE:NAME")?;
                    Ok::<_, &str>((PathBuf::from(file), name.display().to_string()))
                }))
                .help("Take this target as the list of llc's passes, for a back end of your own LLVM"),
            Arg::new("language")
                .short('x')
                .value_name("LANGUAGE")
                .value_parser(["ir", "mir"])
                .help("What the input is [default: by its name, or else its contents]"),
        ]);
    Flags::augment_args(command)
}

impl Args {
    /// The inner error is clap's, which also stands for `--help` and `--version`.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Result<Self, clap::Error>> {
        let command = command();
        let mut sorted = words::sort(&command, words)?;
        dialect::refuse(&sorted.llvm)?;
        let args = command.try_get_matches_from(sorted.ours).and_then(|matches| {
            let path = |name: &str| matches.get_one::<PathBuf>(name).cloned();
            let mut pipeline = Flags::from_arg_matches(&matches)?;
            // Scripts leave a point empty to mean none.
            for cut in [&mut pipeline.start, &mut pipeline.stop] {
                cut.take_if(|(Cut::Before(point) | Cut::After(point))| point.is_empty());
            }
            let handed = dialect::hand_over(&sorted.one_dash, &mut pipeline, &mut sorted.llvm);
            let by_name = || path("input")?.extension().filter(|&it| it == "mir").map(|_| "mir".to_owned());
            Ok(Self {
                input: path("input"),
                output: path("output"),
                dwo_output: path("split-dwarf-output"),
                remarks_output: path("pass-remarks-output"),
                level: matches.get_one::<Option<OptLevel>>("level").copied().flatten(),
                list_passes: matches.get_flag("list-passes"),
                print_declarations: matches.get_flag("print-declarations"),
                draft_backend: matches.get_flag("draft-backend"),
                backend: matches.get_one("backend").cloned(),
                pipeline,
                handed,
                language: matches.get_one("language").cloned().or_else(by_name),
                llvm: sorted.llvm,
                stops_like_llc: sorted.one_dash.iter().any(|name| name.starts_with("stop-")),
            })
        });
        match args.as_ref().ok().and_then(|args| args.pipeline.time_trace.as_deref()) {
            Some(trace) if is_ir(trace) => Err(Error::new(format!(
                "--time-trace would overwrite `{}`: give it a file of its own",
                trace.display()
            ))),
            _ => Ok(args),
        }
    }

    /// Whether one of LLVM's flags is given, and not as `false`.
    pub fn has(&self, name: &str) -> bool {
        Flag::last(&self.llvm, name).is_some_and(Flag::is_on)
    }

    /// Whether LLVM is asked to list the target's processors and features.
    pub fn asks_for_processors(&self) -> bool {
        let asks = |flag: &Flag| flag.text().is_some_and(|value| value.split(',').any(|word| word == "help"));
        self.llvm.iter().any(|flag| ["mcpu", "mattr"].contains(&flag.name.as_str()) && asks(flag))
    }

    /// Whether there is a question to answer instead of a module to compile.
    pub fn only_asks(&self) -> bool {
        let Flags { list_options, print_pipeline, .. } = self.pipeline;
        list_options
            || print_pipeline.is_some()
            || self.pipeline.export_pipelines.is_some()
            || self.list_passes
            || self.draft_backend
            || self.print_declarations
            || self.asks_for_processors()
    }
}
