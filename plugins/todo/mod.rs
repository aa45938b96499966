//! `todo`: a model's plan, as a list for each session. An agent's is kept in its log, and any other in memory.

use crate::recent::Recent;
use parking_lot::Mutex;
use plugd_sdk::agent::events::{Data, Event};
use plugd_sdk::agent::sessions::{Append, Appended, Read, SESSIONS, UNKNOWN_SESSION, innermost};
use plugd_sdk::wire::{SessionEnded, event, is_within};
use plugd_sdk::{Call, Code, Empty, Fault, Json, Listener, Plugin, Result, Service, Tool, text_content};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::LazyLock;

const MAX_LIST_BYTES: usize = 64 << 10;
const DESCRIPTION: &str = "Sets your plan for work that takes several steps. Send the whole list each time: it replaces \
    the last one. Mark a step in_progress when you begin it, and completed as soon as it is done.";

static LISTS: LazyLock<Mutex<Recent<String, Plan>>> = LazyLock::new(|| Mutex::new(Recent::new(1024)));

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Plan {
    todos: Vec<Todo>,
}

impl Data for Plan {
    const TYPE: &str = "todo/write";
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Todo {
    /// The step, in a line.
    content: String,
    status: Status,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
}

async fn write(plan: Plan, call: Call) -> Result<Plan> {
    if let Some(index) = plan.todos.iter().position(|todo| todo.content.trim().is_empty()) {
        return Err(Code::InvalidArgs.fault(format!("todos[{index}].content is empty")));
    }
    if plan.todos.iter().map(|todo| size_of::<Todo>() + todo.content.len()).sum::<usize>() > MAX_LIST_BYTES {
        return Err(Code::TooLarge.fault(format!("the list is over {} KiB", MAX_LIST_BYTES >> 10)));
    }
    // Clients with no session cannot be told apart, so a list kept for one would show to the others.
    let Some(session) = call.caller().session else { return Ok(plan) };
    let append = Append { session: innermost(&session).into(), events: vec![plan.draft()], sync: false };
    match call.call::<Appended>(SESSIONS, "append", append).await {
        Err(fault) if has_no_log(&fault) => LISTS.lock().set(session, plan.clone()),
        appended => appended.map(drop)?,
    }
    Ok(plan)
}

async fn list(_: Empty, call: Call) -> Result<Plan> {
    let Some(session) = call.caller().session else { return Ok(Plan::default()) };
    match last_logged(&call, innermost(&session)).await {
        Err(fault) if has_no_log(&fault) => Ok(LISTS.lock().get(&session).cloned().unwrap_or_default()),
        logged => logged,
    }
}

async fn last_logged(call: &Call, session: &str) -> Result<Plan> {
    let query = Read { session: session.into(), types: Some(vec![Plan::TYPE.into()]), ..Read::default() };
    let (mut stream, mut last) = (call.stream(SESSIONS, "read", query).await?, None);
    while let Some(mut events) = stream.next::<Vec<Event>>().await? {
        last = events.pop().or(last);
    }
    Ok(last.map(|event| event.data.decode()).transpose()?.unwrap_or_default())
}

async fn forget(ended: SessionEnded, _: Call) -> Result<()> {
    LISTS.lock().forget(|session| is_within(session, &ended.session));
    Ok(())
}

fn has_no_log(fault: &Fault) -> bool {
    fault.is(Code::UnknownService) || fault.code.as_deref() == Some(UNKNOWN_SESSION)
}

fn checklist(plan: &Plan) -> Json {
    let line = |todo: &Todo| match todo.status {
        Status::Pending => format!("[ ] {}", todo.content),
        Status::InProgress => format!("[>] {}", todo.content),
        Status::Completed => format!("[x] {}", todo.content),
    };
    let lines: Vec<String> = plan.todos.iter().map(line).collect();
    text_content(&if lines.is_empty() { "(the list is empty)".into() } else { lines.join("\n") })
}

fn card(plan: Plan) -> Value {
    json!({"card": "generic", "title": "Update the plan", "kind": "other", "content": checklist(&plan)})
}

pub fn main() -> std::io::Result<()> {
    let tool = Tool::new("todo_write", DESCRIPTION, write)
        .annotate("destructiveHint", false)
        .annotate("idempotentHint", true)
        .annotate("openWorldHint", false)
        .render(|_: Empty, plan: Plan| checklist(&plan))
        .present_call(card);
    let plugin = Plugin::new("todo").inject(["tools"]).with(tool).with(Service::new("todos").method("list", list));
    plugin.with(Listener::observe(event::SESSION_ENDED, forget)).run()
}
