//! Writes the steps of a command line as a `.pipeline` file, so that they load, run and are edited as any others.

use super::text::Step;
use pipeline_runtime::Settings;
use std::collections::{BTreeMap, BTreeSet};

/// The name of the pipeline.
pub const NAME: &str = "passes";

#[derive(Default)]
pub struct Source<'a> {
    pub text: String,
    /// The settings of each use of the stock optimizer.
    pub parts: Vec<&'a Settings>,
    levels: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Source<'a> {
    /// `stock` gives the name of the stock optimizer for the triple.
    pub fn new(steps: &'a [Step], stock: impl FnOnce() -> String) -> Self {
        let mut source = Self::default();
        let body = source.body(steps);
        let mut text = "import \"optimizer.pipeline\";\n".to_owned();
        let stock = if source.parts.is_empty() { String::new() } else { stock() };
        if !source.parts.is_empty() {
            text += &format!("import \"{stock}.pipeline\";\n");
        }
        for (name, levels) in &source.levels {
            let levels = Vec::from_iter(levels.iter().copied()).join(" | ");
            text += &format!("pass {name:?}(text: string): {levels};\n");
        }
        for (number, settings) in (1..).zip(&source.parts) {
            let sets: String =
                settings.iter().map(|(option, value)| format!("set {option} = {value}; ")).collect();
            text += &format!("target default-{number} extends {stock} {{ {sets}}}\n");
        }
        Self { text: format!("{text}pipeline {NAME}: module {{\n{body}}}\n"), ..source }
    }

    fn body(&mut self, steps: &'a [Step]) -> String {
        let line = |step: &'a Step| match step {
            Step::Pass { name, text, level } => {
                self.levels.entry(name).or_default().insert(level);
                // The language has the escapes of Rust.
                format!("{name:?}(text = {text:?});\n")
            }
            Step::Block { head, steps } => format!("{head} {{\n{}}}\n", self.body(steps)),
            Step::Stock(settings) => {
                self.parts.push(settings);
                format!("default-{};\n", self.parts.len())
            }
        };
        steps.iter().map(line).collect()
    }
}
