//! The control API: JSON-RPC over HTTP and WebSocket on an owner-only Unix socket, and over the console's WebSocket.
//! `docs/control-api.md` describes it.

mod activity;
mod api;
mod calls;
mod happenings;
mod logs;
mod markdown;
mod operations;
mod refusals;
mod rows;
mod server;
mod store;
mod tools;

pub use api::*;

use super::sockets::accept;
use crate::daemon::Daemon;
use hyper::body::Incoming;
use hyper::{HeaderMap, Request};
use jsonrpsee::Methods;
use jsonrpsee::server::middleware::rpc::RpcServiceBuilder;
use jsonrpsee::server::{ConnectionGuard, ConnectionState, Server, ServerConfig, stop_channel, ws};
use tokio::net::UnixListener;

fn config(daemon: &Daemon) -> ServerConfig {
    ServerConfig::builder()
        .max_request_body_size(daemon.limits.max_frame.try_into().unwrap_or(u32::MAX))
        .max_response_body_size(u32::MAX)
        .max_connections(1024)
        .set_message_buffer_capacity(64)
        .build()
}

fn methods(daemon: &'static Daemon) -> Methods {
    server::Control(daemon).into_rpc().into()
}

pub(super) async fn serve(daemon: &'static Daemon, listener: UnixListener) {
    let (stop, running) = stop_channel();
    // Connections outlive this task, which ends when the daemon stops listening.
    std::mem::forget(running);
    let (service, methods) = (Server::builder().set_config(config(daemon)).to_service_builder(), methods(daemon));
    loop {
        let connection = accept(&listener).await;
        tokio::spawn(jsonrpsee::server::serve(connection, service.clone().build(methods.clone(), stop.clone())));
    }
}

/// Takes a request for a WebSocket. Gives the headers that accept it, and the conversation that follows.
pub(super) async fn upgrade(
    daemon: &'static Daemon,
    request: Request<Incoming>,
) -> Option<(HeaderMap, impl Future<Output = ()>)> {
    let (stop, running) = stop_channel();
    // The HTTP port has counted the connection already.
    let state = ConnectionState::new(stop, 0, ConnectionGuard::new(1).try_acquire()?);
    let accepted = ws::connect(request, config(daemon), methods(daemon), state, RpcServiceBuilder::new()).await;
    let (response, conversation) = accepted.ok()?;
    Some((response.into_parts().0.headers, async move {
        conversation.await;
        drop(running);
    }))
}
