//! Watching what plugins offer and tell each other: their services and their events.

use crate::daemon::Daemon;
use crate::pipeline::EventBatch;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::SubscriptionResult;
use serde_json::value::to_raw_value;

/// The first batch is empty, and tells the client that no later event will pass it by.
pub(super) async fn events(
    daemon: &Daemon,
    pending: PendingSubscriptionSink,
    names: Vec<String>,
) -> SubscriptionResult {
    let (watcher, sink, mut batch) = (daemon.audience.watch(names), pending.accept().await?, EventBatch::default());
    loop {
        sink.send(to_raw_value(&batch)?).await?;
        batch = tokio::select! {
            batch = watcher.next() => batch,
            () = sink.closed() => return Ok(()),
        };
    }
}

/// It first waits as `tools` does, so that a service on its way is not taken for one that does not exist.
pub(super) async fn services(daemon: &Daemon, pending: PendingSubscriptionSink) -> SubscriptionResult {
    let (sink, mut sent) = (pending.accept().await?, None);
    daemon.wait_for_boot(daemon.limits.list_wait).await;
    loop {
        let (changed, names) = (daemon.registry.changed(), daemon.registry.services(None));
        if sent.as_ref() != Some(&names) {
            sink.send(to_raw_value(sent.insert(names))?).await?;
        }
        tokio::select! {
            () = changed => {}
            () = sink.closed() => return Ok(()),
        }
    }
}
