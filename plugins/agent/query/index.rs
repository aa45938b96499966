//! The index's file. It is open only under a lock that all daemons share, so any of them may replace it.

use super::indexing;
use plugd_sdk::{Call, Fault, Result};
use rusqlite::{Connection, ErrorCode};
use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::Duration;
use tokio::task::spawn_blocking;

/// Of the tables, and of the way that text is segmented.
const VERSION: i64 = 1;
const FILE: &str = "index.sqlite";
const JOURNAL: &str = "index.sqlite-journal";
const LOCK_POLL: Duration = Duration::from_millis(5);
/// The texts are apart from `passages`, which is read for every match.
const TABLES: &str = "
    CREATE TABLE sessions (key INTEGER PRIMARY KEY, id TEXT UNIQUE, title, workspace, revision, next, damage);
    CREATE TABLE tools (name TEXT, session INTEGER REFERENCES sessions ON DELETE CASCADE, PRIMARY KEY (session, name));
    CREATE TABLE passages (key INTEGER PRIMARY KEY, session INTEGER REFERENCES sessions ON DELETE CASCADE,
        seq, time, type, is_message);
    CREATE INDEX passages_of_session ON passages (session);
    CREATE TABLE texts (passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE, text);
    CREATE TABLE vectors (passage INTEGER REFERENCES passages ON DELETE CASCADE, model TEXT, vector,
        PRIMARY KEY (passage, model));
    CREATE VIRTUAL TABLE words USING fts5(text, content = '', tokenize = 'unicode61 remove_diacritics 2');
    INSERT INTO words (words, rank) VALUES ('secure-delete', 1);";

pub enum Trouble {
    /// A new index would not have it.
    Damage(String),
    Other(Fault),
}

pub type Outcome<T> = Result<T, Trouble>;

impl From<rusqlite::Error> for Trouble {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, OutOfMemory, SystemIoFailure};
        match error.sqlite_error_code() {
            Some(CannotOpen | DatabaseBusy | DiskFull | OutOfMemory | SystemIoFailure) => {
                Self::Other(Fault::new(format!("cannot use the index of sessions: {error}")))
            }
            _ => Self::Damage(error.to_string()),
        }
    }
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Other(fault)
    }
}

#[derive(Clone)]
pub struct Index {
    folder: PathBuf,
}

impl Index {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Runs `work` once the index has all that the logs have.
    pub async fn current<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl Fn(&Connection) -> Outcome<T> + Send + 'static,
    ) -> Result<T> {
        let caller = call.clone();
        call.until_cancelled(self.with(move |db| indexing::catch_up(db, &caller).and_then(|()| work(db)))).await?
    }

    /// Runs `work` on a thread, and again on an empty index if this one proves damaged.
    pub async fn with<T: Send + 'static>(
        &self,
        work: impl Fn(&Connection) -> Outcome<T> + Send + 'static,
    ) -> Result<T> {
        let (lock, index) = (self.lock().await?, self.clone());
        spawn_blocking(move || {
            let _held = lock;
            let attempt = || work(&index.open()?);
            let outcome = match attempt() {
                Err(Trouble::Damage(why)) => {
                    eprintln!("rebuilding the index: {why}");
                    index.remove()?;
                    attempt()
                }
                outcome => outcome,
            };
            outcome.map_err(|trouble| match trouble {
                Trouble::Damage(why) => index.unusable(why),
                Trouble::Other(fault) => fault,
            })
        })
        .await?
    }

    pub async fn discard(&self, call: &Call) -> Result<()> {
        let _held = call.until_cancelled(self.lock()).await??;
        self.remove()
    }

    async fn lock(&self) -> Result<File> {
        let folder = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        let lock = folder.and_then(|()| self.private_file("lock")).map_err(|error| self.unusable(error))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
                Err(TryLockError::Error(error)) => return Err(self.unusable(error)),
            }
        }
    }

    fn open(&self) -> Outcome<Connection> {
        // SQLite would make it readable to all. The journal gets the same mode.
        self.private_file(FILE).map_err(|error| self.unusable(error))?;
        let db = Connection::open(self.folder.join(FILE))?;
        db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")?;
        match db.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0))? {
            VERSION => {}
            0 => db.execute_batch(&format!("BEGIN; {TABLES} PRAGMA user_version = {VERSION}; COMMIT"))?,
            other => return Err(Trouble::Damage(format!("its version is {other}, and not {VERSION}"))),
        }
        Ok(db)
    }

    fn remove(&self) -> Result<()> {
        [FILE, JOURNAL].into_iter().try_for_each(|name| match std::fs::remove_file(self.folder.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(self.unusable(error)),
            _ => Ok(()),
        })
    }

    fn private_file(&self, name: &str) -> io::Result<File> {
        File::options().create(true).append(true).mode(0o600).open(self.folder.join(name))
    }

    fn unusable(&self, why: impl std::fmt::Display) -> Fault {
        Fault::new(format!("cannot use the index in {}: {why}", self.folder.display()))
    }
}
