//! Which models a server has, and how much each of them can read.

use super::endpoint::Endpoint;
use super::failure::malformed;
use super::known;
use parking_lot::Mutex;
use plugd_sdk::agent::llm::{Description, Failure};
use serde_json::Value;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A local server may come back with another model.
const FRESH_FOR: Duration = Duration::from_secs(30);
/// Where vLLM, llama.cpp, Anthropic and some gateways put a context window in their lists.
const WINDOW_FIELDS: [&str; 5] =
    ["/max_model_len", "/meta/n_ctx", "/max_input_tokens", "/context_length", "/context_window"];

pub struct Listed {
    pub name: String,
    context_window: Option<u64>,
}

type Listing = Result<Arc<[Listed]>, Failure>;

pub struct Catalog {
    path: String,
    latest: Mutex<Option<(Instant, Arc<[Listed]>)>>,
}

impl Catalog {
    pub fn new(path: String) -> Self {
        Self { path, latest: Mutex::default() }
    }

    pub async fn list(&self, endpoint: &Endpoint) -> Listing {
        if let Some((_, models)) = self.latest.lock().as_ref().filter(|(time, _)| time.elapsed() < FRESH_FOR) {
            return Ok(Arc::clone(models));
        }
        let listed = |entry: &Value| {
            let window = |field: &&str| entry.pointer(field)?.as_u64().filter(|tokens| *tokens > 0);
            Some(Listed { name: entry["id"].as_str()?.into(), context_window: WINDOW_FIELDS.iter().find_map(window) })
        };
        let answer = endpoint.get(&self.path).await?;
        let models: Arc<[Listed]> = answer["data"].as_array().into_iter().flatten().filter_map(listed).collect();
        if models.is_empty() {
            return Err(malformed("it lists no model"));
        }
        *self.latest.lock() = Some((Instant::now(), Arc::clone(&models)));
        Ok(models)
    }

    /// Asks the server only if it is not the provider's own, and the row leaves something open.
    pub async fn describe(&self, endpoint: &Endpoint, wanted: Option<String>) -> Description {
        let settings = &endpoint.settings;
        let (wanted, usual) = (wanted.or(settings.config.model.clone()), settings.known.map(|known| known.model));
        let described = |model: Option<&str>, listed_window: Option<u64>, needs| Description {
            needs,
            model: model.map(Into::into),
            context_window: settings.config.context_window.or(listed_window).or(model.and_then(known::context_window)),
        };
        let is_settled = wanted.is_some() && settings.config.context_window.is_some();
        if settings.base.is_err() || settings.is_usual_server || is_settled {
            return described(wanted.as_deref().or(usual), None, settings.base.clone().err());
        }
        let listing = self.list(endpoint).await;
        let models = listing.as_deref().unwrap_or_default();
        let find = |name: &str| models.iter().find(|model| model.name == name);
        let found = match &wanted {
            // In `openai/gpt-oss-20b`, what looked like the provider is part of the name.
            Some(name) => find(name).or_else(|| find(&format!("{}/{name}", settings.provider))),
            None => usual.and_then(find).or_else(|| models.iter().find(|model| !model.name.contains("embed"))),
        };
        // With a key and no list, it is most likely a gateway to the provider.
        match (found, wanted.as_deref().or(usual.filter(|_| settings.key.is_some()))) {
            (Some(model), _) => described(Some(&model.name), model.context_window, None),
            (None, Some(model)) => described(Some(model), None, None),
            (None, None) => {
                let cause = listing.err().map(|failure| format!(" ({})", endpoint.publish(failure).message));
                described(None, None, Some(format!("start its server, or name a model{}", cause.unwrap_or_default())))
            }
        }
    }
}
