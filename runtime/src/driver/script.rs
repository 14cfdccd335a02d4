//! The shell script of a reproducer, which works wherever its folder is put.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

/// A script that runs one command, and passes on its own arguments.
pub(super) struct Script(Vec<u8>);

impl Script {
    /// The script looks for the program on the `PATH`. One that is not installed there is first looked for where it
    /// is now, so that a developer's own build repeats its failure.
    pub(super) fn new(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default();
        let search = env::var_os("PATH").unwrap_or_default();
        let installed = env::split_paths(&search).find_map(|folder| folder.join(name).canonicalize().ok());

        let mut text =
            b"#!/bin/sh\n# To use another build of the compiler, set REPRODUCER_PROGRAM to its path.\n"
                .to_vec();
        text.extend(b"case $0 in */*) here=${0%/*} ;; *) here=. ;; esac\nprogram=");
        if installed.as_deref() != Some(program) {
            text.extend(shell_quote(program.as_os_str()));
            text.extend(b"\n[ -x \"$program\" ] || program=");
        }
        text.extend(shell_quote(name));
        text.extend(b"\n\"${REPRODUCER_PROGRAM:-$program}\"");
        Self(text)
    }

    pub(super) fn words(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        for word in words {
            self.0.push(b' ');
            self.0.extend(shell_quote(word.as_ref()));
        }
    }

    /// One word that holds the path of a file beside the script.
    pub(super) fn file(&mut self, prefix: &str, file: &Path, suffix: &str) {
        let mut rest = file.file_name().unwrap_or_default().to_owned();
        rest.push(suffix);
        self.0.push(b' ');
        if !prefix.is_empty() {
            self.0.extend(shell_quote(prefix.as_ref()));
        }
        self.0.extend(b"\"$here\"/");
        self.0.extend(shell_quote(&rest));
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.0.extend(b" \"$@\"\n");
        self.0
    }
}

pub(super) fn shell_quote(word: &OsStr) -> Vec<u8> {
    let bytes = word.as_encoded_bytes();
    if !bytes.is_empty()
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-+=:,./@%".contains(byte))
    {
        return bytes.to_owned();
    }
    let pieces: Vec<&[u8]> = bytes.split(|&byte| byte == b'\'').collect();
    [b"'", pieces.join(&b"'\\''"[..]).as_slice(), b"'"].concat()
}
