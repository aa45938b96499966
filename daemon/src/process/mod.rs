//! Child processes, and every call that only Linux has.
//!
//! Each plugin runs under a *keeper*: a small process, off the data path, that adopts whatever the plugin leaves
//! behind and ends it all when told to or when the daemon is gone.

mod child;
mod confinement;
mod descriptors;
mod diagnosis;
mod inspection;
mod keeper;

pub use child::{Child, Pipes};
pub use confinement::{confine_interpreter, confined};
pub use descriptors::{receive_line, send_line};
pub use inspection::{descendants, memory_of_trees, open_files};
pub use keeper::{KEEPER_ROLE, keep};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::ffi::CString;
use std::io;
use std::os::fd::AsFd;
use std::sync::OnceLock;
use std::time::Duration;

/// This very program, even after its file has been replaced by an upgrade.
pub const OWN_PROGRAM: &str = "/proc/self/exe";

static USUAL_FILE_LIMIT: OnceLock<Option<u64>> = OnceLock::new();

/// Each plugin costs the daemon several descriptors. Plugins get the usual limit back.
pub fn raise_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    USUAL_FILE_LIMIT.get_or_init(|| limit.current);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

/// Sets the name that `ps` and `top` show.
pub fn set_name(name: &str) -> io::Result<()> {
    Ok(rustix::thread::set_name(&CString::new(name)?)?)
}

/// How many bytes lie in a pipe, asked at either end.
pub fn unread_bytes(pipe: impl AsFd) -> u64 {
    rustix::io::ioctl_fionread(pipe).unwrap_or(0)
}

/// The time since the Unix epoch, to within a few milliseconds, for a fraction of the usual cost.
pub fn coarse_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
