//! What the server sends: the answer to a request, and whatever comes with it or unasked.

use super::bridge::Bridge;
use super::legacy::Session;
use super::trouble::{Outcome, Trouble};
use plugd_http::events::{self, Bookmark, Events};
use plugd_proto::rpc::{self, Failure, Frame, Id, Lane, Malformed};
use plugd_proto::{Code, Fault, Json, Members};
use reqwest::Response;
use serde_json::value::RawValue;
use std::sync::Arc;

/// The member of `_meta` that tells the daemon on which request's stream a question or a log message came.
const RELATED_REQUEST: &str = "plugd/relatedRequest";
const MAX_OPEN_QUESTIONS: usize = 256;

/// Where messages come from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    /// None for a modern server.
    pub session: Option<&'a Arc<Session>>,
    /// The request that they are the response to.
    pub request: Option<&'a Id>,
}

impl Bridge {
    /// Reads a response up to the answer, taking its stream up again if it breaks off and the server allows that.
    pub(super) async fn answer(&'static self, response: Response, source: Source<'_>) -> Outcome {
        if !events::is_stream(&response) {
            let status = response.status();
            let unanswered = || Code::InvalidFrame.fault(format!("the server sent HTTP {status} with no MCP answer"));
            let answer = self.receive(&self.endpoint.read(response).await?, source).await;
            return answer.unwrap_or_else(|| Err(Trouble::Failed(unanswered())));
        }
        let mut events = Events::new(response, self.endpoint.max_frame, Bookmark::default());
        loop {
            let cause = match self.relay(&mut events, source).await? {
                Ok(answer) => {
                    events.release();
                    return answer;
                }
                Err(cause) => cause,
            };
            let Some(session) = source.session.filter(|_| events.bookmark().id.is_some()) else {
                return Err(Trouble::lost(cause));
            };
            // Whatever goes wrong now, the request may have run, so it must not be sent again.
            events = self.resume(session, events.bookmark()).await.map_err(Trouble::lost)?;
        }
    }

    /// Passes messages on until the answer comes, or says why the stream is over.
    pub(super) async fn relay(
        &'static self,
        events: &mut Events,
        source: Source<'_>,
    ) -> Outcome<Result<Outcome, String>> {
        loop {
            match events.next().await? {
                Ok(event) if !matches!(&*event.name, b"" | b"message") => {}
                Ok(event) => {
                    if let Some(answer) = self.receive(&event.data, source).await {
                        return Ok(Ok(answer));
                    }
                }
                Err(cause) => return Ok(Err(cause)),
            }
        }
    }

    /// Returns the answer to the source's request, if `data` holds it.
    async fn receive(&'static self, data: &[u8], source: Source<'_>) -> Option<Outcome> {
        // Revision 2025-03-26 has batches.
        let batch = data.trim_ascii_start().starts_with(b"[").then(|| serde_json::from_slice(data).ok()).flatten();
        let batch = batch.map(|all: Vec<&RawValue>| all.iter().map(|it| it.get().as_bytes()).collect());
        let mut answer = None;
        for message in batch.unwrap_or(vec![data]) {
            self.daemon.room().await;
            let Some((id, outcome)) = self.dispatch(message, source) else { continue };
            match source {
                Source { request: Some(request), .. } if id == *request || id == Id::null() => answer = Some(outcome),
                Source { session: Some(session), .. } => session.settle(&id, outcome),
                _ => {}
            }
        }
        answer
    }

    /// Passes a request or a notification on, and returns a reply.
    fn dispatch(&'static self, message: &[u8], source: Source<'_>) -> Option<(Id, Outcome)> {
        match (Frame::parse(message, false), source.session) {
            (Ok(Frame::Reply { id, outcome }), _) => {
                return Some((id, outcome.map(Json::from).map_err(|error| Trouble::Error(error.into()))));
            }
            (Err(Malformed::Reply(id, fault)), _) => return Some((id, Err(Trouble::Failed(fault)))),
            (Ok(Frame::Notification { method, params }), Some(session)) if method == "notifications/cancelled" => {
                let id = rpc::params::<Members>(params).ok()?.remove("requestId")?;
                session.questions.lock().remove(&Id::of(id.raw()))?.abort();
            }
            (Ok(Frame::Notification { method, params }), _) => {
                let request = source.request.filter(|_| method == "notifications/message");
                self.daemon.notify(Lane::Reserve, &method, &relate(params, request));
            }
            (Ok(Frame::Request { id, method, params }), Some(session)) => {
                self.ask(session, id, &method, &relate(params, source.request));
            }
            (Ok(Frame::Request { .. }), None) => eprintln!("a request was ignored, since this revision allows none"),
            (Err(Malformed::Request(_, fault) | Malformed::Stray(fault)), _) => {
                eprintln!("a message from the server was ignored: {}", fault.message);
            }
        }
        None
    }

    /// Puts the server's question to the daemon, and sends the reply back.
    fn ask(&'static self, session: &Arc<Session>, id: Id, method: &str, params: &Json) {
        let mut questions = session.questions.lock();
        if questions.len() >= MAX_OPEN_QUESTIONS || questions.contains_key(&id) {
            return eprintln!("a request from the server was ignored, since too many are open or its id is in use");
        }
        let (reply, session, key) = (self.daemon.request(method, params), Arc::clone(session), id.clone());
        let task = tokio::spawn(async move {
            let (member, value) = match reply.await {
                Ok(result) => ("result", result),
                Err(Failure::Refused(error)) => ("error", error),
                Err(failure) => ("error", Fault::from(failure).to_rpc()),
            };
            let reply = format!(r#"{{"jsonrpc":"2.0","id":{},"{member}":{value}}}"#, id.to_json());
            self.tell(&session, reply.into()).await;
            session.questions.lock().remove(&id);
        });
        questions.insert(key, task.abort_handle());
    }
}

/// Names the request in `_meta`. The server may not do so itself, or it could put a question to another client.
fn relate(params: &RawValue, request: Option<&Id>) -> Json {
    let mut members: Members = rpc::params(params).unwrap_or_default();
    let mut meta: Members = members.read("_meta").unwrap_or_default();
    if meta.remove(RELATED_REQUEST).is_none() && request.is_none() {
        return params.into();
    }
    meta.0.extend(request.map(|id| (RELATED_REQUEST.into(), id.to_json())));
    members.set("_meta", Json::of(&meta));
    Json::of(&members)
}
