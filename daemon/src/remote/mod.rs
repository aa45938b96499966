//! The bridge to a remote MCP server: a child process that speaks JSON-RPC on stdio to the daemon, and HTTP to the
//! server. The daemon treats it as any other MCP server, so the bridge ends when it has lost the server, and is
//! started again with back-off.

mod bridge;
mod endpoint;
mod inbound;
mod legacy;
mod modern;
pub mod oauth;
mod old_sse;
mod settings;
mod trouble;

pub use settings::{OAuth, Server, Transport, complete_launch};

use crate::process;
use bridge::{Bridge, FromDaemon};
use plugd_proto::rpc::{Dialect, Options, Peer};
use settings::Settings;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use tokio::net::unix::pipe;

/// The hidden first argument that runs a bridge.
pub const ROLE: &str = "__remote";

pub fn main() -> io::Result<()> {
    process::set_name("remote")?;
    // Each call in flight has a connection.
    process::raise_file_limit();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(Settings::from_environment()?));
    runtime.shutdown_background();
    outcome
}

async fn serve(settings: Settings) -> io::Result<()> {
    let input = pipe::Receiver::from_owned_fd(io::stdin().as_fd().try_clone_to_owned()?)?;
    let output = pipe::Sender::from_owned_fd(io::stdout().as_fd().try_clone_to_owned()?)?;
    let daemon = Peer::new(Options::trusting(Dialect::Mcp));
    let bridge: &'static Bridge = Box::leak(Box::new(Bridge::new(settings, daemon.clone())?));
    let reading = async {
        let outcome = tokio::select! {
            read = daemon.read_from(input, Arc::new(FromDaemon(bridge))) => read,
            cause = bridge.given_up() => Err(io::Error::other(cause)),
        };
        daemon.finish();
        bridge.close().await;
        outcome
    };
    let (outcome, written) = tokio::join!(reading, daemon.write_to(output));
    outcome.and(written)
}
