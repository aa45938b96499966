//! `subagent`: hands a task to a fresh agent, which may do no more than the one that asks.

mod child;
mod roll;

use super::plan::SESSION_ONLY;
use child::Child;
use plugd_sdk::agent::hooks::PRE_STEP;
use plugd_sdk::wire::{JobEnd, ToolResult};
use plugd_sdk::{Call, Code, Context, Empty, Json, Listener, Plugin, Result, Tool, text_content};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Duration;

const DESCRIPTION: &str = "Hands a task to a fresh agent with your tools, and gives its final answer. It sees nothing of \
    this conversation, so put all that it needs in the prompt. Use it for work that stands alone and would fill your \
    context. Several calls in one reply run at once.";
/// As long as the bundle lets an agent run.
const TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    /// How many levels of subagents there may be below a session.
    #[schemars(range(min = 1, max = 8))]
    max_depth: usize,
    /// How many may run at once below a session, on all levels together.
    #[schemars(range(min = 1))]
    max_running: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { max_depth: 2, max_running: 10 }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The task in a few words, for the person who watches.
    #[schemars(length(min = 1, max = 200))]
    description: String,
    /// The whole task, and what to answer with.
    prompt: String,
    /// Return a job's id at once. Read the answer with job_output.
    run_in_background: Option<bool>,
    /// A preset whose restrictions it has on top of yours.
    preset: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
#[schemars(extend("type" = "object"))]
enum Outcome {
    Foreground { session: String, answer: String },
    Background { session: String, job_id: String },
}

async fn delegate(config: Config, args: Args, call: Call) -> Result<Outcome> {
    let Args { description, prompt, run_in_background, preset } = args;
    if prompt.trim().is_empty() {
        return Err(Code::InvalidArgs.fault("the prompt is empty"));
    }
    let child = Child::create(&config, &description, preset.filter(|name| !name.is_empty()), &call).await?;
    let session = child.session.clone();
    call.set_meta(Json::of(&json!({"session": session})));
    if run_in_background != Some(true) {
        return Ok(Outcome::Foreground { session, answer: child.run(prompt, &call).await? });
    }
    let worker = child.clone();
    let work = async move |job: Call| Ok(JobEnd { output: Some(worker.run(prompt, &job).await?), ..JobEnd::default() });
    match call.start_job("subagent", &format!("{description} (session {session})"), work).await {
        Ok(job) => Ok(Outcome::Background { session, job_id: job.id }),
        Err(fault) => {
            child.close(&call).await;
            Err(fault)
        }
    }
}

fn render(_: Empty, outcome: Outcome) -> Json {
    text_content(&match outcome {
        Outcome::Foreground { session, answer } if answer.trim().is_empty() => {
            format!("The subagent ended without an answer. Its work is in the session {session}.")
        }
        Outcome::Foreground { answer, .. } => answer,
        Outcome::Background { session, job_id } => format!("Started the job {job_id}, in the session {session}."),
    })
}

fn call_card(Args { description, prompt, .. }: Args) -> Value {
    json!({"card": "generic", "title": format!("Subagent: {description}"), "kind": "other", "content": text_content(&prompt)})
}

fn result_card(Args { description, .. }: Args, result: &ToolResult) -> Option<Value> {
    let meta: Value = result.meta.as_ref()?.decode().ok()?;
    let title = format!("Subagent: {description} (session {})", meta["session"].as_str()?);
    Some(json!({"card": "generic", "title": title, "content": result.rendered()}))
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let tool = Tool::new("subagent", DESCRIPTION, move |args, call| delegate(config, args, call))
        .annotate(SESSION_ONLY, true)
        .concurrency_safe()
        .timeout(TIMEOUT)
        .render(render)
        .present_call(call_card)
        .present_result(result_card);
    context.register(tool).await.map(drop)
}

pub fn main() -> std::io::Result<()> {
    Plugin::new("subagent").with(Listener::new(PRE_STEP, roll::report_lost)).no_gates().apply(apply).run()
}
