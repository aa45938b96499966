//! One row's `insert` in a patch file.
//!
//! YAML has too many forms for an edit of its text to be right by construction. So each edit is read back, and is
//! kept only if it means exactly what was intended.

use super::split_mark;
use crate::compose::{DocumentId, Kind, Node, parse_yaml};
use anyhow::{Context, anyhow};
use plugd_proto::{Json, Members};
use serde_json::{Value, json};

pub fn with(text: &str, row: &Members) -> anyhow::Result<String> {
    let patch = format!(r#"{{"insert": [{}]}}"#, Json::of(row));
    append(text, serde_json::from_str(&patch)?, &patch, |indent| block(row, indent))
}

/// Adds a patch that means `added`: as `patch` within brackets, or else as what `block` gives for an indent.
pub(super) fn append(text: &str, added: Value, patch: &str, block: impl Fn(&str) -> String) -> anyhow::Result<String> {
    let (mark, body) = split_mark(text);
    let patches = patches(body)?;
    let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<&str> = body.split_inclusive('\n').collect();
    let indent = lines.iter().find_map(|line| line.split_once("- ").filter(|(before, _)| before.trim().is_empty()));
    let block = block(indent.unwrap_or_default().0).replace('\n', newline);
    let joined = |before: &str, new: &str, after: &str| {
        let gap = if before.is_empty() || before.ends_with('\n') { "" } else { newline };
        [before, gap, new, after].concat()
    };

    let mut attempts = vec![joined(body, &block, "")];
    let last = lines.iter().rposition(|line| !is_remark(line)).unwrap_or_default();
    let (before, line) = (lines[..last].concat(), lines.get(last).copied().unwrap_or_default());
    let after = &body[before.len() + line.len()..];
    // In place of `[]`, before the mark that ends a document, or within a list in brackets.
    if let Some(rest) = line.trim_start().strip_prefix("[]") {
        attempts.push(joined(&[&*before, rest.trim_start(), after].concat(), &block, ""));
    }
    attempts.push(joined(&before, &block, &body[before.len()..]));
    for (at, _) in line.rmatch_indices(']').take(4) {
        let (open, close) = body.split_at(before.len() + at);
        attempts.extend([",", ""].map(|comma| joined(open, &format!("  {comma}{patch}{newline}"), close)));
    }
    let wanted: Vec<Value> = patches.iter().map(meaning).chain([added]).collect();
    let edited = attempts.into_iter().find(|attempt| means(attempt, &wanted));
    Ok(mark.to_owned() + &edited.context("cannot find where its list ends; write it with one \"- \" for each patch")?)
}

/// Takes out the row that the file inserts with this id, if there is one. Lines that are comments stay.
pub fn without(text: &str, id: &str) -> anyhow::Result<String> {
    let (mark, body) = split_mark(text);
    let patches = patches(body)?;
    let has_id = |row: &Node| row.get("id").and_then(Node::text) == Some(id);
    let holds = |(index, patch)| Some((index, inserted(patch).iter().position(has_id)?));
    let Some((index, place)) = patches.iter().enumerate().find_map(holds) else { return Ok(text.into()) };

    let (mut wanted, rows): (Vec<Value>, _) = (patches.iter().map(meaning).collect(), inserted(&patches[index]));
    let gone = if let [_] = rows {
        wanted.remove(index);
        &patches[index]
    } else {
        wanted[index]["insert"].as_array_mut().map(|rows| rows.remove(place));
        &rows[place]
    };
    let lines: Vec<&str> = body.split_inclusive('\n').collect();
    let first = (gone.place.line as usize).saturating_sub(1);
    let next = rows.get(place + 1).or(patches.get(index + 1)).map_or(lines.len(), |next| next.place.line as usize - 1);
    // The last of those lines may close the list, and a dash may stand on a line of its own.
    let end = (first..next).rfind(|at| !is_remark(lines[*at])).unwrap_or(first);
    let spans = [first, first.saturating_sub(1)].into_iter().flat_map(|first| [first..end, first..end + 1]);
    let cut = |span: std::ops::Range<usize>| {
        let kept = |(at, line): &(usize, &&str)| !span.contains(at) || line.trim_start().starts_with('#');
        lines.iter().enumerate().filter(kept).map(|(_, line)| *line).collect::<String>()
    };
    let edited = spans.map(cut).find(|attempt| means(attempt, &wanted));
    let stuck =
        || format!("the row {id:?} on line {} cannot be taken out alone; delete it there first", gone.place.line);
    Ok(mark.to_owned() + &edited.with_context(stuck)?)
}

/// The patches that change a row with one of these ids: the line of each, and the id.
pub fn lines_naming(text: &str, ids: &[String]) -> Vec<(u64, String)> {
    let target = |patch: &Node| Some((patch.place.line, patch.get("id")?.text()?.to_owned()));
    patches(split_mark(text).1)
        .unwrap_or_default()
        .iter()
        .filter_map(target)
        .filter(|(_, id)| ids.contains(id))
        .collect()
}

/// A key to a line, so that a person can add more.
fn block(row: &Members, indent: &str) -> String {
    let is_plain = |text: &String| {
        text.starts_with(|c: char| c.is_alphabetic() || c == '/')
            && text.chars().all(|c| c.is_alphanumeric() || "/-_.".contains(c))
            && means(&format!("- {text}"), &[json!(text)])
    };
    let mut block = format!("{indent}- insert:\n");
    for (index, (key, value)) in row.0.iter().enumerate() {
        let value = serde_json::from_str(value.text()).ok().filter(is_plain).unwrap_or_else(|| value.to_string());
        block += &format!("{indent}    {} {key}: {value}\n", if index == 0 { '-' } else { ' ' });
    }
    block
}

pub(super) fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

pub(super) fn patches(text: &str) -> anyhow::Result<Vec<Node>> {
    let patches = parse_yaml(text, DocumentId::default()).and_then(|list| list.into_items("patches"));
    patches.map_err(|problem| anyhow!("line {}: {}", problem.place.unwrap_or_default().line, problem.message))
}

fn inserted(patch: &Node) -> &[Node] {
    match patch.get("insert").map(|rows| &rows.kind) {
        Some(Kind::List(rows)) => rows,
        _ => &[],
    }
}

pub(super) fn meaning(node: &Node) -> Value {
    serde_json::from_str(node.to_json().text()).unwrap_or_default()
}

pub(super) fn means(text: &str, wanted: &[Value]) -> bool {
    patches(text).is_ok_and(|patches| patches.iter().map(meaning).eq(wanted.iter().cloned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row() -> Members {
        serde_json::from_str(r#"{"id": "true", "name": "@x/y", "config": {"text": "a: #b\n", "n": 1.10}}"#).unwrap()
    }

    #[test]
    fn adding_and_removing_gives_the_same_bytes() {
        let texts = [
            "",
            "# only a comment\n",
            "\u{feff}# 中文\r\n- id: a # why\r\n  config: {n: 1.10}\r\n\r\n# the end\r\n",
            "---\n  - id: a\n    config:\n      text: |\n        - x\n...\n",
            "[\n  {\"id\": \"a\"}\n]\n",
            "[\n  {id: a},\n] # [sic]\n",
        ];
        for text in texts {
            let added = with(text, &row()).unwrap();
            assert_eq!(
                meaning(patches(split_mark(&added).1).unwrap().last().unwrap()),
                serde_json::from_str::<Value>(&format!(r#"{{"insert": [{}]}}"#, Json::of(&row()))).unwrap()
            );
            assert!(added.contains("1.10}"));
            assert_eq!(added.contains("\r\n"), !added.replace("\r\n", "").contains('\n'), "{added:?}");
            assert_eq!(without(&added, "true").unwrap(), text);
        }
    }

    #[test]
    fn an_empty_list_and_a_missing_line_break_make_room() {
        let added = |text| with(text, &Members(vec![("id".into(), Json::of("b"))])).unwrap();
        assert_eq!(added("# mine\n[] # none\n"), "# mine\n# none\n- insert:\n    - id: b\n");
        assert_eq!(added("- id: a"), "- id: a\n- insert:\n    - id: b\n");
    }

    #[test]
    fn a_row_leaves_its_neighbours_and_comments() {
        let text = "- insert:\n  - id: a\n    # mine\n    name: a\n\n  # about b\n  - id: b\n";
        assert_eq!(without(text, "a").unwrap(), "- insert:\n    # mine\n\n  # about b\n  - id: b\n");
        assert!(without("- insert: [{id: a}, {id: b}]\n", "a").is_err());
    }
}
