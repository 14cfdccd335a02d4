//! The flags as plain data.

use pipeline_outline::{Cut, Format, Settings};
use std::path::{Path, PathBuf};

/// What a user asked for. The default asks for nothing. [`setup`](Self::setup) or
/// [`session`](Self::session) acts on it.
///
/// With the `clap` feature it implements `clap::Args`, for `#[command(flatten)]`.
///
/// An anchor is a label or `PASS [[N] | [*]] [in HOOK]`, and counts only the instances that run under the settings. In a
/// session, `in PHASE` may follow. Each entry of a list of anchors or units may hold several, with commas between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flags {
    /// `--set`: options. They win over the driver's own settings.
    pub set: Settings,
    /// `--list-options`: print the options instead of running.
    pub list_options: bool,
    /// `--export-pipelines`: write the driver's own `.pipeline` files to this folder instead of running.
    pub export_pipelines: Option<PathBuf>,
    /// `--pipeline`: a file, and the name of the pipeline or target in it that runs instead of the driver's.
    pub pipeline: Option<(PathBuf, String)>,
    /// Each `--pipeline` before the last. In a session they may replace other phases than that does.
    pub earlier_pipelines: Vec<(PathBuf, String)>,
    /// `--with`: the file and the name of each extension to apply, in order.
    pub with: Vec<(PathBuf, String)>,
    /// `--print-pipeline`: print what would run instead of running it.
    pub print_pipeline: Option<Format>,
    /// `--disable-pass`: anchors of passes that do not run.
    pub disable_pass: Vec<String>,
    /// `--start-before` or `--start-after`.
    pub start: Option<Cut>,
    /// Whether an `enter` before the start point is left out too, as in LLVM. No flag sets this. By default the rest of
    /// its walk stays in that order, as it is in a whole run.
    pub fresh_start: bool,
    /// `--stop-before` or `--stop-after`.
    pub stop: Option<Cut>,
    /// `--trace`: a line for each pass run.
    pub trace: bool,
    /// `--print-before`: anchors of passes before which the unit is printed.
    pub print_before: Vec<String>,
    /// `--print-after`: anchors of passes after which the unit is printed.
    pub print_after: Vec<String>,
    /// `--print-before-all`: print the unit before every pass.
    pub print_before_all: bool,
    /// `--print-after-all`: print the unit after every pass.
    pub print_after_all: bool,
    /// `--print-dir`: the folder that gets a file for each dump.
    pub print_dir: Option<PathBuf>,
    /// `--show-instances`: reports call a pass by its label, or as `PASS[N]`.
    pub show_instances: bool,
    /// `--show-adaptors`: traces, dumps and times include adaptors.
    pub show_adaptors: bool,
    /// `--print-changed`: a diff for each pass that changes a unit.
    pub print_changed: bool,
    /// `--only-unit`: if there are any, only the units with these names, and those inside them, are printed,
    /// traced and bisected.
    pub only_unit: Vec<String>,
    /// `--verify-each`: run the IR's verifier around each pass.
    pub verify_each: bool,
    /// `--check-passes`: check what passes say about their changes.
    pub check_passes: bool,
    /// `--bisect-limit`: how many optional pass runs take place.
    pub bisect_limit: Option<u64>,
    /// `--time-passes`: a table of times.
    pub time_passes: bool,
    /// `--stats`: the passes' counters.
    pub stats: bool,
    /// `--time-trace`: where to write a Chrome trace.
    pub time_trace: Option<PathBuf>,
    /// `--reproducer`: the folder for the files that repeat a failure.
    pub reproducer: Option<PathBuf>,
    /// `-j`: threads for `parallel` blocks, where 0 is one for each core. That is also the default, except that
    /// traces and dumps default to one, so that they are written as they happen.
    pub threads: Option<usize>,
}

impl Flags {
    pub(super) fn dumps(&self) -> bool {
        let at_anchors = !self.print_before.is_empty() || !self.print_after.is_empty();
        at_anchors || self.print_changed || self.print_before_all || self.print_after_all
    }

    /// Whether text is written while passes run.
    pub(super) fn narrates(&self) -> bool {
        self.trace || (self.dumps() && self.print_dir.is_none())
    }

    /// Refuses a flag that only changes others, if none of those is given.
    pub(super) fn check(&self) -> Result<(), String> {
        const DUMPS: &str = "--print-before, --print-after, one of their -all forms";
        match self.only_unit.first() {
            Some(unit) if !self.dumps() && !self.trace && self.bisect_limit.is_none() => Err(format!(
                "`--only-unit {unit}` has nothing to limit: add {DUMPS}, --print-changed, --trace or --bisect-limit"
            )),
            _ if self.print_dir.is_some() && !self.dumps() => {
                Err(format!("`--print-dir` has nothing to write: add {DUMPS} or --print-changed"))
            }
            _ => Ok(()),
        }
    }
}

/// Splits `FILE:NAME` as `--pipeline` and `--with` do. Both parts may hold colons, so a split that names a file wins over the
/// last one.
pub fn file_and_name(text: &str) -> Option<(&Path, &str)> {
    let mut splits = text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
    let split = splits.clone().find(|(file, _)| file.exists() && !file.is_dir()).or_else(|| splits.next());
    split.filter(|(file, name)| *file != "" && !name.is_empty())
}
