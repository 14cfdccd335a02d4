//! Makes a pipeline's options and LLVM agree, and proves that they do.
//!
//! An option with the name of one of LLVM's flags has that flag's value unless it is set. What depends on the triple is
//! read from the target machine. If LLVM then hands over other passes than the stock pipeline lists, some flag has an
//! effect that the pipeline lacks, and it is refused.

use crate::error::{Error, Result};
use crate::factory::Batch;
use crate::machine::{Mounted, Spec};
use crate::setup::{self, Flag};
use crate::{Module, ffi};
use pipeline_runtime::describe::{OptionInfo, OptionType};
use pipeline_runtime::{Definition, OptLevel, Schedule, Settings, Value};

/// The options that a target machine keeps for itself. `cpp/machine.cpp` reads them.
const MACHINE_OPTIONS: [&str; 10] = [
    "basic-block-address-map",
    "disable-verify",
    "emulated-tls",
    "enable-ipra",
    "enable-jmc-instrument",
    "exception-model",
    "global-isel",
    "global-isel-abort",
    "partition-static-data-sections",
    "split-machine-functions",
];

/// The stock options that are neither one of LLVM's flags nor a fact about the machine.
const CHOICES: [&str; 4] = ["opt", "architectures", "attached-passes", "can-outline"];

/// How the documentation of an option ends if LLVM itself must see its flag, so that no order of passes can stand in.
const FIXED: &str = "Fixed at set-up.";

/// `-global-isel-abort` takes the index.
const ABORT_MODES: [&str; 3] = ["fallback", "abort", "fallback-with-diagnostic"];

/// Defaults that LLVM's flags have no word for.
const UNSPELT: [(&str, &str); 2] =
    [("exception-model", "none"), ("enable-machine-outliner", "target-default")];

/// Who has the say over LLVM's flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flags {
    /// They were fixed at set-up, and other compilers may be reading them.
    Shared,
    /// This is the process's only compiler, so a flag follows the option of its name.
    Own,
}

/// A target machine that is being fitted to a pipeline.
pub struct Target {
    spec: Spec,
    level: Option<OptLevel>,
    owner: Flags,
    flags: Vec<Flag>,
    /// The options that have gone into `spec`.
    machine_options: Settings,
    probe: Mounted,
}

/// What [`Target::agree`] found.
pub struct Agreed {
    pub spec: Spec,
    /// The machine, with the passes of `batch`.
    pub probe: Mounted,
    pub batch: Batch,
    /// What `llc` would run, and so what the target makes passes for.
    pub stock: Schedule,
    /// What to run the chosen pipeline with.
    pub settings: Settings,
}

impl Target {
    pub fn new(mut spec: Spec, level: Option<OptLevel>, owner: Flags) -> Result<Self> {
        let flags = setup::flags()?;
        spec.set("O", level.unwrap_or_default().speed());
        let probe = Mounted::empty(&spec)?;
        Ok(Self { spec, level, owner, flags, machine_options: Settings::new(), probe })
    }

    /// A session with an empty module, for questions about the triple.
    pub fn raw(&self) -> ffi::Session {
        self.probe.raw()
    }

    /// Fits the machine to the options that `set` and the `own` pipeline give.
    pub fn agree(
        mut self,
        stock: &Definition<Module>,
        own: Option<&Definition<Module>>,
        set: &Settings,
    ) -> Result<Agreed> {
        let chosen = own.unwrap_or(stock);
        if own.is_some() || set.iter().next().is_some() {
            self.follow(stock, chosen, set)?;
        }
        let (batch, stock) = self.compare(stock)?;
        let settings = self.final_settings(&stock, chosen, set)?;
        Ok(Agreed { spec: self.spec, probe: self.probe, batch, stock, settings })
    }

    /// The target's passes, which last as long as it does, and the settings that they imply.
    pub fn list(&self, pipeline: &Definition<Module>) -> Result<(Batch, Settings)> {
        Ok((Batch::collect(self.raw(), false)?, self.settings(pipeline, true)))
    }

    /// Tells LLVM of the options that differ from the stock pipeline's.
    fn follow(
        &mut self,
        stock: &Definition<Module>,
        chosen: &Definition<Module>,
        set: &Settings,
    ) -> Result<()> {
        let mut asked = self.settings(chosen, false);
        set.iter().for_each(|(option, value)| _ = asked.set(option, value));
        let wanted = chosen.option_values(&asked)?;
        let level = match wanted[0].1 {
            Value::Opt(level) => level,
            _ => OptLevel::default(),
        };
        let mut remake = level.speed() != self.level.unwrap_or_default().speed();
        self.level = Some(level);

        let plain = stock.option_values(&self.settings(stock, false))?;
        for (option, value) in wanted.iter().skip(1) {
            let name = option.name();
            let Some((_, plain)) = plain.iter().find(|(other, _)| other.name() == name) else { continue };
            // A flag can mean more when it is given than when it has its default.
            let is_given = set.iter().any(|(other, _)| other == name)
                && !UNSPELT.contains(&(name, value.to_string().as_str()));
            if (is_given || plain != value) && Flag::exists(name) {
                remake |= self.tell(option, value, plain)?;
            }
        }
        if remake { self.remake() } else { Ok(()) }
    }

