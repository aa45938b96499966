//! Starting a row's process, hearing what it is, and applying units in it.

use super::{Message, Supervisor, mcp_server, plugin, probe};
use crate::compose::Protocol;
use crate::daemon::Daemon;
use crate::lifecycle::{Event, GenerationId, ProcessId, Revision, RowId, UnitId};
use crate::link::{self, Link};
use crate::mount;
use crate::registry::{Gateless, Generation, injected};
use crate::serve::PluginRequests;
use plugd_proto::Json;
use plugd_proto::wire::Unregister;
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

/// What a process has said of itself.
pub struct Greeting {
    pub inject: Vec<String>,
    pub provides: Vec<String>,
    pub gateless: bool,
    pub detail: Detail,
}

pub enum Detail {
    /// With its config, checked and completed.
    Plugin(Json),
    Mcp,
}

pub(super) struct Hosted {
    pub link: Arc<Link>,
    pub revision: Revision,
    greeting: Option<Greeting>,
}

/// A generation whose apply has not been answered.
#[derive(Default)]
pub(super) struct Applying {
    pub cancellation: CancellationToken,
    /// Undoings of what the answer is about to register, which overtook it.
    pub early: Vec<Unregister>,
    pub early_bytes: usize,
}

impl Supervisor {
    pub(super) fn spawn(&mut self, process: ProcessId, id: RowId, revision: Revision) {
        let (daemon, seat) = (self.daemon, &self.seats[&id]);
        let (row, opening) = seat.revision(revision).clone();
        let link = Link::new(&row, id.0, &seat.log, daemon.limits.max_frame);
        self.processes.insert(process, Hosted { link: Arc::clone(&link), revision, greeting: None });
        tokio::spawn(async move {
            let setback = match link.row.protocol {
                Protocol::Plugin => {
                    let conversation = converse(daemon, process, &link, plugin::describe(daemon, &link));
                    link::run(daemon, &link, PluginRequests::new(daemon, Arc::clone(&link)), conversation).await
                }
                Protocol::Mcp => {
                    let conversation = converse(daemon, process, &link, mcp_server::greet(&link, &opening));
                    let setback =
                        link::run(daemon, &link, mount::Messages { daemon, link: Arc::clone(&link) }, conversation)
                            .await;
                    if opening.was_fatal(&link) {
                        return daemon.supervisor.send(Message::Retry(process, setback));
                    }
                    setback
                }
            };
            daemon.supervisor.send(Message::Exited(process, setback));
        });
    }

    pub(super) fn greeted(&mut self, process: ProcessId, greeting: Greeting) {
        let Some(hosted) = self.processes.get_mut(&process) else { return };
        let (row, seat) = (&Arc::clone(&hosted.link.row), hosted.link.seat);
        if greeting.gateless {
            self.daemon.registry.set_gateless(UnitId(row.index), Gateless::Certain);
        }
        let provides: Vec<_> = greeting.provides.iter().map(|name| row.service(name)).collect();
        let inject = injected(row, greeting.inject.iter().chain(&row.inject));
        hosted.greeting = Some(greeting);
        self.note_provided(seat, provides.into_iter());
        self.feed(Event::Described(process, inject));
    }

    pub(super) fn apply(
        &mut self,
        id: GenerationId,
        unit: UnitId,
        process: ProcessId,
        part: Option<(String, GenerationId)>,
    ) {
        let Some(Hosted { link, greeting: Some(greeting), .. }) = self.processes.get(&process) else { return };
        let generation =
            Generation::new(id, unit, Arc::clone(link), greeting.gateless || link.row.gates == Some(false));
        self.daemon.registry.begin(&generation);
        let cancellation = self.applying.entry(id).or_default().cancellation.clone();
        match &greeting.detail {
            Detail::Plugin(config) => {
                tokio::spawn(plugin::apply(self.daemon, generation, config.clone(), part, cancellation))
            }
            Detail::Mcp => tokio::spawn(mcp_server::apply(self.daemon, generation, cancellation)),
        };
    }

    pub(super) fn pid(&self, process: Option<ProcessId>) -> Option<u32> {
        self.processes.get(&process?)?.link.pid.get().copied()
    }
}

/// Has the process introduce itself within its start deadline, and from then on watches that it answers.
async fn converse(daemon: &Daemon, process: ProcessId, link: &Link, greet: impl Future<Output = Option<Greeting>>) {
    match tokio::time::timeout(link.row.start_timeout, greet).await {
        Ok(Some(greeting)) => {
            daemon.supervisor.send(Message::Greeted(process, greeting));
            probe::watch(link, daemon.limits.probe_interval).await;
        }
        Ok(None) => {}
        Err(_) => link.condemn_as_slow(if link.row.protocol == Protocol::Mcp { "initialize" } else { "describe" }),
    }
}
