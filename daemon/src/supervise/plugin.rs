//! Starting a plugin: describe, and then apply.

use super::mailbox::Applied;
use super::{Detail, Greeting, Message};
use crate::compose::{Node, Row};
use crate::configure::config::note_schema;
use crate::daemon::Daemon;
use crate::lifecycle::{GenerationId, SetbackKind};
use crate::link::Link;
use crate::pipeline::{Caller, Halt, Origin, Purpose, Running};
use crate::registry::{EffectSet, Generation};
use crate::schema::{Schema, fill_defaults, in_proportion};
use plugd_proto::rpc::Failure;
use plugd_proto::wire::{Apply, Describe, Description, Effects, Method, PartOf, VERSION};
use plugd_proto::{Code, Fault, Json, Members};
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

/// None if the process has ended or been condemned.
pub(super) async fn describe(daemon: &Daemon, link: &Link) -> Option<Greeting> {
    let greeting = match link.peer.request(Describe::NAME, &Describe { protocol: VERSION }).await {
        Ok(description) => read_description(daemon, &link.row, &description),
        Err(Failure::Closed { .. }) => return None,
        Err(failure) => Err(match Fault::from(failure) {
            // Its host runs, and could not load it.
            fault if fault.is(Code::PluginUnavailable) => fault.message,
            Fault { message, .. } => {
                format!("it answered describe with an error ({message}); an MCP server belongs under \"mcp\"")
            }
        }),
    };
    greeting.map_err(|cause| link.condemn(SetbackKind::Unfit, cause)).ok()
}

fn read_description(daemon: &Daemon, row: &Row, answer: &Json) -> Result<Greeting, String> {
    let members: Members = answer.decode().unwrap_or_default();
    if let Some(version) = members.get("protocol").filter(|version| version.decode().ok() != Some(VERSION)) {
        return Err(format!(
            "it speaks version {version} of the plugin protocol, and this plugd speaks version {VERSION}"
        ));
    }
    if members.read::<Members>("inject").is_some() {
        return Err(
            "its \"inject\" must be a list of service names, all of them required; use a part for an optional one"
                .into(),
        );
    }
    let description: Description = answer.decode().map_err(|error| format!("its description is invalid: {error}"))?;
    note_schema(daemon, row, description.config_schema.clone());
    Ok(Greeting {
        detail: Detail::Plugin(complete_config(row.config.clone(), description.config_schema)?),
        inject: description.inject,
        provides: description.provides,
        gateless: description.gates == Some(false),
    })
}

/// Fills in the defaults, and checks it.
pub fn complete_config(config: Option<Node>, schema: Option<Json>) -> Result<Json, String> {
    let mut config = config.unwrap_or(Node::map(Default::default(), []));
    let Some(schema) = schema.map(Schema::new) else { return Ok(config.to_json()) };
    if let Some(unusable) = schema.compile().err().filter(|unusable| !unusable.foreign) {
        return Err(format!("its config schema is invalid: {}", unusable.reason));
    }
    fill_defaults(&mut config, &schema.text.decode().unwrap_or_default());
    let config = config.to_json();
    schema.check("config", &config).map(|()| config).map_err(|violations| format!("invalid config: {violations}"))
}

pub(super) async fn apply(
    daemon: &'static Daemon,
    generation: Arc<Generation>,
    config: Json,
    part: Option<(String, GenerationId)>,
    cancellation: CancellationToken,
) {
    let (link, caller) = (&generation.link, Caller::from_origin(daemon, Origin::own(daemon, Some(&generation))));
    let apply = Apply {
        generation: generation.id.0,
        row: link.row.id.clone(),
        config,
        workspace: caller.origin().context.cwd.clone(),
        part: part.map(|(name, owner)| PartOf { name, generation: owner.0 }),
    };
    let mut running = Running::start(
        Arc::clone(&generation),
        &caller,
        Purpose::Apply,
        Some(link.row.start_timeout),
        |request, frame| request.send(Apply::NAME, &apply, Some(frame)),
    );
    let applied = match running.answer(&cancellation).await {
        Ok(answer) => {
            let generation = Arc::clone(&generation);
            in_proportion(answer.text().len(), move || {
                let effects = answer
                    .decode::<Option<Effects>>()
                    .map_err(|error| format!("its answer to apply is invalid: {error}"));
                let prepared = effects.and_then(|effects| EffectSet::prepare(&generation, effects.unwrap_or_default()));
                prepared.map_or_else(Applied::Invalid, Applied::With)
            })
            .await
        }
        Err(Halt::Crashed | Halt::Undelivered) => return,
        Err(Halt::TimedOut) => return link.condemn_as_slow("apply"),
        Err(Halt::Cancelled) => return link.condemn(SetbackKind::Crashed, "it did not stop its apply when asked to"),
        Err(Halt::Broken(fault)) => Applied::Invalid(fault.message),
        Err(refused) => match running.fault(refused, &caller) {
            fault if fault.is(Code::Pending) => Applied::Deferred(fault.message),
            fault => Applied::Refused(format!("its apply failed: {fault}")),
        },
    };
    daemon.supervisor.send(Message::Applied(Arc::clone(&generation), applied));
}
