//! A document as a tree that remembers where, and how, each value was written.

use super::{Place, Problem};
use plugd_proto::{Json, Members};

#[derive(Clone, Debug)]
pub struct Node {
    pub place: Place,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    /// A number or boolean. As an argument or a variable it is its `text`, so that `1.10` stays `1.10`.
    Literal {
        text: String,
        json: Json,
    },
    /// A string. One that came from a variable may be read as a number or boolean where such is wanted.
    Text {
        text: String,
        expanded: bool,
    },
    /// The source of a `!!js` expression. A row's config holds none: they are evaluated when the row is read.
    Script(String),
    List(Vec<Node>),
    /// A value's place is that of its key.
    Map(Vec<(String, Node)>),
}

impl Node {
    /// In JSON, as dsh has it, an expression is a mapping with this one key.
    pub const SCRIPT_KEY: &str = "__jsExpr";

    pub fn string(place: Place, text: impl Into<String>) -> Self {
        Self { place, kind: Kind::Text { text: text.into(), expanded: false } }
    }

    /// A number or boolean, from its JSON.
    pub fn literal(place: Place, text: &str) -> Self {
        let literal = |json| Self { place, kind: Kind::Literal { text: text.into(), json } };
        Json::parse(text).map_or_else(|_| Self::string(place, text), literal)
    }

    pub fn list(place: Place, items: impl IntoIterator<Item = Node>) -> Self {
        Self { place, kind: Kind::List(items.into_iter().collect()) }
    }

    pub fn map<'a>(place: Place, entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        Self { place, kind: Kind::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()) }
    }

    /// A bare string is short for a row with that `name`.
    pub fn into_row(self) -> Self {
        if matches!(self.kind, Kind::Text { .. }) { Self::map(self.place, [("name", self)]) } else { self }
    }

    /// Whether it still holds a variable or an expression.
    pub fn is_unexpanded(&self) -> bool {
        matches!(self.kind, Kind::Script(_)) || self.text().is_some_and(|text| text.contains("${"))
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = &self.kind { items } else { &[] }
    }

    pub fn move_to(&mut self, place: Place) {
        self.place = place;
        match &mut self.kind {
            Kind::List(items) => items.iter_mut().for_each(|item| item.move_to(place)),
            Kind::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.move_to(place)),
            _ => {}
        }
    }

    pub fn rewrite_strings(&mut self, rewrite: &impl Fn(&str) -> String) {
        match &mut self.kind {
            Kind::Text { text, .. } => *text = rewrite(text),
            Kind::List(items) => items.iter_mut().for_each(|item| item.rewrite_strings(rewrite)),
            Kind::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.rewrite_strings(rewrite)),
            _ => {}
        }
    }

    /// Empty unless it is a mapping.
    pub fn entries(&self) -> &[(String, Node)] {
        if let Kind::Map(entries) = &self.kind { entries } else { &[] }
    }

    /// A key with no value counts as absent.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, it)| name == key && !matches!(it.kind, Kind::Null)).map(|(_, value)| value)
    }

    /// Also finds a key with no value.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Kind::Map(entries) = &mut self.kind else { return None };
        entries.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: &str, value: Node) {
        if let Kind::Map(entries) = &mut self.kind {
            match entries.iter_mut().find(|(name, _)| name == key) {
                Some((_, old)) => *old = value,
                None => entries.push((key.into(), value)),
            }
        }
    }

    /// Takes a key out of a mapping. One with no value counts as absent.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let Kind::Map(entries) = &mut self.kind else { return None };
        let position = entries.iter().position(|(name, _)| name == key)?;
        Some(entries.remove(position).1).filter(|node| !matches!(node.kind, Kind::Null))
    }

    /// The items of a list of rows or patches, as `what` calls them.
    pub fn into_items(self, what: &str) -> Result<Vec<Node>, Problem> {
        match self.kind {
            Kind::Null => Ok(Vec::new()),
            Kind::List(items) => Ok(items),
            _ => Err(self.problem(format!("expected a list of {what}, each starting with \"- \""))),
        }
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        self.place.problem(message)
    }

    /// The text of any scalar but null.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal { text, .. } | Kind::Text { text, .. } | Kind::Script(text) => Some(text),
            _ => None,
        }
    }

    pub fn to_json(&self) -> Json {
        match &self.kind {
            Kind::Null => Json::default(),
            Kind::Literal { json, .. } => json.clone(),
            Kind::Text { text, .. } => Json::of(text),
            Kind::Script(source) => Json::of(&serde_json::json!({Self::SCRIPT_KEY: source})),
            Kind::List(items) => Json::of(&items.iter().map(Self::to_json).collect::<Vec<_>>()),
            Kind::Map(entries) => {
                Json::of(&Members(entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect()))
            }
        }
    }
}
