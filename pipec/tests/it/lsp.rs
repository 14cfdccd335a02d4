//! `pipec lsp`, over its standard input and output.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::support::{Sandbox, amdgpu, assert_has};

/// Stands before the cursor on every line under test: 2, 3 and 4 bytes in UTF-8; 1, 1 and 2 units in UTF-16.
const WIDE: &str = "/* é → 🦀 */";

struct Editor {
    sandbox: Sandbox,
    server: Child,
    replies: BufReader<ChildStdout>,
    diagnostics: HashMap<String, Value>,
    open: Vec<String>,
}

impl Editor {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        let mut server =
            sandbox.command("pipec").arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { sandbox, server, replies, diagnostics: HashMap::new(), open: vec![] };
        let params = json!({ "capabilities": {}, "rootUri": editor.uri(""), "initializationOptions": { "includePaths": ["lib"] } });
        assert_eq!(editor.request("initialize", params)["capabilities"]["hoverProvider"], true);
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, file: &str) -> String {
        format!("file://{}", self.sandbox.path(file).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    fn respond(&mut self, method: &str, params: Value) -> Response {
        Message::from(Request::new(1.into(), method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            match Message::read(&mut self.replies).unwrap().expect("the server is alive") {
                Message::Response(response) => return response,
                Message::Notification(Notification { mut params, .. }) => {
                    self.diagnostics
                        .insert(params["uri"].as_str().unwrap().to_owned(), params["diagnostics"].take());
                }
                Message::Request(request) => panic!("unexpected {request:?}"),
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let response = serde_json::to_value(self.respond(method, params)).unwrap();
        assert!(response.get("error").is_none(), "{response}");
        response["result"].clone()
    }

    /// Types `text` into `file` without saving, and gives the parameters of a request at its `$`.
    fn type_in(&mut self, file: &str, text: &str) -> Value {
        let (uri, before) = (self.uri(file), text.split('$').next().unwrap());
        let text = text.replace('$', "");
        if self.open.contains(&uri) {
            self.notify(
                "textDocument/didChange",
                json!({ "textDocument": { "uri": uri, "version": 2 }, "contentChanges": [{ "text": text }] }),
            );
        } else {
            self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "version": 1, "languageId": "pipeline", "text": text } }));
            self.open.push(uri.clone());
        }
        json!({ "textDocument": { "uri": uri }, "position": position_after(before), "context": { "includeDeclaration": true } })
    }

    /// Asks about the `$` in one line of a file that imports `gpu.pipeline`.
    fn ask(&mut self, method: &str, line: &str) -> Value {
        let params = self.type_in("new.pipeline", &format!("import \"gpu.pipeline\";\r\n{WIDE} {line}"));
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The completions that are no keywords, sorted.
    fn complete(&mut self, line: &str) -> String {
        let items = self.ask("completion", line);
        let names = items.as_array().unwrap().iter().filter(|item| item["kind"] != 14);
        let mut labels: Vec<_> = names.map(|item| item["label"].as_str().unwrap()).collect();
        labels.sort_unstable();
        labels.join(" ")
    }

    fn diagnostics(&mut self, file: &str) -> Vec<Value> {
        // The server publishes what is pending before it answers a request.
        self.respond("$/nothing", json!(null));
        self.diagnostics[&self.uri(file)].as_array().unwrap().clone()
    }

    /// Locations, as sorted `FILE:LINE:COLUMN` from 0.
    fn places(&self, locations: &Value) -> Vec<String> {
        let place = |location: &Value| {
            let (uri, start) = (location["uri"].as_str().unwrap(), &location["range"]["start"]);
            format!("{}:{}:{}", uri.strip_prefix(&self.uri("")).unwrap(), start["line"], start["character"])
        };
        let mut places: Vec<_> = locations.as_array().unwrap().iter().map(place).collect();
        places.sort();
        places
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn position_after(text: &str) -> Value {
    json!({ "line": text.matches('\n').count(), "character": text.rsplit('\n').next().unwrap().encode_utf16().count() })
}

#[test]
fn diagnostics_follow_the_typing() {
    let mut editor = Editor::start();
    let start = format!("import \"gpu.pipeline\";\n{WIDE} target t extends gpu {{ disablePass ");
    editor.type_in("new.pipeline", &format!("{start}machine-cze; }}"));
    let [typo] = &editor.diagnostics("new.pipeline")[..] else { panic!("one diagnostic") };
    assert_eq!(
        typo["range"],
        json!({ "start": position_after(&start), "end": position_after(&format!("{start}machine-cze")) })
    );
    assert_eq!(typo["severity"], 1);
    assert_has(typo["message"].as_str().unwrap(), &["machine-cse"]);
    assert_has(typo["code"].as_str().unwrap(), &["E0"]);

    editor.type_in("new.pipeline", &start);
    assert_eq!(editor.diagnostics("new.pipeline")[0]["range"]["start"]["line"], 1);

    editor.type_in("new.pipeline", &format!("{start}machine-cse; }}"));
    assert!(editor.diagnostics("new.pipeline").is_empty());
}

#[test]
fn an_unsaved_edit_reaches_the_files_that_import_it() {
    let mut editor = Editor::start();
    editor.type_in("gpu.pipeline", &editor.sandbox.read("gpu.pipeline"));
    editor.type_in("base.pipeline", &editor.sandbox.read("base.pipeline").replace("licm", "hoist"));
    assert_has(editor.diagnostics("gpu.pipeline")[0]["message"].as_str().unwrap(), &["licm"]);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("base.pipeline") } }));
    assert!(editor.diagnostics("gpu.pipeline").is_empty());
}

