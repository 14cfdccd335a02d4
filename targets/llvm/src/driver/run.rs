//! From a driver that is ready to the files that it writes.

use super::args::Args;
use super::files::{self, Outputs};
use super::listed::Listed;
use super::stage;
use crate::codegen::{Codegen, Job};
use crate::error::{Error, Result};
use crate::ffi::{self, FileType, Product};
use crate::machine::Source;
use crate::setup::Flag;
use crate::{Module, Session, crash};
use pipeline_runtime::driver::Driver;
use pipeline_runtime::output;
use std::cell::RefCell;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// Flags that write files of their own, which a reproducer must not do.
const WRITERS: [&str; 5] =
    ["time-trace", "time-trace-file", "info-output-file", "save-stats", "ir-dump-directory"];

pub struct Run<'a> {
    pub codegen: &'a Codegen,
    pub args: &'a Args,
    pub outputs: &'a Outputs,
    pub listed: &'a Listed,
    /// The immutable passes outside the start and stop points.
    pub left_out: Vec<usize>,
    /// Whether `-run-pass` is given. Its last passes write the MIR.
    pub names_passes: bool,
}

impl Run<'_> {
    /// `sources` has the input once for each compilation. The last one's output is written.
    pub fn drive(&self, mut driver: Driver<'_, Module>, sources: Vec<Source>) -> Result<()> {
        self.add_reproducer_args(&mut driver);
        ffi::pl_print_options();
        let mut last = None;
        let compiled = sources.into_iter().try_for_each(|source| {
            last = Some(self.compile(&mut driver, source)?);
            Ok(())
        });
        let reported = self.report(driver);
        compiled.and(reported)?;
        ffi::pl_flush_streams();
        last.map_or(Ok(()), |(session, snapshot)| self.outputs.write(&session, snapshot))
    }

    /// Also gives what to write instead of the code, if the run stops early.
    fn compile(
        &self,
        driver: &mut Driver<'_, Module>,
        source: Source,
    ) -> Result<(ManuallyDrop<Rc<Session>>, Option<Vec<u8>>)> {
        let (is_mir, args) = (source.is_mir(), self.args);
        let schedule = &Arc::new(driver.schedule().clone());
        let job = Job { schedule, outputs: &self.outputs.names(), checks_passes: args.pipeline.check_passes };
        // Taking a module apart costs time and gains nothing, because the process is about to end.
        let session = ManuallyDrop::new(self.codegen.begin(source, &job)?);
        if is_mir && !self.names_passes {
            stage::check(&session, schedule, self.listed)?;
        }
        session.leave_out_immutables(&self.left_out);
        ffi::pl_report_on_runs(session.raw);

        if let Some(code) = session.offer_to_plugins()? {
            return Ok((session, Some(code)));
        }

        let scene = Arc::new(driver.scene(&self.codegen.stock));
        let mut run = |finish: &dyn Fn() -> Result<()>| {
            driver.reproducer_input(if is_mir { "mir" } else { "ll" }, || session.snapshot(false));
            let mut snapshot = None;
            let rest = || {
                let stopped =
                    !self.names_passes && !session.prints_code()? && ffi::pl_file_type() != FileType::Null;
                snapshot = stopped.then(|| session.snapshot(self.outputs.wants_mir(args)));
                finish()
            };
            crash::watch(&scene, || driver.run_next_and(&mut Module::new(&session), &session, rest))
                .map_err(|error| session.explain(&error))?;
            Ok(snapshot)
        };
        let written = |snapshot: Option<Vec<u8>>| snapshot.unwrap_or_else(|| session.output(Product::Code));
        let rehearsal = match args.has("compile-twice") {
            true if is_mir => {
                return Err(Error::new("-compile-twice needs IR, because LLVM cannot copy machine code"));
            }
            true => Some(session.rehearse(|| run(&|| session.engine()?.finish()).map(written))?),
            false => None,
        };
        let snapshot = run(&|| session.finish())?;
        if rehearsal.is_some_and(|first| first != written(snapshot.clone())) {
            return Err(Error::new("-compile-twice: running the same passes again changed the output"));
        }
        if (snapshot.is_some() || self.names_passes) && args.output.is_none() && self.outputs.code() != "-" {
            let is_mir = snapshot.as_ref().is_none_or(|text| text.starts_with(b"---"));
            output::stderr(format!(
                "note: writing {}, not code, to {}; -o chooses another file\n",
                if is_mir { "MIR" } else { "IR" },
                self.outputs.code().display()
            ));
        }
        Ok((session, snapshot))
    }

    /// The driver's reports, and LLVM's.
    fn report(&self, mut driver: Driver<'_, Module>) -> Result<()> {
        let (file, report) = (self.args.file("info-output-file"), Shared::default());
        if file.is_some() {
            driver.output(report.clone());
        }
        let finished = driver.finish().map_err(|error| Error::new(error.to_string()));
        if let Some(file) = file.filter(|_| !report.0.borrow().is_empty()) {
            files::append(&file, &report.0.borrow())?;
        }
        ffi::pl_finish_reports(self.outputs.code().as_os_str().as_encoded_bytes().into()).check()?;
        if let Some(file) = self.outputs.time_trace(self.args) {
            output::file(file, ffi::pl_time_trace().take()).map_err(|error| Error::new(error.to_string()))?;
        }
        finished.map(drop)
    }

    fn add_reproducer_args(&self, driver: &mut Driver<'_, Module>) {
        for flag in self.args.llvm.iter().filter(|flag| !WRITERS.contains(&flag.name.as_str())) {
            match file_read(flag) {
                Some(file) => driver.reproducer_file(&format!("-{}=", flag.name), file, ""),
                None => driver.reproducer_args([flag.word()]),
            };
        }
        if let Some((file, name)) = &self.args.backend {
            driver.reproducer_file("--backend=", file, &format!(":{name}"));
        }
        driver.reproducer_args(["-o", "/dev/null"]);
    }
}

/// Text that a driver writes, and that outlives it.
#[derive(Clone, Default)]
struct Shared(Rc<RefCell<Vec<u8>>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The file that LLVM reads because of a flag, which a reproducer must bring along.
fn file_read(flag: &Flag) -> Option<&OsStr> {
    match (flag.name.as_str(), flag.text()) {
        (_, Some("")) | ("basic-block-sections", Some("all" | "none")) => None,
        ("load" | "load-pass-plugin", _) => flag.value.as_deref().filter(|file| Path::new(file).is_file()),
        (
            "basic-block-sections"
            | "fs-profile-file"
            | "fs-remapping-file"
            | "ir2vec-vocab-path"
            | "mir2vec-vocab-path",
            _,
        ) => flag.value.as_deref(),
        _ => None,
    }
}
