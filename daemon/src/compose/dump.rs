//! The composed rows as they were written, with nothing expanded or evaluated.

use super::patch::Written;
use super::sources::Sources;
use super::{Kind, Node};
use plugd_proto::Json;

/// What some reader of YAML takes for a boolean, for nothing, or for a merge.
const RESERVED: &[&str] =
    &["true", "false", "null", "yes", "no", "on", "off", "y", "n", "~", "<<", "=", ".inf", ".nan"];

pub struct Dump {
    /// Each row at the top level, with the layers that made and changed it.
    rows: Vec<(String, Node)>,
    pub warnings: Vec<String>,
}

impl Dump {
    pub(super) fn new(rows: Vec<Written>, sources: &mut Sources) -> Self {
        let label = |id| sources.document(id).label.replace(char::is_control, " ");
        let credited = |Written { row, patched_by }| {
            let patchers: Vec<String> = patched_by.into_iter().map(label).collect();
            let tail =
                if patchers.is_empty() { String::new() } else { format!(", patched by {}", patchers.join(", ")) };
            (label(row.place.document) + &tail, row)
        };
        Self { rows: rows.into_iter().map(credited).collect(), warnings: std::mem::take(&mut sources.warnings) }
    }

    pub fn json(&self) -> Vec<Json> {
        self.rows.iter().map(|(_, row)| row.to_json()).collect()
    }

    pub fn yaml(&self) -> String {
        let (mut out, mut last) = (String::new(), None);
        for (layers, row) in &self.rows {
            if last.replace(layers) != Some(layers) {
                out += &format!("# == {layers}\n");
            }
            out += "- ";
            write(row, 1, &mut out);
        }
        out
    }
}

/// `key: value` and a line break, to continue a line that has reached `column`.
pub fn entry(key: &str, value: &Node, column: usize) -> String {
    let mut out = String::new();
    write(&Node::map(value.place, [(key, value.clone())]), 0, &mut out);
    out.trim_end_matches('\n').replace('\n', &format!("\n{}", " ".repeat(column))) + "\n"
}

/// Continues the current line, which is already indented to `depth`.
fn write(node: &Node, depth: usize, out: &mut String) {
    let indent = |index: usize| "  ".repeat(if index == 0 { 0 } else { depth });
    if let Some(text) = on_one_line(node) {
        return out.extend([&text, "\n"]);
    }
    for (index, item) in node.items().iter().enumerate() {
        out.extend([&indent(index), "- "]);
        write(item, depth + 1, out);
    }
    for (index, (key, value)) in node.entries().iter().enumerate() {
        let gap = if on_one_line(value).is_some() { " ".into() } else { format!("\n{}", "  ".repeat(depth + 1)) };
        out.extend([&indent(index), &string(key), ":", &gap]);
        write(value, depth + 1, out);
    }
}

fn on_one_line(node: &Node) -> Option<String> {
    match &node.kind {
        Kind::Null => Some("null".into()),
        Kind::Literal { text, .. } => Some(text.clone()),
        Kind::Text { text, .. } => Some(string(text)),
        Kind::Script(source) => Some(format!("!!js {}", scalar(source, true))),
        Kind::List(items) => items.is_empty().then(|| "[]".into()),
        Kind::Map(entries) => entries.is_empty().then(|| "{}".into()),
    }
}

fn string(text: &str) -> String {
    let is_numeric = text.trim_start_matches(['+', '.']).starts_with(|c: char| c.is_ascii_digit());
    scalar(text, !is_numeric && !RESERVED.contains(&text.trim_start_matches('+').to_lowercase().as_str()))
}

fn scalar(text: &str, may_be_plain: bool) -> String {
    let is_unprintable = |c: char| c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c);
    if text.contains(is_unprintable) {
        let escape = |c: char| if is_unprintable(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
        return Json::of(text).text().chars().map(escape).collect();
    }
    let is_plain = may_be_plain
        && text.starts_with(|c: char| !"-?:,[]{}#&*!|>'\"%@`".contains(c))
        && text.trim() == text
        && !text.ends_with(':')
        && ![": ", " #"].iter().any(|mark| text.contains(mark));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', "''")) }
}
