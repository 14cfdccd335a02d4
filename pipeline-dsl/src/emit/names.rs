//! Rust identifiers for names that may be any text.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span};
use unicode_normalization::UnicodeNormalization;

use crate::compile::Compilation;
use crate::program::{Binding, Enum, camel_case};
use crate::rust::is_rust_keyword;
use crate::source::SourceMap;

/// One scope's identifiers. A name that is taken gets a number.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number tried for each name, so that many clashes stay linear.
    numbers: HashMap<String, usize>,
}

impl Names {
    /// A scope in which no name hides what a binding refers to.
    pub(super) fn avoiding(compilation: &Compilation) -> Self {
        let paths = bindings(compilation).into_iter().flat_map(|binding| {
            binding.path.split(['<', '>', ',', '(', ')', '[', ']', ';', '&', ' ', '+', '='])
        });
        let heads = paths.filter_map(|path| path.split(':').next());
        Self {
            taken: heads.map(|head| head.trim_start_matches("r#").to_owned()).collect(),
            ..Self::default()
        }
    }

    /// The types for a pipeline and its options: `gpu` gives `Gpu`, or `GpuPipeline` if that name is taken.
    pub(super) fn pipeline(&mut self, name: &str) -> (Ident, Ident) {
        let name = self.or_else(&camel(name), "Pipeline");
        let options = self.unique(&format!("{name}Options"));
        (name, options)
    }

    /// `wanted`, with a suffix if it is taken.
    pub(super) fn or_else(&mut self, wanted: &str, suffix: &str) -> Ident {
        self.unique(&format!("{wanted}{}", if self.taken.contains(wanted) { suffix } else { "" }))
    }

    /// `wanted` holds only characters that identifiers may.
    pub(super) fn unique(&mut self, wanted: &str) -> Ident {
        // Rust takes the forms of one Unicode name for the same identifier.
        let mut name: String = wanted.nfc().collect();
        if !name.starts_with(|c: char| c == '_' || unicode_ident::is_xid_start(c)) {
            name.insert(0, '_');
        }
        if matches!(name.as_str(), "_" | "self" | "Self" | "super" | "crate") {
            name.push('_');
        }
        let stem = name.clone();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}{number}");
        }
        if is_rust_keyword(&name) {
            Ident::new_raw(&name, Span::call_site())
        } else {
            Ident::new(&name, Span::call_site())
        }
    }
}

/// `machine-cse` gives `MachineCse`.
pub(super) fn camel(name: &str) -> String {
    camel_case(name).chars().filter(|&c| unicode_ident::is_xid_continue(c)).collect()
}

/// `machine-cse` and `machineCse` give `machine_cse`.
pub(super) fn snake(name: &str) -> String {
    let mut snake = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lower {
            snake.push('_');
        }
        after_lower = c.is_ascii_lowercase() || c.is_ascii_digit();
        snake.push(if unicode_ident::is_xid_continue(c) { c.to_ascii_lowercase() } else { '_' });
    }
    snake
}

/// Whether an enum's Rust type is ours to declare. A library's is at that library's root.
pub(super) fn is_generated(item: &Enum, sources: &SourceMap) -> bool {
    item.binding.span == item.decl.span && sources[item.decl.span.file].library.is_none()
}

/// The bindings that name the user's items.
pub(super) fn bindings(compilation: &Compilation) -> Vec<&Binding> {
    let generated = compilation.program.enums.iter().filter(|item| is_generated(item, &compilation.sources));
    let generated: HashSet<_> = generated.map(|item| (item.decl.span.file, item.decl.span.start)).collect();
    let bindings = compilation.program.bindings().map(|(_, _, binding)| binding);
    bindings.filter(|binding| !generated.contains(&(binding.span.file, binding.span.start))).collect()
}
