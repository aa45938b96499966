//! The body of a request for a message.

use super::thinking::{Prefix, Thought};
use crate::agent::llm::history::{Call, Part, Said, Step, is_blank};
use crate::agent::llm::known;
use crate::agent::llm::memo::{OPEN_STEPS, Written};
use crate::agent::llm::settings::Settings;
use plugd_sdk::Json;
use plugd_sdk::agent::llm::{Request, Role, ToolSchema};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The format requires a limit. Every current model allows this much.
const USUAL_MAX_TOKENS: u64 = 32_000;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Marked<'a>>,
    messages: &'a [Json],
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Json,
}

#[derive(Serialize)]
struct Message<'a> {
    role: Role,
    content: Vec<Marked<'a>>,
}

/// A block, perhaps with the mark that has everything up to it cached.
#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: Block<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Ephemeral>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Ephemeral {}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Base64<'a>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a Json,
    },
    ToolResult {
        tool_use_id: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        content: Vec<Block<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Thought(Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Base64<'a> {
    media_type: &'a str,
    data: &'a str,
}

/// Also gives the checksum that the reply's thinking is bound to.
pub fn body(
    settings: &Settings,
    request: &Request<Vec<Step>>,
    written: &mut Written,
) -> serde_json::Result<(Vec<u8>, u32)> {
    let Request { model, system, tools, messages: steps, options, .. } = request;
    let fields = settings.fields(
        json!({
            "model": model,
            "stream": true,
            "max_tokens": settings.config.max_tokens.unwrap_or(USUAL_MAX_TOKENS),
            "thinking": known::thinks_adaptively(model).then(|| json!({"type": "adaptive", "display": "summarized"})),
        }),
        json!({
            "max_tokens": options.max_tokens,
            "temperature": options.temperature,
            "stop_sequences": (!options.stop.is_empty()).then_some(&options.stop),
            "output_config": options.reasoning_effort.as_ref().map(|effort| json!({"effort": effort})),
        }),
    );
    let tools: Vec<Tool> = tools.iter().map(tool).collect();
    let mut system = unmarked((!is_blank(system)).then_some(Block::Text { text: system }));
    let mut prefix = Prefix(written.checksum());
    if written.steps() == 0 {
        prefix.add(&Json::of(&(&settings.provider, model, &tools, &system)));
    }
    for (number, step) in steps.iter().enumerate() {
        let reply = (!step.said.is_empty()).then(|| reply(step, prefix.thoughts(&step.replay_state)));
        let mut input = input(step);
        let mut messages: Vec<Json> = reply.iter().chain([&input]).map(Json::of).collect();
        messages.iter().for_each(|message| prefix.add(message));
        // The last mark writes to the cache. The one before it finds what the last request wrote, however many calls came since.
        if steps.len() - number <= OPEN_STEPS {
            mark(&mut input.content);
            messages.pop();
            messages.push(Json::of(&input));
        }
        written.add_step(messages, prefix.0);
    }
    mark(&mut system);
    Ok((written.encode(&Body { fields, tools, system, messages: &written.messages })?, prefix.0))
}

fn mark(blocks: &mut [Marked]) {
    if let Some(last) = blocks.last_mut() {
        last.cache_control = Some(Ephemeral {});
    }
}

fn tool(ToolSchema { name, description, parameters }: &ToolSchema) -> Tool<'_> {
    Tool { name, description, input_schema: parameters }
}

fn reply(step: &Step, thoughts: Vec<Thought>) -> Message<'_> {
    let (mut blocks, mut thoughts) = (Vec::new(), thoughts.into_iter().peekable());
    // A thought that nothing followed is left out, since a message may not end with one.
    for (position, said) in step.said.iter().enumerate() {
        while let Some(thought) = thoughts.next_if(|thought| thought.at <= position) {
            blocks.push(Block::Thought(thought.block));
        }
        blocks.push(match said {
            Said::Text(text) => Block::Text { text },
            Said::Call(call) => Block::ToolUse { id: &call.id, name: &call.name, input: &call.arguments },
        });
    }
    Message { role: Role::Assistant, content: unmarked(blocks) }
}

/// All of a step's results in one message, and then what the user said. A history must start and end with the user.
fn input(step: &Step) -> Message<'_> {
    let mut content = unmarked(step.calls().map(result).chain(step.inputs.iter().flatten().map(part)));
    if content.is_empty() {
        content = unmarked([Block::Text { text: "Continue." }]);
    }
    Message { role: Role::User, content }
}

fn result(call: &Call) -> Block<'_> {
    let mut content: Vec<Block> = call.result.iter().map(part).collect();
    if call.is_error && content.is_empty() {
        content.push(Block::Text { text: "The call failed." });
    }
    Block::ToolResult { tool_use_id: &call.id, content, is_error: call.is_error }
}

fn part(part: &Part) -> Block<'_> {
    match part {
        Part::Text(text) => Block::Text { text },
        Part::Image { data, mime_type } => Block::Image { source: Base64 { media_type: mime_type, data } },
    }
}

fn unmarked<'a>(blocks: impl IntoIterator<Item = Block<'a>>) -> Vec<Marked<'a>> {
    blocks.into_iter().map(|block| Marked { block, cache_control: None }).collect()
}
