//! The request that a body is serving.

use crate::{CancellationToken, Code, Context, Json, Result};
use parking_lot::Mutex;
use plugd_proto::rpc::Lane;
use plugd_proto::wire::{self, CallContext, Notice, ToolResult};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

tokio::task_local! {
    pub(crate) static CURRENT: Arc<Running>;
}

#[derive(Default)]
pub(crate) struct Running {
    pub id: u64,
    pub cancellation: CancellationToken,
    pub context: Option<Json>,
    /// For a tool call: its id, and that of the outermost one if it is nested.
    pub call_ids: OnceLock<(u64, Option<u64>)>,
    pub answered: AtomicBool,
    pub concludes_turn: AtomicBool,
    pub additional_contexts: Mutex<Vec<Json>>,
    pub meta: Mutex<Option<Json>>,
}

impl Running {
    pub fn id_if_live(&self) -> Option<u64> {
        (!self.answered.load(Ordering::Relaxed)).then_some(self.id)
    }
}

/// One call of a tool, method, listener or job. It is also the plugin's [`Context`].
#[derive(Clone)]
pub struct Call(pub(crate) Context);

impl Deref for Call {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.0
    }
}

impl Call {
    /// Fires when the caller gives up or the time budget runs out. The body is not stopped for it.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.running.cancellation
    }

    /// Runs `work`, or drops it and fails with `ABORTED` if the call is cancelled first.
    pub async fn until_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.cancellation().run_until_cancelled(work).await.ok_or_else(|| Code::Aborted.fault("the call was cancelled"))
    }

    /// Who is calling: the client, session, preset and working folder.
    pub fn caller(&self) -> CallContext {
        self.running.context.as_ref().and_then(|context| context.decode().ok()).unwrap_or_default()
    }

    /// The id that listeners and the audit log know this tool call by.
    pub fn call_id(&self) -> Option<u64> {
        self.running.call_ids.get().map(|ids| ids.0)
    }

    /// The id of the outermost tool call, if this one is nested in it.
    pub fn root_call_id(&self) -> Option<u64> {
        self.running.call_ids.get()?.1
    }

    /// Tells the caller how far the work has come. `progress` should rise.
    pub fn progress(&self, progress: f64, total: Option<f64>, message: Option<&str>) {
        let progress = wire::Progress {
            id: Json::of(&self.running.id),
            progress: Json::of(&progress),
            total: total.as_ref().map(Json::of),
            message: message.map(Into::into),
        };
        self.generation.peer.notify(Lane::Normal, wire::Progress::NAME, &progress);
    }

    /// Streams a piece of the answer, or a job's output.
    pub async fn send(&self, data: impl Serialize) -> Result<()> {
        let chunk = wire::Chunk { id: Json::of(&self.running.id), data: Json::encode(&data)? };
        // A loop of sends that never has to wait would otherwise keep the writer and the reader from running.
        tokio::task::consume_budget().await;
        self.until_cancelled(self.generation.peer.room()).await?;
        self.generation.peer.notify(Lane::Reserve, wire::Chunk::NAME, &chunk);
        Ok(())
    }

    /// In a waterfall listener: runs the rest of the chain, again each time.
    pub async fn next<R: DeserializeOwned>(&self) -> Result<R> {
        self.request_as(&wire::Next { payload: None }).await
    }

    /// Like [`Self::next`], with another payload for the inner listeners.
    pub async fn next_with<R: DeserializeOwned>(&self, payload: impl Serialize) -> Result<R> {
        self.request_as(&wire::Next { payload: Some(Json::encode(&payload)?) }).await
    }

    /// In a tool: queues a message for the agent to put after the result.
    pub fn defer_context(&self, message: Json) {
        self.running.additional_contexts.lock().push(message);
    }

    /// In a tool: ends the agent's turn if the call succeeds.
    pub fn conclude_turn(&self) {
        self.running.concludes_turn.store(true, Ordering::Relaxed);
    }

    /// In a tool: sets the result's `meta`, for what does not follow from the value. A failure has it too.
    pub fn set_meta(&self, meta: Json) {
        *self.running.meta.lock() = Some(meta);
    }

    pub(crate) fn has_extras(&self) -> bool {
        self.running.meta.lock().is_some() || !self.running.additional_contexts.lock().is_empty()
    }

    pub(crate) fn add_extras(&self, result: &mut ToolResult) {
        result.meta = self.running.meta.lock().take().or(result.meta.take());
        result.additional_contexts = std::mem::take(&mut *self.running.additional_contexts.lock());
        result.concludes_turn = !result.is_error && self.running.concludes_turn.load(Ordering::Relaxed);
    }
}
