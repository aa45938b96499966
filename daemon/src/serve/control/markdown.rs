//! Markdown as a plain tree, from which the console builds elements. Nothing in the tree is markup.

use crate::schema::in_proportion;
use plugd_proto::Json;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag};
use reqwest::Url;
use serde::Serialize;

const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 24;
const MAX_NODES: usize = 50_000;
/// How much more work a byte of Markdown is than one of JSON.
const WEIGHT: usize = 32;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    blocks: Vec<Block>,
    /// A link's definition reaches across blocks, so such a text cannot be parsed in pieces.
    has_definitions: bool,
}

#[derive(Serialize)]
struct Block {
    /// Where its first line begins, in UTF-16 units.
    at: usize,
    node: Node,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Node {
    Text(String),
    Element(Element),
}

#[derive(Serialize)]
struct Element {
    tag: &'static str,
    #[serde(flatten)]
    detail: Option<Detail>,
    children: Vec<Node>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Detail {
    Href(String),
    Language(String),
    Start(u64),
    Checked(bool),
    Align(&'static str),
}

/// A document for each text.
pub(super) async fn parse_all(texts: Vec<String>) -> Result<Json, String> {
    let bytes: usize = texts.iter().map(|text| text.len() + 16).sum();
    if bytes > MAX_BYTES {
        return Err(format!("the texts are over {} MiB together", MAX_BYTES >> 20));
    }
    let work = move || Json::of(&texts.iter().map(|text| parse(text)).collect::<Vec<_>>());
    Ok(in_proportion(bytes * WEIGHT, work).await)
}

fn parse(text: &str) -> Document {
    let parser =
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS);
    let has_definitions = parser.reference_definitions().iter().next().is_some();
    let (mut blocks, mut tree, mut byte, mut at) = (Vec::new(), Tree::default(), 0, 0);
    for (count, (event, range)) in parser.into_offset_iter().enumerate() {
        if tree.open.is_empty() {
            let line = text
                .get(byte..range.start)
                .and_then(|before| before.rfind(['\n', '\r']))
                .map_or(byte, |end| byte + end + 1);
            at += text[byte..line].encode_utf16().count();
            byte = line;
        }
        if count >= MAX_NODES {
            let rest = Element { tag: "pre", detail: None, children: vec![Node::Text(text[byte..].into())] };
            blocks.push(Block { at, node: Node::Element(rest) });
            break;
        }
        blocks.extend(tree.take(event).map(|node| Block { at, node }));
    }
    Document { blocks, has_definitions }
}

#[derive(Default)]
struct Tree {
    open: Vec<Element>,
    /// How many levels are open beyond the deepest. Their text is kept, and their elements are not.
    excess: usize,
    columns: Vec<Alignment>,
}

impl Tree {
    /// Gives a block once it is whole.
    fn take(&mut self, event: Event) -> Option<Node> {
        let leaf = |tag, detail, children| Node::Element(Element { tag, detail, children });
        let node = match event {
            Event::Start(_) if self.open.len() == MAX_DEPTH => {
                self.excess += 1;
                return None;
            }
            Event::End(_) if self.excess > 0 => {
                self.excess -= 1;
                return None;
            }
            Event::Start(tag) => {
                let (tag, detail) = self.describe(tag);
                self.open.push(Element { tag, detail, children: Vec::new() });
                return None;
            }
            Event::End(_) => Node::Element(self.open.pop()?),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Node::Text(text.into_string()),
            Event::Code(text) => leaf("code", None, vec![Node::Text(text.into_string())]),
            Event::SoftBreak | Event::HardBreak => leaf("br", None, Vec::new()),
            Event::Rule => leaf("hr", None, Vec::new()),
            Event::TaskListMarker(checked) => leaf("task", Some(Detail::Checked(checked)), Vec::new()),
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => return None,
        };
        let Some(parent) = self.open.last_mut() else { return Some(node) };
        match (parent.children.last_mut(), node) {
            (Some(Node::Text(before)), Node::Text(text)) => before.push_str(&text),
            (_, node) => parent.children.push(node),
        }
        None
    }

    fn describe(&mut self, tag: Tag) -> (&'static str, Option<Detail>) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => ("p", None),
            Tag::Heading { level, .. } => (["h1", "h2", "h3", "h4", "h5", "h6"][level as usize - 1], None),
            Tag::BlockQuote(_) => ("blockquote", None),
            Tag::CodeBlock(CodeBlockKind::Indented) => ("pre", None),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                ("pre", info.split_whitespace().next().map(|name| Detail::Language(name.into())))
            }
            Tag::List(None) => ("ul", None),
            Tag::List(Some(start)) => ("ol", Some(Detail::Start(start))),
            Tag::Item => ("li", None),
            Tag::Table(columns) => {
                self.columns = columns;
                ("table", None)
            }
            Tag::TableHead | Tag::TableRow => ("tr", None),
            Tag::TableCell => self.cell(),
            Tag::Emphasis => ("em", None),
            Tag::Strong => ("strong", None),
            Tag::Strikethrough => ("del", None),
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => link("a", &format!("mailto:{dest_url}")),
            Tag::Link { dest_url, .. } => link("a", &dest_url),
            Tag::Image { dest_url, .. } => link("image", &dest_url),
            _ => ("span", None),
        }
    }

    fn cell(&self) -> (&'static str, Option<Detail>) {
        let [.., table, row] = &self.open[..] else { return ("span", None) };
        let align = match self.columns.get(row.children.len()) {
            Some(Alignment::Center) => Some(Detail::Align("center")),
            Some(Alignment::Right) => Some(Detail::Align("right")),
            _ => None,
        };
        (if table.children.is_empty() { "th" } else { "td" }, align)
    }
}

/// The address is given as a browser would read it, so what was checked is what opens.
fn link(tag: &'static str, address: &str) -> (&'static str, Option<Detail>) {
    match Url::parse(address) {
        Ok(url) if matches!(url.scheme(), "http" | "https" | "mailto") => (tag, Some(Detail::Href(url.into()))),
        _ => ("span", None),
    }
}
