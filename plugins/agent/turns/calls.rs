//! Running the tool calls of a reply: safe ones together and the rest alone, with results in the model's order.

use super::content::{Allowance, context_content, user_message};
use super::driver::{Driver, cancelled};
use super::history::{BYTES_PER_TOKEN, failed_call};
use super::request::Answer;
use plugd_sdk::agent::events::{self, Data, Draft, ToolCall, UserMessage};
use plugd_sdk::agent::llm::Block;
use plugd_sdk::wire::{self, Present, PresentTool, Presentation, ToolDefinition, ToolHook, ToolResult};
use plugd_sdk::{CancellationToken, Code, Context, Fault, Json, Members, Result};
use std::collections::VecDeque;
use tokio::task::JoinHandle;

/// The most text that a result shows the model, unless a quarter of its window is less.
const MAX_RESULT_BYTES: u64 = 256 << 10;
/// The most that is logged of a card, or of a result's `meta`.
const MAX_DISPLAY_BYTES: usize = 1 << 20;

struct Invocation {
    id: String,
    name: String,
    arguments: Result<Json>,
    /// Whether its tool has cards of its own.
    presents: bool,
    text_limit: usize,
}

/// A result and the messages that go with it, and whether it concludes the turn.
type Finished = (Vec<Draft>, bool);

#[derive(Default)]
struct Flight {
    running: VecDeque<JoinHandle<Finished>>,
    is_concluded: bool,
}

impl Driver<'_> {
    /// Says whether there are results that the model is to answer.
    pub async fn run_calls(&self, answer: Answer) -> Result<bool> {
        let has_calls = answer.content.iter().any(|block| matches!(block, Block::ToolCall { .. }));
        let mut flight = Flight::default();
        let launched = self.launch_all(answer, &mut flight).await;
        let landed = match launched {
            Err(fault) if !self.lease.stop.is_cancelled() => Err(fault),
            _ => self.land(&mut flight, 0).await,
        };
        // No call goes on whose result cannot be stored.
        flight.running.iter().for_each(JoinHandle::abort);
        landed?;
        if has_calls && self.lease.stop.is_cancelled() {
            return Err(cancelled());
        }
        Ok(has_calls && !flight.is_concluded)
    }

    async fn launch_all(&self, Answer { content, tools, context_window }: Answer, flight: &mut Flight) -> Result<()> {
        let text_limit = (context_window / 4 * BYTES_PER_TOKEN as u64).min(MAX_RESULT_BYTES) as usize;
        for block in content {
            let Block::ToolCall { id, name, arguments } = block else { continue };
            let tool = tools.iter().find(|tool| tool.name == name);
            let presents = tool.is_none_or(|tool| tool.hooks.contains(&ToolHook::Present));
            let invocation = Invocation { id, name, arguments: parse(&arguments), presents, text_limit };
            let Presentation { card, concurrency_safe } =
                self.unless_stopped(invocation.present(&self.context, None)).await?;
            let is_safe = concurrency_safe.unwrap_or(!presents && tool.is_some_and(|tool| tool.concurrency_safe));
            self.land(flight, if is_safe { self.config.max_parallel_calls.get() - 1 } else { 0 }).await?;
            if self.lease.stop.is_cancelled() {
                return Err(cancelled());
            }
            let call = ToolCall {
                call_id: invocation.id.clone(),
                name: invocation.name.clone(),
                arguments,
                card: displayable(card),
            };
            let may_change = invocation.arguments.is_ok() && !tool.is_some_and(is_read_only);
            self.log().await.store(vec![call.draft()], may_change).await?;
            flight.running.push_back(tokio::spawn(invocation.run(self.context.clone(), self.lease.stop.clone())));
            if !is_safe {
                self.land(flight, 0).await?;
            }
        }
        Ok(())
    }

    /// Logs the results of the oldest calls, until no more than `keep` are running.
    async fn land(&self, flight: &mut Flight, keep: usize) -> Result<()> {
        while flight.running.len() > keep {
            let (drafts, concludes) = flight.running.pop_front().expect("it is not empty").await?;
            flight.is_concluded |= concludes;
            self.log().await.append(drafts).await?;
        }
        Ok(())
    }
}

impl Invocation {
    /// A tool that fails to say has no card, and runs alone.
    async fn present(&self, context: &Context, result: Option<ToolResult>) -> Presentation {
        let (true, Ok(arguments)) = (self.presents, self.arguments.clone()) else { return Presentation::default() };
        context.request(&PresentTool(Present { name: self.name.clone(), arguments, result })).await.unwrap_or_default()
    }

    async fn run(self, context: Context, stop: CancellationToken) -> Finished {
        // Only the pipeline can say whether a call that was cancelled had begun.
        let execute = async { context.execute_until(&self.name, self.arguments.clone()?, &stop).await };
        let result = match execute.await {
            Ok(result) => result.without_withheld(),
            Err(fault) => return (vec![failed_call(&self.id, &self.name, fault).draft()], false),
        };
        let shown = stop.run_until_cancelled(self.present(&context, Some(result.clone()))).await;
        let mut allowance = Allowance::new(self.text_limit);
        let (content, is_error) = (allowance.blocks(&result.rendered()), result.is_error);
        let message = user_message(vec![Block::ToolResult { tool_call_id: self.id.clone(), content, is_error }]);
        let clipped = |fault: Fault| Fault { message: Allowance::new(self.text_limit).clip(fault.message), ..fault };
        let logged = events::ToolResult {
            call_id: self.id,
            name: self.name.clone(),
            message,
            error: result.error.map(clipped),
            meta: displayable(result.meta),
            card: displayable(shown.and_then(|shown| shown.card)),
        };
        let (mut drafts, mut allowance) = (vec![logged.draft()], Allowance::new(self.text_limit));
        for context in &result.additional_contexts {
            let message = user_message(allowance.blocks(&context_content(context)));
            drafts.push(UserMessage { message, source: Some(format!("tool:{}", self.name)), queued: None }.draft());
        }
        (drafts, result.concludes_turn && !is_error)
    }
}

fn parse(arguments: &str) -> Result<Json> {
    if arguments.trim().is_empty() {
        return Ok(Json::empty_object());
    }
    Json::parse(arguments).map_err(|error| Code::InvalidArgs.fault(format!("the arguments are not JSON: {error}")))
}

fn is_read_only(tool: &ToolDefinition) -> bool {
    let hints = tool.annotations.as_ref().and_then(|annotations| annotations.decode::<Members>().ok());
    hints.is_some_and(|hints| wire::hint(&hints, "readOnlyHint"))
}

fn displayable(display: Option<Json>) -> Option<Json> {
    display.filter(|display| display.text().len() <= MAX_DISPLAY_BYTES)
}
