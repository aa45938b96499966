//! Typed tools.

use crate::body::{self, Body, decode, encode};
use crate::{Call, Code, Json, Result};
use plugd_proto::wire::{Finalize, Finalized, Present, Presentation, ToolCall, ToolDefinition, ToolHook, ToolResult};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

type OfArguments<T> = Arc<dyn Fn(&Json) -> Result<T> + Send + Sync>;
type OfOutcome<O> = Arc<dyn Fn(&Json, &O) -> Result<Json> + Send + Sync>;
type Finalizer = Arc<dyn Fn(&ToolCall, &ToolResult) -> Option<Json> + Send + Sync>;

/// A function that models can call. Its schemas come from its argument and value types.
#[derive(Clone)]
pub struct Tool {
    pub(crate) definition: ToolDefinition,
    body: Body<Option<Json>>,
    render: Option<OfOutcome<Json>>,
    meta: Option<OfOutcome<Json>>,
    finalize: Option<Finalizer>,
    present_call: Option<OfArguments<Json>>,
    present_result: Option<OfOutcome<ToolResult>>,
    concurrency_safe: Option<OfArguments<bool>>,
}

impl Tool {
    pub fn new<A, O, Fut>(name: &str, description: &str, body: impl Fn(A, Call) -> Fut + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        O: Serialize + JsonSchema,
        Fut: Future<Output = Result<O>> + Send + 'static,
    {
        let definition = ToolDefinition {
            name: name.into(),
            description: description.into(),
            parameters: Some(body::input_schema::<A>()),
            output: Some(body::output_schema::<O>()),
            ..ToolDefinition::default()
        };
        Self::with_body(definition, body::mapped(body, |value| encode(&value).map(Some)))
    }

    /// A tool whose body blocks. Each call gets a thread.
    pub fn blocking<A, O>(
        name: &str,
        description: &str,
        body: impl Fn(A, Call) -> Result<O> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema + Send + 'static,
    {
        let body = Arc::new(body);
        Self::new(name, description, move |arguments, call| {
            let body = Arc::clone(&body);
            async move {
                let finished = tokio::task::spawn_blocking(move || body(arguments, call)).await;
                finished.unwrap_or_else(|error| Err(body::panic_fault(&*error.into_panic())))
            }
        })
    }

    /// A tool whose schemas are only known at run time. Its body may return no value, if it has no `output`.
    pub fn untyped<Fut>(definition: ToolDefinition, body: impl Fn(Json, Call) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Option<Json>>> + Send + 'static,
    {
        Self::with_body(definition, Arc::new(move |arguments, call| Box::pin(body(arguments.clone(), call))))
    }

    fn with_body(definition: ToolDefinition, body: Body<Option<Json>>) -> Self {
        Self {
            definition,
            body,
            render: None,
            meta: None,
            finalize: None,
            present_call: None,
            present_result: None,
            concurrency_safe: None,
        }
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.definition.timeout_ms = Some(timeout.as_millis() as u64);
        self
    }

    /// Sets an MCP annotation, such as `destructiveHint`, which clients and rules can go by.
    pub fn annotate(mut self, name: &str, value: impl Into<Value>) -> Self {
        let mut annotations = self.definition.annotations.and_then(|json| json.decode().ok()).unwrap_or(json!({}));
        annotations[name] = value.into();
        self.definition.annotations = Some(Json::of(&annotations));
        self
    }

    /// Says that it changes nothing, and so may also run alongside other calls.
    pub fn read_only(self) -> Self {
        self.annotate("readOnlyHint", true).concurrency_safe()
    }

    pub fn concurrency_safe(mut self) -> Self {
        self.definition.concurrency_safe = true;
        self
    }

    pub fn concurrency_safe_if<A: DeserializeOwned>(
        mut self,
        test: impl Fn(A) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.concurrency_safe = Some(Arc::new(move |arguments| Ok(test(decode(arguments)?))));
        self.hook(ToolHook::Present)
    }

    /// Turns the value into the content that models read, such as [`crate::text_content`] makes.
    pub fn render<A, O>(mut self, render: impl Fn(A, O) -> Json + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned,
        O: DeserializeOwned,
    {
        self.render = Some(Arc::new(move |arguments, value| Ok(render(decode(arguments)?, value.decode()?))));
        self.hook(ToolHook::Render)
    }

    /// Derives the result's `meta`, which is for user interfaces.
    pub fn presentation_meta<A, O, M>(mut self, meta: impl Fn(A, O) -> M + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned,
        O: DeserializeOwned,
        M: Serialize,
    {
        self.meta = Some(Arc::new(move |arguments, value| encode(&meta(decode(arguments)?, value.decode()?))));
        self.hook(ToolHook::Render)
    }

    /// Gets the last word on the content, after policy, for failures too.
    pub fn finalize_content(
        mut self,
        last: impl Fn(&ToolCall, &ToolResult) -> Option<Json> + Send + Sync + 'static,
    ) -> Self {
        self.finalize = Some(Arc::new(last));
        self.hook(ToolHook::Finalize)
    }

    /// Makes the card that a user interface shows while the call runs.
    pub fn present_call<A, C>(mut self, card: impl Fn(A) -> C + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned,
        C: Serialize,
    {
        self.present_call = Some(Arc::new(move |arguments| encode(&card(decode(arguments)?))));
        self.hook(ToolHook::Present)
    }

    /// Makes the card that a user interface shows for the result.
    pub fn present_result<A, C>(mut self, card: impl Fn(A, &ToolResult) -> C + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned,
        C: Serialize,
    {
        self.present_result = Some(Arc::new(move |arguments, result| encode(&card(decode(arguments)?, result))));
        self.hook(ToolHook::Present)
    }

    fn hook(mut self, hook: ToolHook) -> Self {
        if !self.definition.hooks.contains(&hook) {
            self.definition.hooks.push(hook);
        }
        self
    }

    pub(crate) async fn execute(&self, arguments: &Json, call: Call) -> Result<ToolResult> {
        let mut result = match (self.body)(arguments, call.clone()).await {
            Ok(Some(value)) => self.result_of(arguments, value, call.root_call_id().is_some())?,
            Ok(None) => ToolResult::default(),
            Err(fault) if call.has_extras() => ToolResult::failure(fault),
            Err(fault) => return Err(fault),
        };
        call.add_extras(&mut result);
        Ok(result)
    }

    /// Nobody shows the result of a `nested` call, so it gets no `meta`.
    pub(crate) fn result_of(&self, arguments: &Json, value: Json, nested: bool) -> Result<ToolResult> {
        let derive = |what: &str, function: Option<&OfOutcome<Json>>| {
            let Some(function) = function else { return Ok(None) };
            let derived = catch_unwind(AssertUnwindSafe(|| function(arguments, &value)));
            derived.unwrap_or_else(|panic| Err(body::panic_fault(&*panic))).map(Some).map_err(|fault| {
                let name = &self.definition.name;
                Code::InvalidToolOutput.fault(format!("tool {name:?} could not make its {what}: {}", fault.message))
            })
        };
        let content = derive("content", self.render.as_ref())?;
        let meta = derive("meta", self.meta.as_ref().filter(|_| !nested))?;
        Ok(ToolResult { content, meta, ..ToolResult::of(value) })
    }

    pub(crate) fn finalize(&self, request: &Finalize) -> Finalized {
        Finalized { content: self.finalize.as_ref().and_then(|last| last(&request.call, &request.result)) }
    }

    pub(crate) fn present(&self, Present { arguments, result, .. }: &Present) -> Result<Presentation> {
        let card = match result {
            None => self.present_call.as_ref().map(|card| card(arguments)),
            Some(result) => self.present_result.as_ref().map(|card| card(arguments, result)),
        };
        let concurrency_safe = self.concurrency_safe.as_ref().map(|test| test(arguments));
        Ok(Presentation { card: card.transpose()?, concurrency_safe: concurrency_safe.transpose()? })
    }
}
