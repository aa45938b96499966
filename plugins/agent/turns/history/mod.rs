//! All that the loop knows of a session, as a pure fold over its log. A live turn and a resumed one go through the same
//! [`History::absorb`], so whatever the model saw can be rebuilt.

mod closing;
mod inbox;
mod reply;
#[cfg(test)]
mod tests;
mod transcript;

pub use closing::failed_call;
pub use inbox::JOB;
pub use plugd_sdk::agent::events::SETTING;
pub use reply::Reply;
pub use transcript::{BYTES_PER_TOKEN, Kind, Transcript};

use inbox::Inbox;
use plugd_sdk::Json;
use plugd_sdk::agent::events::{
    AssistantChunks, AssistantMessage, Compaction, Data, Discarded, Event, Inserted, ModelSelected, RequestHeader,
    Retry, ToolCall, ToolResult, TurnEnd, TurnStart, UserMessage,
};
use plugd_sdk::agent::llm::Usage;
use serde::Deserialize;

#[derive(Default)]
pub struct History {
    /// The `seq` after the last that it has absorbed.
    pub next: u64,
    pub turn: u64,
    pub is_open: bool,
    pub last_end: Option<TurnEnd>,
    pub model: Option<String>,
    pub header: Option<RequestHeader>,
    pub setting: Option<Json>,
    pub transcript: Transcript,
    pub inbox: Inbox,
    /// The reply that is being streamed.
    pub reply: Reply,
    pub usage: Usage,
    header_tokens: u64,
    /// How far the estimate fell short of what the provider last reported.
    shortfall: i64,
}

/// What the fold needs of an event with a message, which stays encoded.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said {
    message: Json,
    source: Option<String>,
    queued: Option<u64>,
    usage: Option<Usage>,
    #[serde(default)]
    call_id: String,
    #[serde(default)]
    keep_from: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Called {
    call_id: String,
}

impl History {
    /// An event that cannot be read changes nothing but [`Self::next`].
    pub fn absorb(&mut self, Event { r#type, seq, data, .. }: &Event) -> serde_json::Result<()> {
        let seq = *seq;
        self.next = self.next.max(seq + 1);
        match r#type.as_str() {
            TurnStart::TYPE => {
                self.turn = data.decode::<TurnStart>()?.turn;
                (self.is_open, self.reply) = (true, Reply::after(seq));
            }
            TurnEnd::TYPE => {
                let end: TurnEnd = data.decode()?;
                self.inbox.end_turn(end.reason);
                (self.is_open, self.reply, self.last_end) = (false, Reply::after(seq), Some(end));
            }
            ModelSelected::TYPE => self.model = Some(data.decode::<ModelSelected>()?.model),
            RequestHeader::TYPE => {
                (self.header, self.transcript.memo) = (Some(data.decode()?), None);
                self.header_tokens = (data.text().len() / BYTES_PER_TOKEN) as u64;
            }
            Inserted::TYPE => self.inbox.insert(seq, data.decode()?),
            Discarded::TYPE => self.inbox.remove(data.decode::<Discarded>()?.queued),
            UserMessage::TYPE => {
                let Said { message, source, queued, .. } = data.decode()?;
                self.inbox.deliver(queued, source.as_deref());
                if source.as_deref() == Some(SETTING) {
                    self.setting = Some(message.clone());
                }
                self.transcript.add_input(seq, message);
            }
            AssistantChunks::TYPE => {
                data.decode::<AssistantChunks>()?.chunks.into_iter().for_each(|it| self.reply.add(it))
            }
            Retry::TYPE => self.reply = Reply::after(seq),
            AssistantMessage::TYPE => {
                let Said { message, usage, .. } = data.decode()?;
                self.transcript.add_reply(seq, message)?;
                self.reply = Reply::after(seq);
                self.calibrate(usage.unwrap_or_default());
            }
            ToolCall::TYPE => self.transcript.start_call(&data.decode::<Called>()?.call_id),
            ToolResult::TYPE => {
                let Said { message, call_id, .. } = data.decode()?;
                self.transcript.add_result(seq, &call_id, message);
            }
            Compaction::TYPE => {
                let Said { message, keep_from, usage, .. } = data.decode()?;
                self.transcript.replace_before(keep_from, message);
                add_usage(&mut self.usage, usage.unwrap_or_default());
                self.shortfall = 0;
            }
            _ => {}
        }
        Ok(())
    }

    fn calibrate(&mut self, usage: Usage) {
        add_usage(&mut self.usage, usage);
        let read = usage.input_tokens.saturating_add(usage.cache_read_tokens).saturating_add(usage.cache_write_tokens);
        if read > 0 {
            let reported = read.saturating_add(usage.output_tokens).min(u32::MAX.into());
            self.shortfall = reported as i64 - (self.header_tokens + self.transcript.tokens) as i64;
        }
    }

    /// About how many tokens the next request will have: what was last reported, and an estimate of what came since.
    pub fn context_tokens(&self) -> u64 {
        (self.header_tokens + self.transcript.tokens).saturating_add_signed(self.shortfall)
    }

    /// The part of [`Self::context_tokens`] that a summary could stand for.
    pub fn message_tokens(&self) -> u64 {
        self.context_tokens().saturating_sub(self.header_tokens)
    }
}

pub fn add_usage(total: &mut Usage, more: Usage) {
    for (sum, tokens) in [
        (&mut total.input_tokens, more.input_tokens),
        (&mut total.output_tokens, more.output_tokens),
        (&mut total.cache_read_tokens, more.cache_read_tokens),
        (&mut total.cache_write_tokens, more.cache_write_tokens),
        (&mut total.reasoning_tokens, more.reasoning_tokens),
    ] {
        *sum = sum.saturating_add(tokens);
    }
}
