//! The command line.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use pipeline_outline::Format;
use pipeline_runtime::driver::file_and_name;

use crate::llvm::Level;

/// Checks, shows and debugs compiler pass pipelines
#[derive(Parser)]
#[command(
    name = "pipec",
    version,
    after_help = "\
Examples:
  pipec check gpu.pipeline
  pipec print gpu.pipeline gpu --set opt=O0
  pipec explain gpu.pipeline gpu licm
  pipec view gpu.pipeline gpu -o gpu.html

`pipec COMMAND --help` has examples for each command.

Exit status: 0 success, 1 errors in the input (or a difference), 2 wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Looks for imports in this folder too
    #[arg(short = 'I', long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath, display_order = 100)]
    pub include: Vec<PathBuf>,
    /// How errors and warnings are written to standard error
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", display_order = 100)]
    pub message_format: MessageFormat,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    pub color: clap::ColorChoice,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Json,
}

/// The kinds of edit that `tune` tries. A target has them in this order, so that none takes out what another has put in.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, ValueEnum)]
pub enum Kind {
    /// Sets an option
    Option,
    /// Changes an argument of a pass
    Argument,
    /// Takes out a pass or a phase
    Disable,
    /// Runs a step elsewhere
    Move,
    /// Runs a step once more
    Repeat,
    /// Adds a step that a `tune` item offers
    Insert,
}

