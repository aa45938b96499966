//! The daemon's side of the control API.

use super::operations::drain;
use super::refusals::{accept, error, no_such_job};
use super::{BAD_USAGE, ControlServer, FAILED, ToolInfo, activity, calls, markdown, tools};
use crate::configure::Saving;
use crate::configure::config::{self, RowConfig};
use crate::configure::keys::{self, KeyStatus};
use crate::daemon::Daemon;
use crate::pipeline::{self, Caller, Origin, ToolRequest};
use crate::reload::{Cause, Report, Unapplied};
use crate::settings::millis;
use crate::supervise::{Operation, RowStatus};
use futures_util::future::join_all;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{RpcResult, SubscriptionResult, async_trait};
use jsonrpsee::types::ErrorObjectOwned;
use plugd_proto::Json;
use plugd_proto::wire::{Approval, ApprovalRequest, Job, Present, Prompt, Serve, ToolResult};

pub(super) struct Control(pub &'static Daemon);

impl Control {
    fn caller(&self, preset: Option<&str>) -> RpcResult<Caller> {
        let origin =
            Origin::new(self.0, "cli".into(), None, preset).map_err(|fault| error(BAD_USAGE, fault.message))?;
        Ok(Caller::from_origin(self.0, origin))
    }

    async fn wait_for_boot(&self, wait_ms: Option<u64>) {
        self.0.wait_for_boot(wait_ms.map_or(self.0.limits.list_wait, millis)).await;
    }

    fn failed(&self, cause: &anyhow::Error) -> ErrorObjectOwned {
        error(FAILED, self.0.secrets.hide(&format!("{cause:#}")))
    }
}

#[async_trait]
impl ControlServer for Control {
    async fn ps(&self) -> RpcResult<Vec<RowStatus>> {
        self.status().await
    }

    async fn warnings(&self) -> RpcResult<Vec<String>> {
        Ok(self.reloader()?.warnings())
    }

    async fn tools(&self, preset: Option<String>, wait_ms: Option<u64>) -> RpcResult<Vec<ToolInfo>> {
        let caller = self.caller(preset.as_deref())?;
        self.wait_for_boot(wait_ms).await;
        Ok(caller.tools().iter().map(tools::info).collect())
    }

    async fn tool(&self, name: String, preset: Option<String>) -> RpcResult<Option<ToolInfo>> {
        Ok(self.caller(preset.as_deref())?.tools().iter().find(|tool| *tool.name == name).map(tools::info))
    }

    async fn watch_tools(&self, pending: PendingSubscriptionSink, preset: Option<String>) -> SubscriptionResult {
        let Some((sink, caller)) = accept(pending, self.caller(preset.as_deref())).await? else { return Ok(()) };
        tools::watch(sink, caller).await
    }

    async fn presets(&self) -> RpcResult<Vec<String>> {
        Ok(self.0.registry.presets().iter().map(|preset| preset.name.to_string()).collect())
    }

    async fn present(
        &self,
        name: String,
        arguments: Json,
        result: Option<ToolResult>,
        preset: Option<String>,
    ) -> RpcResult<Option<Json>> {
        let shown = pipeline::present(&self.caller(preset.as_deref())?, &Present { name, arguments, result }).await;
        shown.map(|shown| shown.card).map_err(|fault| error(FAILED, fault.message))
    }

    async fn markdown(&self, texts: Vec<String>) -> RpcResult<Json> {
        markdown::parse_all(texts).await.map_err(|message| error(BAD_USAGE, message))
    }

    async fn prompt(&self, preset: Option<String>, wait_ms: Option<u64>) -> RpcResult<Prompt> {
        let caller = self.caller(preset.as_deref())?;
        self.wait_for_boot(wait_ms).await;
        pipeline::assemble(&caller).await.map_err(|fault| error(FAILED, fault.message))
    }

    async fn start(&self, id: String) -> RpcResult<Vec<RowStatus>> {
        self.operate(&self.startable(&id)?, Operation::Start).await
    }

    async fn stop(&self, id: String, drain_ms: Option<u64>, force: Option<bool>) -> RpcResult<Vec<RowStatus>> {
        let rows = self.rows(&id)?;
        join_all(rows.iter().map(|row| self.0.feeds.flush(Some(row)))).await;
        self.operate(&rows, |row| Operation::Stop(row, drain(drain_ms, force).limit)).await
    }

    async fn restart(&self, id: String, drain_ms: Option<u64>, force: Option<bool>) -> RpcResult<Vec<RowStatus>> {
        self.operate(&self.startable(&id)?, |row| Operation::Restart(row, drain(drain_ms, force))).await
    }

    async fn reload(&self, drain_ms: Option<u64>, force: Option<bool>) -> RpcResult<Report> {
        let outcome = self.reloader()?.reload(Cause::Operator(drain(drain_ms, force))).await;
        outcome.map_err(|unapplied| error(FAILED, unapplied.to_string()))
    }

    async fn unapplied(&self) -> RpcResult<Option<Unapplied>> {
        Ok(self.reloader()?.unapplied())
    }

    async fn catch_up(&self) -> RpcResult<()> {
        self.reloader()?.catch_up().await;
        Ok(())
    }

    async fn config(&self, id: String) -> RpcResult<RowConfig> {
        self.rows(&id)?;
        config::read(self.0, &id).await.map_err(|cause| self.failed(&cause))
    }

    async fn save_config(
        &self,
        id: String,
        config: Json,
        version: String,
        accept: Option<Vec<String>>,
    ) -> RpcResult<Saving> {
        config::save(self.0, id, config, version, accept.unwrap_or_default()).await.map_err(|cause| self.failed(&cause))
    }

    async fn install(&self, offer: serde_json::Value, values: serde_json::Value) -> RpcResult<serde_json::Value> {
        super::store::install(self.0, offer, values).await.map_err(|cause| self.failed(&cause))
    }

    async fn keys(&self) -> RpcResult<Vec<KeyStatus>> {
        Ok(keys::list(self.0))
    }

    async fn save_key(
        &self,
        provider: String,
        key: Option<String>,
        base_url: Option<String>,
        accept: Option<Vec<String>>,
    ) -> RpcResult<Saving> {
        keys::save(self.0, provider, key, base_url, accept.unwrap_or_default())
            .await
            .map_err(|cause| self.failed(&cause))
    }

    async fn approvals(&self) -> RpcResult<Vec<ApprovalRequest>> {
        Ok(self.0.approvals.list())
    }

    async fn answer(&self, id: String, approve: bool) -> RpcResult<ApprovalRequest> {
        let answered = self.0.approvals.answer(&id, if approve { Approval::AllowedOnce } else { Approval::Rejected });
        answered.ok_or_else(|| error(FAILED, format!("no call is waiting under the id {id:?}; see `plugd approvals`")))
    }

    async fn jobs(&self) -> RpcResult<Vec<Job>> {
        Ok(self.0.jobs.snapshots())
    }

    async fn kill_job(&self, id: String) -> RpcResult<Job> {
        self.0.jobs.kill_as_operator(&id).ok_or_else(|| no_such_job(&id))
    }

    async fn watch_jobs(&self, pending: PendingSubscriptionSink) -> SubscriptionResult {
        activity::jobs(self.0, pending.accept().await?).await
    }

    async fn watch_output(&self, pending: PendingSubscriptionSink, id: String) -> SubscriptionResult {
        let tail = self.0.jobs.tail(&id).ok_or_else(|| no_such_job(&id));
        let Some((sink, tail)) = accept(pending, tail).await? else { return Ok(()) };
        activity::output(self.0, sink, tail).await
    }

    async fn watch_approvals(&self, pending: PendingSubscriptionSink) -> SubscriptionResult {
        activity::approvals(self.0, pending.accept().await?).await
    }

    async fn watch_calls(&self, pending: PendingSubscriptionSink) -> SubscriptionResult {
        activity::calls(self.0, pending.accept().await?).await
    }

    async fn call(
        &self,
        pending: PendingSubscriptionSink,
        name: String,
        arguments: Json,
        preset: Option<String>,
    ) -> SubscriptionResult {
        let Some((sink, caller)) = accept(pending, self.caller(preset.as_deref())).await? else { return Ok(()) };
        calls::tool(sink, caller, ToolRequest { name, arguments, extras: Default::default() }).await
    }

    async fn watch_events(&self, pending: PendingSubscriptionSink, names: Vec<String>) -> SubscriptionResult {
        super::happenings::events(self.0, pending, names).await
    }

    async fn watch_services(&self, pending: PendingSubscriptionSink) -> SubscriptionResult {
        super::happenings::services(self.0, pending).await
    }

    async fn service(
        &self,
        pending: PendingSubscriptionSink,
        service: String,
        method: String,
        params: Option<Json>,
        wait_ms: Option<u64>,
    ) -> SubscriptionResult {
        let Some((sink, caller)) = accept(pending, self.caller(None)).await? else { return Ok(()) };
        self.wait_for_boot(wait_ms).await;
        calls::service(sink, caller, Serve { service, method, params: params.unwrap_or_else(Json::empty_object) }).await
    }

    async fn watch_rows(&self, pending: PendingSubscriptionSink) -> SubscriptionResult {
        super::rows::watch(self, pending.accept().await?).await
    }

    async fn logs(
        &self,
        pending: PendingSubscriptionSink,
        id: Option<String>,
        wire: Option<bool>,
        last: Option<usize>,
    ) -> SubscriptionResult {
        let rows = id.map(|id| self.rows(&id)).transpose();
        let Some((sink, rows)) = accept(pending, rows).await? else { return Ok(()) };
        super::logs::follow(&self.0.logs, sink, rows, wire == Some(true), last).await
    }
}
