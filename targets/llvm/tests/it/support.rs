//! Running the two compilers, and making their inputs.

use pipeline_llvm::Backend;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::{Command, Output};
use std::sync::{LazyLock, Mutex};
use tempfile::TempDir;
pub use test_support::assert_has;

pub const PIPE_LLC: &str = env!("CARGO_BIN_EXE_pipe-llc");
pub const PIPE_OPT: &str = env!("CARGO_BIN_EXE_pipe-opt");
pub const LLC: &str = "llc-22";

pub const X86: &str = "x86_64-unknown-linux-gnu";
pub const AMDGPU: &str = "amdgcn-amd-amdhsa";
pub const SPIRV: &str = "spirv64-unknown-unknown";
pub const AARCH64: &str = "aarch64-unknown-linux-gnu";
pub const RISCV: &str = "riscv64-unknown-linux-gnu";
pub const NVPTX: &str = "nvptx64-nvidia-cuda";
pub const WASM: &str = "wasm32-unknown-unknown";
pub const ARM: &str = "armv7-unknown-linux-gnueabihf";
pub const POWERPC: &str = "powerpc64le-unknown-linux-gnu";
pub const MIPS: &str = "mips-unknown-linux-gnu";
pub const HEXAGON: &str = "hexagon-unknown-linux-musl";
pub const SPARC: &str = "sparcv9-unknown-linux-gnu";
pub const BPF: &str = "bpfel";
pub const M68K: &str = "m68k-unknown-linux-gnu";
pub const R600: &str = "r600";
pub const XTENSA: &str = "xtensa";

/// One for each back end.
pub const TRIPLES: [&str; 23] = [
    X86,
    AMDGPU,
    SPIRV,
    AARCH64,
    RISCV,
    NVPTX,
    WASM,
    ARM,
    POWERPC,
    MIPS,
    HEXAGON,
    SPARC,
    BPF,
    M68K,
    R600,
    XTENSA,
    "s390x-unknown-linux-gnu",
    "loongarch64-unknown-linux-gnu",
    "avr",
    "msp430",
    "lanai",
    "ve-unknown-linux-gnu",
    "xcore",
];
/// Those that have both GlobalISel and SelectionDAG.
pub const WITH_GLOBAL_ISEL: [&str; 9] = [X86, AMDGPU, AARCH64, RISCV, ARM, POWERPC, MIPS, BPF, M68K];
pub const LEVELS: [&str; 4] = ["-O0", "-O1", "-O2", "-O3"];
pub const SHADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/shader.ll");
pub const FALLBACK: &str = "-global-isel -global-isel-abort=0";

/// Triples for which a target has other passes than for its first.
pub const OTHER_TRIPLES: [&str; 25] = [
    "i686-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "i686-pc-windows-msvc",
    "x86_64-w64-windows-gnu",
    "i686-w64-windows-gnu",
    "x86_64-apple-macosx14.0",
    "i386-apple-macosx10.13",
    "x86_64-unknown-linux-android21",
    "arm64-apple-macosx14.0",
    "aarch64-pc-windows-msvc",
    "arm64ec-pc-windows-msvc",
    "riscv32-unknown-elf",
    "wasm64-unknown-unknown",
    "spirv-unknown-vulkan1.3-compute",
    "spirv64-amd-amdhsa",
    "thumbv8.1m.main-none-eabi",
    "armv7-apple-ios9",
    "thumbv7-pc-windows-msvc",
    "powerpc-unknown-linux-gnu",
    "powerpc64-unknown-linux-gnu",
    "powerpc64-ibm-aix",
    "mips64el-unknown-linux-gnuabi64",
    "s390x-ibm-zos",
    "loongarch32-unknown-linux-gnu",
    "sparc-unknown-linux-gnu",
];

/// `flags` are split at spaces. `rest` is not, and so is the place for paths.
pub fn run(program: &str, flags: &str, rest: &[&str]) -> Output {
    let output = Command::new(program).args(flags.split_whitespace()).args(rest).output();
    output.unwrap_or_else(|error| panic!("cannot run {program} (see install-deps): {error}"))
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[track_caller]
pub fn succeed(program: &str, flags: &str, rest: &[&str]) -> Output {
    let output = run(program, flags, rest);
    assert!(
        output.status.success(),
        "{program} {flags} {rest:?}: {}\n{}",
        output.status,
        text(&output.stderr)
    );
    output
}

#[track_caller]
pub fn compile(program: &str, flags: &str, rest: &[&str]) -> Vec<u8> {
    succeed(program, &format!("{flags} -o -"), rest).stdout
}

#[track_caller]
pub fn ask(flags: &str) -> String {
    text(&succeed(PIPE_LLC, flags, &[]).stdout)
}

/// The back end that these flags choose.
pub fn backend(flags: &str) -> Backend {
    let schedule = ask(&format!("{flags} --print-pipeline=json"));
    let name = schedule.split('"').nth(3).unwrap();
    *Backend::ALL.iter().find(|backend| backend.name() == name).expect(name)
}

/// The message of a run that must fail without a crash or an output file.
#[track_caller]
pub fn refusal(flags: &str, rest: &[&str]) -> String {
    let folder = Folder::new();
    let output = run(PIPE_LLC, flags, &[rest, &["-o", &folder.path("out")]].concat());
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{flags} {rest:?}: {}\n{}",
        output.status,
        text(&output.stderr)
    );
    assert_eq!(folder.names(), [""; 0], "{flags} {rest:?} left a file");
    text(&output.stderr)
}

