//! `pipec lsp`, over its standard input and output.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::crates;
use crate::support::{Sandbox, amdgpu, assert_has};

mod reuse;

/// Stands before the cursor on every line under test: 2, 3 and 4 bytes in UTF-8; 1, 1 and 2 units in UTF-16.
const WIDE: &str = "/* é → 🦀 */";

struct Editor {
    sandbox: Sandbox,
    server: Child,
    replies: BufReader<ChildStdout>,
    diagnostics: HashMap<String, Value>,
    /// Every request and notification of the server.
    heard: Vec<Value>,
    open: Vec<String>,
    /// What `ask` imports.
    import: &'static str,
}

impl Editor {
    fn launch(flags: &[&str]) -> Self {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("pipec");
        let mut server =
            command.arg("lsp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let import = "import \"gpu.pipeline\";";
        Self { sandbox, server, replies, diagnostics: HashMap::new(), heard: vec![], open: vec![], import }
    }

    fn with(capabilities: Value) -> Self {
        let mut editor = Self::launch(&[]);
        let params = json!({ "capabilities": capabilities, "rootUri": editor.uri(""), "initializationOptions": { "includePaths": ["lib"] } });
        assert_eq!(editor.request("initialize", params)["capabilities"]["hoverProvider"], true);
        editor.notify("initialized", json!({}));
        editor
    }

    fn start() -> Self {
        Self::with(json!({
            "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } },
            "textDocument": {
                "hover": { "contentFormat": ["markdown", "plaintext"] },
                "publishDiagnostics": { "relatedInformation": true, "versionSupport": true },
            },
        }))
    }

    fn uri(&self, file: &str) -> String {
        format!("file://{}", self.sandbox.path(file).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// The server's next message. `lsp-server` would refuse a response whose id is null.
    fn hear(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.replies.read_line(&mut header).unwrap(), 0, "the server has ended");
        }
        let length = header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap();
        let message: Value = serde_json::from_reader(self.replies.by_ref().take(length)).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        if let Some(uri) = message["params"]["uri"].as_str() {
            self.diagnostics.insert(uri.to_owned(), message["params"]["diagnostics"].clone());
        }
        self.heard.extend(message.get("method").map(|_| message.clone()));
        message
    }

    fn response(&mut self) -> Value {
        std::iter::repeat_with(|| self.hear()).find(|message| message.get("method").is_none()).unwrap()
    }

    fn respond(&mut self, method: &str, params: Value) -> Value {
        Message::from(Request::new(1.into(), method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        self.response()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let response = self.respond(method, params);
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

    /// Asks about the `$` in one line of a file that imports another, by default `gpu.pipeline`.
    fn ask(&mut self, method: &str, line: &str) -> Value {
        let params = self.type_in("new.pipeline", &format!("{}\r\n{WIDE} {line}", self.import));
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

fn frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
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
        ("pipeline p: module { $ }", "cgscc codegen function gpu number-globals small-gpu"),
        ("pipeline p: module { function { $", "addPreISel loop machine-function verifier"),
        ("pipeline p: module { function { if verify { loop { li$", "licm"),
        ("pipeline p: module { function { loop { barrier $", "function module"),
        (
            "pipeline p: module { function { barrier module { $ } } }",
            "cgscc codegen function gpu number-globals small-gpu",
        ),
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
fn completion_offers_the_keywords_that_can_come_next() {
    let mut editor = Editor::start();
    let steps = "barrier enter if parallel reject repeat required sealed when";
    for (line, offered) in [
        (
            "$",
            "adaptor enum extension hook import let level option pass pipeline predicate property required target tune",
        ),
        ("tune $", "except option pass"),
        ("required $", "adaptor hook pass"),
        ("target t ex$", "extends"),
        ("pass p: loop $", "destroys inside outside provides requires"),
        ("pipeline p: loop requires ssa $ { }", "provides requires"),
        ("hook h: loop { $ }", steps),
        ("target t extends gpu { override addPreISel { $", &steps.replace("when", "super when")),
        ("target t extends gpu { if verify { $", "disablePass if insertAfter insertBefore replacePass"),
        ("target t extends gpu { disablePass licm $", "in"),
    ] {
        let items = editor.ask("completion", line);
        let keywords = items.as_array().unwrap().iter().filter(|item| item["kind"] == 14);
        let mut labels: Vec<_> = keywords.map(|item| item["label"].as_str().unwrap()).collect();
        labels.sort_unstable();
        assert_eq!(labels.join(" "), offered, "{line}");
    }
}

#[test]
fn completion_offers_only_anchors_that_the_edit_can_use() {
    let mut editor = Editor::start();
    let base = "pass a, b, c, d, unused: loop; required pass r: loop; hook h: loop; hook idle: loop;
        pipeline p: loop { a; b; r; b as second; sealed { c; } h; }";
    for (edits, offered) in [
        ("disablePass $", "a b h second"),
        ("replacePass $", "a b h r second"),
        ("insertAfter $", "a b[*] b[1] h r second"),
        ("insertAfter a { d; } disablePass $", "a b d h second"),
        ("disablePass $; insertAfter a { d; } }", "a b h second"),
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
    let code = |response: Value| response["error"]["code"].clone();
    assert_eq!(code(editor.respond("textDocument/unheardOf", json!({}))), -32601);
    assert_eq!(code(editor.respond("textDocument/hover", json!({ "position": 3 }))), -32602);
    assert_eq!(code(editor.respond("initialize", json!({}))), -32600);
    assert_eq!(editor.request("shutdown", json!(null)), json!(null));
    assert_eq!(code(editor.respond("textDocument/hover", json!({}))), -32600);
    editor.notify("exit", json!(null));
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn nothing_is_done_before_initialize() {
    let mut editor = Editor::launch(&[]);
    let params = editor.type_in("new.pipeline", "wrong$");
    assert_eq!(editor.respond("textDocument/hover", params)["error"]["code"], -32002);
    editor.request("initialize", json!({ "capabilities": {} }));
    editor.respond("$/nothing", json!(null));
    assert!(editor.heard.is_empty());
    editor.notify("exit", json!(null));
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn queued_edits_are_checked_once_or_twice() {
    let mut editor =
        Editor::with(json!({ "textDocument": { "publishDiagnostics": { "versionSupport": true } } }));
    editor.type_in("new.pipeline", "");
    editor.hear();
    let edit = |version: u32| {
        let document = json!({ "uri": editor.uri("new.pipeline"), "version": version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": format!("pass p: n{version};") }] });
        frame(json!({ "method": "textDocument/didChange", "params": params }).to_string().as_bytes())
    };
    let edits: Vec<u8> = (2..=101).flat_map(edit).collect();
    editor.write(&edits);
    // No request follows, so this is also what the server does when left alone.
    let checks =
        1 + std::iter::repeat_with(|| editor.hear()).position(|it| it["params"]["version"] == 101).unwrap();
    assert!(checks <= 2, "{checks} checks");
    assert_has(editor.diagnostics("new.pipeline")[0]["message"].as_str().unwrap(), &["n101"]);
}

#[test]
fn six_thousand_items_on_one_line_have_their_places() {
    let (mut editor, mut column, mut columns) = (Editor::start(), 0, vec![]);
    let mut text = "level $m;\n".to_owned();
    for item in (0..6000).map(|number| format!("pass p{number}: m; {WIDE}")) {
        columns.push((column, column + item.find("m;").unwrap()));
        column += item.encode_utf16().count();
        text += &item;
    }
    let params = editor.type_in("new.pipeline", &text);
    let symbols = editor.request("textDocument/documentSymbol", params.clone());
    let uses = editor.request("textDocument/references", params);
    let column = |location: &Value| location["range"]["start"]["character"].as_u64().unwrap() as usize;
    let found = symbols.as_array().unwrap().iter().zip(uses.as_array().unwrap()).skip(1);
    assert!(found.map(|(symbol, used)| (column(&symbol["location"]), column(used))).eq(columns));
}

#[test]
fn a_closed_document_is_read_from_disk() {
    let mut editor = Editor::start();
    editor.type_in("new.pipeline", "level unsaved;");
    editor.sandbox.write("new.pipeline", "\u{feff}level  saved;");
    let at = |uri| json!({ "textDocument": { "uri": uri }, "position": position_after("level  s") });
    let (params, missing) = (at(editor.uri("new.pipeline")), at(editor.uri("missing.pipeline")));
    editor.notify("textDocument/didClose", params.clone());
    for (method, part) in [
        ("documentSymbol", r#""name":"saved""#),
        ("hover", "level  saved"),
        ("definition", r#""character":7"#),
        ("formatting", "level saved;"),
        ("references", "[]"),
        ("completion", "["),
    ] {
        let method = format!("textDocument/{method}");
        assert_has(&editor.request(&method, params.clone()).to_string(), &[part]);
        assert_eq!(editor.request(&method, missing.clone()), json!(null));
    }
    assert!(editor.diagnostics("new.pipeline").is_empty());
}

#[test]
fn every_spelling_of_a_file_uri_names_the_file() {
    let mut editor = Editor::start();
    let path = editor.uri("new.pipeline").replace("file://", "");
    let unescaped = editor.sandbox.path("new.pipeline").display().to_string();
    let spellings = ["file:", "file://localhost", "FILE://"].map(|start| start.to_owned() + &path);
    for uri in spellings.into_iter().chain([format!("file://{unescaped}")]) {
        let document = json!({ "uri": uri, "version": 1, "text": "import \"gpu.pipeline\"; property p;" });
        let params = json!({ "textDocument": document });
        editor.notify("textDocument/didOpen", params.clone());
        assert_eq!(editor.request("textDocument/documentSymbol", params.clone())[0]["location"]["uri"], uri);
        assert_eq!(editor.diagnostics[&uri], json!([]), "{uri}");
        editor.notify("textDocument/didClose", params);
    }
}

#[test]
fn a_malformed_message_is_refused_and_the_next_is_answered() {
    let mut editor = Editor::start();
    let deep = "[".repeat(100_000);
    for (message, code) in [
        (frame(b"{ \"id\": "), -32700),
        (frame(b""), -32700),
        (frame(b"\xff\xfe"), -32700),
        (frame(deep.as_bytes()), -32700),
        (b"Content-Length: 3\r\n\r\n{\"too\": \"short\"}".to_vec(), -32700),
        (frame(b"[]"), -32600),
        (frame(b"{\"method\": 7}"), -32600),
    ] {
        editor.write(&message);
        let response = editor.response();
        assert_eq!((response.get("id"), &response["error"]["code"]), (Some(&json!(null)), &json!(code)));
        assert_eq!(editor.ask("documentSymbol", "property p;")[0]["name"], "p");
    }
}

#[test]
fn a_lone_surrogate_is_one_column() {
    let mut editor = Editor::start();
    let text = r"/* \ud83e \uDD80\ud83e\ud83e\udd80 \\ud83e */ wrong";
    let document = format!(r#"{{"uri": "{}", "version": 1, "text": "{text}"}}"#, editor.uri("new.pipeline"));
    let message =
        format!(r#"{{"method": "textDocument/didOpen", "params": {{"textDocument": {document}}}}}"#);
    editor.write(&frame(message.as_bytes()));
    let start = &editor.diagnostics("new.pipeline")[0]["range"]["start"];
    assert_eq!(*start, position_after(r"/* ? ??🦀 \ud83e */ "));
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_editors_process() {
    for by_flag in [true, false] {
        let mut process = std::process::Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let flag = format!("--clientProcessId={}", process.id());
        let mut editor = Editor::launch(&[if by_flag { &flag } else { "--stdio" }]);
        editor.request(
            "initialize",
            json!({ "capabilities": {}, "processId": (!by_flag).then(|| process.id()) }),
        );
        assert_eq!(editor.ask("documentSymbol", "property p;")[0]["name"], "p");
        // `wait` would close the server's input, which ends it too.
        let _input = editor.server.stdin.take();
        process.wait().unwrap();
        assert_eq!(editor.server.wait().unwrap().code(), Some(1));
    }
    // An editor outside the server's container cannot be seen.
    let mut editor = Editor::launch(&["--clientProcessId", &i32::MAX.to_string()]);
    editor.request("initialize", json!({ "capabilities": {}, "processId": i32::MAX }));
    assert_eq!(editor.request("shutdown", json!(null)), json!(null));
}

#[test]
fn files_are_watched() {
    let mut editor = Editor::start();
    let request = editor.hear();
    let registration = &request["params"]["registrations"][0];
    assert_eq!(request["method"], "client/registerCapability");
    assert_eq!(registration["registerOptions"]["watchers"][0]["globPattern"], "**/*.pipeline");
    editor.write(&frame(json!({ "id": request["id"], "result": null }).to_string().as_bytes()));

    editor.type_in("new.pipeline", "import \"later.pipeline\";");
    assert_eq!(editor.diagnostics("new.pipeline").len(), 1);
    editor.sandbox.write("later.pipeline", "");
    let changes = json!({ "changes": [{ "uri": editor.uri("later.pipeline"), "type": 1 }] });
    editor.notify(registration["method"].as_str().unwrap(), changes);
    assert!(editor.diagnostics("new.pipeline").is_empty());
}

#[test]
fn a_client_gets_only_what_it_can_show() {
    for (mut editor, is_able) in [(Editor::start(), true), (Editor::with(json!({})), false)] {
        let hover = editor.ask("hover", "hook h: loop { li$cm; }")["contents"].take();
        assert_eq!(hover["kind"], if is_able { "markdown" } else { "plaintext" });
        assert_eq!(hover["value"].as_str().unwrap().contains("```"), is_able);
        assert_eq!(editor.ask("documentSymbol", "hook h: loop;")[0]["kind"], 11);
        let hooks = editor.ask("completion", "target t extends gpu { override $");
        assert_eq!(hooks[0]["kind"], 8);
        let heard = json!(editor.heard).to_string();
        for word in ["relatedInformation", "\"version\"", "client/registerCapability"] {
            assert_eq!(heard.contains(word), is_able, "{word}");
        }
    }
}

#[test]
fn another_crates_files_are_found_and_follow_the_typing() {
    let mut editor = Editor::start();
    crates::write(&editor.sandbox);
    let text = editor.sandbox.read("top/top.pipeline").replace("late", "la$te");
    let params = editor.type_in("top/top.pipeline", &text);
    assert_eq!(editor.diagnostics("top/top.pipeline"), [] as [Value; 0]);
    let found = editor.request("textDocument/definition", params);
    assert_eq!(editor.places(&found), ["base/pipelines/base.pipeline:1:5"]);

    let base = editor.sandbox.read("base/pipelines/base.pipeline").replace("late", "later");
    editor.type_in("base/pipelines/base.pipeline", &base);
    assert_has(&json!(editor.diagnostics("top/top.pipeline")).to_string(), &["`late`"]);
}

#[test]
fn an_installed_compilers_files_are_found_and_can_be_opened() {
    let mut editor = Editor::start();
    crate::compilers::install(&editor.sandbox);
    editor.sandbox.shell("mv bin/pipe-llc bin/compiler").ok();
    let params = editor.type_in("mine.pipeline", &crate::compilers::MINE.replace("fold", "fo$ld"));
    assert_eq!(editor.diagnostics("mine.pipeline"), [] as [Value; 0]);
    let found = editor.request("textDocument/definition", params);
    let uri = found.get(0).unwrap_or(&found)["uri"].as_str().unwrap();
    assert_has(&std::fs::read_to_string(uri.strip_prefix("file://").unwrap()).unwrap(), &["pass fold"]);
}
