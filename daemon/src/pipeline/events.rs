//! The events that plugins dispatch to each other.

use super::listeners::{Walk, verdict};
use super::reach::{LONG_BUDGET, budget};
use super::waterfall::{Innermost, waterfall};
use super::{Caller, Purpose, Running};
use crate::registry::Generation;
use futures_util::future::join_all;
use plugd_proto::wire::{Dispatch, Event, Mode, Verdict, event};
use plugd_proto::{Code, Fault, Json};
use std::sync::Arc;

pub async fn dispatch(caller: &Caller, sender: &Arc<Generation>, dispatch: &Dispatch) -> Result<Json, Fault> {
    let (name, payload) = (&*dispatch.event, &dispatch.payload);
    if event::STAGES.contains(&name) || event::OTHERS.contains(&name) {
        return Err(Code::Denied.fault(format!("only the daemon dispatches {name}")));
    }
    let mut walk = Walk::new(&caller.daemon.registry.listeners(name), None);
    walk.usual_budget = LONG_BUDGET;
    walk.except = dispatch.others.then(|| sender.row().index);
    // A waterfall without one of its listeners gives another value, which nobody could tell from the right one.
    walk.patient = dispatch.mode == Mode::Waterfall;
    match dispatch.mode {
        Mode::Emit => {
            caller.daemon.feeds.emit(caller.daemon, &caller.lineage, name, payload, walk.except);
            Ok(Json::default())
        }
        Mode::Parallel => parallel(walk, caller, payload).await.map(|()| Json::default()),
        Mode::Serial => Ok(walk.first_value(caller, payload).await?.map(|(value, _)| value).unwrap_or_default()),
        Mode::Waterfall => Ok(waterfall(walk, caller, payload, &Sender { sender, dispatch }).await?.into_value()),
    }
}

pub fn is_heard_by_others(caller: &Caller, sender: &Generation, event: &str) -> bool {
    let listeners = caller.daemon.registry.listeners(event);
    listeners.iter().any(|listener| listener.row.index != sender.row().index && caller.lineage.reaches(listener))
        || caller.daemon.audience.hears(event)
}

async fn parallel(mut walk: Walk<'_>, caller: &Caller, payload: &Json) -> Result<(), Fault> {
    let mut answers = Vec::new();
    while let Some(found) = walk.next(caller).await? {
        let mut running = walk.ask(caller, &found, payload, None);
        walk.advance();
        // Each waits in a task of its own, so that a restart that waits for it is not held up by this loop.
        let caller = caller.clone();
        answers.push(tokio::spawn(async move {
            let reply = running.answer(&caller.cancellation).await.map_err(|halt| running.fault(halt, &caller));
            let failure = reply.and_then(|reply| verdict(&found.0, &reply)).err();
            failure.map(|fault| format!("{:?}: {fault}", found.0.row.id))
        }));
    }
    let failures: Vec<String> = join_all(answers).await.into_iter().flatten().flatten().collect();
    if failures.is_empty() { Ok(()) } else { Err(Fault::new(format!("listeners failed: {}", failures.join("; ")))) }
}

/// The innermost of a plugin's waterfall: a function of the sender's, or else the payload.
struct Sender<'a> {
    sender: &'a Arc<Generation>,
    dispatch: &'a Dispatch,
}

impl Innermost for Sender<'_> {
    type Value = Json;

    async fn run(&self, caller: &Caller, payload: &Json) -> Result<Json, Fault> {
        let Some(listener) = self.dispatch.innermost else { return Ok(payload.clone()) };
        let event = Event { listener, event: self.dispatch.event.clone(), payload: payload.clone() };
        let budget = budget(caller, self.sender.row().timeout.unwrap_or(LONG_BUDGET));
        let mut running =
            Running::addressed(Arc::clone(self.sender), caller, Purpose::Question("waterfall"), budget, &event);
        let reply = running.answer(&caller.cancellation).await.map_err(|halt| running.fault(halt, caller))?;
        Ok(reply.decode::<Verdict>()?.value.unwrap_or_default())
    }

    fn encode(value: &Json) -> Json {
        value.clone()
    }
}
