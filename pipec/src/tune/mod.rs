//! `pipec tune`: searches for edits that make a measure smaller, and writes them as a target.
//!
//! `layout` and `space` say what can be tried, `search` and `belief` decide what is, and `lab` tries it.

mod belief;
mod checker;
mod commands;
mod edit;
mod journal;
mod lab;
mod layout;
mod names;
mod noise;
mod search;
mod space;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pipeline_dsl::internal::DiskLoader;
use pipeline_outline::{Settings, quote_name, quote_string};
use pipeline_runtime::output::{self, interrupt};

use self::checker::{Checker, Compiler};
use self::commands::Commands;
use self::edit::{Edit, Frame, Statement};
use self::journal::Journal;
use self::lab::{Lab, PAIRS};
use self::names::{Names, literal};
use self::noise::{Comparison, share, shown};
use self::search::{Found, Merit};
use self::space::Space;
use crate::args::Tune;
use crate::report::{Failure, counted};
use crate::subject::Subject;

/// Tunes `start`, which is from `file` and can run under the settings.
pub fn tune(args: &Tune, file: &Path, start: Subject<'_>, include: &[PathBuf]) -> Result<(), Failure> {
    let frame = frame(args, file, start, None)?;
    let final_frame = self::frame(args, file, start, DiskLoader::identity(&args.output).parent())?;
    let compiler = Compiler::new(&args.target, start.compilation, include);
    let compilation = compiler.compile(frame.text(&[], &[]));
    let Some(subject) = Subject::find(&compilation, &args.target).filter(|_| !compilation.has_errors())
    else {
        let errors = compilation.render(false);
        return Err(Failure::Input(format!(
            "no target can extend the start in this way:\n\n{}",
            errors.trim_end()
        )));
    };
    let schedule = Arc::new(subject.expansion.outline.clone()).select(&Settings::new())?;
    let (names, checker) =
        (Names::new(&compilation), Checker::new(&frame, &args.target, &compiler, &compilation));
    let space = Space::new(subject, &schedule, &names, args)?;

    let journal = Journal::open(&args.output, [Some(&args.measure), args.test.as_deref()])?;
    let deferred = interrupt::defer();
    // Before the search, so that a slip in the command shows at once.
    let validation =
        args.validate.as_deref().map(|command| Validation::begin(args, command, &frame)).transpose()?;
    let mut lab = Lab::new(&checker, args, journal)?;
    let found = search::search(&space, &mut lab, args.seed, args.random)?;

    let mut lines = summary(&found, &lab, args.seed);
    let validated = validation.filter(|_| !found.edits.is_empty() && !interrupt::received());
    let validated = validated.map(|validation| validation.finish(&frame, &found.edits, &lab)).transpose();
    match &validated {
        Ok(line) => lines.extend(line.clone()),
        Err(_) if interrupt::received() => {}
        Err(_) => lines.push("The validation fails on this target.".to_owned()),
    }
    lines.iter().for_each(|line| lab.say(line));
    let commands = [
        ("Measure", Some(&args.measure)),
        ("Test", args.test.as_ref()),
        ("Validation", args.validate.as_ref()),
    ];
    lines.extend(
        commands.into_iter().filter_map(|(role, command)| Some(format!("{role}: {}", one_line(command?)))),
    );

    let comments: Vec<String> =
        found.edits.iter().map(|edit| comment(found.merits.get(edit), &found)).collect();
    let header: String = lines.iter().map(|line| format!("// {line}\n")).collect();
    let text = header + "\n" + &final_frame.text(&checker.plain(&found.edits), &comments);
    let text = crate::fmt::format(&text).unwrap_or(text);
    // The search may have taken hours, so a wrong `-o` must not lose its result.
    deferred.despite(|| output::file(&args.output, &text)).inspect_err(|_| _ = output::stdout(&text))?;
    validated.map(drop)
}