    /// Whether the machine must be made again. Any other option only chooses among passes, which is our affair.
    fn tell(&mut self, option: &OptionInfo<'_>, value: &Value, plain: &Value) -> Result<bool> {
        let name = option.name();
        if self.owner == Flags::Own {
            let flag = flag_for(name, value);
            setup::add(std::slice::from_ref(&flag))?;
            self.flags.push(flag);
        } else if MACHINE_OPTIONS.contains(&name) {
            self.spec.set(name, value);
            self.machine_options.set(name, value);
        } else if option.docs().trim_end().ends_with(FIXED) && value != plain {
            return Err(Error::new(format!(
                "the option `{name}` is `{plain}` for the whole process, because LLVM reads its flag: give `Setup::flag` {}",
                flag_for(name, value)
            )));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Takes the target's passes, and checks that they are those of the stock pipeline.
    fn compare(&mut self, stock: &Definition<Module>) -> Result<(Batch, Schedule)> {
        // A `reject` says more about settings that LLVM refuses too than LLVM does.
        let before = self.settings(stock, false);
        let batch = Batch::collect(self.raw(), false)
            .map_err(|error| stock.schedule(before).err().map_or(error, Error::from))?;
        let schedule = stock.schedule(self.settings(stock, true))?;
        let Some(difference) = batch.difference(&schedule) else { return Ok((batch, schedule)) };
        let whole =
            format!("the triple `{}` with {}", ffi::pl_triple(self.raw()).text(), Flag::list(&self.flags));
        Err(Error::new(match self.owner {
            Flags::Own => {
                format!("pipe-llc does not support {}: {difference}", self.culprit(stock).unwrap_or(whole))
            }
            Flags::Shared => format!("no pipeline describes {whole} and these options: {difference}"),
        }))
    }

    fn final_settings(
        &self,
        stock: &Schedule,
        chosen: &Definition<Module>,
        set: &Settings,
    ) -> Result<Settings> {
        let mut settings = self.settings(chosen, true);
        let mut facts = ffi::pl_facts(self.raw()).text();
        // What a back end derives from the triple is a fact too.
        for (option, value) in stock.options().map(|(option, value)| (option.name(), value)) {
            if !CHOICES.contains(&option) && !Flag::exists(option) {
                facts += &format!("{option}={value}\n");
                if chosen.options().any(|other| other.name() == option) {
                    settings.set(option, value);
                }
            }
        }
        for (option, value) in set.iter() {
            match facts.lines().find_map(|line| line.strip_prefix(option)?.strip_prefix('=')) {
                Some(fact) if fact != value && (self.owner == Flags::Shared || !Flag::exists(option)) => {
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
        self.machine_options.iter().for_each(|(option, value)| _ = settings.set(option, value));
        for (option, value) in
            ffi::pl_facts(self.raw()).text().lines().filter_map(|line| line.split_once('='))
        {
            if type_of(option).is_some() && (settled || !Flag::exists(option)) {
                settings.set(option, value);
            }
        }
        settings
    }

    /// Takes flags back, the last first, until the passes agree. This spoils the process's flags.
    fn culprit(&mut self, stock: &Definition<Module>) -> Option<String> {
        while let Some(flag) = self.flags.pop() {
            if ["mtriple", "march"].contains(&flag.name.as_str()) {
                continue;
            }
            flag.reset();
            let batch = self.remake().and_then(|()| Batch::collect(self.raw(), false)).ok()?;
            if stock
                .schedule(self.settings(stock, true))
                .is_ok_and(|stock| batch.difference(&stock).is_none())
            {
                return Some(flag.to_string());
            }
        }
        None
    }

    fn remake(&mut self) -> Result<()> {
        self.spec.set("O", self.level.unwrap_or_default().speed());
        self.probe = Mounted::empty(&self.spec)?;
        Ok(())
    }
}

fn flag_for(option: &str, value: &Value) -> Flag {
    let value = value.to_string();
    let mode = ABORT_MODES.iter().position(|mode| option == "global-isel-abort" && *mode == value);
    Flag::new(option, mode.map_or(value, |mode| mode.to_string()))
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
