//! Each command: reads its input, calls the module that does the work, and writes the result.

use std::collections::{BTreeMap, HashMap};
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

use crate::args::{Cli, Command, Diff, Extension, ImportLlvm, Output, Selection, Tune};
use crate::subject::Subject;
use crate::{Failure, Reporter, diff, explain, files, fmt, llvm, lsp, reduce, tune, view};

type Result<T = ()> = std::result::Result<T, Failure>;

pub struct Session {
    pub include: Vec<PathBuf>,
    pub cargo: crate::cargo::Cargo,
    pub compilers: crate::compilers::Compilers,
    pub reporter: Reporter,
    /// Every file that has been read, so that none is overwritten.
    pub inputs: Vec<PathBuf>,
    /// The text of each pipe, which can be read only once.
    pub streams: HashMap<PathBuf, String>,
}

impl Session {
    pub fn run(&mut self, command: Command) -> Result {
        match command {
            Command::Check { files, deny_warnings, with } => self.check(&files, &with, deny_warnings),
            Command::Print { pipeline, format, output } => {
                let text = self.print(&pipeline, format)?;
                self.deliver(&output, &text)
            }
            Command::Explain { file, name: Some(name), pass: Some(pass), settings } => {
                let compilation = self.extend(&file, &name, &settings.with)?;
                let settings = to_settings(&settings.set);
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
                let with = &pipeline.settings.with;
                let mut words = vec![file.display().to_string(), name.to_owned()];
                words.extend(self.include.iter().flat_map(|it| ["-I".to_owned(), it.display().to_string()]));
                for (file, name) in with {
                    words.extend(["--with".to_owned(), format!("{}:{name}", file.display())]);
                }
                let page = view::page(subject(&self.extend(file, name, with)?, name)?, &settings, &words)?;
                self.deliver(&output, &page)
            }
            Command::Fmt { files, check } => self.for_each(&files, |session, file| session.fmt(file, check)),
            Command::Lsp { client, .. } => lsp::serve(self.include.clone(), client),
            Command::Reduce { pipeline, test, same_status, timeout, output } => {
                let schedule = self.schedule(&pipeline)?;
                output::check_not_input(&output.path, &self.inputs)?;
                let reduced = reduce::reduce(&schedule, &test, same_status, timeout)?;
                // The search may have taken hours, so a wrong `-o` must not lose its result.
                self.deliver(&output, &reduced).inspect_err(|_| _ = output::stdout(&reduced))
            }
            Command::Tune(args) => self.tune(&args),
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
    fn for_each(&mut self, paths: &[PathBuf], mut action: impl FnMut(&mut Self, &Path) -> Result) -> Result {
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

    /// Checks each file, and then each of its pipelines and targets with the extensions that are for it.
    fn check(&mut self, files: &[PathBuf], with: &[Extension], deny_warnings: bool) -> Result {
        let (mut is_applied, mut is_clean) = (vec![false; with.len()], true);
        self.for_each(files, |session, file| {
            let Compilation { program, diagnostics, .. } = session.request(file, None, with)?;
            is_clean &= diagnostics.is_empty();
            let mut result = Ok(());
            for pipeline in program.pipelines.iter().filter(|_| !with.is_empty()) {
                let Some(expansion) = pipeline.expansion.as_ref().filter(|it| !it.is_abstract) else {
                    continue;
                };
                let (held, mut chosen) = (program.held(expansion), Vec::new());
                for (index, _) in program.fitting(expansion).into_iter().enumerate().filter(|&(_, fits)| fits)
                {
                    is_applied[index] = true;
                    let has_it = held.contains(&program.requested[index]);
                    chosen.extend((!has_it).then(|| with[index].clone()));
                }
                if !chosen.is_empty() {
                    let extended = session.extend(file, &pipeline.spellings[0], &chosen);
                    result = result.and(extended.map(|it| is_clean &= it.diagnostics.is_empty()));
                }
            }
            result
        })?;
        match is_applied.iter().position(|applied| !applied) {
            Some(index) => Err(Failure::Input(format!(
                "the extension `{}` applies to nothing here that can run: check a file with a target that it is for",
                with[index].1
            ))),
            None if is_clean || !deny_warnings => Ok(()),
            None => Err(Failure::Reported),
        }
    }

    /// Compiles a file and reports on it. It fails if there are errors.
    fn compile(&mut self, file: &Path) -> Result<Compilation> {
        self.request(file, None, &[])
    }

    /// The same, with extensions applied to the pipeline or target `name`.
    fn extend(&mut self, file: &Path, name: &str, with: &[Extension]) -> Result<Compilation> {
        self.request(file, Some(name).filter(|_| !with.is_empty()), with)
    }

    fn request(&mut self, file: &Path, only: Option<&str>, with: &[Extension]) -> Result<Compilation> {
        let roots = with.iter().map(|(file, name)| Ok((self.root(file)?, name.clone())));
        let request = Request {
            with: roots.collect::<Result<_>>()?,
            only: only.map(str::to_owned),
            include_paths: self.include.clone(),
            ..Request::new(self.root(file)?)
        };
        let compilation = self.compilers.compile_own_file(file, &request).unwrap_or_else(|| {
            let loader = &mut DiskLoader::default();
            self.compilers.complete(self.cargo.compile(file, request.clone(), loader), &request, loader)
        });
        self.inputs.extend(compilation.sources.iter().filter_map(|(_, source)| source.path.clone()));
        self.reporter.diagnostics(&compilation.diagnostics, &compilation.sources);
        if compilation.has_errors() { Err(Failure::Reported) } else { Ok(compilation) }
    }

    fn root(&mut self, file: &Path) -> Result<Root> {
        self.inputs.push(file.to_owned());
        // The loader reads only regular files, and a shell's `<(…)` is a pipe.
        if !files::is_stdin(file) && !file.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
            return Ok(Root::File(file.to_owned()));
        }
        if !self.streams.contains_key(file) {
            self.streams.insert(file.to_owned(), files::read(file)?);
        }
        Ok(Root::Text { name: files::name(file), text: self.streams[file].clone(), base: PathBuf::new() })
    }

    fn schedule(&mut self, selection: &Selection) -> Result<Schedule> {
        let (file, name) = file_and_name(selection)?;
        let compilation = self.extend(file, name, &selection.settings.with)?;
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
        let right_file = right_file.first().map_or(args.file.as_path(), Path::new);
        let mut side = |file: &Path, name: &str, set: &[(String, String)], with: &[Extension]| {
            let (set, with) = ([&args.set, set].concat(), [&args.with, with].concat());
            let schedule = select(subject(&self.extend(file, name, &with)?, name)?, &set)?;
            let with: String = with.iter().map(|(_, extension)| format!(" with {extension}")).collect();
            let set: String = set.iter().map(|(option, value)| format!(" {option}={value}")).collect();
            Result::Ok((format!("{} {name}{with}{set}", files::name(file)), schedule))
        };
        let left = side(&args.file, &args.name, &args.set_left, &args.with_left)?;
        let sides = [left, side(right_file, right_name, &args.set_right, &args.with_right)?];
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

    fn tune(&mut self, args: &Tune) -> Result {
        let ((file, name), with) = (file_and_name(&args.pipeline)?, &args.pipeline.settings.with);
        let compilation = self.extend(file, name, with)?;
        let start = subject(&compilation, name)?;
        let refusal = if !self.streams.is_empty() {
            Some("the result imports the file, which therefore cannot be a pipe".to_owned())
        } else if files::is_stdin(&args.output) {
            Some("`-o` must name a file, beside which the search keeps its journal".to_owned())
        } else {
            let is_taken = compilation.program.find(&args.target).is_some();
            is_taken.then(|| format!("the file has a `{}` already; choose another `--name`", args.target))
        };
        if let Some(refusal) = refusal {
            return Err(Failure::Usage(refusal));
        }
        if start.expansion.is_abstract {
            let ((why, _), choices) = (compilation.program.why_abstract(start.id), available(&compilation));
            return Err(Failure::Input(format!("`{name}` {why}, so it cannot run; {choices}")));
        }
        select(start, &args.pipeline.settings.set)?;
        output::check_not_input(&args.output, &self.inputs)?;
        tune::tune(args, file, start, &self.include)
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
        let pipelines = &compilation.program.pipelines;
        let prefixed = pipelines.iter().find(|pipeline| pipeline.decl.name == name);
        let names = pipelines.iter().map(|pipeline| pipeline.spellings[0].as_str());
        let hint = prefixed.map(|pipeline| format!("did you mean `{}`?", pipeline.spellings[0]));
        let hint = hint.or_else(|| did_you_mean(name, names)).unwrap_or_else(|| available(compilation));
        Failure::Input(format!("there is no pipeline or target `{name}`; {hint}"))
    })
}

fn available(compilation: &Compilation) -> String {
    let pipelines = compilation.program.pipelines.iter();
    let concrete = pipelines
        .filter(|it| it.expansion.as_ref().map_or(!it.is_extension, |expansion| !expansion.is_abstract));
    match word_list(concrete.map(|pipeline| pipeline.spellings[0].as_str()), "and") {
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
