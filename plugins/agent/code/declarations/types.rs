//! JSON Schema as TypeScript. What a type cannot say is left out, since the daemon checks the arguments anyway.

use crate::agent::code::messages::clipped;
use plugd_sdk::Json;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

const UNKNOWN: &str = "unknown";
const ANY_OBJECT: &str = "{ [key: string]: unknown }";
const MAX_COMMENT_BYTES: usize = 4_000;
/// For each schema. References can name the same text many times over.
const MAX_SCHEMA_BYTES: usize = 20_000;

/// Writes the types of one tool. Each reference becomes a named type, so recursion ends and nothing is written twice.
pub struct Writer {
    /// Keeps its names apart from those of other tools.
    suffix: String,
    taken: HashSet<String>,
    aliases: String,
    /// The names of the current schema's references, and those whose types are still to be written.
    names: HashMap<String, String>,
    unwritten: Vec<String>,
}

impl Writer {
    pub fn new(tool: &str) -> Self {
        let (taken, aliases, names, unwritten) = Default::default();
        Self { suffix: tool.replace('-', "$"), taken, aliases, names, unwritten }
    }

    pub fn root(&mut self, schema: Option<&Json>) -> String {
        let root: Value = schema.and_then(|schema| schema.decode().ok()).unwrap_or_default();
        let (written, mut aliases) = (self.of(&root), String::new());
        while written.len() + aliases.len() <= MAX_SCHEMA_BYTES
            && let Some(pointer) = self.unwritten.pop()
        {
            let target = root.pointer(&pointer).map_or(UNKNOWN.into(), |target| self.of(target));
            aliases += &format!("type {} = {target};\n", self.names[&pointer]);
        }
        self.names.clear();
        self.unwritten.clear();
        if written.len() + aliases.len() > MAX_SCHEMA_BYTES {
            return outline(&root);
        }
        self.aliases += &aliases;
        written
    }

    pub fn into_aliases(self) -> String {
        self.aliases
    }

    fn of(&mut self, schema: &Value) -> String {
        if *schema == false {
            return "never".into();
        }
        let mut parts = vec![self.own_type(schema)];
        parts.extend(schema["$ref"].as_str().map(|reference| self.name_for(reference)));
        for choices in ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()) {
            parts.push(union(choices.iter().map(|choice| self.of(choice))));
        }
        parts.extend(schema["allOf"].as_array().into_iter().flatten().map(|part| self.of(part)));
        parts.retain(|part| part != UNKNOWN);
        if parts.len() > 1 && parts[0] == ANY_OBJECT {
            parts.remove(0);
        }
        let written = match parts.len() {
            0 => return UNKNOWN.into(),
            1 => parts.remove(0),
            _ => format!("({})", parts.join(") & (")),
        };
        if schema["nullable"] == true { format!("{written} | null") } else { written }
    }

    fn own_type(&mut self, schema: &Value) -> String {
        let constants = schema.get("const").map(std::slice::from_ref);
        if let Some(values) = constants.or(schema["enum"].as_array().map(Vec::as_slice)) {
            return union(values.iter().map(Value::to_string));
        }
        let kinds = match &schema["type"] {
            Value::Array(kinds) => kinds.iter().filter_map(Value::as_str).collect(),
            Value::String(kind) => vec![&**kind],
            _ if schema["properties"].is_object() => vec!["object"],
            _ if !schema["items"].is_null() => vec!["array"],
            _ => return UNKNOWN.into(),
        };
        // A kind that is listed twice at each level would otherwise double the work at each.
        let mut seen = HashSet::new();
        union(kinds.into_iter().filter(|kind| seen.insert(*kind)).map(|kind| match kind {
            "object" => self.object(schema),
            "array" => self.array(schema),
            "integer" => "number".into(),
            "string" | "number" | "boolean" | "null" => kind.into(),
            _ => UNKNOWN.into(),
        }))
    }

    fn object(&mut self, schema: &Value) -> String {
        let mut members = members(schema, |property| {
            let mut text = property["description"].as_str().unwrap_or_default().to_owned();
            text.extend(property.get("default").filter(|it| !it.is_null()).map(|it| format!(" Default: {it}.")));
            (comment(&text), self.of(property))
        });
        match &schema["additionalProperties"] {
            rest @ (Value::Object(_) | Value::Bool(true)) => members.push(format!("[key: string]: {}", self.of(rest))),
            Value::Null if schema["properties"].is_null() => members.push(format!("[key: string]: {UNKNOWN}")),
            _ => {}
        }
        if members.is_empty() { "{}".into() } else { format!("{{ {} }}", members.join("; ")) }
    }

    fn array(&mut self, schema: &Value) -> String {
        let Some(first) = schema["prefixItems"].as_array().or(schema["items"].as_array()) else {
            let item = self.of(&schema["items"]);
            return if item.contains(' ') { format!("Array<{item}>") } else { format!("{item}[]") };
        };
        let mut items: Vec<String> = first.iter().map(|item| self.of(item)).collect();
        if schema["items"].is_object() {
            items.push(format!("...Array<{}>", self.of(&schema["items"])));
        }
        format!("[{}]", items.join(", "))
    }

    /// Only a pointer into the same schema can be followed.
    fn name_for(&mut self, reference: &str) -> String {
        let Some(pointer) = reference.strip_prefix('#') else { return UNKNOWN.into() };
        if let Some(name) = self.names.get(pointer) {
            return name.clone();
        }
        let last =
            pointer.rsplit('/').next().unwrap_or_default().trim_start_matches(|it: char| !it.is_ascii_alphabetic());
        let stem: String = last.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        let mut name = format!("{}${}", if stem.is_empty() { "Root" } else { &stem }, self.suffix);
        if self.taken.contains(&name) {
            name = format!("_{}{name}", self.taken.len());
        }
        self.taken.insert(name.clone());
        self.names.insert(pointer.into(), name.clone());
        self.unwritten.push(pointer.into());
        name
    }
}

/// `describe` gives a property's comment and type.
fn members(schema: &Value, mut describe: impl FnMut(&Value) -> (Option<String>, String)) -> Vec<String> {
    let required: HashSet<&str> =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let member = |(name, property): (&String, &Value)| {
        let (comment, written) = describe(property);
        let optional = if required.contains(&**name) { "" } else { "?" };
        format!("{}{}{optional}: {written}", comment.map(|comment| comment + " ").unwrap_or_default(), key(name))
    };
    schema["properties"].as_object().into_iter().flatten().map(member).collect()
}

/// For a schema too long to write out: the names of its properties, if those fit.
fn outline(schema: &Value) -> String {
    let members = members(schema, |_| (None, UNKNOWN.into())).join("; ");
    if members.is_empty() || members.len() > MAX_SCHEMA_BYTES { UNKNOWN.into() } else { format!("{{ {members} }}") }
}

fn union(choices: impl Iterator<Item = String>) -> String {
    let mut seen = HashSet::new();
    let choices: Vec<String> = choices.filter(|choice| seen.insert(choice.clone())).collect();
    match choices.len() {
        0 => "never".into(),
        _ if seen.contains(UNKNOWN) => UNKNOWN.into(),
        _ => choices.join(" | "),
    }
}

/// A member's name. Unquoted, `new(…)` would declare a constructor.
pub fn key(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if is_plain && name != "new" { name.into() } else { Value::from(name).to_string() }
}

/// On one line and with no `*/`, so that it can end neither the comment nor the code block around it.
pub fn comment(text: &str) -> Option<String> {
    let line = clipped(text, MAX_COMMENT_BYTES).split_whitespace().collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then(|| format!("/** {} */", line.replace("*/", "*\\/")))
}
