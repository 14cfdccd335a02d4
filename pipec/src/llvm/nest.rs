//! Gives each pass its level, and writes out the walks that LLVM adds without being told.
//!
//! The rules are `opt`'s. The first name decides the level of the whole text. After that, a pass of an inner level
//! gets a walk of its own, while a block or an analysis must stand exactly where it belongs.

use std::collections::BTreeMap;

use pipeline_dsl::internal::{Code, Diagnostic, did_you_mean};

use super::oracle::Opt;
use super::registry::{Level, REGISTRY, is_alias, needs_memory_ssa};
use super::text::{self, Element, error_at, split_params};
use super::traps;

/// A step with nothing left implicit.
#[derive(Debug)]
pub enum Node {
    /// A pass, with the text between its angle brackets.
    Pass { name: String, raw: Option<String>, level: Level },
    /// A block.
    Block(Block, Vec<Node>),
}

/// A way to run a list of passes.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// A walk, with its flags.
    Walk(Level, Vec<&'static str>),
    /// `loop-mssa(…)`.
    LoopMssa,
    /// `devirt<N>(…)`.
    Devirt(u32),
    /// `coro-cond(…)`.
    CoroCond,
    /// `repeat<N>(…)`, which `pipec print` and older LLVMs write.
    Repeat(u32),
}

/// More errors, or more warnings, than this would not be read.
const MAX_PROBLEMS: usize = 100;

const BLOCKS: [&str; 9] =
    ["module", "cgscc", "function", "loop", "machine-function", "loop-mssa", "devirt", "coro-cond", "repeat"];

impl Block {
    /// The level of its body, when it stands in a block of level `outer`.
    fn inner(&self, outer: Level) -> Level {
        match self {
            Self::Walk(level, _) => *level,
            Self::LoopMssa => Level::Loop,
            Self::Devirt(_) => Level::Cgscc,
            Self::CoroCond => Level::Module,
            Self::Repeat(_) => outer,
        }
    }

    /// The levels that it can stand at when it is written as `word`, outermost first.
    fn homes(&self, word: &str) -> &'static [Level] {
        match self {
            Self::Walk(Level::Module, _) | Self::CoroCond => &[Level::Module],
            Self::Walk(Level::Function, _) if word == "function" => {
                &[Level::Module, Level::Cgscc, Level::Function]
            }
            Self::Walk(Level::Function, flags) if flags.contains(&"no-rerun") => &[Level::Cgscc],
            Self::Walk(Level::Cgscc | Level::Function, _) => &[Level::Module, Level::Cgscc],
            Self::Walk(Level::Loop, _) => &[Level::Function, Level::Loop],
            Self::Walk(Level::MachineFunction, _) => &[Level::Function, Level::MachineFunction],
            Self::LoopMssa => &[Level::Function],
            Self::Devirt(_) => &[Level::Cgscc],
            Self::Repeat(_) => &Level::ALL,
        }
    }
}

/// A name that is no block.
struct Pass<'a> {
    name: &'a str,
    raw: Option<&'a str>,
    levels: Vec<Level>,
}

/// The block that a list stands in.
#[derive(Clone, Copy)]
struct Scope {
    level: Level,
    /// Whether the level comes from the text's first name rather than from a written block.
    implied: bool,
    memory_ssa: bool,
    /// Whether `opt` wrote the text. Its passes then belong where they stand, whether or not we know them.
    from_opt: bool,
}

/// Turns elements into nodes, and collects what is wrong with them.
pub struct Nester<'a> {
    pub oracle: Option<&'a Opt>,
    /// Passes beyond the table: the user's, and those that the oracle knew.
    pub extra: BTreeMap<String, Level>,
    pub problems: Vec<Diagnostic>,
}

