//! From a driver that is ready to the files that it writes.

use super::args::Args;
use super::files::Outputs;
use super::listed::Listed;
use super::{reports, stage};
use crate::codegen::{Codegen, Job};
use crate::error::{Error, Result};
use crate::ffi::{self, FileType, Product};
use crate::machine::Source;
use crate::{Module, Session, crash};
use pipeline_runtime::driver::Driver;
use pipeline_runtime::output;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;

type KeptSession = ManuallyDrop<Rc<Session>>;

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
        let reported = reports::finish(driver, &self.args.llvm, self.outputs.code());
        compiled.and(reported)?;
        ffi::pl_flush_streams();
        last.map_or(Ok(()), |(session, snapshot)| self.outputs.write(&session, snapshot))
    }

    /// Also gives what to write instead of the code, if the run stops early.
    fn compile(
        &self,
        driver: &mut Driver<'_, Module>,
        source: Source,
    ) -> Result<(KeptSession, Option<Vec<u8>>)> {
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

    fn add_reproducer_args(&self, driver: &mut Driver<'_, Module>) {
        reports::repeat_flags(driver, &self.args.llvm);
        if let Some((file, name)) = &self.args.backend {
            driver.reproducer_file("--backend=", file, &format!(":{name}"));
        }
    }
}
