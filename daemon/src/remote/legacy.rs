//! The revisions with a handshake: sessions, the stream of what comes unasked, and starting over when a session expires.

use super::bridge::{Bridge, Request};
use super::endpoint::message;
use super::inbound::Source;
use super::old_sse::Mailbox;
use super::settings::Transport;
use super::trouble::{Outcome, Trouble};
use crate::mcp::headers;
use bytes::Bytes;
use parking_lot::Mutex;
use plugd_http::events::{Bookmark, Events};
use plugd_proto::rpc::{Id, Lane};
use plugd_proto::wire::Empty;
use plugd_proto::{Json, Members};
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// Before a stream is taken up again, unless the server has said how long to wait.
const USUAL_RETRY: Duration = Duration::from_secs(1);
const SHORTEST_RETRY: Duration = Duration::from_millis(10);
/// A call that is running is worth this many tries to get its stream back.
const RESUME_ATTEMPTS: usize = 3;
/// For a message that needs no answer to be accepted, and for a session to be replaced.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Sessions {
    pub current: Option<Arc<Session>>,
    /// The answer to `initialize`, if discovery has shown that it is of no use.
    pub refusal: Option<Json>,
}

#[derive(Default)]
pub(super) struct Session {
    /// The session's id and its revision, as far as they are known.
    pub headers: HeaderMap,
    /// Only for the old transport.
    pub mailbox: Option<Arc<Mailbox>>,
    /// The server's requests that the daemon has yet to answer.
    pub questions: Mutex<HashMap<Id, AbortHandle>>,
    /// The params of `initialize`.
    pub hello: Json,
    /// The subscriptions, by URI, and the log level.
    pub wishes: Mutex<BTreeMap<Option<String>, Request>>,
    pub replaced: CancellationToken,
}

impl Session {
    pub fn settle(&self, id: &Id, outcome: Outcome) {
        if let Some(mailbox) = &self.mailbox {
            mailbox.settle(id, outcome);
        }
    }

    /// Keeps what a successor must be told, from a request that has succeeded.
    fn remember(&self, request: &Request) {
        let uri = || request.params.decode::<Members>().unwrap_or_default().read("uri").or(Some(String::new()));
        match &*request.method {
            "logging/setLevel" => self.wishes.lock().insert(None, request.clone()),
            "resources/subscribe" => self.wishes.lock().insert(uri(), request.clone()),
            "resources/unsubscribe" => self.wishes.lock().remove(&uri()),
            _ => None,
        };
    }
}

impl Bridge {
    pub(super) async fn initialize(&'static self, request: &Request) -> Outcome {
        let mut sessions = self.sessions.write().await;
        if let Some(refusal) = &sessions.refusal {
            return Err(Trouble::Error(refusal.clone()));
        }
        let (session, result) = match self.transport {
            Some(Transport::OldSse) => self.greet_over_old_sse(self.open_mailbox().await?, request).await?,
            Some(Transport::Streamable) => self.greet(request).await?,
            None => match self.greet(request).await {
                Err(first @ Trouble::Status(status, _)) if matches!(status.as_u16(), 400 | 404 | 405) => {
                    let opened = self.open_mailbox().await.map_err(|it| if it.is_barred() { it } else { first })?;
                    self.greet_over_old_sse(opened, request).await?
                }
                outcome => outcome?,
            },
        };
        sessions.current = Some(session);
        Ok(result)
    }

    async fn greet(&'static self, request: &Request) -> Outcome<(Arc<Session>, Json)> {
        let response = self.endpoint.request(&HeaderMap::new(), request).await?;
        let mut headers = HeaderMap::new();
        if let Some(id) = response.headers().get(headers::SESSION) {
            headers.insert(headers::SESSION, id.clone());
        }
        let opening = Arc::new(Session { headers: headers.clone(), ..Session::default() });
        let result = self.answer(response, Source { session: Some(&opening), request: Some(&request.id) }).await?;
        let version = result.decode::<Members>().ok().and_then(|it| it.read::<String>("protocolVersion"));
        if let Some(Ok(version)) = version.map(HeaderValue::try_from) {
            headers.insert(headers::PROTOCOL_VERSION, version);
        }
        Ok((Arc::new(Session { headers, hello: request.params.clone(), ..Session::default() }), result))
    }

    pub(super) async fn initialized(&'static self) {
        if let Some(session) = &self.sessions.write().await.current {
            self.begin(session).await;
        }
    }

    async fn begin(&'static self, session: &Arc<Session>) {
        self.tell(session, message(None, "notifications/initialized", &Empty {})).await;
        if session.mailbox.is_none() {
            self.spawn_listener(Arc::clone(session));
        }
    }

    pub(super) async fn legacy(&'static self, request: &Request) -> Outcome {
        let session = self.session().await?;
        match self.request_in(&session, request).await {
            Err(Trouble::SessionExpired) => {
                self.replace(session).await;
                self.request_in(&self.session().await?, request).await
            }
            outcome => outcome,
        }
    }

    async fn session(&self) -> Outcome<Arc<Session>> {
        let missing = || Trouble::Failed(plugd_proto::Fault::new("there has been no handshake with the server"));
        self.sessions.read().await.current.clone().ok_or_else(missing)
    }

    pub(super) async fn request_in(&'static self, session: &Arc<Session>, request: &Request) -> Outcome {
        if let Some(mailbox) = &session.mailbox {
            return mailbox.request(&self.endpoint, request).await;
        }
        let response = self.endpoint.request(&session.headers, request).await?;
        let result = self.answer(response, Source { session: Some(session), request: Some(&request.id) }).await?;
        session.remember(request);
        Ok(result)
    }

