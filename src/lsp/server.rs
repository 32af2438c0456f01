//! The loop that owns the open documents.

use std::{collections::HashMap, error::Error};

use crossbeam::channel::{Receiver, Sender, select, unbounded};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    PublishDiagnosticsParams, TextDocumentIdentifier, Uri,
    notification::{
        DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, Notification as _,
        PublishDiagnostics,
    },
    request::{
        Completion, Formatting, GotoDefinition, HoverRequest, InlayHintRefreshRequest,
        InlayHintRequest, Request as _,
    },
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    analyst::{Analyst, Finding},
    answers::{NotYet, Subject},
    document::Document,
    files::{OpenFiles, path_of},
};

/// Why the conversation with the client broke off.
pub(super) type Failure = Box<dyn Error>;

pub(super) struct Server<'a> {
    connection: &'a Connection,
    /// The client can be told to ask for its hints again.
    refreshes_hints: bool,
    requests_sent: i32,
    /// Both have the same paths.
    files: OpenFiles,
    documents: HashMap<String, Document>,
    findings: (Sender<Finding>, Receiver<Finding>),
}

impl<'a> Server<'a> {
    pub fn new(connection: &'a Connection, refreshes_hints: bool) -> Self {
        let (requests_sent, files, documents) = Default::default();
        Self { connection, refreshes_hints, requests_sent, files, documents, findings: unbounded() }
    }

    /// Says whether the client asked for the end.
    pub fn run(mut self) -> Result<bool, Failure> {
        loop {
            select! {
                recv(self.findings.1) -> finding => self.take_in(finding?)?,
                recv(self.connection.receiver) -> message => match message {
                    Ok(Message::Request(request)) => {
                        if self.connection.handle_shutdown(&request)? {
                            return Ok(true);
                        }
                        self.answer(request)?;
                    }
                    Ok(Message::Notification(notification)) => self.note(notification)?,
                    Ok(Message::Response(_)) => {}
                    Err(_) => return Ok(false),
                },
            }
        }
    }

    fn send(&self, message: impl Into<Message>) -> Result<(), Failure> {
        Ok(self.connection.sender.send(message.into())?)
    }

    fn answer(&mut self, request: Request) -> Result<(), Failure> {
        match request.method.as_str() {
            Completion::METHOD => self.answer_with(request, |it, asked| it.completion(asked)),
            HoverRequest::METHOD => self.answer_with(request, |it, asked| it.hover(asked)),
            GotoDefinition::METHOD => self.answer_with(request, |it, asked| it.definition(asked)),
            Formatting::METHOD => self.answer_with(request, |it, asked| it.formatting(asked)),
            InlayHintRequest::METHOD => {
                self.answer_with(request, |it, asked| it.inlay_hints(asked))
            }
            method => {
                let cause = format!("convspec does not answer {method}");
                self.send(Response::new_err(request.id, ErrorCode::MethodNotFound as i32, cause))
            }
        }
    }

    fn answer_with<P: DeserializeOwned, R: Serialize>(
        &mut self,
        request: Request,
        answer: fn(&Subject<'_>, P) -> Result<R, NotYet>,
    ) -> Result<(), Failure> {
        let named = TextDocumentIdentifier::deserialize(&request.params["textDocument"]);
        let (path, params) = match (named, P::deserialize(&request.params)) {
            (Ok(named), Ok(params)) => (path_of(&named.uri), params),
            (Err(error), _) | (_, Err(error)) => {
                let code = ErrorCode::InvalidParams as i32;
                return self.send(Response::new_err(request.id, code, error.to_string()));
            }
        };
        let Some(document) = self.documents.get_mut(&path) else {
            return self.send(Response::new_ok(request.id, ()));
        };
        match answer(&Subject::new(&self.files.program(&path), document.report.as_ref()), params) {
            Ok(result) => return self.send(Response::new_ok(request.id, result)),
            Err(NotYet) => document.waiting.push(request),
        }
        Ok(())
    }

    /// A notification has no answer, so one that is unknown or malformed is passed over.
    fn note(&mut self, Notification { method, params }: Notification) -> Result<(), Failure> {
        if method == DidOpenTextDocument::METHOD
            && let Ok(DidOpenTextDocumentParams { text_document: opened }) =
                Deserialize::deserialize(&params)
        {
            self.edit(opened.uri, opened.version, &opened.text);
        } else if method == DidChangeTextDocument::METHOD
            && let Ok(DidChangeTextDocumentParams { text_document: changed, content_changes }) =
                Deserialize::deserialize(&params)
            && let Some(whole) = content_changes.last()
        {
            self.edit(changed.uri, changed.version, &whole.text);
        } else if method == DidCloseTextDocument::METHOD
            && let Ok(DidCloseTextDocumentParams { text_document: closed }) =
                Deserialize::deserialize(&params)
        {
            self.close(closed.uri)?;
        }
        Ok(())
    }

    fn edit(&mut self, uri: Uri, version: i32, text: &str) {
        let path = path_of(&uri);
        self.files.0.insert(path.clone(), text.into());
        let document = self.documents.entry(path.clone()).or_insert_with(|| {
            let analyst = Analyst::new(uri.clone(), self.findings.0.clone());
            Document { uri, version, analyst, report: None, waiting: Vec::new() }
        });
        (document.version, document.report) = (version, None);
        self.survey_users(&path);
    }

    fn close(&mut self, uri: Uri) -> Result<(), Failure> {
        let path = path_of(&uri);
        self.files.0.remove(&path);
        let waiting = self.documents.remove(&path).map(|document| document.waiting);
        self.survey_users(&path);
        self.publish(PublishDiagnosticsParams::new(uri, Vec::new(), None))?;
        waiting.into_iter().flatten().try_for_each(|request| self.answer(request))
    }

    fn survey_users(&mut self, path: &str) {
        for document in self.documents.values_mut().filter(|document| document.may_use(path)) {
            document.report = None;
            document.analyst.restart(self.files.clone());
        }
    }

    fn take_in(&mut self, finding: Finding) -> Result<(), Failure> {
        let document = self.documents.get_mut(&finding.path).filter(|_| finding.is_current());
        let Some(document) = document else { return Ok(()) };
        let diagnostics = finding.report.diagnostics.clone();
        let earlier = document.report.replace(finding.report);
        let (uri, version) = (document.uri.clone(), document.version);
        let waiting = std::mem::take(&mut document.waiting);
        if earlier.is_none_or(|earlier| earlier.diagnostics != diagnostics) {
            self.publish(PublishDiagnosticsParams::new(uri, diagnostics, Some(version)))?;
        }
        waiting.into_iter().try_for_each(|request| self.answer(request))?;
        if self.refreshes_hints {
            self.requests_sent += 1;
            let method = InlayHintRefreshRequest::METHOD.to_owned();
            self.send(Request::new(self.requests_sent.into(), method, ()))?;
        }
        Ok(())
    }

    fn publish(&self, params: PublishDiagnosticsParams) -> Result<(), Failure> {
        self.send(Notification::new(PublishDiagnostics::METHOD.to_owned(), params))
    }
}
