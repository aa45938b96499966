//! The version of each file that a session last saw. To forget one is safe: the file must then be read again.

use crate::recent::Recent;
use parking_lot::Mutex;
use plugd_sdk::wire::{SessionEnded, is_within};
use plugd_sdk::{Call, Result};
use std::sync::LazyLock;

/// By session and path. It belongs to the process, so it outlasts a restart of the provider.
static VERSIONS: LazyLock<Mutex<Recent<(String, String), String>>> = LazyLock::new(|| Mutex::new(Recent::new(50_000)));

/// Takes the version for a session. A client with no session is left with it, to pass back itself.
pub fn remember(session: Option<String>, path: &str, version: &mut Option<String>) {
    if let Some(session) = session
        && let Some(version) = version.take()
    {
        VERSIONS.lock().set((session, path.into()), version);
    }
}

pub fn recall(session: Option<String>, path: &str) -> Option<String> {
    VERSIONS.lock().get(&(session?, path.into())).cloned()
}

pub async fn forget(ended: SessionEnded, _: Call) -> Result<()> {
    VERSIONS.lock().forget(|(session, _)| is_within(session, &ended.session));
    Ok(())
}

pub fn note(version: Option<String>) -> String {
    version.map(|version| format!("\n[version: {version}]")).unwrap_or_default()
}
