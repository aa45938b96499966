//! Calling a plugin's service from the command line.

use super::call::read_arguments;
use super::client::with_daemon;
use super::{Invocation, Result, output};
use plugd_proto::Json;

pub(super) async fn print(invocation: &Invocation, service: &str, method: &str, params: String) -> Result {
    let params = read_arguments(params, invocation.limits.max_frame)?;
    let line = |json: Json| output::content(json.text());
    with_daemon(invocation, async |daemon| line(daemon.stream(service, method, params, line).await?)).await
}
