//! The values in a `server.json`, some of which are left for the person to fill in.

use super::one_line;
use plugd_sdk::catalogue::{Input, Piece, Template};
use serde::Deserialize;
use std::collections::BTreeMap;

const MAX_INPUTS: usize = 100;
const MAX_FILLED_BYTES: usize = 64 << 10;

/// An argument, a variable, a header, or a `{name}` within one of those.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Field {
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    pub value_hint: String,
    pub description: String,
    pub value: Option<String>,
    pub default: Option<String>,
    pub is_required: bool,
    pub is_secret: bool,
    pub choices: Vec<String>,
    pub variables: BTreeMap<String, Field>,
}

#[derive(Default)]
pub struct Inputs {
    pub asked: Vec<Input>,
    filled_bytes: usize,
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

pub fn text(text: &str) -> Template {
    vec![Piece::Text(text.into())]
}

impl Inputs {
    /// What `field` comes to. If it has no value of its own, it is an input called `name`.
    pub fn template(&mut self, name: &str, field: &Field) -> Result<Template, String> {
        let Some(value) = &field.value else { return self.whole(name, field) };
        let mut parts = value.split('{');
        let mut pieces = text(parts.next().unwrap_or_default());
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((name, field.variables.get(name)?, rest))) {
                Some((name, variable, rest)) => {
                    let fixed = variable.value.clone().map(Piece::Text);
                    let piece = fixed.map_or_else(|| self.ask(name, variable, field), Ok)?;
                    self.count(&piece)?;
                    pieces.extend([piece, Piece::Text(rest.into())]);
                }
                None => pieces.push(Piece::Text(format!("{{{part}"))),
            }
        }
        Ok(pieces)
    }

    fn whole(&mut self, name: &str, field: &Field) -> Result<Template, String> {
        let piece = self.ask(name, field, field)?;
        self.count(&piece)?;
        Ok(vec![piece])
    }

    /// A long value that is named many times would make a small entry huge.
    fn count(&mut self, piece: &Piece) -> Result<(), String> {
        self.filled_bytes += match piece {
            Piece::Text(text) => text.len(),
            Piece::Input(name) => {
                let input = self.asked.iter().find(|input| input.name == *name);
                input.and_then(|input| input.default.as_ref()).map_or(0, String::len)
            }
        };
        if self.filled_bytes > MAX_FILLED_BYTES {
            return Err(format!("its variables come to over {MAX_FILLED_BYTES} bytes"));
        }
        Ok(())
    }

    fn ask(&mut self, name: &str, field: &Field, within: &Field) -> Result<Piece, String> {
        if !is_name(name) {
            return Err(format!("{name:?} cannot be the name of an input"));
        }
        let required = (field.is_required || within.is_required) && field.default.is_none();
        let secret = field.is_secret || within.is_secret;
        if let Some(known) = self.asked.iter_mut().find(|input| input.name == name) {
            known.required |= required;
            known.secret |= secret;
        } else if self.asked.len() < MAX_INPUTS {
            let (default, choices) = (field.default.clone(), field.choices.clone());
            let description =
                one_line(if field.description.is_empty() { &within.description } else { &field.description });
            self.asked.push(Input { name: name.into(), description, required, secret, default, choices });
        } else {
            return Err(format!("it has over {MAX_INPUTS} inputs"));
        }
        Ok(Piece::Input(name.into()))
    }

    pub fn is_secret(&self, piece: &Piece) -> bool {
        matches!(piece, Piece::Input(name) if self.asked.iter().any(|input| input.secret && input.name == *name))
    }
}

/// With `<name>` for each input, and in quotes unless it is plainly one word.
pub fn shown(template: &Template) -> String {
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Input(name) => format!("<{name}>"),
    };
    let is_plain = |piece: &Piece| match piece {
        Piece::Text(text) => text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:@=+,".contains(c)),
        Piece::Input(_) => true,
    };
    let word: String = template.iter().map(spell).collect();
    if !word.is_empty() && template.iter().all(is_plain) { word } else { format!("{word:?}") }
}
