//! How the file under the cursor writes each item and label.

use std::collections::HashMap;

use pipeline_dsl::internal::{Compilation, Decl, Span, Writable, quote_name};

/// What is hidden, or offered by two imports, has no spelling here.
#[derive(Default)]
pub struct Names<'a> {
    items: HashMap<Span, Vec<String>>,
    labels: HashMap<&'a str, Vec<String>>,
    /// The prefix that has been typed.
    typed: &'a str,
}

impl<'a> Names<'a> {
    pub fn new(compilation: &'a Compilation, typed: &'a str) -> Self {
        let mut names = Self { typed, ..Self::default() };
        let all = compilation.program.roots.iter().flat_map(|&file| compilation.writable(file));
        for Writable { prefix, name, definition } in all {
            let spellings = match definition {
                Some(item) => names.items.entry(item).or_default(),
                None => names.labels.entry(name).or_default(),
            };
            spellings.push(prefix + &quote_name(name));
        }
        names
    }

    /// The plainest spelling that goes on from what is typed.
    pub fn item(&self, decl: &Decl) -> Option<String> {
        self.plainest(self.items.get(&decl.span)?)
    }

    /// The same for a label.
    pub fn label(&self, label: &str) -> Option<String> {
        self.plainest(self.labels.get(label)?)
    }

    fn plainest(&self, spellings: &[String]) -> Option<String> {
        spellings.iter().find(|spelling| spelling.starts_with(self.typed)).cloned()
    }

    /// Whether the file means this item by that text.
    pub fn means(&self, written: &str, decl: &Decl) -> bool {
        let letters = |text: &str| text.replace('"', "");
        self.items.get(&decl.span).into_iter().flatten().any(|it| letters(it) == letters(written))
    }
}
