//! Checking a request, and accepting its delivery.

use super::Webhooks;
use super::config::Route;
use super::ledger::{Mark, Pending, key};
use hmac::{Hmac, KeyInit, Mac};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ALLOW, CONTENT_TYPE};
use hyper::{Method, Request, Response, StatusCode};
use jiff::Timestamp;
use plugd_sdk::agent::agents::{AGENTS, Create, Status};
use plugd_sdk::{Fault, Level};
use serde_json::{Value, json};
use sha2::Sha256;
use std::time::Duration;

enum Refusal {
    Request(StatusCode, &'static str),
    /// The cause is for the operator, and not for the sender.
    Failure(Fault),
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Failure(fault)
    }
}

type Result<T> = std::result::Result<T, Refusal>;

/// The comparison takes constant time.
fn is_signed(secret: &str, body: &[u8], header: &str) -> bool {
    let digits = header.strip_prefix("sha256=").unwrap_or_default().chars().map(|digit| digit.to_digit(16));
    let Some(digits) = digits.collect::<Option<Vec<u32>>>().filter(|it| it.len() == 64) else { return false };
    let signature: Vec<u8> = digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect();
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("a key may have any length");
    mac.chain_update(body).verify_slice(&signature).is_ok()
}

/// The content type is not signed, so the body alone decides.
fn payload_of(body: &[u8]) -> Option<Value> {
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).ok().or_else(|| {
        let (_, json) = url::form_urlencoded::parse(body).find(|(name, _)| name == "payload")?;
        serde_json::from_str(&json).ok()
    })
}

impl Webhooks {
    pub async fn respond(&self, request: Request<Incoming>) -> Response<String> {
        let (status, body) = match self.receive(request).await {
            Ok(answer) => answer,
            Err(Refusal::Request(status, reason)) => (status, json!({"error": reason})),
            Err(Refusal::Failure(fault)) => {
                self.context.log(Level::Warn, format!("a delivery was not accepted: {fault}"));
                (StatusCode::SERVICE_UNAVAILABLE, json!({"error": "it could not be started; deliver it again"}))
            }
        };
        let response = Response::builder().status(status).header(CONTENT_TYPE, "application/json");
        response.header(ALLOW, "POST").body(body.to_string()).expect("the headers are valid")
    }

    async fn receive(&self, request: Request<Incoming>) -> Result<(StatusCode, Value)> {
        let (head, body) = request.into_parts();
        let header = |name: &str| head.headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let route = self.config.routes.iter().find(|route| route.path == head.uri.path());
        let route = route.ok_or(Refusal::Request(StatusCode::NOT_FOUND, "no route has this path"))?;
        if head.method != Method::POST {
            return Err(Refusal::Request(StatusCode::METHOD_NOT_ALLOWED, "a delivery is a POST"));
        }
        let body = self.read(body).await?;
        if !is_signed(&route.secret, &body, header("x-hub-signature-256")) {
            return Err(Refusal::Request(StatusCode::UNAUTHORIZED, "X-Hub-Signature-256 is missing or wrong"));
        }
        let malformed = "the body is neither JSON nor a form with JSON in `payload`";
        let payload = payload_of(&body).ok_or(Refusal::Request(StatusCode::BAD_REQUEST, malformed))?;
        let (event, id, path) = (header("x-github-event"), header("x-github-delivery"), route.path.as_bytes());
        let mut keys = vec![key(&[path, b"body", &body])];
        if event == "ping" || route.events.as_ref().is_some_and(|wanted| !wanted.iter().any(|it| it == event)) {
            // The event is not signed either, so this body must not come back as another.
            self.ledger.lock().await.ignore(&keys[0], event)?;
            return Ok((StatusCode::OK, json!({"ignored": event})));
        }
        keys.extend((!id.is_empty()).then(|| key(&[path, b"id", id.as_bytes()])));
        let prompt = route.prompt.fill(&json!({"event": event, "delivery": id, "payload": payload}));
        Ok((StatusCode::ACCEPTED, json!({"session": self.accept(route, event, keys, prompt).await?})))
    }

    async fn read(&self, body: Incoming) -> Result<Bytes> {
        let too_large = Refusal::Request(StatusCode::PAYLOAD_TOO_LARGE, "the body is over maxBodyBytes");
        if body.size_hint().lower() > self.config.max_body_bytes as u64 {
            return Err(too_large);
        }
        let reading = Limited::new(body, self.config.max_body_bytes).collect();
        match tokio::time::timeout(Duration::from_millis(self.config.read_timeout_ms.get()), reading).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large),
            Ok(Err(_)) => Err(Refusal::Request(StatusCode::BAD_REQUEST, "the body was cut short")),
            Err(_) => Err(Refusal::Request(StatusCode::REQUEST_TIMEOUT, "the body came too slowly")),
        }
    }

    /// Gives its session, once the delivery is on the disk.
    async fn accept(&self, route: &Route, event: &str, keys: Vec<String>, prompt: String) -> Result<String> {
        let mut ledger = self.ledger.lock().await;
        for key in &keys {
            if ledger.recall(key)?.is_some_and(|mark| mark != Mark::IgnoredEvent(event.into())) {
                return Err(Refusal::Request(StatusCode::CONFLICT, "this has been delivered before"));
            }
        }
        if ledger.pending.len() >= self.config.max_pending.get() {
            return Err(Refusal::Request(StatusCode::TOO_MANY_REQUESTS, "too many deliveries wait; try again later"));
        }
        let create = Create { preset: Some(route.preset.clone()), model: route.model.clone(), ..Create::default() };
        let session = self.context.call::<Status>(AGENTS, "create", create).await?.header.id;
        ledger.add(Pending { keys, received: Timestamp::now(), session: session.clone(), prompt })?;
        self.accepted.notify_one();
        Ok(session)
    }
}
