//! Which pipeline runs what `llc` runs for a triple.
//!
//! All that is particular to a back end stands in its `.pipeline` file. The build script makes [`Backend`] from the
//! files that `all.pipeline` imports.

use crate::error::{Error, Result};
use crate::{Module, ffi, generated};
use pipeline_runtime::describe::OptionInfo;
use pipeline_runtime::{Definition, Settings, Value};
use std::cmp::Reverse;

/// The option in which a target lists the architectures that it is for.
const ARCHITECTURES: &str = "architectures";

include!(concat!(env!("OUT_DIR"), "/backends.rs"));

impl Backend {
    /// The name of its target, which is also that of its `.pipeline` file.
    pub fn name(self) -> &'static str {
        STOCK[self as usize].0
    }

    /// The architectures that it is for, by LLVM's names for the first part of a triple.
    pub fn architectures(self) -> &'static [&'static str] {
        STOCK[self as usize].1
    }

    /// The pipeline that runs what `llc` runs.
    pub fn definition(self) -> Definition<Module> {
        generated::definition(self.name()).expect("each file has a target of its own name")
    }

    pub(crate) fn of(session: ffi::Session) -> Option<Self> {
        let architecture = ffi::pl_architecture(session).text();
        Self::ALL.iter().copied().find(|backend| backend.architectures().contains(&architecture.as_str()))
    }
}

/// The back ends that a compiler has. The default is each [`Backend`].
#[derive(Clone, Default)]
#[must_use]
pub struct Backends {
    own: Vec<Definition<Module>>,
    left_out: Vec<Backend>,
}

impl Backends {
    /// Adds a back end of your own LLVM, in place of any other for the same architectures.
    ///
    /// The target must set the option `architectures`, and list exactly the passes that your `llc` runs.
    /// `pipe-llc --draft-backend` writes such a target.
    pub fn with(mut self, backend: Definition<Module>) -> Self {
        self.own.push(backend);
        self
    }

    /// Leaves out a stock back end, so that its triples are refused.
    pub fn without(mut self, backend: Backend) -> Self {
        self.left_out.push(backend);
        self
    }

    pub(crate) fn has_own(&self, session: ffi::Session) -> bool {
        self.own.iter().any(|own| is_for(own, session) == Some(true))
    }

    /// The pipeline that lists `llc`'s passes for the session's triple.
    pub(crate) fn stock_for(&self, session: ffi::Session) -> Result<Definition<Module>> {
        let own = self.own.iter().rfind(|own| is_for(own, session) == Some(true)).cloned();
        let stock = || Backend::of(session).filter(|backend| !self.left_out.contains(backend));
        own.or_else(|| stock().map(Backend::definition)).ok_or_else(|| {
            Error::new(format!(
                "no pipeline describes the triple `{}`: --draft-backend writes one for `{}`, and --backend loads it",
                ffi::pl_triple(session).text(),
                ffi::pl_architecture(session).text()
            ))
        })
    }
}

/// `None` if the pipeline does not say which architectures it is for.
pub(crate) fn is_for(pipeline: &Definition<Module>, session: ffi::Session) -> Option<bool> {
    lists_architecture(&option_values(pipeline, &Settings::new(), session).ok()?, session)
}

/// The options as the session's back end sees them. That may be a target which the pipeline splices.
pub(crate) fn option_values<'a>(
    pipeline: &'a Definition<Module>,
    settings: &Settings,
    session: ffi::Session,
) -> Result<Vec<(OptionInfo<'a>, Value)>> {
    let views =
        [pipeline.option_values(settings)?].into_iter().chain(pipeline.spliced_option_values(settings)?);
    Ok(views.min_by_key(|values| Reverse(lists_architecture(values, session))).unwrap_or_default())
}

fn lists_architecture(values: &[(OptionInfo<'_>, Value)], session: ffi::Session) -> Option<bool> {
    let listed = values.iter().find(|(option, _)| option.declared_name() == ARCHITECTURES)?.1.to_string();
    let architecture = ffi::pl_architecture(session).text();
    (!listed.is_empty()).then(|| listed.split_whitespace().any(|name| name == architecture))
}

/// A pipeline for another back end would fail at its first pass, with a less helpful message.
pub(crate) fn check(
    session: ffi::Session,
    chosen: &Definition<Module>,
    stock: &Definition<Module>,
) -> Result<()> {
    if is_for(chosen, session) != Some(false) {
        return Ok(());
    }
    Err(Error::new(format!(
        "`{}` is for another back end: the triple `{}` needs a target that extends `{}`",
        chosen.name(),
        ffi::pl_triple(session).text(),
        stock.name()
    )))
}
