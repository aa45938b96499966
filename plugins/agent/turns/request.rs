//! Asking the model: the header, the stream, and what follows a failure.

use super::agent::window_of;
use super::compaction::Need;
use super::driver::{Driver, Halt};
use super::retries::{Retries, failure, fault_of};
use super::turn::hook_failure;
use crate::agent::llm::choice::Choice;
use futures_util::FutureExt;
use plugd_sdk::agent::events::{AssistantChunks, AssistantMessage, Data, Ending, RequestHeader, Retry};
use plugd_sdk::agent::hooks::{self, CallConfig, Remedy, RequestError};
use plugd_sdk::agent::llm::{
    Block, Chunk, Failure, Finish, Request, Streamed, ToolSchema, UNKNOWN_MEMO, adapter, code,
};
use plugd_sdk::wire::ToolDefinition;
use plugd_sdk::{Code, Fault, Json, Result, Stream};

pub const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_BLOCKS: usize = 1000;
/// The most chunks that one event holds.
const BATCH: usize = 512;
/// How often one step's request is made again after compaction, and at a listener's wish.
const MAX_COMPACTIONS: u32 = 2;
const MAX_REMEDIES: u32 = 10;

/// A reply that is in the log, and what its calls need.
pub struct Answer {
    pub content: Vec<Block>,
    pub tools: Vec<ToolDefinition>,
    pub context_window: u64,
}

impl Driver<'_> {
    pub async fn ask(&mut self) -> Result<Answer, Halt> {
        let (mut compactions, mut remedies) = (0, 0);
        loop {
            let choice = self.model().await?;
            let (header, tools) = self.prepare(&choice).await?;
            self.compact_if_full(&choice).await?;
            let mut retries = Retries::default();
            let failure = loop {
                let failure = match self.stream(&header).await? {
                    Ok(finish) => {
                        let content = self.conclude(finish).await?;
                        return Ok(Answer { content, tools, context_window: window_of(&choice) });
                    }
                    Err(failure) => failure,
                };
                if let Err(last) = retries.wait(self, failure).await? {
                    break last;
                }
            };
            let retry = Retry { attempt: compactions + remedies + 1, delay_ms: 0, failure: failure.clone() };
            if failure.code == code::CONTEXT_WINDOW_EXCEEDED && compactions < MAX_COMPACTIONS {
                compactions += 1;
                let need = if compactions == 1 { Need::Room } else { Need::AllRoom };
                let unsummarised = |fault| {
                    Fault::coded(&failure.code, format!("{}; summarising it failed too: {fault}", failure.message))
                };
                if self.compact(&choice, need).await.map_err(unsummarised)? {
                    self.record(retry).await?;
                    continue;
                }
            }
            remedies += 1;
            if remedies > MAX_REMEDIES || !self.is_remedied(header, failure.clone()).await? {
                return Err(fault_of(failure).into());
            }
            self.record(retry).await?;
        }
    }

    /// Assembles all of a request but its messages, and logs it if it has changed.
    async fn prepare(&self, Choice { provider, model, .. }: &Choice) -> Result<(RequestHeader, Vec<ToolDefinition>)> {
        let config = CallConfig { provider: provider.clone(), model: model.clone(), options: self.config.options() };
        let config = self.context.refine(hooks::REQUEST, hooks::Request { place: self.place.clone(), config });
        let (prompt, config) = self.unless_stopped(async { tokio::join!(self.context.prompt(), config) }).await?;
        let CallConfig { provider, model, options } = config.map_err(|fault| hook_failure(hooks::REQUEST, fault))?;
        let prompt = prompt?;
        let mut tools: Vec<ToolSchema> = prompt.tools.iter().map(schema).collect();
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        let header = RequestHeader { provider, model, system: prompt.text(), tools, options };
        let mut log = self.log().await;
        // A plugin may write the keys of a schema in another order each time that it starts.
        let is_alike = |last: &&RequestHeader| **last == header || Json::of(last).means_the_same(&Json::of(&header));
        if let Some(last) = log.history.header.as_ref().filter(is_alike) {
            return Ok((last.clone(), prompt.tools));
        }
        log.append(vec![header.draft()]).await?;
        Ok((header, prompt.tools))
    }

    /// Makes the request once, and logs the chunks of its reply. Those that come during a write share the next.
    async fn stream(&self, header: &RequestHeader) -> Result<Result<Finish, Failure>> {
        let mut stream = self.send_request(header).await?;
        let (mut bytes, mut is_resent) = (0, false);
        loop {
            let (chunks, end) = self.unless_stopped(next_batch(&mut stream)).await?;
            if !is_resent && matches!(&end, Some(Err(fault)) if fault.code.as_deref() == Some(UNKNOWN_MEMO)) {
                (stream, is_resent) = (self.send_request(header).await?, true);
                continue;
            }
            let mut log = self.log().await;
            if !chunks.is_empty() {
                let draft = AssistantChunks { chunks }.draft();
                bytes += draft.data.text().len();
                log.append(vec![draft]).await?;
            }
            if bytes > MAX_REPLY_BYTES || log.history.reply.block_count() > MAX_BLOCKS {
                return Ok(Err(too_long()));
            }
            if let Some(end) = end {
                log.history.transcript.memo = stream.finish::<Streamed>().await.unwrap_or_default().memo;
                return Ok(outcome(log.history.reply.finish.clone(), end));
            }
        }
    }

    /// Leaves out the messages that the adapter has offered to remember. An offer is good for one request.
    async fn send_request(&self, header: &RequestHeader) -> Result<Stream> {
        let RequestHeader { provider, model, system, tools, options } = header.clone();
        let transcript = &mut self.log().await.history.transcript;
        let memo = transcript.memo.take().filter(|memo| memo.messages <= transcript.messages.len());
        let messages = &transcript.messages[memo.as_ref().map_or(0, |memo| memo.messages)..];
        let request = Request { model, system, tools, memo: memo.map(|memo| memo.id), messages, options };
        self.unless_stopped(self.context.stream(&adapter(&provider), "stream", request)).await?
    }

    /// Logs the reply whose chunks have all come.
    async fn conclude(&self, finish: Finish) -> Result<Vec<Block>, Halt> {
        let mut log = self.log().await;
        let message = log.history.reply.message(|id| log.history.transcript.has_call(id));
        let reply = AssistantMessage { message, usage: log.history.reply.usage, partial: finish == Finish::MaxTokens };
        log.append(vec![reply.draft()]).await?;
        if reply.partial {
            return Err(Halt(Ending::MaxTokens, Fault::new("the reply was cut off at its limit of tokens")));
        }
        Ok(reply.message.content)
    }

    async fn is_remedied(
        &self,
        RequestHeader { provider, model, .. }: RequestHeader,
        failure: Failure,
    ) -> Result<bool> {
        let error = RequestError { place: self.place.clone(), provider, model, failure };
        let remedy = self.unless_stopped(self.context.refine::<Json>(hooks::REQUEST_ERROR, error)).await?;
        let remedy = remedy.inspect_err(|fault| self.agent.warn(hooks::REQUEST_ERROR, fault));
        Ok(remedy.is_ok_and(|remedy| remedy.decode::<Remedy>().is_ok()))
    }
}