impl Nester<'_> {
    /// The steps of the module that the whole text stands for.
    pub fn root(&mut self, elements: &[Element<'_>]) -> Vec<Node> {
        let level = elements.first().map_or(Level::Module, |first| self.outermost_level(first));
        let memory_ssa = elements.iter().any(|element| needs_memory_ssa(split_params(element.word).0));
        let body = self.list(elements, Scope { level, implied: true, memory_ssa, from_opt: false });
        wrap(Level::Module, level, memory_ssa, body)
    }

    fn outermost_level(&mut self, element: &Element<'_>) -> Level {
        let level = match (&element.inner, block(element)) {
            (Some(inner), Ok(Block::Repeat(_))) => inner.first().map(|first| self.outermost_level(first)),
            // `opt` decides before it looks at the flags, so `no-rerun` does not imply a `cgscc` walk.
            (Some(_), Ok(Block::Walk(Level::Function, _))) => None,
            (Some(_), block) => block.ok().map(|block| block.homes(element.word)[0]),
            (None, _) => self.look_up(element).ok().map(|pass| pass.levels[0]),
        };
        level.unwrap_or(Level::Module)
    }

    fn list(&mut self, elements: &[Element<'_>], scope: Scope) -> Vec<Node> {
        let mut nodes = vec![];
        for element in elements {
            if self.problems.iter().filter(|problem| problem.is_error()).count() >= MAX_PROBLEMS {
                break;
            }
            let result = match &element.inner {
                Some(inner) => self.block(element, inner, scope),
                None => self.pass(element, scope),
            };
            match result {
                Ok(more) => nodes.extend(more),
                Err(problem) => self.problems.push(problem),
            }
        }
        nodes
    }

    fn block(
        &mut self,
        element: &Element<'_>,
        inner: &[Element<'_>],
        scope: Scope,
    ) -> Result<Vec<Node>, Diagnostic> {
        let block = block(element)?;
        let level = block.inner(scope.level);
        let memory_ssa = block == Block::LoopMssa || (scope.level == Level::Loop && scope.memory_ssa);
        let body = self.list(inner, Scope { level, implied: false, memory_ssa, ..scope });
        let homes = block.homes(element.word);
        if !homes.contains(&scope.level) {
            return Err(wrong_level(element, &format!("{}(…)", element.word), homes, scope));
        }
        // `function(…)` inside `function(…)` only groups its passes.
        let only_groups = matches!(block, Block::Walk(..)) && level == scope.level;
        Ok(if only_groups { body } else { vec![Node::Block(block, body)] })
    }

    fn pass(&mut self, element: &Element<'_>, scope: Scope) -> Result<Vec<Node>, Diagnostic> {
        let Pass { name, raw, levels } = match self.look_up(element) {
            Err(_) if scope.from_opt => {
                let (name, raw) = split_params(element.word);
                Pass { name, raw, levels: vec![scope.level] }
            }
            result => result?,
        };
        let nests =
            |level: Level| level != Level::MachineFunction && !matches!(name, "require" | "invalidate");
        let level = levels
            .iter()
            .copied()
            .find(|&level| level == scope.level || (nests(level) && scope.level.path_to(level).is_some()))
            .ok_or_else(|| wrong_level(element, element.word, &levels, scope))?;
        if needs_memory_ssa(name) && scope.level == Level::Loop && !scope.memory_ssa {
            let message = format!("`{name}` needs MemorySSA, which a `loop` walk does not keep");
            return Err(error_at(&element.span, message).help("write `loop-mssa(…)` for `loop(…)`"));
        }
        let nodes = if is_alias(name) {
            self.expand(element, level)?
        } else {
            if !scope.from_opt && self.problems.len() < MAX_PROBLEMS {
                self.problems.extend(unknown_params(element, name, raw, level));
                self.problems.extend(traps::unverified_fixpoint(element));
            }
            vec![Node::Pass { name: name.to_owned(), raw: raw.map(str::to_owned), level }]
        };
        Ok(wrap(scope.level, level, needs_memory_ssa(name), nodes))
    }

    /// The passes that `default<O2>` or one of its kin stands for.
    fn expand(&mut self, element: &Element<'_>, level: Level) -> Result<Vec<Node>, Diagnostic> {
        let word = element.word;
        let fail = |reason: &str| error_at(&element.span, format!("cannot expand `{word}`: {reason}"));
        let oracle = self.oracle.ok_or_else(|| fail("no `opt` is available"))?;
        let printed = oracle.spell_out(word).map_err(|reason| fail(&reason))?;
        let elements = text::parse(&printed).map_err(|problem| fail(&problem.message))?;
        let elements = match (level, &elements[..]) {
            (Level::Function, [Element { inner: Some(inner), .. }]) => inner,
            _ => &elements,
        };
        if printed.contains(word) {
            return Err(fail("`opt` printed it back unchanged"));
        }
        // These problems point into `opt`'s text, which the user never sees.
        let known = self.problems.len();
        let nodes = self.list(elements, Scope { level, implied: false, memory_ssa: false, from_opt: true });
        if let Some(problem) = self.problems.drain(known..).next() {
            return Err(fail(&format!("in what `opt` printed, {}", problem.message)));
        }
        if known < MAX_PROBLEMS {
            self.problems.push(traps::lossy_alias(element, &printed));
        }
        Ok(nodes)
    }

    fn look_up<'e>(&mut self, element: &Element<'e>) -> Result<Pass<'e>, Diagnostic> {
        let (word, span) = (element.word, element.span.clone());
        let (name, raw) = split_params(word);
        if BLOCKS.contains(&name) {
            return Err(error_at(&span, format!("`{word}` needs a list of passes"))
                .help(format!("write `{word}(…)`")));
        }
        if let Some(&level) = self.extra.get(name) {
            return Ok(Pass { name, raw, levels: vec![level] });
        }
        // A name may hold brackets of its own: `print<domtree>`, `print<memoryssa><no-ensure-optimized-uses>`.
        let bracketed = word
            .split_once("><")
            .and_then(|(head, tail)| Some((&word[..=head.len()], tail.strip_suffix('>')?)));
        let readings =
            [Some((word, None)), bracketed.map(|(name, raw)| (name, Some(raw))), Some((name, raw))];
        for (name, raw) in readings.into_iter().flatten() {
            let entries = REGISTRY.passes.get(name).into_iter().flatten();
            let levels: Vec<_> = entries
                .filter(|(_, params)| raw.is_none() || params.is_some())
                .map(|(&level, _)| level)
                .collect();
            if !levels.is_empty() {
                return Ok(Pass { name, raw, levels });
            }
        }
        if let ("require" | "invalidate", Some(analysis)) = (name, raw) {
            return match REGISTRY.analyses.get(analysis) {
                Some(levels) => Ok(Pass { name, raw, levels: levels.clone() }),
                None => Err(error_at(&span, format!("LLVM 22 has no analysis `{analysis}`"))
                    .maybe_help(did_you_mean(analysis, REGISTRY.analyses.keys().copied()))),
            };
        }
        if REGISTRY.passes.contains_key(name) && !matches!(name, "print" | "verify") {
            return Err(
                error_at(&span, format!("`{name}` takes no parameters")).help(format!("write `{name}`"))
            );
        }
        if let Some(level) = self.ask_level(word) {
            self.extra.insert(name.to_owned(), level);
            return Ok(Pass { name, raw, levels: vec![level] });
        }
        let name = if REGISTRY.passes.contains_key(name) { word } else { name };
        let help = did_you_mean(name, REGISTRY.passes.keys().copied()).unwrap_or_else(|| {
            format!("for a target's own pass, give `--triple`; for a plugin's, give `--pass {name}:LEVEL`")
        });
        Err(error_at(&span, format!("LLVM 22 has no pass `{name}`")).help(help))
    }

    /// The level of a target's own pass: that of the innermost walk which `opt` puts around it.
    fn ask_level(&self, word: &str) -> Option<Level> {
        let printed = self.oracle.filter(|opt| opt.triple.is_some())?.spell_out(word).ok()?;
        let elements = text::parse(&printed).ok()?;
        let (mut level, mut element) = (Level::Module, elements.first()?);
        while let Some(inner) = &element.inner {
            (level, element) = (block(element).ok()?.inner(level), inner.first()?);
        }
        Some(level)
    }
}

