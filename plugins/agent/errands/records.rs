//! A folder of small JSON files, each of which has a version, and changes whole or not at all.

use crate::agent::sessions::cannot;
use plugd_sdk::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const VERSION: u32 = 1;
const EXTENSION: &str = ".json";
const LOCK_WAIT: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    record: T,
}

/// Names must be safe in a path.
pub struct Records(pub PathBuf);

impl Records {
    fn path(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}{EXTENSION}"))
    }

    fn enter(&self) -> io::Result<File> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        File::open(&self.0)
    }

    /// Keeps other tasks and other daemons out, until the file is dropped.
    pub async fn lock(&self) -> Result<File> {
        let (folder, started) = (self.enter().map_err(|error| cannot("open", &self.0, error))?, Instant::now());
        loop {
            match folder.try_lock() {
                Ok(()) => return Ok(folder),
                Err(TryLockError::Error(error)) => return Err(cannot("lock", &self.0, error)),
                Err(_) if started.elapsed() > LOCK_WAIT => return Err(cannot("lock", &self.0, "a daemon is using it")),
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let entries = match self.0.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed.map_err(|error| cannot("list", &self.0, error))?,
        };
        Ok(entries.flatten().filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(EXTENSION)?.into())).collect())
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path(name);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| cannot("read", &path, error))?,
        };
        let damaged = |error| cannot("read", &path, error);
        let file: Versioned<serde_json::Value> =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?;
        if file.version != VERSION {
            return Err(cannot("read", &path, format!("its version is {}, and not {VERSION}", file.version)));
        }
        serde_json::from_value(file.record).map(Some).map_err(damaged)
    }

    /// It is on the disk when this returns.
    pub fn write(&self, name: &str, record: &impl Serialize) -> Result<()> {
        let (path, bytes) = (self.path(name), serde_json::to_vec(&Versioned { version: VERSION, record })?);
        let write = || {
            let folder = self.enter()?;
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            draft.write_all(&bytes)?;
            draft.as_file().sync_data()?;
            draft.persist(&path)?;
            folder.sync_all()
        };
        write().map_err(|error| cannot("write", &path, error))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| self.enter()?.sync_all()).map_err(|error| cannot("remove", &path, error)),
        }
    }
}
