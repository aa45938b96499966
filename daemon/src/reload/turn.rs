//! A reload for one who edits a file first. No other reload comes between the look, the edit and its undoing.

use super::plan::Plan;
use super::{Cause, InForce, Reloader, Report};
use crate::compose::Composition;
use crate::lifecycle::Drain;
use anyhow::{anyhow, ensure};
use std::path::Path;
use tokio::sync::MutexGuard;
use tokio::task::spawn_blocking;

pub struct Turn {
    reloader: &'static Reloader,
    in_force: MutexGuard<'static, InForce>,
    /// What the files said before the edit.
    pub files: Composition,
}

impl Reloader {
    /// What the files say now, whether or not that runs.
    pub async fn files(&'static self) -> anyhow::Result<Composition> {
        let known = self.daemon.sources.lock().clone();
        spawn_blocking(move || self.compose_again(&known)).await?
    }

    pub async fn turn(&'static self) -> anyhow::Result<Turn> {
        self.catch_up().await;
        let in_force = self.in_force.lock().await;
        Ok(Turn { reloader: self, in_force, files: self.files().await? })
    }
}

impl Turn {
    /// What a reload would change even with no edit.
    pub fn waiting(&self) -> Vec<String> {
        let rows = self.reloader.daemon.registry.rows();
        Report::of(&Plan::new(&rows, &self.files.rows), &rows, &self.in_force.presets, &self.files.presets).changes()
    }

    /// Reloads as an operator, if `edited` is the only file that has changed and `check` passes. After a failure the
    /// caller puts the file back, so none is recorded.
    pub async fn reload(
        &mut self,
        edited: &Path,
        check: impl FnOnce(&Composition) -> anyhow::Result<()>,
    ) -> anyhow::Result<Report> {
        let (reloader, known, cause) = (self.reloader, self.in_force.sources.clone(), Cause::Operator(Drain::USUAL));
        let (new, workspace_files) = spawn_blocking(move || reloader.read(known)).await??;
        for path in new.sources.union(&self.files.sources).filter(|path| *path != edited) {
            let is_same = new.digests.get(path) == self.files.digests.get(path);
            ensure!(is_same, "{} changed meanwhile; try again", path.display());
        }
        check(&new)?;
        let outcome = reloader.carry_out(&mut self.in_force, new, workspace_files, cause).await;
        let report = outcome.map_err(|unapplied| anyhow!(unapplied.cause))?;
        reloader.record(&Ok(report.clone()), cause);
        Ok(report)
    }
}
