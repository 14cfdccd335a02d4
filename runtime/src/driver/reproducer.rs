//! `--reproducer`.
//!
//! The files are written before the run and removed if it succeeds, so they are also there after an abort, a stack
//! overflow or a foreign library's `exit`, none of which unwinds.

use super::anchors::anchor_of;
use super::engine::Engine;
use super::flags::Flags;
use super::script::{Script, shell_quote};
use super::stage::Stage;
use crate::naming;
use crate::output::{self, interrupt};
use pipeline_outline::{Cut, Format, Instance, Schedule, StepId, Type, quote_name, quote_string};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The extension and the contents of the input file.
pub(super) type Input = (String, Vec<u8>);

/// What a driver says about its own command.
#[derive(Default)]
pub(super) struct Invocation {
    pub(super) input: Option<Input>,
    pub(super) arguments: Vec<OsString>,
    /// Other files that the run reads, each between the start and the end of the argument that names it.
    pub(super) files: Vec<(String, PathBuf, String)>,
}

impl Invocation {
    /// Calls `contents` only if the flags ask for a reproducer.
    pub(super) fn set_input<B: Into<Vec<u8>>>(
        &mut self,
        flags: &Flags,
        extension: &str,
        contents: impl FnOnce() -> B,
    ) {
        self.input = flags.reproducer.is_some().then(|| (extension.to_owned(), contents().into()));
    }
}

pub(super) struct Recipe<'a> {
    engine: &'a Engine<'a>,
    invocation: &'a Invocation,
    /// The phases whose schedules are written as `.pipeline` files: the only one, or else those that were loaded.
    written: Vec<&'a Stage>,
}

/// Files that are removed when this is dropped.
#[derive(Default)]
pub(super) struct Reproducer {
    /// The script comes first.
    files: Vec<PathBuf>,
    /// The folders that were made for them, innermost first.
    folders: Vec<PathBuf>,
}

impl<'a> Recipe<'a> {
    pub(super) fn new(engine: &'a Engine<'a>, invocation: &'a Invocation) -> Self {
        let written = engine.stages.iter().filter(|stage| stage.is_loaded || engine.stages.len() == 1);
        Self { engine, invocation, written: written.collect() }
    }

    pub(super) fn write(&self, folder: &Path, input: &Input) -> Result<Reproducer, String> {
        self.write_files(folder, input)
            .map_err(|error| format!("cannot write a reproducer in `{}`: {error}", folder.display()))
    }

    fn write_files(&self, folder: &Path, (extension, input): &Input) -> io::Result<Reproducer> {
        let mut extensions = vec!["sh".to_owned(), extension.clone(), "pipeline".to_owned()];
        extensions.extend((2..=self.written.len()).map(|number| format!("{number}.pipeline")));
        let mut copies = Vec::new();
        for (index, (_, file, _)) in self.invocation.files.iter().enumerate() {
            let unread = |error| io::Error::other(format!("cannot read `{}`: {error}", file.display()));
            copies.push(fs::read(file).map_err(unread)?);
            extensions.push(format!("{}.{}", index + 1, file.file_name().unwrap_or_default().display()));
        }
        let _deferred = interrupt::defer();
        let folder = std::path::absolute(folder)?;
        let mut reproducer = Reproducer::default();
        reproducer
            .folders
            .extend(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned));
        reproducer.files = claim(&folder, &extensions)?;

