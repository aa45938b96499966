//! A server's plan and the person's values, as a row's `mcp`. Only the person can name a variable to expand.

use crate::compose::escape;
use anyhow::{Context, bail, ensure};
use plugd_proto::catalogue::{Input, Piece, Reach, Server, Template};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

pub type Values = BTreeMap<String, String>;

pub fn fill(server: &Server, values: &Values) -> anyhow::Result<Value> {
    if let Some(name) = values.keys().find(|name| !server.inputs.iter().any(|input| input.name == **name)) {
        bail!("it has no input called {name:?}");
    }
    server.inputs.iter().try_for_each(|input| check(input, values.get(&input.name)))?;
    let text = |template: &Template| text(template, &server.inputs, values);
    let setting = |(name, value): &(String, Template)| Some((name.clone(), Value::from(text(value)?)));
    let settings: Map<String, Value> = server.settings.iter().filter_map(setting).collect();
    Ok(match &server.reach {
        Reach::Command { program, arguments } => {
            let given = arguments.iter().filter_map(|words| words.iter().map(text).collect::<Option<Vec<_>>>());
            // With no value in the row, docker's `-e NAME` would hand the image the one that every plugin inherits.
            let is_unset = |name: &String| {
                server.settings.iter().any(|(declared, _)| declared == name) && !settings.contains_key(name)
            };
            let given = given.filter(|words| !matches!(&words[..], [flag, name] if flag == "-e" && is_unset(name)));
            json!({"command": escape(program), "args": given.flatten().collect::<Vec<_>>(), "env": settings})
        }
        Reach::Url { transport, url } => {
            json!({"type": escape(transport), "url": text(url).context("its URL lacks an input")?, "headers": settings})
        }
    })
}

/// The name in a value that is exactly `${NAME}`.
fn variable(value: &str) -> Option<&str> {
    let name = value.strip_prefix("${")?.strip_suffix('}')?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some(name)
}

/// No error quotes a value, which may be a secret that was typed in the wrong place.
fn check(Input { name, required, secret, choices, .. }: &Input, value: Option<&String>) -> anyhow::Result<()> {
    let Some(value) = value else {
        ensure!(!required, "{name} is required");
        return Ok(());
    };
    match variable(value) {
        Some(variable) => {
            ensure!(std::env::var_os(variable).is_some(), "the variable for {name} is not set where plugd runs");
        }
        None if *secret => bail!("{name} is a secret, so it is not written down; name a variable that holds it"),
        None => ensure!(choices.is_empty() || choices.contains(value), "{name} must be one of {choices:?}"),
    }
    Ok(())
}

/// None if it lacks an input. Text is joined before it is escaped, since two pieces could spell `${` between them.
fn text(template: &Template, inputs: &[Input], values: &Values) -> Option<String> {
    let (mut written, mut literal) = (String::new(), String::new());
    for piece in template {
        match piece {
            Piece::Text(text) => literal.push_str(text),
            Piece::Input(name) => match values.get(name) {
                Some(value) if variable(value).is_some() => {
                    // A `$` just before it would escape it. Publishers write `${name}` for `{name}`.
                    written.push_str(&escape(std::mem::take(&mut literal).trim_end_matches('$')));
                    written.push_str(value);
                }
                Some(value) => literal.push_str(value),
                None => literal.push_str(inputs.iter().find(|input| input.name == *name)?.default.as_ref()?),
            },
        }
    }
    Some(written + &escape(&literal))
}
