//! How a tool call ended. An MCP server's answer stays as it was written until some stage needs to look inside.

use plugd_proto::wire::{ToolResult, text_of};
use plugd_proto::{Fault, Json};
use serde::Deserialize;

#[derive(Clone)]
pub enum Outcome {
    Result {
        result: ToolResult,
        /// Whether MCP clients may be given the value as `structuredContent`. Not once policy has replaced the content.
        structured: bool,
    },
    /// There is no such tool. A tool that only passes on that failure of another has an ordinary result.
    Unknown(Fault),
    /// An MCP server's `result`.
    Mcp(Json),
    /// An MCP server's `error`.
    McpError(Json),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct McpResult {
    content: Option<Json>,
    structured_content: Option<Json>,
    is_error: Option<bool>,
    #[serde(rename = "_meta")]
    meta: Option<Json>,
}

impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self::Result { result: ToolResult::failure(fault), structured: false }
    }
}

impl Outcome {
    /// The result, with its content filled in.
    pub fn to_result(&self) -> ToolResult {
        let result = match self {
            Self::Result { result, .. } => result.clone(),
            Self::Unknown(fault) => ToolResult::failure(fault.clone()),
            Self::McpError(error) => ToolResult::failure(Fault::from_rpc(error)),
            Self::Mcp(answer) => match answer.decode::<McpResult>() {
                Ok(McpResult { content, structured_content: value, is_error, meta }) => {
                    let error =
                        (is_error == Some(true)).then(|| Fault::new(content.as_ref().map(text_of).unwrap_or_default()));
                    ToolResult { is_error: error.is_some(), value, content, error, meta, ..ToolResult::default() }
                }
                Err(error) => ToolResult::failure(Fault::new(format!("the server's result is malformed: {error}"))),
            },
        };
        ToolResult { content: Some(result.rendered()), ..result }
    }

    pub(super) fn has_failed(&self) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Verdict {
            is_error: Option<bool>,
        }
        match self {
            Self::Result { result, .. } => result.is_error,
            Self::Unknown(_) | Self::McpError(_) => true,
            // Most answers need no parsing.
            Self::Mcp(answer) => {
                answer.text().contains("true") && answer.decode().is_ok_and(|it: Verdict| it.is_error == Some(true))
            }
        }
    }

    /// Changes the result, which from here on is no longer passed on as written.
    pub(super) fn edit(self, edit: impl FnOnce(&mut ToolResult)) -> Self {
        let (mut result, structured) = match self {
            Self::Result { result, structured } => (result, structured),
            written => (written.to_result(), true),
        };
        edit(&mut result);
        Self::Result { result, structured }
    }

    /// Replaces the content. The value is then withheld from MCP clients, or it would show what was taken out.
    pub(super) fn with_content(self, content: Json) -> Self {
        let result = self.to_result();
        let value_withheld = result.value.is_some() || result.meta.is_some();
        let result = ToolResult { content: Some(content), value_withheld, ..result };
        Self::Result { result, structured: false }
    }
}
