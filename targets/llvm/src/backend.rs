//! The back ends that have a pipeline.

use crate::{Module, generated};
use pipeline_runtime::Definition;

/// One of LLVM's back ends. Each is the target of that name in the `.pipeline` file of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// `aarch64`.
    Aarch64,
    /// `amdgpu`.
    Amdgpu,
    /// `nvptx`.
    Nvptx,
    /// `riscv`.
    Riscv,
    /// `spirv`.
    Spirv,
    /// `wasm`.
    Wasm,
    /// `x86`.
    X86,
}

impl Backend {
    /// The pipeline that runs what `llc` runs.
    pub fn definition(self) -> Definition<Module> {
        match self {
            Self::Aarch64 => generated::Aarch64::definition(),
            Self::Amdgpu => generated::Amdgpu::definition(),
            Self::Nvptx => generated::Nvptx::definition(),
            Self::Riscv => generated::Riscv::definition(),
            Self::Spirv => generated::Spirv::definition(),
            Self::Wasm => generated::Wasm::definition(),
            Self::X86 => generated::X86::definition(),
        }
    }

    /// By LLVM's name for the first part of a triple.
    pub(crate) fn of_architecture(name: &str) -> Option<Self> {
        Some(match name {
            "aarch64" | "aarch64_be" | "aarch64_32" => Self::Aarch64,
            "amdgcn" => Self::Amdgpu,
            "nvptx" | "nvptx64" => Self::Nvptx,
            "riscv32" | "riscv64" | "riscv32be" | "riscv64be" => Self::Riscv,
            "spirv" | "spirv32" | "spirv64" => Self::Spirv,
            "wasm32" | "wasm64" => Self::Wasm,
            "i386" | "x86_64" => Self::X86,
            _ => return None,
        })
    }
}
