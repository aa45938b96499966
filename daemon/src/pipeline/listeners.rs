//! Walking an event's listeners in order, across their plugins' restarts and crashes. This is where gates fail closed.

use super::reach::{MAX_RESENDS, SHORT_BUDGET, Waiter};
use super::waterfall::NextRequests;
use super::{Caller, Halt, Purpose, Running};
use crate::compose::Row;
use crate::registry::{Admission, Generation, Listener, Listeners, Tool};
use plugd_proto::wire::Event;
use plugd_proto::{Code, Fault, Json};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub(super) struct Walk<'a> {
    list: Listeners,
    position: usize,
    /// For a stage of a tool call.
    pub tool: Option<&'a Tool>,
    /// For a listener whose row gives no `timeoutMs`.
    pub usual_budget: Duration,
    /// Passes over the listeners that calls may get past while they are down.
    pub binding_only: bool,
    /// Waits for any listener that has only just gone down, as a call waits for a tool.
    pub patient: bool,
    /// The index of a row whose listeners are passed over.
    pub except: Option<usize>,
    retries: u32,
}

impl<'a> Walk<'a> {
    pub fn new(list: &Listeners, tool: Option<&'a Tool>) -> Self {
        Self {
            list: Arc::clone(list),
            position: 0,
            tool,
            usual_budget: SHORT_BUDGET,
            binding_only: false,
            patient: false,
            except: None,
            retries: 0,
        }
    }

    pub fn advance(&mut self) {
        (self.position, self.retries) = (self.position + 1, 0);
    }

    /// The next listener that can be asked. It waits for a gate, and for any listener through a planned restart.
    pub async fn next(&mut self, caller: &Caller) -> Result<Option<(Arc<Listener>, Arc<Generation>)>, Fault> {
        let (registry, mut waiter) = (&caller.daemon.registry, Waiter::new(caller));
        while let Some(listener) = self.list.get(self.position).cloned() {
            let wanted = (listener.is_binding() || !self.binding_only) && self.except != Some(listener.row.index);
            if !(wanted && caller.lineage.reaches(&listener)) {
                self.advance();
                continue;
            }
            match registry.admission(listener.key.unit, caller) {
                Admission::Go(generation) if generation.id != listener.generation => self.renew(caller, &listener),
                Admission::Go(generation) => {
                    if waiter.has_room(&generation, self.budget_of(&listener)).await? {
                        return Ok(Some((listener, generation)));
                    }
                }
                Admission::Wait { held }
                    if (held || self.patient || listener.is_binding()) && waiter.for_change().await? => {}
                Admission::Wait { .. } if listener.is_binding() => {
                    return Err(unavailable(&listener.row, "it is down"));
                }
                Admission::Refuse(cause) if listener.is_binding() => return Err(unavailable(&listener.row, &cause)),
                // A reload may have put another gate in its place.
                Admission::Gone => {
                    self.advance();
                    self.renew(caller, &listener);
                }
                _ => self.advance(),
            }
        }
        Ok(None)
    }

    /// Goes on with the listeners that there are now, less those that it has passed.
    fn renew(&mut self, caller: &Caller, like: &Listener) {
        let (registry, event) = (&caller.daemon.registry, &like.key.event);
        let current =
            self.tool.map_or_else(|| registry.listeners(event), |it| Arc::clone(registry.chain(it).stage(event)));
        let passed = &self.list[..self.position];
        let rest = current.iter().filter(|listener| passed.iter().all(|other| other.key != listener.key));
        self.list = Arc::new(passed.iter().chain(rest).cloned().collect());
    }

    fn budget_of(&self, listener: &Listener) -> Duration {
        listener.row.timeout.unwrap_or(self.usual_budget)
    }

    pub fn ask(
        &self,
        caller: &Caller,
        (listener, generation): &(Arc<Listener>, Arc<Generation>),
        payload: &Json,
        next: Option<NextRequests>,
    ) -> Running {
        let event = Event { listener: listener.id, event: listener.key.event.to_string(), payload: payload.clone() };
        let purpose = Purpose::Listener(Arc::clone(listener), next);
        Running::addressed(Arc::clone(generation), caller, purpose, Some(self.budget_of(listener)), &event)
    }

    /// Decides what follows when a listener gives no verdict: `Ok` is to go on walking. Asking it again is `repeatable`
    /// unless it has run the rest of the chain.
    pub fn recover(
        &mut self,
        caller: &Caller,
        listener: &Listener,
        running: &Running,
        halt: Halt,
        repeatable: bool,
    ) -> Result<(), Fault> {
        self.retries += 1;
        match halt {
            Halt::Undelivered if self.retries <= MAX_RESENDS => {}
            Halt::Refused(_) | Halt::Cancelled => return Err(running.fault(halt, caller)),
            Halt::Crashed if self.patient && repeatable && self.retries == 1 => {}
            _ if !listener.is_gate => return Err(running.fault(halt, caller)),
            _ if repeatable && !listener.is_binding() => self.advance(),
            // Once only: the call may be what kills the gate.
            Halt::Crashed if repeatable && self.retries == 1 => {}
            _ => return Err(unavailable(&listener.row, &running.fault(halt, caller).message)),
        }
        Ok(())
    }

    /// Asks the listeners in turn, until one returns something other than `null` or `false`.
    pub async fn first_value(&mut self, caller: &Caller, payload: &Json) -> Result<Option<(Json, Arc<Row>)>, Fault> {
        while let Some(found) = self.next(caller).await? {
            let mut running = self.ask(caller, &found, payload, None);
            match running.answer(&caller.cancellation).await {
                Ok(reply) => match verdict(&found.0, &reply)? {
                    Some(value) if !matches!(value.text(), "null" | "false") => {
                        return Ok(Some((value, Arc::clone(&found.0.row))));
                    }
                    _ => self.advance(),
                },
                Err(halt) => self.recover(caller, &found.0, &running, halt, true)?,
            }
        }
        Ok(None)
    }
}

/// The value in a listener's reply, or none if it carries on.
pub(super) fn verdict(listener: &Listener, reply: &Json) -> Result<Option<Json>, Fault> {
    #[derive(Deserialize)]
    struct Reply {
        #[serde(default, deserialize_with = "Json::present")]
        value: Option<Json>,
        // A decision put in the wrong place must not pass for carrying on.
        #[serde(alias = "reason")]
        kind: Option<IgnoredAny>,
    }
    match reply.decode::<Option<Reply>>() {
        Ok(None) => Ok(None),
        Ok(Some(Reply { value, kind })) if reply.text().starts_with('{') && (value.is_some() || kind.is_none()) => {
            Ok(value)
        }
        _ => Err(Fault::new(format!(
            "a listener of {} in {:?} must answer {{}} to carry on, or {{\"value\": …}}",
            listener.key.event, listener.row.id
        ))),
    }
}

pub(super) fn unavailable(gate: &Row, cause: &str) -> Fault {
    let id = &gate.id;
    Code::PolicyUnavailable.fault(format!(
        "the gate {id:?} cannot decide: {cause}\nFix it and run `plugd restart {id}`, or lift it with `plugd stop {id}`."
    ))
}
