//! HTTP requests to the server, with the row's headers and the login's token.

use super::bridge::Request;
use super::oauth::Tokens;
use super::settings::Settings;
use super::trouble::{Outcome, Trouble};
use crate::mcp::headers;
use bytes::Bytes;
use plugd_http::{events, explain};
use plugd_proto::rpc::Id;
use plugd_proto::{Code, Json, Members};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue, WWW_AUTHENTICATE};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, Method, Response, StatusCode, Url};
use serde::Serialize;
use std::time::Duration;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a connection is silent before the kernel checks that the other end is still there.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const MAX_IDLE_CONNECTIONS: usize = 64;
const MAX_REDIRECTS: usize = 5;

pub(super) struct Endpoint {
    pub url: Url,
    pub max_frame: usize,
    /// None if the row gives its own authorization.
    pub tokens: Option<Tokens>,
    client: Client,
}

/// A JSON-RPC request or, without an id, a notification.
pub(super) fn message(id: Option<&Id>, method: &str, params: &(impl Serialize + ?Sized)) -> Bytes {
    let id = id.map(|id| format!(r#""id":{},"#, id.to_json())).unwrap_or_default();
    format!(r#"{{"jsonrpc":"2.0",{id}"method":{},"params":{}}}"#, Json::of(method), Json::of(params)).into()
}

impl Endpoint {
    pub fn new(Settings { row, server, max_frame }: Settings) -> Result<Self, String> {
        let url = server.address()?;
        let client = plugd_http::client(url.scheme() != "http")
            .default_headers(server.header_map()?)
            .redirect(Policy::custom(redirect))
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_nodelay(true)
            .tcp_keepalive(KEEP_ALIVE)
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS);
        let tokens = (!server.has_authorization()).then(|| Tokens::new(&row, server)).transpose()?;
        Ok(Self { url, max_frame, tokens, client: client.build().map_err(explain)? })
    }

    /// Posts a request. One that changes nothing gets a second try if its connection closes before any response.
    pub async fn request(&self, headers: &HeaderMap, request: &Request) -> Outcome<Response> {
        let post = || self.post(&self.url, headers.clone(), request.body());
        match post().await {
            Err(trouble) if trouble.is(Code::PluginCrashed) && request.is_repeatable() => post().await,
            outcome => outcome,
        }
    }

    pub async fn post(&self, url: &Url, mut headers: HeaderMap, body: Bytes) -> Outcome<Response> {
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.send(Method::POST, url, headers, body).await
    }

    pub async fn open_stream(&self, mut headers: HeaderMap) -> Outcome<Response> {
        headers.insert(ACCEPT, HeaderValue::from_static(events::MEDIA_TYPE));
        let response = self.send(Method::GET, &self.url, headers, Bytes::new()).await?;
        let not_a_stream = Code::InvalidFrame.fault("the server answered with something other than events");
        events::is_stream(&response).then_some(response).ok_or(Trouble::Failed(not_a_stream))
    }

    /// Gives only a response whose status is a success.
    pub async fn send(&self, method: Method, url: &Url, headers: HeaderMap, body: Bytes) -> Outcome<Response> {
        let attempt = async |token: Option<&str>| {
            let request = self.client.request(method.clone(), url.clone()).headers(headers.clone());
            let request = if body.is_empty() { request } else { request.body(body.clone()) };
            token.into_iter().fold(request, |request, token| request.bearer_auth(token)).send().await.map_err(broken)
        };
        let Some(tokens) = &self.tokens else {
            return self.judge(attempt(None).await?, &headers).await;
        };
        let token = tokens.current().await?;
        let mut response = attempt(token.as_deref()).await?;
        if matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            let is_invalid = response.status() == StatusCode::UNAUTHORIZED;
            if let Some(better) = tokens.replace(token, is_invalid).await? {
                response = attempt(Some(&better)).await?;
            }
            if let Some(trouble) = tokens.demand(response.status(), &challenge(&response)).await {
                return Err(trouble);
            }
        }
        self.judge(response, &headers).await
    }

    async fn judge(&self, response: Response, sent: &HeaderMap) -> Outcome<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if status == StatusCode::UNAUTHORIZED {
            return Err(Trouble::Unavailable(format!("the server refused the row's credentials with HTTP {status}")));
        }
        let body = self.read(response).await.unwrap_or_default();
        let error = serde_json::from_slice::<Members>(&body).ok().and_then(|mut reply| reply.remove("error"));
        let error = error.filter(|error| error.decode::<Members>().is_ok_and(|it| it.read::<i64>("code").is_some()));
        // The specification says 404, but the official examples, and the servers copied from them, answer 400.
        let is_about_session = || String::from_utf8_lossy(&body).to_lowercase().contains("session");
        let has_expired = status == StatusCode::NOT_FOUND || status == StatusCode::BAD_REQUEST && is_about_session();
        match has_expired && sent.contains_key(headers::SESSION) {
            true => Err(Trouble::SessionExpired),
            false => Err(Trouble::Status(status, error)),
        }
    }

    pub async fn read(&self, mut response: Response) -> Outcome<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if body.len() + chunk.len() > self.max_frame {
                return Err(Trouble::too_large(self.max_frame));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

/// Another origin must see no header and no argument, and the other statuses would turn a POST into a GET.
fn redirect(attempt: Attempt) -> reqwest::redirect::Action {
    let keeps_method = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let stays = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if keeps_method && stays && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

fn challenge(response: &Response) -> String {
    let values = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    values.collect::<Vec<_>>().join(", ")
}

fn broken(error: reqwest::Error) -> Trouble {
    let never_sent = error.is_connect();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    // The outer ones name layers of the client, and the URL with its secrets.
    let cause = causes.skip(1).last().map(ToString::to_string).unwrap_or_else(|| explain(error.without_url()));
    if never_sent { Trouble::Unavailable(format!("cannot reach the server: {cause}")) } else { Trouble::lost(cause) }
}
