//! Calls to tools and services, as subscriptions that carry word of a call and then its end.

use super::{CallUpdate, ServiceUpdate};
use crate::pipeline::{self, Caller, ToolRequest, Updates};
use jsonrpsee::SubscriptionSink;
use jsonrpsee::core::SubscriptionResult;
use parking_lot::Mutex;
use plugd_proto::Json;
use plugd_proto::wire::{ApprovalRequest, Progress, Serve};
use serde_json::value::{RawValue, to_raw_value};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tokio::sync::mpsc;

const MAX_UNSENT_BYTES: usize = 64 << 20;

/// Runs a call to its end, and cancels it if the subscriber leaves first.
async fn while_subscribed<T>(sink: &SubscriptionSink, caller: &Caller, call: impl Future<Output = T>) -> T {
    let cancel_when_left = async {
        sink.closed().await;
        caller.cancellation.cancel();
        std::future::pending().await
    };
    tokio::select! {
        outcome = call => outcome,
        never = cancel_when_left => never,
    }
}

pub(super) async fn tool(sink: SubscriptionSink, mut caller: Caller, request: ToolRequest) -> SubscriptionResult {
    caller.updates = Some(Arc::new(Subscriber(sink.clone().into())));
    let outcome = while_subscribed(&sink, &caller, pipeline::call_tool(&caller, &request)).await;
    Ok(sink.send(to_raw_value(&CallUpdate::Result(outcome.to_result()))?).await?)
}

struct Subscriber(Mutex<SubscriptionSink>);

impl Subscriber {
    fn offer(&self, update: &CallUpdate) {
        let _ = to_raw_value(update).map(|update| self.0.lock().try_send(update));
    }
}

impl Updates for Subscriber {
    fn progress(&self, progress: Progress) {
        self.offer(&CallUpdate::Progress(progress));
    }

    fn awaits_approval(&self, request: &ApprovalRequest) {
        self.offer(&CallUpdate::Approval(request.clone()));
    }
}

pub(super) async fn service(sink: SubscriptionSink, mut caller: Caller, request: Serve) -> SubscriptionResult {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let queue = Arc::new(Queue { sender, bytes: AtomicUsize::new(0) });
    caller.updates = Some(Arc::clone(&queue) as _);
    let call = async {
        let answer = while_subscribed(&sink, &caller, pipeline::call_service(&caller, None, &request)).await;
        queue.push(&answer.map_or_else(ServiceUpdate::Fault, ServiceUpdate::Answer));
        let _ = queue.sender.send(None);
    };
    let forward = async {
        while let Some(Some(update)) = receiver.recv().await {
            queue.bytes.fetch_sub(update.get().len(), Relaxed);
            sink.send(update).await?;
        }
        Ok(())
    };
    tokio::join!(call, forward).1
}

/// Unlike progress, a stream may lose nothing, so it waits here for a slow subscriber. `None` ends it.
struct Queue {
    sender: mpsc::UnboundedSender<Option<Box<RawValue>>>,
    bytes: AtomicUsize,
}

impl Queue {
    fn push(&self, update: &ServiceUpdate) -> bool {
        to_raw_value(update).is_ok_and(|update| {
            self.bytes.fetch_add(update.get().len(), Relaxed);
            self.sender.send(Some(update)).is_ok()
        })
    }
}

impl Updates for Queue {
    fn wants_progress(&self) -> bool {
        false
    }

    fn chunk(&self, data: Json) -> bool {
        self.bytes.load(Relaxed) < MAX_UNSENT_BYTES && self.push(&ServiceUpdate::Chunk(data))
    }

    fn awaits_approval(&self, request: &ApprovalRequest) {
        self.push(&ServiceUpdate::Approval(request.clone()));
    }
}
