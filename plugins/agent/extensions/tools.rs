//! Mounting, calling, listing and unmounting. The model's list of tools never changes, so a provider's cache holds.

use super::definition::check_source;
use super::ledger::{Ledger, Mounted, Unmounted};
use super::pool::{self, Key};
use super::process::{Process, check_sandbox};
use super::schemas::check_arguments;
use crate::agent::commands::log;
use crate::permission;
use plugd_sdk::agent::sessions::{UNKNOWN_SESSION, innermost};
use plugd_sdk::wire::ToolDefinition;
use plugd_sdk::{Call, Code, Empty, Fault, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

const MOUNT: &str = "extension_mount";
const MAX_MOUNTS: usize = 8;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Source {
    /// Letters, digits, _ and -. It replaces an extension of the same name.
    name: String,
    /// The whole Python file.
    source: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Use {
    /// The extension's name.
    name: String,
    /// One of its tools.
    tool: String,
    /// As that tool's parameters describe them.
    #[serde(default)]
    arguments: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    /// The extension's name.
    name: String,
}

/// The caller's session as its context has it, and what is mounted there.
async fn own_ledger(call: &Call) -> Result<(String, Ledger)> {
    let no_log = || Fault::coded(UNKNOWN_SESSION, "only an agent's session can have extensions");
    let session = call.caller().session.ok_or_else(no_log)?;
    match Ledger::of(call, innermost(&session)).await {
        Err(fault) if fault.code.as_deref() == Some(UNKNOWN_SESSION) => Err(no_log()),
        ledger => Ok((session, ledger?)),
    }
}

async fn ledger_with_room(name: &str, call: &Call) -> Result<(String, Ledger)> {
    let (session, ledger) = own_ledger(call).await?;
    if ledger.mounts.len() >= MAX_MOUNTS && !ledger.mounts.contains_key(name) {
        return Err(Code::Overloaded.fault(format!("a session can have {MAX_MOUNTS} extensions; unmount one first")));
    }
    Ok((session, ledger))
}

async fn mount(asked: Source, call: Call) -> Result<Vec<ToolDefinition>> {
    check_source(&asked.name, &asked.source)?;
    ledger_with_room(&asked.name, &call).await?;
    check_sandbox().await?;
    let reach = "it can read the workspace, but not change it or reach the network";
    permission::require(&call, MOUNT, &asked, "run this code for the rest of the session", reach).await?;

    let Source { name, source } = asked;
    let (process, tools) = Process::load(&name, &source, &call).await?;
    // Others may have been mounted while the person was reading.
    let (session, ledger) = ledger_with_room(&name, &call).await?;
    let mounted = Mounted { session: innermost(&session).into(), name: name.clone(), source, tools: tools.clone() };
    let key = Key { seq: log(&call, innermost(&session), mounted).await?.seq, session };
    if let Some(&(seq, _)) = ledger.mounts.get(&name) {
        let replaced = Key { seq, ..key.clone() };
        pool::stop(|other| other.is(&replaced)).await;
    }
    pool::keep(key, process);
    Ok(tools)
}

async fn call_tool(Use { name, tool, arguments }: Use, call: Call) -> Result<String> {
    let (session, ledger) = own_ledger(&call).await?;
    let (seq, mounted) = ledger.find(&name)?;
    let definition = mounted.tools.iter().find(|known| known.name == tool).ok_or_else(|| {
        let known: Vec<_> = mounted.tools.iter().map(|known| &known.name).collect();
        Code::UnknownTool.fault(format!("{name} has no tool {tool:?}; it has {known:?}"))
    })?;
    let (arguments, key) = (Value::Object(arguments), Key { session, seq: *seq });
    check_arguments(definition, &arguments).await?;
    let process = match pool::take(&key) {
        Some(process) => process,
        None => Process::load(&name, &mounted.source, &call).await?.0,
    };
    let outcome = call.until_cancelled(process.execute(&tool, &arguments, &call)).await?;
    if process.is_alive() {
        pool::keep(key, process);
    }
    outcome
}

async fn list(_: Empty, call: Call) -> Result<BTreeMap<String, Vec<ToolDefinition>>> {
    let (_, ledger) = own_ledger(&call).await?;
    Ok(ledger.mounts.into_iter().map(|(name, (_, mounted))| (name, mounted.tools.clone())).collect())
}

async fn unmount(Named { name }: Named, call: Call) -> Result<String> {
    let (session, ledger) = own_ledger(&call).await?;
    let key = Key { session, seq: ledger.find(&name)?.0 };
    log(&call, key.id(), Unmounted { name: name.clone() }).await?;
    pool::stop(|other| other.is(&key)).await;
    Ok(format!("{name} is unmounted."))
}

pub fn all() -> [Tool; 4] {
    let card = |title: String| json!({"card": "generic", "title": title, "kind": "other"});
    [
        Tool::new(MOUNT, "Loads an extension once the user has approved its code, and gives its tools.", mount)
            .present_call(move |asked: Source| card(format!("Mount {}", asked.name))),
        Tool::new("extension_call", "Calls a tool of a mounted extension.", call_tool)
            .present_call(move |used: Use| card(format!("{} of the extension {}", used.tool, used.name))),
        Tool::new("extension_list", "Lists this session's extensions, with their tools.", list).read_only(),
        Tool::new("extension_unmount", "Removes an extension, and ends its processes.", unmount),
    ]
}
