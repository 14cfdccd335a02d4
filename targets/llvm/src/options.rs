//! Makes a pipeline's options and LLVM agree, and proves that they do.
//!
//! An option with the name of one of LLVM's flags has that flag's value unless it is set. What depends on the triple is
//! read from the target machine. If LLVM then hands over other passes than the stock pipeline lists, some flag has an
//! effect that the pipeline lacks, and it is refused.

use crate::callbacks::Callbacks;
use crate::error::{Error, Result};
use crate::factory::Batch;
use crate::machine::{Mounted, Spec};
use crate::setup::{self, ABORT_MODES, Flag};
use crate::{Module, backend, ffi, generated, optimizer, plugins};
use pipeline_runtime::describe::OptionInfo;
use pipeline_runtime::{Definition, OptLevel, Registry, Schedule, Settings, Value};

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
const CHOICES: [&str; 5] = ["opt", "any-input", "architectures", "attached-passes", "can-outline"];

/// How the documentation of an option ends if LLVM itself must see its flag, so that no order of passes can stand in.
const FIXED: &str = "Fixed at set-up.";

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
    /// What the edits of plugins' callbacks are loaded against.
    pub registry: fn() -> Registry<Module>,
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
    /// What runs in the chosen pipeline's place, if plugins' callbacks edit it.
    pub edited: Option<Definition<Module>>,
}

impl Target {
    pub fn new(mut spec: Spec, level: Option<OptLevel>, owner: Flags) -> Result<Self> {
        let flags = setup::flags()?;
        spec.set("O", level.unwrap_or_default().speed());
        let probe = Mounted::empty(&spec)?;
        let given = MACHINE_OPTIONS.iter().filter_map(|&name| Some((name, spec.get(name)?)));
        let machine_options = given.fold(Settings::new(), |all, (name, value)| all.with(name, value));
        Ok(Self { spec, level, owner, flags, machine_options, probe, registry: generated::registry })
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
        let set = &respelled(set, stock, chosen);
        if own.is_some() || set.iter().next().is_some() {
            self.follow(stock, chosen, set)?;
        }
        let (batch, mut schedule, callbacks) = self.compare(stock)?;
        let settings = self.final_settings(stock, &schedule, chosen, set)?;
        let settings = optimizer::agree(self.raw(), chosen, &settings)?;
        let mut edited = None;
        if let Some(callbacks) = callbacks {
            let registry = (self.registry)();
            let extended = callbacks.apply(&registry, stock)?;
            schedule = extended.schedule(self.settings(stock, true))?;
            if let Some(difference) = batch.difference(&schedule) {
                return Err(Error::new(format!(
                    "no extension does what a plugin's callback does: {difference}"
                )));
            }
            edited = match own {
                None => Some(extended),
                Some(own) => callbacks.apply_to_own(&registry, own, &settings, self.owner == Flags::Own)?,
            };
        }
        Ok(Agreed { spec: self.spec, probe: self.probe, batch, stock: schedule, settings, edited })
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
        let mut asked = self.settings_of(chosen, stock, false);
        set.iter().for_each(|(option, value)| _ = asked.set(option, value));
        let wanted = backend::option_values(chosen, &asked, self.raw())?;
        let level = match wanted[0].1 {
            Value::Opt(level) => level,
            _ => OptLevel::default(),
        };
        let mut remake = level.speed() != self.level.unwrap_or_default().speed();
        self.level = Some(level);

        let plain = stock.option_values(&self.settings(stock, false))?;
        for (option, plain) in plain.iter().skip(1) {
            let (name, theirs) = (option.declared_name(), chosen.counterpart(*option).map(|it| it.name()));
            let Some((theirs, value)) = wanted.iter().find(|(it, _)| Some(it.name()) == theirs) else {
                continue;
            };
            // A flag can mean more when it is given than when it has its default.
            let is_given = set.iter().any(|(other, _)| theirs.is_called(other))
                && !UNSPELT.contains(&(name, value.to_string().as_str()));
            if (is_given || plain != value) && Flag::exists(name) {
                remake |= self.tell(option, value, plain)?;
            }
        }
        if remake { self.remake() } else { Ok(()) }
    }

