//! plugd's own folder, and where in it each daemon can be found.

use crate::settings::Choice;
use crate::text::digest;
use anyhow::Context;
use serde::{Deserialize, Serialize};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub struct Home {
    path: PathBuf,
    /// Sockets are reached through this, since their whole path may be too long for a socket address.
    run: Arc<File>,
}

/// The files of one daemon.
#[derive(Clone)]
pub struct Address {
    home: Home,
    name: String,
}

/// Holds an address until it is dropped.
pub struct Claim {
    address: Address,
    lock: File,
}

/// What a daemon's lock file holds.
#[derive(Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub choice: Choice,
    pub http: Option<Endpoint>,
}

/// Where a daemon serves MCP over HTTP.
#[derive(Serialize, Deserialize)]
pub struct Endpoint {
    pub url: String,
    pub auth: Auth,
}

impl Endpoint {
    pub fn console(&self) -> &str {
        self.url.trim_end_matches("mcp")
    }
}

/// Which token gives a client everything.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Auth {
    None,
    Stored,
    /// The one in the daemon's `PLUGD_TOKEN`.
    Given,
}

impl Claim {
    /// Others read the record once the control socket answers, so this comes before that is bound.
    pub fn record(&self, choice: &Choice, http: Option<Endpoint>) -> io::Result<()> {
        self.lock.set_len(0)?;
        (&self.lock).write_all(&serde_json::to_vec(&Record { choice: choice.clone(), http })?)
    }

    /// Takes the daemon's sockets to another address, and says whether that was free. Connections stay as they are.
    pub fn move_to(&mut self, address: Address, choice: &Choice) -> io::Result<bool> {
        if address.name == self.address.name {
            return Ok(true);
        }
        let Some(claim) = address.claim(choice)? else { return Ok(false) };
        for socket in [Socket::Control, Socket::Join] {
            fs::rename(self.address.socket(socket), address.socket(socket))?;
        }
        *self = claim;
        Ok(true)
    }

    pub fn address(&self) -> &Address {
        &self.address
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.address.file("lock"));
    }
}

#[derive(Clone, Copy)]
pub enum Socket {
    /// The control API.
    Control,
    /// Where clients say that they need the daemon, and hand over their stdio.
    Join,
}

impl Home {
    pub fn locate() -> anyhow::Result<PathBuf> {
        let named = std::env::var_os("PLUGD_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        named.or(std::env::home_dir().map(|home| home.join(".plugd"))).context("set PLUGD_HOME or HOME")
    }

    pub fn open() -> anyhow::Result<Self> {
        Self::at(&Self::locate()?)
    }

    pub fn at(path: &Path) -> anyhow::Result<Self> {
        let open = || {
            let (path, run) = (std::path::absolute(path)?, path.join("run"));
            create_private_folder(&run)?;
            fs::set_permissions(&run, fs::Permissions::from_mode(0o700))?;
            io::Result::Ok(Self { path, run: Arc::new(File::open(run)?) })
        };
        open().with_context(|| format!("cannot use {} as plugd's home (see PLUGD_HOME)", path.display()))
    }

    /// The daemon that `plugd run` starts for the choice or, given a `variant`, one that a client started.
    pub fn address(&self, choice: &Choice, variant: Option<&str>) -> Address {
        let variant = variant.map(|variant| format!("-{variant}")).unwrap_or_default();
        Address { home: self.clone(), name: format!("{}{variant}", key(choice)) }
    }

    /// The daemons that answer, and what each serves.
    pub fn running(&self) -> Vec<(Address, Choice)> {
        let daemon = |entry: fs::DirEntry| {
            let name = entry.file_name().to_str()?.strip_suffix(".sock")?.into();
            let address = Address { home: self.clone(), name };
            let choice = address.record()?.choice;
            Some((address, choice))
        };
        fs::read_dir(self.path.join("run")).into_iter().flatten().flatten().filter_map(daemon).collect()
    }

    pub fn real_path(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| self.path.clone())
    }

    pub fn token_file(&self) -> PathBuf {
        self.path.join("tokens.json")
    }

    /// What was typed at the agent's prompt.
    pub fn history_file(&self) -> PathBuf {
        self.path.join("history")
    }

    /// Where the SDKs that the binary carries are unpacked.
    pub fn hosts_folder(&self) -> PathBuf {
        self.path.join("hosts")
    }

    pub fn memory_folder(&self, choice: &Choice) -> PathBuf {
        self.path.join("memory").join(key(choice))
    }
}

fn key(choice: &Choice) -> String {
    digest(format!("{:?}", choice.arguments().collect::<Vec<_>>()), 16)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

impl Address {
    fn file(&self, extension: &str) -> PathBuf {
        format!("/proc/self/fd/{}/{}.{extension}", self.home.run.as_raw_fd(), self.name).into()
    }

    fn socket(&self, socket: Socket) -> PathBuf {
        self.file(match socket {
            Socket::Control => "sock",
            Socket::Join => "join",
        })
    }

    /// The path of the control socket, as others would write it.
    pub fn control_path(&self) -> PathBuf {
        self.home.path.join("run").join(format!("{}.sock", self.name))
    }

    pub fn connect(&self, socket: Socket) -> io::Result<UnixStream> {
        UnixStream::connect(self.socket(socket))
    }

    /// None unless a daemon answers here.
    pub fn record(&self) -> Option<Record> {
        self.connect(Socket::Control).ok()?;
        serde_json::from_slice(&fs::read(self.file("lock")).ok()?).ok()
    }

    /// Makes this process the daemon at this address, unless another is or was a moment ago.
    pub fn claim(&self, choice: &Choice) -> io::Result<Option<Claim>> {
        let lock = File::options().create(true).append(true).open(self.file("lock"))?;
        match lock.try_lock() {
            // Its holder removed it after it was opened here.
            Ok(()) if lock.metadata()?.nlink() == 0 => return Ok(None),
            Ok(()) => {}
            Err(fs::TryLockError::WouldBlock) => return Ok(None),
            Err(fs::TryLockError::Error(error)) => return Err(error),
        }
        let claim = Claim { address: self.clone(), lock };
        claim.record(choice, None)?;
        // Whatever is there was left by a daemon that was killed.
        self.unbind();
        Ok(Some(claim))
    }

    pub fn bind(&self, socket: Socket) -> io::Result<tokio::net::UnixListener> {
        let listener = UnixListener::bind(self.socket(socket))?;
        fs::set_permissions(self.socket(socket), fs::Permissions::from_mode(0o600))?;
        listener.set_nonblocking(true)?;
        listener.try_into()
    }

    pub fn unbind(&self) {
        for socket in [Socket::Join, Socket::Control] {
            let _ = fs::remove_file(self.socket(socket));
        }
    }
}
