//! An adapter's config, joined with its environment.

use super::known::{PROVIDERS, Provider};
use plugd_sdk::{Fault, Result};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use url::Url;

/// The fields of a request that are the conversation, or that the reading of its reply depends on.
const OWN_FIELDS: [&str; 6] = ["model", "system", "messages", "tools", "stream", "n"];

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// It provides `llm/PROVIDER`, and reads `PROVIDER_API_KEY` and `PROVIDER_BASE_URL` from the row's `env`.
    #[schemars(regex(pattern = r"^[A-Za-z][A-Za-z0-9._-]*$"))]
    pub provider: Option<String>,
    pub base_url: Option<String>,
    /// The model to use when none is named.
    pub model: Option<String>,
    #[schemars(range(min = 1))]
    pub context_window: Option<u64>,
    /// The most tokens in a reply.
    #[schemars(range(min = 1))]
    pub max_tokens: Option<u64>,
    /// `false` sends a note in place of each image.
    pub images: Option<bool>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// More fields for each request. `null` leaves one out.
    #[serde(default)]
    pub body: Map<String, Value>,
    /// How long the server may send nothing.
    #[serde(default = "usual_silence_ms")]
    #[schemars(range(min = 1, max = 86_400_000))]
    pub silence_ms: u64,
}

fn usual_silence_ms() -> u64 {
    300_000
}

pub struct Settings {
    pub config: Config,
    pub provider: String,
    pub known: Option<&'static Provider>,
    pub key: Option<String>,
    pub key_variable: String,
    /// The base URL, or what a person must do first. A bad variable is no reason to fail the row.
    pub base: Result<Url, String>,
    /// Whether requests go to the provider itself.
    pub is_usual_server: bool,
}

impl Settings {
    pub fn new(config: Config, usual_provider: &str) -> Result<Self> {
        if let Some(field) = OWN_FIELDS.iter().find(|field| config.body.contains_key(**field)) {
            return Err(Fault::new(format!("body cannot set {field:?}, which the adapter writes")));
        }
        let provider = config.provider.clone().unwrap_or(usual_provider.into());
        let known = PROVIDERS.iter().find(|known| known.name == provider);
        let stem = provider.to_uppercase().replace(['.', '-'], "_");
        let (key_variable, url_variable) = (format!("{stem}_API_KEY"), format!("{stem}_BASE_URL"));
        let filled = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let read = |name: &str| filled(std::env::var(name).ok());
        let (key, given) = (read(&key_variable), filled(config.base_url.clone()).or(read(&url_variable)));
        // A stored key goes only to the server that it was entered for, and no other key goes to a stored address.
        let stored = |what: &str| read(&format!("{stem}_STORED_{what}")).filter(|_| key.is_none());
        let (stored_key, stored_url, usual) = (stored("KEY"), stored("URL"), known.map(|known| known.base_url));
        let entered_for = stored_url.as_deref().or(usual);
        let url = given.as_deref().or(entered_for).and_then(|url| Url::parse(url).ok());
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let is_at = |server: Option<&str>| {
            let server = server.and_then(|server| Url::parse(server).ok());
            url.as_ref().zip(server).is_some_and(|(url, server)| url.origin() == server.origin())
        };
        let (key, is_usual_server) = (key.or(stored_key.filter(|_| is_at(entered_for))), is_at(usual));
        let base = match (url, &key) {
            (None, _) => Err(format!("set {url_variable} or the row's baseUrl to a whole http or https URL")),
            (_, None) if is_usual_server => Err(format!("set {key_variable}, or enter a key in `plugd web`")),
            (_, Some(key)) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(format!("set {key_variable} again: it holds a space or a character that no key has"))
            }
            (Some(url), _) => Ok(url),
        };
        Ok(Self { config, provider, known, key, key_variable, base, is_usual_server })
    }

    /// A request's fields: the adapter's `usual` ones, overridden by the row's, and those by what the caller `asked`.
    pub fn fields(&self, usual: Value, asked: Value) -> Map<String, Value> {
        let members = |object| if let Value::Object(members) = object { members } else { Map::new() };
        let mut fields = members(usual);
        fields.extend(self.config.body.clone());
        fields.extend(members(asked).into_iter().filter(|(_, value)| !value.is_null()));
        fields.retain(|_, value| !value.is_null());
        fields
    }

    /// Takes out of a server's words whatever it may have echoed of the credentials.
    pub fn hide_secrets(&self, text: &str) -> String {
        let in_headers = self.config.headers.values().filter_map(|value| value.split_whitespace().next_back());
        let secrets = self.key.as_deref().into_iter().chain(in_headers);
        let secrets = secrets.chain(self.base.as_ref().ok().and_then(Url::password));
        // Shorter ones occur by chance.
        secrets.filter(|secret| secret.len() >= 4).fold(text.into(), |text, secret| text.replace(secret, "[hidden]"))
    }
}
