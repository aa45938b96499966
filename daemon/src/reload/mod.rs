//! Making a running daemon follow its files. `docs/reload.md` describes it.

mod caution;
mod plan;
mod report;
mod transition;
mod triggers;
mod turn;
mod watch;

pub use report::{Report, Unapplied};
pub use turn::Turn;

use crate::compose::{Composition, Preset, Unusable};
use crate::daemon::Daemon;
use crate::lifecycle::Drain;
use crate::supervise::was_called_off;
use caution::{WorkspaceFiles, objection_to_plan, objection_to_presets};
use parking_lot::Mutex;
use plan::Plan;
use plugd_proto::wire::Level;
use std::collections::BTreeSet;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::sync::Arc;
use tokio::sync::Notify;
use tokio::sync::watch::Sender;
use transition::Transition;
use watch::Stamps;

/// Reads the daemon's files again.
pub type Compose = Box<dyn Fn() -> anyhow::Result<Composition> + Send + Sync>;
/// Is given the fingerprint of each composition that comes into force.
pub type Reloaded = Box<dyn Fn(&str) + Send + Sync>;

pub struct Reloader {
    daemon: &'static Daemon,
    compose: Compose,
    /// With `--watch`.
    trusts_workspace: bool,
    /// Whoever holds it has the turn.
    in_force: tokio::sync::Mutex<InForce>,
    queue: Sender<usize>,
    /// The sources as they were at the last attempt, whatever came of it.
    seen: Sender<Stamps>,
    reloaded: Reloaded,
    /// Signalled after `reloaded`.
    rows_changed: Notify,
    unapplied: Mutex<Option<Unapplied>>,
    warnings: Mutex<Vec<String>>,
}

struct InForce {
    presets: Vec<Arc<Preset>>,
    sources: BTreeSet<PathBuf>,
    /// As they were when an operator last had them read.
    workspace_files: WorkspaceFiles,
}

#[derive(Clone, Copy)]
pub enum Cause {
    /// `plugd reload` or SIGHUP.
    Operator(Drain),
    FileChange,
}

impl Reloader {
    /// Has the daemon follow its sources and SIGHUP. To `watch` is to follow the workspace and plugins' code as well.
    pub fn start(
        daemon: &'static Daemon,
        composition: Composition,
        compose: Compose,
        watch: bool,
        reloaded: Reloaded,
    ) -> std::io::Result<()> {
        let workspace_files = WorkspaceFiles::of(&composition, &daemon.choice.workspace);
        let Composition { presets, sources, warnings, .. } = composition;
        let reloader = daemon.reloader.get_or_init(|| Self {
            daemon,
            compose,
            trusts_workspace: watch,
            seen: Sender::new(Stamps::of(&sources)),
            in_force: InForce { presets, sources, workspace_files }.into(),
            queue: Sender::new(0),
            reloaded,
            rows_changed: Notify::new(),
            unapplied: Mutex::default(),
            warnings: warnings.into(),
        });
        triggers::arm(reloader)
    }

    /// Those of the composition in force.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }

    pub fn unapplied(&self) -> Option<Unapplied> {
        self.unapplied.lock().clone()
    }

    /// Does at once what a change to the sources is about to bring on.
    pub async fn catch_up(&'static self) {
        drop(self.in_force.lock().await);
        if !self.seen.borrow().are_current() {
            let _ = self.reload(Cause::FileChange).await;
        }
    }

    /// Returns when it is done. It goes on to its end even if nobody waits for it.
    pub async fn reload(&'static self, cause: Cause) -> Result<Report, Unapplied> {
        let in_turn = async move {
            self.queue.send_modify(|waiting| *waiting += 1);
            let mut in_force = self.in_force.lock().await;
            self.queue.send_modify(|waiting| *waiting -= 1);
            self.standing_verdict(cause).map_or(Ok(()), Err)?;
            let outcome = self.attempt(&mut in_force, cause).await;
            self.record(&outcome, cause);
            outcome
        };
        tokio::spawn(in_turn).await.unwrap_or_else(|panic| Err(self.failure(panic, Vec::new())))
    }

    /// The reload that had the turn before may have read the same change, and its cause is the one to show.
    fn standing_verdict(&self, cause: Cause) -> Option<Unapplied> {
        let is_repeat = matches!(cause, Cause::FileChange) && self.seen.borrow().are_current();
        self.unapplied().filter(|earlier| is_repeat && !was_called_off(&earlier.cause))
    }

    fn failure(&self, cause: impl std::fmt::Display, rows: Vec<String>) -> Unapplied {
        Unapplied { waits: false, cause: self.daemon.secrets.hide(&format!("{cause:#}")).into(), rows }
    }

