//! The methods, and the types that they exchange.

use super::rows::RowNews;
use crate::configure::Saving;
use crate::configure::config::RowConfig;
use crate::configure::keys::KeyStatus;
use crate::logs::Entry;
use crate::reload::{Report, Unapplied};
use crate::supervise::RowStatus;
use jsonrpsee::core::{RpcResult, SubscriptionResult};
use jsonrpsee::proc_macros::rpc;
use plugd_proto::wire::{ApprovalRequest, Job, Progress, Prompt, ToolResult};
use plugd_proto::{Fault, Json};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[rpc(server, client)]
pub trait Control {
    #[method(name = "ps")]
    async fn ps(&self) -> RpcResult<Vec<RowStatus>>;

    /// What was skipped in the configuration, and why.
    #[method(name = "warnings")]
    async fn warnings(&self) -> RpcResult<Vec<String>>;

    /// Waits for rows that are on their first start, until `wait_ms` after the daemon's own.
    #[method(name = "tools")]
    async fn tools(&self, preset: Option<String>, wait_ms: Option<u64>) -> RpcResult<Vec<ToolInfo>>;

    #[method(name = "tool")]
    async fn tool(&self, name: String, preset: Option<String>) -> RpcResult<Option<ToolInfo>>;

    /// The first item has every tool in brief, and each later one what has changed.
    #[subscription(name = "watch_tools" => "tools_changed", unsubscribe = "watch_tools_stop", item = Json)]
    async fn watch_tools(&self, preset: Option<String>) -> SubscriptionResult;

    #[method(name = "presets")]
    async fn presets(&self) -> RpcResult<Vec<String>>;

    /// The tool's card for a call, or with `result` for its outcome.
    #[method(name = "present")]
    async fn present(
        &self,
        name: String,
        arguments: Json,
        result: Option<ToolResult>,
        preset: Option<String>,
    ) -> RpcResult<Option<Json>>;

    /// Each text as a tree of harmless elements.
    #[method(name = "markdown")]
    async fn markdown(&self, texts: Vec<String>) -> RpcResult<Json>;

    #[method(name = "prompt")]
    async fn prompt(&self, preset: Option<String>, wait_ms: Option<u64>) -> RpcResult<Prompt>;

    /// `id` is that of a row or a group. These three return the rows' status when they are done.
    #[method(name = "start")]
    async fn start(&self, id: String) -> RpcResult<Vec<RowStatus>>;

    #[method(name = "stop")]
    async fn stop(&self, id: String, drain_ms: Option<u64>, force: Option<bool>) -> RpcResult<Vec<RowStatus>>;

    #[method(name = "restart")]
    async fn restart(&self, id: String, drain_ms: Option<u64>, force: Option<bool>) -> RpcResult<Vec<RowStatus>>;

    /// Reads the files again, and returns when the rows are as they say. If it fails, nothing has changed.
    #[method(name = "reload")]
    async fn reload(&self, drain_ms: Option<u64>, force: Option<bool>) -> RpcResult<Report>;

    /// Why the last reload did not take effect, if it did not.
    #[method(name = "unapplied")]
    async fn unapplied(&self) -> RpcResult<Option<Unapplied>>;

    /// Returns once the daemon has dealt with the changes that have been made to its files, as it would by itself.
    #[method(name = "catch_up")]
    async fn catch_up(&self) -> RpcResult<()>;

    /// The plugin's schema, and the row's config as the files have it, with no secret.
    #[method(name = "config")]
    async fn config(&self, id: String) -> RpcResult<RowConfig>;

    /// `version` is the one that `config` gave. If it fails, nothing has changed.
    #[method(name = "save_config")]
    async fn save_config(
        &self,
        id: String,
        config: Json,
        version: String,
        accept: Option<Vec<String>>,
    ) -> RpcResult<Saving>;

    /// Adds an offer of the service `catalogue` to the profile, with values for its inputs.
    #[method(name = "install")]
    async fn install(&self, offer: serde_json::Value, values: serde_json::Value) -> RpcResult<serde_json::Value>;

