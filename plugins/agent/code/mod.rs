//! `run-code`: offers `run_code`, which runs a model's TypeScript with the other tools as its only way out.

mod calls;
mod declarations;
mod engine;
mod messages;
mod record;
mod script;

use messages::Limits;
use plugd_sdk::wire::ToolDefinition;
use plugd_sdk::{Call, Context, Plugin, Result, Section, Tool};
use serde_json::json;

const RUN_CODE: &str = "run_code";
const DESCRIPTION: &str = "Runs TypeScript that calls tools as `await tools.NAME(args)`, and gives back only what it logs and returns. \
    Chain calls, loop and filter in one script, and return just what you need.";

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    /// The processor time of one script. Waiting for tools takes none.
    #[schemars(range(min = 1, max = 3600))]
    cpu_seconds: u64,
    /// The memory of one script, in MiB.
    #[schemars(range(min = 8, max = 4096))]
    memory_mb: usize,
    /// How much is kept of what a script logs, and of what it returns.
    #[schemars(range(min = 1, max = 4_000_000))]
    max_output_bytes: usize,
    /// How much of the prompt the declarations take. A script can look up those that do not fit.
    max_declaration_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { cpu_seconds: 30, memory_mb: 256, max_output_bytes: 50_000, max_declaration_bytes: 60_000 }
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// The body of an async function.
    code: String,
    /// What it does, in a few words, for the user.
    description: String,
}

/// The tools that a script may call, by name.
async fn callable(call: &Call) -> Result<Vec<ToolDefinition>> {
    let mut tools = call.tools().await?;
    tools.retain(|tool| tool.name != RUN_CODE);
    Ok(tools)
}

fn card(Args { code, description }: Args) -> serde_json::Value {
    json!({"card": "generic", "title": description, "kind": "execute", "rawInput": code})
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let limits =
        Limits { cpu_seconds: config.cpu_seconds, memory_mb: config.memory_mb, output_bytes: config.max_output_bytes };
    let run = move |args: Args, call: Call| async move { script::run(&args.code, limits, &call).await };
    context.register(Tool::new(RUN_CODE, DESCRIPTION, run).present_call(card)).await?;
    let write =
        move |call| async move { Ok(declarations::manual(&callable(&call).await?, config.max_declaration_bytes)) };
    context.register(Section::dynamic(RUN_CODE, 150, write)).await.map(drop)
}

pub fn main() -> std::io::Result<()> {
    engine::serve_if_asked()
        .unwrap_or_else(|| Plugin::new("run-code").inject(["tools", "systemPrompt"]).no_gates().apply(apply).run())
}