/// Waits for a chunk, and takes those that are there with it. Also gives the stream's end, if it has come.
pub async fn next_batch(stream: &mut Stream) -> (Vec<Chunk>, Option<Result<()>>) {
    let (mut chunks, mut next) = (Vec::new(), Some(stream.next().await));
    loop {
        match next {
            Some(Ok(Some(chunk))) => chunks.push(chunk),
            Some(end) => return (chunks, Some(end.map(drop))),
            None => return (chunks, None),
        }
        next = if chunks.len() < BATCH { stream.next().now_or_never() } else { None };
    }
}

/// How a request went, by its `finish` chunk and the adapter's answer.
pub fn outcome(finish: Option<Finish>, end: Result<()>) -> Result<Finish, Failure> {
    match (finish, end) {
        (Some(Finish::Error { failure } | Finish::Aborted { failure }), _) => Err(failure),
        (Some(finish), _) => Ok(finish),
        (None, Err(Fault { code, message })) => Err(failure(code.as_deref().unwrap_or("ADAPTER"), message)),
        (None, Ok(())) => Err(failure(code::TRANSPORT, "the adapter's stream ended before the reply had")),
    }
}

pub fn too_long() -> Failure {
    let limit = format!("{} MiB or {MAX_BLOCKS} blocks", MAX_REPLY_BYTES >> 20);
    failure(Code::TooLarge.as_str(), format!("the model's reply went past {limit}"))
}

fn schema(tool: &ToolDefinition) -> ToolSchema {
    let parameters = tool.parameters.clone().unwrap_or_else(|| Json::of(&serde_json::json!({"type": "object"})));
    ToolSchema { name: tool.name.clone(), description: tool.description.clone(), parameters }
}