/// Where two outputs first differ.
pub fn difference(ours: &[u8], theirs: &[u8]) -> Option<String> {
    let at = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))?;
    let [ours, theirs] =
        [ours, theirs].map(|bytes| bytes[at.saturating_sub(60)..bytes.len().min(at + 60)].escape_ascii());
    Some(format!("byte {at} differs: we have \"{ours}\", LLVM has \"{theirs}\""))
}

#[track_caller]
pub fn assert_same_bytes(flags: &str, input: &str) {
    let theirs = compile(LLC, flags, &[input]);
    assert!(!theirs.is_empty(), "llc {flags} {input} wrote nothing");
    assert_eq!(difference(&compile(PIPE_LLC, flags, &[input]), &theirs), None, "{flags} {input}");
}

/// Runs the test of this name in a new process, and is true there. A test that calls LLVM's passes through the C API needs
/// that, because it takes no turns with the compilers of other tests, which change LLVM's flags.
#[cfg(feature = "inkwell")]
pub fn is_in_own_process(test: &str) -> bool {
    if std::env::var_os("OWN_PROCESS").is_some() {
        return true;
    }
    let program = std::env::current_exe().unwrap();
    let output = Command::new(program).args(["--exact", test]).env("OWN_PROCESS", "").output().unwrap();
    assert_has(&text(&output.stdout), &["ok. 1 passed"]);
    false
}

/// Draws one of so many choices, the same on each run.
pub fn random() -> impl FnMut(usize) -> usize {
    let mut seed: u64 = 0x9e37_79b9_7f4a_7c15;
    move |choices| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % choices
    }
}

/// LLVM writes no objects for PTX and XCore.
pub fn file_types(triple: &str) -> &'static [&'static str] {
    if triple.starts_with("nvptx") || triple == "xcore" {
        &["-filetype=asm"]
    } else {
        &["-filetype=asm", "-filetype=obj"]
    }
}

/// The bitcode that clang makes of one of our `inputs`.
pub fn bitcode(source: &str, triple: &str, flags: &str) -> String {
    static MADE: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    let path = format!("{}/{source}-{triple}{}.bc", env!("CARGO_TARGET_TMPDIR"), flags.replace(' ', ""));
    let mut made = MADE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if !made.contains(&path) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs").join(source);
        let flags = format!("--target={triple} -O2 -w -nogpulib -emit-llvm -c {flags}");
        succeed("clang-22", &flags, &[source.to_str().unwrap(), "-o", &path]);
        made.insert(path.clone());
    }
    path
}

pub fn plain(triple: &str) -> String {
    match triple {
        AMDGPU => bitcode("plain.c", triple, "-mcpu=gfx90a"),
        BPF => bitcode("leaf.c", triple, ""),
        R600 => bitcode("leaf.c", triple, "-mcpu=cypress"),
        // LLVM cannot put Xtensa's literal pools into objects, and every call needs one.
        XTENSA => bitcode("leaf.c", triple, "-Xclang -target-feature -Xclang +mul32"),
        _ => bitcode("plain.c", triple, ""),
    }
}

/// The library that `inputs/plugin.cpp` makes.
pub fn plugin() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| shared_library("plugin"));
    &PATH
}

/// The same for `inputs/pass-plugin.cpp`, which is for the optimizer.
pub fn pass_plugin() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| shared_library("pass-plugin"));
    &PATH
}

/// It is compiled when its file has changed.
fn shared_library(name: &str) -> String {
    let source = format!("{}/tests/inputs/{name}.cpp", env!("CARGO_MANIFEST_DIR"));
    let flags = text(&succeed("llvm-config-22", "--cxxflags", &[]).stdout);
    let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((std::fs::read(&source).unwrap(), &flags));
    let path = format!("{}/{name}-{key:x}.so", env!("CARGO_TARGET_TMPDIR"));
    if !Path::new(&path).exists() {
        let partial = format!("{path}.{}", std::process::id());
        succeed("c++", &format!("-shared -fPIC {flags}"), &[&source, "-o", &partial]);
        std::fs::rename(partial, &path).unwrap();
    }
    path
}

/// `pipec`, which a test run of the whole workspace builds. Only ignored tests may need it.
pub fn pipec() -> String {
    let path = Path::new(PIPE_LLC).with_file_name("pipec");
    assert!(path.exists(), "this test needs pipec: run `cargo build -p pipec`");
    path.to_str().unwrap().to_owned()
}

pub struct Folder(pub TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    /// The flag that loads a target which makes these edits to `parent`.
    pub fn target(&self, parent: &str, items: &str, edits: &str) -> String {
        let text =
            format!("import \"{parent}.pipeline\";\n{items}\ntarget mine extends {parent} {{ {edits} }}\n");
        format!("--pipeline={}:mine", self.write("mine.pipeline", text))
    }
}
