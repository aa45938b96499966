//! Finding out whether the sandbox works on this machine.

use plugd_confine::Policy;
use std::io;
use std::process::Stdio;
use tokio::process::Command;

/// Why nothing can run under `policy`, if that is so.
pub async fn obstacle(policy: &Policy) -> io::Result<Option<String>> {
    let mut command = Command::new("/proc/self/exe");
    let trial = command.args(policy.arguments()?).args(["/bin/sh", "-c", ":"]).stdin(Stdio::null()).output().await?;
    let said = String::from_utf8_lossy(&trial.stderr);
    let causes: Vec<&str> = said.lines().map(|line| line.trim_start_matches("plugd: ")).collect();
    Ok((!trial.status.success()).then(|| causes.join("; ")))
}