    /// The providers that a key can be stored for.
    #[method(name = "keys")]
    async fn keys(&self) -> RpcResult<Vec<KeyStatus>>;

    #[method(name = "save_key")]
    async fn save_key(
        &self,
        provider: String,
        key: Option<String>,
        base_url: Option<String>,
        accept: Option<Vec<String>>,
    ) -> RpcResult<Saving>;

    #[method(name = "approvals")]
    async fn approvals(&self) -> RpcResult<Vec<ApprovalRequest>>;

    #[method(name = "answer")]
    async fn answer(&self, id: String, approve: bool) -> RpcResult<ApprovalRequest>;

    #[method(name = "jobs")]
    async fn jobs(&self) -> RpcResult<Vec<Job>>;

    /// Asks it to stop, and does not wait.
    #[method(name = "kill_job")]
    async fn kill_job(&self, id: String) -> RpcResult<Job>;

    #[subscription(name = "watch_jobs" => "watch_jobs_update", unsubscribe = "watch_jobs_stop", item = Vec<Job>)]
    async fn watch_jobs(&self) -> SubscriptionResult;

    /// Each item is the whole of a job's recent output.
    #[subscription(name = "watch_output" => "watch_output_update", unsubscribe = "watch_output_stop", item = String)]
    async fn watch_output(&self, id: String) -> SubscriptionResult;

    #[subscription(name = "watch_approvals" => "watch_approvals_update", unsubscribe = "watch_approvals_stop", item = Json)]
    async fn watch_approvals(&self) -> SubscriptionResult;

    /// Each item counts the calls that have ended since the one before, and has a sample of them.
    #[subscription(name = "watch_calls" => "watch_calls_update", unsubscribe = "watch_calls_stop", item = Json)]
    async fn watch_calls(&self) -> SubscriptionResult;

    /// Ends with a result. Unsubscribing first, or going away, cancels the call.
    #[subscription(name = "call" => "call_update", unsubscribe = "call_cancel", item = CallUpdate)]
    async fn call(&self, name: String, arguments: Json, preset: Option<String>) -> SubscriptionResult;

    /// The emitted events of these names, in order.
    #[subscription(name = "watch_events", unsubscribe = "watch_events_stop", item = crate::pipeline::EventBatch)]
    async fn watch_events(&self, names: Vec<String>) -> SubscriptionResult;

    /// The names of the services that exist, whenever they change.
    #[subscription(name = "watch_services", unsubscribe = "watch_services_stop", item = Vec<String>)]
    async fn watch_services(&self) -> SubscriptionResult;

    /// Like `call`, for a method of a service. It first waits as `tools` does.
    #[subscription(name = "service" => "service_update", unsubscribe = "service_cancel", item = ServiceUpdate)]
    async fn service(
        &self,
        service: String,
        method: String,
        params: Option<Json>,
        wait_ms: Option<u64>,
    ) -> SubscriptionResult;

    /// The first item has every row, and each later one what has changed.
    #[subscription(name = "watch_rows" => "watch_rows_news", unsubscribe = "watch_rows_stop", item = RowNews)]
    async fn watch_rows(&self) -> SubscriptionResult;

    /// The first item is what has been kept, or the `last` so many of it, and each later one is new.
    #[subscription(name = "logs" => "logs_entries", unsubscribe = "logs_stop", item = Vec<Arc<Entry>>)]
    async fn logs(&self, id: Option<String>, wire: Option<bool>, last: Option<usize>) -> SubscriptionResult;
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    pub row: String,
    pub parameters: Json,
    pub output: Option<Json>,
    pub annotations: Option<Json>,
    pub timeout_ms: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CallUpdate {
    Progress(Progress),
    Approval(ApprovalRequest),
    Result(ToolResult),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ServiceUpdate {
    Chunk(Json),
    Approval(ApprovalRequest),
    Answer(Json),
    Fault(Fault),
}

/// The JSON-RPC error codes: a name that does not exist, and an operation that failed.
pub const BAD_USAGE: i32 = -32602;
pub const FAILED: i32 = -32000;
