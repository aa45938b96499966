//! The events that end a turn, from wherever it stands. They are also the whole of recovery after a crash.

use super::History;
use plugd_sdk::agent::agents::OUTCOME_UNKNOWN;
use plugd_sdk::agent::events::{AssistantMessage, Data, Draft, Ending, ToolResult, TurnEnd};
use plugd_sdk::agent::llm::{Block, Message, Role};
use plugd_sdk::{Code, Fault};

impl History {
    /// Keeps the partial reply, gives every call a result, and ends the turn.
    pub fn closing(&self, end: &TurnEnd) -> Vec<Draft> {
        let usage = self.reply.usage;
        let partial = self.reply.partial().map(|message| AssistantMessage { message, usage, partial: true }.draft());
        let results = self.transcript.unanswered().map(|call| {
            let fault = match (call.started, end.reason) {
                (true, _) => Fault::coded(
                    OUTCOME_UNKNOWN,
                    "the agent stopped while this call was running, so it may have done all, some or none of its work; \
                     check before you repeat it",
                ),
                (false, Ending::MaxTokens) => Code::AbortedBeforeDispatch
                    .fault("the call did not run, since the reply was cut off at its limit of tokens"),
                (false, _) => Code::AbortedBeforeDispatch.fault("the call did not run, since the turn ended first"),
            };
            failed_call(&call.id, &call.name, fault).draft()
        });
        partial.into_iter().chain(results).chain([end.draft()]).collect()
    }

    /// What closes a turn that nobody is running any more.
    pub fn recovery(&self) -> Vec<Draft> {
        let error = Some(Fault::new("the agent stopped in the middle of this turn"));
        let end = TurnEnd { turn: self.turn, reason: Ending::Interrupted, error };
        if self.is_open { self.closing(&end) } else { Vec::new() }
    }
}

pub fn failed_call(id: &str, name: &str, fault: Fault) -> ToolResult {
    let content = vec![Block::Text { text: fault.to_string() }];
    let content = vec![Block::ToolResult { tool_call_id: id.into(), content, is_error: true }];
    let message = Message { role: Role::User, content, replay_state: None };
    ToolResult { call_id: id.into(), name: name.into(), message, error: Some(fault), meta: None, card: None }
}
