//! What belongs to the whole process: LLVM's flags and its handlers.

use crate::error::{Error, Result};
use crate::{crash, ffi, plugins, reports};
use pipeline_runtime::describe::OptionType;
use std::ffi::OsString;
use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// Flags that a library must not take, by how their names start, and why.
const REFUSED: [(&[&str], &str); 3] = [
    (&["help", "version", "print-options", "print-all-options"], "it would print"),
    (&["mtriple", "march", "filetype"], "that belongs in a `Config`"),
    (
        &["print-after", "print-before", "print-changed", "debug-pass", "time-passes", "start-", "stop-"],
        "only LLVM's own pass manager acts on it, so give `Compiler::compile_with` an instrument",
    ),
];

/// `-global-isel-abort` takes the index.
pub(crate) const ABORT_MODES: [&str; 3] = ["fallback", "abort", "fallback-with-diagnostic"];

/// The flags that LLVM has been given, once it is set up.
static FLAGS: Mutex<Option<Vec<Flag>>> = Mutex::new(None);

/// Sets LLVM up for the process. The first [`Compiler`](crate::Compiler) does that with no flags, so only a program
/// that wants some needs this.
///
/// ```
/// pipeline_llvm::Setup::new().flag("-x86-asm-syntax=intel").init()?;
/// # Ok::<(), pipeline_llvm::Error>(())
/// ```
///
/// It replaces LLVM's handler of fatal errors. Outside our own calls, such an error still ends the process.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing happens until `init` is called"]
pub struct Setup {
    flags: Vec<Flag>,
    reports_crashes: bool,
}

impl Setup {
    /// No flags and no signal handlers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a flag of `llc`, as `-name` or `-name=value`. It holds for every compiler, and for the program's other
    /// uses of LLVM.
    pub fn flag(mut self, flag: &str) -> Self {
        let flag = flag.trim_start_matches('-');
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        self.flags.push(Flag { name: name.to_owned(), value: value.map(OsString::from) });
        self
    }

    /// Loads a shared library, as `-load` does. A `.pipeline` file can then declare the passes that it registers, and
    /// [`flag`](Self::flag) takes its flags. The library's code runs in this process, so it must be built for this LLVM.
    pub fn plugin(self, file: &str) -> Self {
        self.flag(&format!("{}={file}", plugins::LOAD))
    }

    /// Installs signal handlers, so that a crash in LLVM prints its step, its function, the edits in force and a
    /// backtrace, and exits with status 70. Running out of memory in C++ then exits with status 1.
    pub fn report_crashes(mut self) -> Self {
        self.reports_crashes = true;
        self
    }

    /// Fails on a flag that LLVM refuses, and if the process is already set up with other flags. No other thread may
    /// be using LLVM during the first call.
    pub fn init(self) -> Result<(), Error> {
        let mut fixed = lock();
        match &*fixed {
            None => *fixed = Some(start_library(self.flags)?),
            Some(flags) if *flags == self.flags => {}
            Some(flags) => {
                return Err(Error::new(format!(
                    "LLVM is already set up, with {}: call `Setup::init` once, before the first compiler is made",
                    Flag::list(flags)
                )));
            }
        }
        if self.reports_crashes {
            crash::report();
        }
        Ok(())
    }
}

fn lock() -> MutexGuard<'static, Option<Vec<Flag>>> {
    FLAGS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start_library(flags: Vec<Flag>) -> Result<Vec<Flag>> {
    for Flag { name, .. } in &flags {
        let refusal = REFUSED.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
        if let Some((_, why)) = refusal.or((name == "h").then_some(&REFUSED[0])) {
            return Err(Error::new(format!("set-up cannot take -{name}: {why}")));
        }
    }
    ffi::pl_catch_errors(false);
    ffi::pl_register_passes(false);
    reports::gather(|| Flag::apply(&flags)).inspect_err(|_| flags.iter().for_each(Flag::reset))?;
    first_tuning();
    Ok(flags)
}

/// The flags that back ends write to, as set-up left them.
pub(crate) fn first_tuning() -> ffi::Tuning {
    static FIRST: OnceLock<ffi::Tuning> = OnceLock::new();
    *FIRST.get_or_init(|| ffi::pl_first_tuning())
}

