//! Which parts of a config are secret, by their keys and by the plugin's schema.

use crate::compose::{Kind, Node, sounds_secret};
use serde_json::Value;

/// One place in a config.
pub(super) struct Secrecy<'a> {
    root: &'a Value,
    /// Every schema that may apply here.
    schemas: Vec<&'a Value>,
    /// These two hold for all that is within, too.
    is_declared: bool,
    sounds_secret: bool,
}

impl<'a> Secrecy<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self { root, schemas: Vec::new(), is_declared: false, sounds_secret: false }.within(vec![root], "")
    }

    pub fn member(&self, key: &str) -> Self {
        let of = |schema: &&'a Value| {
            let patterns = schema["patternProperties"].as_object().into_iter().flat_map(|it| it.values());
            patterns.chain([schema["properties"].get(key).unwrap_or(&schema["additionalProperties"])])
        };
        self.within(self.schemas.iter().flat_map(of).collect(), key)
    }

    pub fn item(&self, index: usize) -> Self {
        let of = |it: &&'a Value| [&it["items"], &it["items"][index], &it["prefixItems"][index]];
        self.within(self.schemas.iter().flat_map(of).collect(), "")
    }

    fn within(&self, mut next: Vec<&'a Value>, key: &str) -> Self {
        let mut schemas: Vec<&Value> = Vec::new();
        while let Some(schema) = next.pop() {
            if schema.is_object() && !schemas.iter().any(|seen| std::ptr::eq(*seen, schema)) {
                schemas.push(schema);
                next.extend(schema["$ref"].as_str().and_then(|it| self.root.pointer(it.strip_prefix('#')?)));
                next.extend(["allOf", "anyOf", "oneOf"].iter().filter_map(|it| schema[it].as_array()).flatten());
                next.extend([&schema["then"], &schema["else"]]);
            }
        }
        let declares = |schema: &&Value| schema["writeOnly"] == true || schema["format"] == "password";
        let is_declared = self.is_declared || schemas.iter().any(declares);
        Self { root: self.root, schemas, is_declared, sounds_secret: self.sounds_secret || sounds_secret(key) }
    }

    /// For a scalar.
    pub fn hides(&self, node: &Node) -> bool {
        let is_amount = |kind: &Value| kind == "integer" || kind == "number";
        let wants_amount =
            |it: &&Value| is_amount(&it["type"]) || it["type"].as_array().is_some_and(|it| it.iter().any(is_amount));
        match &node.kind {
            Kind::Text { text, .. } | Kind::Script(text) => {
                !text.is_empty() && (self.is_declared || self.sounds_secret || holds_signed_url(text))
            }
            // `maxTokens` only sounds secret.
            Kind::Literal { json, .. } if json.decode::<bool>().is_err() => {
                self.is_declared || self.sounds_secret && !self.schemas.iter().any(wants_amount)
            }
            _ => false,
        }
    }
}

/// With a password, a token as its user, or a parameter that sounds secret. A parser of URLs would miss one that has
/// several hosts or a variable for its port, or that stands in an expression.
fn holds_signed_url(text: &str) -> bool {
    text.split_whitespace().filter_map(|word| word.split_once("://")).any(|(scheme, rest)| {
        let user = rest.split('/').next().and_then(|authority| Some(authority.rsplit_once('@')?.0));
        let mut parameters = rest.split(['?', '&', ';']).skip(1).filter_map(|it| it.split_once('='));
        user.is_some_and(|user| user.contains(':') || scheme.contains("http"))
            || parameters.any(|(name, _)| sounds_secret(name))
    })
}
