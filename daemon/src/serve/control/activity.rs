//! Following what the daemon is doing: its calls, approvals and jobs.

use crate::daemon::Daemon;
use crate::pipeline::Tail;
use jsonrpsee::SubscriptionSink;
use jsonrpsee::core::SubscriptionResult;
use plugd_proto::wire::ApprovalRequest;
use serde::Serialize;
use serde_json::json;
use serde_json::value::to_raw_value;
use std::collections::HashSet;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::sleep;

const BATCH_MS: i64 = 250;
/// With no calls, an empty batch still shows that the time was watched.
const QUIET_MS: i64 = 1000;
/// Changes that follow each other this closely are sent as one.
const PAUSE: Duration = Duration::from_millis(50);

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub(super) async fn calls(daemon: &Daemon, sink: SubscriptionSink) -> SubscriptionResult {
    let (watcher, mut from, mut is_first) = (daemon.traffic.watch(), now(), true);
    loop {
        let (batch, to) = (watcher.take(), now());
        let (samples, count) = (batch.samples(), batch.metrics.calls());
        if std::mem::take(&mut is_first) || count > 0 || to / QUIET_MS != from / QUIET_MS {
            let left_out = count - samples.len() as u64;
            let item = json!({"from": from, "to": to, "rows": batch.metrics, "calls": samples, "leftOut": left_out});
            sink.send(to_raw_value(&item)?).await?;
            from = to;
        }
        // Batches end on the clock's quarter seconds, so that they add up to whole ones.
        tokio::select! {
            () = sleep(Duration::from_millis((BATCH_MS - now() % BATCH_MS) as u64)) => {}
            () = sink.closed() => return Ok(()),
        }
    }
}

pub(super) async fn approvals(daemon: &Daemon, sink: SubscriptionSink) -> SubscriptionResult {
    /// Arguments can be large, so each request is sent once.
    #[derive(Serialize)]
    struct Item {
        waiting: Vec<String>,
        added: Vec<ApprovalRequest>,
    }
    let mut sent = HashSet::new();
    let item = || {
        let mut added = daemon.approvals.list();
        let waiting: Vec<String> = added.iter().map(|request| request.id.clone()).collect();
        added.retain(|request| !sent.contains(&request.id));
        sent = waiting.iter().cloned().collect();
        Item { waiting, added }
    };
    follow(sink, daemon.approvals.changes(), item).await
}

pub(super) async fn jobs(daemon: &Daemon, sink: SubscriptionSink) -> SubscriptionResult {
    let item = || {
        let mut jobs = daemon.jobs.snapshots();
        for text in jobs.iter_mut().flat_map(|job| job.detail.iter_mut().chain([&mut job.label])) {
            *text = daemon.secrets.hide(text).into_owned();
        }
        jobs
    };
    follow(sink, daemon.jobs.changes(), item).await
}

pub(super) async fn output(daemon: &Daemon, sink: SubscriptionSink, tail: watch::Receiver<Tail>) -> SubscriptionResult {
    follow(sink, tail.clone(), || daemon.secrets.hide(&tail.borrow().text()).into_owned()).await
}

/// Sends an item now, and another after each change.
async fn follow<State, Item: Serialize>(
    sink: SubscriptionSink,
    mut changes: watch::Receiver<State>,
    mut item: impl FnMut() -> Item,
) -> SubscriptionResult {
    loop {
        changes.mark_unchanged();
        let encoded = to_raw_value(&item())?;
        sink.send(encoded).await?;
        sleep(PAUSE).await;
        tokio::select! {
            Ok(()) = changes.changed() => {}
            () = sink.closed() => return Ok(()),
        }
    }
}
