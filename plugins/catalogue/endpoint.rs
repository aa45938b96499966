//! Reading a catalogue's JSON, within a limit of size.

use super::{failed, one_line};
use crate::web::http::{self, request_failed, web_url};
use plugd_sdk::Result;
use reqwest::Client;
use reqwest::header::ACCEPT;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

const MAX_REPLY_BYTES: usize = 4 << 20;

pub struct Endpoint {
    client: Client,
    base: Url,
}

impl Endpoint {
    pub fn new(base: &str) -> Result<Self> {
        let base = web_url(base, None)?;
        Ok(Self { client: http::client(base.scheme() == "https").build().map_err(request_failed)?, base })
    }

    /// Each part of `path` stays one segment.
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T> {
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| failed("its address can have no path"))?.pop_if_empty().extend(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let response = self.client.get(url).header(ACCEPT, "application/json").send().await.map_err(request_failed)?;
        let (status, body) = (response.status(), http::read(response, MAX_REPLY_BYTES).await?);
        if !status.is_success() {
            let reply: Value = serde_json::from_slice(&body.bytes).unwrap_or_default();
            let cause = reply["error"].as_str().or(reply["detail"].as_str());
            let cause = cause.map(|cause| format!(": {}", one_line(cause))).unwrap_or_default();
            return Err(failed(format!("it answered {status}{cause}")));
        }
        if body.truncated {
            return Err(failed(format!("its reply is over {MAX_REPLY_BYTES} bytes")));
        }
        serde_json::from_slice(&body.bytes).map_err(|error| failed(format!("its reply is not a catalogue's: {error}")))
    }
}
