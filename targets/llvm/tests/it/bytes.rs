//! Our own inputs give `llc`'s bytes.

use crate::support::*;

fn at_every_level(input: &str, triple: &str, flags: &str) {
    for level in LEVELS {
        for file_type in file_types(triple) {
            assert_same_bytes(&format!("{level} {file_type} {flags}"), input);
        }
    }
}

#[test]
fn loops_recursion_and_optnone() {
    for triple in TRIPLES {
        at_every_level(&plain(triple), triple, "");
    }
}

#[test]
fn debug_info() {
    for (triple, flags) in [
        (X86, "-g"),
        (AMDGPU, "-g -mcpu=gfx90a"),
        (AARCH64, "-g"),
        (RISCV, "-g"),
        (NVPTX, "-g"),
        (WASM, "-g"),
    ]
    .into_iter()
    .chain([("x86_64-pc-windows-msvc", "-g -gcodeview")])
    {
        for (level, file_type) in ["-O0", "-O2"].into_iter().zip(file_types(triple).iter().cycle()) {
            assert_same_bytes(&format!("{level} {file_type}"), &bitcode("plain.c", triple, flags));
        }
    }
}

#[test]
fn exceptions() {
    for triple in [X86, AARCH64, RISCV] {
        at_every_level(&bitcode("exceptions.cpp", triple, ""), triple, "");
    }
    for triple in
        OTHER_TRIPLES.into_iter().filter(|triple| !triple.starts_with("spirv") && !triple.ends_with("zos"))
    {
        // LLVM has no C++ exceptions for 32-bit Arm on Windows.
        let input = bitcode(
            "exceptions.cpp",
            triple,
            if triple.starts_with("thumbv7-pc") { "-fignore-exceptions" } else { "" },
        );
        assert_same_bytes("-O0 -filetype=asm", &input);
        assert_same_bytes("-O2 -filetype=obj", &input);
    }
    let input = bitcode("exceptions.cpp", WASM, "-fwasm-exceptions");
    at_every_level(&input, WASM, "-wasm-enable-eh -exception-model=wasm");
    assert_same_bytes(
        "-enable-emscripten-cxx-exceptions",
        &bitcode("exceptions.cpp", "wasm32-unknown-emscripten", ""),
    );
    assert_same_bytes("-exception-model=sjlj", &bitcode("exceptions.cpp", X86, "-fsjlj-exceptions"));
}

#[test]
fn gpu_kernels() {
    for cpu in ["-mcpu=gfx90a", "-mcpu=gfx1100"] {
        at_every_level(&bitcode("kernels.cl", AMDGPU, cpu), AMDGPU, cpu);
    }
    for triple in [NVPTX, SPIRV] {
        at_every_level(&bitcode("kernels.cl", triple, ""), triple, "");
    }
}

#[test]
fn vulkan_shader() {
    let triple = "spirv-unknown-vulkan1.3-compute";
    at_every_level(SHADER, triple, "");
}

#[test]
fn global_isel() {
    for triple in [X86, AMDGPU, AARCH64] {
        at_every_level(&plain(triple), triple, FALLBACK);
    }
    // On MIPS, `llc` crashes after a fallback.
    for (triple, flags) in
        [(ARM, FALLBACK), (POWERPC, FALLBACK), (BPF, FALLBACK), (M68K, FALLBACK), (MIPS, "-O0 -global-isel")]
    {
        assert_same_bytes(
            flags,
            &bitcode("leaf.c", if triple == MIPS { "mipsel-linux-gnu" } else { triple }, ""),
        );
    }
    assert_same_bytes("-global-isel", &plain(AARCH64));
    assert_same_bytes("-global-isel", &plain(RISCV));
}

#[test]
fn global_isel_reports_its_fallback() {
    let (input, flags) = (bitcode("exceptions.cpp", X86, ""), "-global-isel -global-isel-abort=2");
    assert_same_bytes(flags, &input);
    assert_has(
        &text(&succeed(PIPE_LLC, flags, &[&input, "-o", "-"]).stderr),
        &["warning", "used fallback path"],
    );
    assert_has(&refusal("-global-isel", &[&input]), &["_Z5totalPP5Shapei", "cannot select"]);
}

