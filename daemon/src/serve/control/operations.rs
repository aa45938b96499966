//! Finding rows, reading their status, and starting and stopping them.

use super::refusals::error;
use super::server::Control;
use super::{BAD_USAGE, FAILED};
use crate::compose::Row;
use crate::lifecycle::{Drain, RowId};
use crate::reload::Reloader;
use crate::settings::millis;
use crate::supervise::{Operation, RowStatus};
use futures_util::future::join_all;
use jsonrpsee::core::RpcResult;
use std::sync::Arc;
use std::time::Duration;

/// With `force`, quick calls still get to finish.
const FORCED_DRAIN: Duration = Duration::from_secs(1);

pub(super) fn drain(limit_ms: Option<u64>, force: Option<bool>) -> Drain {
    let force = force == Some(true);
    Drain { limit: limit_ms.map_or(if force { FORCED_DRAIN } else { Drain::USUAL.limit }, millis), force }
}

impl Control {
    pub(super) fn rows(&self, id: &str) -> RpcResult<Vec<Arc<Row>>> {
        self.0.rows_called(id).map_err(|message| error(BAD_USAGE, message))
    }

    /// A disabled row is started only by its own id, and not with its group.
    pub(super) fn startable(&self, id: &str) -> RpcResult<Vec<Arc<Row>>> {
        Ok(self.rows(id)?.into_iter().filter(|row| row.id == id || !row.disabled).collect())
    }

    pub(super) async fn status(&self) -> RpcResult<Vec<RowStatus>> {
        let mut rows = self.0.supervisor.status().await;
        if let Some(unapplied) = self.reloader()?.unapplied() {
            let note = if unapplied.waits {
                "a change to it waits for `plugd reload`"
            } else {
                "the reload that would change it failed"
            };
            rows.iter_mut().filter(|row| unapplied.rows.contains(&row.id)).for_each(|row| row.notes.push(note.into()));
        }
        Ok(rows)
    }

    pub(super) async fn operate(
        &self,
        rows: &[Arc<Row>],
        operation: impl Fn(RowId) -> Operation,
    ) -> RpcResult<Vec<RowStatus>> {
        let outcomes = join_all(rows.iter().map(|row| self.0.supervisor.operate(operation(RowId(row.index))))).await;
        let failure = |(row, outcome): (&Arc<Row>, Result<(), String>)| Some(format!("{}: {}", row.id, outcome.err()?));
        let failures: Vec<String> = rows.iter().zip(outcomes).filter_map(failure).collect();
        if !failures.is_empty() {
            return Err(error(FAILED, failures.join("\n")));
        }
        let status = self.0.supervisor.status().await;
        Ok(status.into_iter().filter(|status| rows.iter().any(|row| row.index == status.index)).collect())
    }

    pub(super) fn reloader(&self) -> RpcResult<&'static Reloader> {
        self.0.reloader.get().ok_or_else(|| error(FAILED, "this daemon does not follow its files"))
    }
}