    async fn attempt(&'static self, in_force: &mut InForce, cause: Cause) -> Result<Report, Unapplied> {
        let known = in_force.sources.clone();
        let reading = tokio::task::spawn_blocking(move || self.read(known)).await;
        let (new, workspace_files) =
            reading.map_err(Into::into).flatten().map_err(|error| self.failure(error, Vec::new()))?;
        self.carry_out(in_force, new, workspace_files, cause).await
    }

    async fn carry_out(
        &'static self,
        in_force: &mut InForce,
        new: Composition,
        workspace_files: WorkspaceFiles,
        cause: Cause,
    ) -> Result<Report, Unapplied> {
        let daemon = self.daemon;
        daemon.secrets.absorb(&new.secrets);
        let (old_rows, status) = (daemon.registry.rows(), daemon.supervisor.status().await);
        let plan = Plan::new(&old_rows, &new.rows);
        let mut report = Report::of(&plan, &old_rows, &in_force.presets, &new.presets);
        let concerned = [report.changed.clone(), report.removed.clone()].concat();

        let is_operator = matches!(cause, Cause::Operator(_));
        let from_workspace =
            workspace_files.objection(&in_force.workspace_files, &new.sources).filter(|_| !self.trusts_workspace);
        if !is_operator && !report.changes().is_empty() {
            let objection = (from_workspace.clone())
                .or_else(|| objection_to_plan(&plan, &daemon.registry.gates(), !in_force.presets.is_empty(), &status))
                .or_else(|| objection_to_presets(&in_force.presets, &new.presets));
            objection.map_or(Ok(()), |cause| Err(Unapplied { waits: true, cause, rows: concerned.clone() }))?;
        }
        let drain = if let Cause::Operator(drain) = cause { drain } else { Drain::USUAL };
        let transition = Transition::new(daemon, plan, status, drain, &self.queue);
        report.inactive =
            transition.run(&in_force.presets, &new.presets).await.map_err(|cause| self.failure(cause, concerned))?;
        report.warnings.clone_from(&new.warnings);
        *self.warnings.lock() = new.warnings;
        (in_force.presets, in_force.sources) = (new.presets, new.sources);
        if is_operator || from_workspace.is_none() {
            in_force.workspace_files = workspace_files;
        }
        (self.reloaded)(&new.fingerprint);
        self.rows_changed.notify_one();
        Ok(report)
    }

    fn compose_again(&self, known: &BTreeSet<PathBuf>) -> anyhow::Result<Composition> {
        let is_pipe =
            |path: &&PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_fifo() || it.file_type().is_socket());
        match known.iter().find(is_pipe) {
            Some(pipe) => Err(anyhow::anyhow!("{} is a pipe, which cannot be read again", pipe.display())),
            None => (self.compose)(),
        }
    }

    /// Composes, and notes what it has seen. Stamps come first where they can, so that no change goes unnoticed.
    fn read(&self, known: BTreeSet<PathBuf>) -> anyhow::Result<(Composition, WorkspaceFiles)> {
        let mut stamps = Stamps::of(self.seen.borrow().paths().chain(&known));
        let composed = self.compose_again(&known);
        let sources = match &composed {
            Ok(composition) => Some(&composition.sources),
            Err(error) => error.downcast_ref::<Unusable>().map(|unusable| &unusable.sources),
        };
        stamps.set_paths(sources.into_iter().flatten().chain(&known));
        *self.daemon.sources.lock() = stamps.paths().cloned().collect();
        self.seen.send_replace(stamps);
        composed.map(|new| {
            let workspace_files = WorkspaceFiles::of(&new, &self.daemon.choice.workspace);
            (new, workspace_files)
        })
    }

    /// Tells the log and `ps`. An automatic reload does not repeat itself.
    fn record(&self, outcome: &Result<Report, Unapplied>, cause: Cause) {
        let (log, is_operator) = (&self.daemon.logs.own, matches!(cause, Cause::Operator(_)));
        let earlier = std::mem::replace(&mut *self.unapplied.lock(), outcome.as_ref().err().cloned());
        match outcome {
            Err(unapplied) if is_operator || earlier.as_ref() != Some(unapplied) => {
                log.note(if unapplied.waits { Level::Warn } else { Level::Error }, &unapplied.to_string());
            }
            Ok(report) if !report.changes().is_empty() => {
                log.note(Level::Info, &format!("reloaded; {}", report.changes().join("; ")));
                let inactive =
                    report.inactive.iter().map(|row| format!("{:?} is not active: {}", row.id, row.why_inactive()));
                inactive.chain(report.warnings.clone()).for_each(|warning| log.note(Level::Warn, &warning));
            }
            Ok(_) if is_operator || earlier.is_some() => log.note(Level::Info, "reloaded; nothing changed"),
            _ => {}
        }
    }
}
