//! Listing sessions, from the start of each log.

use super::folder::{Folder, milliseconds};
use super::log::Log;
use plugd_sdk::agent::events::{Data, SETTING, UserMessage};
use plugd_sdk::agent::llm::Block;
use plugd_sdk::agent::sessions::{List, Revisions, Summary};
use plugd_sdk::{Fault, Result};
use std::os::unix::fs::MetadataExt;

const TITLE_CHARACTERS: usize = 80;
/// How many events are searched for a title.
const TITLE_EVENTS: u64 = 16;

/// One log that cannot be read hides no others: `skipped` is told of it.
pub fn list(folder: &Folder, query: &List, mut skipped: impl FnMut(Fault)) -> Result<Vec<Summary>> {
    let entries = folder.entries()?.filter(|(id, _)| query.only.as_ref().is_none_or(|only| only.contains(id)));
    let dated = entries.filter_map(|(id, entry)| Some((entry.metadata().ok()?.modified().ok()?, id)));
    let mut dated = Vec::from_iter(dated);
    dated.sort_unstable();
    let summaries = dated.iter().rev().filter_map(|(changed, id)| {
        let log = folder.read(id).map_err(&mut skipped).ok()?;
        let is_subagents = log.header.setting.parent.is_some() && log.header.forked_from.is_none();
        let is_wanted = query.all || (log.header.workspace == folder.workspace && !is_subagents);
        let (title, unattended) = is_wanted.then(|| title(&log))?;
        Some(Summary { title, unattended, header: log.header, updated_at: milliseconds(*changed) })
    });
    Ok(summaries.take(query.limit.unwrap_or(usize::MAX)).collect())
}

/// It opens no log. The time alone would miss an append within one tick of the clock.
pub fn revisions(folder: &Folder) -> Result<Revisions> {
    let files = folder.entries()?.filter_map(|(id, entry)| Some((id, entry.path().metadata().ok()?)));
    Ok(files.map(|(id, file)| (id, format!("{}-{}.{}", file.len(), file.ctime(), file.ctime_nsec()))).collect())
}

/// The start of what a person wrote first, or else of what a plugin did, and whether it was a plugin.
fn title(log: &Log) -> (String, bool) {
    let (mut title, mut unattended) = (String::new(), false);
    let is_message = |r#type: &[u8]| r#type == UserMessage::TYPE.as_bytes();
    // The log may be shorter than that, and damage is for `read` to report.
    let _ = log.scan(log.start, 0..TITLE_EVENTS, is_message, |line| {
        let UserMessage { message, source, .. } = serde_json::from_str(line.data.get())?;
        if source.is_none() || title.is_empty() && source.as_deref() != Some(SETTING) {
            unattended = source.is_some();
            let texts = message.content.iter().filter_map(|block| match block {
                Block::Text { text } => Some(text.split_whitespace()),
                _ => None,
            });
            title = texts
                .flatten()
                .flat_map(|word| " ".chars().chain(word.chars()))
                .skip(1)
                .take(TITLE_CHARACTERS)
                .collect();
        }
        Ok(source.is_some())
    });
    (title, unattended)
}