    /// Whether the machine must be made again. Any other option only chooses among passes, which is our affair.
    fn tell(&mut self, option: &OptionInfo<'_>, value: &Value, plain: &Value) -> Result<bool> {
        let name = option.declared_name();
        if self.owner == Flags::Own {
            let flag = flag_for(name, value);
            setup::add(std::slice::from_ref(&flag))?;
            self.flags.push(flag);
            // A copy of Clang's machine reads no flag.
            if MACHINE_OPTIONS.contains(&name) && self.spec.copies_clang() {
                self.spec.set(name, value);
                self.machine_options.set(name, value);
            }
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

    /// Takes the target's passes, and checks that they are those of the stock pipeline, but for what callbacks do.
    fn compare(&mut self, stock: &Definition<Module>) -> Result<(Batch, Schedule, Option<Callbacks>)> {
        // A `reject` says more about settings that LLVM refuses too than LLVM does.
        let before = self.settings(stock, false);
        let batch = Batch::collect(self.raw(), false)
            .map_err(|error| stock.schedule(before).err().map_or(error, Error::from))?;
        let schedule = stock.schedule(self.settings(stock, true))?;
        let difference = batch.difference(&schedule);
        // The program itself may have a callback too.
        if (difference.is_some() || !plugins::loaded().is_empty())
            && let Some(callbacks) = Callbacks::find(self.raw(), &batch, stock, &schedule)?
        {
            return Ok((batch, schedule, Some(callbacks)));
        }
        let Some(difference) = difference else { return Ok((batch, schedule, None)) };
        let whole =
            format!("the triple `{}` with {}", ffi::pl_triple(self.raw()).text(), Flag::list(&self.flags));
        Err(Error::new(match self.owner {
            Flags::Own => {
                let command = if self.spec.copies_clang() { "pipe-cc" } else { "pipe-llc" };
                format!("{command} does not support {}: {difference}", self.culprit(stock).unwrap_or(whole))
            }
            Flags::Shared => format!("no pipeline describes {whole} and these options: {difference}"),
        }))
    }

    fn final_settings(
        &self,
        stock: &Definition<Module>,
        schedule: &Schedule,
        chosen: &Definition<Module>,
        set: &Settings,
    ) -> Result<Settings> {
        let mut settings = self.settings_of(chosen, stock, true);
        let mut facts = ffi::pl_facts(self.raw()).text();
        // What a back end derives from the triple is a fact too.
        for (option, value) in schedule.options() {
            let name = option.declared_name();
            if !CHOICES.contains(&name) && !Flag::exists(name) {
                facts += &format!("{name}={value}\n");
                chosen
                    .counterpart(option)
                    .into_iter()
                    .for_each(|option| _ = settings.set(option.name(), value));
            }
        }
        for (name, value) in set.iter() {
            let option = chosen.options().find(|it| it.is_called(name)).map_or(name, |it| it.declared_name());
            let hides = follower(option, stock, chosen).is_some_and(|follower| !follower.is_called(name));
            match facts
                .lines()
                .find_map(|line| line.strip_prefix(option)?.strip_prefix('='))
                .filter(|_| !hides)
            {
                Some(fact) if fact != value && (self.owner == Flags::Shared || !Flag::exists(option)) => {
                    return Err(Error::new(format!(
                        "cannot set `{name}` to `{value}`: the triple and flags make it `{fact}`"
                    )));
                }
                Some(_) => {}
                None => _ = settings.set(name, value),
            }
        }
        // LLVM has one value of each flag, so the steps around a spliced back end, and reproducers, see that too.
        let inner = backend::option_values(chosen, &settings, self.raw())?;
        for ((option, outer), (_, inner)) in chosen.option_values(&settings)?.into_iter().zip(inner) {
            if outer != inner && option.fixed_at().is_none() {
                settings.set(option.name(), inner);
            }
        }
        Ok(settings)
    }

    fn settings(&self, stock: &Definition<Module>, settled: bool) -> Settings {
        self.settings_of(stock, stock, settled)
    }

    /// The options of `pipeline` that follow from the flags and the target machine. Some flags have their final
    /// effect on the machine only once it is `settled` by collecting its passes.
    fn settings_of(
        &self,
        pipeline: &Definition<Module>,
        stock: &Definition<Module>,
        settled: bool,
    ) -> Settings {
        let mut settings = Settings::new();
        if let Some(level) = self.level {
            settings.set("opt", level);
        }
        for flag in &self.flags {
            if let Some(option) = follower(&flag.name, stock, pipeline)
                && let Some(value) = flag.option_value(option.ty())
            {
                settings.set(option.name(), value);
            }
        }
        let facts = ffi::pl_facts(self.raw()).text();
        // Unless FastISel takes its place, the machine goes on asking for GlobalISel against the flag, which wins.
        let is_overruled = |line: &str| {
            line == "global-isel=true"
                && Flag::last(&self.flags, "global-isel").is_some_and(|flag| !flag.is_on())
        };
        let facts = facts.lines().filter(|line| !is_overruled(line)).filter_map(|line| line.split_once('='));
        for (name, value) in
            self.machine_options.iter().chain(facts.filter(|(name, _)| settled || !Flag::exists(name)))
        {
            follower(name, stock, pipeline)
                .into_iter()
                .for_each(|option| _ = settings.set(option.name(), value));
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

/// The option of `pipeline` that follows a flag or a fact: the stock one, even if it is hidden or has a prefix there.
fn follower<'a>(
    name: &str,
    stock: &Definition<Module>,
    pipeline: &'a Definition<Module>,
) -> Option<OptionInfo<'a>> {
    let is_named = |option: &OptionInfo<'_>| option.declared_name() == name;
    match stock.options().find(is_named) {
        Some(option) => pipeline.counterpart(option),
        None => pipeline.options().find(is_named),
    }
}

/// `set`, in which a stock option may also go by its plain name, as it does among LLVM's flags.
fn respelled(set: &Settings, stock: &Definition<Module>, chosen: &Definition<Module>) -> Settings {
    set.iter().fold(Settings::new(), |all, (name, value)| {
        let option = chosen.options().find(|option| option.is_called(name));
        all.with(option.or_else(|| follower(name, stock, chosen)).map_or(name, |option| option.name()), value)
    })
}

fn flag_for(option: &str, value: &Value) -> Flag {
    let value = value.to_string();
    let mode = ABORT_MODES.iter().position(|mode| option == "global-isel-abort" && *mode == value);
    Flag::new(option, mode.map_or(value, |mode| mode.to_string()))
}
