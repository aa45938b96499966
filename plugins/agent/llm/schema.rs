//! Fits a tool's schema to what providers accept, so that one odd tool does not have every request refused.

use plugd_sdk::{Json, Members};
use serde::Serialize;

/// OpenAI and Anthropic refuse these at the top of a schema. The daemon still checks a call against them.
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const ALSO_REFUSED: [&str; 3] = ["not", "enum", "const"];
/// Where a schema holds others: alone or in a list, and by name.
const NESTING: [&str; 6] = ["items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf"];
const NAMING: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
const MAX_DEPTH: usize = 32;

pub fn fit(schema: &mut Json) {
    flatten(schema);
    give_items(schema, 0);
}

/// OpenAI refuses an array that says nothing of its items. Says whether it changed anything.
fn give_items(schema: &mut Json, depth: usize) -> bool {
    if depth > MAX_DEPTH || !schema.text().contains("\"array\"") {
        return false;
    }
    let mut changed = false;
    if let Ok(mut choices) = schema.decode::<Vec<Json>>() {
        choices.iter_mut().for_each(|choice| changed |= give_items(choice, depth + 1));
        return replace_if(changed, schema, &choices);
    }
    let mut members: Members = schema.decode().unwrap_or_default();
    for (keyword, inner) in &mut members.0 {
        if NESTING.contains(&keyword.as_str()) {
            changed |= give_items(inner, depth + 1);
        } else if NAMING.contains(&keyword.as_str()) {
            let (mut named, mut any) = (inner.decode::<Members>().unwrap_or_default(), false);
            named.0.iter_mut().for_each(|(_, property)| any |= give_items(property, depth + 1));
            changed |= replace_if(any, inner, &named);
        }
    }
    if members.get("type").is_some_and(|kinds| kinds.text().contains("\"array\"")) && members.get("items").is_none() {
        members.set("items", Json::empty_object());
        changed = true;
    }
    replace_if(changed, schema, &members)
}

fn replace_if(changed: bool, old: &mut Json, new: &impl Serialize) -> bool {
    if changed {
        *old = Json::of(new);
    }
    changed
}

/// A plain object with the properties of all its branches. Almost every schema is one already, and stays as written.
fn flatten(schema: &mut Json) {
    let mut members: Members = schema.decode().unwrap_or_default();
    let refused = || COMBINATORS.iter().chain(&ALSO_REFUSED);
    let is_object = members.read("type") == Some("object") && members.get("properties").is_some();
    if is_object && refused().all(|keyword| members.get(keyword).is_none()) {
        return;
    }
    let mut properties: Members = members.read("properties").unwrap_or_default();
    let branches = COMBINATORS.iter().filter_map(|keyword| members.read::<Vec<Members>>(keyword)).flatten();
    for (name, property) in branches.filter_map(|branch| branch.read::<Members>("properties")).flat_map(|all| all.0) {
        let other = properties.get(&name).filter(|other| **other != property);
        let either = other.map(|other| Json::of(&Members(vec![("anyOf".into(), Json::of(&[other, &property]))])));
        properties.set(&name, either.unwrap_or(property));
    }
    refused().for_each(|keyword| drop(members.remove(keyword)));
    members.set("type", Json::of("object"));
    members.set("properties", Json::of(&properties));
    *schema = Json::of(&members);
}
