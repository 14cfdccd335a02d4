//! A driver with several pipelines, and any number of runs of each.

use super::engine::{Engine, Finished, write};
use super::error::SetupError;
use super::flags::Flags;
use super::phase::{AnyPhase, Phase};
use super::reproducer::{Invocation, Recipe, Reproducer};
use super::sink::Sink;
use super::stage::{Request, Stage, stage};
use super::unwind::{finally, lock};
use crate::error::RunError;
use crate::instrument::Instrument;
use crate::ir::Unit;
use crate::pass::{Env, Error, Level};
use pipeline_outline::Schedule;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

/// The flags, and the phases that they act on. [`Flags::session`] makes one.
#[must_use = "nothing happens until `prepare` is called"]
pub struct SessionSetup<'p> {
    request: Request,
    phases: Vec<&'p dyn AnyPhase>,
}

impl Flags {
    /// Starts to act on the flags, for a compiler with several pipelines.
    pub fn session<'p>(&self) -> SessionSetup<'p> {
        SessionSetup { request: Request::new(self), phases: Vec::new() }
    }
}

impl<'p> SessionSetup<'p> {
    /// Adds a phase. Add them in the order in which a unit goes through them, which start and stop points follow.
    pub fn phase<L: Level>(mut self, phase: &'p Phase<L>) -> Self {
        self.phases.push(phase);
        self
    }

    /// As [`Setup::inputs`](super::Setup::inputs).
    pub fn inputs(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.request.inputs.extend(files.into_iter().map(Into::into));
        self
    }

    /// As [`Setup::outputs`](super::Setup::outputs).
    pub fn outputs(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.request.outputs.extend(files.into_iter().map(Into::into));
        self
    }

    /// Sets the options and resolves the anchors. Each must exist in one phase at least.
    ///
    /// Gives `None` once it has answered `--list-options`, `--print-pipeline` or `--export-pipelines`: the driver
    /// should exit with success.
    pub fn prepare<'a>(self) -> Result<Option<Session<'a>>, SetupError> {
        Ok(stage(self.request, &self.phases, |_, _| Ok(()))?.map(|staged| Session {
            engine: Engine::new(staged),
            sink: Sink::new(io::stderr()),
            invocation: Invocation::default(),
            reproducer: OnceLock::new(),
            is_finished: false,
        }))
    }
}

/// The phases of one compilation, ready to run as the flags ask. All runs share one trace, one count for
/// `--bisect-limit`, and one table of times and of counters.
///
/// Runs need only a shared reference, so several threads may make them, and a pass may start one. A session that is
/// dropped without [`finish`](Self::finish), as after a `?` or a panic, still writes its reports.
pub struct Session<'a> {
    engine: Engine<'a>,
    sink: Sink<'a>,
    invocation: Invocation,
    /// Written before the first run, and taken by the first that fails.
    reproducer: OnceLock<Result<Mutex<Option<Reproducer>>, String>>,
    is_finished: bool,
}

impl<'a> Session<'a> {
    /// What will run in a phase. It is `None` if the phase lies before the start point or after the stop point, so
    /// that the driver should also skip its own work for that phase, or if the phase is not of this session.
    pub fn schedule<L: Level>(&self, phase: &Phase<L>) -> Option<&Schedule> {
        self.stage(phase).filter(|stage| !stage.edits.is_skipped).map(|stage| &stage.plan.schedule)
    }

    /// As [`Driver::instrument`](super::Driver::instrument).
    pub fn instrument(&mut self, instrument: &'a dyn Instrument) -> &mut Self {
        self.engine.instruments.push(instrument);
        self
    }

    /// As [`Driver::output`](super::Driver::output).
    pub fn output(&mut self, output: impl Write + Send + 'a) -> &mut Self {
        self.sink = Sink::new(output);
        self.hide_progress()
    }

    /// As [`Driver::hide_progress`](super::Driver::hide_progress).
    pub fn hide_progress(&mut self) -> &mut Self {
        self.engine.progress = None;
        self
    }

    /// See [`Runner::revisit_limit`](crate::Runner::revisit_limit).
    pub fn revisit_limit(&mut self, limit: u32) -> &mut Self {
        self.engine.revisit_limit = Some(limit);
        self
    }

    /// The input of the whole compilation, which `--reproducer` needs: the file's extension and its bytes. `contents`
    /// is called now, and only for that flag.
    pub fn reproducer_input<B: Into<Vec<u8>>>(
        &mut self,
        extension: &str,
        contents: impl FnOnce() -> B,
    ) -> &mut Self {
        self.invocation.set_input(&self.engine.flags, extension, contents);
        self
    }

    /// As [`Driver::reproducer_args`](super::Driver::reproducer_args). Include what decides the phases' own settings.
    pub fn reproducer_args(&mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.invocation.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// As [`Driver::reproducer_file`](super::Driver::reproducer_file).
    pub fn reproducer_file(&mut self, before: &str, file: impl Into<PathBuf>, after: &str) -> &mut Self {
        self.invocation.files.push((before.into(), file.into(), after.into()));
        self
    }

    /// Runs a phase on a unit, and tells whether it changed. A phase outside the start and stop points does nothing.
    pub fn run<L: Level>(
        &self,
        phase: &Phase<L>,
        unit: Unit<'_, L>,
        env: &Env<L>,
    ) -> Result<bool, RunError<Error<L>>> {
        let Some(stage) = self.stage(phase) else {
            return Err(RunError::check(format!(
                "the phase `{}` was not added to this session",
                phase.facts.name
            )));
        };
        if stage.edits.is_skipped {
            return Ok(false);
        }
        let reproducer = self.reproducer.get_or_init(|| self.write_reproducer().map(Mutex::new));
        let reproducer = reproducer.as_ref().map_err(RunError::check)?;
        finally(
            &mut &self.sink,
            |sink| self.engine.run::<L>(&stage.plan, phase.root(stage.is_loaded), unit, env, sink),
            |sink, result| {
                if !matches!(result, Some(Ok(_))) {
                    self.engine.fail();
                    write(sink, &lock(reproducer).take().map(Reproducer::keep).unwrap_or_default());
                }
            },
        )
    }

    /// Writes the reports. It fails if a flag came to nothing: no IR could serve it, or `--only-unit` named no unit.
    pub fn finish(mut self) -> Result<Finished, SetupError> {
        self.is_finished = true;
        self.engine.finish(&mut &self.sink).map_err(SetupError::new)
    }

    fn stage<L: Level>(&self, phase: &Phase<L>) -> Option<&Stage> {
        self.engine.stages.iter().find(|stage| Arc::ptr_eq(&stage.name, &phase.facts.name))
    }

    fn write_reproducer(&self) -> Result<Option<Reproducer>, String> {
        let Some(folder) = &self.engine.flags.reproducer else { return Ok(None) };
        let input = self.invocation.input.as_ref().ok_or(
            "--reproducer does not work in this program: its author can add a call of `Session::reproducer_input`",
        )?;
        Recipe::new(&self.engine, &self.invocation).write(folder, input).map(Some)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let has_run = self.reproducer.get().is_some_and(Result::is_ok);
        if has_run && !self.is_finished {
            self.engine.report_despite_failure(&mut &self.sink);
        }
    }
}
