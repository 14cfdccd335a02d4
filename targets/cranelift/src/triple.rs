//! Target triples, as Cranelift must be given them.

use std::fmt;

use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat, OperatingSystem, Triple};

use crate::error::{Error, Result};

/// An architecture that has a pipeline. It displays as that pipeline's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arch {
    /// 64-bit x86.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
    /// 64-bit RISC-V.
    Riscv64,
    /// IBM z/Architecture.
    S390x,
}

impl Arch {
    pub(crate) fn of(triple: &Triple) -> Option<Self> {
        match triple.architecture {
            Architecture::X86_64 => Some(Self::X86_64),
            Architecture::Aarch64(_) => Some(Self::Aarch64),
            Architecture::Riscv64(_) => Some(Self::Riscv64),
            Architecture::S390x => Some(Self::S390x),
            _ => None,
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
            Self::Riscv64 => "riscv64",
            Self::S390x => "s390x",
        })
    }
}

/// Systems that rustc knows and `target-lexicon` does not. All use ELF and their architecture's usual calls.
const OTHER_SYSTEMS: [&str; 9] =
    ["freestanding", "helenos", "lynxos178", "managarm", "motor", "nto", "nuttx", "teeos", "trusty"];

/// Reads a triple or an architecture, and refuses the variants for which Cranelift's code would be wrong.
pub(crate) fn parse(text: &str) -> Result<Triple> {
    let mut parts: Vec<&str> = text.split('-').collect();
    let variant = parts[parts.len() - 1];
    let lacking = match parts[0] {
        "aarch64_be" => Some("big-endian Arm"),
        "arm64e" | "arm64ec" => Some("the calling convention of that kind of Arm"),
        arch if arch == "arm64_32" || variant.ends_with("ilp32") || variant == "gnux32" => {
            Some("32-bit pointers")
        }
        arch if arch.starts_with("riscv64im") && !arch.contains('d') || variant == "softfloat" => {
            Some("targets without floating-point registers")
        }
        _ => None,
    };
    if let Some(lacking) = lacking {
        return Err(Error::new(format_args!(
            "cannot compile for `{text}`: Cranelift does not support {lacking}"
        )));
    }

    // These only promise more than the baseline, whose code runs there too.
    for part in &mut parts {
        *part = match *part {
            "x86_64h" => "x86_64",
            "aarch64v8r" => "aarch64",
            "gnuasan" => "gnu",
            same => same,
        };
    }
    if parts.iter().any(|part| OTHER_SYSTEMS.contains(part)) {
        parts = vec![parts[0], "unknown", "none"];
    }
    let mut triple: Triple = parts.join("-").parse().map_err(|_| unknown(text))?;
    if matches!(triple.operating_system, OperatingSystem::Uefi | OperatingSystem::Cygwin) {
        (triple.operating_system, triple.binary_format) = (OperatingSystem::Windows, BinaryFormat::Coff);
    } else if triple.binary_format == BinaryFormat::Unknown {
        triple.binary_format = BinaryFormat::Elf;
    }
    Ok(triple)
}

/// Cranelift can write neither a global offset table nor a near address into Arm's COFF objects.
pub(crate) fn has_only_absolute_addresses(triple: &Triple) -> bool {
    triple.architecture == Architecture::Aarch64(Aarch64Architecture::Aarch64)
        && triple.binary_format == BinaryFormat::Coff
}

pub(crate) fn unknown(triple: &str) -> Error {
    Error::new(format_args!(
        "unknown target `{triple}`; give x86_64, aarch64, riscv64 or s390x, alone or in a triple"
    ))
}
