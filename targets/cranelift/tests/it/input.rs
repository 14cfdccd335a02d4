//! Files as people save them, and files that are wrong.

use pipeline_cranelift::{Module, Target};

use crate::support::{clif_files, compile, example, read, try_compile};

const ANSWER: &str = "function %f() -> i32 {\nblock0:\n    v0 = iconst.i32 42\n    return v0\n}\n";

fn read_bytes(bytes: &[u8]) -> Result<Module, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.clif");
    std::fs::write(&path, bytes).unwrap();
    Module::read(&path).map_err(|error| error.to_string())
}

#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, expected: &[&str]) {
    let error = read_bytes(bytes.as_ref()).err().expect("an error");
    assert!(expected.iter().all(|part| error.contains(part)), "{error}");
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let text = read(example("calls.clif"));
    let expected = read_bytes(text.as_bytes()).unwrap().to_string();
    for variant in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace(' ', "\t").replace("run:\t", "run: "),
        text.trim_end().to_owned(),
        text.replace("\nblock0", "\n; größer – 日本語 “x”\nblock0"),
    ] {
        let module = read_bytes(variant.as_bytes()).unwrap();
        assert_eq!(module.to_string().replace('\t', " "), expected);
    }
}

#[test]
fn other_encodings_are_refused_with_their_place() {
    let wide: Vec<u8> = format!("\u{feff}{ANSWER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    refused(wide, &["in.clif:1:", "not UTF-8"]);
    refused(b"test run\n; caf\xe9\n", &["in.clif:2:", "not UTF-8", "save it as UTF-8"]);
    refused(format!("; first\n{ANSWER}").replace('\n', "\r"), &["in.clif:1:", "carriage return"]);
}

#[test]
fn stray_characters_are_named() {
    refused(ANSWER.replace("return ", "return\u{a0}"), &["in.clif:4:", "non-breaking space", "plain space"]);
    refused(ANSWER.replace("    v0", "\u{a0}v0"), &["in.clif:3:", "non-breaking space"]);
    refused(ANSWER.replace("block0:", "region0 = 1 “heap”\nblock0:"), &["in.clif:2:", "curly quote"]);
    refused(format!("\u{1b}[32m; note\n{ANSWER}"), &["in.clif:1:", "colour code"]);
    refused(format!("# note\n{ANSWER}"), &["in.clif:1:", "comment starts with `;`"]);
    refused(ANSWER.replace("42", "42 // the answer"), &["in.clif:3:", "comment starts with `;`"]);
    refused(format!("{ANSWER}; run: %f() == \u{2212}1"), &["in.clif:6:", "typographic dash"]);
    refused(format!("set is_pic ; why\n{ANSWER}"), &["in.clif:1:", "a line of its own"]);
}

#[test]
fn mistakes_name_their_line() {
    refused(ANSWER.replace("iconst", "icnst"), &["in.clif:3:", "icnst"]);
    refused(ANSWER.replace("}\n", ""), &["in.clif:4:"]);
    refused(ANSWER.replace("v0", "v4000000000"), &["in.clif:3:", "numbered too high"]);
    // The quick search for such numbers looks at aligned words.
    for shift in 0..8 {
        refused(" ".repeat(shift) + &ANSWER.replace("v0", "v10000000"), &["in.clif:3:", "numbered too high"]);
    }
    refused(ANSWER.repeat(2), &["in.clif:6:", "%f is already defined on line 1"]);
    refused(format!("{ANSWER}; run: %f(1) == 42"), &["in.clif:6:", "%f() -> i32"]);
    refused(format!("{ANSWER}; run %f() == 42"), &["in.clif:6:", "colon"]);
    refused(format!("; run: %f() == 42\n{ANSWER}"), &["in.clif:1:", "must follow the function"]);
}

#[test]
fn prose_is_not_a_run_line() {
    let (module, target) = compile(&format!("{ANSWER}; run this twice\n; printing is slow\n; run"), "O0");
    assert_eq!(module.run(&target).unwrap().to_string(), "1 passed, 0 failed");
}

#[test]
fn no_prefix_of_a_file_panics() {
    let text = read(example("demo.clif"));
    let compiled =
        (0..text.len()).step_by(7).filter(|&end| try_compile(&text[..end], None, "O2").is_ok()).count();
    assert!(0 < compiled && compiled < text.len() / 7);
}

#[test]
fn written_ir_reads_back() {
    for path in clif_files(&example("")) {
        let written = compile(&read(path), "O2").0.to_string();
        assert_eq!(Module::parse("written", &written).unwrap().to_string(), written);
    }
}

#[test]
fn the_first_target_line_for_the_architecture_counts() {
    let header = "target aarch64 has_lse\nset is_pic\ntarget x86_64 has_avx\ntarget x86_64 has_bmi1\n";
    let module = Module::parse("test.clif", header).unwrap();
    let target = |spec| Target::new(&module, Some(spec));
    let x86 = target("x86_64 has_lzcnt").unwrap();
    assert_eq!(["has_avx", "has_bmi1", "has_lzcnt"].map(|feature| x86.has(feature)), [true, false, true]);
    assert!(x86.isa(true).flags().is_pic());
    let arm = target("aarch64-apple-darwin").unwrap();
    assert!(arm.has("has_lse") && !arm.isa(true).flags().is_pic());

    assert!(target("mips").err().unwrap().to_string().contains("x86_64, aarch64, riscv64 or s390x"));
    assert!(target("riscv64 zfh").err().unwrap().to_string().contains("has_zfh"));
}
