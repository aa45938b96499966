//! An OpenAI-compatible embeddings endpoint, and its vectors.

use crate::agent::llm::endpoint::Endpoint;
use crate::agent::llm::settings::Settings;
use plugd_sdk::agent::llm::Failure;
use plugd_sdk::{Fault, Result};
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// Such as `http://localhost:11434/v1`. The key, if it needs one, is `EMBEDDINGS_API_KEY` in the row's `env`.
    base_url: String,
    model: String,
    /// The least cosine similarity that counts as a match. Models differ in what they give to unrelated texts.
    #[serde(default = "usual_min_similarity")]
    #[schemars(range(min = 0, max = 1))]
    pub min_similarity: f64,
}

fn usual_min_similarity() -> f64 {
    0.3
}

/// A signed byte for each dimension, which is exact enough to rank by.
pub type Vector = Vec<u8>;

pub enum Refusal {
    /// The endpoint will not take one of these texts.
    Input(Fault),
    Other(Fault),
}

pub struct Embeddings {
    endpoint: Endpoint,
    model: String,
    /// Servers may give one name to different models.
    pub identity: String,
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Embeddings {
    pub fn new(Config { base_url, model, .. }: Config) -> Result<Self> {
        let settings = Settings::new(serde_json::from_value(json!({"baseUrl": base_url}))?, "embeddings")?;
        let server = settings.base.as_ref().map(|url| url.origin().ascii_serialization() + url.path());
        let identity = format!("{model} {}", server.unwrap_or_default());
        let headers = Vec::from_iter(settings.key.as_ref().map(|key| ("authorization", format!("Bearer {key}"))));
        Ok(Self { endpoint: Endpoint::new(settings, headers)?, model, identity })
    }

    /// A vector for each text.
    pub async fn embed(&self, texts: &[&str], timeout: Duration) -> Result<Vec<Vector>, Refusal> {
        let request = json!({"model": self.model, "input": texts});
        let answer = self.endpoint.exchange("/embeddings", &request, timeout).await.map_err(|it| self.refusal(it))?;
        let mut items = serde_json::from_value::<Answer>(answer).map_or(Vec::new(), |answer| answer.data);
        if items.len() != texts.len() || items.iter().any(|item| item.embedding.is_empty()) {
            return Err(Refusal::Other(Fault::new("embeddings: the answer does not have a vector for each text")));
        }
        items.sort_by_key(|item| item.index);
        Ok(items.iter().map(|item| quantized(&item.embedding)).collect())
    }

    fn refusal(&self, failure: Failure) -> Refusal {
        let kind = if matches!(failure.status, Some(400 | 413 | 422)) { Refusal::Input } else { Refusal::Other };
        kind(Fault::new(self.endpoint.publish(failure).message))
    }
}

fn quantized(vector: &[f32]) -> Vector {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, it| largest.max(it.abs()));
    vector.iter().map(|it| ((it / largest * 127.0).round() as i8).cast_unsigned()).collect()
}

/// The cosine of their angle. It is NaN if either is empty or zero.
pub fn similarity(one: &[u8], other: &[u8]) -> f64 {
    let dot = |one: &[u8], other: &[u8]| {
        let products = one.iter().zip(other).map(|(a, b)| i64::from(a.cast_signed()) * i64::from(b.cast_signed()));
        products.sum::<i64>() as f64
    };
    dot(one, other) / (dot(one, one) * dot(other, other)).sqrt()
}
