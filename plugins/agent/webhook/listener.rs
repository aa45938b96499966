//! The connections, each of which carries one request.

use super::Webhooks;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long the requests under way get when the plugin is disposed.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

pub async fn serve(webhooks: &Arc<Webhooks>, listener: TcpListener) {
    let mut connections = JoinSet::new();
    loop {
        let has_room = connections.len() < webhooks.config.max_connections.get();
        tokio::select! {
            () = webhooks.context.disposed().cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if has_room => match accepted {
                Ok((stream, _)) => drop(connections.spawn(converse(Arc::clone(webhooks), stream))),
                // It may be out of descriptors for a while.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            },
        }
    }
    drop(listener);
    let _ = tokio::time::timeout(LAST_ANSWERS, async { while connections.join_next().await.is_some() {} }).await;
    connections.shutdown().await;
}

async fn converse(webhooks: Arc<Webhooks>, stream: TcpStream) {
    let service = service_fn(|request| async { Ok::<_, Infallible>(webhooks.respond(request).await) });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(Duration::from_millis(webhooks.config.read_timeout_ms.get()))
        .max_buf_size(MAX_HEAD_BYTES)
        .keep_alive(false)
        .half_close(true)
        .serve_connection(TokioIo::new(stream), service);
    // Whatever went wrong is the client's affair.
    let _ = connection.await;
}
