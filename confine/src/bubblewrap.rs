//! The outside of the sandbox: bubblewrap makes the namespaces and the mounts.

use crate::init::Orders;
use crate::view::{Mount, View};
use crate::{INIT_ROLE, Policy, memory, tree};
use rustix::io::{FdFlags, fcntl_setfd};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

/// In a user namespace of its own, a program could leave the mounts behind and rename what they cover.
const ISOLATION: &[&str] = &[
    "--unshare-all",
    "--unshare-user",
    "--disable-userns",
    "--cap-drop",
    "ALL",
    "--new-session",
    "--die-with-parent",
    "--as-pid-1",
];

fn unenforceable(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the sandbox cannot be enforced: {cause}"))
}

pub(crate) fn run(policy: Policy, words: Vec<OsString>) -> io::Result<ExitStatus> {
    let view = View::of(&policy).map_err(unenforceable)?;
    let mut command = Command::new(program(&view)?);
    command.args(ISOLATION).args(policy.network.then_some("--share-net"));
    let memory_bytes = policy.memory_bytes;
    mount(&view, memory_bytes.map(|bytes| bytes / memory::SCRATCH_SHARE), &mut command)?;
    if memory_bytes.is_some() {
        memory::volunteer().map_err(unenforceable)?;
    }

    let (own_program, (mut report, report_end)) = (File::open("/proc/self/exe")?, io::pipe()?);
    fcntl_setfd(&own_program, FdFlags::empty())?;
    fcntl_setfd(&report_end, FdFlags::empty())?;
    let is_writable = |mount: &Mount| matches!(mount, Mount::Write | Mount::Scratch | Mount::Devices);
    let writable = view.mounts.iter().filter(|(_, mount)| is_writable(mount)).map(|(path, _)| path.clone()).collect();
    let orders = Orders { program: own_program.as_raw_fd(), report: report_end.as_raw_fd(), writable, memory_bytes };
    command.args(["--", &format!("/proc/self/fd/{}", orders.program), INIT_ROLE, &serde_json::to_string(&orders)?]);
    command.args(words).env("TMPDIR", "/tmp").env_remove("TMP").env_remove("TEMP");

    let status = tree::tend(&mut command)?;
    drop(report_end);
    let mut reported = String::new();
    report.read_to_string(&mut reported)?;
    match reported.parse() {
        Ok(raw) => Ok(ExitStatus::from_raw(raw)),
        Err(_) if status.signal().is_some() || status.code().is_some_and(|code| code > 128) => Ok(status),
        Err(_) => Err(unenforceable("it needs bubblewrap 0.8 or later, user namespaces, seccomp and Landlock")),
    }
}

/// It runs unconfined, so one that a confined program could have written will not do.
fn program(view: &View) -> io::Result<PathBuf> {
    let search = std::env::var_os("PATH").unwrap_or_default();
    let candidates = std::env::split_paths(&search).filter(|it| it.is_absolute()).map(|folder| folder.join("bwrap"));
    let is_sound = |path: &PathBuf| path.is_file() && !crate::route(path).iter().any(|step| view.can_write(step));
    candidates.into_iter().find(is_sound).ok_or_else(|| unenforceable("there is no bwrap on PATH; install bubblewrap"))
}

fn mount(view: &View, scratch_bytes: Option<u64>, command: &mut Command) -> io::Result<()> {
    for (path, mount) in &view.mounts {
        let is_inside = |pin: &&PathBuf| pin.ancestors().find(|above| view.mounts.contains_key(*above)) == Some(path);
        let pins: Vec<&PathBuf> = view.pinned.iter().filter(is_inside).collect();
        // A mount point cannot be renamed even when it is covered, and covered it is no border to `rename` and `link`.
        for pin in (!pins.is_empty()).then_some(path).into_iter().chain(pins) {
            command.arg("--bind").args([pin, pin]);
        }
        if let (Mount::Scratch, Some(bytes)) = (mount, scratch_bytes) {
            command.args(["--size", &bytes.to_string()]);
        }
        match mount {
            Mount::Read => command.arg("--ro-bind").arg(path),
            Mount::Write => command.arg("--bind").arg(path),
            Mount::Empty | Mount::Scratch => command.arg("--tmpfs"),
            Mount::Devices => command.arg("--dev"),
            Mount::Processes => command.arg("--proc"),
            Mount::Link(target) => command.arg("--symlink").arg(target),
        };
        command.arg(path);
    }
    let folder = std::env::current_dir()?;
    if !view.shows(&folder) {
        command.arg("--dir").arg(&folder);
    }
    command.arg("--chdir").arg(folder);
    // Root needs no capability to change the kernel's settings in /proc.
    for (path, _) in view.mounts.iter().filter(|(_, mount)| matches!(mount, Mount::Empty | Mount::Processes)) {
        command.arg("--remount-ro").arg(path);
    }
    if scratch_bytes.is_some() {
        command.args(["--remount-ro", "/dev"]);
    }
    Ok(())
}
