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

/// Our names for the passes that LLVM does not register, by their C++ class.
const UNREGISTERED: [(&str, &str); 22] = [
    ("AMDGPUAsmPrinter", "amdgpu-asm-printer"),
    ("AMDGPUSetWavePriorityLegacy", "amdgpu-set-wave-priority"),
    ("CFGuard", "cfguard"),
    ("CGBR", "x86-global-base-reg"),
    ("CoalesceFeaturesAndStripAtomics", "wasm-coalesce-features"),
    ("ExpandVariadics", "expand-variadics"),
    ("FreeMachineFunction", "free-machine-function"),
    ("LDTLSCleanup", "x86-cleanup-local-dynamic-tls"),
    ("NVPTXImageOptimizer", "nvptx-image-optimizer"),
    ("NVPTXReplaceImageHandles", "nvptx-replace-image-handles"),
    ("PadShortFunc", "x86-pad-short-functions"),
    ("RISCVLandingPadSetup", "riscv-landing-pad-setup"),
    ("RISCVZacasABIFix", "riscv-zacas-abi-fix"),
    ("RegAllocPBQP", "regallocpbqp"),
    ("RegToMemWrapperPass", "reg2mem"),
    ("ResetMachineFunction", "reset-machine-function"),
    ("SPIRVLegalizeImplicitBinding", "spirv-legalize-implicit-binding"),
    ("VZeroUpperInserter", "x86-issue-vzero-upper"),
    ("WaitInsert", "x86-insert-x87-wait"),
    ("WebAssemblyCleanCodeAfterTrap", "wasm-clean-code-after-trap"),
    ("X86IndirectBranchTrackingPass", "x86-indirect-branch-tracking"),
    ("X86IndirectThunks", "x86-indirect-thunks"),
];

#[derive(Clone)]
pub struct PassObject {
    pub raw: ffi::Pass,
    pub id: PassId,
    pub kind: Kind,
    pub name: String,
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
        let mut name = name.text();
        if name.is_empty() {
            name = name_of_class(&class.text());
        }
        Self { raw, id, kind, name, is_analysis, is_printer }
    }

    /// Its declaration in our language, as far as LLVM knows it, with its title in a comment.
    pub fn declaration(&self) -> String {
        let Properties { required, set, cleared } = self.properties();
        let clause = |keyword: &str, bits: u32| match bits {
            0 => String::new(),
            _ => format!(" {keyword} {}", property_names(bits).join(", ")),
        };
        let clauses = clause("requires", required) + &clause("provides", set) + &clause("destroys", cleared);
        format!("pass {}: {}{clauses}; // {}", self.name, self.kind.level(), ffi::pl_title(self.raw).text())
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

fn name_of_class(mangled: &str) -> String {
    let is_class = |class: &str| {
        let before = mangled.strip_suffix('E').and_then(|rest| rest.strip_suffix(class));
        before.is_some_and(|before| before.ends_with(&class.len().to_string()))
    };
    UNREGISTERED.iter().find(|(class, _)| is_class(class)).map_or(mangled, |(_, name)| name).to_owned()
}
