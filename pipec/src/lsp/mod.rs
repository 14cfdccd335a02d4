//! `pipec lsp`: the protocol's messages, and which function answers each.

mod completion;
mod cursor;
mod diagnostics;
mod navigation;
mod position;
mod workspace;

use std::path::PathBuf;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::position::{Lines, path_of};
use self::workspace::Workspace;
use crate::Failure;

/// Serves one client, until it says `exit` or goes away.
pub fn serve(include_paths: Vec<PathBuf>) -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    let failure =
        |error: &dyn std::fmt::Display| Failure::Input(format!("the language server stopped: {error}"));
    run(&connection, include_paths).map_err(|error| failure(&error))?;
    // The writer ends, with everything written, once nothing can send to it.
    drop(connection);
    threads.join().map_err(|error| failure(&error))
}

fn run(connection: &Connection, mut include_paths: Vec<PathBuf>) -> Result<(), Box<dyn std::error::Error>> {
    let (id, params) = connection.initialize_start()?;
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "completionProvider": { "triggerCharacters": ["("] },
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "referencesProvider": true,
    });
    let info = json!({ "name": "pipec", "version": env!("CARGO_PKG_VERSION") });
    connection
        .sender
        .send(Response::new_ok(id, json!({ "capabilities": capabilities, "serverInfo": info })).into())?;

    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let uris = list(&params["workspaceFolders"])
        .into_iter()
        .map(|mut folder| folder["uri"].take())
        .chain([params["rootUri"].clone()]);
    let mut folders: Vec<PathBuf> = uris.filter_map(|uri| uri.as_str().map(path_of)).collect();
    folders.dedup();
    let base = folders.first().cloned().unwrap_or_default();
    include_paths.extend(
        list(&params["initializationOptions"]["includePaths"])
            .iter()
            .filter_map(|path| Some(base.join(path.as_str()?))),
    );
    let mut workspace = Workspace::new(folders, include_paths);

    let mut is_shut_down = false;
    for message in &connection.receiver {
        let request = match message {
            Message::Notification(Notification { method, .. }) if method == "exit" => break,
            Message::Notification(notification) => {
                note(&mut workspace, &notification);
                None
            }
            Message::Request(request) => Some(request),
            Message::Response(_) => None,
        };
        // While keystrokes are queued, only the last is worth checking.
        if request.is_some() || connection.receiver.is_empty() {
            for params in diagnostics::publish(&mut workspace) {
                connection
                    .sender
                    .send(Notification::new("textDocument/publishDiagnostics".to_owned(), params).into())?;
            }
        }
        if let Some(Request { id, method, params }) = request {
            let result = if is_shut_down {
                Err(ErrorCode::InvalidRequest)
            } else {
                answer(&workspace, &method, &params)
            };
            is_shut_down |= method == "shutdown";
            let response = match result {
                Ok(result) => Response::new_ok(id, result),
                Err(code) => {
                    Response::new_err(id, code as i32, format!("cannot answer `{method}`: {code:?}"))
                }
            };
            connection.sender.send(response.into())?;
        }
    }
    if is_shut_down { Ok(()) } else { Err("the client left without `shutdown`".into()) }
}

fn note(workspace: &mut Workspace, Notification { method, params }: &Notification) {
    let document = &params["textDocument"];
    let changed = params["contentChanges"].as_array().and_then(|changes| changes.last()?["text"].as_str());
    match (method.as_str(), document["uri"].as_str(), changed.or(document["text"].as_str())) {
        ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
            workspace.open(uri, text, document["version"].as_i64())
        }
        ("textDocument/didClose", Some(uri), _) => workspace.close(uri),
        ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => workspace.invalidate(),
        _ => {}
    }
}

fn answer(workspace: &Workspace, method: &str, params: &Value) -> Result<Value, ErrorCode> {
    let document = || {
        params["textDocument"]["uri"]
            .as_str()
            .and_then(|uri| workspace.document(uri))
            .ok_or(ErrorCode::InvalidParams)
    };
    let offset = || Lines::new(&document()?.text).offset(&params["position"]).ok_or(ErrorCode::InvalidParams);
    Ok(match method {
        "shutdown" => Value::Null,
        "textDocument/completion" => completion::complete(workspace, document()?, offset()?),
        "textDocument/definition" => json!(navigation::definition(workspace, document()?, offset()?)),
        "textDocument/hover" => json!(navigation::hover(workspace, document()?, offset()?)),
        "textDocument/references" => {
            let with_declaration = params["context"]["includeDeclaration"] == true;
            json!(navigation::references(workspace, document()?, offset()?, with_declaration))
        }
        "textDocument/documentSymbol" => navigation::symbols(workspace, document()?),
        "textDocument/formatting" => {
            let text = &document()?.text;
            match crate::fmt::format(text) {
                Ok(formatted) if formatted == *text => json!([]),
                Ok(formatted) => {
                    json!([{ "range": Lines::new(text).range(0..text.len()), "newText": formatted }])
                }
                Err(_) => Value::Null,
            }
        }
        _ => return Err(ErrorCode::MethodNotFound),
    })
}
