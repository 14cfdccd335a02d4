//! Makes a pipeline do what Clang's flags ask, and says so where it cannot.

use super::facts::Facts;
use crate::error::{Error, Result};
use crate::optimizing::Optimizing;
use crate::{Backend, Module, ffi, optimizer};
use pipeline_runtime::{Definition, Instance, Schedule, Settings, output};

/// The options that Clang's flags imply, unless the pipeline fixes them, and then those of `--set`.
pub fn settings(
    facts: &Facts,
    chosen: &Definition<Module>,
    backend: Backend,
    set: &Settings,
) -> Result<Settings> {
    let stages = [("optimize-ir", facts.holds("optimizes")), ("generate-code", facts.emit().runs_back_end())];
    let implied = stages.into_iter().fold(facts.options(), |all, (name, runs)| all.with(name, runs));
    let mut settings = Settings::new();
    if !chosen.options().any(|option| option.declared_name() == stages[0].0) {
        return Err(Error::new(format!(
            "`{}` does not lead from Clang's IR to code: extend `compile-{}`, or write an extension for --with",
            chosen.name(),
            backend.name()
        )));
    }
    for option in chosen.options().filter(|option| option.fixed_at().is_none()) {
        let is_set = set.iter().any(|(name, _)| option.is_called(name));
        if let Some((_, value)) = implied.iter().find(|(name, _)| *name == option.declared_name() && !is_set)
        {
            settings.set(option.name(), value);
        }
    }
    Ok(set.iter().fold(settings, |all, (name, value)| all.with(name, value)))
}

/// Sanitizers, coverage and plugins come in at the hooks, so a pipeline that leaves one out would lose them in silence.
pub fn check_hooks(session: ffi::Session, facts: &Facts, chosen: &Schedule) -> Result<()> {
    let point = |step: &Instance<'_>| {
        let point = step.args().find(|(name, _)| step.name() == "callbacks" && *name == "point");
        point.map(|(_, point)| point.to_string())
    };
    let kept: Vec<String> = chosen.passes().iter().filter_map(point).collect();
    let settings = facts.options().with("opt", facts.text("level")).with("has-callbacks", true);
    let stock = optimizer::stock_for(session).schedule(settings)?;
    for step in stock.passes() {
        let Some(point) = point(&step).filter(|point| !kept.contains(point)) else { continue };
        let made = Optimizing::new(session, true).make_pass(&step)?;
        if !ffi::pl_step_is_empty(made) {
            return Err(Error::new(format!(
                "Clang's flags add `{}` at the hook `{point}`, but `{}` does not run that hook's `callbacks`: keep \
                 `super;` where it overrides the hook",
                ffi::pl_print_step(session, made, "".into()).text(),
                chosen.name()
            )));
        }
    }
    Ok(())
}

pub fn warn_of_lto(facts: &Facts, chosen: &Definition<Module>) {
    if facts.options().iter().any(|(name, value)| name == "lto" && value != "none") {
        output::stderr(format!(
            "warning: with -flto, `{}` only prepares the module: the linker optimizes it again and makes the code, with \
             LLVM's own pipelines\n",
            chosen.name()
        ));
    }
}
