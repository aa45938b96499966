//! One plugin's arrival, replacement, departure or new config. It is written down before anything is touched, and counts
//! only once that note is deleted. Whoever finds a note that no installer holds undoes it.

use super::edit::{bundle_list, patch_file, row_config};
use super::record::{self, Entry, Mount};
use super::{Store, files};
use crate::compose::Node;
use anyhow::Context;
use plugd_proto::Members;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    edits: Vec<Edit>,
}

/// None stands for no file.
#[derive(Serialize, Deserialize)]
struct Edit {
    file: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Edit {
    fn of(file: PathBuf, edit: impl FnOnce(&str) -> anyhow::Result<String>) -> anyhow::Result<Self> {
        let before = files::read(&file)?;
        let after = edit(before.as_deref().unwrap_or_default());
        Ok(Self { after: Some(after.with_context(|| format!("cannot edit {}", file.display()))?), before, file })
    }

    fn mount(store: &Store, name: &str, mount: &Mount, row: &Members) -> anyhow::Result<Self> {
        match mount {
            Mount::Bundle => Self::of(store.profile.manifest_file(), |text| bundle_list::with(or_empty(text), name)),
            Mount::Row(_) => Self::of(store.profile.patch_file(), |text| patch_file::with(text, row)),
        }
    }

    fn unmount(store: &Store, name: &str, mount: &Mount) -> anyhow::Result<Self> {
        match mount {
            Mount::Bundle => Self::of(store.profile.manifest_file(), |text| bundle_list::without(or_empty(text), name)),
            Mount::Row(id) => Self::of(store.profile.patch_file(), |text| patch_file::without(text, id)),
        }
    }
}

/// A profile need not have a manifest.
fn or_empty(manifest: &str) -> &str {
    if manifest.is_empty() { "{}\n" } else { manifest }
}

impl Change {
    /// `row` is what to insert if `after` is newly mounted as one.
    pub fn plan(store: &Store, name: &str, after: Option<Entry>, row: &Members) -> anyhow::Result<Self> {
        let (before, mut record) = (store.entries()?.remove(name), store.record()?);
        let mut change = Self { name: name.into(), before, after, edits: Vec::new() };
        if let [old, new] = change.mounts()
            && old != new
        {
            let (old, new) =
                (old.map(|it| Edit::unmount(store, name, it)), new.map(|it| Edit::mount(store, name, it, row)));
            change.edits = old.into_iter().chain(new).collect::<anyhow::Result<_>>()?;
        }
        record.plugins.remove(name);
        record.plugins.extend(change.after.clone().map(|entry| (name.into(), entry)));
        let (file, after) = (store.record_file(), (!record.plugins.is_empty()).then(|| record::encode(&record)));
        change.edits.push(Edit { before: files::read(&file)?, after: after.transpose()?, file });
        change
            .edits
            .retain(|edit| edit.before.as_deref().unwrap_or_default() != edit.after.as_deref().unwrap_or_default());
        Ok(change)
    }

    pub fn of_config(store: &Store, id: &str, config: &Node) -> anyhow::Result<Self> {
        let edit = Edit::of(store.profile.patch_file(), |text| row_config::with(text, id, config))?;
        files::make_private(&edit.file)?;
        Ok(Self { name: id.into(), before: None, after: None, edits: vec![edit] })
    }

    pub(super) fn interrupted(store: &Store) -> anyhow::Result<Option<Self>> {
        let change = files::read(&store.note_file())?.map(|text| record::decode(&text)).transpose();
        change.with_context(|| format!("cannot read {}", store.note_file().display()))
    }

    pub fn begin(&self, store: &Store) -> anyhow::Result<()> {
        // The note must not outlast a power cut that the fetched files do not.
        if self.before.is_some() || self.after.is_some() {
            store.flush()?;
        }
        files::write(&store.note_file(), Some(&record::encode(self)?))?;
        let write = |edit: &Edit| files::write(&edit.file, edit.after.as_deref());
        self.switch(store, &self.after, || self.edits.iter().try_for_each(write))
    }

    pub fn commit(&self, store: &Store) -> anyhow::Result<()> {
        files::write(&store.note_file(), None)
    }

    pub fn undo(&self, store: &Store) -> anyhow::Result<()> {
        self.switch(store, &self.before, || {
            for edit in &self.edits {
                if files::read(&edit.file)? == edit.after {
                    files::write(&edit.file, edit.before.as_deref())?;
                }
            }
            // A file that someone has edited since keeps their edit, and loses only what was added.
            if let [old, Some(new)] = self.mounts()
                && old != Some(new)
                && let Edit { file, before: Some(before), after: Some(after) } = Edit::unmount(store, &self.name, new)?
                && self.edits.iter().any(|edit| edit.file == file && edit.before.as_ref() != Some(&before))
                && before != after
            {
                files::write(&file, Some(&after))?;
            }
            Ok(())
        })?;
        files::write(&store.note_file(), None)
    }

    fn mounts(&self) -> [Option<&Mount>; 2] {
        [&self.before, &self.after].map(|entry| entry.as_ref().map(|entry| &entry.mount))
    }

    /// In the order in which no file ever names a link that is not there.
    fn switch(
        &self,
        store: &Store,
        to: &Option<Entry>,
        edit: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let link = |target: Option<&Path>| files::link(&store.profile.plugins_folder(), &self.name, target);
        let is_linked = [&self.before, &self.after].into_iter().flatten().any(|entry| entry.folder.is_some());
        match to.as_ref().and_then(|entry| entry.folder.as_deref()) {
            Some(target) => link(Some(target)).and_then(|()| edit()),
            None if is_linked => edit().and_then(|()| link(None)),
            None => edit(),
        }
    }
}
