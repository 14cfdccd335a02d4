//! What LLVM keeps in static variables must not reach the next module of the process.

use crate::library::{assert_gives, compile_file};
use crate::support::*;
use pipeline_llvm::{Compiler, Config, Emit, OptLevel, Stages};
use std::fs;

const KERNEL: &str = "define spir_kernel void @k() {\nentry:\n  ret void\n}\n";

fn fences(first: &str, second: &str) -> String {
    format!(
        "define spir_kernel void @k() {{
  fence syncscope(\"{first}\") acquire\n  fence syncscope(\"{second}\") release\n  ret void\n}}\n"
    )
}

/// Each in turn, with one compiler.
fn assert_all_are_llcs(triple: &str, modules: &[String]) {
    let (folder, compiler) = (Folder::new(), Compiler::new(Config::new(triple)).unwrap());
    for module in modules {
        let input = folder.write("in.ll", module);
        assert_gives(
            &compiler,
            &input,
            &compile(LLC, &format!("-mtriple={triple} -filetype=obj"), &[&input]),
        );
    }
}

/// The numbers are kept by the address of each function, which the allocator soon gives out again.
#[test]
fn spirv_numbers_its_blocks_anew_on_any_thread() {
    let (compiler, input) = (Compiler::new(Config::new(SPIRV)).unwrap(), plain(SPIRV));
    let theirs = compile(LLC, &format!("-mtriple={SPIRV} -filetype=obj"), &[&input]);
    let work = || (0..12).for_each(|_| assert_gives(&compiler, &input, &theirs));
    work();
    std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(work)).len());
}

#[test]
fn spirv_forgets_the_extensions_of_a_source() {
    let extended = format!("{KERNEL}!opencl.used.extensions = !{{!0}}\n!0 = !{{!\"cl_khr_fp16\"}}\n");
    assert_all_are_llcs(SPIRV, &[extended, KERNEL.to_owned()]);
}

#[test]
fn spirv_knows_the_scopes_in_any_order() {
    let modules = [fences("device", "subgroup"), fences("workgroup", "device"), fences("agent", "subgroup")];
    assert_all_are_llcs(SPIRV, &modules);
}

#[cfg(feature = "inkwell")]
#[test]
fn spirv_refuses_a_context_with_other_numbers_for_the_scopes() {
    use inkwell::{context::Context, memory_buffer::MemoryBuffer};
    let (compiler, context) = (Compiler::new(Config::new(SPIRV)).unwrap(), Context::create());
    let parse = |text: &str| {
        let buffer = MemoryBuffer::create_from_memory_range_copy(format!("{text}\0").as_bytes(), "in");
        context.create_module_from_ir(buffer).unwrap()
    };
    let scoped = parse(&fences("device", "subgroup"));
    assert_has(&compiler.compile(&scoped).unwrap_err().to_string(), &["`k`", "scopes", "as bitcode"]);
    compiler.compile(&parse(KERNEL)).unwrap();
}

#[test]
fn a_table_of_addresses_has_its_own_targets_size() {
    for triple in [X86, "i686-unknown-linux-gnu", MIPS, WASM, "arm64-apple-macosx14.0"] {
        let input = bitcode("leaf.c", triple, "-gdwarf-5");
        let theirs = compile(LLC, &format!("-mtriple={triple} -filetype=obj"), &[&input]);
        assert!(text(&theirs).contains("debug_addr"), "{triple}");
        assert_gives(&Compiler::new(Config::new(triple)).unwrap(), &input, &theirs);
    }
}

/// A second one would get the first one's globals, which are freed.
#[test]
fn bpf_relocates_the_fields_of_one_module_only() {
    let folder = Folder::new();
    let source = folder.write(
        "field.c",
        "struct s { int a, b; };\nint f(struct s *p) { return __builtin_preserve_access_index(p->b); }",
    );
    let flags = "--target=bpfel -O2 -g -c";
    let raw = compile("clang-22", &format!("{flags} -emit-llvm -Xclang -disable-llvm-passes"), &[&source]);
    let compiler = Compiler::new(Config::new(BPF).stages(Stages::Both)).unwrap();
    assert!(text(&compiler.compile(&raw[..]).unwrap().bytes).contains("0:1"));
    assert_has(&compiler.compile(&raw[..]).unwrap_err().to_string(), &["CO-RE", "one module", "pipe-opt"]);
    compile_file(&compiler, &plain(BPF)).unwrap();
}

