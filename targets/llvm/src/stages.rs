//! Which pipeline a [`Config`] asks for.

use crate::error::{Error, Result};
use crate::{Backend, Config, Module, Stages, ffi, optimizer};
use pipeline_runtime::{Definition, LoadError, Settings};

/// `None` for the `stock` back end. Where the pipeline has more stages than are wanted, `options` leave one out.
pub fn pipeline(
    config: &Config,
    session: ffi::Session,
    stock: &Definition<Module>,
    options: &mut Settings,
) -> Result<Option<Definition<Module>>> {
    let base = match (&config.pipeline, config.stages) {
        (Some(own), _) => own.clone(),
        (None, Some(Stages::Optimizer)) => optimizer::stock_for(session),
        (None, Some(Stages::Both)) => return joined(config, session, stock).map(Some),
        (None, _) if config.extensions.is_empty() => return Ok(None),
        (None, _) => stock.clone(),
    };
    if let Some(stages) = config.stages {
        restrict(&base, stages, options)?;
    }
    if config.extensions.is_empty() {
        return Ok(Some(base));
    }
    let extended = (config.registry)().extend_with_warnings(&base, &config.extensions);
    let refusal = |error: LoadError| match error.to_string() {
        text if config.pipeline.is_none() && text.contains("[E0031]") => Error::new(format!(
            "{}\n\nhelp: `Config::stages` chose `{}`; with `Stages::Both`, an extension for either half applies",
            text.trim_end(),
            base.name()
        )),
        text => Error::new(text),
    };
    Ok(Some(extended.map_err(refusal)?.0))
}

fn joined(config: &Config, session: ffi::Session, stock: &Definition<Module>) -> Result<Definition<Module>> {
    match Backend::of(session).filter(|_| !config.backends.has_own(session)) {
        Some(backend) => Ok(optimizer::joined(backend, config.registry, &config.extensions)?.0),
        None => Err(lacks_optimizer(stock)),
    }
}

fn restrict(pipeline: &Definition<Module>, stages: Stages, options: &mut Settings) -> Result<()> {
    let option = |name: &str| pipeline.options().find(|option| option.declared_name() == name);
    match (stages, option("optimize-ir").zip(option("generate-code"))) {
        (Stages::Backend, Some((optimizes, _))) => _ = options.set(optimizes.name(), false),
        (Stages::Optimizer, Some((_, generates))) => _ = options.set(generates.name(), false),
        (Stages::Both, None) if option("has-callbacks").is_none() => return Err(lacks_optimizer(pipeline)),
        _ => {}
    }
    Ok(())
}

fn lacks_optimizer(pipeline: &Definition<Module>) -> Error {
    let name = pipeline.name();
    Error::new(format!(
        "`{name}` has no optimizer: give `Config::pipeline` a `target NAME extends compile {{ override back-end {{ {name}; }} }}`"
    ))
}
