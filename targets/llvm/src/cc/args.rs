//! The command line, which is Clang's with a few more flags.

use crate::error::{Error, Result};
use crate::{ffi, plugins};
use clap::{Arg, ArgAction, Args as _, Command, FromArgMatches, value_parser};
use pipeline_runtime::driver::Flags;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Its words come before those of the command line, for builds that cannot be given flags.
const VARIABLE: &str = "PIPE_CC_FLAGS";

pub fn command() -> Command {
    let plugin = |name: &'static str| {
        Arg::new(name)
            .long(name)
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .action(ArgAction::Append)
    };
    let command = Command::new("pipe-cc")
        .about("Compiles C and C++ as clang does, with the passes ordered by .pipeline files")
        .override_usage("pipe-cc [OPTIONS] [CLANG'S FLAGS] FILE...")
        .after_help(format!(
            "Any other flag is Clang's: `clang --help` lists them. {VARIABLE} may hold flags of both kinds.\n\
             Under a name that ends in ++ or cxx, or with --driver-mode=g++, it is clang++."
        ))
        .args_override_self(true)
        .args([
            plugin(plugins::LOAD).help("Load a library that registers passes or flags with LLVM"),
            plugin(plugins::LOAD_PASS_PLUGIN).help("Load a plugin of the optimizer, as -fpass-plugin does"),
        ]);
    Flags::augment_args(command)
}

pub fn with_texts<T>(words: &[OsString], call: impl FnOnce(ffi::Slice<'_, ffi::Text<'_>>) -> T) -> T {
    call(words.iter().map(|word| word.as_bytes().into()).collect::<Vec<_>>().as_slice().into())
}

/// A library to load, and the name of the flag that gave it.
pub type Library = (&'static str, PathBuf);

/// The error also stands for `--help`.
pub fn parse(ours: &[OsString]) -> Result<(Flags, Vec<Library>), clap::Error> {
    let matches = command().try_get_matches_from(ours)?;
    let files =
        |flag| matches.get_many::<PathBuf>(flag).into_iter().flatten().map(move |file| (flag, file.clone()));
    let libraries = files(plugins::LOAD).chain(files(plugins::LOAD_PASS_PLUGIN)).collect();
    Ok((Flags::from_arg_matches(&matches)?, libraries))
}

/// Whether there is a question to answer instead of a module to compile.
pub fn only_asks(flags: &Flags) -> bool {
    flags.list_options || flags.print_pipeline.is_some() || flags.export_pipelines.is_some()
}

/// A command line, sorted by who reads each word. Both lists start with the program's name.
pub struct Words {
    pub ours: Vec<OsString>,
    pub clangs: Vec<OsString>,
    has_input: bool,
    is_cxx: bool,
}

impl Words {
    pub fn sort(arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut arguments = arguments.into_iter();
        let program = arguments.next().unwrap_or_default();
        let name = Path::new(&program).file_name().unwrap_or(OsStr::new("pipe-cc")).to_owned();
        let is_cxx = [&b"++"[..], b"cxx"].iter().any(|end| name.as_bytes().ends_with(end));
        let mut sorted = Self { ours: vec![name.clone()], clangs: vec![name], has_input: false, is_cxx };

        let variable = std::env::var_os(VARIABLE).unwrap_or_default();
        let mut words = ffi::pl_split_words(variable.as_bytes().into()).words();
        words.extend(arguments);
        let words = with_texts(&words, |words| ffi::pl_clang_expand(words).words());
        ffi::check_error()?;

        let (command, mut words) = (command(), words.into_iter());
        while let Some(word) = words.next() {
            if word == "--" {
                sorted.has_input = true;
                sorted.clangs.extend([word].into_iter().chain(words.by_ref()));
            } else if let Some(takes_next) = our_arity(&command, &word) {
                let dash = if word.as_bytes().starts_with(b"--") { "" } else { "-" };
                sorted.ours.push([OsStr::new(dash), &word].join(OsStr::new("")));
                sorted.ours.extend(words.by_ref().take(takes_next.into()));
            } else {
                // A value may look like one of our flags, as in `-Xlinker --trace`.
                let values = ffi::pl_clang_arity(word.as_bytes().into());
                sorted.has_input |= values < 0;
                sorted.clangs.push(word);
                sorted.clangs.extend(words.by_ref().take(values.try_into().unwrap_or(0)));
            }
        }
        if is_cxx && sorted.clangs.get(1).is_none_or(|first| !first.as_bytes().starts_with(b"-cc1")) {
            sorted.clangs.insert(1, "--driver-mode=g++".into());
        }
        Ok(sorted)
    }

    /// Makes Clang plan one compilation and no link, for a flag such as `--print-pipeline` to answer in.
    pub fn only_ask(&mut self) {
        let language = if self.is_cxx { "-xc++" } else { "-xc" };
        let input = [language, "/dev/null"].into_iter().filter(|_| !self.has_input);
        self.clangs.splice(1..1, ["-c", "-Qunused-arguments"].into_iter().chain(input).map(OsString::from));
    }
}

/// If the word is one of our flags, whether the next is its value. Ours have two dashes, since with one `-with` would
/// be Clang's. `-load` may have one, as it has everywhere else.
fn our_arity(command: &Command, word: &OsStr) -> Option<bool> {
    let word = word.to_string_lossy();
    let (flag, value) = word.split_once('=').map_or((&*word, None), |(flag, value)| (flag, Some(value)));
    let is_plugin = |name: &&str| [plugins::LOAD, plugins::LOAD_PASS_PLUGIN].contains(name);
    let name = flag.strip_prefix("--").or(flag.strip_prefix('-').filter(is_plugin))?;
    if name == "help" {
        return Some(false);
    }
    let argument = command.get_arguments().find(|argument| argument.get_long() == Some(name))?;
    Some(value.is_none() && argument.get_action().takes_values() && !argument.is_require_equals_set())
}

/// A relative path that is right at the top of a project is wrong once `make` has entered a folder.
pub fn check_files(flags: &Flags) -> Result<()> {
    let mut files = flags.pipeline.iter().chain(&flags.with).map(|(file, _)| file);
    match (files.find(|file| file.is_relative() && !file.exists()), std::env::current_dir()) {
        (Some(file), Ok(folder)) => Err(Error::new(format!(
            "there is no `{}` in `{}`: a build may change folders, so give the whole path",
            file.display(),
            folder.display()
        ))),
        _ => Ok(()),
    }
}
