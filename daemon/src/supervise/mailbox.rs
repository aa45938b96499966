//! Everything that the supervisor can be told.

use super::{Greeting, RowStatus, Transition};
use crate::compose::{Preset, Row};
use crate::lifecycle::{Drain, Event, ProcessId, RowId, Setback};
use crate::pipeline::Origin;
use crate::registry::{EffectSet, Generation};
use plugd_proto::rpc::Responder;
use plugd_proto::wire::Unregister;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{broadcast, mpsc, oneshot};

pub enum Message {
    Event(Event),
    Greeted(ProcessId, Greeting),
    Exited(ProcessId, Setback),
    Applied(Arc<Generation>, Applied),
    Register(Arc<Generation>, EffectSet, Responder),
    Unregister(Arc<Generation>, Unregister, Responder),
    /// An MCP server ended on being asked for its era. It gets another try, which the machine does not hear of.
    Retry(ProcessId, Setback),
    /// An MCP server's tools, as they are now, and whether a call made it announce them.
    Relisted {
        generation: Arc<Generation>,
        tools: EffectSet,
        by_call: bool,
    },
    /// A call from this origin waits for the row with this index to be woken.
    Needed(usize, Arc<Origin>),
    Unused(Arc<Generation>),
    SessionBegan(String),
    SessionEnded(String),
    Operate(Operation, oneshot::Sender<Result<(), String>>),
    /// Answered with the row under its number. It does not start yet.
    Add(Arc<Row>, oneshot::Sender<Arc<Row>>),
    Rearrange(Rearrangement, oneshot::Sender<()>),
    Status(oneshot::Sender<Vec<RowStatus>>),
    Watch(oneshot::Sender<broadcast::Receiver<Transition>>),
}

pub enum Applied {
    With(EffectSet),
    /// It succeeded, but its registrations cannot be used.
    Invalid(String),
    Refused(String),
    /// It waits for an operator.
    Deferred(String),
}

pub enum Operation {
    Start(RowId),
    Stop(RowId, Duration),
    Restart(RowId, Drain),
    /// A restart into another revision of the row, which has its number.
    Revise(Arc<Row>, Drain),
    Withdraw(RowId, Drain),
    Reinstate(RowId),
    Remove(RowId, Duration),
    Shutdown,
}

/// What a reload changes besides processes.
pub enum Rearrangement {
    Rows(Vec<Arc<Row>>),
    /// They restrict at once, beside those in force.
    ComingPresets(Vec<Arc<Preset>>),
    Presets(Vec<Arc<Preset>>),
}

/// The channel has no bound of its own. Each message stands for a request or a task, and those are bounded.
pub struct Mailbox(mpsc::UnboundedSender<Message>);

impl Mailbox {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Message>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), receiver)
    }

    pub fn send(&self, message: Message) {
        let _ = self.0.send(message);
    }

    /// None if the supervisor has ended.
    async fn ask<T>(&self, message: impl FnOnce(oneshot::Sender<T>) -> Message) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.send(message(reply));
        answer.await.ok()
    }

    /// Returns when the operation is done.
    pub async fn operate(&self, operation: Operation) -> Result<(), String> {
        let outcome = self.ask(|reply| Message::Operate(operation, reply)).await;
        outcome.unwrap_or_else(|| Err("the supervisor has ended".into()))
    }

    pub async fn add(&self, row: &Arc<Row>) -> Option<Arc<Row>> {
        self.ask(|reply| Message::Add(Arc::clone(row), reply)).await
    }

    pub async fn rearrange(&self, rearrangement: Rearrangement) {
        self.ask(|reply| Message::Rearrange(rearrangement, reply)).await;
    }

    pub async fn shut_down(&self) {
        let _ = self.operate(Operation::Shutdown).await;
    }

    pub async fn status(&self) -> Vec<RowStatus> {
        self.ask(Message::Status).await.unwrap_or_default()
    }

    pub async fn watch(&self) -> Option<broadcast::Receiver<Transition>> {
        self.ask(Message::Watch).await
    }
}
