//! Shared libraries that add passes, flags and callbacks to LLVM. They belong to the process, and stay loaded.

use crate::error::{Error, Result};
use crate::ffi;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The flag for a library that registers what it has when it is opened.
pub const LOAD: &str = "load";
/// The flag for one that also has `llvmGetPassPluginInfo`.
pub const LOAD_PASS_PLUGIN: &str = "load-pass-plugin";

/// How the name of a pass starts that a callback adds and no registry has. That of its class follows.
pub const UNREGISTERED: &str = "plugin-";

/// Each with the name of its flag, in the order of loading.
static LOADED: Mutex<Vec<(String, PathBuf)>> = Mutex::new(Vec::new());

pub fn loaded() -> MutexGuard<'static, Vec<(String, PathBuf)>> {
    LOADED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Acts on `-load` and `-load-pass-plugin`, once for each file, and does nothing for any other flag. A command calls
/// this as it meets each flag, because a plugin's own flags may follow.
pub fn load(flag: &str, file: Option<impl AsRef<Path>>) -> Result<()> {
    let Some(file) = file.filter(|_| [LOAD, LOAD_PASS_PLUGIN].contains(&flag)) else { return Ok(()) };
    let (entry, mut loaded) = ((flag.to_owned(), file.as_ref().to_owned()), loaded());
    if loaded.contains(&entry) {
        return Ok(());
    }
    let file = &entry.1;
    // The system looks for a bare name only in its own folders.
    let path = if file.is_file() || file == "" { Path::new(".").join(file) } else { file.clone() };
    ffi::pl_load_plugin(path.as_os_str().as_encoded_bytes().into(), flag == LOAD_PASS_PLUGIN)
        .check()
        .map_err(|error| Error::new(format!("cannot load the plugin `{}`: {error}", file.display())))?;
    loaded.push(entry);
    Ok(())
}
