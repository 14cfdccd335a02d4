//! The pipelines that can be swept, each with what clang and LLVM must know to compile for it.

use pipeline_llvm::{Config, Emit, Relocation};

#[derive(Clone, Copy)]
pub struct Subject {
    pub name: &'static str,
    /// The target to edit, and the stock file that has it.
    pub target: &'static str,
    pub file: &'static str,
    pub triple: &'static str,
    /// What clang gets for every file.
    pub flags: &'static str,
    /// Further flags, which each give some pass work to do on the function `variant` of `special.c`.
    pub variants: &'static [&'static str],
    /// Whether the code runs on the machine that the tests run on.
    pub runs: bool,
    /// Whether the target is a joined one, whose optimizer is edited. Its pieces are whole files that no pass has seen.
    pub optimizes: bool,
    pub configure: fn(Config) -> Config,
}

const fn back_end(name: &'static str, triple: &'static str) -> Subject {
    let (flags, variants, runs, optimizes) = ("", &["-g"], false, false);
    Subject {
        name,
        target: name,
        file: name,
        triple,
        flags,
        variants,
        runs,
        optimizes,
        configure: |same| same,
    }
}

pub fn all() -> Vec<Subject> {
    let assembly = |config: Config| config.emit(Emit::Assembly);
    let pic = |config: Config| config.relocation(Relocation::Pic);
    vec![
        Subject {
            flags: "-fPIC",
            variants: X86,
            runs: true,
            configure: pic,
            ..back_end("x86", "x86_64-linux-gnu")
        },
        Subject {
            name: "optimize",
            // Lua hides its functions only where it sees `__ELF__`.
            flags: "-fPIC -U__ELF__",
            runs: true,
            optimizes: true,
            configure: pic,
            ..back_end("compile-x86", "x86_64-linux-gnu")
        },
        Subject {
            flags: "-fPIC",
            variants: AARCH64,
            configure: pic,
            ..back_end("aarch64", "aarch64-linux-gnu")
        },
        Subject {
            flags: "-march=rv64gcv",
            variants: RISCV,
            configure: |config| config.features("+m,+a,+f,+d,+c").abi("lp64d"),
            ..back_end("riscv", "riscv64-linux-gnu")
        },
        Subject {
            flags: "-mcpu=gfx1100",
            configure: |config| config.cpu("gfx1100"),
            ..back_end("amdgpu", "amdgcn-amd-amdhsa")
        },
        Subject {
            name: "amdgpu-gfx90a",
            flags: "-mcpu=gfx90a",
            configure: |config| config.cpu("gfx90a"),
            ..back_end("amdgpu", "amdgcn-amd-amdhsa")
        },
        Subject { name: "i686", flags: "-fPIC", configure: pic, ..back_end("x86", "i686-linux-gnu") },
        Subject {
            name: "x86-windows",
            variants: &["-Xclang -cfguard"],
            ..back_end("x86", "x86_64-pc-windows-msvc")
        },
        Subject { flags: "-mthumb", ..back_end("arm", "thumbv7-linux-gnueabihf") },
        Subject {
            flags: "-mmcu=atmega328",
            configure: |config| config.cpu("atmega328"),
            ..back_end("avr", "avr")
        },
        back_end("bpf", "bpfel"),
        back_end("hexagon", "hexagon-linux-musl"),
        back_end("lanai", "lanai"),
        back_end("loongarch", "loongarch64-linux-gnu"),
        back_end("m68k", "m68k-linux-gnu"),
        back_end("mips", "mips-linux-gnu"),
        back_end("msp430", "msp430"),
        Subject { configure: assembly, ..back_end("nvptx", "nvptx64-nvidia-cuda") },
        back_end("powerpc", "powerpc64le-linux-gnu"),
        Subject {
            flags: "-mcpu=cypress",
            configure: |config| config.cpu("cypress"),
            ..back_end("r600", "r600")
        },
        back_end("sparc", "sparcv9-linux-gnu"),
        back_end("spirv", "spirv64-unknown-unknown"),
        back_end("systemz", "s390x-linux-gnu"),
        back_end("ve", "ve-linux-gnu"),
        back_end("wasm", "wasm32-unknown-unknown"),
        Subject { configure: assembly, ..back_end("xcore", "xcore") },
        Subject { configure: assembly, ..back_end("xtensa", "xtensa") },
    ]
}

const X86: &[&str] = &[
    "-g",
    "-g -fextend-variable-liveness",
    "-mretpoline",
    "-mfunction-return=thunk-extern",
    "-fcf-protection",
    "-mspeculative-load-hardening",
    "-mlvi-hardening",
    "-mseses",
    "-fstack-protector-all",
    "-fsanitize=safe-stack",
    "-fsanitize=kcfi",
    "-pg -mfentry",
    "-finstrument-functions-after-inlining",
    "-fxray-instrument -fxray-instruction-threshold=1",
    "-fpatchable-function-entry=2",
    "-fms-hotpatch",
    "-fpseudo-probe-for-profiling",
    "-fexperimental-sanitize-metadata=uar",
    "-march=atom",
    "-mapxf",
];

const AARCH64: &[&str] = &[
    "-g",
    "-g -fextend-variable-liveness",
    "-mbranch-protection=standard",
    "-mharden-sls=all",
    "-mspeculative-load-hardening",
    "-mfix-cortex-a53-835769",
    "-march=armv8.5-a+memtag -fsanitize=memtag-stack",
    "-fstack-protector-all",
    "-fsanitize=kcfi",
    "-fxray-instrument -fxray-instruction-threshold=1",
    "-fpatchable-function-entry=2",
    "-mcpu=cortex-a57",
    "-mcpu=falkor",
    "-Oz",
];

const RISCV: &[&str] = &[
    "-g",
    "-g -fextend-variable-liveness",
    "-menable-experimental-extensions -march=rv64gc_zicfilp1p0 -fcf-protection=branch",
    "-march=rv64imafd_zcmp",
    "-fstack-protector-all",
    "-fsanitize=kcfi",
    "-fpatchable-function-entry=2",
    "-fPIC",
    "-Oz",
];
