//! `${NAME}` and `${NAME:-default}`. `$${` is a literal `${`.

use super::{Kind, Node, Variables, environment};

pub(super) struct Expander<'a> {
    variables: &'a Variables,
    /// Each value that was put in and could be a secret, with the name it came from.
    pub used: Vec<(String, String)>,
    pub unset: Vec<String>,
}

impl<'a> Expander<'a> {
    pub fn new(variables: &'a Variables) -> Self {
        Self { variables, used: Vec::new(), unset: Vec::new() }
    }

    /// Expands every string in the tree. One that names an unset variable is left as it was.
    pub fn expand_tree(&mut self, node: &mut Node) {
        match &mut node.kind {
            Kind::Text { text, expanded } if text.contains("${") => (*text, *expanded) = (self.expand(text), true),
            Kind::List(items) => items.iter_mut().for_each(|item| self.expand_tree(item)),
            Kind::Map(entries) => entries.iter_mut().for_each(|(_, value)| self.expand_tree(value)),
            _ => {}
        }
    }

    pub fn expand(&mut self, mut text: &str) -> String {
        let mut out = String::new();
        while let Some((before, after)) = text.split_once("${") {
            let escaped = before.strip_suffix('$');
            out.push_str(escaped.unwrap_or(before));
            text = after;
            // Anything else between the braces is some shell's or template's business.
            match reference(after).filter(|_| escaped.is_none()) {
                Some((name, default, rest)) => {
                    out.push_str(&self.value(name, default));
                    text = rest;
                }
                None => out.push_str("${"),
            }
        }
        out + text
    }

    pub fn note_use(&mut self, name: &str) {
        let value = self.variables.get(name).filter(|value| !environment::is_harmless(name) || value.contains('@'));
        self.used.extend(value.map(|value| (name.into(), value.clone())));
    }

    fn value(&mut self, name: &str, default: Option<&str>) -> String {
        match (self.variables.get(name).filter(|value| default.is_none() || !value.is_empty()), default) {
            (Some(value), _) => {
                self.note_use(name);
                value.clone()
            }
            (None, Some(default)) => self.expand(default),
            (None, None) => {
                self.unset.push(name.into());
                format!("${{{name}}}")
            }
        }
    }
}

/// Text that expands to `text`.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}

/// What `text` expands to, if it names no variable.
pub fn unescape(text: &str) -> Option<String> {
    let names_one = |(at, _): (usize, &str)| !text[..at].ends_with('$') && reference(&text[at + 2..]).is_some();
    (!text.match_indices("${").any(names_one)).then(|| Expander::new(&Variables::new()).expand(text))
}

/// Splits what follows `${` into the name, the default and the text after the closing brace.
fn reference(text: &str) -> Option<(&str, Option<&str>, &str)> {
    const MAX_NESTING: usize = 8;
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    name.chars().next().filter(|first| !first.is_ascii_digit())?;
    if let Some(rest) = rest.strip_prefix('}') {
        return Some((name, None, rest));
    }
    let (rest, mut depth) = (rest.strip_prefix(":-")?, 1);
    for (at, brace) in rest.match_indices(['{', '}']) {
        depth = if brace == "{" { depth + 1 } else { depth - 1 };
        if depth == 0 || depth > MAX_NESTING {
            return (depth == 0).then(|| (name, Some(&rest[..at]), &rest[at + 1..]));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables() -> Variables {
        [("A", "a value"), ("EMPTY", ""), ("TRAP", "${A}")].map(|(name, value)| (name.into(), value.into())).into()
    }

    #[test]
    fn forms() {
        let cases = [
            ("x${A}y", "xa valuey"),
            ("${EMPTY}", ""),
            ("${EMPTY:-d}", "d"),
            ("${NO:-${A}/b}", "a value/b"),
            ("${NO:-}", ""),
            ("${TRAP}", "${A}"),
            ("$${A} $A ${1} ${A%x} ${A", "${A} $A ${1} ${A%x} ${A"),
        ];
        for (text, expected) in cases {
            let variables = variables();
            let mut expander = Expander::new(&variables);
            assert_eq!(expander.expand(text), expected);
            assert!(expander.unset.is_empty());
        }
    }

    #[test]
    fn escaping_any_text_gives_it_back() {
        let (variables, mut random) = (variables(), fastrand::Rng::with_seed(1));
        for _ in 0..5000 {
            let pieces = ["${", "}", "{", "A", ":-", "é", " ", "NO", "$ "];
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let mut expander = Expander::new(&variables);
            assert_eq!(expander.expand(&escape(&text)), text);
            let expanded = expander.expand(&text);
            assert!(!expanded.contains("${A}") || text.contains("${NO:-"), "{text} gave {expanded}");
        }
    }
}
