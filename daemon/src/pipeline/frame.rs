//! One request that is running inside a plugin.

use super::budget::{Budget, Pause};
use super::caller::Lineage;
use super::reach::LONG_BUDGET;
use super::waterfall::NextRequests;
use super::{Caller, Updates};
use crate::compose::Protocol;
use crate::registry::{Generation, Listener, Tool};
use plugd_proto::rpc::{Failure, Reply, Request};
use plugd_proto::wire::{Address, Addressed, Method};
use plugd_proto::{Code, Fault, Json};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// How long a plugin gets to answer a request that has been cancelled.
const CANCELLATION_GRACE: Duration = Duration::from_secs(2);

/// Attached to the request on its link, where nested calls, progress and drains find it.
pub struct Frame {
    pub generation: Arc<Generation>,
    pub purpose: Purpose,
    pub lineage: Lineage,
    pub parent: Option<Arc<Frame>>,
    pub updates: Option<Arc<dyn Updates>>,
    pub budget: Budget,
    nested_calls: OnceLock<CancellationToken>,
    over: AtomicBool,
    ending: Notify,
}

pub enum Purpose {
    Apply,
    Dispose,
    /// With the id of the call.
    Tool(Arc<Tool>, u64),
    Service(String),
    /// In a waterfall, with where its `next` requests go.
    Listener(Arc<Listener>, Option<NextRequests>),
    Job(String),
    /// An MCP client's request for a prompt, a resource or a completion.
    Forwarded(&'static str),
    /// A question about a registration, such as how to render a value.
    Question(&'static str),
}

impl Purpose {
    pub fn is_for_client(&self) -> bool {
        matches!(self, Self::Tool(..) | Self::Forwarded(_))
    }
}

impl Frame {
    /// This request, and those that wait for it.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
    }

    /// The way to whoever made the outermost call.
    pub fn client(&self) -> Option<&Arc<dyn Updates>> {
        self.chain().last()?.updates.as_ref()
    }

    /// Stops the clocks of the whole [`Self::chain`].
    pub fn pause(&self) -> Vec<Pause<'_>> {
        self.chain().map(|frame| frame.budget.pause()).collect()
    }

    /// Passes a chunk on, and says whether it was taken. A service's usual budget is for silence, not for a long stream.
    pub fn pass_on(&self, chunk: Json) -> bool {
        if matches!(self.purpose, Purpose::Service(_)) && self.budget.length == Some(LONG_BUDGET) {
            self.budget.renew();
        }
        self.updates.as_ref().is_none_or(|updates| updates.chunk(chunk))
    }

    /// Cancelled if the request is given up.
    pub fn nested_calls(&self) -> &CancellationToken {
        self.nested_calls.get_or_init(CancellationToken::new)
    }

    /// The requests that are running in a generation, with their ids.
    pub fn all_in(generation: &Generation) -> Vec<(u64, Arc<Self>)> {
        let frames = generation.link.peer.attachments::<Self>(0).into_iter();
        frames.filter(|(_, frame, _)| frame.generation.id == generation.id).map(|(id, frame, _)| (id, frame)).collect()
    }

    pub async fn ended(&self) {
        let ending = self.ending.notified();
        if !self.over.load(Ordering::Relaxed) {
            ending.await;
        }
    }

    pub fn describe(&self) -> String {
        let what = match &self.purpose {
            Purpose::Apply => "its apply".into(),
            Purpose::Dispose => "its dispose".into(),
            Purpose::Tool(tool, _) => format!("a call to {}", tool.name),
            Purpose::Service(method) => format!("a call to {method}"),
            Purpose::Listener(listener, _) => format!("a listener of {}", listener.key.event),
            Purpose::Job(id) => format!("the job {id}"),
            Purpose::Forwarded(method) | Purpose::Question(method) => format!("a {method} request"),
        };
        format!("{what} in {:?}", self.generation.row().id)
    }
}

/// Why a request has no result.
#[derive(Clone)]
pub enum Halt {
    /// The plugin answered with this `error` member.
    Refused(Json),
    /// Its reply was unusable, or the supervisor ended the request.
    Broken(Fault),
    Crashed,
    /// The process died before it had read the request.
    Undelivered,
    Cancelled,
    TimedOut,
}

/// Dropping it before the answer cancels the request and its nested calls.
pub struct Running {
    pub frame: Arc<Frame>,
    reply: Reply,
    answered: bool,
}