        let [script, ir, rest @ ..] = &reproducer.files[..] else { unreachable!("one for each extension") };
        let (pipelines, others) = rest.split_at(rest.len() - copies.len());
        let command = self.script(pipelines, ir, others)?;
        let texts: Vec<String> = self.written.iter().map(|stage| flat_pipeline(stage)).collect();
        let mut files: Vec<(&Path, &[u8])> = vec![(ir, input)];
        files.extend(others.iter().zip(&copies).map(|(file, bytes)| (file.as_path(), bytes.as_slice())));
        files.extend(pipelines.iter().zip(&texts).map(|(file, text)| (file.as_path(), text.as_bytes())));
        files.push((script, &command));
        output::files(&files)?;
        Ok(reproducer)
    }

    fn script(&self, pipelines: &[PathBuf], ir: &Path, others: &[PathBuf]) -> io::Result<Vec<u8>> {
        let Engine { flags, stages, kit, .. } = self.engine;
        let mut script = Script::new(&std::env::current_exe()?);
        script.words(&self.invocation.arguments);
        for ((before, _, after), copy) in self.invocation.files.iter().zip(others) {
            script.file(before, copy, after);
        }
        for (stage, pipeline) in self.written.iter().zip(pipelines).filter(|(stage, _)| stage.can_load) {
            script.words(["--pipeline"]);
            script.file("", pipeline, &format!(":{}", flat_name(stage)));
        }
        // The file of a lone pipeline has its options and its edits in it.
        let is_in_file = stages.len() == 1 && stages[0].can_load;
        script.words(settings(stages, is_in_file));
        script.words(stages.iter().filter(|_| !is_in_file).flat_map(edits));

        // The flags that can make a run fail, or keep it from failing.
        script.words(flags.verify_each.then_some("--verify-each"));
        script.words(flags.check_passes.then_some("--check-passes"));
        if let Some(bisect) = &kit.bisect {
            script.words([format!("--bisect-limit={}", bisect.left())]);
            script.words(flags.only_unit.iter().map(|unit| format!("--only-unit={unit}")));
        }
        script.words(flags.threads.map(|threads| format!("-j{threads}")));
        script.file("", ir, "");
        Ok(script.finish())
    }
}

/// `--set` for each option that has one value in all phases. The driver's own arguments decide the others.
fn settings(stages: &[Stage], only_opt: bool) -> Vec<String> {
    let mut values = BTreeMap::new();
    for stage in stages {
        let schedule = &stage.plan.schedule;
        for option in schedule.outline().options.values().filter(|option| !only_opt || option.ty == Type::Opt)
        {
            // The file has its value, and may call it otherwise.
            if stage.is_loaded && option.name != option.declared {
                continue;
            }
            let value = schedule.option(&option.name).map(ToString::to_string);
            let agreed = values.entry(&option.name).or_insert_with(|| value.clone());
            agreed.take_if(|agreed| Some(&*agreed) != value.as_ref());
        }
    }
    values.into_iter().filter_map(|(option, value)| Some(format!("--set={option}={}", value?))).collect()
}

/// The flags that disable a phase's passes and cut it.
fn edits(stage: &Stage) -> Vec<String> {
    let (whole, edits) = (stage.plan.whole(), &stage.edits);
    let phase =
        stage.plan.phase.as_ref().map(|phase| format!(" in {}", naming::quote(phase))).unwrap_or_default();
    let spell =
        |anchor: &str| if stage.is_loaded { flat_anchors(whole, anchor) } else { vec![anchor.to_owned()] };
    let disabled = edits.disable.iter().flat_map(|anchor| spell(anchor));
    let mut flags: Vec<String> = disabled.map(|anchor| format!("--disable-pass={anchor}{phase}")).collect();
    for (end, cut) in [("start", &edits.start), ("stop", &edits.stop)] {
        let Some(cut) = cut else { continue };
        let anchors = spell(anchor_of(cut));
        let (side, anchor) = match cut {
            Cut::Before(_) => ("before", anchors.first()),
            Cut::After(_) => ("after", anchors.last()),
        };
        flags.extend(anchor.map(|anchor| format!("--{end}-{side}={anchor}{phase}")));
    }
    flags
}

/// The passes that an anchor names, as they are called in a printed schedule, which has no hooks.
fn flat_anchors(whole: &Schedule, anchor: &str) -> Vec<String> {
    let passes = whole.passes();
    let spell = |found: &Instance<'_>| {
        let namesakes = passes.iter().filter(|pass| pass.name() == found.name());
        let (same, others): (Vec<&Instance<'_>>, Vec<_>) =
            namesakes.partition(|pass| pass.anchor_name() == found.anchor_name());
        let qualifier = whole.outline().qualifier(StepId::new(found.id())).filter(|_| !others.is_empty());
        let name = qualifier.map(|qualifier| format!("{qualifier}::")).unwrap_or_default() + found.name();
        format!("{}[{}]", naming::quote(&name), same.iter().filter(|pass| pass.id() <= found.id()).count())
    };
    whole.find_all(anchor).unwrap_or_default().iter().map(spell).collect()
}

