//! Sorts a command line in `llc`'s style into our flags and LLVM's.

use crate::error::{Error, Result};
use crate::ffi;
use crate::setup::Flag;
use std::ffi::OsString;

/// Flags that only `llc`'s own pass manager acts on, and what to do instead.
const REFUSED: [(&[&str], &str); 8] = [
    (&["run-pass", "passes", "p"], "use --start-before with --stop-after, or --pipeline"),
    (&["enable-new-pm", "regalloc-npm"], "use --pipeline, or extend a target in Rust"),
    (&["debug-pass", "debug-pass-manager", "print-pipeline-passes"], "use --print-pipeline or --trace"),
    (&["print-after-isel"], "use --print-after"),
    (&["filter-print-funcs", "filter-passes", "print-module-scope"], "use --only-unit with --print-after"),
    (
        &["time-passes-per-run", "time-trace-file", "time-trace-granularity"],
        "use --time-passes or --time-trace FILE",
    ),
    (&["compile-twice", "time-compilations", "save-stats"], "it compiles once, and has --stats"),
    (&["print-mir2vec", "print-mir2vec-vocab"], "use llc on the MIR that --stop-after writes"),
];

#[derive(Default)]
pub struct Sorted {
    /// For clap: the program's name, then long flags with two dashes, short flags and the input.
    pub ours: Vec<OsString>,
    pub llvm: Vec<Flag>,
    /// Whether the stop point has one dash, as in scripts that were written for `llc`.
    pub stops_like_llc: bool,
}

/// A flag of `command` wins over one of LLVM's with the same name, so that LLVM never acts on `-stop-after`.
pub fn sort(command: &clap::Command, words: impl IntoIterator<Item = OsString>) -> Result<Sorted> {
    let mut words = words.into_iter();
    let mut sorted = Sorted { ours: words.next().into_iter().collect(), ..Sorted::default() };
    let mut words = expand(words, 0)?.into_iter();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        if text == "--" {
            sorted.ours.push(word);
            sorted.ours.extend(words);
            break;
        }
        let Some(flag) = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|flag| !flag.is_empty())
        else {
            sorted.ours.push(word);
            continue;
        };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        if let Some((_, instead)) = REFUSED.iter().find(|(names, _)| names.contains(&name)) {
            return Err(Error::new(format!("pipe-llc does not support -{name}: {instead}")));
        }
        match ours(command, name) {
            Some((dashes, takes_next)) => {
                let takes_next = takes_next && value.is_none();
                sorted.stops_like_llc |= text.starts_with("-stop-");
                sorted.ours.push(if text.len() - flag.len() == dashes.len() {
                    word
                } else {
                    format!("{dashes}{flag}").into()
                });
                sorted.ours.extend(if takes_next { words.next() } else { None });
            }
            None => {
                let takes_next = value.is_none() && ffi::pl_flag_arity(name.into()) == 1;
                let next = if takes_next { words.next() } else { None };
                let value = value.map(str::to_owned).or(next.map(|next| next.to_string_lossy().into_owned()));
                crate::plugins::load(name, value.as_ref())?;
                sorted.llvm.push(Flag { name: name.to_owned(), value });
            }
        }
    }
    Ok(sorted)
}

/// If the flag is ours: its dashes, and whether the next word can be its value.
fn ours(command: &clap::Command, name: &str) -> Option<(&'static str, bool)> {
    if ["help", "version"].contains(&name) {
        return Some(("--", false));
    }
    if name == "h" {
        return Some(("-", false));
    }
    command.get_arguments().find_map(|argument| {
        let takes_next = argument.get_action().takes_values() && !argument.is_require_equals_set();
        if argument.get_long() == Some(name) {
            return Some(("--", takes_next));
        }
        // `-O2` and `-j4`, but not `-optimize-regalloc`.
        let joined = name.strip_prefix(argument.get_short()?)?;
        let is_value =
            name.starts_with('O') && !Flag::exists(name) || joined.bytes().all(|byte| byte.is_ascii_digit());
        is_value.then_some(("-", takes_next && joined.is_empty()))
    })
}

/// Replaces each `@FILE` by the words in that file.
fn expand(words: impl Iterator<Item = OsString>, depth: usize) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            expanded.push(word);
            continue;
        };
        if depth == 8 {
            return Err(Error::new(format!("the response file {path} includes itself, or lies too deep")));
        }
        let contents = std::fs::read_to_string(path)
            .map_err(|error| Error::new(format!("cannot read {path}: {error}")))?;
        let inner = ffi::pl_split_words(contents.trim_start_matches('\u{feff}').into()).text();
        let inner: Vec<OsString> = inner.split_terminator('\0').map(OsString::from).collect();
        expanded.extend(expand(inner.into_iter(), depth + 1)?);
    }
    Ok(expanded)
}