#[test]
fn flags_that_change_the_code() {
    let cases = [
        (X86, "-relocation-model=pic -code-model=large"),
        (X86, "-mcpu=znver3 -mattr=-bmi2 -x86-asm-syntax=intel -asm-verbose=false"),
        (X86, "-mattr=+retpoline-indirect-calls,+retpoline-indirect-branches"),
        (X86, "-enable-ipra"),
        (X86, "-regalloc=basic"),
        (X86, "-regalloc=pbqp"),
        (X86, "-regalloc=fast -optimize-regalloc=false"),
        (X86, "-O0 -optimize-regalloc"),
        (X86, "-fast-isel -function-sections -show-mc-encoding"),
        (X86, "-basic-block-sections=all -split-machine-functions"),
        (X86, "-enable-machine-outliner -misched-postra -early-live-intervals"),
        (X86, "-verify-machineinstrs"),
        (X86, "-opt-bisect-limit=40"),
        (X86, "-O0 -pgo-kind=pgo-sample-use-pipeline -pass-remarks-hotness-threshold=auto"),
        (AMDGPU, "-verify-machineinstrs"),
        (AMDGPU, "-enable-ipra=false -sgpr-regalloc=basic -amdgpu-scalar-ir-passes=0"),
        (AARCH64, "-verify-machineinstrs -enable-machine-outliner"),
        (AARCH64, "-enable-ipra -aarch64-enable-gep-opt"),
        (AARCH64, "-O0 -global-isel=0"),
        (ARM, "-verify-machineinstrs -thread-model=single -enable-machine-outliner"),
        (POWERPC, "-mcpu=pwr10 -schedule-ppc-vsx-fma-mutation-early -ppc-enable-pipeliner"),
        (MIPS, "-mattr=+mips16 -relocation-model=pic"),
        (BPF, "-mcpu=v2"),
        (HEXAGON, "-verify-machineinstrs -hexagon-expand-condsets=0"),
        (RISCV, "-mattr=+v -riscv-rvv-regalloc=basic"),
    ];
    for (triple, flags) in cases {
        let source = if flags.contains("retpoline") { "exceptions.cpp" } else { "plain.c" };
        assert_same_bytes(flags, &bitcode(if triple == BPF { "leaf.c" } else { source }, triple, ""));
    }
}

/// `llc` compiles callees first there, and leaves out what nothing can call.
#[test]
fn random_call_graphs_are_compiled_in_llcs_order() {
    let (folder, mut draw) = (Folder::new(), random());
    for _ in 0..12 {
        let function = |index| {
            let calls: String = (0..draw(4)).map(|_| format!("  call void @f{}()\n", draw(12))).collect();
            match ["declare", "define", "define internal", "define available_externally"][draw(7) % 4] {
                "declare" => format!("declare void @f{index}()\n"),
                start => format!("{start} void @f{index}() {{\n{calls}  ret void\n}}\n"),
            }
        };
        let module: String = (0..12).map(function).collect();
        let input = folder.write("in.ll", module + "@taken = global ptr @f3\n");
        assert_same_bytes(&format!("-mtriple={X86} -enable-ipra"), &input);
        assert_same_bytes(&format!("-mtriple={AMDGPU} -mcpu=gfx90a"), &input);
    }
}

#[test]
fn march_alone_knows_no_library() {
    let module = "define void @clear(ptr %p) { call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 80, i1 false) ret void }";
    let (folder, calls) = (Folder::new(), |code: Vec<u8>| text(&code).contains("memset"));
    let input = folder.write("in.ll", module);
    assert!(
        calls(compile(LLC, "-mtriple=mips", &[&input])) && !calls(compile(LLC, "-march=mips", &[&input]))
    );
    assert_same_bytes("-march=mips", &input);
    assert_same_bytes("-mtriple=mips", &input);
    assert_same_bytes("-pass-remarks-output=-", &input);
}

#[test]
fn split_dwarf() {
    let (folder, input) = (Folder::new(), bitcode("plain.c", X86, "-g"));
    let outputs = |program| {
        let flags = "-filetype=obj -split-dwarf-file=plain.dwo";
        let object = compile(program, flags, &[&input, "-split-dwarf-output", &folder.path("plain.dwo")]);
        let dwo = std::fs::read(folder.path("plain.dwo")).unwrap();
        std::fs::remove_file(folder.path("plain.dwo")).unwrap();
        (object, dwo)
    };
    let (ours, theirs) = (outputs(PIPE_LLC), outputs(LLC));
    assert!(theirs.1.len() > 1000 && ours == theirs);
}

#[test]
fn spirv_val_accepts_the_objects() {
    let folder = Folder::new();
    for level in LEVELS {
        let object =
            compile(PIPE_LLC, &format!("{level} -filetype=obj"), &[&bitcode("kernels.cl", SPIRV, "")]);
        succeed("spirv-val", "", &[&folder.write("whole.spv", &object)]);
        let cut = folder.write("cut.spv", &object[..object.len() - 4]);
        assert!(!run("spirv-val", "", &[&cut]).status.success());
    }
}

#[test]
fn the_comparison_sees_a_missing_pass() {
    let input = plain(X86);
    let ours = compile(PIPE_LLC, "--disable-pass block-placement", &[&input]);
    assert!(difference(&ours, &compile(LLC, "", &[&input])).is_some());
    assert!(difference(b"same start", b"same start, but longer").is_some());
}
