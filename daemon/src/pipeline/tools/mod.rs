//! A tool call, stage by stage:
//!
//! 1. Find the tool, and check the arguments.
//! 2. `tools/pre-execute`, approval if it asks, and the guards ([`permission`]).
//! 3. `tools/execute` ([`wrapping`]) around the [`body`].
//! 4. `tools/post-execute`, and the tool's own last word ([`review`]).
//! 5. `tools/result`, however the call ended ([`record`]).

mod body;
mod lookup;
mod permission;
mod record;
mod review;
mod succession;
mod wrapping;

pub use lookup::present;

use super::frame::aborted;
use super::{Caller, Outcome};
use crate::compose::Row;
use crate::mount::Extras;
use crate::registry::{Chain, Tool};
use plugd_proto::wire::{Ruling, ToolCall, ToolHook, event};
use plugd_proto::{Code, Fault, Json};
use record::Stopwatch;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub struct ToolRequest {
    pub name: String,
    pub arguments: Json,
    pub extras: Extras,
}

/// One call to a tool that exists.
struct Call<'a> {
    id: u64,
    request: &'a ToolRequest,
    caller: &'a Caller,
    tool: &'a Arc<Tool>,
    /// What listeners are shown, encoded when the first one needs it.
    payload: OnceLock<Json>,
    /// The listeners as they were when policy let it in, if it had gates still ahead of it.
    judged_under: OnceLock<Arc<Chain>>,
    dispatched: AtomicBool,
}

/// What policy made of a call.
#[derive(Default)]
struct Judgement {
    ruling: Ruling,
    by: Option<Arc<Row>>,
    /// Whether the reliable observers had room for its record when it was let in.
    recordable: bool,
}

/// Never fails: a call that does not succeed has an outcome that says why.
pub async fn call_tool(caller: &Caller, request: &ToolRequest) -> Outcome {
    let daemon = caller.daemon;
    let _ticket = match caller.parent.is_none().then(|| daemon.intake.enter()).transpose() {
        Ok(ticket) => ticket,
        Err(closed) => return closed.into(),
    };
    let (id, mut stopwatch) = (daemon.intake.new_call_id(), Stopwatch::start());
    let watched = daemon.traffic.is_watched();
    let tool = match lookup::find(caller, &request.name).await {
        Ok((tool, _)) => tool,
        Err(fault) => {
            let outcome =
                if fault.is(Code::UnknownTool) { Outcome::Unknown(fault) } else { before_dispatch(fault).into() };
            Box::pin(record::await_starting_observers(caller)).await;
            if watched {
                stopwatch.read_if(true);
                stopwatch.lap(|timings| &mut timings.check_us);
                record::show(caller, id, request, "", &outcome, &Judgement::default(), &stopwatch);
            }
            record::unknown(caller, id, request, &outcome, stopwatch);
            return outcome;
        }
    };
    let (payload, judged_under, dispatched) = Default::default();
    let call = Call { id, request, caller, tool: &tool, payload, judged_under, dispatched };
    let (mut chain, mut judgement) = (daemon.registry.chain(&tool), Judgement::default());
    stopwatch.read_if(watched || !chain.observers.is_empty());

    let mut outcome =
        call.stages(&mut chain, &mut judgement, &mut stopwatch).await.unwrap_or_else(|fault| call.failure(fault));
    if tool.has_hook(ToolHook::Finalize) {
        outcome = Box::pin(call.finalize(outcome)).await;
    }
    stopwatch.lap(|timings| &mut timings.post_execute_us);
    if watched {
        record::show(caller, id, request, &tool.row.id, &outcome, &judgement, &stopwatch);
    }
    call.refresh(&mut chain);
    if !chain.observers.is_empty() {
        record::publish(caller, &chain.observers, call.described(), &outcome, judgement, stopwatch);
    }
    outcome
}

impl Call<'_> {
    /// An `Err` is a fault of the call or of policy itself, which no later listener gets to review.
    async fn stages(
        &self,
        chain: &mut Arc<Chain>,
        judgement: &mut Judgement,
        stopwatch: &mut Stopwatch,
    ) -> Result<Outcome, Fault> {
        let ToolRequest { arguments, extras, .. } = self.request;
        let mismatch = extras.mirrored.as_ref().and_then(|headers| headers.check(self.tool.marks(), arguments).err());
        let unfit = match mismatch {
            Some(error) => Some(Outcome::McpError(error)),
            None => body::check_arguments(self.tool, arguments).await.err().map(Outcome::from),
        };
        if let Some(outcome) = unfit {
            Box::pin(record::await_starting_observers(self.caller)).await;
            stopwatch.lap(|timings| &mut timings.check_us);
            return Ok(outcome);
        }
        if self.caller.cancellation.is_cancelled() {
            return Err(aborted());
        }
        let refusal = self.seek_permission(chain, judgement, stopwatch).await?;
        let mut outcome = match refusal {
            Some(refusal) => self.failure(refusal),
            None if chain.execute.is_empty() => self.run_body(self.caller).await,
            None => Box::pin(self.run_wrapped(chain)).await?,
        };
        stopwatch.lap(|timings| &mut timings.execute_us);
        self.refresh(chain);
        if !chain.post_execute.is_empty() {
            outcome = Box::pin(self.review(chain, self.unless_cancelled(outcome), judgement)).await?;
        }
        if self.dispatched.load(Ordering::Relaxed) {
            self.check_none_replaced(event::POST_EXECUTE, "its result is withheld; the tool did run")?;
        }
        Ok(self.unless_cancelled(outcome))
    }

    /// Picks up listeners that have come or gone while the call waited.
    fn refresh(&self, chain: &mut Arc<Chain>) {
        let registry = &self.caller.daemon.registry;
        if !registry.is_current(chain) {
            *chain = registry.chain(self.tool);
        }
    }

    /// A cancellation turns a success into `ABORTED`. A failure keeps its own cause.
    fn unless_cancelled(&self, outcome: Outcome) -> Outcome {
        if self.caller.cancellation.is_cancelled() && !outcome.to_result().is_error {
            self.failure(aborted())
        } else {
            outcome
        }
    }

    fn failure(&self, fault: Fault) -> Outcome {
        if self.dispatched.load(Ordering::Relaxed) { fault } else { before_dispatch(fault) }.into()
    }

    fn described(&self) -> ToolCall {
        ToolCall {
            annotations: self.tool.definition.annotations.clone(),
            ..describe(self.caller, self.id, self.request)
        }
    }

    fn payload(&self) -> &Json {
        self.payload.get_or_init(|| Json::of(&self.described()))
    }
}

fn describe(caller: &Caller, call_id: u64, request: &ToolRequest) -> ToolCall {
    let (name, arguments) = (request.name.clone(), request.arguments.clone());
    ToolCall { call_id, root_call_id: caller.lineage.root_call, name, arguments, annotations: None }
}

fn before_dispatch(fault: Fault) -> Fault {
    if fault.is(Code::Aborted) {
        Code::AbortedBeforeDispatch.fault("the call was cancelled before it began")
    } else {
        fault
    }
}
