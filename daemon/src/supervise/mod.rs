//! The one task that owns lifecycle state. It tells the [`Machine`] what has happened, and does what that asks for.

mod drain;
mod idle;
mod instances;
mod mailbox;
mod mcp_server;
mod memory;
mod operations;
mod plugin;
mod probe;
mod processes;
mod registration;
mod seats;
mod status;
mod transitions;

pub use drain::was_called_off;
pub use mailbox::{Mailbox, Message, Operation, Rearrangement};
pub use memory::forget;
pub use plugin::complete_config;
pub use processes::{Detail, Greeting};
pub use status::{PartStatus, RowStatus};
pub use transitions::Transition;

use crate::compose::Composition;
use crate::daemon::Daemon;
use crate::lifecycle::{Action, Event, GenerationId, Machine, OperationId, ProcessId, Refusal, RowId, State};
use crate::mcp::News;
use crate::registry::Changes;
use instances::Instances;
use memory::Memory;
use plugd_proto::wire::{Level, event};
use processes::{Applying, Hosted};
use seats::{Seat, plan};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::mpsc;
use transitions::Watchers;

type Completion = Box<dyn FnOnce(Result<(), String>) + Send>;

pub struct Supervisor {
    daemon: &'static Daemon,
    machine: Machine,
    processes: HashMap<ProcessId, Hosted>,
    applying: HashMap<GenerationId, Applying>,
    operations: HashMap<OperationId, Completion>,
    instance_operations: HashMap<OperationId, RowId>,
    last_operation: u64,
    seats: HashMap<RowId, Seat>,
    instances: Instances,
    memory: Memory,
    changes: Changes,
    watchers: Option<Watchers>,
}

