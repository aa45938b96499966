//! The file system as a confined program sees it.

use crate::placeholder::{Placeholder, is_placeholder};
use crate::{Policy, explained, route};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

/// What programs need in order to start. The name server's file is often a link that leads out of `/etc`.
const SYSTEM: &[&str] =
    &["/bin", "/etc", "/etc/resolv.conf", "/lib", "/lib32", "/lib64", "/nix/store", "/opt", "/sbin", "/sys", "/usr"];
/// How often a placeholder may vanish while it is being taken.
const ATTEMPTS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Mount {
    Read,
    Write,
    Empty,
    Scratch,
    Devices,
    Processes,
    Link(PathBuf),
}

#[derive(Default)]
pub(crate) struct View {
    /// By paths with no links, so each comes after those that it lies in.
    pub mounts: BTreeMap<PathBuf, Mount>,
    /// Writable folders that must keep their names.
    pub pinned: BTreeSet<PathBuf>,
    placeholders: Vec<Placeholder>,
}

impl View {
    pub fn of(policy: &Policy) -> io::Result<Self> {
        let mut view = Self::default();
        let root = if policy.read_all { Mount::Read } else { Mount::Empty };
        let fixed = [("/", root), ("/dev", Mount::Devices), ("/proc", Mount::Processes), ("/tmp", Mount::Scratch)];
        view.mounts.extend(fixed.map(|(path, mount)| (path.into(), mount)));
        // Where memory is bounded, the rest of /dev is read-only.
        view.mounts.extend(policy.memory_bytes.map(|_| ("/dev/shm".into(), Mount::Scratch)));
        let hidden: Vec<PathBuf> = policy.hidden.iter().filter_map(|path| path.canonicalize().ok()).collect();
        view.mounts.extend(hidden.iter().map(|path| (path.clone(), Mount::Empty)));
        for path in &policy.write {
            let cannot = explained(format!("cannot use {}", path.display()));
            let created = if path.exists() { Ok(()) } else { std::fs::create_dir_all(path) };
            let real = created.and_then(|()| path.canonicalize()).map_err(cannot)?;
            view.mounts.extend((!hidden.contains(&real)).then_some((real, Mount::Write)));
        }
        let readable = || SYSTEM.iter().map(Path::new).chain(policy.read.iter().chain(&policy.write).map(|it| &**it));
        for real in readable().filter_map(|path| path.canonicalize().ok()).collect::<BTreeSet<_>>() {
            if !hidden.contains(&real) && !view.shows(&real) {
                view.mounts.insert(real, Mount::Read);
            }
        }
        for link in readable().flat_map(route) {
            if let Some(target) = link.read_link().ok().filter(|_| !view.shows(&link)) {
                view.mounts.insert(link, Mount::Link(target));
            }
        }
        view.guard(policy)?;
        Ok(view)
    }

    fn mount_of(&self, path: &Path) -> Option<&Mount> {
        path.ancestors().find_map(|above| self.mounts.get(above))
    }

    pub fn shows(&self, path: &Path) -> bool {
        matches!(self.mount_of(path), Some(Mount::Read | Mount::Write))
    }

    pub fn can_write(&self, path: &Path) -> bool {
        self.mount_of(path) == Some(&Mount::Write)
    }

    fn guard(&mut self, policy: &Policy) -> io::Result<()> {
        for path in policy.protected.iter().collect::<BTreeSet<_>>() {
            let vanished =
                |outcome: &io::Result<()>| outcome.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::NotFound);
            let outcome = (0..ATTEMPTS).map(|_| self.protect(path)).find(|outcome| !vanished(outcome));
            let outcome = outcome.unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()));
            outcome.map_err(explained(format!("cannot protect {}", path.display())))?;
        }
        // Whoever renames a folder takes along what is mounted inside, and can then put something else in its place.
        let turns = policy.protected.iter().flat_map(|path| path.ancestors()).filter(|it| ends_upwards(it));
        let left: Vec<PathBuf> = turns.filter_map(|turn| turn.parent()?.canonicalize().ok()).collect();
        let around = self.mounts.keys().chain(&left).flat_map(|path| path.ancestors());
        self.pinned =
            around.filter(|it| !self.mounts.contains_key(*it) && self.can_write(it)).map(Into::into).collect();
        Ok(())
    }

    fn protect(&mut self, path: &Path) -> io::Result<()> {
        for step in route(path) {
            let parent = step.parent().unwrap_or(&step);
            // Nothing can be inside a file or a placeholder, as long as that stays what it is.
            let step = if parent.is_file() || is_placeholder(parent) { parent } else { &step };
            if !self.can_write(step) {
                continue;
            } else if step.is_symlink() {
                self.freeze(parent)?;
                continue;
            } else if is_placeholder(step) || !step.exists() {
                self.placeholders.push(Placeholder::hold(step)?);
            }
            self.mounts.insert(step.into(), Mount::Read);
        }
        Ok(())
    }

    /// A link cannot be mounted over, so its folder takes no change of names. What else is there stays writable.
    fn freeze(&mut self, folder: &Path) -> io::Result<()> {
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if !path.is_symlink() {
                self.mounts.entry(path).or_insert(Mount::Write);
            }
        }
        self.mounts.insert(folder.into(), Mount::Read);
        Ok(())
    }
}

fn ends_upwards(path: &Path) -> bool {
    path.components().next_back() == Some(Component::ParentDir)
}
