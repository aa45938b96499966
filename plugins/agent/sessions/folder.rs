//! The folder of logs, each of which is named after its session.

use super::format::{Line, Opening, VERSION, write_line};
use super::log::Log;
use plugd_sdk::agent::sessions::{Create, Fork, Header, UNKNOWN_SESSION};
use plugd_sdk::{Code, Fault, Result};
use rustix::rand::{GetRandomFlags, getrandom};
use std::fs::{DirBuilder, DirEntry, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const EXTENSION: &str = ".jsonl";
const MAX_SETTING_BYTES: usize = 64 << 10;

pub struct Folder {
    pub path: PathBuf,
    pub workspace: String,
}

pub fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub fn cannot(action: &str, path: &Path, error: impl std::fmt::Display) -> Fault {
    Fault::new(format!("cannot {action} {}: {error}", path.display()))
}

fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Hexadecimal, so that a command line can tell it from a word.
fn new_id() -> io::Result<String> {
    let mut random = [0_u8; 6];
    getrandom(&mut random, GetRandomFlags::empty())?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn unknown(id: &str) -> Fault {
    Fault::coded(UNKNOWN_SESSION, format!("there is no session {:?}", &id[..id.floor_char_boundary(80)]))
}

/// Whoever has a draft shares a lock on their folder. So what is there while nobody does was left by a crash.
fn enter_drafts(path: &Path) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let folder = File::open(path)?;
    if folder.try_lock().is_ok() {
        path.read_dir()?.flatten().for_each(|stale| _ = std::fs::remove_file(stale.path()));
    }
    folder.lock_shared().map(|()| folder)
}

impl Folder {
    /// Every path that is made of a caller's id is made here.
    pub fn path_of(&self, id: &str) -> Result<PathBuf> {
        is_id(id).then(|| self.path.join(format!("{id}{EXTENSION}"))).ok_or_else(|| unknown(id))
    }

    pub fn read(&self, id: &str) -> Result<Log> {
        self.open(id, File::options().read(true))
    }

    pub fn open(&self, id: &str, options: &OpenOptions) -> Result<Log> {
        let path = self.path_of(id)?;
        match options.open(&path) {
            Ok(file) => Log::new(file, path, id),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(unknown(id)),
            Err(error) => Err(cannot("open", &path, error)),
        }
    }

    pub fn entries(&self) -> Result<impl Iterator<Item = (String, DirEntry)>> {
        let entries = match self.path.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            listed => Some(listed.map_err(|error| cannot("list", &self.path, error))?),
        };
        Ok(entries.into_iter().flatten().flatten().filter_map(|entry| {
            let id = entry.file_name().to_str()?.strip_suffix(EXTENSION).filter(|id| is_id(id))?.into();
            Some((id, entry))
        }))
    }

    /// The one id that begins so.
    pub fn complete(&self, start: &str) -> Result<String> {
        if self.path_of(start)?.exists() {
            return Ok(start.into());
        }
        let mut ids: Vec<String> =
            self.entries()?.map(|(id, _)| id).filter(|id| id.starts_with(start)).take(5).collect();
        if ids.len() > 1 {
            ids.sort();
            return Err(
                Code::InvalidArgs.fault(format!("several ids begin with {start:?}, such as {}", ids.join(", ")))
            );
        }
        ids.pop().ok_or_else(|| unknown(start))
    }

    pub fn create(&self, setting: Create) -> Result<Header> {
        if !Path::new(&setting.cwd).is_absolute() {
            return Err(Code::InvalidArgs.fault("cwd must be an absolute path"));
        }
        if serde_json::to_vec(&setting)?.len() > MAX_SETTING_BYTES {
            return Err(Code::TooLarge.fault(format!("the session's header is over {} KiB", MAX_SETTING_BYTES >> 10)));
        }
        let header = self.new_header(setting)?;
        self.add(&header, |_| Ok(())).map(|()| header)
    }

    pub fn fork(&self, fork: &Fork) -> Result<Header> {
        let source = self.read(&fork.session)?;
        // What comes before the damage in a log can still be copied.
        let next = source.tail().map(|tail| tail.next).or_else(|fault| fork.before.ok_or(fault))?;
        let Header { id, workspace, setting, .. } = source.header.clone();
        let header = Header { workspace, forked_from: Some(id), ..self.new_header(setting)? };
        self.add(&header, |output| {
            let unwritable = |error| cannot("write in", &self.path, error);
            let copy =
                |line: Line| write_line(output, &Line { more: false, ..line }).map(|()| true).map_err(unwritable);
            source.scan(source.start, 0..next.min(fork.before.unwrap_or(next)), |_| true, copy)?;
            output.flush().and_then(|()| output.get_ref().sync_data()).map_err(unwritable)
        })?;
        Ok(header)
    }

    fn new_header(&self, setting: Create) -> io::Result<Header> {
        let (created_at, workspace) = (milliseconds(SystemTime::now()), self.workspace.clone());
        Ok(Header { id: new_id()?, created_at, workspace, setting, forked_from: None })
    }

    /// The log appears whole or not at all.
    fn add(&self, header: &Header, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let unwritable = |error| cannot("write in", &self.path, error);
        let drafts = self.path.join("drafts");
        let _in_use = enter_drafts(&drafts).map_err(unwritable)?;
        let draft = tempfile::NamedTempFile::new_in(&drafts).map_err(unwritable)?;
        let mut output = BufWriter::new(draft.as_file());
        write_line(&mut output, &Opening { version: VERSION, header }).map_err(unwritable)?;
        fill(&mut output)?;
        output.into_inner().map_err(|error| unwritable(error.into_error()))?;
        draft.persist_noclobber(self.path_of(&header.id)?).map(drop).map_err(|error| unwritable(error.error))
    }
}
