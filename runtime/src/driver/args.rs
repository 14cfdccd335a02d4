//! The flags as a `clap` argument group.

use super::flags::{Flags, file_and_name};
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use pipeline_outline::{Cut, Format, ScheduleError, Settings};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Flags that a driver may have had before we did, each with its id. That is also its name in such a driver.
const YIELDING: [(&str, &str); 7] = [
    ("export-pipelines", "pipeline-export-pipelines"),
    ("with", "pipeline-with"),
    ("print-before-all", "pipeline-print-before-all"),
    ("print-after-all", "pipeline-print-after-all"),
    ("print-dir", "pipeline-print-dir"),
    ("show-instances", "pipeline-show-instances"),
    ("show-adaptors", "pipeline-show-adaptors"),
];

fn id_of(name: &'static str) -> &'static str {
    YIELDING.iter().find(|(flag, _)| *flag == name).map_or(name, |(_, id)| id)
}

/// Renames each of our flags that the driver has one of its own for.
fn give_way(command: Command) -> Command {
    YIELDING.into_iter().fold(command, |command, (name, id)| {
        let has_name = |arg: &Arg| {
            arg.get_long() == Some(name) || arg.get_all_aliases().unwrap_or_default().contains(&name)
        };
        let is_taken = command.get_arguments().any(|arg| arg.get_id() != id && has_name(arg));
        if is_taken { command.mut_arg(id, |arg| arg.long(id)) } else { command }
    })
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(id_of(name)).long(name).help(help).action(ArgAction::SetTrue)
}

fn once(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(id_of(name)).long(name).value_name(value).help(help)
}

fn many(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    once(name, value, help).action(ArgAction::Append)
}

fn choosing() -> [Arg; 12] {
    let format = PossibleValuesParser::new(["text", "llvm", "json"]).try_map(|name| name.parse::<Format>());
    [
        many("set", "OPTION=VALUE", "Set a pipeline option").value_parser(setting),
        switch("list-options", "Show the pipeline's options and exit"),
        once("export-pipelines", "DIR", "Write this program's .pipeline files to a folder and exit")
            .value_parser(value_parser!(PathBuf))
            .value_hint(ValueHint::DirPath),
        many("pipeline", "FILE:NAME", "Load a pipeline or target from a .pipeline file, and run that")
            .value_parser(item("a pipeline or a target")),
        many("with", "FILE:NAME", "Apply an extension from a .pipeline file to whichever pipeline runs")
            .value_parser(item("an extension")),
        once("print-pipeline", "FORMAT", "Print what would run and exit")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("text")
            .value_parser(format)
            .conflicts_with("list-options"),
        many(
            "disable-pass",
            "ANCHOR,...",
            "Do not run these passes. ANCHOR is a label, or PASS [[N] | [*]] [in HOOK]",
        ),
        once("start-before", "ANCHOR", "Start at this pass"),
        once("start-after", "ANCHOR", "Start after this pass").conflicts_with("start-before"),
        once("stop-before", "ANCHOR", "Stop before this pass, and write the IR"),
        once("stop-after", "ANCHOR", "Stop after this pass, and write the IR").conflicts_with("stop-before"),
        Arg::new("pipeline-threads")
            .short('j')
            .value_name("N")
            .help("Threads for parallel blocks; 0 is one for each core")
            .value_parser(value_parser!(usize)),
    ]
}

fn watching() -> [Arg; 17] {
    [
        switch("trace", "Write a line for each pass run"),
        many("print-before", "ANCHOR,...", "Print the unit before these passes"),
        many("print-after", "ANCHOR,...", "Print the unit after these passes"),
        switch("print-before-all", "Print the unit before every pass"),
        switch("print-after-all", "Print the unit after every pass"),
        switch("print-changed", "Print each change that a pass makes, as a diff"),
        once("print-dir", "DIR", "Write each dump to a file of its own in this folder; implies -j 1")
            .value_parser(value_parser!(PathBuf))
            .value_hint(ValueHint::DirPath),
        many("only-unit", "NAME,...", "Print, trace and bisect only these units and those inside them"),
        switch("show-instances", "Call each pass in reports by its label, or as PASS[N]"),
        switch("show-adaptors", "Include adaptors in traces, dumps and times"),
        switch("verify-each", "Run the IR's verifier before and after each pass"),
        switch("check-passes", "Catch a pass that misreports what it changed or preserved"),
        once("bisect-limit", "N", "Run only the first N optional pass runs; implies -j 1")
            .value_parser(value_parser!(u64)),
        switch("time-passes", "Show the time of each pass and analysis"),
        switch("stats", "Show the counters that passes keep"),
        once("time-trace", "FILE", "Write a Chrome trace, for Perfetto").value_parser(value_parser!(PathBuf)),
        once("reproducer", "DIR", "If a pass fails or panics, leave files here that repeat it")
            .value_parser(value_parser!(PathBuf))
            .value_hint(ValueHint::DirPath),
    ]
}

fn setting(text: &str) -> Result<Settings, ScheduleError> {
    Settings::new().assign(text).cloned()
}

fn item(what: &'static str) -> impl TypedValueParser<Value = (PathBuf, String)> {
    OsStringValueParser::new().try_map(move |text| {
        let item = match text.to_str() {
            Some(text) => file_and_name(text).map(|(file, name)| (file.into(), name.into())),
            None => odd_file_and_name(&text),
        };
        item.ok_or_else(|| format!("write FILE:NAME, where NAME is {what} of the file"))
    })
}

/// For a file whose name is not UTF-8. Only `Path` can cut such text, so NAME is taken to be in the extension.
fn odd_file_and_name(text: &OsStr) -> Option<(PathBuf, String)> {
    let (extension, name) = Path::new(text).extension()?.to_str()?.split_once(':')?;
    Some((Path::new(text).with_extension(extension), name.to_owned()))
}

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        // The headings are on the arguments, so that the driver's later ones do not fall under them.
        let under = |heading: &'static str| move |arg: Arg| arg.help_heading(heading);
        let command =
            command.args(choosing().map(under("Pipeline"))).args(watching().map(under("Debugging")));
        // The driver may add its own flags after these.
        give_way(command).defer(give_way)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self::default();
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        fn update<T: Clone + Send + Sync + 'static>(field: &mut Option<T>, matches: &ArgMatches, id: &str) {
            *field = matches.get_one(id).cloned().or(field.take());
        }
        let items = |id: &str| matches.get_many::<(PathBuf, String)>(id).into_iter().flatten().cloned();
        self.earlier_pipelines.extend(items("pipeline").filter_map(|item| self.pipeline.replace(item)));
        self.with.extend(items(id_of("with")));
        update(&mut self.print_pipeline, matches, "print-pipeline");
        update(&mut self.bisect_limit, matches, "bisect-limit");
        update(&mut self.time_trace, matches, "time-trace");
        update(&mut self.print_dir, matches, id_of("print-dir"));
        update(&mut self.export_pipelines, matches, id_of("export-pipelines"));
        update(&mut self.reproducer, matches, "reproducer");
        update(&mut self.threads, matches, "pipeline-threads");
        for (field, id) in [
            (&mut self.list_options, "list-options"),
            (&mut self.trace, "trace"),
            (&mut self.print_changed, "print-changed"),
            (&mut self.print_before_all, "print-before-all"),
            (&mut self.print_after_all, "print-after-all"),
            (&mut self.show_instances, "show-instances"),
            (&mut self.show_adaptors, "show-adaptors"),
            (&mut self.verify_each, "verify-each"),
            (&mut self.check_passes, "check-passes"),
            (&mut self.time_passes, "time-passes"),
            (&mut self.stats, "stats"),
        ] {
            *field |= matches.get_flag(id_of(id));
        }
        for (field, id) in [
            (&mut self.disable_pass, "disable-pass"),
            (&mut self.print_before, "print-before"),
            (&mut self.print_after, "print-after"),
            (&mut self.only_unit, "only-unit"),
        ] {
            field.extend(matches.get_many::<String>(id).into_iter().flatten().cloned());
        }
        for (field, before, after) in
            [(&mut self.start, "start-before", "start-after"), (&mut self.stop, "stop-before", "stop-after")]
        {
            let anchor = |id: &str| matches.get_one::<String>(id).cloned();
            *field = anchor(before).map(Cut::Before).or(anchor(after).map(Cut::After)).or(field.take());
        }
        for (option, value) in
            matches.get_many::<Settings>("set").into_iter().flatten().flat_map(Settings::iter)
        {
            self.set.set(option, value);
        }
        Ok(())
    }
}