    pub(super) async fn cancel(&self, request: &Request) {
        if request.method != "initialize" {
            let params = BTreeMap::from([("requestId", request.id.to_json())]);
            self.notify(message(None, "notifications/cancelled", &params)).await;
        }
    }

    pub(super) async fn notify(&self, notification: Bytes) {
        if let Ok(session) = self.session().await {
            self.tell(&session, notification).await;
        }
    }

    /// Sends a notification or a reply. One that is meant for an expired session has lost its meaning.
    pub(super) async fn tell(&self, session: &Session, body: Bytes) {
        let url = session.mailbox.as_ref().map_or(&self.endpoint.url, |mailbox| &mailbox.url);
        match timeout(PATIENCE, self.endpoint.post(url, session.headers.clone(), body)).await {
            Ok(Ok(_) | Err(Trouble::SessionExpired)) => {}
            Ok(Err(trouble @ Trouble::Unavailable(_))) => self.give_up(trouble),
            Ok(Err(trouble)) => eprintln!("a message was not delivered: {trouble}"),
            Err(_) => eprintln!("the server did not accept a message within {PATIENCE:?}"),
        }
    }

    /// Opens a session in place of one that has expired, unless another request has seen to that.
    async fn replace(&'static self, expired: Arc<Session>) {
        // In a task of its own, so that a cancelled call cannot leave it half done.
        let _ = tokio::spawn(async move {
            let mut sessions = self.sessions.write().await;
            if expired.replaced.is_cancelled() {
                return;
            }
            expired.replaced.cancel();
            expired.questions.lock().drain().for_each(|(_, question)| question.abort());
            match timeout(PATIENCE, self.succeed(&expired)).await.unwrap_or(Err(Trouble::lost("it took too long"))) {
                Ok(session) => sessions.current = Some(session),
                Err(trouble) => self.give_up(format!("the session expired, and no new one could be had: {trouble}")),
            }
        })
        .await;
    }

    async fn succeed(&'static self, expired: &Session) -> Outcome<Arc<Session>> {
        eprintln!("the session has expired, so a new one is being opened");
        let (session, result) = self.greet(&Request::own("initialize", expired.hello.clone())).await?;
        self.begin(&session).await;
        let wishes = expired.wishes.lock().clone();
        for wish in wishes.into_values() {
            if let Err(trouble) = self.request_in(&session, &Request::own(&wish.method, wish.params)).await {
                eprintln!("{} failed in the new session: {trouble}", wish.method);
            }
        }
        // Sessions are mostly lost to a new version of the server.
        let offers: Members = result.decode::<Members>().unwrap_or_default().read("capabilities").unwrap_or_default();
        for list in ["tools", "prompts", "resources"].into_iter().filter(|list| offers.get(list).is_some()) {
            self.daemon.notify(Lane::Reserve, &format!("notifications/{list}/list_changed"), &Empty {});
        }
        Ok(session)
    }

    fn spawn_listener(&'static self, session: Arc<Session>) {
        tokio::spawn(async move {
            match session.replaced.run_until_cancelled(self.listen(&session)).await {
                Some(Err(Trouble::SessionExpired)) => self.replace(session).await,
                Some(Err(trouble)) => self.give_up(format!("the server's stream of events was lost: {trouble}")),
                Some(Ok(())) | None => {}
            }
        });
    }

    /// Relays what the server sends unasked. Returns at once if it offers no stream for that.
    async fn listen(&'static self, session: &Arc<Session>) -> Outcome<()> {
        let mut events = match self.open(session, Bookmark::default()).await {
            Ok(events) => events,
            // A server that has no route for GET says 404.
            Err(Trouble::Status(StatusCode::METHOD_NOT_ALLOWED, _) | Trouble::SessionExpired) => return Ok(()),
            Err(trouble) => {
                eprintln!("changes will go unannounced, since there is no stream of events: {trouble}");
                return Ok(());
            }
        };
        loop {
            let _ = self.relay(&mut events, Source { session: Some(session), request: None }).await?;
            events = self.resume(session, events.bookmark()).await?;
        }
    }

    pub(super) async fn resume(&self, session: &Session, bookmark: Bookmark) -> Outcome<Events> {
        let mut attempts = 0;
        loop {
            sleep(bookmark.retry.unwrap_or(USUAL_RETRY).max(SHORTEST_RETRY)).await;
            attempts += 1;
            match self.open(session, bookmark.clone()).await {
                Err(trouble) if attempts < RESUME_ATTEMPTS && !matches!(trouble, Trouble::SessionExpired) => {}
                outcome => return outcome,
            }
        }
    }

    async fn open(&self, session: &Session, bookmark: Bookmark) -> Outcome<Events> {
        let mut headers = session.headers.clone();
        if let Some(id) = &bookmark.id {
            headers.insert("last-event-id", id.clone());
        }
        Ok(Events::new(self.endpoint.open_stream(headers).await?, self.endpoint.max_frame, bookmark))
    }

    pub(super) async fn end_session(&self) {
        let Ok(session) = self.session().await else { return };
        session.replaced.cancel();
        if session.headers.contains_key(headers::SESSION) {
            let _ = self.endpoint.send(Method::DELETE, &self.endpoint.url, session.headers.clone(), Bytes::new()).await;
        }
    }
}
