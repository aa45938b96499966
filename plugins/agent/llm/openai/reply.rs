//! Reading a streamed chat completion.

use crate::agent::llm::failure::{failure, malformed, reported};
use crate::agent::llm::format::Numbering;
use plugd_sdk::agent::llm::{Chunk, Failure, Finish, Usage, code};
use serde::Deserialize;
use serde_json::{Value, json};
use std::ops::ControlFlow;

#[derive(Deserialize)]
struct Event {
    choices: Option<Vec<Choice>>,
    usage: Option<Value>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    /// DeepSeek's and llama.cpp's name for it.
    reasoning_content: Option<String>,
    /// Ollama's and vLLM's.
    reasoning: Option<String>,
    tool_calls: Option<Vec<CallDelta>>,
}

#[derive(Deserialize)]
struct CallDelta {
    index: Option<u64>,
    id: Option<String>,
    function: Option<FunctionDelta>,
}

#[derive(Default, Deserialize)]
struct FunctionDelta {
    name: Option<String>,
    arguments: Option<String>,
}

struct Call {
    /// The server's number for it.
    slot: Option<u64>,
    index: usize,
    id: String,
    is_named: bool,
}

#[derive(Default)]
pub struct Reader {
    pub usage: Option<Usage>,
    provider: String,
    /// Sets the ids that are made up for this reply apart from those of earlier ones.
    step: usize,
    blocks: Numbering,
    text: Option<usize>,
    reasoning: Option<usize>,
    reasoning_field: Option<&'static str>,
    calls: Vec<Call>,
    reason: Option<String>,
}

fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

impl Reader {
    pub fn new(provider: &str, step: usize) -> Self {
        Self { provider: provider.into(), step, ..Self::default() }
    }

    pub fn event(&mut self, data: &[u8], deltas: &mut Vec<Chunk>) -> Result<ControlFlow<()>, Failure> {
        if data.trim_ascii() == b"[DONE]" {
            // Some servers give no reason.
            self.reason = self.reason.take().or((self.blocks.count > 0).then(|| "stop".into()));
            return Ok(ControlFlow::Break(()));
        }
        let event: Event = serde_json::from_slice(data).map_err(malformed)?;
        if event.error.is_some() {
            return Err(reported(None, data));
        }
        self.usage = event.usage.as_ref().map(usage).or(self.usage);
        if let Some(choice) = event.choices.into_iter().flatten().next() {
            self.delta(choice.delta.unwrap_or_default(), deltas);
            self.reason = filled(choice.finish_reason).or(self.reason.take());
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn ending(self) -> Option<(Finish, Option<Value>)> {
        let failed = |code, message| Finish::Error { failure: failure(code, message) };
        let reason = match &*self.reason? {
            "length" => Finish::MaxTokens,
            "content_filter" => failed(code::INVALID_REQUEST, "its content filter stopped the reply"),
            "insufficient_system_resource" | "error" | "abort" | "aborted" => {
                failed(code::SERVER, "it gave up on the reply")
            }
            _ if self.calls.iter().any(|call| !call.is_named) => {
                Finish::Error { failure: malformed("a tool call has no name") }
            }
            // Some servers say `stop` after calls too.
            _ if self.calls.is_empty() => Finish::Stop,
            _ => Finish::ToolCalls,
        };
        Some((reason, self.reasoning_field.map(|field| json!({"provider": self.provider, "reasoningField": field}))))
    }

    fn delta(&mut self, delta: Delta, deltas: &mut Vec<Chunk>) {
        let reasoning = filled(delta.reasoning_content).map(|text| ("reasoning_content", text));
        if let Some((field, text)) = reasoning.or(filled(delta.reasoning).map(|text| ("reasoning", text))) {
            self.reasoning_field = Some(field);
            deltas.push(Chunk::ReasoningDelta { index: self.blocks.index(&mut self.reasoning), text });
        }
        if let Some(text) = filled(delta.content).or(filled(delta.refusal)) {
            deltas.push(Chunk::TextDelta { index: self.blocks.index(&mut self.text), text });
        }
        deltas.extend(delta.tool_calls.into_iter().flatten().map(|call| self.call(call)));
    }

    /// Some servers give every call the same number, or none, so a new id also starts a new call.
    fn call(&mut self, delta: CallDelta) -> Chunk {
        let (id, function) = (filled(delta.id), delta.function.unwrap_or_default());
        let name = filled(function.name);
        let is_same =
            |call: &Call| call.slot == delta.index && (name.is_none() || id.as_ref().is_none_or(|id| *id == call.id));
        let position = self.calls.iter().rposition(is_same).unwrap_or_else(|| {
            let id = id.unwrap_or_else(|| format!("call_{}_{}", self.step, self.calls.len()));
            self.calls.push(Call { slot: delta.index, index: self.blocks.index(&mut None), id, is_named: false });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        let name = name.filter(|_| !std::mem::replace(&mut call.is_named, true));
        Chunk::ToolCallDelta {
            index: call.index,
            id: call.id.clone(),
            name,
            arguments_delta: function.arguments.unwrap_or_default(),
        }
    }
}

fn usage(usage: &Value) -> Usage {
    let count = |path| usage.pointer(path).and_then(Value::as_u64);
    let read = count("/prompt_cache_hit_tokens").or(count("/prompt_tokens_details/cached_tokens")).unwrap_or(0);
    let written = count("/prompt_tokens_details/cache_write_tokens").unwrap_or(0);
    Usage {
        input_tokens: count("/prompt_tokens").unwrap_or(0).saturating_sub(read).saturating_sub(written),
        output_tokens: count("/completion_tokens").unwrap_or(0),
        cache_read_tokens: read,
        cache_write_tokens: written,
        reasoning_tokens: count("/completion_tokens_details/reasoning_tokens").unwrap_or(0),
    }
}
