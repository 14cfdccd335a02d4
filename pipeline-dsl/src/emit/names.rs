//! Rust identifiers for names that may be any text.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span};
use unicode_normalization::UnicodeNormalization;

use crate::program::{Binding, Program, camel_case};
use crate::rust::is_rust_keyword;

/// One scope's identifiers. A name that is taken gets a number.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number tried for each name, so that many clashes stay linear.
    numbers: HashMap<String, usize>,
}

impl Names {
    /// A scope in which no name hides what a binding refers to.
    pub(super) fn avoiding(program: &Program) -> Self {
        let paths = bindings(program).into_iter().flat_map(|binding| {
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
        let name = camel(name);
        let name = self.unique(&if self.taken.contains(&name) { format!("{name}Pipeline") } else { name });
        let options = self.unique(&format!("{name}Options"));
        (name, options)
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

pub(super) fn bindings(program: &Program) -> Vec<&Binding> {
    let levels = program.levels.iter().map(|level| &level.binding);
    let passes = program.passes.iter().map(|pass| &pass.binding);
    levels.chain(passes).chain(program.adaptors.iter().map(|adaptor| &adaptor.binding)).collect()
}
