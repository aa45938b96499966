//! Ranking by meaning. Messages are embedded in the background, from the first search that could find them.

use super::embeddings::{Config, Embeddings, Refusal, Vector, similarity};
use super::filter::{Filter, WANTED};
use super::index::{Index, Outcome};
use super::ranking::Match;
use plugd_sdk::{Context, Level, Result};
use rusqlite::{Connection, params};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;

const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
const BATCH_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a search waits for messages that have no vector yet.
const BACKLOG_WAIT: Duration = Duration::from_secs(1);
const BATCH: usize = 32;
/// As much of a message as is embedded.
const EXCERPT: &str = "substr(text, 1, 1500)";

pub struct Meaning {
    embeddings: Embeddings,
    min_similarity: f64,
    index: Index,
    context: Context,
    /// Held by the one task that works off the backlog.
    working: Arc<Mutex<()>>,
}

/// What a search means.
pub struct Probe {
    /// Only the vectors of one model can be compared.
    model: String,
    vector: Vector,
    min_similarity: f64,
}

impl Meaning {
    pub fn new(config: Config, index: Index, context: Context) -> Result<Arc<Self>> {
        let min_similarity = config.min_similarity;
        let embeddings = Embeddings::new(config)?;
        Ok(Arc::new(Self { embeddings, min_similarity, index, context, working: Arc::default() }))
    }

    pub async fn prepare(self: &Arc<Self>, query: &str, filter: &Filter) -> Result<Probe> {
        let vectors = self.embeddings.embed(&[query], QUERY_TIMEOUT).await;
        let vector = vectors.map_err(|(Refusal::Input(fault) | Refusal::Other(fault))| fault)?.remove(0);
        let model = format!("{} {}", self.embeddings.identity, vector.len());
        if let Ok(turn) = Arc::clone(&self.working).try_lock_owned() {
            let (this, model, filter) = (Arc::clone(self), model.clone(), filter.clone());
            let task = tokio::spawn(async move {
                let _turn = turn;
                let outcome = this.context.disposed().run_until_cancelled(this.work_off(model, filter)).await;
                if let Some(Err(fault)) = outcome {
                    this.context.log(Level::Warn, fault.message);
                }
            });
            let _ = tokio::time::timeout(BACKLOG_WAIT, task).await;
        }
        Ok(Probe { model, vector, min_similarity: self.min_similarity })
    }

    async fn work_off(&self, model: String, filter: Filter) -> Result<()> {
        loop {
            let (of_model, filter) = (model.clone(), filter.clone());
            let batch = self.index.with(move |db| backlog(db, &of_model, &filter)).await?;
            if batch.is_empty() {
                return Ok(());
            }
            let vectors = self.embed(&Vec::from_iter(batch.iter().map(|(_, text)| text.as_str()))).await?;
            let model = model.clone();
            self.index.with(move |db| store(db, &model, &batch, &vectors)).await?;
        }
    }

    /// A text that the endpoint refuses gets an empty vector, so that it holds up no others.
    async fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        let (mut vectors, mut parts) = (Vec::new(), vec![texts]);
        while let Some(part) = parts.pop() {
            match self.embeddings.embed(part, BATCH_TIMEOUT).await {
                Ok(more) => vectors.extend(more),
                Err(Refusal::Input(_)) if part.len() > 1 => parts.extend(part.chunks(part.len().div_ceil(2)).rev()),
                Err(Refusal::Input(fault)) => {
                    self.context.log(Level::Warn, format!("a message is left to its words: {}", fault.message));
                    vectors.push(Vector::new());
                }
                Err(Refusal::Other(fault)) => return Err(fault),
            }
        }
        Ok(vectors)
    }
}

impl Probe {
    pub fn near(&self, db: &Connection, filter: &Filter, notes: &mut Vec<String>) -> Outcome<Vec<Match>> {
        let mut messages = db.prepare(&format!(
            "SELECT session, key, vector FROM passages LEFT JOIN vectors ON passage = key AND model = :model
                WHERE is_message AND {WANTED}"
        ))?;
        let scored = messages.query_map(&filter.and(":model", &self.model)[..], |row| {
            let (session, passage, vector): (i64, i64, Option<Vector>) = row.try_into()?;
            Ok(vector.map(|vector| Match { session, passage, score: similarity(&self.vector, &vector) }))
        })?;
        let scored = scored.collect::<rusqlite::Result<Vec<_>>>()?;
        let waiting = scored.iter().filter(|found| found.is_none()).count();
        if waiting > 0 {
            notes.push(format!("Messages that are not embedded yet, and are found by their words alone: {waiting}."));
        }
        Ok(scored.into_iter().flatten().filter(|found| found.score >= self.min_similarity).collect())
    }
}

fn backlog(db: &Connection, model: &str, filter: &Filter) -> Outcome<Vec<(i64, String)>> {
    let mut waiting = db.prepare(&format!(
        "SELECT key, (SELECT {EXCERPT} FROM texts WHERE passage = key) FROM passages WHERE is_message AND {WANTED}
            AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = key AND model = :model)
            ORDER BY time DESC LIMIT {BATCH}"
    ))?;
    let waiting = waiting.query_map(&filter.and(":model", &model)[..], |row| row.try_into())?;
    Ok(waiting.collect::<rusqlite::Result<_>>()?)
}

fn store(db: &Connection, model: &str, batch: &[(i64, String)], vectors: &[Vector]) -> Outcome<()> {
    // The index may have been rebuilt meanwhile, and the key given to another text.
    let mut insert = db.prepare(&format!(
        "INSERT OR REPLACE INTO vectors SELECT passage, ?, ? FROM texts WHERE passage = ? AND {EXCERPT} = ?"
    ))?;
    db.execute_batch("BEGIN")?;
    for ((key, text), vector) in batch.iter().zip(vectors) {
        insert.execute(params![model, vector, key, text])?;
    }
    Ok(db.execute_batch("COMMIT")?)
}
