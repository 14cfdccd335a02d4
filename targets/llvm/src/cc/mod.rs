//! `pipe-cc`, as a library.
//!
//! Clang's driver and front end run in this process (see `clang/`), and call back with each module.

mod args;
mod facts;
mod fit;
mod job;

use crate::driver::command;
use crate::error::Result;
use crate::{Backend, Module, ffi, generated, plugins};
use args::Words;
use job::Request;
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Definition, Registry, output};
use std::cell::RefCell;
use std::ffi::OsString;
use std::process::ExitCode;

thread_local! {
    /// For the job that Clang will hand over. Each of several jobs runs in a fork, and so finds its own.
    static REQUEST: RefCell<Option<Request>> = const { RefCell::new(None) };
}

/// A compiler of C and C++ with the command line of `pipe-cc`, and passes and targets of your choice. It needs the
/// feature `clang`.
///
/// ```no_run
/// # use pipeline_llvm::{Cc, registry};
/// Cc::new().registry(registry).main();
/// ```
///
/// It takes over LLVM's flags, its streams and the signals of a crash, and may fork. So a process can run it once,
/// before it starts any thread.
#[must_use = "nothing happens until `main` is called"]
pub struct Cc {
    targets: Vec<(Backend, Definition<Module>)>,
    registry: fn() -> Registry<Module>,
}

impl Default for Cc {
    fn default() -> Self {
        Self { targets: Vec::new(), registry: generated::registry }
    }
}

impl Cc {
    /// One that is `pipe-cc`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `definition` for this back end's triples, instead of the stock pipeline. It should extend that, which for
    /// X86 is `compile-x86`.
    pub fn target(mut self, backend: Backend, definition: Definition<Module>) -> Self {
        self.targets.push((backend, definition));
        self
    }

    /// What `--pipeline` and `--with` load against: your crate's generated `registry`, so that loaded files can use
    /// your passes and extend your targets.
    pub fn registry(mut self, registry: fn() -> Registry<Module>) -> Self {
        self.registry = registry;
        self
    }

    /// Acts on the process's arguments, and reports any failure on standard error.
    pub fn main(self) -> ExitCode {
        self.main_with(std::env::args_os())
    }

    /// The same for other arguments, of which the first is the program's name.
    pub fn main_with(self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        let parse = || {
            let words = Words::sort(arguments.into_iter().map(Into::into))?;
            Ok(args::parse(&words.ours).map(|(flags, libraries)| (words, flags, libraries)))
        };
        let mut clangs = None;
        let ours = command::main(parse, |(words, flags, libraries)| {
            self.run(words, flags, libraries).map(|status| clangs = Some(status))
        });
        clangs.unwrap_or(ours)
    }

    fn run(self, mut words: Words, flags: Flags, libraries: Vec<args::Library>) -> Result<ExitCode> {
        // Before Clang reads `-mllvm`, which may give a flag of theirs.
        libraries.iter().try_for_each(|(flag, file)| plugins::load(flag, Some(file)))?;
        if args::only_asks(&flags) {
            words.only_ask();
        }
        REQUEST.set(Some(Request { flags, libraries, targets: self.targets, registry: self.registry }));
        let status = args::with_texts(&words.clangs, |words| ffi::pl_clang_main(words, compile));
        Ok(u8::try_from(status).map_or(ExitCode::FAILURE, ExitCode::from))
    }
}

extern "C" fn compile(module: ffi::Module) -> bool {
    let request = REQUEST.take().expect("a process runs one job");
    request.compile(module).map_err(|error| output::stderr(error.for_stderr())).is_ok()
}
