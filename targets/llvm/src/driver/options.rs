//! Makes a pipeline's options and LLVM's flags agree, and proves that they do.
//!
//! An option with the name of one of LLVM's flags follows the flag, and the flag follows `--set` and a target's
//! `set`. What depends on the triple is read from the target machine. If LLVM then hands over other passes than the
//! stock pipeline lists, some flag has an effect that the pipeline lacks, and that flag is refused.

use super::words::Flag;
use crate::error::{Error, Result};
use crate::factory::Batch;
use crate::{Module, ffi};
use pipeline_runtime::describe::OptionType;
use pipeline_runtime::{Definition, OptLevel, Schedule, Settings, Value};

/// `-global-isel-abort` takes the index.
const ABORT_MODES: [&str; 3] = ["fallback", "abort", "fallback-with-diagnostic"];

/// Defaults that LLVM's flags have no word for.
const UNSPELT: [(&str, &str); 2] =
    [("exception-model", "none"), ("enable-machine-outliner", "target-default")];

pub struct Options<'a> {
    session: ffi::Session,
    stock: &'a Definition<Module>,
    /// All that LLVM has been given.
    flags: Vec<Flag>,
    level: Option<OptLevel>,
}

/// What [`Options::collect`] found.
pub struct Agreed {
    pub batch: Batch,
    pub stock: Schedule,
}

impl<'a> Options<'a> {
    /// For a session that was opened with these flags and this `-O`.
    pub fn new(
        session: ffi::Session,
        stock: &'a Definition<Module>,
        flags: Vec<Flag>,
        level: Option<OptLevel>,
    ) -> Self {
        Self { session, stock, flags, level }
    }

    /// Gives LLVM, as flags, the options that `set` or the `chosen` pipeline change.
    pub fn forward(&mut self, chosen: &Definition<Module>, set: &Settings) -> Result<()> {
        let mut asked = self.settings(chosen, false);
        set.iter().for_each(|(option, value)| _ = asked.set(option, value));
        let wanted = chosen.option_values(&asked)?;
        let level = match wanted[0].1 {
            Value::Opt(level) => level,
            _ => OptLevel::default(),
        };
        let mut remake = level.speed() != self.level.unwrap_or_default().speed();
        self.level = Some(level);

        let plain = self.stock.option_values(&self.settings(self.stock, false))?;
        let mut added = Vec::new();
        for (option, value) in wanted.iter().skip(1).map(|(option, value)| (option.name(), value)) {
            let Some((_, plain)) = plain.iter().find(|(other, _)| other.name() == option) else { continue };
            let is_set = set.iter().any(|(name, _)| name == option);
            // A flag can mean more when it is given than when it has its default, so `--set` always gives it.
            let is_given = is_set && !UNSPELT.contains(&(option, value.to_string().as_str()));
            if (is_given || plain != value) && Flag::exists(option) {
                let mode = ABORT_MODES
                    .iter()
                    .position(|mode| option == "global-isel-abort" && *mode == value.to_string());
                added.push(Flag::new(option, mode.map_or(value.to_string(), |mode| mode.to_string())));
                remake = true;
            }
        }
        Flag::apply(&added)?;
        self.flags.extend(added);
        if remake { self.remake() } else { Ok(()) }
    }

    /// Takes the target's passes, and checks that they are those of the stock pipeline.
    pub fn collect(&mut self) -> Result<Agreed> {
        // A `reject` says more about settings that LLVM refuses too than LLVM does.
        let before = self.settings(self.stock, false);
        let batch = Batch::collect(self.session, true)
            .map_err(|error| self.stock.schedule(before).err().map_or(error, Error::from))?;
        let stock = self.stock.schedule(self.settings(self.stock, true))?;
        match batch.difference(&stock) {
            None => Ok(Agreed { batch, stock }),
            Some(difference) => {
                Err(Error::new(format!("pipe-llc does not support {}: {difference}", self.culprit())))
            }
        }
    }