impl Supervisor {
    /// The rows are numbered as the machine will number them: by their places.
    pub fn start(daemon: &'static Daemon, composition: &Composition, memory_folder: PathBuf) -> Self {
        let (mut memory, mut seats, mut plans) = (Memory::open(daemon, memory_folder), HashMap::new(), Vec::new());
        daemon.registry.set_presets(&composition.presets, &mut Changes::default());
        daemon.registry.arrange(composition.rows.clone(), &mut Changes::default());
        for row in &composition.rows {
            daemon.registry.adopt(row);
            let (known, mut seat) = (memory.recall(daemon, row), Seat::new(row, daemon.logs.of(row)));
            seat.provides.extend(known.iter().filter(|it| it.asleep).flat_map(|it| it.services.clone()));
            seats.insert(RowId(row.index), seat);
            plans.push(plan(row, known));
        }
        let mut supervisor = Self {
            daemon,
            machine: Machine::new(plans, daemon.limits.outage_wait, Instant::now(), fastrand::u64(..)),
            processes: HashMap::new(),
            applying: HashMap::new(),
            operations: HashMap::new(),
            instance_operations: HashMap::new(),
            last_operation: 0,
            seats,
            instances: Instances::default(),
            memory,
            changes: Changes::default(),
            watchers: None,
        };
        supervisor.feed(Event::Tick);
        supervisor.announce();
        supervisor
    }

    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Message>) {
        loop {
            let (daemon, deadline, save_at) = (self.daemon, self.machine.next_deadline(), self.memory.save_at);
            let sleep_until = |at: Option<Instant>| tokio::time::sleep_until(at.unwrap_or_else(Instant::now).into());
            tokio::select! {
                Some(message) = inbox.recv() => self.receive(message),
                () = sleep_until(deadline), if deadline.is_some() => self.feed(Event::Tick),
                () = sleep_until(save_at), if save_at.is_some() => self.save_lists(),
                () = daemon.mcp.changing() => self.note_offerings(),
            }
            self.announce();
        }
    }

    fn note_offerings(&mut self) {
        self.daemon.mcp.take_changed().into_iter().for_each(|seat| self.memory.note_change(seat));
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Event(event) => self.feed(event),
            Message::Greeted(process, greeting) => self.greeted(process, greeting),
            Message::Exited(process, mut setback) => {
                setback.cause = self.daemon.secrets.hide(&setback.cause).into();
                let Some(Hosted { link, .. }) = self.processes.remove(&process) else { return };
                if !link.was_let_go() {
                    link.log.note(Level::Error, &setback.cause);
                }
                self.feed(Event::Exited(process, setback));
                // An attempt that fails like the last one changes nothing for callers, so `feed` has not logged it.
                self.log_state(RowId(link.seat));
            }
            Message::Applied(generation, outcome) => self.applied(&generation, outcome),
            Message::Register(generation, effects, responder) => responder.respond(self.register(&generation, effects)),
            Message::Unregister(generation, names, responder) => self.unregister(&generation, names, responder),
            Message::Retry(process, setback) => match self.processes.get(&process).map(|it| Arc::clone(&it.link)) {
                Some(link) if !link.was_dismissed() => {
                    self.spawn(process, RowId(link.seat), self.processes[&process].revision)
                }
                _ => self.receive(Message::Exited(process, setback)),
            },
            Message::Relisted { generation, tools, by_call } => {
                self.relisted(&generation, tools);
                if by_call && !self.changes.tools {
                    self.daemon.mcp.publish(News::Tools(generation.link.seat));
                }
            }
            Message::Needed(row, origin) => self.needed(RowId(row), &origin),
            Message::Unused(generation) => self.unused(&generation),
            Message::SessionBegan(session) => self.instances.begin_session(session),
            Message::SessionEnded(session) => self.end_session(&session),
            Message::Operate(operation, reply) => self.operate(operation, reply),
            Message::Add(row, reply) => drop(reply.send(self.add_row(&row))),
            Message::Rearrange(rearrangement, reply) => {
                self.rearrange(rearrangement);
                let _ = reply.send(());
            }
            Message::Status(reply) => drop(reply.send(self.status())),
            Message::Watch(reply) => drop(reply.send(self.watch())),
        }
    }

    fn feed(&mut self, event: Event) {
        let mut touched = BTreeSet::new();
        for action in self.machine.handle(event, Instant::now()) {
            touched.extend(match &action {
                Action::SetAccess(_, row, _) | Action::Spawn(_, row, _) => Some(*row),
                // A dependent is pending from here on, though its calls go on waiting as before.
                Action::Forget(id) => {
                    (self.daemon.registry.generation(*id).map(|it| RowId(it.link.seat))).filter(|row| {
                        self.machine.has_row(*row) && !self.machine.view(*row).units[0].waiting_for.is_empty()
                    })
                }
                _ => None,
            });
            self.perform(action);
        }
        touched.into_iter().for_each(|row| self.log_state(row));
        self.tell_watchers();
    }

    /// Lets calls, clients and listeners know of the changes, which they so see all at once.
    fn announce(&mut self) {
        let (daemon, changes) = (self.daemon, std::mem::take(&mut self.changes));
        daemon.registry.announce(&changes);
        for (changed, event) in [(changes.tools, event::TOOLS_CHANGE), (changes.sections, event::PROMPT_CHANGE)] {
            if changed {
                daemon.feeds.announce(daemon, event, &plugd_proto::Json::default());
            }
        }
    }

    fn perform(&mut self, action: Action) {
        let (daemon, registry) = (self.daemon, &self.daemon.registry);
        match action {
            Action::Spawn(process, row, revision) => self.spawn(process, row, revision),
            Action::Adopt(row, revision) => self.adopt(row, revision),
            Action::Terminate(process) => self.processes.get(&process).into_iter().for_each(|it| it.link.dismiss()),
            Action::Apply { generation, unit, process, part } => self.apply(generation, unit, process, part),
            Action::CancelApply(id) => self.applying.get(&id).into_iter().for_each(|it| it.cancellation.cancel()),
            Action::Drain { id, generations, force } => {
                let generations = generations.into_iter().filter_map(|id| registry.generation(id)).collect();
                drain::drain(daemon, id, generations, force);
            }
            Action::Quiesce(id) => registry.generation(id).into_iter().for_each(|it| drain::quiesce(daemon, it)),
            Action::Dispose(id) => registry.generation(id).into_iter().for_each(|it| drain::dispose(daemon, it)),
            Action::Forget(id) => {
                self.applying.remove(&id);
                registry.forget(id).into_iter().for_each(|generation| generation.ended.cancel());
            }
            Action::SetAccess(unit, row, access) => {
                let row = Arc::clone(&self.seats[&row].row);
                if access.cold.is_some() && unit.0 != row.index {
                    registry.set_gateless(unit, self.memory.gates_of(&row, self.machine.path(unit)));
                }
                registry.set_access(unit, &row, access, &mut self.changes);
            }
            Action::Free(unit, row, path) => self.free(unit, row, path),
            Action::Finish(operation, outcome) => {
                let outcome = outcome.map_err(|refusal| match refusal {
                    Refusal::Failed(cause) => cause,
                    Refusal::Busy(generations) => drain::obstacles(daemon, &generations),
                });
                self.instance_operations.remove(&operation);
                self.operations.remove(&operation).into_iter().for_each(|complete| complete(outcome.clone()));
            }
        }
    }

    fn log_state(&mut self, id: RowId) {
        if !self.machine.has_row(id) {
            return;
        }
        let view = self.machine.view(id);
        let unit = &view.units[0];
        if self.seats.get_mut(&id).is_none_or(|seat| seat.logged.replace(unit.state) == Some(unit.state)) {
            return;
        }
        let waiting_for: Vec<&str> = unit.waiting_for.iter().map(|key| &*key.name).collect();
        let retry = unit.retry_at.map(|at| format!("; next attempt in {:.1} s", (at - Instant::now()).as_secs_f64()));
        let text = match unit.state {
            State::Loading | State::Unloading => return,
            State::Pending if !waiting_for.is_empty() => format!("pending, waiting for {}", waiting_for.join(", ")),
            State::Active => format!("active, pid {}", self.pid(view.process).unwrap_or_default()),
            state => format!("{state}{}", retry.unwrap_or_default()),
        };
        self.seats[&id].log.note(Level::Info, &text);
    }
}
