//! `watch_rows`: what has changed of the rows since the last item.

use super::ControlServer;
use super::server::Control;
use crate::process;
use crate::reload::Unapplied;
use crate::supervise::{RowStatus, Transition};
use jsonrpsee::SubscriptionSink;
use jsonrpsee::core::SubscriptionResult;
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;
use tokio::sync::broadcast::{Receiver, error::RecvError, error::TryRecvError};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

/// Transitions that come this close together share an item.
const GATHERING: Duration = Duration::from_millis(40);
/// For what changes with no transition, such as a note or a reload that waits.
const LOOK_AGAIN: Duration = Duration::from_millis(500);
const MEASURE_AGAIN: Duration = Duration::from_secs(2);
/// With many processes, measuring rests this many times as long as it took.
const MEASURING_REST: u32 = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct RowNews {
    /// Those whose status has changed.
    pub rows: Vec<RowStatus>,
    pub transitions: Vec<Transition>,
    /// How many transitions before these were lost to a slow client.
    pub missed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<Configuration>,
    /// Bytes, for each row that has a process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<BTreeMap<String, u64>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub order: Vec<String>,
    pub warnings: Vec<String>,
    pub unapplied: Option<Unapplied>,
}

pub(super) async fn watch(control: &Control, sink: SubscriptionSink) -> SubscriptionResult {
    let (measured, trees) = watch::channel(HashMap::new());
    tokio::select! {
        outcome = report(control, &sink, trees) => outcome,
        outcome = measure(measured) => outcome,
        () = sink.closed() => Ok(()),
    }
}

async fn measure(measured: watch::Sender<HashMap<u32, u64>>) -> SubscriptionResult {
    loop {
        let began = Instant::now();
        measured.send(tokio::task::spawn_blocking(process::memory_of_trees).await?)?;
        sleep(MEASURE_AGAIN.max(began.elapsed() * MEASURING_REST)).await;
    }
}

async fn report(
    control: &Control,
    sink: &SubscriptionSink,
    mut trees: watch::Receiver<HashMap<u32, u64>>,
) -> SubscriptionResult {
    let mut transitions = control.0.supervisor.watch().await.ok_or("the supervisor has ended")?;
    let (mut news, mut sent_rows, mut sent_configuration) = (RowNews::default(), HashMap::new(), None);
    loop {
        // In this order, the status is never older than the transitions.
        news.gather(&mut transitions);
        let rows = control.ps().await?;
        let configuration = Some(Configuration {
            order: rows.iter().map(|row| row.id.clone()).collect(),
            warnings: control.warnings().await?,
            unapplied: control.unapplied().await?,
        });
        if sent_configuration != configuration {
            sent_configuration.clone_from(&configuration);
            news.configuration = configuration;
        }
        news.memory = Some(trees.borrow_and_update()).filter(|it| it.has_changed()).map(|it| memory(&rows, &it));
        let earlier = std::mem::take(&mut sent_rows);
        for row in rows {
            let (id, text) = (row.id.clone(), serde_json::to_string(&row)?);
            news.rows.extend((earlier.get(&id) != Some(&text)).then_some(row));
            sent_rows.insert(id, text);
        }
        if !news.is_empty() {
            let item = to_raw_value(&std::mem::take(&mut news))?;
            sink.send(item).await?;
        }
        tokio::select! {
            next = transitions.recv() => match next {
                Ok(transition) => news.transitions.push(transition),
                Err(RecvError::Lagged(count)) => news.missed += count,
                Err(RecvError::Closed) => return Ok(()),
            },
            _ = trees.changed() => trees.mark_changed(),
            () = sleep(LOOK_AGAIN) => {}
        }
        sleep(GATHERING).await;
    }
}

fn memory(rows: &[RowStatus], trees: &HashMap<u32, u64>) -> BTreeMap<String, u64> {
    let of = |row: &RowStatus| {
        let pids = row.instances.iter().filter_map(|instance| instance.pid).chain(row.pid);
        Some((row.id.clone(), pids.filter_map(|pid| trees.get(&pid).copied()).reduce(|sum, more| sum + more)?))
    };
    rows.iter().filter_map(of).collect()
}

impl RowNews {
    fn gather(&mut self, transitions: &mut Receiver<Transition>) {
        loop {
            match transitions.try_recv() {
                Ok(transition) => self.transitions.push(transition),
                Err(TryRecvError::Lagged(count)) => self.missed += count,
                Err(_) => return,
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.transitions.is_empty() && self.configuration.is_none() && self.memory.is_none()
    }
}
