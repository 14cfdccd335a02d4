//! Sorts a command line in `llc`'s style into our flags and LLVM's.

use crate::error::{Error, Result};
use crate::ffi;
use crate::setup::Flag;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[derive(Default)]
pub struct Sorted {
    /// For clap: the program's name, then long flags with two dashes, short flags and the input.
    pub ours: Vec<OsString>,
    pub llvm: Vec<Flag>,
    /// The names of our flags that have one dash, as in scripts that were written for LLVM's tools.
    pub one_dash: Vec<String>,
}

/// A flag of `command` wins over one of LLVM's with the same name, so that LLVM never acts on `-stop-after`. The
/// exception is a form that only LLVM's has, such as `-print-changed=diff` or a bare `-time-trace`.
pub fn sort(command: &clap::Command, words: impl IntoIterator<Item = OsString>) -> Result<Sorted> {
    let mut words = words.into_iter();
    let mut sorted = Sorted { ours: words.next().into_iter().collect(), ..Sorted::default() };
    let mut words = expand(words, 0)?.into_iter().peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            sorted.ours.push(word);
            sorted.ours.extend(words);
            break;
        }
        let Some(mut flag) = split(&word) else {
            sorted.ours.push(word);
            continue;
        };
        let has_one_dash = !word.as_bytes().starts_with(b"--");
        let is_boolean = !flag.is_on() || matches!(flag.text(), Some("1" | "true" | "True" | "TRUE"));
        let is_switch = is_switch(command, &flag.name);
        let is_only_llvms = match flag.value {
            Some(_) if is_switch => !is_boolean && Flag::exists(&flag.name),
            _ if flag.name != "time-trace" => false,
            Some(_) => is_boolean,
            None => !words.peek().is_some_and(|next| can_be_a_trace(next, has_one_dash)),
        };
        let Some((dashes, takes_next)) = ours(command, &flag.name).filter(|_| !is_only_llvms) else {
            if flag.value.is_none() && ffi::pl_flag_arity(flag.name.as_str().into()) == 1 {
                flag.value = words.next();
            }
            crate::plugins::load(&flag.name, flag.value.as_ref())?;
            sorted.llvm.push(flag);
            continue;
        };
        if is_switch && !flag.is_on() {
            sorted.ours.retain(|earlier| *earlier != *format!("--{}", flag.name));
            continue;
        }
        flag.value.take_if(|_| is_switch && is_boolean);
        sorted.ours.push(OsString::from_iter([dashes[1..].into(), flag.word()]));
        sorted.ours.extend(if takes_next && flag.value.is_none() { words.next() } else { None });
        sorted.one_dash.extend(has_one_dash.then_some(flag.name));
    }
    Ok(sorted)
}

/// `None` for a word that is no flag.
fn split(word: &OsStr) -> Option<Flag> {
    let word = word.as_bytes();
    let flag = word.strip_prefix(b"--").or(word.strip_prefix(b"-")).filter(|flag| !flag.is_empty())?;
    let mut parts = flag.splitn(2, |&byte| byte == b'=');
    let name = String::from_utf8_lossy(parts.next()?).into_owned();
    Some(Flag { name, value: parts.next().map(|value| OsStr::from_bytes(value).to_owned()) })
}

fn is_switch(command: &clap::Command, name: &str) -> bool {
    let mut switches = command.get_arguments().filter(|argument| !argument.get_action().takes_values());
    switches.any(|argument| argument.get_long() == Some(name))
}

/// Whether the file is named as LLVM's inputs are.
pub fn is_ir(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ll" || extension == "bc" || extension == "mir")
}

/// LLVM's `-time-trace` takes no value, so the word after it may be a flag or the input.
fn can_be_a_trace(next: &OsStr, has_one_dash: bool) -> bool {
    let path = Path::new(next);
    let is_other_file = || {
        let mut first = [0];
        path.is_file()
            && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut first)).is_ok()
            && !b"{[".contains(&first[0])
    };
    match next.as_bytes() {
        b"-" => !has_one_dash,
        [b'-', ..] => false,
        _ => !(is_ir(path) || has_one_dash && is_other_file()),
    }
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
        let Some(path) = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
            expanded.push(word);
            continue;
        };
        let name = path.display();
        if depth == 8 {
            return Err(Error::new(format!("the response file {name} includes itself, or lies too deep")));
        }
        let contents =
            std::fs::read(path).map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
        let contents = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&contents);
        let inner = ffi::pl_split_words(contents.into()).take();
        let inner = inner.split_inclusive(|&byte| byte == 0).map(|word| &word[..word.len() - 1]);
        let inner: Vec<OsString> = inner.map(|word| OsStr::from_bytes(word).to_owned()).collect();
        expanded.extend(expand(inner.into_iter(), depth + 1)?);
    }
    Ok(expanded)
}
