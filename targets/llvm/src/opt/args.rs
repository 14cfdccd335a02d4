//! The command line. `cpp/opt.h` declares the flags that only the C++ layer reads.

use crate::driver::dialect::{self, Handed};
use crate::driver::words::{self, Sorted};
use crate::error::{Error, Result};
use crate::setup::Flag;
use clap::{Arg, ArgAction, ArgMatches, Args as _, Command, FromArgMatches, value_parser};
use pipeline_runtime::Settings;
use pipeline_runtime::driver::Flags;
use std::ffi::OsString;
use std::path::PathBuf;

const LLVM_FLAGS: &str = "\
LLVM's flags:
  -mtriple, -mcpu, -mattr, -data-layout     The target, instead of the module's
  -module-summary, -thinlto-bc              Write bitcode for link-time optimization
  -load-pass-plugin FILE                    Load passes, and callbacks for the hooks
  -aa-pipeline TEXT                         The alias analyses
  -pass-remarks=REGEX                       Report what these passes did
  -print-after=PASS, -print-changed         Print the IR as opt does
  -debug-pass-manager                       Name each pass as opt does
  --help-hidden                             List all of them

Every flag takes one dash or two. Where opt has a flag that is also listed above, one dash chooses opt's.";

/// A flag of `opt` that sets an option of the stock optimizer.
struct Setter {
    flag: &'static str,
    option: &'static str,
    takes: Takes,
    help: &'static str,
}

enum Takes {
    /// The option gets this value.
    Nothing(bool),
    File,
    /// Each of the flag's values, with the option's.
    Choice(&'static [(&'static str, &'static str)]),
}

#[rustfmt::skip]
const SETTERS: [Setter; 11] = [
    Setter { flag: "pgo-kind", option: "pgo", help: "Instrument the code, or use a profile", takes: Takes::Choice(&[
        ("nopgo", "none"), ("pgo-instr-gen-pipeline", "instrument"), ("pgo-instr-use-pipeline", "use"),
        ("pgo-sample-use-pipeline", "sample-use"),
    ]) },
    Setter { flag: "cspgo-kind", option: "cs-pgo", help: "The same after inlining", takes: Takes::Choice(&[
        ("nocspgo", "none"), ("cspgo-instr-gen-pipeline", "instrument"), ("cspgo-instr-use-pipeline", "use"),
    ]) },
    Setter { flag: "pgo-cold-func-opt", option: "pgo-cold-functions", help: "How to mark cold functions", takes: Takes::Choice(&[
        ("default", "default"), ("optsize", "optsize"), ("minsize", "minsize"), ("optnone", "optnone"),
    ]) },
    Setter { flag: "profile-file", option: "pgo-file", takes: Takes::File, help: "The profile to use, or that the program will write" },
    Setter { flag: "cs-profilegen-file", option: "cs-pgo-file", takes: Takes::File, help: "The profile that -cspgo-kind makes the program write" },
    Setter { flag: "profile-remapping-file", option: "pgo-remapping-file", takes: Takes::File, help: "Names that have changed since the profile" },
    Setter { flag: "memory-profile-file", option: "memprof-file", takes: Takes::File, help: "The memory profile to use" },
    Setter { flag: "debug-info-for-profiling", option: "debug-info-for-profiling", takes: Takes::Nothing(true), help: "Add debug information for a sampling profiler" },
    Setter { flag: "pseudo-probe-for-profiling", option: "pseudo-probes", takes: Takes::Nothing(true), help: "Add probes for a sampling profiler" },
    Setter { flag: "disable-loop-unrolling", option: "loop-unrolling", takes: Takes::Nothing(false), help: "Unroll only the loops that ask for it" },
    Setter { flag: "enable-loopfusion", option: "loop-fusion", takes: Takes::Nothing(true), help: "Fuse loops" },
];

/// The options that name a profile to read.
const READ: [&str; 3] = ["pgo-file", "pgo-remapping-file", "memprof-file"];

impl Setter {
    fn argument(&self) -> Arg {
        let argument =
            Arg::new(self.flag).long(self.flag).help(self.help).help_heading("Profiles and tuning");
        match self.takes {
            Takes::Nothing(_) => argument.action(ArgAction::SetTrue),
            Takes::File => argument.value_name("FILE"),
            Takes::Choice(choices) => argument
                .value_name("KIND")
                .value_parser(Vec::from_iter(choices.iter().map(|&(word, _)| word))),
        }
    }

