//! What a script's calls leave to the outer result: a list for user interfaces, and their messages for the agent.

use super::messages::{LIMIT, Request, clipped};
use plugd_sdk::wire::ToolResult;
use plugd_sdk::{Call, Fault, Json, Result};
use serde::Serialize;
use serde_json::json;
use std::collections::HashSet;
use std::time::Duration;

const MAX_ENTRIES: usize = 200;
const MAX_TEXT_BYTES: usize = 300;
const MAX_CONTEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Record {
    entries: Vec<Entry>,
    count: usize,
    contexts: Vec<Json>,
    known_contexts: HashSet<String>,
    context_bytes: usize,
    concludes_turn: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    arguments: String,
    duration_ms: u64,
    is_error: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
}

impl Record {
    /// Returns the call's number, for [`Self::end`].
    pub fn begin(&mut self, request: &Request) -> usize {
        if self.count < MAX_ENTRIES {
            let [name, arguments] = [&request.tool, request.arguments.text()].map(|it| clipped(it, MAX_TEXT_BYTES));
            self.entries.push(Entry { name, arguments, ..Entry::default() });
        }
        self.count += 1;
        self.count - 1
    }

    /// Fails when the script must stop, because no more messages could be passed on.
    pub fn end(&mut self, number: usize, result: &ToolResult, duration: Duration) -> Result<()> {
        if let Some(entry) = self.entries.get_mut(number) {
            (entry.duration_ms, entry.is_error) = (duration.as_millis() as u64, result.is_error);
            entry.code = result.error.as_ref().and_then(|fault| fault.code.clone());
        }
        self.concludes_turn |= result.concludes_turn;
        // A reminder that policy adds to every call is worth reading once.
        for context in &result.additional_contexts {
            if self.known_contexts.insert(context.text().into()) {
                self.context_bytes += context.text().len();
                self.contexts.push(context.clone());
            }
        }
        self.check_size()
    }

    pub fn hand_over(mut self, outer: &Call) -> Result<()> {
        outer.set_meta(Json::of(&json!({"calls": self.entries, "callCount": self.count})));
        self.contexts.drain(..).for_each(|context| outer.defer_context(context));
        if self.concludes_turn {
            outer.conclude_turn();
        }
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        if self.context_bytes <= MAX_CONTEXT_BYTES {
            return Ok(());
        }
        Err(Fault::coded(LIMIT, format!("the script's calls added over {} MiB of messages", MAX_CONTEXT_BYTES >> 20)))
    }
}
