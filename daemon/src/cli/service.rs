//! Calling a plugin's service from the command line.

use super::call::{ask_person, read_arguments, with_daemon};
use super::{Failure, Invocation, Result, failed, output};
use crate::serve::control::{ControlClient, ServiceUpdate};
use jsonrpsee::core::client::Client;
use plugd_proto::Json;

pub(super) async fn print(invocation: &Invocation, service: &str, method: &str, params: String) -> Result {
    let params = read_arguments(params, invocation.limits.max_frame)?;
    let line = |json: Json| output::content(json.text());
    with_daemon(invocation, async |client, wait_ms| line(call(client, service, method, params, wait_ms, line).await?))
        .await
}

pub(super) async fn call(
    client: &Client,
    service: &str,
    method: &str,
    params: Json,
    wait_ms: Option<u64>,
    mut on_chunk: impl FnMut(Json) -> Result,
) -> Result<Json> {
    let mut updates = client.service(service.into(), method.into(), Some(params), wait_ms).await?;
    let mut update = updates.next().await;
    loop {
        update = match update.ok_or_else(|| failed("the daemon ended during the call"))?.map_err(failed)? {
            ServiceUpdate::Answer(answer) => return Ok(answer),
            ServiceUpdate::Fault(fault) => return Err(Failure::Failed(fault.to_string())),
            ServiceUpdate::Chunk(chunk) => {
                on_chunk(chunk)?;
                updates.next().await
            }
            // Someone else may answer first.
            ServiceUpdate::Approval(request) => tokio::select! {
                update = updates.next() => update,
                () = ask_person(client, &request) => updates.next().await,
            },
        };
    }
}
