//! One of the pipelines of a driver, before the flags have acted on it.

use super::error::SetupError;
use crate::pass::Level;
use crate::pipeline::{self, Definition, Origin, Registry, RootFn};
use pipeline_outline::{Outline, Settings};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One pipeline of a [`Session`](super::Session), whose root is of level `L`. The phases of a session may differ in
/// their levels, and in their IRs.
#[must_use]
pub struct Phase<L: Level> {
    pub(super) facts: Facts,
    root: RootFn<L>,
    pub(super) registry: Option<Registry<L>>,
}

/// What does not depend on the level.
pub(super) struct Facts {
    /// Its address tells this phase from all others.
    pub(super) name: Arc<str>,
    pub(super) source: Source,
    pub(super) settings: Settings,
    /// Whether the program takes `--pipeline` for it, even if it has not made its registry this time.
    pub(super) can_load: bool,
}

/// A definition without its level.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) outline: Arc<Outline>,
    /// The files that it was loaded from.
    pub(super) files: Vec<PathBuf>,
    #[cfg_attr(not(feature = "load"), allow(dead_code))]
    origin: Option<Arc<Origin>>,
}

impl Source {
    fn of<L: Level>(definition: &Definition<L>) -> Self {
        let Definition { outline, files, origin, .. } = definition.clone();
        Self { outline, files, origin }
    }
}

impl<L: Level> Phase<L> {
    /// A phase that runs this pipeline or target, and has its name.
    pub fn new(definition: Definition<L>) -> Self {
        let (name, source, root) = (definition.name().into(), Source::of(&definition), definition.root);
        Self {
            facts: Facts { name, source, settings: Settings::new(), can_load: false },
            root,
            registry: None,
        }
    }

    /// Gives it another name, as two phases with one definition need.
    pub fn named(mut self, name: &str) -> Self {
        self.facts.name = name.into();
        self
    }

    /// The driver's own settings, such as `opt` from `-O2`. `--set` wins over them.
    pub fn settings(mut self, settings: impl Into<Settings>) -> Self {
        self.facts.settings = settings.into();
        self
    }

    /// Lets `--pipeline` replace this phase with one that is loaded against `registry`, and `--with` extend it.
    #[cfg(feature = "load")]
    pub fn registry(mut self, registry: Registry<L>) -> Self {
        self.facts.can_load = true;
        self.registry = Some(registry);
        self
    }

    pub(super) fn root(&self, is_loaded: bool) -> RootFn<L> {
        self.registry.as_ref().filter(|_| is_loaded).map_or(self.root, |registry| registry.root)
    }
}

/// A phase of any level.
pub(super) trait AnyPhase {
    fn facts(&self) -> &Facts;

    /// The files of its registry, if it has one.
    fn sources(&self) -> &'static [pipeline::Source];

    /// A pipeline that can stand in for this phase, and the warnings about it.
    fn load(&self, file: &Path, name: &str) -> Result<(Source, String), SetupError>;

    /// What this phase runs, with extensions applied, and the warnings about all loaded files.
    fn extend(&self, source: &Source, with: &[(PathBuf, String)]) -> Result<(Source, String), SetupError>;

    /// Which extensions are for what any phase runs. `None` if this phase's registry does not have its files.
    fn fitting(&self, source: &Source, with: &[(PathBuf, String)]) -> Option<Vec<bool>>;

    /// `name`, and then what it extends, nearest first.
    fn lineage(&self, file: &Path, name: &str) -> Vec<String>;
}

impl<L: Level> AnyPhase for Phase<L> {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn sources(&self) -> &'static [pipeline::Source] {
        self.registry.as_ref().map_or(&[], |registry| registry.sources)
    }

    fn load(&self, file: &Path, name: &str) -> Result<(Source, String), SetupError> {
        #[cfg(feature = "load")]
        if let Some(registry) = &self.registry {
            let (definition, warnings) = registry
                .load_with_warnings(file, name)
                .map_err(|error| SetupError::new(error.to_string()))?;
            return Ok((Source::of(&definition), warnings));
        }
        Err(no_registry(&format!("load `{name}` from `{}`", file.display())))
    }

    fn extend(&self, _source: &Source, _with: &[(PathBuf, String)]) -> Result<(Source, String), SetupError> {
        #[cfg(feature = "load")]
        if let Some(registry) = &self.registry {
            let origin = registry.extended(&_source.outline, _source.origin.as_deref(), _with);
            let (definition, warnings) = origin
                .and_then(|origin| registry.load_origin(origin))
                .map_err(|error| SetupError::new(error.to_string()))?;
            return Ok((Source::of(&definition), warnings));
        }
        Err(no_registry(&format!("extend `{}`", self.facts.name)))
    }

    fn fitting(&self, _source: &Source, _with: &[(PathBuf, String)]) -> Option<Vec<bool>> {
        #[cfg(feature = "load")]
        if let Some(registry) = &self.registry {
            let origin = registry.extended(&_source.outline, _source.origin.as_deref(), _with).ok()?;
            return Some(registry.fitting(&origin).split_off(origin.with.len() - _with.len()));
        }
        None
    }

    fn lineage(&self, _file: &Path, name: &str) -> Vec<String> {
        #[cfg(feature = "load")]
        if let Some(registry) = &self.registry {
            return registry.lineage(_file, name);
        }
        vec![name.to_owned()]
    }
}

fn no_registry(task: &str) -> SetupError {
    SetupError::new(format!(
        "cannot {task}: this program was built without a registry of its passes\n\
         Its author can add one: the feature `load`, `#![registry]`, and `Setup::registry` or `Phase::registry`"
    ))
}
