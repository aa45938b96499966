//! `logs`: what has been kept, and then each new line.

use crate::compose::Row;
use crate::logs::{Entry, Logs};
use futures_util::FutureExt;
use jsonrpsee::SubscriptionSink;
use jsonrpsee::core::SubscriptionResult;
use serde_json::value::to_raw_value;
use std::sync::Arc;

/// Lines that are already waiting share an item, up to this many.
const BATCH: usize = 500;

pub(super) async fn follow(
    logs: &Logs,
    sink: SubscriptionSink,
    rows: Option<Vec<Arc<Row>>>,
    wire: bool,
    last: Option<usize>,
) -> SubscriptionResult {
    let is_wanted = |entry: &Arc<Entry>| {
        entry.row.is_empty() || rows.as_ref().is_none_or(|rows| rows.iter().any(|row| *row.id == *entry.row))
    };
    let (mut follower, mut entries) = (logs.follow(wire), logs.backlog(rows.as_deref(), wire));
    entries.drain(..last.map_or(0, |last| entries.len().saturating_sub(last)));
    loop {
        sink.send(to_raw_value(&entries)?).await?;
        entries.clear();
        while entries.is_empty() {
            let first = tokio::select! {
                entry = follower.next() => entry,
                () = sink.closed() => return Ok(()),
            };
            let waiting = std::iter::from_fn(|| follower.next().now_or_never());
            entries.extend([first].into_iter().chain(waiting).take(BATCH).filter(is_wanted));
        }
    }
}
