//! Work that may run away, in a process of its own. A thread cannot be stopped or given a share of memory.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::io;
use std::process::Stdio;
use tokio::process::{Child, Command};

/// Starts this plugin's program again, with pipes for stdin and stdout. The variable `role` tells it what to do instead.
pub fn start(role: &str, value: &str) -> io::Result<Child> {
    let mut command = Command::new("/proc/self/exe");
    command.args(std::env::args_os().skip(1)).env(role, value).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
}

/// In that process, does `work` within `limits`, and leaves no core file if it fails.
pub fn run<T: Send + 'static>(
    limits: &[(Resource, u64)],
    stack_bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    for &(resource, most) in limits.iter().chain(&[(Resource::Core, 0)]) {
        // At the hard limit on processor time, the signal would not tell why it came.
        let Rlimit { current, maximum } = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(current.map_or(most, |current| current.min(most))), maximum })?;
    }
    let thread = std::thread::Builder::new().stack_size(stack_bytes).spawn(work)?;
    Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}
