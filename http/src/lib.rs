//! plugd as an HTTP client: how every client is set up, and the reading of server-sent [`events`].

pub mod events;

use reqwest::{Client, ClientBuilder, redirect};
use std::time::Duration;

/// Node and uvicorn close a connection after five idle seconds. A request that crossed that would be lost.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// A client that follows no redirect. Without `tls` it skips the machine's certificates, which take time to load and may
/// be missing.
pub fn client(tls: bool) -> ClientBuilder {
    use_ring();
    let builder = Client::builder()
        .user_agent(concat!("plugd/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .referer(false)
        .pool_idle_timeout(IDLE_TIMEOUT);
    if tls { builder } else { builder.tls_certs_only([]) }
}

/// Must come before any client is built.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but the other provider is far slower to build")]
pub fn use_ring() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Spells out an error with its causes, which is where the client says what happened.
pub fn explain(error: impl std::error::Error) -> String {
    plugd_proto::Fault::from(error).message
}
