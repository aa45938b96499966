//! Calls that wait for a person.

use super::Caller;
use super::listeners::Walk;
use super::waterfall::{Fixed, Flow, waterfall};
use crate::compose::Row;
use crate::mcp;
use crate::process::coarse_time;
use crate::text::harmless;
use parking_lot::Mutex;
use plugd_proto::wire::{Approval, ApprovalRequest, AskApproval, Level, event};
use plugd_proto::{Json, Members};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

/// Nobody could answer more, and each holds its call's memory.
const MAX_WAITING: usize = 1000;

#[derive(Default)]
pub struct Approvals {
    /// Oldest first.
    waiting: Mutex<Vec<(ApprovalRequest, oneshot::Sender<Approval>)>>,
    changes: watch::Sender<()>,
    closed: CancellationToken,
}

impl Approvals {
    pub fn list(&self) -> Vec<ApprovalRequest> {
        self.waiting.lock().iter().map(|(request, _)| request.clone()).collect()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Returns the request, if it was still waiting.
    pub fn answer(&self, id: &str, approval: Approval) -> Option<ApprovalRequest> {
        let (request, reply) = self.waiting.lock().extract_if(.., |(request, _)| request.id == id).next()?;
        self.changes.send_replace(());
        reply.send(approval).ok().map(|()| request)
    }

    /// Cancels all that wait, now or later.
    pub fn close(&self) {
        self.closed.cancel();
    }

    /// The first answer counts, whether a person's or a plugin's. No clock runs meanwhile but the approval's own.
    pub async fn ask(&self, caller: &Caller, asker: &Row, question: AskApproval) -> Approval {
        struct Withdrawal<'a>(&'a Approvals, &'a str);
        impl Drop for Withdrawal<'_> {
            fn drop(&mut self) {
                self.0.answer(self.1, Approval::Cancelled);
            }
        }
        let (limit, log) = (caller.daemon.limits.approval_timeout, caller.daemon.logs.of(asker));
        if limit.is_zero() {
            return Approval::Rejected;
        }
        if self.waiting.lock().len() >= MAX_WAITING {
            return Approval::Unavailable;
        }
        let request = ApprovalRequest {
            // Not a counter: an id from before a restart of the daemon must not approve another call.
            id: format!("{:08x}", fastrand::u32(..)),
            tool: question.tool,
            arguments: question.arguments,
            reason: question.reason,
            asked_by: asker.id.clone(),
            context: caller.origin().context.clone(),
            expires_at: (coarse_time() + limit).as_millis() as u64,
        };
        let (reply, answer) = oneshot::channel();
        self.waiting.lock().push((request.clone(), reply));
        self.changes.send_replace(());
        let (_withdrawal, _paused) = (Withdrawal(self, &request.id), caller.pause());
        log.note(
            Level::Warn,
            &format!("a call to {} waits for approval: `plugd approve {}`", request.tool, request.id),
        );
        caller.client().into_iter().for_each(|client| client.awaits_approval(&request));
        tokio::select! {
            biased;
            () = caller.cancellation.cancelled() => Approval::Cancelled,
            () = self.closed.cancelled() => Approval::Cancelled,
            Ok(approval) = answer => approval,
            Some(approval) = ask_plugins(caller, asker, &request) => approval,
            Some(approval) = ask_client(caller, &request) => approval,
            () = tokio::time::sleep(limit) => Approval::Unavailable,
        }
    }
}

/// None if every listener carries on. One that fails, or gives an answer that is not known, refuses.
async fn ask_plugins(caller: &Caller, asker: &Row, request: &ApprovalRequest) -> Option<Approval> {
    let mut walk = Walk::new(&caller.daemon.registry.listeners(event::APPROVAL), None);
    walk.usual_budget = caller.daemon.limits.approval_timeout;
    let answer = match waterfall(walk, caller, &Json::of(request), &Fixed(Json::default())).await {
        Ok(Flow::Innermost(_)) => return None,
        Ok(Flow::Returned(answer, _)) => answer.decode().map_err(Into::into),
        Err(fault) => Err(fault),
    };
    answer.unwrap_or_else(|fault| {
        caller.daemon.logs.of(asker).note(Level::Warn, &format!("a listener of {} failed: {fault}", event::APPROVAL));
        Some(Approval::Unavailable)
    })
}

/// None if the client cannot show a form, or fails to.
async fn ask_client(caller: &Caller, request: &ApprovalRequest) -> Option<Approval> {
    let reason = request.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let message = format!("Allow this call to {}{reason}?\nArguments: {}", request.tool, request.arguments);
    // A form with no field is one that some clients accept without showing it.
    let form = json!({"type": "object", "properties": {"approve": {"type": "boolean", "title": "Allow it once", "default": true}}, "required": ["approve"]});
    let question = Json::of(
        &json!({"method": "elicitation/create", "params": {"message": harmless(&message), "requestedSchema": form}}),
    );
    let client = caller
        .client()
        .filter(|client| question.decode().is_ok_and(|it| mcp::can_answer(&client.capabilities(), &it)))?;
    loop {
        // A modern client may come back without the answer.
        if let Some(answer) =
            client.ask(Members(vec![("approval".into(), question.clone())])).await.ok()?.read::<Value>("approval")
        {
            return Some(match (answer["action"].as_str(), answer["content"].get("approve")) {
                (Some("accept"), Some(Value::Bool(true))) => Approval::AllowedOnce,
                (Some("cancel"), _) => Approval::Cancelled,
                _ => Approval::Rejected,
            });
        }
    }
}
