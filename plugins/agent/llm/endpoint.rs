//! HTTP requests to a provider.

use super::failure::{failure, malformed, reported, request_id, retry_after_ms};
use super::settings::Settings;
use plugd_http::{events, explain};
use plugd_sdk::agent::llm::{Failure, code};
use plugd_sdk::{Fault, Result};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::Value;
use std::sync::OnceLock;
use std::time::Duration;
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_LIST_BYTES: usize = 16 << 20;
const MAX_MESSAGE_BYTES: usize = 2000;

pub struct Endpoint {
    pub settings: Settings,
    headers: HeaderMap,
    /// Built at first use, since loading the certificates would slow every start.
    client: OnceLock<reqwest::Result<Client>>,
}

impl Endpoint {
    /// The row's headers override the format's.
    pub fn new(settings: Settings, usual_headers: Vec<(&str, String)>) -> Result<Self> {
        let mut headers = HeaderMap::new();
        let own = settings.config.headers.iter().map(|(name, value)| (name.as_str(), value.clone()));
        for (name, value) in usual_headers.into_iter().chain(own) {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            let invalid = || Fault::new(format!("the header {name:?} holds a character that a header cannot"));
            let (name, mut value) = header.ok_or_else(invalid)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(Self { settings, headers, client: OnceLock::new() })
    }

    /// Gives a response whose body is a stream of events.
    pub async fn post(&self, path: &str, body: Vec<u8>) -> Result<Response, Failure> {
        let request = self.request(Method::POST, path)?.header(CONTENT_TYPE, "application/json");
        let response = self.send(request.headers(self.headers.clone()).body(body)).await?;
        if events::is_stream(&response) {
            return Ok(response);
        }
        let body = read(response, MAX_ERROR_BYTES).await;
        match serde_json::from_slice::<Value>(&body) {
            Ok(answer) if !answer["error"].is_null() => Err(reported(None, &body)),
            _ => Err(malformed("it is not a stream of events; check the base URL")),
        }
    }

    pub async fn get(&self, path: &str) -> Result<Value, Failure> {
        self.json(self.request(Method::GET, path)?.timeout(LOOK_UP_TIMEOUT)).await
    }

    /// Posts JSON, for an answer that comes whole.
    pub async fn exchange(&self, path: &str, body: &Value, timeout: Duration) -> Result<Value, Failure> {
        let request = self.request(Method::POST, path)?.header(CONTENT_TYPE, "application/json");
        self.json(request.body(body.to_string()).timeout(timeout)).await
    }

    async fn json(&self, request: RequestBuilder) -> Result<Value, Failure> {
        let body = read(self.send(request.headers(self.headers.clone())).await?, MAX_LIST_BYTES).await;
        serde_json::from_slice(&body).map_err(|_| malformed("it is not JSON; check the base URL"))
    }

    /// Makes a failure fit to be shown and stored.
    pub fn publish(&self, failure: Failure) -> Failure {
        let Settings { provider, key_variable, .. } = &self.settings;
        let clean = |text: &str| {
            let text = self.settings.hide_secrets(text);
            text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].replace(char::is_control, " ")
        };
        let advice = match failure.status {
            Some(401) => format!(" (check {key_variable}, or the key that was entered in `plugd web`)"),
            Some(404) => " (check the model's name and the base URL)".into(),
            Some(300..=399) => " (no redirect is followed, so give the final address as the base URL)".into(),
            _ => String::new(),
        };
        let message = format!("{provider}: {}{advice}", clean(&failure.message));
        Failure { message, request_id: failure.request_id.as_deref().map(clean), ..failure }
    }

    /// `path` is added to the base URL, and may have a query.
    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Failure> {
        let base = self.settings.base.as_ref().map_err(|needs| failure(code::AUTH, needs))?;
        let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
        let mut url = base.clone();
        url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
        url.set_query(base.query().or(query));
        let client = self.client.get_or_init(|| self.build(base)).as_ref();
        Ok(client.map_err(|error| failure(code::TRANSPORT, explain(error)))?.request(method, url))
    }

    fn build(&self, base: &Url) -> reqwest::Result<Client> {
        let silence = Duration::from_millis(self.settings.config.silence_ms);
        let client =
            plugd_http::client(base.scheme() == "https").connect_timeout(CONNECT_TIMEOUT).read_timeout(silence);
        let is_local = match base.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if is_local { client.no_proxy() } else { client }.build()
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let response = request.send().await.map_err(|error| {
            // The rest of the URL may hold a password.
            let server = error.url().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
            failure(code::TRANSPORT, format!("no answer from {server}: {}", explain(error.without_url())))
        })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers());
        let (request_id, provider_retry_after_ms) = (request_id(headers), retry_after_ms(headers));
        let failure = reported(Some(status), &read(response, MAX_ERROR_BYTES).await);
        Err(Failure { request_id, provider_retry_after_ms, ..failure })
    }
}

/// As much of a body as arrives, up to about `limit`.
async fn read(mut response: Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    body
}
