//! `--reproducer`.
//!
//! The files are written before the run and removed if it succeeds, so they are also there after an abort, a stack
//! overflow or a foreign library's `exit`, none of which unwinds.

use super::flags::Flags;
use crate::output::{self, interrupt};
use pipeline_outline::{Cut, Format, Schedule, Type, quote_name, quote_string};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The extension and the contents of the input file.
pub(super) type Input = (String, Vec<u8>);

pub(super) struct Recipe<'a> {
    pub(super) flags: &'a Flags,
    pub(super) schedule: &'a Schedule,
    pub(super) arguments: &'a [OsString],
    /// Whether the program can take `--pipeline`.
    pub(super) can_load: bool,
}

/// Files that are removed when this is dropped.
#[derive(Default)]
pub(super) struct Reproducer {
    /// The script comes first.
    files: Vec<PathBuf>,
    /// The folders that were made for them, innermost first.
    folders: Vec<PathBuf>,
}

impl Recipe<'_> {
    pub(super) fn write(&self, folder: &Path, input: Option<Input>) -> Result<Reproducer, String> {
        let input = input.ok_or("--reproducer does not work on this IR: its root cannot be printed")?;
        self.write_files(folder, input)
            .map_err(|error| format!("cannot write a reproducer in `{}`: {error}", folder.display()))
    }

    fn write_files(&self, folder: &Path, (extension, input): Input) -> io::Result<Reproducer> {
        let _deferred = interrupt::defer();
        let folder = std::path::absolute(folder)?;
        let mut reproducer = Reproducer::default();
        reproducer
            .folders
            .extend(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned));
        let [script, pipeline, ir] = claim(&folder, &extension)?;
        reproducer.files = vec![script.clone(), pipeline.clone(), ir.clone()];
        let (command, text) = (self.script(&pipeline, &ir)?, self.pipeline());
        output::files(&[(&ir, &input), (&pipeline, text.as_bytes()), (&script, &command)])?;
        Ok(reproducer)
    }

    /// The schedule, and the options as they were set, for passes and drivers that read them.
    fn pipeline(&self) -> String {
        let mut text = self.schedule.print(Format::Text) + "\n";
        for option in self.schedule.outline().options.values().filter(|option| option.ty != Type::Opt) {
            let value = self.schedule.option(&option.name).map(ToString::to_string).unwrap_or_default();
            let (ty, value) = match &option.ty {
                Type::Choice(names) => (
                    names.iter().map(|name| quote_name(name)).collect::<Vec<_>>().join(" | "),
                    quote_name(&value),
                ),
                Type::String => (option.ty.to_string(), quote_string(&value)),
                _ => (option.ty.to_string(), value),
            };
            text += &format!("option {}: {ty} = {value};\n", quote_name(&option.name));
        }
        text
    }

    /// The flags that make the program run this schedule.
    fn choice(&self, pipeline: &Path) -> Vec<OsString> {
        let Self { flags, schedule, .. } = self;
        if self.can_load {
            let mut loaded = OsString::from(pipeline);
            loaded.push(format!(":{}", schedule.name()));
            return vec!["--pipeline".into(), loaded];
        }
        let options = schedule.outline().options.values().filter(|option| option.ty != Type::Opt);
        let settings = options
            .filter_map(|option| Some(format!("--set={}={}", option.name, schedule.option(&option.name)?)));
        let disabled = flags.disable_pass.iter().map(|anchor| format!("--disable-pass={anchor}"));
        let points = [("start", &flags.start), ("stop", &flags.stop)].into_iter().filter_map(|(end, cut)| {
            Some(match cut.as_ref()? {
                Cut::Before(anchor) => format!("--{end}-before={anchor}"),
                Cut::After(anchor) => format!("--{end}-after={anchor}"),
            })
        });
        settings.chain(disabled).chain(points).map(OsString::from).collect()
    }

    fn script(&self, pipeline: &Path, ir: &Path) -> io::Result<Vec<u8>> {
        let Self { flags, schedule, arguments, .. } = self;
        // The flags that can make a run fail, or keep it from failing.
        let kept = [
            schedule.option("opt").map(|opt| format!("--set=opt={opt}")),
            flags.verify_each.then(|| "--verify-each".to_owned()),
            flags.check_passes.then(|| "--check-passes".to_owned()),
            flags.bisect_limit.map(|limit| format!("--bisect-limit={limit}")),
            flags.threads.map(|threads| format!("-j{threads}")),
        ];
        let mut words = vec![std::env::current_exe()?.into_os_string()];
        words.extend(arguments.iter().cloned());
        words.extend(self.choice(pipeline));
        words.extend(kept.into_iter().flatten().map(OsString::from));
        words.push(ir.into());
        let words: Vec<Vec<u8>> = words.iter().map(|word| shell_quote(word)).collect();
        Ok([b"#!/bin/sh\n", words.join(&b' ').as_slice(), b" \"$@\"\n"].concat())
    }
}

/// Takes the first set of names that is free, by creating the script: several programs may share the folder.
fn claim(folder: &Path, extension: &str) -> io::Result<[PathBuf; 3]> {
    /// How often another program's success may remove the folder under us.
    const RETRIES: u32 = 8;

    let (mut number, mut retries) = (0u64, 0);
    loop {
        fs::create_dir_all(folder)?;
        number += 1;
        let stem = if number == 1 { "reproducer".to_owned() } else { format!("reproducer-{number}") };
        let files = ["sh", "pipeline", extension].map(|extension| folder.join(format!("{stem}.{extension}")));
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

fn shell_quote(word: &OsStr) -> Vec<u8> {
    let bytes = word.as_encoded_bytes();
    if !bytes.is_empty()
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-+=:,./@%".contains(byte))
    {
        return bytes.to_owned();
    }
    let pieces: Vec<&[u8]> = bytes.split(|&byte| byte == b'\'').collect();
    [b"'", pieces.join(&b"'\\''"[..]).as_slice(), b"'"].concat()
}

impl Reproducer {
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
