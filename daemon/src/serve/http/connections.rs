//! Accepting connections, and keeping their number and their patience bounded.

use super::Server;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::convert::Infallible;
use std::io::Write;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

/// The most that is buffered of a request, and so the longest head.
const READ_BUFFER: usize = 128 << 10;
/// A client that takes none of what is sent to it for this long is gone.
const STALL_MILLIS: u32 = 120_000;
/// Closing with input unread resets the connection, and a client that is still sending would lose its refusal.
const LINGER: Duration = Duration::from_secs(5);
const FULL: &str = "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\r\n\
    plugd has too many connections (see --max-connections)\n";

pub(super) async fn serve(server: &'static Server, listener: TcpListener) {
    let (closing, mut connections) = (&server.closing, JoinSet::new());
    loop {
        tokio::select! {
            biased;
            () = closing.cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) if connections.len() < server.flags.max_connections.get() => {
                    connections.spawn(attend(server, stream, closing.child_token()));
                }
                Ok((stream, _)) => drop(stream.into_std().and_then(|mut stream| stream.write(FULL.as_bytes()))),
                // Out of descriptors, most likely, which passes.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
        }
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

async fn attend(server: &'static Server, stream: TcpStream, closing: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, STALL_MILLIS);
    // It is lent, to hyper and after an upgrade to the WebSocket, and comes back when they are done.
    let stream = Arc::new(Mutex::new(stream));
    converse(server, Arc::clone(&stream).lock_owned().await, &closing).await;
    let mut stream = stream.lock().await;
    let linger = async {
        stream.shutdown().await.ok();
        tokio::io::copy(&mut *stream, &mut tokio::io::sink()).await
    };
    closing.run_until_cancelled(tokio::time::timeout(LINGER, linger)).await;
}

async fn converse(server: &'static Server, stream: OwnedMutexGuard<TcpStream>, closing: &CancellationToken) {
    let service = service_fn(|request| async { Ok::<_, Infallible>(server.respond(request).await) });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(server.flags.read_timeout)
        .max_buf_size(READ_BUFFER)
        .serve_connection(TokioIo::new(Pin::new(stream)), service)
        .with_upgrades();
    let mut connection = std::pin::pin!(connection);
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