    /// The target's passes at another level, and the settings that they imply.
    pub fn list_at(&mut self, level: OptLevel) -> Result<(Batch, Settings)> {
        self.level = Some(level);
        self.remake()?;
        Ok((Batch::collect(self.session, false)?, self.settings(self.stock, true)))
    }

    /// The settings to build `chosen` with.
    pub fn finish(&self, chosen: &Definition<Module>, set: &Settings) -> Result<Settings> {
        let mut settings = self.settings(chosen, true);
        let facts = ffi::pl_facts(self.session).text();
        for (option, value) in set.iter() {
            match facts.lines().find_map(|line| line.strip_prefix(option)?.strip_prefix('=')) {
                Some(fact) if fact != value && !Flag::exists(option) => {
                    return Err(Error::new(format!(
                        "cannot set `{option}` to `{value}`: the triple and flags make it `{fact}`"
                    )));
                }
                Some(_) => {}
                None => _ = settings.set(option, value),
            }
        }
        Ok(settings)
    }

    /// The options of `pipeline` that follow from the flags and the target machine. Some flags have their final
    /// effect on the machine only once it is `settled` by collecting its passes.
    fn settings(&self, pipeline: &Definition<Module>, settled: bool) -> Settings {
        let type_of =
            |name: &str| pipeline.options().find(|option| option.name() == name).map(|option| option.ty());
        let mut settings = Settings::new();
        if let Some(level) = self.level {
            settings.set("opt", level);
        }
        for flag in &self.flags {
            if let Some(value) = type_of(&flag.name).and_then(|ty| option_value(flag, ty)) {
                settings.set(&flag.name, value);
            }
        }
        for (option, value) in
            ffi::pl_facts(self.session).text().lines().filter_map(|line| line.split_once('='))
        {
            if type_of(option).is_some() && (settled || !Flag::exists(option)) {
                settings.set(option, value);
            }
        }
        settings
    }

    /// Takes flags back, the last first, until the passes agree. This spoils the session.
    fn culprit(&mut self) -> String {
        let all: Vec<String> = self.flags.iter().map(Flag::to_string).collect();
        while let Some(flag) = self.flags.pop() {
            if ["mtriple", "march"].contains(&flag.name.as_str()) {
                continue;
            }
            ffi::pl_flag_reset(flag.name.as_str().into());
            let Ok(batch) = self.remake().and_then(|()| Batch::collect(self.session, false)) else { break };
            if self
                .stock
                .schedule(self.settings(self.stock, true))
                .is_ok_and(|stock| batch.difference(&stock).is_none())
            {
                return flag.to_string();
            }
        }
        let flags = if all.is_empty() { String::new() } else { format!(" with {}", all.join(" ")) };
        format!("the triple `{}`{flags}", ffi::pl_triple(self.session).text())
    }

    fn remake(&self) -> Result<()> {
        ffi::pl_remake_machine(self.session, speed(self.level)).check()
    }
}

pub fn speed(level: Option<OptLevel>) -> u32 {
    level.unwrap_or_default().speed() as u32
}

/// `None` leaves the option at its default. LLVM has accepted the flag, and the check of the passes has the last word.
fn option_value(flag: &Flag, ty: OptionType<'_>) -> Option<String> {
    let value = flag.value.as_deref().unwrap_or_default();
    match (ty, flag.name.as_str()) {
        (OptionType::Bool, _) => Some((!["0", "false", "False", "FALSE"].contains(&value)).to_string()),
        (_, "global-isel-abort") => Some((*ABORT_MODES.get(value.parse::<usize>().ok()?)?).to_owned()),
        (_, "enable-machine-outliner") if value.is_empty() => Some("always".to_owned()),
        (OptionType::Choice(choices), _) => choices.iter().find(|choice| *choice == value).cloned(),
        _ => Some(value.to_owned()),
    }
}
