//! What the library does to the process that it is in. Set-up happens once, so this is a test program of its own.

use pipeline_llvm::{Compiler, Config, Emit, Error, Function, Setup, Severity};
use std::process::Command;

pipeline_runtime::pipelines! {
    #![library(pipeline_llvm)]
    import "x86.pipeline";

    pass judge: function = fn judge;
    target judged extends x86 { override addPreISel { judge; super; } }
}

const RETURN: &str = "define i32 @seven() { ret i32 7 }";

fn judge(function: &mut Function) -> Result<bool, Error> {
    match function.name().as_str() {
        "fails" => Err(Error::new("no")),
        // Unlike `panic!`, this prints nothing.
        "panics" => std::panic::resume_unwind(Box::new(())),
        "nests" => Compiler::new(Config::new("riscv64"))?.compile(RETURN).map(|_| false),
        _ => Ok(false),
    }
}

fn signals() -> Vec<String> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status
        .lines()
        .filter(|line| line.starts_with("SigCgt") || line.starts_with("SigIgn"))
        .map(Into::into)
        .collect()
}

fn host() {
    let before = signals();
    let refusal = |flag: &str| Setup::new().flag(flag).init().unwrap_err().to_string();
    assert!(refusal("-no-such-flag").contains("no-such-flag"));
    assert!(refusal("-x86-asm-syntax=morse").contains("morse"));
    assert!(refusal("--help").contains("would print"));
    assert!(refusal("-stop-after=greedy").contains("instrument"));
    let setup =
        || Setup::new().flag("-x86-asm-syntax=intel").flag("-disable-lsr").flag("-enable-fs-discriminator");
    setup().init().unwrap();
    setup().init().unwrap();
    assert!(refusal("-disable-cgp").contains("already set up, with -x86-asm-syntax=intel"));

    let config = Config::new("x86_64").emit(Emit::Assembly).pipeline(Judged::definition());
    let runs = |config, pass: &str| {
        Compiler::new(config).unwrap().schedule().passes().iter().any(|it| it.name() == pass)
    };
    assert!(runs(config.clone(), "mirfs-discriminators") && !runs(config.clone(), "loop-reduce"));
    assert!(runs(config.clone().option("disable-lsr", false), "loop-reduce"));

    let compiler = Compiler::new(config).unwrap();
    let first = compiler.compile(RETURN).unwrap();
    assert!(String::from_utf8_lossy(&first.bytes).contains("mov\teax, 7"));
    let named = |name: &str| compiler.compile(RETURN.replace("seven", name).as_str());
    assert_eq!(named("fails").unwrap_err().to_string(), "pass `judge` failed on fails: no");
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| named("panics"))).is_err());
    named("nests").unwrap();
    compiler.compile("define void @f() { call void @llvm.aarch64.clrex()  ret void }").unwrap_err();
    let notes =
        compiler.compile("define void @f() \"target-features\"=\"+warp\" { ret void }").unwrap().diagnostics;
    assert!(notes[0].severity == Severity::Note && notes[0].message.contains("'+warp' is not"), "{notes:?}");
    assert_eq!(compiler.compile(RETURN).unwrap(), first);

    assert_eq!(signals(), before);
    setup().report_crashes().init().unwrap();
    assert_ne!(signals(), before);
    println!("the host is done");
}

#[test]
fn it_never_prints_exits_or_takes_signals() {
    if std::env::var_os("BE_THE_HOST").is_some() {
        return host();
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--nocapture", "--quiet"]).env("BE_THE_HOST", "1").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("running 1 test\nthe host is done\n"),
        "{output:?}"
    );
}
