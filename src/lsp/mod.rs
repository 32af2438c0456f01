//! The language server. The compiler answers its questions; this speaks the protocol.
//!
//! `server` is one loop over the client's messages and the analysts' reports. Each open `document`
//! has an `analyst` thread, so nothing that grows with a sweep runs in that loop.

mod analyst;
mod answers;
mod document;
mod files;
mod lines;
mod reference;
mod report;
mod server;

use lsp_server::Connection;
use lsp_types::{
    CompletionOptions, InitializeResult, OneOf, ServerCapabilities, ServerInfo,
    TextDocumentSyncKind, TextDocumentSyncOptions,
};
pub(crate) use reference::LANGUAGE;
use server::{Failure, Server};

/// Serves the client on standard input and output, and says whether it asked for the end.
pub(crate) fn serve() -> Result<bool, Failure> {
    let (connection, threads) = Connection::stdio();
    let ended = converse(&connection);
    if ended.is_ok() {
        drop(connection);
        threads.join()?;
    }
    ended
}

fn converse(connection: &Connection) -> Result<bool, Failure> {
    let (id, client) = connection.initialize_start()?;
    let version = Some(env!("CARGO_PKG_VERSION").to_owned());
    let server_info = Some(ServerInfo { name: "convspec".to_owned(), version });
    let own = InitializeResult { capabilities: capabilities(), server_info };
    connection.initialize_finish(id, serde_json::to_value(own)?)?;
    let refreshes_hints =
        client["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true;
    Server::new(connection, refreshes_hints).run()
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        ..Default::default()
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(CompletionOptions::default()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}
