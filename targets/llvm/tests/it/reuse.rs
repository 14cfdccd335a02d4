//! `--with`, and LLVM's flags in files that prefix, hide or splice the stock items.

use crate::support::*;

const LEAN: &str = "import \"codegen.pipeline\";
    option lean: bool = true;
    extension lean for codegen { if lean { disablePass codegenprepare; disablePass machine-cse; } }";

#[test]
fn one_extension_changes_every_back_end() {
    let folder = Folder::new();
    let with = format!("--with={}:lean", folder.write("lean.pipeline", LEAN));
    for triple in [X86, AARCH64, RISCV, AMDGPU] {
        let input = plain(triple);
        let (stock, theirs) =
            (compile(LLC, "", &[&input]), compile(LLC, "-disable-cgp -disable-machine-cse", &[&input]));
        assert!(theirs != stock, "the flags change nothing for {triple}");
        assert_eq!(difference(&compile(PIPE_LLC, "", &[&with, &input]), &theirs), None, "{triple}");
        if triple == X86 {
            assert_eq!(difference(&compile(PIPE_LLC, "--set lean=false", &[&with, &input]), &stock), None);
            let target = folder.target("x86", "", "disablePass block-placement;");
            let theirs =
                compile(LLC, "-disable-cgp -disable-machine-cse -disable-block-placement", &[&input]);
            assert_eq!(difference(&compile(PIPE_LLC, "", &[&target, &with, &input]), &theirs), None);
        }
    }
    let output = run(PIPE_LLC, "", &[&with, &plain(X86), "-o", &folder.path("lean.pipeline")]);
    assert!(
        !output.status.success() && std::fs::read_to_string(folder.path("lean.pipeline")).unwrap() == LEAN
    );
}

/// Files whose `mine` runs what the stock target does.
fn disguises(target: &str) -> [String; 4] {
    let hiders =
        "option disable-cgp: bool = false; option enable-ipra: int = 1; option os: string = \"mine\";";
    let check = "if disable-cgp || enable-ipra != 1 || os != \"mine\" { reject \"a flag was captured\"; }";
    [
        format!("import \"{target}.pipeline\" as s; target mine extends s::{target} {{}}"),
        format!(
            "import \"{target}.pipeline\"; {hiders} target mine extends {target} {{ insertAfter verify-input {{ {check} }} }}"
        ),
        format!("import \"{target}.pipeline\"; pipeline mine: module {{ {target}; }}"),
        format!(
            "import \"{target}.pipeline\" as s; {hiders} pipeline mine: s::module {{ {check} s::{target}; }}"
        ),
    ]
}

#[test]
fn flags_and_facts_reach_the_stock_options_by_any_name() {
    let folder = Folder::new();
    let cases = [
        ("x86", "x86_64-pc-windows-msvc", "-disable-cgp -enable-ipra"),
        ("aarch64", AARCH64, "-O0"),
        ("amdgpu", AMDGPU, "-stop-after=si-wqm"),
    ];
    for (target, triple, flags) in cases {
        let input = plain(triple);
        let theirs = compile(LLC, flags, &[&input]);
        for text in disguises(target) {
            let pipeline = format!("--pipeline={}:mine", folder.write("mine.pipeline", &text));
            assert_eq!(difference(&compile(PIPE_LLC, flags, &[&pipeline, &input]), &theirs), None, "{text}");
        }
    }
}

#[test]
fn a_spliced_target_speaks_to_llvm_and_is_checked_against_the_triple() {
    let (folder, input) = (Folder::new(), plain(AARCH64));
    let text = "import \"aarch64.pipeline\" as a;
        target global extends a::aarch64 { set a::global-isel = true; set a::global-isel-abort = fallback; }
        pipeline mine: a::module { global; }";
    let pipeline = format!("--pipeline={}:mine", folder.write("mine.pipeline", text));
    let theirs = compile(LLC, FALLBACK, &[&input]);
    assert!(theirs != compile(LLC, "", &[&input]));
    assert_eq!(difference(&compile(PIPE_LLC, "", &[&pipeline, &input]), &theirs), None);
    assert_has(&refusal("", &[&pipeline, &plain(X86)]), &["`mine` is for another back end"]);
    assert_has(&refusal("--set a::os=windows", &[&pipeline, &input]), &["cannot set `a::os`"]);
}