#[derive(Subcommand)]
pub enum Command {
    /// Runs every check, for every setting of the options
    #[command(after_help = "\
Examples:
  pipec check pipelines/*.pipeline
  pipec check gpu.pipeline -I ../base --deny-warnings
  pipec check all.pipeline --with safety.pipeline:hardened
  pipec check gpu.pipeline --message-format json")]
    Check {
        /// The files to check; `-` is standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Fails on warnings too
        #[arg(long)]
        deny_warnings: bool,
        /// Also checks this extension on each pipeline and target that it is for
        #[arg(long, value_name = "FILE:NAME", value_parser = extension)]
        with: Vec<Extension>,
    },
    /// Prints exactly what runs under some settings
    #[command(after_help = "\
Examples:
  pipec print gpu.pipeline gpu
  pipec print gpu.pipeline gpu --set opt=O0 --set verify=true --format json
  opt -passes=\"$(pipec print o2.pipeline imported --format llvm)\" input.ll")]
    Print {
        #[command(flatten)]
        pipeline: Selection,
        /// `text` is itself a self-contained .pipeline file; `llvm` is for `opt -passes=`
        #[arg(long, default_value = "text")]
        #[arg(value_parser = PossibleValuesParser::new(["text", "llvm", "json"]).try_map(|name| name.parse::<Format>()))]
        format: Format,
        #[command(flatten)]
        output: Output,
    },
    /// Prints the generated Rust
    #[command(after_help = "\
Examples:
  pipec gen gpu.pipeline
  pipec gen gpu.pipeline -o src/gpu.rs")]
    Gen {
        /// The .pipeline file
        file: PathBuf,
        #[command(flatten)]
        output: Output,
    },
    /// Says why a pass runs where it does, or what an error code means
    #[command(
        override_usage = "pipec explain [OPTIONS] <FILE> <NAME> <PASS>\n       pipec explain <CODE>",
        after_help = "\
Examples:
  pipec explain gpu.pipeline gpu lower-control-flow
  pipec explain gpu.pipeline gpu machine-cse --set opt=O0
  pipec explain E0012"
    )]
    Explain {
        /// The .pipeline file, or an error code
        #[arg(value_name = "FILE|CODE")]
        file: PathBuf,
        /// The pipeline or target
        #[arg(requires = "pass")]
        name: Option<String>,
        /// A pass, a label or a phase; `PASS[N]` picks one instance
        pass: Option<String>,
        #[command(flatten)]
        settings: Assignments,
    },
    /// Compares what two pipelines run; exits with 1 if they differ
    #[command(
        override_usage = "pipec diff [OPTIONS] <FILE> <NAME> [FILE] <NAME>",
        after_help = "\
Examples:
  pipec diff gpu.pipeline gpu other-gpu
  pipec diff gpu.pipeline gpu gpu --set-left opt=O1 --set-right opt=O2
  pipec diff gpu.pipeline gpu gpu --with-right safety.pipeline:hardened
  pipec diff pinned.pipeline gpu gpu.pipeline gpu"
    )]
    Diff(Diff),
    /// Draws a pipeline as one self-contained web page
    #[command(after_help = "\
Examples:
  pipec view gpu.pipeline gpu -o gpu.html
  pipec view gpu.pipeline gpu --set opt=O3 -o gpu.html")]
    View {
        #[command(flatten)]
        pipeline: Selection,
        #[command(flatten)]
        output: Output,
    },
    /// Formats files in place
    #[command(after_help = "\
Examples:
  pipec fmt gpu.pipeline
  pipec fmt --check pipelines/
  pipec fmt - < gpu.pipeline")]
    Fmt {
        /// Files, or folders to search for .pipeline files; `-` formats standard input to standard output
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Changes nothing; shows what would change and exits with 1 if anything would
        #[arg(long)]
        check: bool,
    },
    /// Runs the language server on standard input and output
    #[command(after_help = "\
Examples:
  pipec lsp
  pipec lsp -I ../base")]
    Lsp {
        /// Some editors pass this; there is no other transport
        #[arg(long, hide = true)]
        stdio: bool,
        /// Stops when this process, the editor, has ended
        #[arg(long = "clientProcessId", value_name = "PID")]
        client: Option<i64>,
    },
    /// Shrinks a pipeline to a minimal valid one on which a command still fails
    #[command(after_help = "\
Examples:
  pipec reduce gpu.pipeline gpu --test 'my-compiler --pipeline {} crash.ir' -o small.pipeline
  pipec reduce o2.pipeline imported --test 'opt -passes=\"$(pipec print {} --format llvm)\" -disable-output crash.ll'")]
    Reduce {
        #[command(flatten)]
        pipeline: Selection,
        /// A shell command that fails while the fault shows; `{}` becomes FILE:NAME of the candidate
        #[arg(long, value_name = "COMMAND", value_parser = test_command)]
        test: String,
        /// Counts only failures with the exit status that the whole pipeline gave
        #[arg(long)]
        same_status: bool,
        /// Stops a command after this long, as in `30s`, and counts that as a failure
        #[arg(long, value_name = "TIME", value_parser = duration)]
        timeout: Option<Duration>,
        #[command(flatten)]
        output: Output,
    },
    /// Searches for edits that make a measure smaller, and writes them as a target
    #[command(after_help = "\
Examples:
  pipec tune gpu.pipeline gpu --measure 'my-compiler --pipeline {} app.ir -o $PIPEC_DIR/o && wc -c < $PIPEC_DIR/o' -o tuned.pipeline
  pipec tune gpu.pipeline gpu --measure './build.sh {} $PIPEC_DIR' --test '$PIPEC_DIR/app --check' --budget 1h -o tuned.pipeline

Each candidate has a new folder, $PIPEC_DIR, in which the test finds what the measure built.")]
    Tune(Tune),
    /// Turns the text of LLVM's `-passes=` into a .pipeline file
    #[command(after_help = "\
Examples:
  echo 'default<O2>' | pipec import-llvm - --name o2 -o o2.pipeline
  echo 'sroa,instcombine,loop-mssa(licm)' | pipec import-llvm -
  pipec import-llvm passes.txt --triple amdgcn-amd-amdhsa --pass my-plugin:function")]
    ImportLlvm(ImportLlvm),
    /// Prints a completion script for a shell
    #[command(after_help = "\
Examples:
  pipec completions bash > ~/.local/share/bash-completion/completions/pipec
  pipec completions zsh > ~/.zfunc/_pipec
  pipec completions fish > ~/.config/fish/completions/pipec.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Selection {
    /// The .pipeline file, or FILE:NAME; `-` is standard input
    pub file: PathBuf,
    /// The pipeline or target
    pub name: Option<String>,
    #[command(flatten)]
    pub settings: Assignments,
}

#[derive(Args)]
pub struct Assignments {
    /// Sets an option
    #[arg(long, value_name = "OPTION=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Applies an extension
    #[arg(long, value_name = "FILE:NAME", value_parser = extension)]
    pub with: Vec<Extension>,
}

/// The file and the name of an extension.
pub type Extension = (PathBuf, String);

#[derive(Args)]
pub struct Output {
    /// Writes to this file rather than to standard output
    #[arg(short = 'o', long = "output", value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub path: PathBuf,
}

#[derive(Args)]
pub struct Diff {
    /// The left side's file
    pub file: PathBuf,
    /// The left side's pipeline or target
    pub name: String,
    /// The right side: a name in the same file, or another file and a name
    #[arg(required = true, num_args = 1..=2, value_name = "[FILE] NAME", value_hint = ValueHint::FilePath)]
    pub right: Vec<String>,
    /// Sets an option on both sides
    #[arg(long, value_name = "OPTION=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Sets an option on the left side
    #[arg(long, value_name = "OPTION=VALUE", value_parser = assignment)]
    pub set_left: Vec<(String, String)>,
    /// Sets an option on the right side
    #[arg(long, value_name = "OPTION=VALUE", value_parser = assignment)]
    pub set_right: Vec<(String, String)>,
    /// Applies an extension to both sides
    #[arg(long, value_name = "FILE:NAME", value_parser = extension)]
    pub with: Vec<Extension>,
    /// Applies an extension to the left side
    #[arg(long, value_name = "FILE:NAME", value_parser = extension)]
    pub with_left: Vec<Extension>,
    /// Applies an extension to the right side
    #[arg(long, value_name = "FILE:NAME", value_parser = extension)]
    pub with_right: Vec<Extension>,
    /// How many unchanged lines to show around a change
    #[arg(short = 'U', long, value_name = "N", default_value_t = 2)]
    pub context: usize,
}

#[derive(Args)]
pub struct Tune {
    #[command(flatten)]
    pub pipeline: Selection,
    /// A shell command that prints a number last; lower is better, and `{}` becomes FILE:NAME of the candidate
    #[arg(long, value_name = "COMMAND", value_parser = test_command)]
    pub measure: String,
    /// A shell command that must succeed for a candidate to count; it runs after the measure
    #[arg(long, value_name = "COMMAND")]
    pub test: Option<String>,
    /// A measure of inputs that the search never sees, for the start and the result
    #[arg(long, value_name = "COMMAND", value_parser = test_command)]
    pub validate: Option<String>,
    /// How long to search, as in `90s`, `10m` or `2h`
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10m")]
    pub budget: Duration,
    /// How often to run the measure, in place of a time
    #[arg(long, value_name = "N", conflicts_with = "budget")]
    pub tries: Option<NonZero<usize>>,
    /// The same seed and measure give the same result
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many candidates to try at once; more than 8 gain nothing
    #[arg(short = 'j', long, value_name = "N", default_value = "1")]
    pub jobs: NonZero<usize>,
    /// Stops a command after this long [default: ten times what the start took, and 10s at least]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// How often each side of a comparison is measured; 1 says that there is no noise [default: 8 if the start shows noise]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub repeat: Option<u16>,
    /// What an edit must gain to stay, in percent of the start
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value = "0.01")]
    pub min_gain: f64,
    /// Changes only these passes and options, and what is in these hooks and other phases
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Leaves these passes, options and phases alone
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    pub except: Vec<String>,
    /// Tries only these kinds of edit
    #[arg(long, value_name = "KIND,…", value_delimiter = ',')]
    pub edits: Vec<Kind>,
    /// Tries random edits and learns nothing from them, as a yardstick for the search
    #[arg(long)]
    pub random: bool,
    /// The name of the new target
    #[arg(long = "name", value_name = "NAME", default_value = "tuned")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub target: String,
    /// Writes the target to this file, and what a second run resumes from to the folder FILE.search
    #[arg(short = 'o', long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct ImportLlvm {
    /// A file that holds the text; `-` is standard input
    pub file: PathBuf,
    /// The name of the pipeline
    #[arg(long, default_value = "imported", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub name: String,
    /// The `opt` that expands `default<O2>` and its kin [default: opt-22, or else opt]
    #[arg(long, value_name = "PROGRAM")]
    pub opt: Option<PathBuf>,
    /// Adds a target's own passes, by asking `opt`
    #[arg(long)]
    pub triple: Option<String>,
    /// Declares a pass that is not LLVM's own
    #[arg(long, value_name = "NAME:LEVEL", value_parser = extra_pass)]
    pub pass: Vec<(String, Level)>,
    #[command(flatten)]
    pub output: Output,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (option, value) = text.split_once('=').ok_or("write OPTION=VALUE, as in `opt=O2`")?;
    Ok((option.trim().to_owned(), value.to_owned()))
}

fn extension(text: &str) -> Result<Extension, &'static str> {
    let (file, name) =
        file_and_name(text).ok_or("write FILE:NAME, where NAME is an extension of the file")?;
    Ok((file.to_owned(), name.to_owned()))
}

fn extra_pass(text: &str) -> Result<(String, Level), &'static str> {
    let parts =
        text.rsplit_once(':').and_then(|(name, level)| Some((name.to_owned(), Level::from_name(level)?)));
    parts.ok_or("write NAME:LEVEL, where LEVEL is module, cgscc, function, loop or machine-function")
}

fn test_command(text: &str) -> Result<String, &'static str> {
    if text.contains("{}") || text.contains("PIPEC_") {
        Ok(text.to_owned())
    } else {
        Err(
            "the command needs a `{}`, which becomes FILE:NAME of each candidate; a script gets it as `sh SCRIPT {}`",
        )
    }
}

/// A bare number is seconds, as for `timeout` and `sleep`.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&format!("{text}s")));
    time.ok().filter(|time| !time.is_zero()).ok_or("write a time above zero, such as `90s`, `10m` or `2h`")
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..100.0).contains(number)).ok_or("write a number from 0 to below 100")
}