    fn value(&self, matches: &ArgMatches) -> Option<String> {
        let written = || matches.get_one::<String>(self.flag);
        match self.takes {
            Takes::Nothing(value) => matches.get_flag(self.flag).then(|| value.to_string()),
            Takes::File => written().cloned(),
            Takes::Choice(choices) => {
                let written = written()?;
                choices.iter().find(|(word, _)| word == written).map(|&(_, value)| value.to_owned())
            }
        }
    }
}

pub struct Args {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub remarks_output: Option<PathBuf>,
    pub thin_link_output: Option<PathBuf>,
    /// The text of `-passes`, or that which `-O…` stands for.
    pub passes: Option<String>,
    pub writes_text: bool,
    pub writes_nothing: bool,
    /// Whether bitcode may go to a terminal.
    pub is_forced: bool,
    pub print_passes: bool,
    /// What `opt`'s own flags say of the stock optimizer's options.
    pub settings: Settings,
    pub pipeline: Flags,
    pub llvm: Vec<Flag>,
    pub handed: Handed,
    /// The files that the settings make passes read.
    pub profiles: Vec<PathBuf>,
    /// Whether the user's own pipeline has taken the place of the stock optimizer.
    pub is_edited: bool,
}

fn command() -> Command {
    let path = |name: &'static str| Arg::new(name).value_name("FILE").value_parser(value_parser!(PathBuf));
    let switch = |name: &'static str| Arg::new(name).action(ArgAction::SetTrue);
    let command = Command::new("pipe-opt")
        .about("Optimizes LLVM IR as opt does, with the passes ordered by .pipeline files")
        .version(concat!(env!("CARGO_PKG_VERSION"), " (LLVM 22)"))
        .args_override_self(true)
        .after_help(LLVM_FLAGS)
        .args([
            path("input").help("LLVM IR as text or bitcode [default: standard input]"),
            path("output").short('o').help("Where to write [default: standard output]"),
            Arg::new("level")
                .short('O')
                .value_name("LEVEL")
                .action(ArgAction::Append)
                .value_parser(["0", "1", "2", "3", "s", "z"])
                .conflicts_with("passes")
                .help("Run the default pipeline of this level"),
            Arg::new("passes")
                .short('p')
                .long("passes")
                .value_name("TEXT")
                .help("Run these passes, such as 'default<O2>,function(gvn)'"),
            switch("text").short('S').help("Write text instead of bitcode"),
            switch("force").short('f').help("Write bitcode even to a terminal"),
            switch("disable-output").long("disable-output").help("Write no module"),
            path("pass-remarks-output")
                .long("pass-remarks-output")
                .help("Where to write optimization remarks"),
            path("thin-link-bitcode-file")
                .long("thin-link-bitcode-file")
                .help("With -thinlto-bc, where to write the bitcode for the thin link alone"),
            switch("print-passes")
                .long("print-passes")
                .help("Print the passes that -passes can name, and exit"),
        ])
        .args(SETTERS.iter().map(Setter::argument));
    Flags::augment_args(command)
}

impl Args {
    /// The inner error is clap's, which also stands for `--help` and `--version`.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Result<Self, clap::Error>> {
        let command = command();
        let Sorted { ours, llvm, one_dash } = words::sort(&command, words)?;
        match command.try_get_matches_from(ours) {
            Ok(matches) => Self::new(&matches, llvm, &one_dash).map(Ok),
            Err(usage) => Ok(Err(usage)),
        }
    }

