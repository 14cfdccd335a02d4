//! Someone with an LLVM of their own adds a back end without touching this crate.
//!
//! SPARC plays their target: with `FORK` set, this program is a compiler that has neither its pipeline nor its
//! declarations. A compiler owns its process's arguments and output, so there is no test harness.

use pipeline_llvm::{Backend, Backends, Llc};
use std::process::{Command, ExitCode, Output};
use std::{env, fs};

mod shared_only {
    pipeline_runtime::pipelines! {
        #![library(pipeline_llvm)]
        #![registry]
        import "codegen.pipeline";
    }
}

mod compiled_in {
    pipeline_runtime::pipelines! {
        #![library(pipeline_llvm)]
        import "sparc.pipeline";
        target forked extends sparc { }
    }
}

fn main() -> ExitCode {
    let hidden = Backends::default().without(Backend::Sparc);
    let backends = match env::var("FORK").as_deref() {
        Ok("hidden") => hidden,
        Ok(_) => hidden.with(compiled_in::Forked::definition()),
        Err(_) => {
            a_hidden_back_end_comes_back();
            return ExitCode::SUCCESS;
        }
    };
    Llc::new().backends(backends).registry(shared_only::registry).main()
}

fn a_hidden_back_end_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let run = |mut command: Command, arguments: &str| {
        command.args(arguments.split(' ')).current_dir(&folder).output().expect("see install-deps")
    };
    let fork = |kind: &str, arguments: &str| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.env("FORK", kind);
        run(command, arguments)
    };
    let made = |output: Output| {
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    };
    fs::write(folder.path().join("in.c"), include_str!("inputs/plain.c")).unwrap();
    made(run(Command::new("clang-22"), "--target=sparc -O2 -w -emit-llvm -c in.c"));

    let refused = fork("hidden", "in.bc -o -");
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("no pipeline describes the triple `sparc"));

    fs::write(folder.path().join("mine.pipeline"), made(fork("hidden", "in.bc --draft-backend"))).unwrap();
    let theirs = |flags: &str| made(run(Command::new("llc-22"), flags));
    for flags in ["-O0", "-O1 -filetype=obj", "-O2", "-O3 -filetype=obj"] {
        let flags = format!("in.bc -o - {flags}");
        assert!(
            made(fork("hidden", &format!("{flags} --backend mine.pipeline:sparc"))) == theirs(&flags),
            "{flags}"
        );
    }
    assert!(made(fork("compiled-in", "in.bc -o -")) == theirs("in.bc -o -"));

    let edit = "import \"mine.pipeline\"; target lean extends sparc { disablePass machine-cse; }";
    fs::write(folder.path().join("lean.pipeline"), edit).unwrap();
    let lean = made(fork("hidden", "in.bc -o - --backend mine.pipeline:sparc --pipeline lean.pipeline:lean"));
    assert!(lean == theirs("in.bc -o - -disable-machine-cse") && lean != theirs("in.bc -o -"));
}
