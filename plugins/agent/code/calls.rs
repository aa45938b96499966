//! Puts a script's calls through the pipeline, in the order that it made them.

use super::messages::{self, AT_ONCE, Answer, Request};
use super::record::Record;
use super::{RUN_CODE, declarations};
use futures_util::{StreamExt, stream};
use plugd_sdk::wire::{Present, PresentTool, ToolDefinition, ToolHook, ToolResult, text_of};
use plugd_sdk::{Call, CancellationToken, Code, Fault, Json, Result};
use std::time::Instant;
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit, mpsc};

/// No tool has a `$` in its name.
const DESCRIBE: &str = "$describe";

pub struct Calls<'a> {
    /// Cancels those that are running, and lets no more begin.
    pub stop: CancellationToken,
    outer: &'a Call,
    tools: &'a [ToolDefinition],
    script: Mutex<ChildStdin>,
    places: Semaphore,
    record: parking_lot::Mutex<Record>,
}

impl<'a> Calls<'a> {
    pub fn new(outer: &'a Call, tools: &'a [ToolDefinition], script: ChildStdin) -> Self {
        let (stop, record) = Default::default();
        Self { stop, outer, tools, script: script.into(), places: Semaphore::new(AT_ONCE), record }
    }

    /// Returns once there are no more requests, and every call has ended.
    pub async fn serve(&self, mut requests: mpsc::Receiver<Request>) {
        let admitted = stream::poll_fn(|context| requests.poll_recv(context)).filter_map(|request| self.admit(request));
        admitted.for_each_concurrent(None, |(request, place)| self.answer(request, place)).await;
    }

    pub fn into_record(self) -> Record {
        self.record.into_inner()
    }

    async fn admit(&self, request: Request) -> Option<(Request, SemaphorePermit<'_>)> {
        let waiting = async {
            let places = if self.is_concurrency_safe(&request).await { 1 } else { AT_ONCE as u32 };
            self.places.acquire_many(places).await.ok()
        };
        let place = self.stop.run_until_cancelled(waiting).await??;
        Some((request, place))
    }

    async fn is_concurrency_safe(&self, Request { tool, arguments, .. }: &Request) -> bool {
        match self.tools.binary_search_by(|known| known.name.cmp(tool)).map(|index| &self.tools[index]) {
            Ok(known) if !known.hooks.contains(&ToolHook::Present) => known.concurrency_safe,
            _ => {
                let question = PresentTool(Present { name: tool.clone(), arguments: arguments.clone(), result: None });
                self.outer.request(&question).await.is_ok_and(|answer| answer.concurrency_safe == Some(true))
            }
        }
    }

    async fn answer(&self, request: Request, place: SemaphorePermit<'_>) {
        let outcome = match &*request.tool {
            _ if self.stop.is_cancelled() => return,
            RUN_CODE => Err(Code::UnknownTool.fault("a script cannot call run_code")),
            DESCRIBE => match request.arguments.decode::<String>() {
                Ok(text) => Ok(Json::of(&declarations::matching(self.tools, &text))),
                Err(_) => Err(Code::InvalidArgs.fault("it takes a string")),
            },
            _ => self.execute(&request).await,
        };
        drop(place);
        let line = messages::line(&Answer { id: request.id, outcome });
        // A script that has ended needs no answer.
        let _ = self.script.lock().await.write_all(&line).await;
    }

    async fn execute(&self, request: &Request) -> Result<Json> {
        let (entry, started) = (self.record.lock().begin(request), Instant::now());
        let result = self.outer.execute_until(&request.tool, &request.arguments, &self.stop).await;
        let result = result.unwrap_or_else(ToolResult::failure);
        if self.record.lock().end(entry, &result, started.elapsed()).is_err() {
            self.stop.cancel();
        }
        for_script(result)
    }
}

/// A script's results reach a model, so it gets nothing that policy took out of the content.
fn for_script(result: ToolResult) -> Result<Json> {
    if result.is_error {
        let (code, text) = (result.error.as_ref().and_then(|fault| fault.code.clone()), result.text());
        let message = text.strip_prefix(&format!("{}: ", code.as_deref().unwrap_or("Error"))).unwrap_or(&text);
        return Err(Fault { code, message: message.into() });
    }
    #[derive(serde::Deserialize)]
    struct Block {
        r#type: String,
    }
    let content = result.rendered();
    Ok(match result.value {
        Some(value) if !result.value_withheld => value,
        _ if content.decode::<Vec<Block>>()?.iter().all(|block| block.r#type == "text") => Json::of(&text_of(&content)),
        _ => content,
    })
}