    fn new(matches: &ArgMatches, mut llvm: Vec<Flag>, one_dash: &[String]) -> Result<Self> {
        let mut pipeline = Flags::from_arg_matches(matches).map_err(|error| Error::new(error.to_string()))?;
        let handed = dialect::move_reports(one_dash, &mut pipeline, &mut llvm);
        if one_dash.iter().any(|name| name == "verify-each") && std::mem::take(&mut pipeline.verify_each) {
            llvm.push(Flag::switch("verify-each"));
        }
        // It turns statistics on, which adds a pass to the default pipelines.
        if Flag::last(&llvm, "save-stats").is_some() {
            llvm.push(Flag::switch("stats"));
        }
        // LLVM's library has this one under another name.
        for flag in llvm.iter_mut().filter(|flag| flag.name == "disable-upgrade-debug-info") {
            flag.name = "disable-auto-upgrade-debug-info".to_owned();
        }
        let mut settings = settings(matches)?;
        if Flag::last(&llvm, "unified-lto").is_some_and(Flag::is_on) {
            settings.set("unified-lto", true);
        }
        let mut profiles = Vec::new();
        let instruments = settings.iter().any(|setting| setting == ("pgo", "instrument"));
        let is_read = |name: &str| READ.contains(&name) && !(instruments && name == "pgo-file");
        for (name, file) in settings.clone().iter().filter(|(name, _)| is_read(name)) {
            profiles.push(PathBuf::from(file));
            // A reproducer's pipeline names the file, and may be run from any folder.
            if let Some(whole) = std::path::absolute(file).ok().filter(|_| pipeline.reproducer.is_some()) {
                settings.set(name, whole.display());
            }
        }
        let path = |name: &str| matches.get_one::<PathBuf>(name).cloned();
        let mut levels = matches.get_many::<String>("level").into_iter().flatten();
        let level = levels.next();
        if let Some((level, other)) = level.zip(levels.find(|other| Some(*other) != level)) {
            return Err(Error::new(format!(
                "give one of -O{level} and -O{other}, or -passes='default<O{level}>,default<O{other}>'"
            )));
        }
        let passes = matches.get_one::<String>("passes").cloned();
        Ok(Self {
            input: path("input"),
            output: path("output"),
            remarks_output: path("pass-remarks-output"),
            thin_link_output: path("thin-link-bitcode-file"),
            passes: passes.or(level.map(|level| format!("default<O{level}>"))),
            writes_text: matches.get_flag("text"),
            writes_nothing: matches.get_flag("disable-output"),
            is_forced: matches.get_flag("force"),
            print_passes: matches.get_flag("print-passes"),
            settings,
            pipeline,
            llvm,
            handed,
            profiles,
            is_edited: false,
        })
    }

    /// Whether one of LLVM's flags is given, and not as false.
    pub fn has(&self, name: &str) -> bool {
        Flag::last(&self.llvm, name).is_some_and(Flag::is_on)
    }

    /// Whether there is a question to answer instead of a module to optimize.
    pub fn only_asks(&self) -> bool {
        let Flags { list_options, print_pipeline, export_pipelines, .. } = &self.pipeline;
        *list_options || print_pipeline.is_some() || export_pipelines.is_some()
    }
}

fn settings(matches: &ArgMatches) -> Result<Settings> {
    let given: Vec<_> = SETTERS.iter().filter_map(|setter| Some((setter, setter.value(matches)?))).collect();
    let value =
        |flag: &str| given.iter().find(|(setter, _)| setter.flag == flag).map(|(_, value)| value.as_str());
    let (kind, late_kind) = (value("pgo-kind").unwrap_or("none"), value("cspgo-kind").unwrap_or("none"));
    let fault = match (kind, late_kind) {
        ("instrument" | "sample-use", "instrument" | "use") | ("none", "use") => {
            "this -cspgo-kind needs -pgo-kind=pgo-instr-use-pipeline"
        }
        (_, "instrument") if value("cs-profilegen-file").is_none_or(str::is_empty) => {
            "-cspgo-kind=cspgo-instr-gen-pipeline needs -cs-profilegen-file"
        }
        _ => "",
    };
    if !fault.is_empty() {
        return Err(Error::new(fault));
    }
    // `opt` passes over a flag that does not go with the kind of profile.
    let counts = |flag: &str| match flag {
        "debug-info-for-profiling" | "pseudo-probe-for-profiling" => kind == "none",
        "profile-file" => kind != "none",
        "profile-remapping-file" => kind.ends_with("use"),
        "cs-profilegen-file" => late_kind == "instrument",
        _ => true,
    };
    let given = given.iter().filter(|(setter, _)| counts(setter.flag));
    Ok(given.fold(Settings::new(), |all, (setter, value)| all.with(setter.option, value)))
}
