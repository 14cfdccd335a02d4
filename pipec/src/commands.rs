//! Each command: reads its input, calls the module that does the work, and writes the result.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::CommandFactory;
use pipeline_dsl::internal::{
    Compilation, DiskLoader, Request, Root, SourceFile, SourceMap, did_you_mean, word_list,
};
use pipeline_outline::describe::{BlockKind, Step};
use pipeline_outline::{Format, Schedule, Settings};
use pipeline_runtime::{driver, output};
use similar::TextDiff;

use crate::args::{Cli, Command, Diff, ImportLlvm, Output, Selection};
use crate::subject::Subject;
use crate::{Failure, Reporter, diff, explain, files, fmt, llvm, lsp, reduce, view};

type Result<T = ()> = std::result::Result<T, Failure>;

pub struct Session {
    pub include: Vec<PathBuf>,
    pub cargo: crate::cargo::Cargo,
    pub reporter: Reporter,
    /// Every file that has been read, so that none is overwritten.
    pub inputs: Vec<PathBuf>,
}

impl Session {
    pub fn run(&mut self, command: Command) -> Result {
        match command {
            Command::Check { files, deny_warnings } => self.for_each(&files, |session, file| {
                let is_clean = session.compile(file)?.diagnostics.is_empty();
                if is_clean || !deny_warnings { Ok(()) } else { Err(Failure::Reported) }
            }),
            Command::Print { pipeline, format, output } => {
                let text = self.print(&pipeline, format)?;
                self.deliver(&output, &text)
            }
            Command::Explain { file, name: Some(name), pass: Some(pass), settings } => {
                let (compilation, settings) = (self.compile(&file)?, to_settings(&settings.set));
                Ok(output::stdout(explain::pass(subject(&compilation, &name)?, &pass, &settings)?)?)
            }
            Command::Explain { file, .. } => Ok(output::stdout(explain::code(&file.to_string_lossy())?)?),
            Command::Gen { file, output } => {
                let rust = pipeline_dsl::internal::generate(&self.compile(&file)?);
                self.deliver(&output, &rust.map_err(|error| Failure::Input(error.to_string()))?)
            }
            Command::Diff(args) => self.diff(&args),
            Command::View { pipeline, output } => {
                let ((file, name), settings) =
                    (file_and_name(&pipeline)?, to_settings(&pipeline.settings.set));
                let page = view::page(subject(&self.compile(file)?, name)?, &settings)?;
                self.deliver(&output, &page)
            }
            Command::Fmt { files, check } => self.for_each(&files, |session, file| session.fmt(file, check)),
            Command::Lsp { client, .. } => lsp::serve(self.include.clone(), client),
            Command::Reduce { pipeline, test, same_status, output } => {
                let schedule = self.schedule(&pipeline)?;
                output::check_not_input(&output.path, &self.inputs)?;
                let reduced = reduce::reduce(&schedule, &test, same_status)?;
                // The search may have taken hours, so a wrong `-o` must not lose its result.
                self.deliver(&output, &reduced).inspect_err(|_| _ = output::stdout(&reduced))
            }
            Command::ImportLlvm(args) => self.import_llvm(args),
            Command::Completions { shell } => {
                let mut script = vec![];
                clap_complete::generate(shell, &mut Cli::command(), "pipec", &mut script);
                Ok(output::stdout(script)?)
            }
        }
    }

    fn deliver(&self, to: &Output, text: &str) -> Result {
        output::check_not_input(&to.path, &self.inputs)?;
        Ok(output::file(&to.path, text)?)
    }

    /// Runs `action` on each file, and on each `.pipeline` file in each folder, even after one has failed.
    fn for_each(&mut self, paths: &[PathBuf], action: impl Fn(&mut Self, &Path) -> Result) -> Result {
        let mut result = Ok(());
        for path in paths {
            let found = if path.is_dir() { files::pipelines_under(path) } else { Ok(vec![path.clone()]) };
            let (shown, refusal) = (path.display(), |text| vec![Err(Failure::Input(text))]);
            let outcomes = match found {
                Ok(files) if files.is_empty() => refusal(format!("`{shown}` holds no .pipeline file")),
                Ok(files) => files.iter().map(|file| action(self, file)).collect(),
                Err(error) => refusal(format!("cannot search `{shown}`: {error}")),
            };
            for failure in outcomes.into_iter().filter_map(Result::err) {
                self.reporter.fail(failure);
                result = Err(Failure::Reported);
            }
        }
        result
    }

    /// Compiles a file and reports on it. It fails if there are errors.
    fn compile(&mut self, file: &Path) -> Result<Compilation> {
        // The loader reads only regular files, and a shell's `<(…)` is a pipe.
        let is_stream =
            files::is_stdin(file) || file.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
        let root = if is_stream {
            Root::Text { name: files::name(file), text: files::read(file)?, base: PathBuf::new() }
        } else {
            Root::File(file.to_owned())
        };
        let request = Request { include_paths: self.include.clone(), ..Request::new(root) };
        let compilation = self.cargo.compile(file, request, &mut DiskLoader::default());
        let imports = compilation.sources.iter().filter_map(|(_, source)| source.path.clone());
        self.inputs.extend([file.to_owned()].into_iter().chain(imports));
        self.reporter.diagnostics(&compilation.diagnostics, &compilation.sources);
        if compilation.has_errors() { Err(Failure::Reported) } else { Ok(compilation) }
    }

