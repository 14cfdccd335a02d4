//! The set-up of a driver with one pipeline.

use super::engine::Engine;
use super::error::SetupError;
use super::flags::Flags;
use super::phase::Phase;
use super::run::Driver;
use super::stage::{Request, stage};
use crate::pass::Level;
use crate::pipeline::Definition;
use pipeline_outline::{Schedule, Settings};
use std::path::PathBuf;

/// The flags, and what the driver adds to them. [`Flags::setup`] makes one.
#[must_use = "nothing happens until `prepare` is called"]
pub struct Setup<L: Level> {
    request: Request,
    phase: Phase<L>,
}

impl Flags {
    /// Starts to act on the flags. `definition` is what runs unless `--pipeline` names another. A compiler with
    /// several pipelines calls [`session`](Self::session) instead.
    pub fn setup<L: Level>(&self, definition: Definition<L>) -> Setup<L> {
        Setup { request: Request::new(self), phase: Phase::new(definition) }
    }
}

impl<L: Level> Setup<L> {
    /// The driver's own settings, such as `opt` from `-O2`. `--set` wins over them. A loaded pipeline gets those for
    /// which it has an option.
    pub fn settings(self, settings: impl Into<Settings>) -> Self {
        Self { phase: self.phase.settings(settings), ..self }
    }

    /// The files that the driver reads, where `-` is standard input. No output may overwrite one of them, nor a file
    /// that `--pipeline` or `--with` loads.
    pub fn inputs(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.request.inputs.extend(files.into_iter().map(Into::into));
        self
    }

    /// The files that the driver will write, such as that of `-o`. [`prepare`](Self::prepare) fails if one of them,
    /// or the file of `--time-trace`, is an [input](Self::inputs).
    pub fn outputs(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.request.outputs.extend(files.into_iter().map(Into::into));
        self
    }

    /// What `--pipeline` and `--with` load against: pass the generated `registry` function. It is called only for
    /// those flags and `--export-pipelines`.
    #[cfg(feature = "load")]
    pub fn registry(mut self, registry: impl FnOnce() -> crate::pipeline::Registry<L>) -> Self {
        self.phase.facts.can_load = true;
        let Flags { pipeline, with, export_pipelines, .. } = &self.request.flags;
        self.phase.registry =
            (pipeline.is_some() || !with.is_empty() || export_pipelines.is_some()).then(registry);
        self
    }

    /// Loads the pipeline, sets its options, resolves all anchors, disables passes and cuts the slice.
    ///
    /// Gives `None` once it has answered `--list-options`, `--print-pipeline` or `--export-pipelines`: the driver
    /// should exit with success.
    pub fn prepare<'a>(self) -> Result<Option<Driver<'a, L>>, SetupError> {
        self.prepare_with(|_, _| Ok(()))
    }

    /// [`prepare`](Self::prepare), for a driver with its own spelling of anchors. `adjust` sees the whole schedule and
    /// may change the flags before any anchor is resolved. `pipeline`, `with`, `set` and `list_options` have been used
    /// by then.
    pub fn prepare_with<'a>(
        self,
        adjust: impl FnOnce(&mut Flags, &Schedule) -> Result<(), SetupError>,
    ) -> Result<Option<Driver<'a, L>>, SetupError> {
        let staged = stage(self.request, &[&self.phase], |flags, wholes| adjust(flags, &wholes[0]))?;
        Ok(staged.map(|staged| {
            let root = self.phase.root(staged.stages[0].is_loaded);
            Driver::new(Engine::new(staged), root)
        }))
    }
}
