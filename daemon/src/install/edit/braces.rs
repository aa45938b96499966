//! A config that stands between braces, where it shares its lines with other things.

use crate::compose::{DocumentId, Kind, Node, parse_yaml};
use std::ops::Range;

/// Each costs a reading of the file.
const MAX_BRACES_TRIED: usize = 256;

/// Guesses at `body` with `config` in place of the one whose key is in `line`. Its comments move to the top of it.
pub(super) fn replacements(body: &str, line: u64, config: &Node, newline: &str) -> impl Iterator<Item = String> {
    let new = flow(config);
    spans(body, line).map(move |span| {
        let column = span.start - body[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let with_break = |comment| format!(" {comment}{newline}{}", " ".repeat(column + 1));
        let comments: String = body[span.clone()].lines().filter_map(comment).map(with_break).collect();
        [&body[..span.start], &new.replacen('{', &format!("{{{comments}"), 1), &body[span.end..]].concat()
    })
}

/// Where the value of a key `config` in this line may stand, if that is between braces.
fn spans(body: &str, line: u64) -> impl Iterator<Item = Range<usize>> {
    let start: usize = body.split_inclusive('\n').take((line as usize).saturating_sub(1)).map(str::len).sum();
    let opening = move |(at, key): (usize, &str)| {
        let rest = body[start + at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':')?.trim_start();
        rest.starts_with('{').then_some(body.len() - rest.len())
    };
    let closings = move |open: usize| {
        body[open..].match_indices('}').take(MAX_BRACES_TRIED).map(move |(at, _)| open..open + at + 1)
    };
    body[start..].lines().take(1).flat_map(|line| line.match_indices("config")).filter_map(opening).flat_map(closings)
}

/// A `#` begins one if what is before it can be closed, and so is not within quotes.
fn comment(line: &str) -> Option<&str> {
    let alone = |at: usize| {
        let start = line[..at].trim_start_matches([' ', '\t', '{', '}', ']', ',']).trim_end();
        ["", "]", "}"].iter().any(|end| parse_yaml(&format!("{{{start}{end}}}"), DocumentId::default()).is_ok())
    };
    let mut marks =
        line.match_indices('#').map(|(at, _)| at).filter(|at| *at == 0 || line[..*at].ends_with([' ', '\t'])).take(8);
    marks.find(|at| alone(*at)).map(|at| line[at..].trim_end())
}

/// On one line, for a place between brackets or braces.
pub(super) fn flow(node: &Node) -> String {
    let quoted = |text: &str| plugd_proto::Json::of(text).text().to_owned();
    let entry = |(key, value): &(String, Node)| format!("{}: {}", quoted(key), flow(value));
    match &node.kind {
        Kind::Script(source) => format!("!!js {}", quoted(source)),
        Kind::List(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Kind::Map(entries) => format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", ")),
        Kind::Literal { text, .. } => text.clone(),
        Kind::Null | Kind::Text { .. } => node.to_json().text().into(),
    }
}
