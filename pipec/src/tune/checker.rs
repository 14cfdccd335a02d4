//! Asks the front end whether a candidate is valid, and what it runs.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use pipeline_dsl::internal::{Compilation, DiskLoader, Library, Request, Root, compile};
use pipeline_outline::{Node, Schedule, Settings, StepKind};

use super::edit::{Edit, Frame};
use super::journal::Key;

/// Compiles candidates.
pub struct Compiler(Request);

impl Compiler {
    /// The target `name` is compiled with the shipped files that the `start` needed, so that nobody is asked for them
    /// again.
    pub fn new(name: &str, start: &Compilation, include: &[PathBuf]) -> Self {
        let mut libraries = BTreeMap::<&str, Library>::new();
        for (_, file) in start.sources.iter() {
            let Some((label, (name, path))) = file.library.as_ref().zip(file.name.split_once('/')) else {
                continue;
            };
            let new = || Library { name: name.to_owned(), label: label.clone(), files: vec![] };
            libraries.entry(label).or_insert_with(new).files.push((path.to_owned(), file.text.clone()));
        }
        let (only, libraries) = (Some(name.to_owned()), libraries.into_values().collect());
        Self(Request { only, libraries, include_paths: include.to_vec(), ..Request::default() })
    }

    pub fn compile(&self, text: String) -> Compilation {
        let root = Root::Text { name: "<candidate>".to_owned(), text, base: PathBuf::new() };
        compile(&Request { roots: vec![root], ..self.0.clone() }, &mut DiskLoader::default())
    }
}

pub struct Checker<'a> {
    pub frame: &'a Frame,
    pub name: &'a str,
    compiler: &'a Compiler,
    /// How many warnings the start has.
    warnings: usize,
    known: RefCell<HashMap<String, Option<Key>>>,
}

impl<'a> Checker<'a> {
    pub fn new(frame: &'a Frame, name: &'a str, compiler: &'a Compiler, start: &Compilation) -> Self {
        Self { frame, name, compiler, warnings: start.diagnostics.len(), known: RefCell::default() }
    }

    /// The same key for all edits that run the same. `None` if they get an error or a warning, or are rejected.
    pub fn key(&self, edits: &[Edit]) -> Option<Key> {
        *self.known.borrow_mut().entry(self.frame.text(edits, &[])).or_insert_with_key(|text| {
            let mut compilation = self.compiler.compile(text.clone());
            if compilation.has_errors() || compilation.diagnostics.len() > self.warnings {
                return None;
            }
            let target = compilation.program.find(self.name)?;
            let outline = compilation.program.pipelines[target].expansion.take()?.outline;
            let (schedule, mut hasher) =
                (Arc::new(outline).select(&Settings::new()).ok()?, DefaultHasher::new());
            hash(&schedule, schedule.nodes(), &mut hasher);
            Some(hasher.finish())
        })
    }

    /// The same edits, each with the plainest anchor that gives the same schedule.
    pub fn plain(&self, edits: &[Edit]) -> Vec<Edit> {
        let (key, mut best) = (self.key(edits), edits.to_vec());
        for (index, edit) in edits.iter().enumerate() {
            for (place, statement) in edit.statements.iter().enumerate() {
                let mut choices = statement.plainer().into_iter().map(|plainer| {
                    let mut edits = best.clone();
                    edits[index].statements[place] = plainer;
                    edits
                });
                best = choices.find(|edits| self.key(edits) == key).unwrap_or(best);
            }
        }
        best
    }
}

/// Labels count for nothing, nor does it matter whether an argument is written or a default.
fn hash(schedule: &Schedule, nodes: &[Node], hasher: &mut DefaultHasher) {
    nodes.len().hash(hasher);
    for Node { step, body } in nodes {
        (schedule.outline().printed_name(*step), schedule.rounds(*step)).hash(hasher);
        schedule.instance(*step).args().for_each(|(_, value)| value.hash(hasher));
        if let StepKind::When(test) = &schedule.outline().steps[*step].kind {
            schedule.test_text(test).hash(hasher);
        }
        hash(schedule, body, hasher);
    }
}
