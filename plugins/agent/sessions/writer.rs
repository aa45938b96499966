//! Appending to a log, under its lock.

use super::folder::{Folder, cannot, milliseconds};
use super::format::{Line, write_line};
use super::log::{Log, Tail};
use plugd_sdk::agent::events::Draft;
use plugd_sdk::agent::sessions::{Appended, SESSION_BUSY};
use plugd_sdk::{Fault, Result};
use std::fs::{self, File, Metadata, TryLockError};
use std::io::Write;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

pub struct Writer {
    pub log: Arc<Log>,
    /// Whether the folder has been synced, without which a new log could lose its name.
    is_named: Arc<AtomicBool>,
    tail: Tail,
    /// The file as this left it.
    stamp: Stamp,
    /// The last line has no line break, as some editors leave it.
    is_line_open: bool,
}

#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        Self { inode: file.ino(), length: file.len() }
    }
}

pub fn busy(id: &str) -> Fault {
    let advice = format!("End it there, or go on in a copy: `plugd sessions fork {id}`");
    Fault::coded(SESSION_BUSY, format!("another plugd is writing to the session {id}. {advice}"))
}

impl Writer {
    pub fn open(folder: &Folder, id: &str) -> Result<Self> {
        let log = folder.open(id, File::options().read(true).append(true))?;
        log.file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => busy(id),
            TryLockError::Error(error) => cannot("lock", &log.path, error),
        })?;
        let (tail, stamp, mut last) = (log.tail()?, log.file.metadata()?.into(), [0]);
        log.file.read_exact_at(&mut last, tail.end - 1)?;
        Ok(Self { log: Arc::new(log), is_named: Arc::default(), tail, stamp, is_line_open: last != *b"\n" })
    }

    /// False once somebody has edited, replaced or deleted the file.
    pub fn is_current(&self) -> bool {
        fs::metadata(&self.log.path).is_ok_and(|file| self.stamp == file.into())
    }

    pub fn append(&mut self, events: &[Draft]) -> Result<Appended> {
        let (first, time) = (self.tail.next, milliseconds(SystemTime::now()));
        let next = first + events.len() as u64;
        let mut text = Vec::from_iter(self.is_line_open.then_some(b'\n'));
        for (seq, Draft { r#type, data }) in (first..).zip(events) {
            write_line(&mut text, &Line { r#type: r#type.into(), seq, time, more: seq + 1 < next, data: data.raw() })?;
        }
        let (mut file, end) = (&self.log.file, self.tail.end);
        let cut = if self.stamp.length > end { file.set_len(end) } else { Ok(()) };
        if let Err(error) = cut.and_then(|()| file.write_all(&text)) {
            // If this fails too, what is left is a torn append, which readers pass over.
            let _ = file.set_len(end);
            return Err(cannot("write to", &self.log.path, error));
        }
        self.tail = Tail { end: end + text.len() as u64, next };
        (self.stamp.length, self.is_line_open) = (self.tail.end, false);
        Ok(Appended { seq: first, time })
    }

    /// Gives the work of waiting for the disk, to be done on another thread.
    pub fn sync(&self) -> impl FnOnce() -> Result<()> + use<> {
        let (log, is_named) = (Arc::clone(&self.log), Arc::clone(&self.is_named));
        move || {
            let unsynced = |error| cannot("sync the events that were added to", &log.path, error);
            log.file.sync_data().map_err(unsynced)?;
            if let Some(folder) = log.path.parent().filter(|_| !is_named.load(Relaxed)) {
                File::open(folder).and_then(|folder| folder.sync_all()).map_err(unsynced)?;
                is_named.store(true, Relaxed);
            }
            Ok(())
        }
    }
}

impl Drop for Writer {
    /// A sync may still have the file open.
    fn drop(&mut self) {
        let _ = self.log.file.unlock();
    }
}
