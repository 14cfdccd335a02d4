//! `pipec lsp`: the protocol's messages, and which function answers each.

mod completion;
mod cursor;
mod diagnostics;
mod navigation;
mod position;
mod transport;
mod workspace;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::{Value, json};

use self::position::{Lines, path_of};
use self::transport::send;
use self::workspace::Workspace;
use crate::cargo::list;
use crate::report::Failure;

/// One of the protocol's error codes, and the reason.
type Refusal = (i32, &'static str);

/// How long no message must come before the documents are checked.
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Server {
    workspace: Workspace,
    /// What the client can do. It is null until `initialize`.
    client: Value,
    /// The editor's process.
    process: Option<i64>,
    is_shut_down: bool,
}

/// Serves one client, until it says `exit` or goes away.
pub fn serve(include_paths: Vec<PathBuf>, process: Option<i64>) -> Result<(), Failure> {
    let workspace = Workspace { include_paths, ..Workspace::default() };
    let server = Server { workspace, process: process.filter(is_alive), ..Server::default() };
    server.run().map_err(|error| Failure::Input(format!("the language server stopped: {error}")))
}

impl Server {
    fn run(mut self) -> io::Result<()> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || transport::messages().try_for_each(|message| sender.send(message)));
        while self.process.as_ref().is_none_or(is_alive) {
            match receiver.recv_timeout(if self.workspace.stale.is_empty() { 20 * PAUSE } else { PAUSE }) {
                Ok(Ok(message)) if message["method"] != "exit" => self.handle(&message)?,
                Ok(Err(_)) => respond(&Value::Null, Err((-32700, "the message is not JSON")))?,
                Err(RecvTimeoutError::Timeout) => self.publish()?,
                _ => break,
            }
        }
        if self.is_shut_down { Ok(()) } else { Err(io::Error::other("the client left without `shutdown`")) }
    }

    fn handle(&mut self, message: &Value) -> io::Result<()> {
        let params = &message["params"];
        match (message["method"].as_str(), message.get("id")) {
            (Some(name), Some(id)) => self.publish().and_then(|()| respond(id, self.answer(name, params))),
            (Some(_), None) if self.client.is_null() || self.is_shut_down => Ok(()),
            (Some(name), None) => self.note(name, params),
            _ if message.get("result").or(message.get("error")).is_some() => Ok(()),
            _ => respond(&message["id"], Err((-32600, "the message has no method"))),
        }
    }

    fn publish(&mut self) -> io::Result<()> {
        let capabilities = &self.client["textDocument"]["publishDiagnostics"];
        let notify = |params| send(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
        diagnostics::publish(&mut self.workspace, capabilities).into_iter().try_for_each(notify)
    }

    fn note(&mut self, method: &str, params: &Value) -> io::Result<()> {
        let (workspace, document) = (&mut self.workspace, &params["textDocument"]);
        let text = list(&params["contentChanges"]).last().unwrap_or(document)["text"].as_str();
        let watching = &self.client["workspace"]["didChangeWatchedFiles"];
        match (method, document["uri"].as_str(), text) {
            ("initialized", ..) if watching["dynamicRegistration"] == true => {
                let globs = ["**/*.pipeline", "**/Cargo.{toml,lock}"].map(|it| json!({ "globPattern": it }));
                let (method, options) = ("workspace/didChangeWatchedFiles", json!({ "watchers": globs }));
                let all = json!({ "registrations": [{ "id": "files", "method": method, "registerOptions": options }] });
                send(json!({ "id": 0, "method": "client/registerCapability", "params": all }))?;
            }
            ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
                workspace.open(uri, text, document["version"].as_i64())
            }
            ("textDocument/didClose", Some(uri), _) => workspace.close(uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => {
                workspace.cargo = Default::default();
                workspace.invalidate();
            }
            _ => {}
        }
        Ok(())
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Refusal> {
        match (method, self.client.is_null()) {
            ("initialize", true) => return Ok(self.initialize(params)),
            (_, true) => return Err((-32002, "`initialize` must come first")),
            ("initialize", _) => return Err((-32600, "the server is already initialized")),
            _ if self.is_shut_down => return Err((-32600, "the server has been shut down")),
            _ => self.is_shut_down = method == "shutdown",
        }
        let (workspace, uri) = (&self.workspace, params["textDocument"]["uri"].as_str());
        let open = uri.and_then(|uri| workspace.documents.get(uri));
        let closed = uri.filter(|_| open.is_none()).and_then(|uri| workspace.closed(uri));
        let document = || open.or(closed.as_ref()).ok_or((-32602, "the request names no document"));
        let offset = || Lines::new(&document()?.text).offset(&params["position"]).ok_or((-32602, "no place"));
        Ok(match method {
            "shutdown" => Value::Null,
            _ if uri.is_some() && document().is_err() => Value::Null,
            "textDocument/completion" => completion::complete(workspace, document()?, offset()?),
            "textDocument/definition" => json!(navigation::definition(workspace, document()?, offset()?)),
            "textDocument/hover" => {
                let formats = &self.client["textDocument"]["hover"]["contentFormat"];
                json!(navigation::hover(workspace, document()?, offset()?, formats[0] == "markdown"))
            }
            "textDocument/references" => {
                let with_declaration = params["context"]["includeDeclaration"] == true;
                json!(navigation::references(workspace, document()?, offset()?, with_declaration))
            }
            "textDocument/documentSymbol" => navigation::symbols(workspace, document()?),
            "textDocument/formatting" => {
                let text = &document()?.text;
                let edit = |new| json!({ "range": Lines::new(text).range(0..text.len()), "newText": new });
                let edits = |new: String| Vec::from_iter((new != *text).then(|| edit(new)));
                json!(crate::fmt::format(text).ok().map(edits))
            }
            _ => return Err((-32601, "there is no such method")),
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        let uris = list(&params["workspaceFolders"]).map(|folder| &folder["uri"]).chain([&params["rootUri"]]);
        self.workspace.folders = uris.filter_map(|uri| uri.as_str().map(path_of)).collect();
        self.workspace.folders.dedup();
        let base = self.workspace.folders.first().cloned().unwrap_or_default();
        let paths = list(&params["initializationOptions"]["includePaths"]).filter_map(Value::as_str);
        self.workspace.include_paths.extend(paths.map(|path| base.join(path)));
        // A process that cannot be seen from the start is outside our container, not gone.
        self.process = self.process.or(params["processId"].as_i64().filter(is_alive));
        self.client = params["capabilities"].as_object().cloned().unwrap_or_default().into();
        let capabilities = json!({
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "completionProvider": { "triggerCharacters": ["(", ":"] },
            "definitionProvider": true,
            "documentFormattingProvider": true,
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "referencesProvider": true,
        });
        json!({ "capabilities": capabilities, "serverInfo": { "name": "pipec", "version": env!("CARGO_PKG_VERSION") } })
    }
}

fn respond(id: &Value, result: Result<Value, Refusal>) -> io::Result<()> {
    send(match result {
        Ok(result) => json!({ "id": id, "result": result }),
        Err((code, message)) => json!({ "id": id, "error": { "code": code, "message": message } }),
    })
}

fn is_alive(process: &i64) -> bool {
    cfg_select! {
        unix => (i32::try_from(*process).ok().filter(|&id| id > 0).and_then(rustix::process::Pid::from_raw))
            .is_some_and(|id| rustix::process::test_kill_process(id).is_ok()),
        _ => *process > 0,
    }
}
