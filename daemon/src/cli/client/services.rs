//! Calling a plugin's service.

use super::{Connection, approval};
use crate::cli::{Result, failed, status};
use crate::serve::control::{ControlClient, ServiceUpdate};
use jsonrpsee::core::client::Subscription;
use plugd_proto::Json;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Of a call to a tool or a service, which never just stops.
pub(in crate::cli) async fn next_update<T: DeserializeOwned>(updates: &mut Subscription<T>) -> Result<T> {
    updates.next().await.ok_or_else(|| failed("the daemon ended during the call"))?.map_err(failed)
}

impl Connection {
    /// Dropping the subscription cancels the call.
    pub async fn begin(
        &self,
        service: &str,
        method: &str,
        params: impl Serialize,
    ) -> Result<Subscription<ServiceUpdate>> {
        Ok(self.client.service(service.into(), method.into(), Some(Json::of(&params)), self.wait_ms).await?)
    }

    pub async fn stream(
        &self,
        service: &str,
        method: &str,
        params: impl Serialize,
        mut on_chunk: impl FnMut(Json) -> Result,
    ) -> Result<Json> {
        let mut updates = self.begin(service, method, params).await?;
        loop {
            match next_update(&mut updates).await? {
                ServiceUpdate::Answer(answer) => return Ok(answer),
                ServiceUpdate::Fault(fault) => return Err(fault.into()),
                ServiceUpdate::Chunk(chunk) => on_chunk(chunk)?,
                ServiceUpdate::Approval(request) => {
                    approval::ask(&self.client, &request, &status::approval(&request), "").await;
                }
            }
        }
    }

    pub async fn call<T: DeserializeOwned>(&self, service: &str, method: &str, params: impl Serialize) -> Result<T> {
        let answer = self.stream(service, method, params, |_| Ok(())).await?;
        answer.decode().map_err(|error| failed(format!("cannot read the answer of {service}.{method}: {error}")))
    }
}
