//! `plan-mode`: while a session plans, only read-only tools run in it, until a person accepts the plan.

mod modes;

use super::commands::log;
use modes::{Mode, OFF, SOURCE, Switch};
use plugd_sdk::agent::commands::{Invocation, Reply};
use plugd_sdk::agent::events::UserMessage;
use plugd_sdk::agent::hooks::{Entry, PRE_STEP, Place};
use plugd_sdk::agent::llm::{Block, Message, Role};
use plugd_sdk::agent::sessions::innermost;
use plugd_sdk::wire::{Approval, ToolCall, ToolFilter, hint};
use plugd_sdk::{Call, Code, Command, Context, Decision, Fault, Listener, Members, Plugin, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::sync::Arc;

/// The annotation of a tool that changes nothing outside its session, but through calls that are judged in turn.
pub const SESSION_ONLY: &str = "sessionOnlyHint";

const EXIT: &str = "exit_plan_mode";
const DESCRIPTION: &str = "Shows your finished plan to the user, and ends plan mode if they accept it. Call it only \
    when you have been told that plan mode is on.";

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// The tools that run in plan mode although they are not read-only. The calls that they make are still judged.
    allow: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self { allow: ["todo_write", "run_code"].map(Into::into).into() }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Proposal {
    /// The whole plan, in Markdown.
    plan: String,
}

fn is_exempt(config: &Config, tool: &ToolCall) -> bool {
    let hints = tool.annotations.as_ref().and_then(|annotations| annotations.decode::<Members>().ok());
    tool.name == EXIT || config.allow.contains(&tool.name) || hints.is_some_and(|hints| hint(&hints, SESSION_ONLY))
}

async fn reason_to_deny(config: Arc<Config>, tool: ToolCall, call: Call) -> Result<Option<String>> {
    let caller = call.caller();
    let Some(sessions) = caller.session.filter(|_| !is_exempt(&config, &tool)) else {
        return Ok(None);
    };
    // An MCP client's own session has no log. But it may have none, and then in a nested call the first can be an agent's.
    let is_clients_own = caller.client.starts_with("mcp:") && tool.root_call_id.is_none();
    for session in sessions.split('/').skip(usize::from(is_clients_own)) {
        let mode = Mode::of(&call, session).await.map_err(|fault| {
            Code::PolicyUnavailable.fault(format!("cannot tell whether the session is in plan mode: {fault}"))
        })?;
        if mode.active {
            let advice = "Changes must wait until the user has accepted your plan";
            return Ok(Some(format!("plan mode is on, and {} is not read-only. {advice}", tool.name)));
        }
    }
    Ok(None)
}

async fn exit(proposal: Proposal, call: Call) -> Result<String> {
    let not_planning = || Fault::coded("NOT_IN_PLAN_MODE", "this session is not in plan mode");
    let sessions = call.caller().session.ok_or_else(not_planning)?;
    let session = innermost(&sessions);
    if !Mode::of(&call, session).await?.active {
        return Err(not_planning());
    }
    if proposal.plan.trim().is_empty() {
        return Err(Code::InvalidArgs.fault("the plan is empty"));
    }
    let outcome = match call.ask_approval(EXIT, &proposal, "accepting this plan ends plan mode").await? {
        Approval::AllowedOnce => {
            log(&call, session, Switch { active: false }).await?;
            return Ok("The user accepted the plan. Carry it out.".into());
        }
        Approval::Rejected => "The user rejected the plan",
        Approval::Cancelled | Approval::Unavailable => "Nobody answered",
    };
    call.conclude_turn();
    Ok(format!("{outcome}, so plan mode is still on. Wait for the user's next message."))
}

async fn switch(Invocation { session, input }: Invocation, call: Call) -> Result<Reply> {
    let active = !input.eq_ignore_ascii_case("off");
    log(&call, &session, Switch { active }).await?;
    let text = match active {
        true => "Plan mode is on: only read-only tools run until you accept a plan. /plan off ends it.",
        false => "Plan mode is off.",
    };
    let is_task = active && !input.is_empty() && !input.eq_ignore_ascii_case("on");
    Ok(Reply { text: text.into(), prompt: is_task.then_some(input) })
}

/// A preset may hide the tool.
async fn announcement(call: &Call) -> Result<String> {
    let way_out = match call.tools().await?.iter().any(|tool| tool.name == EXIT) {
        true => format!("call {EXIT} with your plan"),
        false => "answer with your plan, which the user accepts by typing /plan off".into(),
    };
    Ok(format!("Plan mode is on. Only read-only tools will run. Study the task, and then {way_out}."))
}

/// A message leaves the system prompt and the tools as they are, and so keeps the provider's cache.
async fn tell_model(Place { session, .. }: Place, call: Call) -> Result<Option<Entry>> {
    let mode = Mode::of(&call, &session).await?;
    if !mode.is_news() {
        return Ok(None);
    }
    let text = if mode.active { announcement(&call).await? } else { OFF.into() };
    let Entry::Enter { mut messages } = call.next().await? else { return Ok(None) };
    let message = Message { role: Role::User, content: vec![Block::Text { text }], replay_state: None };
    messages.insert(0, UserMessage { message, source: Some(SOURCE.into()), queued: None });
    Ok(Some(Entry::Enter { messages }))
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let config = Arc::new(config);
    let judge = move |tool, call| reason_to_deny(Arc::clone(&config), tool, call);
    let changing = [ToolFilter { annotations: [("readOnlyHint".into(), false)].into(), ..ToolFilter::default() }];
    context.register(Listener::guard(judge.clone()).when(changing.clone())).await?;
    // Guards run after approval, and nobody should be asked about a call that cannot run.
    let early = Listener::pre_execute(move |tool, call| {
        let judging = judge(tool, call);
        async { Ok(judging.await?.map(|reason| Decision::Deny { reason })) }
    });
    context.register(early.prepend().when(changing)).await.map(drop)
}

pub fn main() -> std::io::Result<()> {
    let command = Command::new("plan", "Lets the agent only read, until you accept its plan.", switch);
    let card = |_: Proposal| json!({"card": "generic", "title": "Propose a plan", "kind": "other"});
    Plugin::new("plan-mode")
        .with(command.hint("[on|off|TASK]"))
        .with(Tool::new(EXIT, DESCRIPTION, exit).present_call(card))
        .with(Listener::new(PRE_STEP, tell_model).prepend())
        .apply(apply)
        .run()
}
