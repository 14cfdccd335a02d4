//! Snapshots of the messages. Each `tests/errors/NAME.pipeline` is a test, and `NAME.stderr` is its output.

use std::fs;

use pipeline_dsl::internal::Code;

use crate::support::{assert_file, codes, compile, compile_files, in_crate};

fn files(extension: &str) -> Vec<(String, Vec<u8>)> {
    let paths = fs::read_dir(in_crate("tests/errors")).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|its| its == extension));
    paths
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn each_file_gives_its_snapshot() {
    for (name, bytes) in files("pipeline") {
        let compilation = compile_files(&[(&format!("{name}.pipeline"), &bytes)]);
        assert_file(&format!("tests/errors/{name}.stderr"), &compilation.render(false));
    }
}

#[test]
fn each_code_is_in_a_snapshot() {
    let all: String =
        files("stderr").into_iter().map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect();
    for code in Code::ALL {
        assert!(all.contains(&format!("[{}]", code.id())), "{code:?}");
    }
}

#[test]
fn each_example_gives_its_code_and_no_other() {
    for code in Code::ALL {
        if let Some(example) = code.example() {
            assert_eq!(codes(&compile(example)), [code.id()], "{example}");
        }
    }
}

#[test]
fn a_file_that_is_not_utf8_gets_one_error_with_its_place() {
    let text = "level module;\n// café\npipeline main: modul { }\n";
    let files: [Vec<u8>; 3] = [
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.chars().map(|c| c as u8).collect(),
        b"\xef\xbb\xbflevel m;\r\n// \xc3\xa9 \xe9".into(),
    ];
    let output: String =
        files.iter().map(|bytes| compile_files(&[("saved.pipeline", bytes)]).render(false)).collect();
    assert_file("tests/errors/encodings.stderr", &output);
}

#[test]
fn a_name_from_a_file_that_is_not_imported_warns() {
    let compilation = compile_files(&[
        ("main.pipeline", b"import \"levels.pipeline\"; import \"passes.pipeline\";"),
        ("levels.pipeline", b"level module;"),
        ("passes.pipeline", b"pass a: module;\npass b: module;"),
    ]);
    assert_file("tests/errors/not-imported.stderr", &compilation.render(false));
}

#[test]
fn json_has_the_same_facts() {
    let compilation = compile("level module; level module; // \"é\"\t\u{1}\n");
    let json: String =
        compilation.diagnostics.iter().map(|error| error.to_json(&compilation.sources) + "\n").collect();
    assert_file("tests/errors/duplicate.json", &json);
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let steps: String = (0..500).map(|n| format!("missing{n};\n")).collect();
    for text in [format!("level m; pipeline p: m {{ {steps} }}"), "} ".repeat(500), "\u{a0} ".repeat(500)] {
        let compilation = compile(&text);
        assert_eq!(compilation.diagnostics.len(), 100);
        assert!(compilation.render(false).contains("there are more errors; only 100 are shown"));
    }
}

#[test]
fn a_line_too_long_to_quote_still_has_its_column() {
    let compilation = compile(&format!("{}level m in n;", " ".repeat(10_000)));
    assert!(compilation.render(false).contains("example.pipeline:1:10012"));
}
