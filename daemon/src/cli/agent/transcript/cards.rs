//! A line or a few for a tool's call and its result, from the cards that the tool offers.

use super::text_of;
use crate::cli::agent::width;
use crate::cli::output::{BAD, DIM, GOOD, STRONG, painted, summary};
use anstyle::Style;
use plugd_proto::Json;
use plugd_proto::agent::events::{ToolCall, ToolResult};
use serde_json::Value;

/// How many lines of an output, or of each side of a change, are shown.
const EXCERPT: usize = 4;
const INDENT: &str = "  ";

pub fn call(call: &ToolCall) -> String {
    let card = read(call.card.as_ref());
    let title = card["title"].as_str().unwrap_or(&call.arguments).trim();
    let (first, rest) = title.split_once(' ').unwrap_or((title, ""));
    let title = if first.eq_ignore_ascii_case(&call.name) && !rest.is_empty() { rest } else { title };
    let name = summary(&call.name);
    let title = width::fit(&title.replace('\n', " ⏎ "), name.len() + 3);
    let mut lines = vec![format!("● {} {title}", painted(&name, STRONG))];
    for diff in list(&card["diffs"]).iter().take(EXCERPT) {
        lines.extend(excerpt(string(&diff["oldText"]), "- ", BAD));
        lines.extend(excerpt(string(&diff["newText"]), "+ ", GOOD));
    }
    lines.extend(excerpt(string(&card["rawInput"]), "", DIM));
    lines.extend(excerpt(string(&card["content"][0]["text"]), "", DIM));
    lines.join("\n")
}

/// `above` is what was shown of its call, if nothing has been since. Otherwise the result says whose it is.
pub fn result(result: &ToolResult, above: Option<&str>) -> String {
    let card = read(result.card.as_ref());
    let name = if above.is_some() { String::new() } else { format!("{}: ", summary(&result.name)) };
    // Policy may have replaced the content, so an error's own message is not for showing.
    let text = gist(&card).filter(|_| result.error.is_none()).unwrap_or_else(|| text_of(&result.message.content));
    let mut lines = match (&result.error, card["card"].as_str()) {
        (Some(_), _) => in_full(&format!("{name}{}", text.trim()), BAD),
        (None, Some("terminal")) => ending(&name, &text),
        (None, _) => excerpt(&format!("{name}{}", text.trim()), "", DIM),
    };
    // A plan, for one, is both the call and its result.
    if above.is_some_and(|above| above.ends_with(&format!("\n{}", lines.join("\n")))) {
        lines.clear();
    }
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
    let mut lines = filled_lines(text);
    let mut shown: Vec<_> = lines.by_ref().take(EXCERPT).map(|line| row(&format!("{mark}{line}"), style)).collect();
    if let more @ 1.. = lines.count() {
        shown.push(row(&format!("… and {more} more"), DIM));
    }
    shown
}

/// A command says how it went at the end of its output.
fn ending(name: &str, output: &str) -> Vec<String> {
    let earlier = filled_lines(output).count().saturating_sub(EXCERPT);
    if earlier == 0 {
        return excerpt(&format!("{name}{}", output.trim()), "", DIM);
    }
    let last = filled_lines(output).skip(earlier).map(|line| row(line, DIM));
    [row(&format!("{name}… {earlier} before"), DIM)].into_iter().chain(last).collect()
}

/// An error gives its cause last, so its lines are not cut to one row each.
fn in_full(text: &str, style: Style) -> Vec<String> {
    let rows: Vec<_> = filled_lines(text).flat_map(|line| width::wrap(line, INDENT.len(), EXCERPT)).collect();
    excerpt(&rows.join("\n"), "", style)
}

fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}

fn row(line: &str, style: Style) -> String {
    format!("{INDENT}{}", painted(&width::fit(line.trim_end(), INDENT.len()), style))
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
