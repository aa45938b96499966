//! The control API: JSON-RPC over HTTP and WebSocket on an owner-only Unix socket. `docs/control-api.md` describes it.

mod api;
mod calls;
mod server;

pub use api::*;

use super::sockets::accept;
use crate::daemon::Daemon;
use jsonrpsee::server::{Server, ServerConfig, stop_channel};
use tokio::net::UnixListener;

pub(super) async fn serve(daemon: &'static Daemon, listener: UnixListener) {
    let config = ServerConfig::builder()
        .max_request_body_size(daemon.limits.max_frame.try_into().unwrap_or(u32::MAX))
        .max_response_body_size(u32::MAX)
        .max_connections(1024)
        .set_message_buffer_capacity(64);
    let (stop, running) = stop_channel();
    // Connections outlive this task, which ends when the daemon stops listening.
    std::mem::forget(running);
    let service = Server::builder().set_config(config.build()).to_service_builder();
    let methods: jsonrpsee::Methods = server::Control(daemon).into_rpc().into();
    loop {
        let connection = accept(&listener).await;
        tokio::spawn(jsonrpsee::server::serve(connection, service.clone().build(methods.clone(), stop.clone())));
    }
}
