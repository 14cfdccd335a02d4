//! Writes nested passes as a self-contained `.pipeline` file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use pipeline_outline::{quote_name, quote_string};

use super::nest::{Block, Node};
use super::registry::{Level, REGISTRY};

/// All of these are declared, used or not, so that a target can insert any block.
const PRELUDE: &str = "\
// Imported from the text of LLVM's `-passes=`. `pipec print --format llvm` turns it back.

level module;
level cgscc in module;
level function(eager-inv: bool = false, no-rerun: bool = false) in module, cgscc;
level loop in function;
level machine-function in function;

/// A walk over loops that keeps MemorySSA up to date.
adaptor loop-mssa: loop in function;
/// Runs its steps again, `raw` times at most, while they turn indirect calls into direct ones.
adaptor devirt(raw: string): cgscc;
/// Runs its steps only if the module has coroutines.
adaptor coro-cond: module;
";

/// The names that the prelude takes, in the namespace that pipelines share.
pub const ADAPTORS: [&str; 3] = ["loop-mssa", "devirt", "coro-cond"];

/// How the text uses one pass.
#[derive(Default)]
pub struct Usage {
    levels: BTreeSet<Level>,
    has_params: bool,
}

/// The passes in `nodes`, by name.
pub fn passes(nodes: &[Node]) -> BTreeMap<&str, Usage> {
    let mut found = BTreeMap::<_, Usage>::new();
    let mut stack: Vec<_> = nodes.iter().collect();
    while let Some(node) = stack.pop() {
        match node {
            Node::Block(_, body) => stack.extend(body),
            Node::Pass { name, raw, level } => {
                let usage = found.entry(name.as_str()).or_default();
                usage.levels.insert(*level);
                usage.has_params |= raw.is_some();
            }
        }
    }
    found
}

/// The file for a module pipeline called `name`.
pub fn file(name: &str, nodes: &[Node]) -> String {
    let mut declarations = BTreeMap::<Vec<Level>, String>::new();
    for (pass, Usage { mut levels, mut has_params }) in passes(nodes) {
        // Whatever LLVM allows is declared, so that a target can use the pass in other ways than the text did.
        for (&level, params) in REGISTRY.passes.get(pass).into_iter().flatten() {
            levels.insert(level);
            has_params |= params.is_some();
        }
        let params = match pass {
            "require" | "invalidate" => "(raw: string)",
            _ if has_params => "(raw: string = \"\")",
            _ => "",
        };
        let names: Vec<_> = levels.iter().map(|level| level.name()).collect();
        let group = declarations.entry(levels.into_iter().collect()).or_default();
        let _ = writeln!(group, "pass {}{params}: {};", quote_name(pass), names.join(" | "));
    }
    let mut text = PRELUDE.to_owned();
    for group in declarations.values() {
        let _ = write!(text, "\n{group}");
    }
    let _ = write!(text, "\npipeline {}: module", quote_name(name));
    block(&mut text, nodes, 0);
    text
}

fn block(text: &mut String, nodes: &[Node], depth: usize) {
    if nodes.is_empty() {
        return text.push_str(" { }\n");
    }
    text.push_str(" {\n");
    for node in nodes {
        text.push_str(&"    ".repeat(depth + 1));
        match node {
            Node::Pass { name, raw, .. } => {
                let args = raw.as_deref().map_or_else(String::new, |raw| format!("({})", quote_string(raw)));
                let _ = writeln!(text, "{}{args};", quote_name(name));
            }
            Node::Block(kind, body) => {
                text.push_str(&heading(kind));
                block(text, body, depth + 1);
            }
        }
    }
    let _ = writeln!(text, "{}}}", "    ".repeat(depth));
}

fn heading(block: &Block) -> String {
    match block {
        Block::Walk(level, flags) if flags.is_empty() => level.to_string(),
        Block::Walk(level, flags) => {
            let args: Vec<_> = flags.iter().map(|flag| format!("{flag} = true")).collect();
            format!("{level}({})", args.join(", "))
        }
        Block::LoopMssa => "loop-mssa".to_owned(),
        Block::Devirt(count) => format!("devirt(\"{count}\")"),
        Block::CoroCond => "coro-cond".to_owned(),
        Block::Repeat(count) => format!("repeat {count}"),
    }
}