fn block(element: &Element<'_>) -> Result<Block, Diagnostic> {
    let (name, params) = split_params(element.word);
    let error = |message: String| error_at(&element.span, message);
    let count = |least: u32| {
        let count = params.and_then(integer).filter(|&count| count >= least);
        count.ok_or_else(|| {
            error(format!("`{name}` needs a count of {least} or more")).help(format!("write `{name}<4>(…)`"))
        })
    };
    let block = match (name, Level::from_name(name)) {
        ("devirt", _) => return count(0).map(Block::Devirt),
        ("repeat", _) => return count(1).map(Block::Repeat),
        ("function", _) => {
            let mut flags = vec![];
            for written in params.unwrap_or("").split_terminator(';') {
                let flag =
                    ["eager-inv", "no-rerun"].into_iter().find(|&flag| flag == written).ok_or_else(|| {
                        error(format!("`function` has no option `{written}`"))
                            .help("it takes `eager-inv` and `no-rerun`")
                    })?;
                if !flags.contains(&flag) {
                    flags.push(flag);
                }
            }
            return Ok(Block::Walk(Level::Function, flags));
        }
        ("loop-mssa", _) => Block::LoopMssa,
        ("coro-cond", _) => Block::CoroCond,
        (_, Some(level)) => Block::Walk(level, vec![]),
        _ if REGISTRY.passes.contains_key(name) => {
            return Err(
                error(format!("`{name}` is a pass, and takes no list")).help("parameters go in `<…>`")
            );
        }
        _ => {
            return Err(
                error(format!("LLVM 22 has no adaptor `{name}`")).maybe_help(did_you_mean(name, BLOCKS))
            );
        }
    };
    if params.is_some() { Err(error(format!("`{name}` takes no parameters"))) } else { Ok(block) }
}

