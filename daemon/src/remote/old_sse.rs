//! The HTTP+SSE transport of 2024-11-05: one stream carries everything from the server, and says where to post.

use super::bridge::{Bridge, Request};
use super::endpoint::Endpoint;
use super::inbound::Source;
use super::legacy::Session;
use super::trouble::{Outcome, Trouble};
use parking_lot::Mutex;
use plugd_http::events::{Bookmark, Events};
use plugd_proto::Json;
use plugd_proto::rpc::Id;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{SetOnce, oneshot};

const ANNOUNCEMENT_WAIT: Duration = Duration::from_secs(20);

/// Where requests go, and who waits for the answers.
pub(super) struct Mailbox {
    pub url: Url,
    waiting: Mutex<HashMap<Id, oneshot::Sender<Outcome>>>,
    /// Why the stream is over.
    ending: SetOnce<String>,
}

impl Mailbox {
    pub async fn request(&self, endpoint: &Endpoint, request: &Request) -> Outcome {
        struct Waiting<'a>(&'a Mailbox, &'a Id);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.waiting.lock().remove(self.1);
            }
        }
        if let Some(cause) = self.ending.get() {
            return Err(Trouble::Unavailable(cause.clone()));
        }
        let (sender, answer) = oneshot::channel();
        self.waiting.lock().insert(request.id.clone(), sender);
        let _waiting = Waiting(self, &request.id);
        let response = match endpoint.post(&self.url, HeaderMap::new(), request.body()).await {
            // The session is the stream, so only a new bridge gets another, and no earlier request will be answered.
            Err(Trouble::Status(StatusCode::NOT_FOUND, _)) => {
                let cause = Trouble::SessionExpired.to_string();
                let _ = self.ending.set(cause.clone());
                return Err(Trouble::Unavailable(cause));
            }
            outcome => outcome?,
        };
        let _ = endpoint.read(response).await;
        tokio::select! {
            biased;
            Ok(outcome) = answer => outcome,
            cause = self.ending.wait() => Err(Trouble::Failed(plugd_proto::Code::PluginCrashed.fault(cause))),
        }
    }

    pub fn settle(&self, id: &Id, outcome: Outcome) {
        if let Some(sender) = self.waiting.lock().remove(id) {
            let _ = sender.send(outcome);
        }
    }
}

impl Bridge {
    /// Opens the stream, and reads where to post.
    pub(super) async fn open_mailbox(&self) -> Outcome<(Mailbox, Events)> {
        let opening = async {
            let response = self.endpoint.open_stream(HeaderMap::new()).await?;
            let base = response.url().clone();
            let mut events = Events::new(response, self.endpoint.max_frame, Bookmark::default());
            let event = events.next().await?.ok().filter(|event| event.name == b"endpoint");
            Ok(event.and_then(|event| base.join(str::from_utf8(&event.data).ok()?).ok()).map(|url| (url, events)))
        };
        let opened = tokio::time::timeout(ANNOUNCEMENT_WAIT, opening).await.unwrap_or(Outcome::Ok(None))?;
        let unusable = |cause: &str| Trouble::Unavailable(format!("the server's stream {cause}"));
        let (mut url, events) = opened.ok_or_else(|| unusable("does not say where to post; try `type: http`"))?;
        let own = &self.endpoint.url;
        if url.origin() != own.origin() {
            return Err(unusable("says to post to another origin, which must not get the row's credentials"));
        }
        let _ = (url.set_username(own.username()), url.set_password(own.password()));
        Ok((Mailbox { url, waiting: Mutex::default(), ending: SetOnce::new() }, events))
    }

    pub(super) async fn greet_over_old_sse(
        &'static self,
        (mailbox, mut events): (Mailbox, Events),
        request: &Request,
    ) -> Outcome<(Arc<Session>, Json)> {
        let mailbox = Arc::new(mailbox);
        let session = Arc::new(Session { mailbox: Some(Arc::clone(&mailbox)), ..Session::default() });
        let listening = Arc::clone(&session);
        tokio::spawn(async move {
            let ending = self.relay(&mut events, Source { session: Some(&listening), request: None }).await;
            let cause = ending.map_or_else(|trouble| trouble.to_string(), |ending| ending.err().unwrap_or_default());
            let cause = format!("the server's stream of events was lost: {cause}");
            self.give_up(&cause);
            let _ = mailbox.ending.set(cause);
        });
        let result = self.request_in(&session, request).await?;
        Ok((session, result))
    }
}
