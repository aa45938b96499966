//! Finding a tool by name, and putting the optional requests to its plugin.

use super::body::check_arguments;
use crate::pipeline::reach::{SHORT_BUDGET, Waiter, deliver};
use crate::pipeline::{Caller, Purpose, Running};
use crate::registry::{Admission, Generation, Tool};
use crate::text::{cut, did_you_mean};
use plugd_proto::wire::{Method, Present, Presentation, ToolHook, ToolResult};
use plugd_proto::{Code, Fault};
use std::sync::Arc;

/// The tool and a generation that will take a request now. Waits for one that is restarting or may be starting.
pub(super) async fn find(caller: &Caller, name: &str) -> Result<(Arc<Tool>, Arc<Generation>), Fault> {
    if let Some(entrance) = caller.entrance().filter(|entrance| entrance != name) {
        let message = format!("there is no tool {:?} here: tools are called from inside {entrance}", cut(name, 200));
        return Err(Code::UnknownTool.fault(message));
    }
    let (registry, mut waiter) = (&caller.daemon.registry, Waiter::new(caller));
    loop {
        match registry.tool(name, &caller.origin().presets, caller) {
            Some((tool, Admission::Go(generation))) if generation.link.peer.has_room(caller.lane()) => {
                generation.link.usage.note();
                tool.prepare(&generation);
                return Ok((tool, generation));
            }
            None | Some((_, Admission::Gone)) => {
                let starting =
                    registry.possible_owners(name, &caller.origin().presets).iter().any(|owner| owner.cause.is_none());
                if !starting || !waiter.for_change().await? {
                    return Err(unknown(caller, name));
                }
            }
            Some((tool, admission)) => drop(Box::pin(waiter.admit(&tool.row, admission)).await?),
        }
    }
}

fn unknown(caller: &Caller, name: &str) -> Fault {
    let registry = &caller.daemon.registry;
    let tools = registry.tools(&caller.origin().presets);
    let mut message =
        format!("there is no tool {:?}{}", cut(name, 200), did_you_mean(name, tools.iter().map(|tool| &*tool.name)));
    for owner in registry.possible_owners(name, &caller.origin().presets).iter().take(3) {
        let cause = owner.cause.as_deref().unwrap_or("it is still starting");
        message += &format!("\nIt may belong to {:?}, which is not running: {cause}", owner.row.id);
    }
    Code::UnknownTool.fault(message)
}

/// Asks whichever generation owns the tool now. `question` is given the tool, for its own name.
pub(super) async fn ask<M: Method>(
    caller: &Caller,
    name: &str,
    question: impl Fn(&Tool) -> M,
) -> Result<M::Result, Fault> {
    let start = || async {
        let (tool, generation) = find(caller, name).await?;
        let budget = Some(tool.row.timeout.unwrap_or(SHORT_BUDGET));
        Ok(Running::addressed(generation, caller, Purpose::Question(M::NAME), budget, &question(&tool)))
    };
    let malformed =
        |error| Code::InvalidToolOutput.fault(format!("tool {name:?} answered {} wrongly: {error}", M::NAME));
    deliver(caller, start).await?.decode().map_err(malformed)
}

/// How to show a call or its result, and whether it may run alongside others. Invalid arguments get neither.
pub async fn present(caller: &Caller, request: &Present) -> Result<Presentation, Fault> {
    let (tool, _) = find(caller, &request.name).await?;
    if check_arguments(&tool, &request.arguments).await.is_err() {
        return Ok(Presentation { card: None, concurrency_safe: Some(false) });
    }
    let mut presentation = Presentation::default();
    if tool.has_hook(ToolHook::Present) {
        let Present { arguments, result, .. } = request;
        let question = |tool: &Tool| Present {
            name: tool.definition.name.clone(),
            arguments: arguments.clone(),
            result: result.clone().map(ToolResult::without_withheld),
        };
        presentation = ask(caller, &request.name, question).await?;
    }
    presentation.concurrency_safe.get_or_insert(tool.definition.concurrency_safe);
    Ok(presentation)
}
