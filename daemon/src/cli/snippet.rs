//! `plugd connect`: the entry for plugd in an MCP client's configuration.

use super::arguments::Client;
use super::call::other_daemons;
use super::{Failure, Invocation, Result, output, token, usage};
use crate::home::{Auth, Home, Record};
use crate::serve::http::url_of;
use crate::serve::mcp::View;
use crate::settings::Choice;
use crate::text::did_you_mean;
use serde_json::{Value, json};
use std::path::Path;

pub(super) fn print(invocation: &Invocation, client: Client, http: bool, view: &View) -> Result {
    let (kind, mut entry) =
        if http { ("http", by_url(invocation, view)?) } else { ("stdio", on_stdio(invocation, view)?) };
    // Under the row's own name, an editor's saved permissions keep matching.
    let name = view.only.as_deref().unwrap_or("plugd");
    let (file, section) = match client {
        Client::ClaudeCode => (".mcp.json", "mcpServers"),
        Client::Cursor => (".cursor/mcp.json or ~/.cursor/mcp.json", "mcpServers"),
        Client::Vscode => (".vscode/mcp.json", "servers"),
        Client::Codex => ("~/.codex/config.toml", "mcp_servers"),
    };
    let has_token = entry.iter().any(|(key, _)| *key == "headers");
    let caution = if has_token { " It holds a token, so keep it out of version control." } else { "" };
    let hint = if http { String::new() } else { other_daemons(invocation) };
    output::remark(&format!("Add this to {file}.{caution}{hint}"));
    if let Client::Codex = client {
        let line = |(key, value): &(&str, Value)| {
            format!("{} = {}\n", if *key == "headers" { "http_headers" } else { key }, toml(value))
        };
        let lines: String = entry.iter().map(line).collect();
        return output::content(&format!("[{section}.{}]\n{lines}", toml_key(name)));
    }
    // Cursor finds out for itself what a URL speaks.
    if !(http && matches!(client, Client::Cursor)) {
        entry.insert(0, ("type", kind.into()));
    }
    output::json(&json!({section: {name: Value::from_iter(entry)}}))
}

type Entry = Vec<(&'static str, Value)>;

fn on_stdio(invocation: &Invocation, view: &View) -> Result<Entry> {
    let choice = invocation.choice()?;
    check(invocation, &choice, view)?;
    let mut args = Vec::new();
    // To name a folder such as the user's home, only because this was run there, would open it to the file tools.
    let home = std::path::absolute(Home::locate().map_err(usage)?)?;
    let holds_home = home.canonicalize().unwrap_or(home).starts_with(&choice.workspace);
    let is_accident = holds_home && !choice.workspace_named;
    for (flag, value) in choice.arguments().filter(|(flag, _)| !(is_accident && *flag == "--workspace")) {
        args.extend([flag, text(value)?]);
    }
    args.push("mcp");
    for (flag, value) in [("--preset", &view.preset), ("--only", &view.only)] {
        args.extend(value.iter().flat_map(|value| [flag, value]));
    }
    let mut entry = vec![("command", text(&std::env::current_exe()?)?.into()), ("args", args.into())];
    // Clients pass on few variables, and with another home they would not share the daemon.
    if let Some(home) = std::env::var_os("PLUGD_HOME").filter(|home| !home.is_empty()) {
        entry.push(("env", json!({"PLUGD_HOME": text(&std::path::absolute(home)?)?})));
    }
    Ok(entry)
}

fn by_url(invocation: &Invocation, view: &View) -> Result<Entry> {
    let Some(Record { choice, http: Some(endpoint) }) = invocation.find_daemon()?.record() else {
        let cause = "NO_DAEMON: a daemon that a client started has no HTTP port; start one with `plugd run`";
        return Err(Failure::Failed(cause.into()));
    };
    if *view != View::default() {
        check(invocation, &choice, view)?;
    }
    let mut entry = vec![("url", url_of(&endpoint.url, view).into())];
    if endpoint.auth != Auth::None {
        let token = token::accepted_at(&endpoint, view.preset.as_deref())?;
        entry.push(("headers", json!({"Authorization": format!("Bearer {}", token.secret)})));
    }
    Ok(entry)
}

/// A mistake is easier to read here than in a client's log.
pub(super) fn check(invocation: &Invocation, choice: &Choice, view: &View) -> Result {
    let composition = invocation.compose(choice)?;
    let presets = composition.presets.iter().map(|preset| &*preset.name).collect();
    let rows = composition.rows.iter().map(|row| &*row.id).collect();
    let named: [(_, _, Vec<&str>); 2] = [("preset", &view.preset, presets), ("row", &view.only, rows)];
    for (what, name, known) in named {
        if let Some(name) = name.as_deref().filter(|name| !known.contains(name)) {
            return Err(Failure::Usage(format!("there is no {what} {name:?}{}", did_you_mean(name, known))));
        }
    }
    Ok(())
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Failure::Usage(format!("{} is not UTF-8, which clients need", path.display())))
}

fn toml(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(toml).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| format!("{} = {}", toml_key(key), toml(value)));
            format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
        }
        // TOML has JSON's escapes, and needs one more.
        other => other.to_string().replace('\u{7f}', "\\u007f"),
    }
}

fn toml_key(key: &str) -> String {
    let is_bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_bare { key.into() } else { toml(&key.into()) }
}
