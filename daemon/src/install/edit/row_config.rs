//! One row's `config` in a patch file. As in `patch_file`, an edit is kept only if it reads back as intended.

use super::braces::{flow, replacements};
use super::patch_file::{append, is_remark, meaning, means, patches};
use super::split_mark;
use crate::compose::{DocumentId, Kind, Node, parse_yaml, yaml_entry};
use std::ops::Range;

/// Changes only the lines of the keys that differ, or within braces only the config. Failing that, it adds a patch.
pub fn with(text: &str, id: &str, config: &Node) -> anyhow::Result<String> {
    let (mark, body) = split_mark(text);
    if let Some(edited) = in_place(body, patches(body)?, id, config) {
        return Ok(mark.to_owned() + &edited);
    }
    let patch = Node::map(config.place, [("id", Node::string(config.place, id)), ("config", config.clone())]);
    let block = |indent: &str| {
        let entry = |(lead, (key, value)): (&str, &(String, Node))| {
            format!("{indent}{lead}{}", yaml_entry(key, value, indent.len() + 2))
        };
        ["- ", "  "].into_iter().zip(patch.entries()).map(entry).collect()
    };
    append(text, meaning(&patch), &flow(&patch), block)
}

fn in_place(body: &str, mut patches: Vec<Node>, id: &str, config: &Node) -> Option<String> {
    let old = std::mem::replace(last_config(&mut patches, id)?, config.clone());
    let wanted: Vec<_> = patches.iter().map(meaning).collect();
    let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let mut editor = Editor { lines: body.split_inclusive('\n').collect(), edits: Vec::new() };
    let by_lines = editor.change("config", &old, config).and_then(|()| editor.finish(newline));
    by_lines
        .into_iter()
        .chain(replacements(body, old.place.line, config, newline))
        .find(|edited| means(edited, &wanted))
}

fn last_config<'a>(items: &'a mut [Node], id: &str) -> Option<&'a mut Node> {
    items.iter_mut().rev().find_map(|item| match ["insert", "group"].into_iter().find(|key| item.get(key).is_some()) {
        Some(key) => match &mut item.get_mut(key)?.kind {
            Kind::List(rows) => last_config(rows, id),
            _ => None,
        },
        None if item.get("id")?.text() == Some(id) => item.get_mut("config"),
        None => None,
    })
}

struct Editor<'a> {
    lines: Vec<&'a str>,
    /// Lines and what replaces them, from the top down.
    edits: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    /// The lines of a mapping's entry, and the column of its key.
    fn span(&self, value: &Node) -> Option<(Range<usize>, usize)> {
        let first = (value.place.line as usize).checked_sub(1)?;
        let column = self.lines.get(first)?.find(|c| c != ' ' && c != '-')?;
        let is_within = |at: &usize| {
            let (line, indent) = (self.lines[*at], self.lines[*at].bytes().take_while(|it| *it == b' ').count());
            is_remark(line) || indent > column || indent == column && line[indent..].starts_with("- ")
        };
        let last = (first + 1..self.lines.len()).take_while(is_within).filter(|at| !is_remark(self.lines[*at])).last();
        Some((first..last.unwrap_or(first) + 1, column))
    }

    fn change(&mut self, key: &str, old: &Node, new: &Node) -> Option<()> {
        if old.to_json() == new.to_json() {
            return Some(());
        }
        let (span, column) = self.span(old)?;
        let is_block = |(_, first): &&(String, Node)| {
            first.place.line > old.place.line && !self.lines[span.start].split('#').take(1).any(|it| it.contains('{'))
        };
        let Some((_, first)) = old.entries().first().filter(is_block).filter(|_| !new.entries().is_empty()) else {
            let (line, entry) = (self.lines[span.start], yaml_entry(key, new, column));
            let entry = entry.replacen('\n', &format!("{}\n{}", comment(line), self.comments(&span, old)), 1);
            self.edits.push((span, line[..column].to_owned() + &entry));
            return Some(());
        };
        let find = |node: &Node, key: &str| node.entries().iter().position(|(name, _)| name == key);
        for (key, value) in old.entries() {
            match find(new, key) {
                Some(at) => self.change(key, value, &new.entries()[at].1)?,
                None => self.edits.push((self.span(value)?.0, String::new())),
            }
        }
        let column = self.span(first)?.1;
        for (key, value) in new.entries().iter().filter(|(key, _)| find(old, key).is_none()) {
            self.edits.push((span.end..span.end, " ".repeat(column) + &yaml_entry(key, value, column)));
        }
        Some(())
    }

    /// The lines within a list or mapping that are comments.
    fn comments(&self, span: &Range<usize>, old: &Node) -> String {
        let is_comment = |line: &&&str| old.text().is_none() && line.trim_start().starts_with('#');
        self.lines[span.clone()].iter().filter(is_comment).map(|line| format!("{}\n", line.trim_end())).collect()
    }

    fn finish(self, newline: &str) -> Option<String> {
        let (mut text, mut next) = (String::new(), 0);
        for (span, new) in self.edits {
            text.extend(self.lines.get(next..span.start)?.iter().copied());
            text += if text.is_empty() || text.ends_with('\n') { "" } else { newline };
            text += &new.replace('\n', newline);
            next = span.end;
        }
        Some(text + &self.lines[next..].concat())
    }
}

/// The end of a line that can go without changing what it means.
fn comment(line: &str) -> &str {
    let read = |text: &str| parse_yaml(text, DocumentId::default()).ok().map(|node| meaning(&node));
    let whole = read(line);
    let start = line.match_indices(" #").take(8).find(|(at, _)| whole.is_some() && read(&line[..*at]) == whole);
    start.map_or("", |(at, _)| line[line[..at].trim_end().len()..].trim_end())
}
