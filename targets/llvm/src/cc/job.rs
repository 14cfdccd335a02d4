//! One module, from the moment when Clang hands it over to the files that it becomes.

use super::facts::{Emit, Facts};
use super::{args, fit};
use crate::codegen::{Codegen, Job};
use crate::driver::{command, words};
use crate::error::{Error, Result};
use crate::ffi::{self, Product};
use crate::machine::Source;
use crate::options::{self, Target};
use crate::{Backend, Module, Session, backend, crash, optimizer, plugins, setup};
use pipeline_runtime::driver::{Driver, Flags, SetupError};
use pipeline_runtime::{Definition, Registry, Schedule, output};
use std::ffi::OsString;
use std::mem::{ManuallyDrop, take};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// What the command asks of each job.
pub struct Request {
    pub flags: Flags,
    pub libraries: Vec<args::Library>,
    pub targets: Vec<(Backend, Definition<Module>)>,
    pub registry: fn() -> Registry<Module>,
}

impl Request {
    pub fn compile(mut self, module: ffi::Module) -> Result<()> {
        let facts = Facts::of_this_job();
        adopt_llvm_flags(&facts)?;
        ffi::pl_follow_clang();

        let mut target = Target::new(facts.spec(), facts.level(), options::Flags::Own)?;
        target.registry = self.registry;
        let raw = target.raw();
        let backend = Backend::of(raw).ok_or_else(|| {
            Error::new(format!("no pipeline describes the triple `{}`", ffi::pl_triple(raw).text()))
        })?;
        let is_edited =
            self.flags.pipeline.is_some() || !self.flags.with.is_empty() || !self.targets.is_empty();
        let (stock, chosen) = (backend.definition(), self.pipeline(backend)?);
        backend::check(raw, &chosen, &stock)?;
        let set = fit::settings(&facts, &chosen, backend, &take(&mut self.flags.set))?;
        let agreed = target.agree(&stock, Some(&chosen), &set)?;
        let chosen = agreed.edited.clone().unwrap_or(chosen);
        if is_edited && facts.holds("optimizes") {
            fit::check_hooks(agreed.probe.raw(), &facts, &chosen.schedule(agreed.settings.clone())?)?;
            fit::warn_of_lto(&facts, &chosen);
        }
        // A crash report lists the differences from this.
        let unedited = is_edited.then(|| optimizer::unedited(agreed.probe.raw(), &chosen, &agreed.settings));
        let codegen = Codegen::new(agreed);

        let is_question = args::only_asks(&self.flags);
        let outputs = facts.outputs().filter(|_| !is_question);
        let setup = self.flags.setup(chosen).registry(self.registry);
        let setup = setup.inputs(facts.all("input")).outputs(outputs).settings(&codegen.settings);
        let check = |_: &mut Flags, whole: &Schedule| {
            codegen.check_selection_is_first(whole).map_err(|error| SetupError::new(error.to_string()))
        };
        let Some(mut driver) = setup.prepare_with(check).map_err(|error| Error::new(error.to_string()))?
        else {
            return Ok(());
        };
        let (schedule, outputs) = (&Arc::new(driver.schedule().clone()), &facts.side_outputs());
        let job = Job { schedule, outputs, checks_passes: self.flags.check_passes };
        let begin = if facts.emit().runs_back_end() { Codegen::begin } else { Codegen::begin_optimizing };
        // Taking a module apart costs time and gains nothing, because the process is about to end.
        let session = ManuallyDrop::new(begin(&codegen, Source::borrow(module), &job)?);
        ffi::pl_report_on_runs(session.raw);
        driver.reproducer_input("ll", || session.snapshot(false));
        if self.flags.reproducer.is_some() {
            driver.reproducer_args(ffi::pl_clang_rerun().words());
            for (flag, file) in self.libraries.iter().filter(|(_, file)| file.is_file()) {
                driver.reproducer_file(&format!("--{flag}="), file, "");
            }
        }
        let snapshot = match session.offer_to_plugins()? {
            None => run(
                driver,
                &session,
                unedited.flatten().as_ref().unwrap_or(schedule),
                self.flags.stop.is_some(),
            )?,
            code => code,
        };
        ffi::pl_flush_streams();
        write(&facts, &session, snapshot)
    }

    /// The back end's joined target, or what the flags or [`Cc::target`](super::Cc::target) put in its place.
    fn pipeline(&mut self, backend: Backend) -> Result<Definition<Module>> {
        args::check_files(&self.flags)?;
        let own = self.targets.iter().rfind(|(other, _)| *other == backend).map(|(_, own)| own);
        if own.is_none() && self.flags.pipeline.is_none() {
            // The target is loaded once, with its extensions.
            return optimizer::joined(backend, self.registry, &take(&mut self.flags.with)).map(command::warn);
        }
        let stock = backend.definition();
        Ok(command::load_own(self.registry, own, &stock, &mut self.flags)?.unwrap_or(stock))
    }
}

/// Clang has given LLVM the flags of `-mllvm`. Options follow a flag only if it was given through us.
fn adopt_llvm_flags(facts: &Facts) -> Result<()> {
    let words = [OsString::new()].into_iter().chain(facts.all("mllvm").map(OsString::from));
    let mut flags = words::sort(&clap::Command::new("none"), words)?.llvm;
    flags.retain(|flag| flag.name != plugins::LOAD);
    flags.iter().for_each(setup::Flag::reset);
    setup::add(&flags)
}

/// Gives what to write instead of the job's output, if the run has a stop point that keeps it from making that.
fn run(
    driver: Driver<'_, Module>,
    session: &Rc<Session>,
    stock: &Schedule,
    stops: bool,
) -> Result<Option<Vec<u8>>> {
    let (scene, mut snapshot) = (Arc::new(driver.scene(stock)), None);
    let finish = || {
        if !session.optimizing.is_alone() && !session.prints_code()? && stops {
            snapshot = Some(session.snapshot(false));
        }
        session.finish()?;
        // Clang has printed them.
        if ffi::pl_clang_has_errors() { Err(Error::new("")) } else { Ok(()) }
    };
    let run = || driver.run_and(&mut Module::new(session), session, finish);
    crash::watch(&scene, run).map_err(|error| session.explain(&error))?;
    Ok(snapshot)
}

/// Writes all the files or none.
fn write(facts: &Facts, session: &Session, snapshot: Option<Vec<u8>>) -> Result<()> {
    let mut files: Vec<(&Path, Vec<u8>)> = Vec::new();
    match (snapshot, facts.emit()) {
        (Some(snapshot), _) => files.push((facts.output(), snapshot)),
        (None, Emit::Code) if !session.prints_code()? => {
            return Err(Error::new(format!("`{}` writes no code", session.schedule().name())));
        }
        (None, Emit::Code) => {
            files.push((facts.output(), session.output(Product::Code)));
            files.extend(facts.file("dwo-output").map(|path| (path, session.output(Product::Dwo))));
        }
        (None, Emit::Ir) => {
            files.push((facts.output(), ffi::pl_clang_write_ir(false).take()));
            files.extend(
                facts.file("thin-link-output").map(|path| (path, ffi::pl_clang_write_ir(true).take())),
            );
        }
        (None, Emit::NoCode | Emit::NoIr) => {}
    }
    let files: Vec<(&Path, &[u8])> = files.iter().map(|(path, bytes)| (*path, &bytes[..])).collect();
    output::files(&files).map_err(|error| Error::new(error.to_string()))
}
