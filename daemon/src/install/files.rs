//! Files and links that change in one step, so that no reader and no crash finds half of one.

use crate::home::create_private_folder;
use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// What the name of anything unfinished starts with.
pub(super) const DRAFT: &str = ".draft-";

/// None if there is no such file.
pub fn read(file: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", file.display())),
    }
}

/// None deletes it. A file keeps its permissions, and a link to one stays a link. A new file is private.
pub fn write(file: &Path, text: Option<&str>) -> anyhow::Result<()> {
    let real = file.canonicalize().unwrap_or_else(|_| file.into());
    let folder = real.parent().unwrap_or(&real);
    let write = || {
        if let Some(text) = text {
            let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder)?;
            draft.write_all(text.as_bytes())?;
            if let Ok(old) = real.metadata() {
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.as_file().sync_all()?;
            draft.persist(&real)?;
        } else if real.exists() {
            fs::remove_file(&real)?;
        }
        File::open(folder)?.sync_all()
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}

/// For a file that is about to hold a secret.
pub fn make_private(file: &Path) -> anyhow::Result<()> {
    let Ok(old) = file.metadata() else { return Ok(()) };
    let private = fs::Permissions::from_mode(old.permissions().mode() & 0o700);
    fs::set_permissions(file, private).with_context(|| format!("cannot make {} private", file.display()))
}

/// Points `plugins/name` at `target`, or deletes it.
pub(super) fn link(plugins: &Path, name: &str, target: Option<&Path>) -> anyhow::Result<()> {
    let link = plugins.join(name);
    let folder = link.parent().unwrap_or(plugins);
    let Some(target) = target else {
        if link.is_symlink() {
            fs::remove_file(&link)?;
        }
        // These go only if they are empty.
        let _ = [folder, plugins].map(fs::remove_dir);
        return Ok(());
    };
    ensure!(link.is_symlink() || !link.exists(), "{} is in the way; move it", link.display());
    create_private_folder(folder)?;
    let symlink = |draft: &Path| std::os::unix::fs::symlink(target, draft);
    let draft = tempfile::Builder::new().prefix(DRAFT).make_in(plugins.parent().unwrap_or(plugins), symlink)?;
    draft.persist(&link)?;
    Ok(File::open(folder)?.sync_all()?)
}
