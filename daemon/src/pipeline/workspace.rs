//! The `workspace` service.

use crate::daemon::Daemon;
use plugd_proto::wire::Workspace;
use std::sync::atomic::Ordering::Relaxed;

pub fn describe_workspace(daemon: &Daemon) -> Workspace {
    let mut protected = daemon.sources.lock().clone();
    for row in daemon.registry.rows().iter() {
        protected.extend(row.launch.iter().flat_map(|launch| launch.code()).chain(row.package.clone()));
        protected.extend(row.launch.iter().filter_map(|launch| launch.virtual_environment()));
    }
    protected.extend(std::env::current_exe());
    Workspace {
        root: daemon.choice.workspace.clone(),
        named: daemon.choice.workspace_named,
        home: daemon.home.clone(),
        protected: protected.into_iter().collect(),
        pid: std::process::id(),
        lasting: daemon.lasting.load(Relaxed),
    }
}
