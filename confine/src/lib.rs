//! Runs a program in a sandbox, or so that nothing it starts outlives it. `docs/sandbox.md` says what that stops.
//!
//! Both are command lines that run the current program again, whose `main` must pass them to [`take_role`].
//!
//! ```text
//! __confine ─▶ bwrap ─▶ __init ─▶ the program
//! ```

mod bubblewrap;
mod init;
mod memory;
mod placeholder;
mod route;
mod syscalls;
mod tree;
mod view;

pub use placeholder::is_placeholder;
pub use route::route;
pub use tree::descendants_with_groups;

use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

const CONFINE_ROLE: &str = "__confine";
const INIT_ROLE: &str = "__init";
const TEND_ROLE: &str = "__tend";
/// As `env` and `timeout` say that they, and not the command, have failed.
const OWN_FAILURE: i32 = 125;

/// What a program may reach. It always has a private `/tmp`. Paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// Whether it may read the whole file system, or only the system's folders and those given here.
    pub read_all: bool,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub network: bool,
    /// Folders that it finds empty, but for what `read` and `write` name inside them.
    pub hidden: Vec<PathBuf>,
    /// What it may not change, replace or create, even where it may write.
    pub protected: Vec<PathBuf>,
    /// How much memory its processes may use between them.
    pub memory_bytes: Option<u64>,
}

impl Policy {
    /// The arguments after which a command line runs confined, or not at all.
    pub fn arguments(&self) -> io::Result<[String; 2]> {
        Ok([CONFINE_ROLE.into(), serde_json::to_string(self)?])
    }
}

/// The argument after which a command line runs with a parent that ends all its descendants: when the command ends, or
/// on `SIGTERM`.
pub const TENDED: &str = TEND_ROLE;

/// The hidden first argument with which plugd runs a source file in its host.
pub const HOST_ROLE: &str = "__host";
/// Carries a [`Policy`] to such a host, which gets its SDK ready first.
pub const HOST_POLICY_VARIABLE: &str = "PLUGD_HOST_SANDBOX";

/// Returns only if this process was not started in one of this crate's roles. Otherwise it ends as the command did.
pub fn take_role() {
    let mut words = std::env::args_os().skip(1);
    let role = words.next().unwrap_or_default();
    let mut next = || words.next().unwrap_or_default().to_string_lossy().into_owned();
    let outcome = match role.to_str() {
        Some(CONFINE_ROLE) => parse(&next()).and_then(|policy| bubblewrap::run(policy, words.collect())),
        Some(INIT_ROLE) => parse(&next()).and_then(|orders| init::run(&orders, command(words))),
        Some(TEND_ROLE) => tree::tend(&mut command(words)),
        _ => return,
    };
    match outcome {
        Ok(status) => end_as(status),
        Err(error) => {
            eprintln!("plugd: {error}");
            std::process::exit(OWN_FAILURE)
        }
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> io::Result<T> {
    Ok(serde_json::from_str(text)?)
}

fn command(mut words: impl Iterator<Item = OsString>) -> Command {
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

fn end_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        let _ = signal_hook::low_level::raise(signal);
    }
    std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(OWN_FAILURE))
}

fn explained(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{what}: {error}"))
}
