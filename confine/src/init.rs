//! The first process in the sandbox. It closes what namespaces leave open, and reports how the program ended, since
//! bubblewrap gives a signal as an exit code. When it exits, the kernel ends the rest.

use crate::{memory, syscalls};
use landlock::{AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{self, DumpableBehavior, Pid, WaitOptions};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

/// What a shell exits with for a command that it cannot run.
const NOT_RUN: i32 = 127;

#[derive(Serialize, Deserialize)]
pub(crate) struct Orders {
    /// What this process was run through.
    pub program: RawFd,
    /// Takes the wait status.
    pub report: RawFd,
    pub writable: Vec<PathBuf>,
    pub memory_bytes: Option<u64>,
}

#[allow(unsafe_code, reason = "an inherited descriptor is only a number")]
pub(crate) fn run(orders: &Orders, mut command: Command) -> io::Result<ExitStatus> {
    // SAFETY: the launcher left both open for this process, in which nothing else owns them.
    let [program, mut report] = [orders.program, orders.report].map(|number| unsafe { File::from_raw_fd(number) });
    drop(program);
    fcntl_setfd(&report, FdFlags::CLOEXEC)?;
    // Otherwise the program could trace this process, and reach plugd's own file through /proc/1/exe.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    match limit_writes(&orders.writable).map_err(io::Error::other)? {
        RulesetStatus::FullyEnforced => syscalls::restrict().map_err(io::Error::other)?,
        _ => return Err(io::Error::other("the kernel has no Landlock, or one from before Linux 5.19")),
    }
    orders.memory_bytes.map(memory::bound).transpose()?;
    let status = match command.spawn() {
        Ok(child) => wait_for(Pid::from_child(&child))?,
        Err(error) => {
            eprintln!("plugd: cannot run {} in the sandbox: {error}", command.get_program().display());
            NOT_RUN << 8
        }
    };
    write!(report, "{status}")?;
    Ok(ExitStatus::from_raw(0))
}

/// A read-only mount does not stop writes to a named pipe.
fn limit_writes(writable: &[PathBuf]) -> Result<RulesetStatus, landlock::RulesetError> {
    let access = AccessFs::WriteFile | AccessFs::Refer;
    let ruleset = Ruleset::default().handle_access(access)?.create()?;
    Ok(ruleset.add_rules(path_beneath_rules(writable, access))?.restrict_self()?.ruleset)
}

fn wait_for(child: Pid) -> io::Result<i32> {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == child => return Ok(status.as_raw()),
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}