#[test]
fn an_error_in_a_closed_import_shows_in_the_open_file() {
    let mut editor = Editor::start();
    editor.sandbox.write("lib/broken.pipeline", "pass a: nowhere;");
    editor.type_in("new.pipeline", "\nimport \"broken.pipeline\";");
    let diagnostics = editor.diagnostics("new.pipeline");
    assert_has(diagnostics[0]["message"].as_str().unwrap(), &["broken.pipeline", "nowhere"]);
    assert_eq!(diagnostics[0]["relatedInformation"][0]["location"]["uri"], editor.uri("lib/broken.pipeline"));
}

#[test]
fn definitions_are_found_across_imports() {
    let mut editor = Editor::start();
    for (line, place) in [
        ("target t extends gpu { insertAfter phi-$elim { } }", "base.pipeline:19:14"),
        ("target t extends $gpu { }", "gpu.pipeline:7:7"),
        ("target t extends gpu { override addPreISel$ { } }", "base.pipeline:21:5"),
        ("hook h: function { if ver$ify { } }", "base.pipeline:9:7"),
        ("hook h: func$tion;", "base.pipeline:2:6"),
        ("hook h: loop { li$cm; } target half extends ", "base.pipeline:15:5"),
    ] {
        let found = editor.ask("definition", line);
        assert_eq!(editor.places(&found), [place], "{line}");
    }
    let params = editor.type_in("new.pipeline", "import \"gp$u.pipeline\";");
    let found = editor.request("textDocument/definition", params);
    assert_eq!(editor.places(&found), ["gpu.pipeline:0:0"]);
}

#[test]
fn hover_shows_the_declaration_and_its_docs() {
    let mut editor = Editor::start();
    let hover = editor.ask("hover", "hook h: loop { li$cm; }");
    assert_has(
        hover["contents"]["value"].as_str().unwrap(),
        &["pass licm: loop", "Hoists what a loop does not change."],
    );
    assert_eq!(hover["range"]["start"], json!({ "line": 1, "character": 28 }));
    assert_eq!(editor.ask("hover", "hook h: loop { $ }"), json!(null));
}

#[test]
fn references_cover_imports_and_importers() {
    let mut editor = Editor::start();
    let found = editor.ask("references", "hook h: loop { li$cm; }");
    let expected = ["base.pipeline:15:5", "base.pipeline:29:32", "gpu.pipeline:12:16", "new.pipeline:1:28"];
    assert_eq!(editor.places(&found), expected);

    // `gpu.pipeline` is neither open nor imported here.
    let mut editor = Editor::start();
    let mut params = editor
        .type_in("base.pipeline", &editor.sandbox.read("base.pipeline").replace("pass licm", "pass li$cm"));
    params["context"]["includeDeclaration"] = json!(false);
    let found = editor.request("textDocument/references", params);
    assert_eq!(editor.places(&found), expected[1..3]);
}

#[test]
fn formatting_replaces_the_text() {
    let mut editor = Editor::start();
    let edits = editor.ask("formatting", "hook h:loop{licm;}");
    assert_eq!(
        edits[0]["newText"],
        format!("import \"gpu.pipeline\";\r\n{WIDE} hook h: loop {{ licm; }}\r\n")
    );
    assert_eq!(
        edits[0]["range"],
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1, "character": 31 } })
    );
    assert_eq!(editor.ask("formatting", "hook h:loop{"), json!(null));
}

