//! Output files appear whole or not at all.

use crate::support::{Folder, OUTPUT};
use pipeline_runtime::output;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

/// An input whose output is larger than a pipe's buffer.
fn large() -> Folder {
    let folder = Folder::new();
    folder.write("in.toy", &format!("{}: 1\n", "f".repeat(200)).repeat(1000));
    folder
}

#[test]
fn a_file_is_replaced_and_keeps_its_permissions() {
    let folder = Folder::new();
    let mode = |name: &str| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    folder.sh("umask 022; \"$TOYC\" in.toy -o out").succeeds();
    assert_eq!(mode("out"), 0o644);
    fs::set_permissions(folder.write("out", "old").path("out"), Permissions::from_mode(0o750)).unwrap();
    folder.toyc("-o out").succeeds();
    assert_eq!((folder.read("out").as_str(), mode("out")), (OUTPUT, 0o750));
    assert_eq!(folder.list("."), ["in.toy", "out"]);
}

#[test]
fn links_are_followed_even_to_a_file_that_is_not_there() {
    let folder = Folder::new();
    fs::create_dir(folder.path("sub")).unwrap();
    symlink("../real", folder.path("sub/inner")).unwrap();
    symlink("sub/inner", folder.path("outer")).unwrap();
    folder.toyc("-o outer").succeeds();
    assert_eq!(folder.read("real"), OUTPUT);
    assert!(folder.path("outer").is_symlink() && folder.path("sub/inner").is_symlink());
    symlink("cycle", folder.path("cycle")).unwrap();
    folder.toyc("-o cycle").fails(1, &["cannot write `cycle`", "form a cycle"]);
}

#[test]
fn pipes_and_descriptors_are_written_to_and_not_replaced() {
    let folder = Folder::new();
    let through_fifo =
        folder.sh("mkfifo fifo; \"$TOYC\" in.toy -o fifo & timeout 60 cat fifo; wait; test -p fifo");
    assert_eq!(through_fifo.succeeds().stdout, OUTPUT);
    for target in ["/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/5 5>>log"] {
        folder.write("log", "earlier\n").sh(&format!("\"$TOYC\" in.toy -o {target}")).succeeds();
        assert_eq!(folder.read("log"), format!("earlier\n{OUTPUT}"));
    }
    assert_eq!(folder.toyc("-o /dev/null").succeeds().stdout, "");
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    let folder = large();
    folder.write("out", "old").sh("ulimit -f 8; \"$TOYC\" in.toy -o out").fails(1, &["cannot write `out`"]);
    assert_eq!((folder.read("out"), folder.list(".")), ("old".into(), vec!["in.toy".into(), "out".into()]));
    folder.sh("\"$TOYC\" in.toy >/dev/full").fails(1, &["cannot write to standard output", "No space"]);
    folder.sh("\"$TOYC\" --list-options >/dev/full").fails(1, &["cannot write to standard output"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = large();
    let ran = folder.sh("{ \"$TOYC\" in.toy; echo $? >&2; } | true");
    assert_eq!(ran.stderr, "0\n");
    folder.sh("\"$TOYC\" in.toy --trace --stats -o out 2>&1 | true");
    assert_eq!(folder.read("out").lines().count(), 1001);
}

#[test]
fn an_interrupt_still_ends_a_run_once_files_have_been_written() {
    let folder = Folder::new();
    let ran = folder.sh(
        "mkfifo input; \"$TOYC\" in.toy -o out --set fault=hang --trace --reproducer r <input 2>log &
        exec 3>input; for _ in $(seq 600); do grep -qs 'fault on lucky' log && break; sleep 0.05; done
        kill $!; exec 3>&-; wait $!",
    );
    assert_eq!(ran.status, Some(128 + 15));
    assert_eq!(folder.list("."), ["in.toy", "input", "log", "r"]);
}

#[test]
fn files_that_belong_together_appear_together() {
    let folder = Folder::new();
    let (object, debug) = (folder.path("a.o"), folder.path("sub/a.dwo"));
    let write = || output::files(&[(&object, b"code"), (&debug, b"lines")]);
    assert!(write().unwrap_err().to_string().contains("a.dwo"));
    assert_eq!(folder.list("."), ["in.toy"]);
    fs::create_dir(folder.path("sub")).unwrap();
    write().unwrap();
    assert_eq!((folder.read("a.o"), folder.read("sub/a.dwo")), ("code".into(), "lines".into()));
}

#[test]
fn a_folder_or_a_read_only_file_is_refused() {
    let folder = Folder::new();
    folder.toyc("-o .").fails(1, &["it is a folder"]);
    fs::set_permissions(folder.write("out", "old").path("out"), Permissions::from_mode(0o444)).unwrap();
    folder.toyc("-o out").fails(1, &["it is read-only"]);
}

#[test]
fn no_output_overwrites_the_input_or_a_loaded_file() {
    let folder = Folder::new();
    folder.write("part.pipeline", "import \"toy.pipeline\";");
    folder.write("p.pipeline", "import \"part.pipeline\"; pipeline p: module { }");
    symlink("in.toy", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("part.pipeline"), folder.path("hard")).unwrap();
    for flag in ["-o", "--time-trace"] {
        for file in ["in.toy", "soft", "p.pipeline", "part.pipeline", "hard"] {
            let before = folder.read(file);
            folder.toyc(&format!("--pipeline p.pipeline:p {flag} {file}")).fails(1, &["overwrite the input"]);
            assert_eq!(folder.read(file), before);
        }
    }
    folder.toyc("--pipeline p.pipeline:p -o out").succeeds();
}

#[test]
fn a_file_with_hard_links_is_restored_after_a_full_disk() {
    let folder = large();
    folder.write("out", "old").sh("ln out twin; ulimit -f 8; \"$TOYC\" in.toy -o out").fails(1, &["`out`"]);
    assert_eq!((folder.read("out"), folder.read("twin")), ("old".into(), "old".into()));
    folder.toyc("-o out").succeeds();
    assert_eq!(folder.read("twin").lines().count(), 1001);
}

/// The test starts itself again as the writer, which spends most of its time with temporary files on disk.
#[test]
fn no_signal_that_asks_for_an_end_leaves_a_temporary_file() {
    if std::env::var_os("TOY_WRITER").is_some() {
        let paths: Vec<std::path::PathBuf> = (0..200).map(|n| format!("out-{n}").into()).collect();
        let files: Vec<_> = paths.iter().map(|path| (path.as_path(), &b"whole"[..])).collect();
        return (0..10_000).for_each(|_| output::files(&files).unwrap());
    }
    for (signal, number) in [("HUP", 1), ("INT", 2), ("QUIT", 3), ("TERM", 15)] {
        let folder = Folder::new();
        let is_writing = || folder.list(".").iter().any(|name| name.starts_with(".partial-"));
        let mut command = folder.command("env");
        command.args(["--default-signal", "TOY_WRITER=1"]).arg(std::env::current_exe().unwrap());
        let mut writer = command.arg("no_signal_that_asks").stdout(Stdio::null()).spawn().unwrap();
        while !is_writing() {
            assert_eq!(writer.try_wait().unwrap(), None);
        }
        folder.sh(&format!("kill -{signal} {}", writer.id())).succeeds();
        let status = writer.wait().unwrap();
        assert!(status.code() == Some(128 + number) || status.signal() == Some(number), "{status}");
        assert!(!is_writing(), "SIG{signal}");
    }
}
