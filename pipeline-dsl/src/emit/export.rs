//! A crate's `.pipeline` files, shipped in its Rust code for other crates to import.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::quote;

use crate::source::{SourceFile, SourceMap};

/// What the items of an inline macro are imported as.
const INLINE: &str = "inline.pipeline";

/// A constant for build scripts, and a macro that hands the same files to another macro.
pub(crate) fn export(sources: &SourceMap) -> TokenStream {
    let (names, texts): (Vec<_>, Vec<_>) =
        named_files(sources, false).map(|(name, file)| (name, &file.text)).unzip();
    quote! {
        /// This crate's `.pipeline` files, each with its name, for `pipeline_dsl::Builder::library`.
        pub const PIPELINE_FILES: &[(&str, &str)] = &[#((#names, #texts)),*];

        #[doc(hidden)]
        #[macro_export]
        macro_rules! __pipeline_files {
            ([$($callback:tt)*] [$($library:tt)*] $($input:tt)*) => {
                $($callback)*! { #![files([$($library)*] #(#names #texts)*)] $($input)* }
            };
        }
    }
}

/// Each file, and its name from the folder that holds all of the crate's own.
pub fn named_files(sources: &SourceMap, with_libraries: bool) -> impl Iterator<Item = (String, &SourceFile)> {
    let mut folders = sources.iter().filter_map(|(_, file)| file.path.as_deref()?.parent());
    let mut top: PathBuf = folders.next().unwrap_or(Path::new("")).to_owned();
    for folder in folders {
        while !folder.starts_with(&top) && top.pop() {}
    }
    let name = |file: &SourceFile| match (&file.path, &file.library) {
        (Some(path), _) => Some(path.strip_prefix(&top).unwrap_or(path).to_string_lossy().replace('\\', "/")),
        (None, Some(_)) => with_libraries.then(|| file.name.clone()),
        (None, None) => Some(INLINE.to_owned()),
    };
    let files = sources.iter().filter_map(|(_, file)| Some(((name(file)?, &file.text), file)));
    BTreeMap::from_iter(files).into_iter().map(|((name, _), file)| (name, file))
}
