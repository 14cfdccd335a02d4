//! Triples, calling conventions, and the functions that Cranelift's code calls by itself.

use std::process::Command;

use pipeline_cranelift::cranelift_codegen::FinalizedRelocTarget;
use pipeline_cranelift::cranelift_codegen::ir::{ExternalName, LibCall};
use pipeline_cranelift::{Module, Target, pipelines};
use pipeline_runtime::Settings;

use crate::support::{Folder, compile, example, read, try_compile};

#[test]
fn each_triple_of_rustc_gets_its_format_and_calls_or_is_refused() {
    let mut rustc = Command::new("rustc");
    rustc.args(["-Zunstable-options", "--print=all-target-specs-json"]).env("RUSTC_BOOTSTRAP", "1");
    let specs: serde_json::Value = serde_json::from_slice(&rustc.output().unwrap().stdout).unwrap();
    let folder = Folder::new();
    let addresses = "function %addresses() -> i64, i64 {
                         gv0 = symbol colocated %data
                         fn0 = colocated %main() -> i32
                     block0:
                         v0 = symbol_value.i64 gv0
                         v1 = func_addr.i64 fn0
                         return v0, v1
                     }";
    folder.write("all.clif", &(read(example("hello.clif")) + addresses));
    let mut written = 0;
    for (triple, spec) in specs.as_object().unwrap() {
        let arch = spec["arch"].as_str().unwrap();
        if !["x86_64", "aarch64", "arm64ec", "riscv64", "s390x"].contains(&arch) {
            continue;
        }
        let ran = folder.run(&format!("pipe-clif all.clif -O0 --target {triple} -o all.o"));
        if spec["target-pointer-width"] != 64
            || arch == "aarch64" && spec["target-endian"] == "big"
            || triple.starts_with("arm64e")
            || spec["abi"] == "softfloat"
            || spec["llvm-abiname"] == "lp64"
        {
            ran.fails_with(&[triple, "Cranelift does not support"]);
            continue;
        }
        assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), ""), "{triple}");
        let (magic, calls): (&[u8], _) = match (spec["binary-format"].as_str(), arch) {
            (Some("mach-o"), "aarch64") => (b"\xcf\xfa\xed\xfe", "apple_aarch64"),
            (Some("mach-o"), _) => (b"\xcf\xfa\xed\xfe", "system_v"),
            (Some("coff"), "aarch64") => (b"\x64\xaa", "windows_fastcall"),
            (Some("coff"), _) => (b"\x64\x86", "windows_fastcall"),
            _ => (b"\x7fELF", "system_v"),
        };
        assert!(folder.bytes("all.o").starts_with(magic), "{triple}");
        let ir = folder.run(&format!("pipe-clif all.clif --target {triple} --stop-after verify")).ok().stdout;
        test_support::assert_has(
            &ir,
            &[&format!("%main() -> i32 {calls}"), &format!("(i32) -> i32 {calls}")],
        );
        written += 1;
    }
    assert!(written > 90, "{written}");
    folder.run("pipe-clif all.clif --target aarch64_be").fails_with(&["big-endian"]);
    folder.run("pipe-clif all.clif --target x86_64-pc-windos-msvc").fails_with(&["unknown target"]);
}

#[test]
fn only_a_convention_that_is_not_written_follows_the_target() {
    let windows = Some("x86_64-pc-windows-msvc");
    let text = |header: &str, convention: &str| {
        format!("{header}\nfunction %id(i64) -> i64 {convention} {{\nblock0(v0: i64):\nreturn v0\n}}")
    };
    let object = |text: String, triple| {
        let (module, target) = try_compile(&text, triple, "O1").unwrap();
        module.object(&target).unwrap()
    };
    let fastcall = object(text("", "windows_fastcall"), windows);
    assert_eq!(object(text("test run", ""), windows), fastcall);
    assert_eq!(object(text("test  run\ntarget x86_64-unknown-uefi", ""), Some("x86_64")), fastcall);
    assert_ne!(object(text("test run", "system_v"), windows), fastcall);

    let mut module = Module::parse("id.clif", &text("test run", "")).unwrap();
    let target = Target::new(&module, windows).unwrap();
    let pipeline = pipelines::definition(target.arch()).build(Settings::new(), &target).unwrap();
    pipeline.run(&mut module).unwrap();
    test_support::assert_has(&module.object(&target).unwrap_err().to_string(), &["%id", "Module::adapt"]);
}

#[test]
fn a_target_has_the_settings_above_its_line() {
    let folder = Folder::new();
    let header = "set opt_level=none is_pic=false\ntarget x86_64\nset opt_level=speed is_pic\ntarget aarch64";
    folder.write("two.clif", header);
    let optimizes = |arch| folder.run(&format!("pipe-clif two.clif --target {arch} --print-pipeline")).ok();
    let optimizes = ["x86_64", "aarch64", "s390x"].map(|arch| optimizes(arch).stdout.contains("egraph"));
    assert_eq!(optimizes, [false, true, false]);
}

