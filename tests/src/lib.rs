//! What the black-box tests and the benchmark share: a scratch home for the built binary, and clients to drive it.

mod browser;
mod catalogues;
mod mcp_client;
mod model;
mod peers;
mod processes;
mod sandbox;

pub use browser::Browser;
pub use catalogues::Catalogues;
pub use mcp_client::{McpClient, text};
pub use model::{Format, Hold, Model, ModelRequest, Reply};
pub use peers::{conformance, installed_by, newer_node, node_peers, python_peers};
pub use processes::{Running, descendants, descriptors, is_alive, signal};
pub use rustix::process::Signal;
pub use sandbox::{Output, Sandbox};

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long anything may take before a test gives up on it. No test passes by being quick.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `condition` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match condition() {
            Some(found) => return found,
            None if started.elapsed() > PATIENCE => panic!("gave up waiting for {what}"),
            None => {
                std::thread::sleep((started.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)))
            }
        }
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// The folder of the workspace's built programs.
pub fn programs() -> PathBuf {
    let own = std::env::current_exe().unwrap();
    own.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().into()
}

pub fn program(name: &str) -> PathBuf {
    let path = programs().join(name);
    assert!(path.exists(), "{} is not built; run `cargo test --workspace`", path.display());
    path
}
