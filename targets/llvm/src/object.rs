//! One of LLVM's pass objects, and what it says about itself.

use crate::ffi::{self, Kind, PassId, Properties};

/// LLVM's `MachineFunctionProperties`, in the order of their bits.
const PROPERTIES: [&str; 12] = [
    "IsSSA",
    "NoPHIs",
    "TracksLiveness",
    "NoVRegs",
    "FailedISel",
    "Legalized",
    "RegBankSelected",
    "Selected",
    "TiedOpsRewritten",
    "FailsVerification",
    "FailedRegAlloc",
    "TracksDebugUserValues",
];

#[derive(Clone)]
pub struct PassObject {
    pub raw: ffi::Pass,
    pub id: PassId,
    pub kind: Kind,
    /// Its name in LLVM's registry. Without one, it has that of its C++ class until a step of a pipeline takes it.
    pub name: String,
    pub is_registered: bool,
    pub is_analysis: bool,
    pub is_printer: bool,
}

/// LLVM's `AnalysisUsage`.
#[derive(Default)]
pub struct Usage {
    pub required: Vec<PassId>,
    /// What its own result points into.
    pub required_transitively: Vec<PassId>,
    pub used_if_available: Vec<PassId>,
    /// Addresses, because `contains` is much quicker on integers. `None` stands for everything.
    preserved: Option<Vec<usize>>,
}

impl PassObject {
    pub fn new(raw: ffi::Pass) -> Self {
        let ffi::Description { id, kind, is_analysis, is_printer, name, class } = ffi::pl_describe(raw);
        let name = name.text();
        let is_registered = !name.is_empty();
        let name = if is_registered { name } else { class_name(&class.text()).to_owned() };
        Self { raw, id, kind, name, is_registered, is_analysis, is_printer }
    }

    /// Whether a step can mean this pass. A back end's file may give any unused name to a pass that has none.
    pub fn answers_to(&self, name: &str, level: &str) -> bool {
        if self.is_registered {
            self.name == name
        } else {
            self.kind.level() == level && (self.has_class(name) || !ffi::pl_is_registered(name.into()))
        }
    }

    /// Whether it has no registry entry, and `name` spells its class.
    pub fn has_class(&self, name: &str) -> bool {
        !self.is_registered && name.replace('-', "").eq_ignore_ascii_case(&self.name)
    }

    /// The name of its C++ class.
    pub fn class_name(&self) -> String {
        class_name(&ffi::pl_describe(self.raw).class.text()).to_owned()
    }

    pub fn title(&self) -> String {
        ffi::pl_title(self.raw).text()
    }

    /// Its level and properties, as they stand after the colon of a declaration.
    pub fn signature(&self) -> String {
        let Properties { required, set, cleared } = self.properties();
        let clause = |keyword: &str, bits: u32| match bits {
            0 => String::new(),
            _ => format!(" {keyword} {}", property_names(bits).join(", ")),
        };
        let clauses = clause("requires", required) + &clause("provides", set) + &clause("destroys", cleared);
        format!("{}{clauses}", self.kind.level())
    }

    /// The same for all instances of one pass.
    pub fn class(&self) -> usize {
        self.id.address().addr()
    }

    pub fn usage(&self) -> Usage {
        let usage = ffi::pl_usage(self.raw);
        Usage {
            required: usage.required.take(),
            required_transitively: usage.required_transitively.take(),
            used_if_available: usage.used_if_available.take(),
            preserved: (!usage.preserves_all).then(|| usage.preserved.take()),
        }
    }

    pub fn properties(&self) -> Properties {
        if self.kind == Kind::MachineFunction { ffi::pl_properties(self.raw) } else { Properties::default() }
    }
}

impl Usage {
    /// The [classes](PassObject::class) of the results that it keeps. `None` stands for all.
    pub fn preserved(&self) -> Option<&[usize]> {
        self.preserved.as_deref()
    }

    pub fn preserves(&self, id: PassId) -> bool {
        self.preserved.as_ref().is_none_or(|preserved| preserved.contains(&id.address().addr()))
    }
}

impl Kind {
    /// The level's name in `.pipeline` files.
    pub fn level(self) -> &'static str {
        match self {
            Self::Immutable | Self::Module => "module",
            Self::Cgscc => "cgscc",
            Self::Function => "function",
            Self::Loop => "loop",
            Self::Region => "region",
            Self::MachineFunction => "machine-function",
        }
    }

    /// How far in its units lie. Machine code is not further in than its function, whose analyses it shares.
    pub fn depth(self) -> u8 {
        match self {
            Self::Immutable | Self::Module => 0,
            Self::Cgscc => 1,
            Self::Function | Self::MachineFunction => 2,
            Self::Loop | Self::Region => 3,
        }
    }
}

pub fn property_names(bits: u32) -> Vec<&'static str> {
    PROPERTIES.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, name)| *name).collect()
}

/// The class's own name, without its namespaces. A mangled name has each part after its length.
fn class_name(mangled: &str) -> &str {
    let (mut name, mut rest) = (mangled, mangled.trim_start_matches('N'));
    loop {
        let (digits, text) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let Some(parts) = digits.parse().ok().and_then(|length| text.split_at_checked(length)) else {
            return name;
        };
        (name, rest) = parts;
    }
}
