//! The body of a request for a chat completion.

use crate::agent::llm::history::{Call, Part, Said, Step};
use crate::agent::llm::known;
use crate::agent::llm::memo::Written;
use crate::agent::llm::settings::Settings;
use plugd_sdk::Json;
use plugd_sdk::agent::llm::{Request, ToolSchema};
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use url::Url;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a, &'a ToolSchema>>,
    messages: &'a [Json],
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Function<'a, F> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    function: F,
}

#[derive(Serialize)]
struct Called<'a> {
    name: &'a str,
    arguments: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Message<'a> {
    System {
        content: &'a str,
    },
    User {
        content: Content<'a>,
    },
    Assistant {
        content: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_content: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning: Option<&'a str>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Function<'a, Called<'a>>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: Cow<'a, str>,
    },
}

/// Plain text wherever it will do, since not every server takes parts.
#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Value>),
}

pub fn is_deepseek(base: &Url) -> bool {
    base.host_str() == Some("api.deepseek.com")
}

pub fn body(settings: &Settings, request: &Request<Vec<Step>>, written: &mut Written) -> serde_json::Result<Vec<u8>> {
    let Request { model, system, tools, messages: steps, options, .. } = request;
    let limit = if known::is_from_openai(model) { "max_completion_tokens" } else { "max_tokens" };
    let fields = settings.fields(
        json!({
            "model": model,
            "stream": true,
            "stream_options": {"include_usage": true},
            limit: settings.config.max_tokens,
            "reasoning_effort": (!tools.is_empty() && known::cannot_reason_with_tools(model)).then_some("none"),
        }),
        json!({
            limit: options.max_tokens,
            "temperature": options.temperature,
            "stop": (!options.stop.is_empty()).then_some(&options.stop),
            "reasoning_effort": options.reasoning_effort,
        }),
    );
    for step in steps {
        let opens = written.steps() == 0 && !system.is_empty();
        let mut messages = Vec::from_iter(opens.then_some(Message::System { content: system }));
        messages.extend((!step.said.is_empty()).then(|| reply(settings, step)));
        messages.extend(step.calls().map(|call| Message::Tool { tool_call_id: &call.id, content: text(&call.result) }));
        messages.extend(step.calls().filter_map(images));
        messages.extend(step.inputs.iter().map(|parts| input(parts)));
        written.add_step(messages.iter().map(Json::of).collect(), 0);
    }
    let tools = tools.iter().map(|function| Function { id: None, function }).collect();
    written.encode(&Body { fields, tools, messages: &written.messages })
}

/// Reasoning goes back to the provider that wrote it, in the field that it came in; others may refuse that field.
/// DeepSeek refuses a request with tools unless every reply has it, whoever wrote them.
fn reply<'a>(settings: &Settings, step: &'a Step) -> Message<'a> {
    let field = if settings.provider == "deepseek" || settings.base.as_ref().is_ok_and(is_deepseek) {
        Some("reasoning_content")
    } else {
        step.replay_state["reasoningField"].as_str().filter(|_| step.replay_state["provider"] == settings.provider)
    };
    let reasoning_in = |name| (field == Some(name)).then_some(&*step.reasoning);
    let texts = step.said.iter().filter_map(|said| if let Said::Text(text) = said { Some(&**text) } else { None });
    let called = |call: &'a Call| Function {
        id: Some(&*call.id),
        function: Called { name: &call.name, arguments: call.arguments.text() },
    };
    Message::Assistant {
        content: joined(texts, ""),
        reasoning_content: reasoning_in("reasoning_content"),
        reasoning: reasoning_in("reasoning"),
        tool_calls: step.calls().map(called).collect(),
    }
}

fn input(parts: &[Part]) -> Message<'_> {
    let content = if parts.iter().any(is_image) {
        Content::Parts(parts.iter().map(part).collect())
    } else {
        Content::Text(text(parts))
    };
    Message::User { content }
}

/// A tool's message holds only text, so its images follow as the user's.
fn images(call: &Call) -> Option<Message<'_>> {
    let mut images = call.result.iter().filter(|part| is_image(part)).peekable();
    images.peek()?;
    let label = Part::Text(format!("The images in the result of {} ({}):", call.name, call.id));
    Some(Message::User { content: Content::Parts([&label].into_iter().chain(images).map(part).collect()) })
}

fn is_image(part: &Part) -> bool {
    matches!(part, Part::Image { .. })
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image { data, mime_type } => {
            json!({"type": "image_url", "image_url": {"url": format!("data:{mime_type};base64,{data}")}})
        }
    }
}

fn text(parts: &[Part]) -> Cow<'_, str> {
    joined(
        parts.iter().map(|part| if let Part::Text(text) = part { &**text } else { "[An image, shown below.]" }),
        "\n",
    )
}

/// Copies nothing if there is only one.
fn joined<'a>(texts: impl Iterator<Item = &'a str>, separator: &str) -> Cow<'a, str> {
    texts.map(Cow::from).reduce(|all, text| (all.into_owned() + separator + &text).into()).unwrap_or_default()
}
