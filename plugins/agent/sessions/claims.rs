//! Which daemon has each session. A lock would end with this plugin's process or its open file, and a claim outlasts both.

use super::folder::cannot;
use super::writer::busy;
use plugd_sdk::Result;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

/// A claim is a link that is named after the session. Its text names the daemon, and it holds while that lives.
pub struct Claims {
    folder: PathBuf,
    daemon: String,
}

/// The pid of a live process, with the time of its start, since pids are used again.
fn name_of(pid: u32) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = status.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    Some(format!("{pid}@{}", fields.nth(18)?))
}

fn is_alive(name: &str) -> bool {
    name.split('@').next().and_then(|pid| name_of(pid.parse().ok()?)).is_some_and(|now| now == name)
}

fn unless(harmless: ErrorKind, result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == harmless { Ok(()) } else { Err(error) })
}

impl Claims {
    pub fn new(folder: PathBuf, daemon: u32) -> Self {
        Self { folder, daemon: name_of(daemon).unwrap_or_else(|| daemon.to_string()) }
    }

    /// The caller must hold the log's lock.
    pub fn take(&self, id: &str) -> Result<()> {
        match self.owner(id) {
            Some(owner) if owner == self.daemon => Ok(()),
            Some(owner) if is_alive(&owner) => Err(busy(id)),
            _ => unless(ErrorKind::AlreadyExists, fs::create_dir(&self.folder))
                .and_then(|()| unless(ErrorKind::NotFound, fs::remove_file(self.folder.join(id))))
                .and_then(|()| std::os::unix::fs::symlink(&self.daemon, self.folder.join(id)))
                .map_err(|error| cannot("write in", &self.folder, error)),
        }
    }

    pub fn give_up(&self, id: &str) -> Result<()> {
        if self.owner(id).is_some_and(|owner| owner == self.daemon) {
            fs::remove_file(self.folder.join(id)).map_err(|error| cannot("write in", &self.folder, error))?;
        }
        Ok(())
    }

    fn owner(&self, id: &str) -> Option<String> {
        fs::read_link(self.folder.join(id)).ok()?.into_os_string().into_string().ok()
    }
}
