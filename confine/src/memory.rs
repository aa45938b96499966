//! Bounds the memory of all that is in a sandbox. A control group would, but making one takes a privilege.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io, thread};

const INTERVAL: Duration = Duration::from_millis(100);
/// Each folder in memory holds this part of the bound, on top of it.
pub(crate) const SCRATCH_SHARE: u64 = 8;

/// Should the machine run out all the same, the kernel ends these processes first. Inside, `/proc` is read-only.
pub(crate) fn volunteer() -> io::Result<()> {
    fs::write("/proc/self/oom_score_adj", "1000")
}

/// In the sandbox's first process. One process that asks for too much is refused it, and several together are ended.
pub(crate) fn bound(bytes: u64) -> io::Result<()> {
    let most = Some(getrlimit(Resource::Data).current.map_or(bytes, |current| current.min(bytes)));
    setrlimit(Resource::Data, Rlimit { current: most, maximum: most })?;
    let watch = move || {
        while bytes_in_use() <= bytes {
            thread::sleep(INTERVAL);
        }
        eprintln!("plugd: its processes used over {} MiB of memory", bytes >> 20);
        std::process::exit(128 + libc::SIGKILL)
    };
    thread::Builder::new().spawn::<_, ()>(watch).map(drop)
}

fn bytes_in_use() -> u64 {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter(|entry| entry.file_name().to_string_lossy().parse::<u32>().is_ok());
    processes.filter_map(|process| bytes_of(process.path())).sum()
}

/// Pages of files are left out, since the kernel can drop them.
fn bytes_of(process: PathBuf) -> Option<u64> {
    let status = fs::read(process.join("status")).ok()?;
    let kibibytes = |line: &str| {
        let size = line.strip_prefix("RssAnon:").or(line.strip_prefix("RssShmem:"))?;
        size.trim_end_matches("kB").trim().parse::<u64>().ok()
    };
    Some(String::from_utf8_lossy(&status).lines().filter_map(kibibytes).sum::<u64>() << 10)
}