#[test]
fn completion_offers_only_what_fits_the_level() {
    let mut editor = Editor::start();
    for (line, offered) in [
        ("pipeline p: module { $ }", "cgscc codegen function number-globals"),
        ("pipeline p: module { function { $", "addPreISel loop machine-function verifier"),
        ("pipeline p: module { function { if verify { loop { li$", "licm"),
        ("pipeline p: module { function { loop { barrier $", "function module"),
        ("pipeline p: module { function { barrier module { $ } } }", "cgscc codegen function number-globals"),
        ("pipeline p: module { function { enter $", "cgscc"),
        ("pipeline p: module { parallel $", "cgscc function"),
        ("hook h: cgscc { inline($", "threshold"),
        ("hook h: cgscc { if $ { inline; } }", "opt regalloc scalar-opts size verify"),
        ("hook h: cgscc { if regalloc == $", "fast greedy"),
        ("pass p: loop requires ssa, $", "emitted no-phis ssa"),
        ("pass p: $", "cgscc function loop machine-function module"),
        ("target t extends $", "codegen gpu small-gpu"),
        ("target t extends gpu { override addPreISel { $", "loop machine-function verifier"),
        ("target t extends gpu { insertAfter licm { $", "licm"),
        ("// a comment $", ""),
    ] {
        assert_eq!(editor.complete(line), offered, "{line}");
    }
    let item = &editor.ask("completion", "hook h: loop { li$ }")[0];
    assert_eq!(
        item["textEdit"]["range"],
        json!({ "start": { "line": 1, "character": 28 }, "end": { "line": 1, "character": 30 } })
    );
}

#[test]
fn completion_offers_only_anchors_that_the_edit_can_use() {
    let mut editor = Editor::start();
    let base = "pass a, b, c, d, unused: loop; required pass r: loop; hook h: loop; hook idle: loop;
        pipeline p: loop { a; b; r; b as second; sealed { c; } h; }";
    for (edits, offered) in [
        ("disablePass $", "a b second"),
        ("replacePass $", "a b r second"),
        ("insertAfter $", "a b[*] b[1] r second"),
        ("insertAfter a { d; } disablePass $", "a b d second"),
        ("disablePass $; insertAfter a { d; } }", "a b second"),
        ("override $", "h"),
        ("set regalloc = $", "fast greedy"),
    ] {
        assert_eq!(editor.complete(&format!("{base} target t extends p {{ {edits}")), offered, "{edits}");
    }
}

#[test]
fn on_amdgpu_every_offered_anchor_is_accepted() {
    let mut editor = Editor::start();
    let start = format!("import {:?}; target t extends amdgpu {{", amdgpu());
    let params = editor.type_in("new.pipeline", &format!("{start} insertBefore $"));
    let items = editor.request("textDocument/completion", params);
    let anchors: Vec<_> =
        items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect();
    assert!(anchors.contains(&"si-lower-control-flow[2]") && !anchors.contains(&"si-lower-control-flow"));
    let edits: String = anchors.iter().map(|anchor| format!("insertBefore {anchor} {{ }}\n")).collect();
    editor.type_in("new.pipeline", &format!("{start} {edits} insertBefore si-lower-control-flow {{ }} }}"));
    let errors: Vec<_> =
        editor.diagnostics("new.pipeline").into_iter().filter(|found| found["severity"] == 1).collect();
    assert_eq!(errors.len(), 1, "only the last edit is wrong: {errors:#?}");
}

#[test]
fn symbols_are_the_files_own_items() {
    let symbols = Editor::start().ask("documentSymbol", "target t extends gpu { } pass a, b: loop;");
    let names: Vec<_> = symbols.as_array().unwrap().iter().map(|symbol| &symbol["name"]).collect();
    assert_eq!(names, ["t", "a", "b"]);
}

#[test]
fn no_cursor_in_a_half_written_file_stops_the_server() {
    let mut editor = Editor::start();
    let text = editor.sandbox.read("gpu.pipeline");
    for cut in (0..text.len()).step_by(7) {
        let params = editor.type_in("gpu.pipeline", &format!("{}$", &text[..cut]));
        assert!(editor.request("textDocument/completion", params.clone()).is_array());
        editor.request("textDocument/hover", params);
    }
}

#[test]
fn bad_requests_are_answered_and_shutdown_is_clean() {
    let mut editor = Editor::start();
    let code = |response: Response| serde_json::to_value(response).unwrap()["error"]["code"].clone();
    assert_eq!(code(editor.respond("textDocument/unheardOf", json!({}))), -32601);
    assert_eq!(code(editor.respond("textDocument/hover", json!({ "position": 3 }))), -32602);
    assert_eq!(editor.request("shutdown", json!(null)), json!(null));
    editor.notify("exit", json!(null));
    assert!(editor.server.wait().unwrap().success());
}
