//! `--export-pipelines`, which gives people and `pipec` the files that are compiled into a driver.

use super::error::SetupError;
use super::phase::AnyPhase;
use crate::output;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub(super) fn export(folder: &Path, phases: &[&dyn AnyPhase]) -> Result<(), SetupError> {
    let refuse = |why: &dyn std::fmt::Display| {
        SetupError::new(format!("cannot export the .pipeline files to `{}`: {why}", folder.display()))
    };
    let sources = phases.iter().flat_map(|phase| phase.sources());
    let sources: BTreeMap<_, _> = sources.map(|&(name, text)| (folder.join(name), text.as_bytes())).collect();
    if sources.is_empty() {
        return Err(refuse(&"this program was built without a registry"));
    }
    // It may be someone's edited copy.
    if let Some((file, _)) = sources.iter().find(|(file, text)| fs::read(file).is_ok_and(|old| old != **text))
    {
        return Err(refuse(&format!("`{}` is there already, with other contents", file.display())));
    }
    let mut folders = sources.keys().filter_map(|file| file.parent());
    folders.try_for_each(fs::create_dir_all).map_err(|error| refuse(&error))?;
    let files: Vec<(&Path, &[u8])> = sources.iter().map(|(file, text)| (file.as_path(), *text)).collect();
    output::files(&files).map_err(|error| refuse(&error))
}