    fn schedule(&mut self, selection: &Selection) -> Result<Schedule> {
        let (file, name) = file_and_name(selection)?;
        let compilation = self.compile(file)?;
        let subject = subject(&compilation, name)?;
        if subject.expansion.is_abstract {
            let (why, _) = compilation.program.why_abstract(subject.id);
            let text = format!("`{name}` is abstract: it {why}, and cannot run as it is");
            self.reporter.warn(text, available(&compilation));
        }
        select(subject, &selection.settings.set)
    }

    fn print(&mut self, selection: &Selection, format: Format) -> Result<String> {
        let schedule = self.schedule(selection)?;
        if format == Format::Llvm
            && let Some(place) = schedule.steps().find_map(first_repeat)
        {
            let text = format!("LLVM 22 has no `repeat<N>`, so `opt` will refuse the `repeat` at {place}");
            self.reporter.warn(text, "write its steps out as often as they should run");
        }
        Ok(schedule.try_print(format)? + "\n")
    }

    fn diff(&mut self, args: &Diff) -> Result {
        let (right_name, right_file) = args.right.split_last().expect("clap requires one");
        let right_file = right_file.first().map(Path::new);
        let left = self.compile(&args.file)?;
        let right = right_file.map(|file| self.compile(file)).transpose()?;
        let side = |compilation: &Compilation, file: &Path, name: &str, own: &[(String, String)]| {
            let set = [&args.set, own].concat();
            let flags: String = set.iter().map(|(option, value)| format!(" {option}={value}")).collect();
            let schedule = select(subject(compilation, name)?, &set)?;
            Result::Ok((format!("{} {name}{flags}", files::name(file)), schedule))
        };
        let (right, right_file) = (right.as_ref().unwrap_or(&left), right_file.unwrap_or(&args.file));
        let left = side(&left, &args.file, &args.name, &args.set_left)?;
        let sides = [left, side(right, right_file, right_name, &args.set_right)?];
        match diff::diff(&sides, args.context, self.reporter.colors(&io::stdout())) {
            Some(text) => Err(output::stdout(text).map_or_else(Failure::from, |()| Failure::Reported)),
            None => Ok(()),
        }
    }

    fn fmt(&mut self, file: &Path, check: bool) -> Result {
        let (name, text) = (files::name(file), files::read(file)?);
        let formatted = fmt::format(&text).map_err(|diagnostics| {
            let mut sources = SourceMap::default();
            sources.add(SourceFile::new(&name, &text));
            self.reporter.diagnostics(&diagnostics, &sources);
            Failure::Reported
        })?;
        if formatted == text && (check || !files::is_stdin(file)) {
            Ok(())
        } else if check {
            let changes = TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(&text, &formatted);
            output::stdout(changes.unified_diff().header(&name, &name).to_string())?;
            Err(Failure::Reported)
        } else {
            Ok(output::file(file, formatted)?)
        }
    }

    fn import_llvm(&mut self, args: ImportLlvm) -> Result {
        let mut sources = SourceMap::default();
        let file = sources.add(SourceFile::new(files::name(&args.file), &files::read(&args.file)?));
        self.inputs.push(args.file);
        let opt = llvm::Opt { program: args.opt, triple: args.triple };
        let import =
            llvm::import(&sources[file].text, &args.name, BTreeMap::from_iter(args.pass), Some(&opt));
        self.reporter.diagnostics(&import.messages, &sources);
        self.deliver(&args.output, &import.file.ok_or(Failure::Reported)?)
    }
}

/// `FILE NAME`, or `FILE:NAME` as `reduce` and the drivers write it.
fn file_and_name(selection: &Selection) -> Result<(&Path, &str)> {
    let apart = selection.name.as_deref().map(|name| (selection.file.as_path(), name));
    let split = apart.or_else(|| driver::file_and_name(selection.file.to_str()?));
    split.ok_or_else(|| Failure::Usage("give the NAME of a pipeline or target after the file".to_owned()))
}

fn subject<'a>(compilation: &'a Compilation, name: &str) -> Result<Subject<'a>> {
    Subject::find(compilation, name).ok_or_else(|| {
        let names = compilation.program.pipelines.iter().map(|pipeline| pipeline.decl.name.as_str());
        let hint = did_you_mean(name, names).unwrap_or_else(|| available(compilation));
        Failure::Input(format!("there is no pipeline or target `{name}`; {hint}"))
    })
}

fn available(compilation: &Compilation) -> String {
    let pipelines = compilation.program.pipelines.iter();
    let concrete = pipelines
        .filter(|pipeline| pipeline.expansion.as_ref().is_some_and(|expansion| !expansion.is_abstract));
    match word_list(concrete.map(|pipeline| pipeline.decl.name.as_str()), "and") {
        names if names.is_empty() => "the file has none that can run".to_owned(),
        names => format!("these can run: {names}"),
    }
}

fn to_settings(assignments: &[(String, String)]) -> Settings {
    assignments.iter().fold(Settings::new(), |settings, (option, value)| settings.with(option, value))
}

fn select(subject: Subject<'_>, assignments: &[(String, String)]) -> Result<Schedule> {
    Ok(Arc::new(subject.expansion.outline.clone()).select(&to_settings(assignments))?)
}

fn first_repeat(step: Step<'_>) -> Option<&str> {
    match step {
        Step::Block(block) if matches!(block.kind(), BlockKind::Repeat { .. }) => Some(block.location()),
        Step::Block(block) => block.steps().find_map(first_repeat),
        _ => None,
    }
}
