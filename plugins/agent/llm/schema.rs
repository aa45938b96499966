//! Fits a tool's schema to what providers accept, so that one odd tool does not have every request refused.

use plugd_sdk::{Json, Members};

/// OpenAI and Anthropic refuse these at the top of a schema. The daemon still checks a call against them.
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const ALSO_REFUSED: [&str; 3] = ["not", "enum", "const"];

/// A plain object with the properties of all its branches. Almost every schema is one already, and stays as written.
pub fn flatten(schema: &mut Json) {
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