/// One compiler takes a back end's tests in turn, so anything that a module leaves in its machine or in LLVM shows.
fn take_llvms_tests(back_ends: &[(&str, &str)], sample: usize) {
    let shared = std::env::var("PIPELINE_SHARED").expect("PIPELINE_SHARED must name the shared inputs");
    let (folder, mut draw, mut faults, mut same) = (Folder::new(), random(), Vec::new(), 0);
    let tests: Vec<_> = back_ends.iter().map(|(name, _)| format!("suite/CodeGen/{name}")).collect();
    let archive = [&format!("{shared}/llvm/suite.tar.xz"), "-C", &folder.path("")];
    succeed("tar", "-xf", &archive.into_iter().chain(tests.iter().map(String::as_str)).collect::<Vec<_>>());
    for (tests, (_, triple)) in tests.iter().zip(back_ends) {
        let mut paths: Vec<_> =
            fs::read_dir(folder.path(tests)).unwrap().map(|it| it.unwrap().path()).collect();
        paths.retain(|path| {
            path.extension().is_some_and(|it| it == "ll") && path.metadata().unwrap().len() < 9000
        });
        paths.sort();
        let compilers = [OptLevel::O0, OptLevel::O2].map(|level| {
            (level, Compiler::new(Config::new(triple).level(level).emit(Emit::Assembly)).unwrap())
        });
        for _ in 0..sample {
            let (path, (level, compiler)) = (paths[draw(paths.len())].to_str().unwrap(), &compilers[draw(2)]);
            let theirs = run("timeout", &format!("20 {LLC} -mtriple={triple} -{level} -o -"), &[path]);
            // It would crash or hang this process too.
            if !matches!(theirs.status.code(), Some(0 | 1)) && !text(&theirs.stderr).contains("LLVM ERROR") {
                continue;
            }
            let fault = match (compile_file(compiler, path), theirs.status.success()) {
                (Ok(ours), true) => difference(&ours, &theirs.stdout),
                (Ok(_), false) => Some("only llc refuses it".to_owned()),
                (Err(error), true) => Some(error.to_string()),
                (Err(_), false) => continue,
            };
            same += usize::from(fault.is_none());
            faults.extend(fault.map(|fault| format!("{path} {level}: {fault}")));
        }
    }
    println!("{same} are identical");
    let enough = 3 * same > 2 * sample * back_ends.len();
    assert!(faults.is_empty() && enough, "{same} are identical\n{}", faults.join("\n"));
}

/// The folders of LLVM's tests. The first three back ends keep their machines.
const BACK_ENDS: [(&str, &str); 21] = [
    ("X86", X86),
    ("AArch64", AARCH64),
    ("RISCV", RISCV),
    ("AMDGPU", AMDGPU),
    ("ARM", ARM),
    ("AVR", "avr"),
    ("BPF", BPF),
    ("Hexagon", HEXAGON),
    ("Lanai", "lanai"),
    ("LoongArch", "loongarch64-unknown-linux-gnu"),
    ("M68k", M68K),
    ("MSP430", "msp430"),
    ("Mips", MIPS),
    ("NVPTX", NVPTX),
    ("PowerPC", POWERPC),
    ("SPARC", SPARC),
    ("SPIRV", SPIRV),
    ("SystemZ", "s390x-unknown-linux-gnu"),
    ("VE", "ve-unknown-linux-gnu"),
    ("WebAssembly", WASM),
    ("XCore", "xcore"),
];

#[test]
#[ignore = "takes long; run it with compare-all"]
fn every_back_ends_tests_one_after_another() {
    take_llvms_tests(&BACK_ENDS, 100);
}

mod shared {
    #[test]
    #[ignore = "needs the shared inputs"]
    fn llvms_tests_one_after_another() {
        super::take_llvms_tests(&super::BACK_ENDS[..3], 15);
    }
}