/// A function for which Cranelift emits the call, from its signature to its run line.
fn user_of(libcall: LibCall) -> Option<String> {
    let unary = |ty: &str, op: &str, answer: &str| {
        format!(
            "({ty}) -> {ty} {{\nblock0(v0: {ty}):\nv9 = {op} v0\nreturn v9\n}}\n; run: %f(-0x2.8p0) == {answer}"
        )
    };
    let fma = |ty: &str| {
        format!(
            "({ty}) -> {ty} {{\nblock0(v0: {ty}):\nv9 = fma v0, v0, v0\nreturn v9\n}}\n; run: %f(0x3.0p0) == 0xc.0p0"
        )
    };
    let memory = |name: &str, second: &str, answer: &str| {
        format!(
            "(i64) -> i64 {{\nss0 = explicit_slot 16\nfn0 = %{name}(i64, i64, i64) -> i32\nblock0(v0: i64):
             v1 = stack_addr.i64 ss0\nv2 = stack_addr.i64 ss0+8\nv3 = iconst.i64 8\nstore v3, v1\nstore v0, v2
             v4 = call fn0(v1, {second}, v3)\nv9 = load.i64 v1\nreturn v9\n}}\n; run: %f(1) == {answer}"
        )
    };
    Some(match libcall {
        LibCall::CeilF32 => unary("f32", "ceil", "-0x2.0p0"),
        LibCall::CeilF64 => unary("f64", "ceil", "-0x2.0p0"),
        LibCall::FloorF32 => unary("f32", "floor", "-0x3.0p0"),
        LibCall::FloorF64 => unary("f64", "floor", "-0x3.0p0"),
        LibCall::TruncF32 => unary("f32", "trunc", "-0x2.0p0"),
        LibCall::TruncF64 => unary("f64", "trunc", "-0x2.0p0"),
        LibCall::NearestF32 => unary("f32", "nearest", "-0x2.0p0"),
        LibCall::NearestF64 => unary("f64", "nearest", "-0x2.0p0"),
        LibCall::FmaF32 => fma("f32"),
        LibCall::FmaF64 => fma("f64"),
        LibCall::Memcpy => memory("Memcpy", "v2", "1"),
        LibCall::Memmove => memory("Memmove", "v2", "1"),
        LibCall::Memset => memory("Memset", "v0", "0x0101010101010101"),
        LibCall::Memcmp => memory("Memcmp", "v2", "8"),
        LibCall::X86Pshufb => {
            "(i8x16, i8x16) -> i8x16 {\nblock0(v0: i8x16, v1: i8x16):\nv9 = swizzle v0, v1\nreturn v9\n}
            ; run: %f([1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16], [1 0 15 16 255 128 7 7 0 0 0 0 0 0 0 14]) == \
            [2 1 16 0 0 0 8 8 1 1 1 1 1 1 1 15]"
                .to_owned()
        }
        // The two tests below have these. Only s390x has the last, which its C library defines.
        LibCall::Probestack | LibCall::ElfTlsGetAddr | LibCall::ElfTlsGetOffset => return None,
    })
}

#[test]
#[cfg(target_arch = "x86_64")]
fn each_libcall_runs_and_links() {
    let folder = Folder::new();
    folder.write("main.c", "int main(void) { return 0; }").run("cc -c main.c").ok();
    for &libcall in LibCall::all_libcalls() {
        let Some(user) = user_of(libcall) else { continue };
        let text = format!("test run\nset use_colocated_libcalls\nfunction %f{user}");
        let (module, _) = compile(&text, "O0");
        let called = FinalizedRelocTarget::ExternalName(ExternalName::LibCall(libcall));
        assert!(
            module.functions()[0].code().unwrap().buffer.relocs().iter().any(|reloc| reloc.target == called)
        );
        folder.write("f.clif", &text);
        let ran = folder.run("pipe-clif f.clif --run && pipe-clif f.clif -o f.o && cc main.o f.o -lm").ok();
        assert_eq!(ran.stdout, "1 passed, 0 failed\n", "{libcall}");
    }
}

#[test]
fn a_large_frame_is_probed_without_a_call() {
    let text = "test run\nset enable_probestack
                function %main() -> i32 {
                    ss0 = explicit_slot 100000
                block0:
                    v0 = stack_addr.i64 ss0
                    v1 = iconst.i32 0
                    store v1, v0
                    v2 = load.i32 v0
                    return v2
                }
                ; run: %main() == 0";
    let folder = Folder::new();
    folder
        .write("big.clif", text)
        .run("pipe-clif big.clif --run && pipe-clif big.clif -o o && cc o && ./a.out")
        .ok();
    for arch in crate::support::ARCHITECTURES {
        let size = |text: &str| {
            let (module, _) = try_compile(text, Some(arch), "O0").unwrap();
            let code = &module.functions()[0].code().unwrap().buffer;
            assert!(code.relocs().is_empty());
            code.data().len()
        };
        assert!(size(text) > size(&text.replace("set enable_probestack", "")), "{arch}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_thread_local_variable_links() {
    let text = "test run\nset tls_model=elf_gd
                function %main() -> i32 {
                    gv0 = symbol tls %status
                block0:
                    v0 = tls_value.i64 gv0
                    v1 = load.i32 v0
                    return v1
                }";
    let folder = Folder::new();
    folder.write("tls.clif", text).write("status.c", "__thread int status = 42;");
    assert_eq!(folder.run("pipe-clif tls.clif -o o && cc o status.c && ./a.out").status, Some(42));
}