/// What stands around the edits, in a file of the `folder`, or else in one that may lie anywhere.
fn frame(args: &Tune, file: &Path, start: Subject<'_>, folder: Option<&Path>) -> Result<Frame, Failure> {
    let (program, given) = (&start.compilation.program, &args.pipeline.settings);
    let mut imports = vec![];
    for file in [file].into_iter().chain(given.with.iter().map(|(file, _)| file.as_path())) {
        let path = if file.is_file() {
            let path = DiskLoader::identity(file);
            folder.and_then(|folder| pathdiff::diff_paths(&path, folder)).unwrap_or(path)
        } else {
            // A compiler knows its own files without its name before them.
            file.iter().skip(usize::from(file.iter().count() > 1)).collect()
        };
        let refusal =
            || Failure::Input(format!("no file can import `{}`, whose path is not UTF-8", path.display()));
        imports.push(path.to_str().ok_or_else(refusal)?.to_owned());
    }
    imports.dedup();

    let write = |spelling: &str| match spelling.rsplit_once("::") {
        Some((prefix, name)) => format!("{prefix}::{}", quote_name(name)),
        None => quote_name(spelling),
    };
    let extensions: Vec<String> = given.with.iter().map(|(_, name)| write(name)).collect();
    let with = if extensions.is_empty() { String::new() } else { format!(" with {}", extensions.join(", ")) };
    let parent = write(&program.pipelines[start.id].spellings[0]);

    let outline = &start.expansion.outline;
    let set = given.set.iter().fold(Settings::new(), |all, (option, value)| all.with(option, value));
    let settings = (outline.options.values().zip(outline.evaluate(&set)?.0))
        .filter(|(option, _)| option.fixed_at.is_none() && set.iter().any(|(name, _)| option.is_called(name)))
        .map(|(option, value)| Statement::Default(write(&option.name), literal(&option.ty, &value)));
    let head = format!("target {} extends {parent}{with}", quote_name(&args.target));
    Ok(Frame { imports, head, settings: settings.collect() })
}

/// The measure of `--validate`.
struct Validation<'a> {
    commands: Commands<'a>,
    start: f64,
}

impl<'a> Validation<'a> {
    fn begin(args: &'a Tune, measure: &'a str, frame: &Frame) -> Result<Self, Failure> {
        let mut commands =
            Commands { name: &args.target, role: "validation", measure, test: None, timeout: args.timeout };
        let (sample, start) = commands.insist(&frame.text(&[], &[]), 0.0, "the start")?;
        commands.limit_time(sample);
        Ok(Self { commands, start })
    }

    /// A sentence on how the result compares with the start.
    fn finish(self, frame: &Frame, edits: &[Edit], lab: &Lab<'_>) -> Result<String, Failure> {
        let sample = |is_result: bool| {
            let (edits, whom) = if is_result { (edits, "the result") } else { (&[][..], "the start") };
            Ok(self.commands.insist(&frame.text(edits, &[]), 0.0, whom)?.1)
        };
        // It may be noisy where the measure is not.
        let is_steady = !lab.is_noisy() && (sample(false)? - self.start).abs() <= 1e-4 * self.start.abs();
        let comparison = if is_steady {
            Comparison::exact(self.start, sample(true)?)
        } else {
            let samples = noise::turns(if lab.is_noisy() { lab.pairs } else { PAIRS }).map(sample);
            Comparison::of(&samples.collect::<Result<Vec<f64>, Failure>>()?)
        };
        Ok(format!("The validation {}.", change(comparison)))
    }
}

/// What happened to a measure, to follow its name.
fn change(comparison: Comparison) -> String {
    let (Comparison { before, after, noise }, gain) = (comparison, comparison.gain());
    let verdict = match gain {
        _ if gain == 0.0 => "which is no gain".to_owned(),
        _ if gain.abs() <= noise => format!("which is within the noise of {}", shown(noise)),
        _ => format!(
            "a {} of {}{}",
            if gain > 0.0 { "gain" } else { "loss" },
            share(gain.abs(), before),
            spread(noise)
        ),
    };
    format!("goes from {} to {}, {verdict}", shown(before), shown(after))
}

fn spread(noise: f64) -> String {
    if noise > 0.0 { format!(", give or take {}", shown(noise)) } else { String::new() }
}

fn summary(found: &Found, lab: &Lab<'_>, seed: u64) -> Vec<String> {
    let effort = format!("{} with seed {seed}", counted(lab.tries, "try", "tries"));
    let mut lines = if found.edits.is_empty() {
        let beyond = if lab.is_noisy() { " by more than the noise" } else { "" };
        vec![format!("`pipec tune` found nothing that beats the start{beyond}, in {effort}.")]
    } else {
        let edits = counted(found.edits.len(), "edit", "edits");
        vec![
            format!("`pipec tune` found {edits} in {effort}."),
            format!("The measure {}.", change(found.comparison)),
        ]
    };
    if interrupt::received() {
        lines.push(
            "The search was interrupted, so some edits may not pay. The same command resumes it.".to_owned(),
        );
    }
    lines
}

fn comment(merit: Option<&Merit>, found: &Found) -> String {
    match merit {
        Some(Merit::Gains(it)) => {
            format!("gains {}{}", share(it.gain(), found.comparison.before), spread(it.noise))
        }
        Some(Merit::Needed) => "the other edits do not work without it".to_owned(),
        None => "not yet measured on its own".to_owned(),
    }
}

/// A command as a comment can hold it.
fn one_line(command: &str) -> String {
    if command.contains(char::is_control) { quote_string(command) } else { command.trim().to_owned() }
}
