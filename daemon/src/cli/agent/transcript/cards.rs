//! A line or a few for a tool's call and its result, from the cards that the tool offers.

use super::text_of;
use crate::cli::output::{BAD, DIM, GOOD, STRONG, painted, summary};
use anstyle::Style;
use plugd_proto::Json;
use plugd_proto::agent::events::{ToolCall, ToolResult};
use serde_json::Value;

/// How many lines of an output, or of each side of a change, are shown.
const EXCERPT: usize = 4;

pub fn call(call: &ToolCall) -> String {
    let card = read(call.card.as_ref());
    let title = card["title"].as_str().unwrap_or(&call.arguments).trim();
    let (first, rest) = title.split_once(' ').unwrap_or((title, ""));
    let title = if first.eq_ignore_ascii_case(&call.name) && !rest.is_empty() { rest } else { title };
    let title = summary(&title.replace('\n', " ⏎ "));
    let mut lines = vec![format!("● {} {}", painted(&summary(&call.name), STRONG), painted(&title, Style::new()))];
    for diff in list(&card["diffs"]).iter().take(EXCERPT) {
        lines.extend(excerpt(string(&diff["oldText"]), "- ", BAD));
        lines.extend(excerpt(string(&diff["newText"]), "+ ", GOOD));
    }
    lines.extend(list(&card["content"]).iter().take(1).flat_map(|block| excerpt(string(&block["text"]), "", DIM)));
    lines.join("\n")
}

/// One that does not follow its call says whose it is.
pub fn result(result: &ToolResult, follows_call: bool) -> String {
    let card = read(result.card.as_ref());
    let (text, style) = match &result.error {
        // Policy may have replaced the content, so the error's own message is not for showing.
        Some(_) => (text_of(&result.message.content), BAD),
        None => (gist(&card).unwrap_or_else(|| text_of(&result.message.content)), DIM),
    };
    let name = if follows_call { String::new() } else { format!("{}: ", summary(&result.name)) };
    let mut lines = excerpt(&format!("{name}{}", text.trim()), "", style);
    match (card["exitCode"].as_i64(), card["signal"].as_str()) {
        (_, Some(signal)) => lines.extend(excerpt(&format!("ended by {signal}"), "", BAD)),
        (Some(code), _) if code != 0 => lines.extend(excerpt(&format!("exit status {code}"), "", BAD)),
        _ => {}
    }
    lines.join("\n")
}

fn gist(card: &Value) -> Option<String> {
    Some(match (card["card"].as_str()?, card["kind"].as_str()) {
        ("terminal", _) => card["output"].as_str()?.into(),
        ("read", _) => format!("{} of {} lines", list(&card["lines"]).len(), card["totalLines"].as_u64()?),
        ("search", _) => format!("{} found", card["total"].as_u64()?),
        ("web", Some("search")) => format!("{} found", list(&card["sources"]).len()),
        ("web", _) => format!("status {}", card["statusCode"].as_u64()?),
        _ => return None,
    })
}

fn excerpt(text: &str, mark: &str, style: Style) -> Vec<String> {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let line = |line: &str| format!("  {}", painted(&summary(&format!("{mark}{line}")), style));
    let mut shown: Vec<String> = lines.by_ref().take(EXCERPT).map(line).collect();
    if let more @ 1.. = lines.count() {
        shown.push(format!("  {}", painted(&format!("… and {more} more"), DIM)));
    }
    shown
}

fn read(card: Option<&Json>) -> Value {
    card.and_then(|card| card.decode().ok()).unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
