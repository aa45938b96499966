//! `tools/list` and `tools/call`.

use super::exchange::{Exchange, Request};
use super::{Session, catalogue, results, search};
use crate::compose::Row;
use crate::mcp::RpcError;
use crate::pipeline::{self, Caller, Outcome, ToolRequest};
use crate::registry::{Tool, public_name};
use crate::text::{cut, did_you_mean};
use plugd_proto::{Code, Fault, Json};
use std::sync::Arc;

pub(super) async fn list(exchange: Arc<Exchange>, caller: Caller, request: Request) -> Result<Json, RpcError> {
    request.refuse_cursor()?;
    let session = &exchange.session;
    caller.daemon.wait_for_boot(caller.daemon.limits.list_wait).await;
    let listed = session.gateway.catalogue.list(session, exchange.era);
    session.following.has_listed_tools(exchange.era, &listed);
    match caller.entrance() {
        Some(entrance) => list_entrance(&exchange, &caller, &entrance).await.map_err(|fault| fault.to_rpc()),
        None => Ok(listed),
    }
}

/// The section named after the tool says what lies behind it. That goes in its description, since a client reads
/// instructions only once, but lists again whenever any of the tools changes.
async fn list_entrance(exchange: &Exchange, caller: &Caller, name: &str) -> Result<Json, Fault> {
    let mut tools = Vec::new();
    if let Some(tool) = visible(&exchange.session).iter().find(|tool| &*tool.name == name) {
        pipeline::reach_row(caller, &tool.row).await?;
        let mut entry = catalogue::entry(&exchange.session, tool, exchange.era);
        if let Some(section) = pipeline::section_text(caller, name).await? {
            entry.set("description", Json::of(&format!("{}\n\n{section}", tool.definition.description)));
        }
        tools.push(entry);
    }
    Ok(Json::of(&catalogue::Page { tools }))
}

pub(super) async fn call(exchange: Arc<Exchange>, caller: Caller, mut request: Request) -> Result<Json, RpcError> {
    let (session, name) = (&exchange.session, request.text("name")?);
    let arguments =
        request.params.remove("arguments").filter(|it| it.text() != "null").unwrap_or_else(Json::empty_object);
    let mut call = ToolRequest { name, arguments, extras: request.extras };
    let wrapped = search::is_on(&caller) && search::is_own(&call.name);
    if wrapped && let Some(outcome) = Box::pin(search::serve(session, &caller, &mut call)).await {
        return Ok(results::of(&outcome).unwrap_or_else(|error| results::as_result(&error)));
    }
    let outcome = match &session.current_only() {
        Some(row) => Box::pin(call_by_own_name(session, row, &caller, call)).await,
        None => pipeline::call_tool(&caller, &call).await,
    };
    // Through `call_tool`, the model chose the name, and it should read what was wrong with it.
    results::of(&outcome).or_else(|error| if wrapped { Ok(results::as_result(&error)) } else { Err(error) })
}

/// With `--only`, the client uses a row's own names, and policy goes by the public ones as always.
async fn call_by_own_name(session: &Session, row: &Row, caller: &Caller, mut call: ToolRequest) -> Outcome {
    let public = public_name(row, &call.name);
    let is_the_rows = || {
        let found = caller.daemon.registry.tool(&public, &caller.origin().presets, caller);
        found.is_some_and(|(tool, _)| tool.row.index == row.index)
    };
    if let Err(fault) = pipeline::await_first_start(caller, row).await {
        return fault.into();
    }
    // A row that is down has no tools, and the client should hear why.
    if !is_the_rows()
        && let Err(fault) = pipeline::reach_row(caller, row).await
    {
        return fault.into();
    }
    if is_the_rows() {
        call.name = public;
        return pipeline::call_tool(caller, &call).await;
    }
    let suggestion = did_you_mean(&call.name, visible(session).iter().map(|tool| &*tool.definition.name));
    let unknown = Code::UnknownTool.fault(format!("there is no tool {:?}{suggestion}", cut(&call.name, 200)));
    // The pipeline records the attempt, under a name that no other row's tool can have.
    call.name = format!("{}/{}", row.id, call.name);
    pipeline::call_tool(caller, &call).await;
    Outcome::Unknown(unknown)
}

/// The tools that the session may call.
pub(super) fn visible(session: &Session) -> Vec<Arc<Tool>> {
    let origin = session.origin();
    let mut tools = session.daemon().registry.tools_in(origin.context.session.as_deref(), &origin.presets);
    tools.retain(|tool| session.only.as_ref().is_none_or(|only| only.id == tool.row.id));
    tools
}