/// A count as LLVM reads it: an `int` in the notation of C, so that `010` is eight.
fn integer(text: &str) -> Option<u32> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8), ("0", 8), ("", 10)];
    let (digits, radix) = prefixes.into_iter().find_map(|(prefix, radix)| {
        Some((unsigned.strip_prefix(prefix).filter(|digits| !digits.is_empty())?, radix))
    })?;
    let count = i32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-']))?;
    (count == 0 || unsigned == text).then_some(count as u32)
}

/// Puts `nodes`, of level `inner`, into the walks that lead there from `outer`.
fn wrap(outer: Level, inner: Level, memory_ssa: bool, nodes: Vec<Node>) -> Vec<Node> {
    outer.path_to(inner).unwrap_or_default().into_iter().rev().fold(nodes, |body, level| {
        let block =
            if level == Level::Loop && memory_ssa { Block::LoopMssa } else { Block::Walk(level, vec![]) };
        vec![Node::Block(block, body)]
    })
}

fn wrong_level(element: &Element<'_>, shown: &str, homes: &[Level], scope: Scope) -> Diagnostic {
    let outer = scope.level;
    let nested = |from: Level, to: Level, text: &str| {
        let path = from.path_to(to).unwrap_or_default();
        path.iter().rev().fold(text.to_owned(), |text, level| format!("{level}({text})"))
    };
    let inside = homes.iter().copied().find(|&home| outer.path_to(home).is_some());
    let home = inside.unwrap_or(homes[homes.len() - 1]);
    let (before, after) = (nested(Level::Module, outer, "…"), nested(Level::Module, home, shown));
    let help = match inside {
        Some(_) => format!("nest it: `{}`", nested(outer, home, shown)),
        None => format!("end the `{outer}` walk before it: `{before},{after}`"),
    };
    let place = if scope.implied && outer != Level::Module {
        format!("the first name makes this a `{outer}` pipeline")
    } else {
        format!("it stands in a `{outer}` pipeline")
    };
    error_at(&element.span, format!("`{shown}` runs at level `{home}`, but {place}")).help(help)
}

/// Only warnings, because LLVM's passes accept some parameters that they do not list.
fn unknown_params(element: &Element<'_>, name: &str, raw: Option<&str>, level: Level) -> Vec<Diagnostic> {
    let listed = REGISTRY.passes.get(name).and_then(|levels| *levels.get(&level)?);
    // `greedy<sgpr>` takes the name of a target's register filter.
    let (Some(listed), Some(raw), false) = (listed, raw, name == "greedy") else { return vec![] };
    fn key(param: &str) -> &str {
        param.trim_start_matches("no-").split(['=', '[']).next().unwrap_or("")
    }
    raw.split(';')
        .filter(|param| !param.is_empty() && !listed.split(';').any(|known| key(known) == key(param)))
        .take(MAX_PROBLEMS)
        .map(|param| {
            let help =
                did_you_mean(param, listed.split(';')).unwrap_or_else(|| format!("it lists `{listed}`"));
            let error = error_at(&element.span, format!("`{name}` lists no parameter `{param}`"));
            Diagnostic { code: Code::ToolWarning, ..error.help(help) }
        })
        .collect()
}