impl Running {
    pub fn start(
        generation: Arc<Generation>,
        caller: &Caller,
        purpose: Purpose,
        budget: Option<Duration>,
        send: impl FnOnce(Request, Arc<Frame>) -> Reply,
    ) -> Self {
        let frame = Arc::new(Frame {
            generation,
            purpose,
            lineage: caller.lineage.clone(),
            parent: caller.parent.clone(),
            updates: caller.updates.clone(),
            budget: Budget::new(budget),
            nested_calls: OnceLock::new(),
            over: AtomicBool::new(false),
            ending: Notify::new(),
        });
        Self { reply: send(frame.generation.link.peer.prepare(), Arc::clone(&frame)), frame, answered: false }
    }

    /// Starts a request of the plugin protocol that is addressed to a generation.
    pub fn addressed<M: Method>(
        generation: Arc<Generation>,
        caller: &Caller,
        purpose: Purpose,
        budget: Option<Duration>,
        params: &M,
    ) -> Self {
        let timeout_ms = budget.map(|budget| budget.as_millis() as u64);
        let address = Address { generation: generation.id.0, timeout_ms, context: caller.origin().encoded.clone() };
        Self::start(generation, caller, purpose, budget, |request, frame| {
            request.send(M::NAME, &Addressed { address, params }, Some(frame))
        })
    }

    /// Waits for the answer within the budget. A cancellation is passed on, and the plugin gets a moment to answer it.
    pub async fn answer(&mut self, cancellation: &CancellationToken) -> Result<Json, Halt> {
        let outcome = tokio::select! {
            biased;
            outcome = &mut self.reply => outcome,
            () = cancellation.cancelled() => Box::pin(self.wind_down()).await?,
            () = self.frame.budget.spent() => {
                self.frame.generation.link.vitals.doubted.notify_one();
                return Err(Halt::TimedOut);
            }
        };
        self.answered = matches!(outcome, Ok(_) | Err(Failure::Refused(_)));
        self.frame.generation.link.vitals.answers.fetch_add(self.answered.into(), Ordering::Relaxed);
        outcome.map_err(|failure| match failure {
            Failure::Refused(error) => Halt::Refused(error),
            Failure::Local(fault) => Halt::Broken(fault),
            Failure::Closed { delivered: true } => Halt::Crashed,
            Failure::Closed { delivered: false } => Halt::Undelivered,
        })
    }

    async fn wind_down(&mut self) -> Result<Result<Json, Failure>, Halt> {
        self.frame.nested_calls().cancel();
        // An MCP server does not answer a cancelled request.
        if self.frame.generation.row().protocol == Protocol::Mcp {
            return Err(Halt::Cancelled);
        }
        self.reply.ask_to_stop();
        tokio::time::timeout(CANCELLATION_GRACE, &mut self.reply).await.map_err(|_| Halt::Cancelled)
    }

    /// Words for a halt that are the same for every kind of request.
    pub fn fault(&self, halt: Halt, caller: &Caller) -> Fault {
        let (link, frame) = (&self.frame.generation.link, &self.frame);
        let fault = match halt {
            Halt::Refused(error) => Fault::from_rpc(&error),
            Halt::Broken(fault) => fault,
            Halt::Crashed | Halt::Undelivered => {
                let ending = link.ending.get().map_or("", String::as_str);
                Code::PluginCrashed.fault(format!("the process died during {}: {ending}", frame.describe()))
            }
            Halt::Cancelled => aborted(),
            Halt::TimedOut => {
                let millis = frame.budget.length.unwrap_or_default().as_millis();
                Code::ToolTimeout.fault(format!("{} timed out after {millis} ms", frame.describe()))
            }
        };
        Fault { message: caller.daemon.secrets.hide(&fault.message).into(), ..fault }
    }
}

pub fn aborted() -> Fault {
    Code::Aborted.fault("the call was cancelled")
}

impl Drop for Running {
    fn drop(&mut self) {
        let frame = &self.frame;
        if !self.answered {
            frame.nested_calls().cancel();
            if frame.purpose.is_for_client() {
                frame.generation.link.vitals.note_abandoned(frame.lineage.origin.context.session.as_ref());
            }
            // A plugin with one thread may still be at it, which is no hang.
            let link = &frame.generation.link;
            if !link.peer.is_unread(self.reply.id(), link.unread_bytes()) {
                let mut busy_until = link.vitals.busy_until.lock();
                *busy_until = (*busy_until).max(frame.budget.deadline().filter(|deadline| *deadline > Instant::now()));
            }
        }
        frame.over.store(true, Ordering::Relaxed);
        frame.ending.notify_waiters();
    }
}
