//! What the commands that write do to the user's files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;

use crate::support::{PIPEC, Sandbox, assert_has};

const LOOSE: &str = "level  m ;\n";
const TIDY: &str = "level m;\n";
const NOBODY: u32 = 65534;

fn set_mode(sandbox: &Sandbox, name: &str, mode: u32) {
    fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
}

fn is_root(sandbox: &Sandbox) -> bool {
    sandbox.path(".").metadata().unwrap().uid() == 0
}

/// Makes a file an ordinary user's. Unless the tests run as root, it is that already.
fn give_away(sandbox: &Sandbox, name: &str) {
    if is_root(sandbox) {
        chown(sandbox.path(name), Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

/// Runs `pipec fmt` as that user, and gives standard error if it fails.
fn fmt_as_user(sandbox: &Sandbox, name: &str) -> Result<(), String> {
    // That user may not be able to reach the build folder.
    assert!(sandbox.command("cp").args([PIPEC, "."]).status().unwrap().success());
    set_mode(sandbox, ".", 0o777);
    let mut command = sandbox.command("./pipec");
    if is_root(sandbox) {
        command.uid(NOBODY).gid(NOBODY);
    }
    let output = command.args(["fmt", name]).output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

#[test]
fn no_command_overwrites_what_it_reads() {
    let sandbox = Sandbox::new();
    let sources = || ["gpu.pipeline", "base.pipeline"].map(|name| sandbox.read(name));
    let before = sources();
    symlink("base.pipeline", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("gpu.pipeline"), sandbox.path("hard")).unwrap();
    for command in [
        "gen gpu.pipeline",
        "gen - < gpu.pipeline",
        "view gpu.pipeline gpu",
        "print gpu.pipeline:gpu",
        "reduce gpu.pipeline gpu --test 'touch started; false {}'",
    ] {
        for output in ["gpu.pipeline", "./base.pipeline", "soft", "hard"] {
            let refusal = sandbox.shell(&format!("pipec {command} -o {output}")).fails(1);
            assert_has(&refusal, &[&format!("cannot write `{output}`"), "would overwrite the input"]);
        }
    }
    assert_eq!(sources(), before);
    assert!(!sandbox.path("started").exists(), "`reduce` refuses before its search");

    sandbox.write("passes", "dce");
    assert_has(&sandbox.pipec(&["import-llvm", "passes", "-o", "passes"]).fails(1), &["overwrite"]);
    assert_eq!(sandbox.read("passes"), "dce");
    sandbox.shell("cp gpu.pipeline copy; pipec gen gpu.pipeline -o copy").ok();
}

#[test]
fn fmt_keeps_the_owner_and_the_mode() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pipeline", LOOSE);
    give_away(&sandbox, "a.pipeline");
    set_mode(&sandbox, "a.pipeline", 0o600);
    let identity = || sandbox.path("a.pipeline").metadata().map(|file| (file.uid(), file.gid(), file.mode()));
    let before = identity().unwrap();
    sandbox.pipec(&["fmt", "a.pipeline"]).ok();
    assert_eq!((sandbox.read("a.pipeline").as_str(), identity().unwrap()), (TIDY, before));
}

#[test]
fn fmt_keeps_hard_links() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pipeline", LOOSE);
    sandbox.shell("ln a.pipeline b.pipeline; pipec fmt a.pipeline; test a.pipeline -ef b.pipeline").ok();
    assert_eq!(sandbox.read("b.pipeline"), TIDY);
}

#[test]
fn fmt_refuses_a_file_that_may_not_be_written() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pipeline", LOOSE);
    give_away(&sandbox, "a.pipeline");
    // Others may write it, so its mode does not look read-only.
    set_mode(&sandbox, "a.pipeline", 0o446);
    let refusal = fmt_as_user(&sandbox, "a.pipeline").unwrap_err();
    assert_has(&refusal, &["cannot write `a.pipeline`", "Permission denied"]);
    assert_eq!(sandbox.read("a.pipeline"), LOOSE);
}

#[test]
fn fmt_needs_neither_to_own_the_file_nor_to_write_its_folder() {
    let sandbox = Sandbox::new();
    for (name, folder_mode) in [("open", 0o777), ("shut", 0o555)] {
        let file = format!("{name}/a.pipeline");
        sandbox.write(&file, LOOSE);
        set_mode(&sandbox, &file, 0o666);
        set_mode(&sandbox, name, folder_mode);
        let owner = || sandbox.path(&file).metadata().unwrap().uid();
        let before = owner();
        fmt_as_user(&sandbox, &file).unwrap();
        assert_eq!((sandbox.read(&file).as_str(), owner()), (TIDY, before));
        assert_eq!(sandbox.list(name), ["a.pipeline"]);
        set_mode(&sandbox, name, 0o755);
    }
}

#[test]
fn a_hangup_is_an_interrupt_except_under_nohup() {
    let sandbox = Sandbox::new();
    sandbox.write("tmp/.keep", "");
    let reduce = "pipec reduce gpu.pipeline gpu -o small --test 'kill -HUP $PPID; false {}'";
    let hung_up = sandbox.shell(&format!("TMPDIR=tmp env --default-signal=HUP {reduce}"));
    assert_eq!((hung_up.status, sandbox.list("tmp")), (Some(129), vec![".keep".to_owned()]));
    assert!(!sandbox.path("small").exists());
    sandbox.shell(&format!("nohup {reduce} && test -s small")).ok();
}
