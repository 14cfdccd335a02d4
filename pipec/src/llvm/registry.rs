//! What LLVM 22 knows: its levels, and the level and parameters of each pass and analysis.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

/// A kind of IR unit in LLVM's new pass manager, in the order in which `opt` looks a name up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Level {
    /// A module.
    Module,
    /// A component of the call graph.
    Cgscc,
    /// A function.
    Function,
    /// A loop or a loop nest.
    Loop,
    /// A function's machine code.
    MachineFunction,
}

impl Level {
    /// Every level, outermost first.
    pub const ALL: [Self; 5] = [Self::Module, Self::Cgscc, Self::Function, Self::Loop, Self::MachineFunction];

    /// Its name in `-passes=` text, and in the files that we write.
    pub fn name(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Cgscc => "cgscc",
            Self::Function => "function",
            Self::Loop => "loop",
            Self::MachineFunction => "machine-function",
        }
    }

    /// The level of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }

    /// The walks that lead from a block of this level to one of `inner`; `None` if `inner` is not inside it.
    pub fn path_to(self, inner: Self) -> Option<Vec<Self>> {
        use Level::{Cgscc, Function, Loop, MachineFunction, Module};
        match (self, inner) {
            _ if self == inner => Some(vec![]),
            (Module, Cgscc) | (Module | Cgscc, Function) | (Function, Loop | MachineFunction) => {
                Some(vec![inner])
            }
            (Module | Cgscc, Loop | MachineFunction) => Some(vec![Function, inner]),
            _ => None,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The parameters that a pass documents, such as `modify-cfg;preserve-cfg`; `None` if it takes none.
pub type Params = Option<&'static str>;

/// The table in `passes.txt`.
#[derive(Debug, Default)]
pub struct Registry {
    /// The passes, with each level that has one of that name.
    pub passes: BTreeMap<&'static str, BTreeMap<Level, Params>>,
    /// The analyses that `require<…>` and `invalidate<…>` take.
    pub analyses: BTreeMap<&'static str, Vec<Level>>,
}

/// LLVM 22's passes and analyses.
pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    for section in include_str!("passes.txt").split("\n[").skip(1) {
        let (heading, entries) = section.split_once(']').expect("a heading ends with `]`");
        let (level, kind) = heading.split_once(' ').expect("a heading has two words");
        let level = Level::from_name(level).expect("a heading names a level");
        for entry in entries.lines().filter(|line| !line.is_empty()) {
            let (name, params) =
                entry.split_once(' ').map_or((entry, None), |(name, params)| (name, Some(params)));
            if kind == "analyses" {
                registry.analyses.entry(name).or_default().push(level);
            } else {
                registry.passes.entry(name).or_default().insert(level, params);
            }
        }
    }
    registry
});

/// Whether the name stands for a whole pipeline that only `opt` can spell out.
pub fn is_alias(name: &str) -> bool {
    matches!(
        name,
        "default"
            | "thinlto-pre-link"
            | "thinlto"
            | "lto-pre-link"
            | "lto"
            | "fatlto-pre-link"
            | "function-simplification"
    )
}

/// Whether the pass crashes in a `loop` walk, because only `loop-mssa` keeps MemorySSA.
pub fn needs_memory_ssa(name: &str) -> bool {
    matches!(name, "licm" | "lnicm")
}