/// The process's flags. It is set up now if it has not been.
pub(crate) fn flags() -> Result<Vec<Flag>> {
    let mut fixed = lock();
    if fixed.is_none() {
        *fixed = Some(start_library(Vec::new())?);
    }
    Ok(fixed.clone().unwrap_or_default())
}

/// Sets up a command, which prints diagnostics as they come, reports crashes and may [`add`] flags later.
pub(crate) fn start_command() -> Result<()> {
    if lock().replace(Vec::new()).is_some() {
        return Err(Error::new("LLVM's flags are already set: a process can run `Llc` once, and only first"));
    }
    ffi::pl_catch_errors(true);
    crash::report();
    ffi::pl_own_streams();
    Ok(())
}

/// Only for a command, where no other compiler can be reading the flags.
pub(crate) fn add(flags: &[Flag]) -> Result<()> {
    ffi::pl_register_passes(false);
    Flag::apply(flags)?;
    lock().get_or_insert_default().extend_from_slice(flags);
    Ok(())
}

/// One of LLVM's flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Flag {
    pub name: String,
    /// It may be the name of a file, and so not be UTF-8.
    pub value: Option<OsString>,
}

impl Flag {
    pub fn new(name: &str, value: impl Into<OsString>) -> Self {
        Self { name: name.to_owned(), value: Some(value.into()) }
    }

    pub fn switch(name: &str) -> Self {
        Self { name: name.to_owned(), value: None }
    }

    /// The one of this name that counts.
    pub fn last<'a>(flags: &'a [Self], name: &str) -> Option<&'a Self> {
        flags.iter().rfind(|flag| flag.name == name)
    }

    /// Its value, if it has one and that is UTF-8.
    pub fn text(&self) -> Option<&str> {
        self.value.as_ref()?.to_str()
    }

    /// Whether its value is none of LLVM's words for `false`.
    pub fn is_on(&self) -> bool {
        !matches!(self.text(), Some("0" | "false" | "False" | "FALSE"))
    }

    /// As it stands on a command line.
    pub fn word(&self) -> OsString {
        let mut word = OsString::from(format!("-{}", self.name));
        self.value.iter().for_each(|value| word.extend(["=".as_ref(), value.as_os_str()]));
        word
    }

    pub fn exists(name: &str) -> bool {
        ffi::pl_flag_arity(name.into()) >= 0
    }

    pub fn list(flags: &[Self]) -> String {
        let words: Vec<String> = flags.iter().map(Self::to_string).collect();
        if words.is_empty() { "no flags".to_owned() } else { words.join(" ") }
    }

    /// Its value for the option of its name. `None` leaves the option at its default. LLVM has accepted the flag, and the check of the passes has the last word.
    pub fn option_value(&self, ty: OptionType<'_>) -> Option<String> {
        let value = self.text().unwrap_or_default();
        match (ty, self.name.as_str()) {
            (OptionType::Bool, _) => Some(self.is_on().to_string()),
            (_, "global-isel-abort") => Some((*ABORT_MODES.get(value.parse::<usize>().ok()?)?).to_owned()),
            (_, "enable-machine-outliner") if value.is_empty() => Some("always".to_owned()),
            (OptionType::Choice(choices), _) => choices.iter().find(|choice| *choice == value).cloned(),
            _ => Some(value.to_owned()),
        }
    }

    /// Gives it its default again.
    pub fn reset(&self) {
        ffi::pl_flag_reset(self.name.as_str().into());
    }

    fn apply(flags: &[Self]) -> Result<()> {
        flags.iter().try_for_each(|flag| plugins::load(&flag.name, flag.value.as_ref()))?;
        let words: Vec<OsString> = flags.iter().map(Self::word).collect();
        let words: Vec<ffi::Text<'_>> = words.iter().map(|word| word.as_encoded_bytes().into()).collect();
        let tidy = |error: Error| Error::new(error.to_string().replace("pipe-llc: ", ""));
        ffi::pl_flags_parse(words.as_slice().into()).check().map_err(tidy)
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.word().display().fmt(f)
    }
}