/// What the script loads from [`flat_pipeline`]. Among several phases, the name tells which one it replaces.
fn flat_name(stage: &Stage) -> &str {
    stage.plan.phase.as_deref().unwrap_or(stage.plan.schedule.name())
}

/// The schedule, and the options as they were set, for passes and drivers that read them. Among several phases it is
/// the whole schedule, because a start or stop point in it also decides which other phases run.
fn flat_pipeline(stage: &Stage) -> String {
    let schedule = if stage.plan.phase.is_some() { stage.plan.whole() } else { &stage.plan.schedule };
    let mut text = schedule.print(Format::Text) + "\n";
    for option in schedule.outline().options.values().filter(|option| option.ty != Type::Opt) {
        let value = schedule.option(&option.name).map(ToString::to_string).unwrap_or_default();
        let (ty, value) = match &option.ty {
            Type::Choice(names) | Type::Enum { choices: names, .. } if names.len() == 1 => {
                (quote_string(&names[0]), quote_name(&value))
            }
            Type::Choice(names) | Type::Enum { choices: names, .. } => (
                names.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(" | "),
                quote_name(&value),
            ),
            Type::String => (option.ty.to_string(), quote_string(&value)),
            _ => (option.ty.to_string(), value),
        };
        // A driver tells its own option from a namesake by the doc comment.
        text.extend(option.docs.lines().flat_map(|line| ["/// ", line, "\n"]));
        let prefix = option.name.strip_suffix(&option.declared).and_then(|prefix| prefix.strip_suffix("::"));
        let prefix = prefix.map(|prefix| prefix.replace("::", "-") + "::").unwrap_or_default();
        text += &format!("option {prefix}{}: {ty} = {value};\n", quote_name(&option.declared));
    }
    if flat_name(stage) != schedule.name() {
        text += &format!(
            "target {} extends {} {{}}\n",
            quote_name(flat_name(stage)),
            quote_name(schedule.name())
        );
    }
    text
}

/// Takes the first set of names that is free, by creating the script: several programs may share the folder.
fn claim(folder: &Path, extensions: &[String]) -> io::Result<Vec<PathBuf>> {
    /// How often another program's success may remove the folder under us.
    const RETRIES: u32 = 8;

    let (mut number, mut retries) = (0u64, 0);
    loop {
        fs::create_dir_all(folder)?;
        number += 1;
        let stem = if number == 1 { "reproducer".to_owned() } else { format!("reproducer-{number}") };
        let files: Vec<PathBuf> =
            extensions.iter().map(|extension| folder.join(format!("{stem}.{extension}"))).collect();
        if files.iter().any(|file| file.symlink_metadata().is_ok()) {
            continue;
        }
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
        match options.write(true).create_new(true).open(&files[0]) {
            Ok(_) => return Ok(files),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) if error.kind() == ErrorKind::NotFound && retries < RETRIES => retries += 1,
            Err(error) => return Err(error),
        }
    }
}

impl Reproducer {
    pub(super) fn script(&self) -> &Path {
        &self.files[0]
    }

    /// Leaves the files, and gives the note that says so.
    pub(super) fn keep(mut self) -> String {
        self.folders.clear();
        let script = shell_quote(std::mem::take(&mut self.files)[0].as_os_str());
        format!("note: to repeat this failure, run: sh {}\n", String::from_utf8_lossy(&script))
    }
}

impl Drop for Reproducer {
    fn drop(&mut self) {
        // The script goes last, because it holds the claim to the names.
        self.files.iter().rev().for_each(|file| _ = fs::remove_file(file));
        self.folders.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}
