//! A config as a client sees it. A string is plain text, and whatever else was written has a stand-in:
//! `{"$written": "secret" | "expression" | "variable", "at": PATH, "text"?}`.

use super::secrecy::Secrecy;
use crate::compose::{Kind, Node, Secrets, escape, unescape};
use anyhow::{Context, ensure};
use plugd_proto::{Json, Members};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const STAND_IN: &str = "$written";
const MAX_DEPTH: usize = 32;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Step {
    Item(usize),
    Member(String),
}

pub(super) fn mask(config: &Node, schema: Option<&Json>) -> Json {
    shown(config, &Secrecy::of(&decoded(schema)), &[], &mut Vec::new())
}

/// The text that [`mask`] hides.
pub(super) fn secrets_in(config: &Node, schema: Option<&Json>) -> Secrets {
    let mut hidden = Vec::new();
    shown(config, &Secrecy::of(&decoded(schema)), &[], &mut hidden);
    Secrets::new(hidden.into_iter().map(|value| ("secret".into(), value)))
}

/// What to write for a client's config, given what is written now.
pub(super) fn unmask(config: &Json, written: &Node) -> anyhow::Result<Node> {
    restored(config, written, &[])
}

fn decoded(schema: Option<&Json>) -> Value {
    let schema: Value = schema.and_then(|schema| schema.decode().ok()).unwrap_or_default();
    // A plugin that checks its own config may describe it here.
    schema.get("x-form").cloned().unwrap_or(schema)
}

fn then(path: &[Step], step: Step) -> Vec<Step> {
    [path, &[step]].concat()
}

fn shown(node: &Node, secrecy: &Secrecy, path: &[Step], hidden: &mut Vec<String>) -> Json {
    let stand_in = |kind: &str, text: Option<&str>| Json::of(&json!({STAND_IN: kind, "at": path, "text": text}));
    match &node.kind {
        Kind::List(items) => {
            let item = |(index, item)| shown(item, &secrecy.item(index), &then(path, Step::Item(index)), hidden);
            Json::of(&items.iter().enumerate().map(item).collect::<Vec<_>>())
        }
        Kind::Map(entries) => {
            let member = |(key, value): &(String, Node)| {
                (key.clone(), shown(value, &secrecy.member(key), &then(path, Step::Member(key.clone())), hidden))
            };
            Json::of(&Members(entries.iter().map(member).collect()))
        }
        Kind::Text { text, .. } if is_only_a_variable(text) => stand_in("variable", Some(text)),
        _ if secrecy.hides(node) => {
            hidden.extend(node.text().and_then(unescape));
            stand_in("secret", None)
        }
        Kind::Text { text, .. } => unescape(text).map_or_else(|| stand_in("variable", Some(text)), |it| Json::of(&it)),
        Kind::Script(source) => stand_in("expression", Some(source)),
        Kind::Null | Kind::Literal { .. } => node.to_json(),
    }
}

/// A default, or the text around a variable, may be a secret itself.
fn is_only_a_variable(text: &str) -> bool {
    let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix(":-}").or(rest.strip_suffix('}')));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) && unescape(text).is_none()
}

fn find<'a>(written: &'a Node, path: &[Step]) -> Option<&'a Node> {
    path.iter().try_fold(written, |node, step| match step {
        Step::Item(index) => node.items().get(*index),
        Step::Member(key) => node.get(key),
    })
}

fn restored(value: &Json, written: &Node, path: &[Step]) -> anyhow::Result<Node> {
    ensure!(path.len() <= MAX_DEPTH, "the config is nested more than {MAX_DEPTH} deep");
    let (place, old) = (written.place, find(written, path));
    let kind = if let Ok(members) = value.decode::<Members>() {
        if members.get(STAND_IN).is_some() {
            return stood_for(&members, written, path);
        }
        ensure!(members.get(Node::SCRIPT_KEY).is_none(), "an expression can only be written in the file");
        let member = |(key, value): &(String, Json)| {
            Ok((key.clone(), restored(value, written, &then(path, Step::Member(key.clone())))?))
        };
        Kind::Map(members.0.iter().map(member).collect::<anyhow::Result<_>>()?)
    } else if let Ok(items) = value.decode::<Vec<Json>>() {
        let item = |(index, item)| restored(item, written, &then(path, Step::Item(index)));
        Kind::List(items.iter().enumerate().map(item).collect::<anyhow::Result<_>>()?)
    } else if let Ok(text) = value.decode::<Option<String>>() {
        text.map_or(Kind::Null, |text| Node::string(place, escape(&text)).kind)
    } else {
        // A client may spell a number differently. A long one is compared by its digits, which a double would round.
        let is_same = |old: &Json| old == value || value.text().len() < 16 && old.means_the_same(value);
        let same = old.filter(|old| is_same(&old.to_json()));
        same.cloned().unwrap_or_else(|| Node::literal(place, value.text())).kind
    };
    Ok(Node { place, kind })
}

fn stood_for(stand_in: &Members, written: &Node, path: &[Step]) -> anyhow::Result<Node> {
    if stand_in.read(STAND_IN) == Some("variable") {
        return Ok(Node::string(written.place, stand_in.read::<String>("text").context("a variable needs its text")?));
    }
    // It may move within a list. Under another key, a secret might be shown.
    let alike = |(a, b): (&Step, &Step)| a == b || matches!((a, b), (Step::Item(_), Step::Item(_)));
    let from = stand_in.read::<Vec<Step>>("at").filter(|at| at.len() == path.len() && at.iter().zip(path).all(alike));
    let kept = from.and_then(|from| find(written, &from)).cloned();
    kept.with_context(|| format!("a secret or an expression cannot be moved; type the value of {} anew", json!(path)))
}
