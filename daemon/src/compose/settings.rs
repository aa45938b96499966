//! The keys of a row whose values take some reading.

use super::fields::{Fields, texts};
use super::{Kind, Launch, Node, Preset, Problem, Sources, ToolFilter, keys};
use crate::mcp::era::Era;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) fn read_inject(fields: &mut Fields) -> Result<Vec<String>, Problem> {
    let wanted = "a list of service names, all of them required (a plugin uses a part for an optional one)";
    let convert = |node: &Node| match &node.kind {
        Kind::Map(entries) if entries.iter().any(|(key, _)| key == "required" || key == "optional") => None,
        Kind::Map(entries) => Some(entries.iter().map(|(name, _)| name.clone()).collect()),
        _ => texts(node),
    };
    Ok(fields.read("inject", wanted, convert)?.unwrap_or_default())
}

pub(super) fn read_era(fields: &mut Fields) -> Result<Option<Era>, Problem> {
    fields.read("era", "legacy or modern", |node| match node.text()? {
        "legacy" => Some(Era::Legacy),
        "modern" => Some(Era::Modern),
        _ => None,
    })
}

/// A server may take its roots in place of the folders that its arguments name, and so see more than it was meant to.
pub(super) fn read_roots(
    fields: &mut Fields,
    launch: Option<&Launch>,
    workspace: &Path,
) -> Result<Option<PathBuf>, Problem> {
    let names_another = |launch: &Launch| {
        let expand = |arg: &String| {
            arg.strip_prefix("~/")
                .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
                .unwrap_or_else(|| launch.cwd.join(arg))
        };
        launch
            .args
            .iter()
            .filter_map(|arg| expand(arg).canonicalize().ok())
            .any(|path| path.is_dir() && path != workspace)
    };
    Ok(fields.flag("roots")?.unwrap_or_else(|| !launch.is_some_and(names_another)).then(|| workspace.into()))
}

pub(super) fn read_isolate(fields: &mut Fields, owner: &str) -> Result<Vec<(String, Arc<str>)>, Problem> {
    let realm = |(name, label): (String, String)| match &*label {
        "false" | "" => None,
        "true" => Some((name, format!("private to {owner}").into())),
        _ => Some((name, format!("labelled {label}").into())),
    };
    if fields.peek("isolate").is_some_and(|node| !matches!(node.kind, Kind::Map(_))) {
        let names = fields.texts("isolate")?.unwrap_or_default();
        return Ok(names.into_iter().filter_map(|name| realm((name, "true".into()))).collect());
    }
    Ok(fields.text_map("isolate")?.into_iter().filter_map(realm).collect())
}

pub(super) fn read_preset(name: &str, node: Node) -> Result<Preset, Problem> {
    let node = if node.text() == Some("true") { Node::map(node.place, []) } else { node };
    let both = node.problem("a preset has either \"search\" or \"through\"; make two presets to offer both");
    let mut fields = Fields::of(node, "\"preset\"", keys::PRESET)?;
    let (search, through) = (fields.flag("search")?.unwrap_or(false), fields.text("through")?);
    if search && through.is_some() {
        return Err(both);
    }
    Ok(Preset {
        name: name.into(),
        search,
        through,
        prompt: fields.text("prompt")?,
        restrict: ToolFilter::read(&mut fields, "restrict")?,
    })
}

pub(super) fn read_watch(fields: &mut Fields, sources: &Sources) -> Result<Vec<PathBuf>, Problem> {
    let paths = |node: &Node| Some(texts(node)?.iter().map(|path| sources.resolve(path, node.place)).collect());
    Ok(fields.read("watch", "a path, or a list of paths", paths)?.unwrap_or_default())
}
