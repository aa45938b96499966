//! Tools: defining, running and presenting them.

use super::{ToolCall, is_default};
use crate::{Fault, Json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolDefinition {
    /// 1 to 64 letters, digits, `_` and `-`.
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// A JSON Schema for the arguments, which are an object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Json>,
    /// A JSON Schema for the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// MCP's tool annotations, such as `readOnlyHint`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Json>,
    /// Whether an agent may run it alongside other calls. `present` can answer per call instead.
    #[serde(default, skip_serializing_if = "is_default")]
    pub concurrency_safe: bool,
    /// The optional requests that the plugin answers for this tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<ToolHook>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ToolHook {
    Render,
    Finalize,
    Present,
}

/// Runs a tool's body. The arguments have been validated, and policy has allowed the call.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Execute {
    pub name: String,
    pub arguments: Json,
    pub call_id: u64,
    /// The id of the outermost tool call, for a nested one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root_call_id: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolResult {
    pub is_error: bool,
    /// What programs get. It is checked against the tool's `output`.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub value: Option<Json>,
    /// What models read: MCP content blocks. Left out, it is the value as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Fault>,
    /// What a user interface gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<Json>,
    /// Messages for an agent to put after the result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub additional_contexts: Vec<Json>,
    #[serde(skip_serializing_if = "is_default")]
    pub concludes_turn: bool,
    /// Set by the daemon once the content was replaced: the value may hold what was taken out, so no model may see it.
    #[serde(skip_serializing_if = "is_default")]
    pub value_withheld: bool,
}

impl ToolResult {
    /// What may be shown. Once the content was replaced, `meta` is as likely as the value to hold what was taken out.
    pub fn without_withheld(self) -> Self {
        if self.value_withheld { Self { value: None, meta: None, ..self } } else { self }
    }

    pub fn of(value: Json) -> Self {
        Self { value: Some(value), ..Self::default() }
    }

    pub fn failure(fault: Fault) -> Self {
        Self { is_error: true, error: Some(fault), ..Self::default() }
    }

    /// The content as given, or else as it follows from the error or the value.
    pub fn rendered(&self) -> Json {
        self.content.clone().unwrap_or_else(|| Json::of(&Rendering(self)))
    }

    /// The text blocks of the content, a line each.
    pub fn text(&self) -> String {
        text_of(&self.rendered())
    }
}

/// Writes [`ToolResult::rendered`] straight into a message, with no copy in between.
pub struct Rendering<'a>(pub &'a ToolResult);

impl Serialize for Rendering<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (&self.0.content, &self.0.error, &self.0.value) {
            (Some(content), ..) => content.serialize(serializer),
            (None, Some(Fault { code, message }), _) => {
                one_block(format!("{}: {message}", code.as_deref().unwrap_or("Error"))).serialize(serializer)
            }
            (None, None, Some(value)) if value.text().starts_with('"') => one_block(value).serialize(serializer),
            (None, None, Some(value)) => one_block(value.text()).serialize(serializer),
            (None, None, None) => [(); 0].serialize(serializer),
        }
    }
}

/// Content of one text block.
pub fn text_content(text: &str) -> Json {
    Json::of(&one_block(text))
}

fn one_block(text: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Block<T> {
        r#type: &'static str,
        text: T,
    }
    [Block { r#type: "text", text }]
}

/// The text blocks of `content`, a line each.
pub fn text_of(content: &Json) -> String {
    #[derive(Deserialize)]
    struct Block {
        text: Option<String>,
    }
    let blocks: Vec<Block> = content.decode().unwrap_or_default();
    blocks.into_iter().filter_map(|block| block.text).collect::<Vec<_>>().join("\n")
}

/// Asks for the `content` and `meta` of a value that policy put in place of the tool's own.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Render {
    pub call: ToolCall,
    pub value: Json,
}

/// The tool's last chance to replace the content, of a failure too.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finalize {
    pub call: ToolCall,
    pub result: ToolResult,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Finalized {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<Json>,
}

/// Asks how to show a call, or with `result` its outcome. The arguments have been validated.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Present {
    pub name: String,
    pub arguments: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<ToolResult>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Presentation {
    /// An object whose `card` is `generic`, `terminal`, `diff`, `search`, `read` or `web`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency_safe: Option<bool>,
}

/// Asks the daemon to put a `present` request to whichever plugin owns the tool.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PresentTool(pub Present);

/// Lists the tools that the caller may use, by name.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListTools {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolList {
    pub tools: Vec<ToolDefinition>,
}

/// Calls a tool through the whole pipeline. A failed call is a result with `isError`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CallTool {
    pub name: String,
    #[serde(default = "Json::empty_object")]
    pub arguments: Json,
}
