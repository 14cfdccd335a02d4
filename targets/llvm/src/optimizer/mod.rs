//! Which pipeline runs what `opt` runs for a triple, alone or joined to its back end, and under which settings.

mod printing;

pub use printing::{describe, printed};

use crate::error::{Error, Result, from_extension};
use crate::optimizing::with_values;
use crate::setup::{self, Flag};
use crate::{Backend, Module, ffi, generated};
use pipeline_runtime::{Definition, Registry, Schedule, Settings};
use std::path::PathBuf;

/// The options that LLVM's builder is handed, although LLVM or a command has a flag of their name.
const HANDED: [&str; 8] = [
    "debug-info-for-profiling",
    "eagerly-invalidate-analyses",
    "enable-devirtualize-speculatively",
    "enable-loopinterchange",
    "enable-merge-functions",
    "forget-scev-loop-unroll",
    "unified-lto",
    "emit-summary",
];

/// An option that only a pipeline with the stock optimizer has.
const WITNESS: &str = "loop-vectorization";

impl Backend {
    /// The pipeline that runs what `opt` runs for its triples: `optimize`, with what its target adds.
    pub fn optimizer(self) -> Definition<Module> {
        generated::definition(&format!("optimize-{}", self.name())).unwrap_or_else(plain)
    }

    /// Its optimizer and then itself, as one pipeline: the target `compile-NAME`.
    pub fn joined(self) -> Definition<Module> {
        joined(self, generated::registry, &[]).expect("each back end has such a file").0
    }
}

fn plain() -> Definition<Module> {
    generated::definition("optimize").expect("it is compiled in")
}

/// The optimizer for the session's triple.
pub fn stock_for(session: ffi::Session) -> Definition<Module> {
    ffi::pl_target_machine(session).and_then(|_| Backend::of(session)).map_or_else(plain, Backend::optimizer)
}

/// A back end's joined target with these extensions, and their warnings.
pub fn joined(
    backend: Backend,
    registry: fn() -> Registry<Module>,
    with: &[(PathBuf, String)],
) -> Result<(Definition<Module>, String)> {
    let name = format!("compile-{}", backend.name());
    match with.is_empty().then(|| generated::definition(&name)).flatten() {
        Some(compiled) => Ok((compiled, String::new())),
        None => registry().load_own(&format!("{name}.pipeline"), &name, with).map_err(|error| match with {
            [] => Error::new(error.to_string()),
            _ => from_extension(&error, &backend.joined()),
        }),
    }
}

/// What would run without anyone's edits, for a crash report. `None` if `chosen` has no stock optimizer.
pub fn unedited(session: ffi::Session, chosen: &Definition<Module>, settings: &Settings) -> Option<Schedule> {
    let has = |name: &str| chosen.options().any(|option| option.declared_name() == name);
    let stock = match has("generate-code") {
        true => Backend::of(session)?.joined(),
        false => has(WITNESS).then(|| stock_for(session))?,
    };
    let mut same = Settings::new();
    for (name, value) in settings.iter() {
        let option =
            chosen.options().find(|option| option.is_called(name)).and_then(|it| stock.counterpart(it));
        option
            .filter(|option| option.fixed_at().is_none())
            .inspect(|option| _ = same.set(option.name(), value));
    }
    stock.schedule(same).ok()
}

/// Adds to `settings` what follows from LLVM's flags and the triple. Fails unless the stock optimizer then has the
/// passes of LLVM's own, so that no flag is ignored unnoticed.
pub fn agree(session: ffi::Session, chosen: &Definition<Module>, settings: &Settings) -> Result<Settings> {
    let has = |name: &str| chosen.options().find(|option| option.declared_name() == name);
    let mut settings = settings.clone();
    if let Some(option) = has("has-callbacks").filter(|_| ffi::pl_has_callbacks()) {
        settings.set(option.name(), true);
    }
    if has(WITNESS).is_none() {
        return Ok(settings);
    }
    let (stock, flags) = (stock_for(session), setup::flags()?);
    let mut plain = implied(session, &stock, &flags);
    for (name, value) in plain.iter() {
        let theirs = stock.options().find(|it| it.is_called(name)).and_then(|it| chosen.counterpart(it));
        if let Some(theirs) = theirs.filter(|it| !settings.iter().any(|(name, _)| it.is_called(name))) {
            settings.set(theirs.name(), value);
        }
    }
    // LLVM's builder reads its flags itself, so an option that only we were told of has no place in the comparison.
    let values = chosen.option_values(&settings)?;
    for option in stock.options().filter(|option| option.fixed_at().is_none()) {
        let name = option.declared_name();
        if name != "has-callbacks"
            && (HANDED.contains(&name) || !Flag::exists(name))
            && let Some(theirs) = chosen.counterpart(option)
            && let Some((_, value)) = values.iter().find(|(other, _)| other.name() == theirs.name())
        {
            plain.set(option.name(), value);
        }
    }
    let schedule = stock.schedule(plain)?;
    let options = schedule.options().map(|(option, value)| (option.declared_name(), value));
    let theirs = with_values(options, 0, |all| ffi::pl_print_stock_passes(session, all)).text();
    ffi::check_error()?;
    match printing::difference(&theirs, &describe(session, &schedule)?) {
        None => Ok(settings),
        Some((theirs, ours)) => Err(Error::new(format!(
            "no pipeline describes the optimizer with {}: opt would run {theirs} where `{}` has {ours}",
            Flag::list(&flags),
            stock.name()
        ))),
    }
}

/// The options that have the name of a flag that was given, or of a fact about the triple.
fn implied(session: ffi::Session, stock: &Definition<Module>, flags: &[Flag]) -> Settings {
    let option =
        |name: &str| stock.options().find(|it| it.declared_name() == name && it.fixed_at().is_none());
    let mut settings = Settings::new();
    for flag in flags {
        if let Some((option, value)) =
            option(&flag.name).and_then(|it| Some((it, flag.option_value(it.ty())?)))
        {
            settings.set(option.name(), value);
        }
    }
    let facts = ffi::pl_target_machine(session).map(|_| ffi::pl_facts(session).text()).unwrap_or_default();
    for (name, value) in facts.lines().filter_map(|line| line.split_once('=')) {
        option(name).filter(|_| !Flag::exists(name)).inspect(|option| _ = settings.set(option.name(), value));
    }
    settings
}
